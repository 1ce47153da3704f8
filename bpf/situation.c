// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "portable.h"

static inline void take_note(struct notes *notes, const struct table_rule *rule, u32 index)
{
	u16 kinds = (rule->verdict != VERDICT_ALLOW ? NOTE_REFUSES : 0) |
		    (rule->verdict < VERDICT_DENY ? NOTE_PERMITS : 0);

	if (rule->label)
		kinds = NOTE_LABELS;
	else if (rule->audit)
		return;
	notes->list[notes->count++ % MAX_NOTES] = (struct note){ (u16)index, kinds };
	notes->kinds |= kinds;
}

__noinline int situation_fits(struct situation *situation, const struct table_rule *rule, u32 index,
			      bool any_program)
{
	if (!situation || !rule)
		return false;
	if (situation->supposition == SUPPOSE_MILDEST)
		return rule->verdict < VERDICT_DENY;
	if (situation->supposition == SUPPOSE_UNKNOWN) {
		take_note(&situation->notes, rule, index);
		return false;
	}
	if (!labels_fit(situation, rule))
		return false;
	if (!(rule->by | rule->under))
		return true;
	if (any_program)
		return rule->verdict < VERDICT_DENY;
	if (!tools_fit(&situation->named, rule))
		return false;
	if (rule->verdict != VERDICT_ALLOW || rule->label || tools_fit(&situation->granted, rule))
		return true;
	situation->withheld = (u16)(index + 1);
	return false;
}

__noinline int situation_gain(struct situation *situation, const struct table_rule *rule, u32 index)
{
	u64 label;

	if (!situation || !rule || situation->supposition == SUPPOSE_MILDEST)
		return 0;
	if (situation->supposition == SUPPOSE_UNKNOWN) {
		take_note(&situation->notes, rule, index);
		return 0;
	}
	label = bit_of(rule->label);
	if (!(situation->gain.by_rule & label))
		situation->gain.rules[(rule->label - 1U) % MAX_LABELS] = (u16)index;
	situation->gain.labels |= label;
	situation->gain.by_rule |= label;
	if (rule->carries)
		situation->carried |= label;
	return 0;
}
