#include "gateway/clearance.h"

#include "gateway/destination.h"
#include "gateway/record.h"

static const struct clearance *reviewed;

u64 askers_of(const struct decision *decision)
{
	if (decision->verdict != VERDICT_ASK)
		return 0;
	return (u64)decision->other_askers << 32 |
	       rows_of(&gateway.policy.tables)[decision->rule].key;
}

struct clearance clearance_of(const struct matcher *matcher)
{
	const struct situation *situation = &matcher->situation;
	struct clearance clearance = { .labels = situation->labels | situation->gain.labels,
				       .approved = askers_of(&matcher->decision) };

	for (u32 i = 0; i < situation->tallies.count; i++)
		clearance.counted[i] = situation->tallies.taken[i].key;
	return clearance;
}

static bool has_counted(const struct table_rule *rule)
{
	for (u32 i = 0; i < MAX_TALLIES; i++)
		if (reviewed->counted[i] == rule->key)
			return true;
	return false;
}

/* It cannot wait for an answer now, nor be read from its start. */
static bool judge_again(struct matcher *matcher, const struct clearance *clearance,
			const struct origin *origin, struct subject subject)
{
	const struct decision *decision = &matcher->decision;

	reviewed = clearance;
	matcher->situation.has_room = has_counted;
	(void)destination_judge(matcher, origin, subject_host(subject));
	if (decision->verdict != VERDICT_ALLOW ||
	    subject_judge(subject, matcher, NULL) != REQUEST_JUDGED)
		return false;
	return decision->verdict < VERDICT_DENY &&
	       (!askers_of(decision) || askers_of(decision) == clearance->approved);
}

bool clearance_holds(struct clearance *clearance, const struct origin *origin,
		     struct subject subject)
{
	struct matcher *matcher = matcher_for(origin);
	struct judgement judgement = { 0 };

	if (matcher->situation.labels == clearance->labels)
		return true;
	if (judge_again(matcher, clearance, origin, subject)) {
		clearance->labels = matcher->situation.labels;
		return true;
	}
	if (matcher->decision.verdict == VERDICT_ALLOW)
		matcher->decision = decision_none();
	if (matcher->decision.verdict < VERDICT_DENY)
		matcher->decision.verdict = VERDICT_DENY;
	judgement_take(&judgement, matcher);
	record_begin(origin, subject, &judgement,
		     "The run's labels changed while this was under way, so it was cut off.");
	record_send(NOTE_EVENT, 0, 0);
	return false;
}
