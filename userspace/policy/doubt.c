#include "policy/doubt.h"

static void impose(struct decision *decision, const struct table_rule *row, u32 index, u8 verdict)
{
	if (verdict == VERDICT_ASK && !row->audit)
		decision_note_asking(decision, row->next_layer, index, row->key);
	if (verdict <= (row->audit ? decision->would : decision->verdict))
		return;
	*(row->audit ? &decision->would : &decision->verdict) = verdict;
	*(row->audit ? &decision->would_rule : &decision->rule) = (u16)index;
}

enum fit fit_in_doubt(struct matcher *matcher, const struct table_rule *row, u32 index)
{
	if (row->verdict == VERDICT_ALLOW)
		return row->label ? FIT_SURE : FIT_NOT;
	if (!situation_fits(&matcher->situation, row, index, false))
		return FIT_NOT;
	impose(&matcher->decision, row, index,
	       row->verdict == VERDICT_ASK ? VERDICT_ASK : VERDICT_DENY);
	return row->verdict == VERDICT_ASK ? FIT_NOT : FIT_UNKNOWN;
}
