/*
 * What a `request` rule may say of a request, and its patterns in the tables. Their automaton reads
 * a rule's number and a part's, and then the text, so that no rule's patterns multiply another's.
 */
#pragma once

#include "policy/rule.h"
#include "policy/trie.h"

typedef Reins__Internal__Rule__Param Param;

enum {
	MAX_RULE_PARAMS = 64,
	MAX_METHOD = 32,
};

enum request_part {
	/* Each reads a path as sent. The next number reads one that a server may make of that. */
	PART_URL = 1,
	PART_URL_EXCEPTION = 3,
	PART_PARAM = 5, /* plus its place in the rule */
};

int method_validate(const char *method);
/* These three count the patterns in. */
int urls_validate(char *const *patterns, size_t count, struct pattern_total *total);
int param_validate(const Param *param, struct pattern_total *total);
int request_rule_validate(const Rule *rule, struct pattern_total *total);
int request_limit_validate(const Rule *rule);

int request_rule_compile(const Rule *rule, u32 index, struct trie *trie);
int request_part_add(struct trie *trie, u32 index, unsigned part, bool is_folded,
		     const char *pattern);
/* The state that reads that part, for the rule of that index. */
u32 request_part_start(const struct tables *tables, u32 index, unsigned part);

/* Its patterns are then in lower case, and so must the text be: nothing may slip past a refusal. */
static inline bool part_is_folded(const Rule *rule, enum request_part part)
{
	return rule_permits(rule) == (part == PART_URL_EXCEPTION);
}

static inline bool rule_looks_into_requests(const Rule *rule)
{
	return rule->n_methods || rule->n_urls || rule->n_url_exceptions || rule->n_params ||
	       rule->n_actions;
}
