/*
 * Finds dead rules by visiting every state of the tables. A rule lives if some state lists it with
 * nothing ahead that is sure to match, neither in that list nor from a directory on the way. Names
 * and the entries of lists are in no state, and are tried one by one.
 */
#include "policy/shadow.h"

#include <sys/param.h>

#include "base/string_list.h"
#include "policy/host_table.h"
#include "policy/lint.h"
#include "policy/query_lint.h"
#include "policy/query_rule.h"
#include "policy/request_lint.h"
#include "policy/request_rule.h"

enum {
	RIGHT_COUNT = RIGHT_REQUEST + 1,
	LOOK_BACK = 64, /* how far up a list a rule with wider conditions is looked for */
};

/* Per right, the first rule that is sure to match. */
struct shade {
	u16 first[RIGHT_COUNT];
};

struct visit {
	struct shade shade; /* the lightest over all the ways to the state */
	bool seen, queued;
};

struct fate {
	bool lives;
	u16 hidden_by; /* the rule itself, if by its own `except` */
};

struct survey {
	const Layer *layer;
	const struct tables *tables;
	const u32 *words;
	struct visit *visits; /* by state */
	struct fate *fates;   /* by rule */
	struct numbers queue;
};

static u32 cell_of(const struct survey *survey, u32 state, u32 label)
{
	u32 cell = survey->words[state + label];

	return cell_label(cell) == label ? cell_value(cell) : 0;
}

static bool holds_range(const Rule *rule, u32 range)
{
	for (size_t i = 0; i < rule->n_ports; i++)
		if (port_range_low(rule->ports[i]) <= port_range_low(range) &&
		    port_range_high(rule->ports[i]) >= port_range_high(range))
			return true;
	return !rule->n_ports;
}

static bool demands(const Rule *rule, const Argument *wide)
{
	for (size_t i = 0; i < rule->n_arguments; i++) {
		const Argument *narrow = rule->arguments[i];
		size_t held = 0;

		while (held < narrow->n_patterns &&
		       strings_contain(wide->patterns, wide->n_patterns, narrow->patterns[held]))
			held++;
		if (held == narrow->n_patterns)
			return true;
	}
	return false;
}

/* A rule with conditions may yield to later ones, and one with a label always does. */
static bool is_final(const Rule *rule)
{
	return !rule->n_exceptions && !rule_has_conditions(rule) && !rule_sets_label(rule);
}

/* On a target of both, does the rule of that index match whenever `narrow` does? */
static bool subsumes(const struct survey *survey, u32 index, const Rule *narrow)
{
	const Rule *wide = survey->layer->rules[index];

	if (!is_final(wide) || (wide->n_ports && !narrow->n_ports))
		return false;
	for (size_t i = 0; i < narrow->n_ports; i++)
		if (!holds_range(wide, narrow->ports[i]))
			return false;
	for (size_t i = 0; i < wide->n_arguments; i++)
		if (!demands(narrow, wide->arguments[i]))
			return false;
	return request_subsumes(survey->tables, wide, index, narrow) &&
	       query_subsumes(survey->tables, wide, index, narrow);
}

/* The rule that keeps the candidate at `at` from matching for a right, or NO_RULE. */
static u16 find_hider(const struct survey *survey, const u32 *list, size_t at, unsigned right)
{
	Rule *const *rules = survey->layer->rules;
	u32 index = list[at] >> CANDIDATE_RULE_SHIFT;

	for (size_t i = at > LOOK_BACK ? at - LOOK_BACK : 0; i < at; i++) {
		u32 other = list[i] >> CANDIDATE_RULE_SHIFT;

		if (!(list[i] >> right & 1) ||
		    (right == RIGHT_REQUEST &&
		     rules[index]->rights & ~rules[other]->rights & RELAYED_RIGHTS))
			continue;
		if (list[i] & CANDIDATE_TARGET
			    ? other != index && subsumes(survey, other, rules[index])
			    : other == index)
			return (u16)other;
	}
	return NO_RULE;
}

/* Settles the fates of a list's rules, and returns the shade that lies behind it. */
static struct shade pass_list(struct survey *survey, u32 offset, struct shade shade)
{
	const u32 *list = survey->words + offset;

	for (size_t at = 0; offset && list[at] != LIST_END; at++) {
		u16 index = (u16)(list[at] >> CANDIDATE_RULE_SHIFT);
		const Rule *rule;
		struct fate *fate;

		if (index >= survey->layer->n_rules) /* of a later layer */
			break;
		rule = survey->layer->rules[index];
		fate = &survey->fates[index];
		for (unsigned right = 0; right < RIGHT_COUNT; right++) {
			u16 *first = &shade.first[right];

			if (!(list[at] & CANDIDATE_TARGET) || !(list[at] >> right & 1))
				continue;
			if (!fate->lives) {
				fate->hidden_by = *first < index
							  ? *first
							  : find_hider(survey, list, at, right);
				fate->lives = fate->hidden_by == NO_RULE;
			}
			if (is_final(rule) && !rule->n_ports && !rule->n_arguments &&
			    (right != RIGHT_REQUEST || !(~rule->rights & RELAYED_RIGHTS)))
				*first = MIN(*first, index);
		}
	}
	return shade;
}

static void reach(struct survey *survey, u32 state, struct shade shade)
{
	struct visit *visit = &survey->visits[state];
	bool changed = !visit->seen;

	if (!state)
		return;
	for (unsigned right = 0; right < RIGHT_COUNT; right++) {
		changed |= shade.first[right] > visit->shade.first[right];
		visit->shade.first[right] = MAX(visit->shade.first[right], shade.first[right]);
	}
	if (changed && !visit->queued)
		numbers_push(&survey->queue, state);
	visit->queued |= changed;
	visit->seen = true;
}

static void leave(struct survey *survey, u32 state)
{
	struct shade here = survey->visits[state].shade, beneath;
	bool has_slash = cell_label(survey->words[state + '/']) == '/';

	survey->visits[state].queued = false;
	(void)pass_list(survey, cell_of(survey, state, LABEL_FINAL), here);
	beneath = pass_list(survey, cell_of(survey, state, LABEL_DIRECTORY), here);
	reach(survey, cell_of(survey, state, has_slash ? '/' : LABEL_OTHERWISE), beneath);
	for (u32 label = LABEL_OTHERWISE; label < LABEL_FINAL; label++) {
		u32 next = cell_of(survey, state, label);

		if (next && label != '/')
			reach(survey, next, here);
	}
}

static void walk(struct survey *survey, const struct tables_header *header)
{
	struct shade open;

	for (unsigned right = 0; right < RIGHT_COUNT; right++)
		open.first[right] = NO_RULE;
	/* A DNS question has no address, so it passes the rules for all addresses. */
	(void)pass_list(survey, header->anywhere, open);
	reach(survey, header->address_start, open);
	reach(survey, header->abstract_start, open);
	reach(survey, header->path_start, open);
	for (u32 next = 0; next < survey->queue.count; next++)
		leave(survey, survey->queue.at[next]);
}

static void try_hashed(struct survey *survey, const struct tables *tables, u32 index,
		       const struct host_pattern *pattern)
{
	_cleanup_(numbers_free) struct numbers list = { 0 };
	struct fate *fate = &survey->fates[index];

	for (u32 at = table_header(tables)->anywhere; at && tables->words[at] != LIST_END; at++)
		numbers_push(&list, tables->words[at]);
	host_table_gather(tables, pattern, &list);
	numbers_make_set(&list);
	for (u32 at = 0; at < list.count; at++) {
		if ((list.at[at] & ~CANDIDATE_RIGHTS) != candidate_make(index, true, 0))
			continue;
		for (u32 rights = list.at[at] & CANDIDATE_RIGHTS; rights && !fate->lives;
		     rights &= rights - 1) {
			fate->hidden_by =
				find_hider(survey, list.at, at, (unsigned)__builtin_ctz(rights));
			fate->lives = fate->hidden_by == NO_RULE;
		}
	}
}

static void try_hosts(struct survey *survey, const struct tables *tables, u32 index)
{
	const Rule *rule = survey->layer->rules[index];
	const struct fate *fate = &survey->fates[index];
	struct host_pattern pattern;

	for (size_t i = 0; !fate->lives && i < rule->n_targets; i++)
		if (host_pattern_parse(rule->targets[i], &pattern) == 0 && pattern.is_name)
			try_hashed(survey, tables, index, &pattern);
	for (const char *entry = NULL; !fate->lives && (entry = rule_next_listed(rule, entry));)
		if (host_pattern_parse(entry, &pattern) == 0)
			try_hashed(survey, tables, index, &pattern);
}

void lint_dead_rules(const Layer *layer, const struct tables *tables, struct warnings *warnings)
{
	_cleanup_(freep) struct visit *visits = xcalloc(tables->count, sizeof(*visits));
	_cleanup_(freep) struct fate *fates = xcalloc(layer->n_rules, sizeof(*fates));
	struct survey survey = { layer, tables, tables->words, visits, fates, { 0 } };

	for (size_t i = 0; i < layer->n_rules; i++)
		fates[i].hidden_by = (u16)i;
	walk(&survey, (const struct tables_header *)tables->words);
	numbers_free(&survey.queue);
	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];
		const char *source = rule->source;

		if (rule_is_for_hosts(rule))
			try_hosts(&survey, tables, (u32)i);
		/* An empty list has its own warning. */
		if (fates[i].lives || rule_closes_postgres_sockets(rule) ||
		    (rule->n_lists && !rule->listed_count))
			continue;
		if (fates[i].hidden_by == i)
			warnings_add(warnings,
				     "%s: this rule can never match: its own keys leave no target",
				     source);
		else
			warnings_add(warnings,
				     "%s: this rule can never match: earlier rules, such as %s, "
				     "decide first; move it up, or remove it",
				     source, layer->rules[fates[i].hidden_by]->source);
	}
}
