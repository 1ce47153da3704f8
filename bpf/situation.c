// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "portable.h"

static inline u64 bit_of(u8 number_plus_one)
{
	return number_plus_one ? 1ULL << (number_plus_one - 1U) % 64 : 0;
}

static inline bool tools_fit(const struct tools *tools, const struct table_rule *rule)
{
	return !((bit_of(rule->by) & ~tools->by) | (bit_of(rule->under) & ~tools->under));
}

static inline void note_conditional(struct situation *situation, const struct table_rule *rule,
				    u32 index)
{
	if (rule->audit)
		return;
	situation->noted[index % 64] = (u16)index;
	if (rule->verdict != VERDICT_ALLOW)
		situation->refusing |= 1ULL << index % 64;
	if (rule->verdict < VERDICT_DENY)
		situation->permitting |= 1ULL << index % 64;
}

__noinline int situation_fits(struct situation *situation, const struct table_rule *rule, u32 index,
			      bool any_program)
{
	if (!situation || !rule)
		return false;
	if (situation->supposition == SUPPOSE_MILDEST)
		return rule->verdict < VERDICT_DENY;
	if (situation->supposition == SUPPOSE_UNKNOWN) {
		if (!rule->label)
			note_conditional(situation, rule, index);
		return rule->label != 0;
	}
	if (rule->when & ~situation->labels || rule->unless & situation->labels)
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
	label = bit_of(rule->label);
	if (!(situation->gain.by_rule & label))
		situation->gain.rules[(rule->label - 1U) % MAX_LABELS] = (u16)index;
	situation->gain.labels |= label;
	situation->gain.by_rule |= label;
	if (rule->carries)
		situation->carried |= label;
	return 0;
}
