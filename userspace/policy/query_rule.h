/* What a `query` rule may say of a statement. Its patterns are in the automaton for requests. */
#pragma once

#include "policy/rule.h"
#include "policy/trie.h"

#define POSTGRES_SOCKET_RULE "reins:postgres-socket"

/* Each takes one value of its key. */
int statement_read(const char *text, Rule *rule);
int table_read(const char *text, struct pattern_total *total, char ***list, size_t *count);
/* Of `except`, in a rule with `table`. */
int table_exception_read(const char *text, struct pattern_total *total, Rule *rule);

int query_rule_validate(const Rule *rule, struct pattern_total *total);
int query_rule_compile(const Rule *rule, u32 index, struct trie *trie);

/* By its `table` and `except`. `schema` may be NULL. */
bool rule_covers_table(const struct tables *tables, const Rule *rule, u32 index, const char *schema,
		       const char *table);
/* Could its `table` match one of that schema? Only for a rule that does not permit. */
bool rule_reaches_schema(const struct tables *tables, u32 index, const char *schema);

/* Ends a layer that has `query` rules with the denial of PostgreSQL's Unix sockets. */
void layer_close_postgres_sockets(Layer *layer);

static inline bool rule_closes_postgres_sockets(const Rule *rule)
{
	return strcmp(rule->name, POSTGRES_SOCKET_RULE) == 0;
}

static inline bool rule_looks_into_queries(const Rule *rule)
{
	return rule->statements || rule->n_tables || rule->n_table_exceptions;
}
