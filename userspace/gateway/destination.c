#include "gateway/destination.h"

#include "gateway/ledger.h"
#include "hosts.h"

static struct host host;

struct matcher *matcher_for(const struct origin *origin)
{
	static struct matcher matcher;
	struct situation *situation = &matcher.situation;

	matcher_reset(&matcher);
	situation_reset(situation, __atomic_load_n(&gateway.context->labels, __ATOMIC_SEQ_CST));
	situation->named = origin->named;
	situation->granted = origin->granted;
	situation->has_room = ledger_has_room;
	return &matcher;
}

/* Returns whether all of it could be judged. */
static bool judge_name(struct matcher *matcher, const struct origin *origin, const char *name,
		       enum right right)
{
	size_t length = strnlen(name, MAX_NAME);

	host.address = origin->destination.address;
	host.has_address = true;
	memcpy(host.names.bytes, name, length);
	memset(host.names.bytes + length, 0, 2);
	matcher->port = origin->destination.port;
	return host_judge(&gateway.policy.tables, matcher, &host, right) && !name[length];
}

bool gate_takes(const struct origin *origin, const char *name)
{
	struct matcher *matcher = matcher_for(origin);

	return !judge_name(matcher, origin, name, RIGHT_BYPASS) ||
	       matcher->decision.verdict != VERDICT_ALLOW;
}

bool gate_is_listed_name(const struct origin *origin, const char *name)
{
	host.address = origin->destination.address;
	for (u32 index = 0; host_take_known_name(&gateway.policy.tables, &host, index); index++)
		if (strcmp(host.names.bytes, name) == 0)
			return true;
	return false;
}

bool gate_is_known_name(const struct origin *origin, const char *name)
{
	const char *end = origin->names + sizeof(origin->names);

	for (const char *known = origin->names; known < end && *known; known += strlen(known) + 1)
		if (strcmp(known, name) == 0)
			return true;
	return gate_is_listed_name(origin, name);
}

struct strings gate_known_names(const struct origin *origin)
{
	const char *end = origin->names + sizeof(origin->names);
	struct strings names = { 0 };

	for (const char *known = origin->names; known < end && *known; known += strlen(known) + 1)
		strings_take(&names, xstrdup(known));
	host.address = origin->destination.address;
	for (u32 index = 0; host_take_known_name(&gateway.policy.tables, &host, index); index++)
		strings_take(&names, xstrdup(host.names.bytes));
	return names;
}

/* Equal where the same rules decide, and set the same labels. */
static u64 outcome_of(const struct origin *origin, const char *name)
{
	struct matcher *matcher = matcher_for(origin);
	const struct decision *decision = &matcher->decision;
	u64 outcome;

	matcher->situation.supposition = SUPPOSE_COUNTED;
	outcome = judge_name(matcher, origin, name, RIGHT_CONNECT);
	outcome = hash_mix(outcome, (u64)decision->other_askers << 16 | decision->rule);
	outcome = hash_mix(outcome, matcher->situation.gain.labels);
	return hash_mix(outcome, gate_is_listed_name(origin, name));
}

bool gate_is_alike(const struct origin *origin, const struct address *address, const char *name)
{
	struct origin other = *origin;

	other.destination.address = *address;
	return !gate_takes(origin, "") && !gate_takes(&other, "") &&
	       outcome_of(origin, name) == outcome_of(&other, name);
}

const char *destination_judge(struct matcher *matcher, const struct origin *origin,
			      const char *name)
{
	struct situation *situation = &matcher->situation;
	struct decision *decision = &matcher->decision;
	bool is_kernels = !*name || strcmp(name, origin->names) == 0, is_whole;

	situation->supposition = SUPPOSE_COUNTED;
	is_whole = judge_name(matcher, origin, *name ? name : origin->names, RIGHT_CONNECT);
	situation->supposition = SUPPOSE_NOTHING;
	/* The connection has set its labels, and must not bring back one that was released. */
	if (is_kernels)
		situation->gain.labels = situation->gain.by_rule = situation->carried = 0;
	if (decision->verdict >= VERDICT_DENY)
		return NULL;
	if (!is_whole) {
		*decision = decision_none();
		decision->verdict = VERDICT_DENY;
		return "The host's name is too long or too deep to be checked against the rules.";
	}
	if (decision->verdict == VERDICT_ASK && !is_kernels && *origin->names) {
		decision->verdict = VERDICT_DENY;
		return "This needs approval, and the connection was made under another name. Look "
		       "the name up, and connect again.";
	}
	matcher_reset(matcher);
	situation->withheld = 0;
	return NULL;
}
