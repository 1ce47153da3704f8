#include "replay/hearing.h"

#include <sys/param.h>

enum closeness {
	CLOSENESS_CHANGED = 1,
	CLOSENESS_SAME_VERDICT,
	CLOSENESS_SAME_RULE,
	CLOSENESS_SAME_REFUSAL, /* which settles it */
};

struct matcher *hearing_begin(struct hearing *hearing)
{
	const struct situation *given = &hearing->backdrop->situation;
	struct situation *situation = &hearing->matcher->situation;

	matcher_reset(hearing->matcher);
	situation_reset(situation, given->labels);
	situation->named = given->named;
	situation->granted = hearing->granted;
	situation->supposition = given->supposition;
	situation->has_room = given->has_room;
	hearing->refusal = REFUSAL_NONE;
	return hearing->matcher;
}

void hearing_refuse(struct hearing *hearing, enum refusal refusal)
{
	if (hearing->matcher->decision.verdict >= VERDICT_DENY)
		return;
	hearing->matcher->decision.verdict = VERDICT_DENY;
	hearing->refusal = refusal;
}

static struct judgment judgment_in_hand(const struct hearing *hearing)
{
	const struct decision *decision = &hearing->matcher->decision;
	const struct judgment *recorded = &hearing->recorded;
	struct judgment judgment = { decision->verdict, decision->would, NULL, hearing->refusal };

	if (!judgment.refusal)
		judgment.rule = rule_numbered(hearing->policy, decision_rule(decision));
	/* The host's layer stays as it was. */
	if ((recorded->verdict || recorded->would) && event_is_hosts(hearing->event)) {
		judgment.verdict = MAX(judgment.verdict, recorded->verdict);
		judgment.would = MAX(judgment.would, recorded->would);
	}
	return judgment;
}

static enum closeness closeness_of(const struct hearing *hearing, const struct judgment *judgment)
{
	if (verdict_changes(&hearing->recorded, judgment))
		return CLOSENESS_CHANGED;
	if (!text_equal(hearing->event->rule, text_of(judgment->rule ? judgment->rule->name : "")))
		return CLOSENESS_SAME_VERDICT;
	return judgment->verdict || judgment->would ? CLOSENESS_SAME_REFUSAL : CLOSENESS_SAME_RULE;
}

static void weigh(struct hearing *hearing, const struct judgment *judgment, const char *lack)
{
	const struct situation *situation = &hearing->matcher->situation;
	enum closeness closeness = closeness_of(hearing, judgment);
	struct ruling *ruling = &hearing->ruling;
	bool is_change = closeness == CLOSENESS_CHANGED;

	if (hearing->closeness && !hearing->lack &&
	    is_change != (hearing->closeness == CLOSENESS_CHANGED))
		hearing->lack = lack;
	if (is_change && !hearing->has_other) {
		ruling->other = *judgment;
		hearing->has_other = true;
	}
	ruling->possible_gains |= situation->gain.labels;
	if (closeness > hearing->closeness) {
		hearing->closeness = closeness;
		ruling->given = *judgment;
		ruling->gains = situation->gain.labels;
		ruling->tallies = situation->tallies;
	}
	ruling->doubt = hearing->closeness == CLOSENESS_SAME_REFUSAL ? NULL : hearing->lack;
}

void hearing_consider(struct hearing *hearing, const char *lack)
{
	struct judgment judgment = judgment_in_hand(hearing);

	weigh(hearing, &judgment,
	      lack ?: "the record does not show whether the tool earned its grant");
}

void hearing_consider_remote(struct hearing *hearing)
{
	struct judgment judgment = judgment_in_hand(hearing);

	if (closeness_of(hearing, &judgment) == CLOSENESS_SAME_REFUSAL)
		weigh(hearing, &judgment, NULL);
}

void hearing_give_up(struct hearing *hearing, const Rule *rule, const char *lack)
{
	hearing->closeness = CLOSENESS_SAME_RULE;
	hearing->has_other = true;
	hearing->ruling.doubt = hearing->lack = lack;
	hearing->ruling.given = hearing->recorded;
	hearing->ruling.other = (struct judgment){ .rule = rule };
	hearing->ruling.possible_gains = UINT64_MAX;
}

const Rule *hearing_namesake(const struct hearing *hearing, enum right right)
{
	if (hearing->closeness != CLOSENESS_CHANGED ||
	    !(hearing->recorded.verdict || hearing->recorded.would))
		return NULL;
	for (u32 i = 0; i < table_header(hearing->tables)->rule_count; i++) {
		const Rule *rule = rule_numbered(hearing->policy, i);

		if (rule->rights >> right & 1 && rule->verdict != VERDICT_ALLOW &&
		    rule != hearing->ruling.given.rule &&
		    text_equal(hearing->event->rule, text_of(rule->name)))
			return rule;
	}
	return NULL;
}
