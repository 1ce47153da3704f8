#include "gateway/gate.h"

#include <openssl/evp.h>

#include "base/error.h"
#include "gateway/destination.h"
#include "gateway/ledger.h"
#include "gateway/link.h"
#include "gateway/record.h"
#include "gateway/summary.h"
#include "journal/mask.h"
#include "policy/aws_trial.h"

enum {
	STATUS_BAD_REQUEST = 400,
	STATUS_FORBIDDEN = 403,
	STATUS_TOO_LARGE = 413,
};

enum stage {
	UNJUDGED,
	HELD,	   /* for an answer */
	LABELLING, /* allowed, once the daemon has set its labels */
	CLEARED,
	DEPARTED,
	REFUSED,
};

struct passage_state {
	enum stage stage;
	u64 note; /* that waits for a reply, or for its request's status */
	struct judgement judgement;
	u64 asked, approved; /* the keys of the rules that ask */
	struct count counts[MAX_TALLIES];
	u32 count_count;
};

static struct passage_state *state_of(struct passage *passage)
{
	if (!passage->state)
		passage->state = xcalloc(1, sizeof(*passage->state));
	return passage->state;
}

static void note_connection(const struct origin *origin, struct subject subject,
			    const struct matcher *matcher, const char *remark)
{
	struct judgement judgement = { 0 };

	judgement_take(&judgement, matcher);
	record_begin(origin, subject, &judgement, remark);
	record_send(NOTE_EVENT, 0, 0);
}

bool gate_may_connect(const struct origin *origin, const char *name)
{
	struct matcher *matcher = matcher_for(origin);
	const char *remark = destination_judge(matcher, origin, name);

	if (matcher->decision.verdict == VERDICT_ALLOW)
		return true;
	note_connection(origin,
			(struct subject){ .request = &(struct http_request){ .host = name } },
			matcher, remark);
	return false;
}

static struct matcher *own_refusal(const struct origin *origin)
{
	struct matcher *matcher = matcher_for(origin);

	matcher->decision.verdict = VERDICT_DENY;
	return matcher;
}

void gate_refuse_connection(const struct origin *origin, const char *name, const char *cause)
{
	note_connection(origin,
			(struct subject){ .request = &(struct http_request){ .host = name } },
			own_refusal(origin), cause);
}

void gate_refuse_session(const struct origin *origin, const char *name, const char *cause)
{
	const struct sql_query query = { .hosts = (char *const *)&name, .host_count = 1 };

	note_connection(origin, (struct subject){ .query = &query }, own_refusal(origin), cause);
}

static char *reason_for(const struct passage *passage, const char *remark)
{
	const struct judgement *judgement = &passage->state->judgement;
	const char *noun = subject_noun(passage->subject);
	const struct sql_query *query = passage->subject.query;
	const Rule *rule = judgement->policy == gateway.brief->policy->id
				   ? rule_numbered(&gateway.policy, judgement->decision.rule)
				   : NULL;

	if (!rule)
		return xasprintf("reins refused this %s. %s", noun, remark ?: "");
	/* The rule's reason would send the agent after another mistake than the one it made. */
	if (remark && query && query->statement && remark == query->statement->fault)
		return xasprintf("reins denied this %s, which cannot be checked against the rule "
				 "%s: %s",
				 noun, rule->name, remark);
	return xasprintf("reins denied this %s, by the rule %s.%s%s%s%s", noun, rule->name,
			 *rule->because ? " " : "", rule->because, remark ? " " : "", remark ?: "");
}

/* Undoes what was done for a request that will not leave. Labels that were set stay. */
static void call_off(struct passage_state *state)
{
	if (state->stage == HELD || state->stage == LABELLING)
		link_withdraw(state->note);
	while (state->count_count)
		ledger_give_back(state->counts[--state->count_count]);
}

static enum ruling refuse(struct passage *passage, u16 status, const char *remark)
{
	struct passage_state *state = passage->state;

	call_off(state);
	state->stage = REFUSED;
	passage->status = status;
	free(passage->reason);
	passage->reason = reason_for(passage, remark);
	record_begin(passage->origin, passage->subject, &state->judgement, remark);
	record_send(NOTE_EVENT, 0, passage->subject.query ? 0 : status);
	return RULING_REFUSE;
}

void passage_refuse(struct passage *passage, u16 status, const char *cause)
{
	judgement_take(&state_of(passage)->judgement, own_refusal(passage->origin));
	refuse(passage, status, cause);
}

bool gate_may_begin_session(const struct origin *origin, const char *name, char **reason)
{
	const struct sql_query query = { .hosts = (char *const *)&name, .host_count = 1 };
	struct passage passage = { .origin = origin, .subject.query = &query };
	struct matcher *matcher = matcher_for(origin);
	const char *remark = destination_judge(matcher, origin, name);

	if (matcher->decision.verdict == VERDICT_ALLOW)
		return true;
	judgement_take(&state_of(&passage)->judgement, matcher);
	refuse(&passage, STATUS_FORBIDDEN, remark);
	*reason = take_ptr(&passage.reason);
	passage_abandon(&passage);
	return false;
}

static void on_labels_set(void *data, const struct reply *reply)
{
	struct passage *passage = data;

	passage->state->judgement.gain.labels &= reply->number;
	passage->state->stage = CLEARED;
	passage->resume(passage, RULING_GO);
}

static enum ruling clear(struct passage *passage, const struct matcher *matcher)
{
	const struct situation *situation = &matcher->situation;
	const struct label_wish wish = { situation->gain.labels & ~situation->labels,
					 situation->carried & ~gateway.context->carried };
	struct passage_state *state = passage->state;

	for (u32 i = 0; i < situation->tallies.count; i++) {
		const struct table_rule *row = rows_of(&gateway.policy.tables);

		while (row->key != situation->tallies.taken[i].key)
			row++;
		state->counts[state->count_count++] = ledger_take(row);
	}
	passage->clearance = clearance_of(matcher);
	state->judgement.decision.verdict = VERDICT_ALLOW;
	state->stage = wish.labels | wish.carried ? LABELLING : CLEARED;
	if (state->stage == CLEARED)
		return RULING_GO;
	state->judgement.gain = situation->gain;
	state->judgement.gain.labels = wish.labels;
	state->note = link_ask(NOTE_GAIN, text_of_value(&wish), on_labels_set, passage);
	return RULING_WAIT;
}

/* What a standing approval covers. The run's key keeps an agent from finding two that agree. */
static u64 scope_of(const struct passage *passage, struct text reading)
{
	const struct endpoint *destination = &passage->origin->destination;
	const char *host = subject_host(passage->subject);
	const ProtobufCBinaryData *key = &gateway.brief->authority_key;
	_cleanup_(buffer_free) struct buffer all = { 0 };
	u64 digest[EVP_MAX_MD_SIZE / sizeof(u64)];

	buffer_add(&all, text_of_value(&passage->state->asked));
	buffer_add(&all, text_of_value(&destination->port));
	if (!*host)
		buffer_add(&all, text_of_value(&destination->address));
	buffer_printf(&all, "%s ", host);
	subject_identify(passage->subject, &all);
	buffer_printf(&all, " %.*s", (int)reading.size, reading.size ? reading.bytes : "");
	xchecked(EVP_Q_mac(NULL, "HMAC", NULL, "SHA256", NULL, key->data ?: (void *)"", key->len,
			   (const u8 *)all.bytes, all.size, (u8 *)digest, sizeof(digest), NULL));
	return digest[0];
}

/* The labels or the policy may have changed meanwhile, so an approved request is judged again. */
static void on_answer(void *data, const struct reply *reply)
{
	struct passage *passage = data;
	struct passage_state *state = passage->state;
	enum ruling ruling;

	state->stage = UNJUDGED;
	state->judgement.question = reply->verdict == VERDICT_ASK ? 0 : reply->number;
	state->approved = reply->verdict == VERDICT_ALLOW ? state->asked : 0;
	if (reply->verdict <= VERDICT_ASK) {
		ruling = passage_judge(passage);
	} else {
		state->judgement.decision.verdict = VERDICT_DENY;
		ruling = refuse(passage, STATUS_FORBIDDEN, *reply->remark ? reply->remark : NULL);
	}
	if (ruling != RULING_WAIT)
		passage->resume(passage, ruling);
}

static enum ruling hold(struct passage *passage, struct text reading, const char *remark)
{
	struct passage_state *state = passage->state;
	const struct hold hold = { .scope = scope_of(passage, reading),
				   .is_shared = state->judgement.decision.asking_layer ==
						SEVERAL_LAYERS };
	_cleanup_(buffer_free) struct buffer summary = { 0 };

	state->judgement.question = 0;
	record_begin(passage->origin, passage->subject, &state->judgement, remark);
	if (passage->subject.request && !body_summarize(passage->subject.request, &summary))
		record_mark_truncated();
	record_add(FIELD_BODY, buffer_text(&summary));
	record_add(FIELD_HOLD, text_of_value(&hold));
	state->stage = HELD;
	state->note = link_ask(NOTE_HOLD, record_bytes(), on_answer, passage);
	return RULING_WAIT;
}

static const char *remark_on(struct text reading, struct buffer *out)
{
	buffer_printf(out, "A server may read it as ");
	(void)mask_url(reading, out);
	return out->bytes;
}

enum ruling passage_judge(struct passage *passage)
{
	_cleanup_(buffer_free) struct buffer reading = { 0 }, told = { 0 };
	struct passage_state *state = state_of(passage);
	const struct http_request *request = passage->subject.request;
	const struct sql_query *query = passage->subject.query;
	struct matcher *matcher = matcher_for(passage->origin);
	const struct decision *decision = &matcher->decision;
	const char *remark =
		destination_judge(matcher, passage->origin, subject_host(passage->subject));
	int result = decision->verdict == VERDICT_ALLOW
			     ? subject_judge(passage->subject, matcher, &reading)
			     : REQUEST_JUDGED;

	if (result < 0) {
		passage_refuse(passage, result == -E2BIG ? STATUS_TOO_LARGE : STATUS_BAD_REQUEST,
			       failure());
		return RULING_REFUSE;
	}
	if (result == REQUEST_NEEDS_BODY ||
	    (decision->verdict == VERDICT_ASK && request && request->body_state == BODY_UNREAD))
		return RULING_NEEDS_BODY;
	judgement_take(&state->judgement, matcher);
	if (reading.size)
		remark = remark_on(buffer_text(&reading), &told);
	else if (query && !remark)
		remark = query->statement->fault;
	else if (!remark)
		remark = action_explain(&gateway.policy, decision, request, &told);
	if (decision->verdict >= VERDICT_DENY)
		return refuse(passage, STATUS_FORBIDDEN, remark);
	if (decision->verdict == VERDICT_ALLOW)
		return clear(passage, matcher);
	state->asked = askers_of(decision);
	return state->judgement.question && state->asked == state->approved
		       ? clear(passage, matcher)
		       : hold(passage, buffer_text(&reading), remark);
}

bool passage_is_asking(const struct passage *passage)
{
	return passage->state->stage == HELD;
}

void passage_depart(struct passage *passage, const char *credentials)
{
	static u64 departures;
	struct passage_state *state = passage->state;

	/* One that is sent again is still one request. */
	if (state->stage == DEPARTED)
		return;
	state->stage = DEPARTED;
	state->note = ++departures;
	record_begin(passage->origin, passage->subject, &state->judgement, NULL);
	record_add(FIELD_CREDENTIAL, text_of(credentials));
	record_send(NOTE_DEPART, state->note, 0);
}

static void forget(struct passage *passage)
{
	free(take_ptr(&passage->state));
	free(take_ptr(&passage->reason));
}

void passage_depart_and_end(struct passage *passage, const char *credential)
{
	record_begin(passage->origin, passage->subject, &passage->state->judgement, NULL);
	record_add(FIELD_CREDENTIAL, text_of(credential));
	record_send(NOTE_EVENT, 0, 0);
	forget(passage);
}

void passage_abandon(struct passage *passage)
{
	if (passage->state)
		call_off(passage->state);
	forget(passage);
}

bool passage_may_go_on(struct passage *passage)
{
	return clearance_holds(&passage->clearance, passage->origin, passage->subject);
}

void passage_end(struct passage *passage, u16 status)
{
	_cleanup_(freep) struct passage_state *state = NULL;

	if (passage->state && passage->state->stage == UNJUDGED)
		passage_refuse(passage, status, "the client left before its body could be judged");
	state = take_ptr(&passage->state);
	free(take_ptr(&passage->reason));
	if (!state)
		return;
	if (state->stage == DEPARTED) {
		link_note((struct note_head){ .id = state->note,
					      .type = NOTE_ARRIVE,
					      .number = status },
			  (struct text){ 0 });
		return;
	}
	call_off(state);
	if (state->stage == LABELLING || state->stage == CLEARED) {
		record_begin(passage->origin, passage->subject, &state->judgement, NULL);
		record_send(NOTE_EVENT, 0, status);
	}
}
