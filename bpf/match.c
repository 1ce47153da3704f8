// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The matcher's second half: from the candidates of a position to a decision. */
#include "portable.h"
#include "tally.h"

enum {
	/* Marks a candidate met under the second name; it sorts after the target's own. */
	CANDIDATE_CALLED_AS = 1 << 9,
	MAX_LIST = 1 << 22,
};

struct list_loop {
	tables_ref tables;
	u32 list;
	struct matcher *matcher;
};

static long find_missing_word(u32 turn, struct list_loop *loop)
{
	u32 word = table_word(loop->tables, loop->list + turn);

	if (word == LIST_END)
		return LOOP_STOP;
	loop->matcher->found =
		!(loop->matcher->words[word % MAX_WORD_PATTERNS / 64] >> word % 64 & 1);
	return loop->matcher->found ? LOOP_STOP : LOOP_CONTINUE;
}

static long find_port(u32 turn, struct list_loop *loop)
{
	u32 range = table_word(loop->tables, loop->list + turn);
	u32 port = loop->matcher->port;

	if (range == LIST_END)
		return LOOP_STOP;
	loop->matcher->found = port - (range >> 16) <= (range & 0xffff);
	return loop->matcher->found ? LOOP_STOP : LOOP_CONTINUE;
}

VERIFIED_ONCE int details_fit(tables_ref tables, struct matcher *matcher,
			      const struct table_rule *rule)
{
	struct list_loop loop = { .tables = tables, .matcher = matcher };

	if (!matcher || !rule)
		return false;
	if (rule->ports && matcher->any_port)
		return rule->verdict < VERDICT_DENY;
	if (rule->ports) {
		loop.list = rule->ports;
		matcher->found = false;
		repeat(MAX_RULE_PORTS, find_port, &loop);
		if (!matcher->found)
			return false;
	}
	if (rule->words) {
		if (!matcher->has_words)
			return false;
		loop.list = rule->words;
		matcher->found = false;
		repeat(MAX_RULE_WORDS, find_missing_word, &loop);
		if (matcher->found)
			return false;
	}
	return true;
}

/* The lists of a position are merged as they are read, so that rules come in their order. */
struct merge {
	tables_ref tables;
	u32 mark;
	struct matcher *matcher;
	const struct position *position;
};

static long open_source(u32 turn, struct merge *merge)
{
	struct matcher *matcher = merge->matcher;
	u64 source = matcher->sources, index = turn;

	barrier_var(source);
	barrier_var(index);
	if (source >= 2ULL * MAX_COVERS || index >= MAX_COVERS)
		return LOOP_STOP;
	matcher->cursors[source] = merge->position->lists[index];
	matcher->heads[source] = table_word(merge->tables, matcher->cursors[source]) | merge->mark;
	matcher->sources++;
	return LOOP_CONTINUE;
}

VERIFIED_ONCE int merge_add(tables_ref tables, struct matcher *matcher,
			    const struct position *position, u32 mark)
{
	struct merge merge = { tables, mark, matcher, position };

	if (matcher && position)
		repeat(position->count, open_source, &merge);
	return 0;
}

static inline void merge_start(tables_ref tables, struct matcher *matcher,
			       const struct position *target, u32 right)
{
	const struct tables_header *header = target->host_only ? table_header(tables) : NULL;

	matcher->ceiling = header ? header->first_own_rule : NO_RULE;
	matcher->sources = matcher->floor = 0;
	matcher->skipped = NO_RULE;
	matcher->right = right;
	merge_add(tables, matcher, target, 0);
}

static long find_lowest(u32 turn, struct merge *merge)
{
	struct matcher *matcher = merge->matcher;
	u64 source = turn;

	barrier_var(source);
	if (source < 2ULL * MAX_COVERS && matcher->heads[source] < matcher->lowest) {
		matcher->lowest = matcher->heads[source];
		matcher->lowest_source = turn;
	}
	return LOOP_CONTINUE;
}

/* Takes the next candidate into matcher->lowest. Returns whether there was one. */
VERIFIED_ONCE int merge_next(tables_ref tables, struct matcher *matcher)
{
	struct merge merge = { .tables = tables, .matcher = matcher };
	u64 source;

	if (!matcher)
		return false;
	matcher->lowest = LIST_END;
	repeat(matcher->sources, find_lowest, &merge);
	source = matcher->lowest_source;
	barrier_var(source);
	if (matcher->lowest == LIST_END || source >= 2ULL * MAX_COVERS)
		return false;
	matcher->heads[source] = table_word(tables, ++matcher->cursors[source]) |
				 (matcher->lowest & CANDIDATE_CALLED_AS);
	return true;
}

static inline bool still_open(const struct matcher *matcher, u32 candidate)
{
	u32 index = candidate >> CANDIDATE_RULE_SHIFT;

	return (candidate & CANDIDATE_RIGHTS) >> matcher->right & 1 && index >= matcher->floor &&
	       index < matcher->ceiling && index != matcher->skipped;
}

static inline const struct table_rule *rule_at(tables_ref tables, u32 index)
{
	const struct tables_header *header = table_header(tables);
	const u32 stride = sizeof(struct table_rule) / sizeof(u32);

	return header ? table_at(tables, header->rules + index * stride, sizeof(struct table_rule))
		      : NULL;
}

__noinline int rule_is_quiet(tables_ref tables, u32 index)
{
	const struct table_rule *rule = index == NO_RULE ? NULL : rule_at(tables, index);

	return rule && rule->quiet;
}

__noinline int rule_is_in_first_layer(tables_ref tables, u32 index)
{
	const struct table_rule *first = rule_at(tables, 0);

	return first && index < first->next_layer;
}

__noinline int rule_gain(tables_ref tables, struct situation *situation, u32 index)
{
	return situation_gain(situation, rule_at(tables, index), index);
}

__noinline int rule_key(tables_ref tables, u32 index)
{
	const struct table_rule *rule = index == NO_RULE ? NULL : rule_at(tables, index);

	return rule ? (int)rule->key : 0;
}

static __always_inline bool has_granted_tools(const struct situation *situation,
					      const struct table_rule *rule)
{
	const struct tools both = { .by = situation->named.by & situation->granted.by,
				    .under = situation->named.under & situation->granted.under };

	return !(rule->by | rule->under) || tools_fit(&both, rule);
}

/* As situation_fits(), but the commonest cases need no call. */
static __always_inline bool conditions_fit(struct situation *situation,
					   const struct table_rule *rule, u32 index,
					   bool any_program)
{
	if (situation->supposition | any_program) {
		if (!rule_is_conditional(rule))
			return true;
	} else if (!labels_fit(situation, rule)) {
		return false;
	} else if (has_granted_tools(situation, rule)) {
		return true;
	}
	return situation_fits(situation, rule, index, any_program);
}

static __always_inline bool rule_fits(tables_ref tables, struct matcher *matcher,
				      const struct table_rule *rule, u32 index)
{
	struct situation *situation = &matcher->situation;

	if (rule->ports | rule->words && !details_fit(tables, matcher, rule))
		return false;
#ifndef __bpf__
	if (matcher->right == RIGHT_REQUEST) {
		enum fit fit = matcher->request_fits(matcher->request, rule, index);

		if (fit == FIT_UNKNOWN && !rule->label)
			matcher->floor = rule->next_layer;
		if (fit != FIT_SURE)
			return false;
	}
#endif
	return conditions_fit(situation, rule, index, matcher->any_port) &&
	       (!rule->limit || matcher->any_port || limit_admits(situation, rule));
}

static inline void keep_stricter(u8 *verdict, u16 *index, const struct table_rule *rule, u32 which)
{
	if (rule->verdict > *verdict || (rule->verdict == *verdict && *index == NO_RULE)) {
		*verdict = rule->verdict;
		*index = (u16)which;
	}
}

static long judge_step(u32 turn, struct merge *merge)
{
	struct matcher *matcher = merge->matcher;
	struct decision *decision = &matcher->decision;
	const struct table_rule *rule;
	u32 candidate, index;
	bool called_as;

	(void)turn;
	if (!merge_next(merge->tables, matcher))
		return LOOP_STOP;
	candidate = matcher->lowest;
	if (!still_open(matcher, candidate))
		return LOOP_CONTINUE;
	index = candidate >> CANDIDATE_RULE_SHIFT;
	called_as = candidate & CANDIDATE_CALLED_AS;
	if (!(candidate & CANDIDATE_TARGET)) {
		if (called_as || !matcher->unplaced)
			matcher->skipped = index;
		return LOOP_CONTINUE;
	}
	rule = rule_at(merge->tables, index);
	if (!rule ||
	    (rule->verdict == VERDICT_ALLOW && !rule->label && (called_as || matcher->unplaced)))
		return LOOP_CONTINUE;
	if (!rule->firm && !rule_fits(merge->tables, matcher, rule, index))
		return LOOP_CONTINUE;
	if (rule->label) {
		if (!matcher->any_port)
			situation_gain(&matcher->situation, rule, index);
		return LOOP_CONTINUE;
	}
	if (rule->verdict == VERDICT_ASK && !rule->audit) {
		decision_note_asking(decision, rule->next_layer, index, rule->key);
		matcher->situation.asked_rights |= 1U << matcher->right % 8;
	}
	if (rule->audit)
		keep_stricter(&decision->would, &decision->would_rule, rule, index);
	else
		keep_stricter(&decision->verdict, &decision->rule, rule, index);
	matcher->floor = rule->next_layer;
	return LOOP_CONTINUE;
}

__noinline int judge(tables_ref tables, struct matcher *matcher, const struct position *target,
		     u32 right)
{
	struct merge merge = { .tables = tables, .matcher = matcher };

	if (!matcher || !target || !has_candidates(matcher, target))
		return 0;
	merge_start(tables, matcher, target, right);
	if (matcher->called_as.count)
		merge_add(tables, matcher, &matcher->called_as, CANDIDATE_CALLED_AS);
	repeat(MAX_LIST, judge_step, &merge);
	return 0;
}

/* Digests what a directory hands down, naming a rule only where no other can stand in for it. */
static long outlook_step(u32 turn, struct merge *merge)
{
	struct matcher *matcher = merge->matcher;
	const struct table_rule *rule;
	u64 overrides, right;
	u32 candidate, index;

	(void)turn;
	if (!merge_next(merge->tables, matcher))
		return LOOP_STOP;
	candidate = matcher->lowest;
	index = candidate >> CANDIDATE_RULE_SHIFT;
	rule = still_open(matcher, candidate) ? rule_at(merge->tables, index) : NULL;
	if (!rule || (rule->audit && !rule->label))
		return LOOP_CONTINUE;
	if (!rule->firm) {
		matcher->skipped = index;
		/* Being excepted is the same as not being matched, where no target can follow. */
		if (candidate & CANDIDATE_TARGET || merge->mark & CLASS_ANCHORED || rule->floats)
			matcher->outlook = hash_mix(matcher->outlook, candidate);
		return LOOP_CONTINUE;
	}
	right = matcher->right;
	barrier_var(right);
	if (right >= FILE_RIGHTS)
		return LOOP_STOP;
	overrides = merge->mark & CLASS_ANCHORED ? rule->overrides[right]
						 : rule->floating_overrides[right];
	if (overrides || rule->verdict != VERDICT_ALLOW)
		matcher->outlook =
			hash_mix(matcher->outlook,
				 overrides << 48 | (u64)rule->next_layer << 32 | rule->verdict);
	matcher->floor = rule->next_layer;
	return LOOP_CONTINUE;
}

VERIFIED_ONCE int outlook_add(tables_ref tables, struct matcher *matcher,
			      const struct position *directory, u32 class, u32 right)
{
	struct merge merge = { .tables = tables, .mark = class, .matcher = matcher };

	if (!matcher || !directory)
		return 0;
	matcher->outlook = hash_mix(matcher->outlook, class + 1ULL);
	merge_start(tables, matcher, directory, right);
	repeat(MAX_LIST, outlook_step, &merge);
	return 0;
}

static inline u64 outlook_of(tables_ref tables, struct matcher *matcher,
			     const struct position *directory)
{
	u32 class = (u32)position_class(tables, directory);

	matcher->outlook = 0;
	for (u32 right = 0; right < FILE_RIGHTS; right++)
		outlook_add(tables, matcher, directory, class, right);
	return matcher->outlook;
}

__noinline int same_beneath(tables_ref tables, struct matcher *matcher, const struct position *one,
			    const struct position *other)
{
	if (!matcher || !one || !other)
		return false;
	return outlook_of(tables, matcher, one) == outlook_of(tables, matcher, other);
}
