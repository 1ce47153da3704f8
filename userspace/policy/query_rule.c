/*
 * The automaton reads a table as a path: "/q/SCHEMA/TABLE", or "/b/TABLE" for a bare name. It reads
 * "/s/SCHEMA" for a statement that may touch any table of a schema.
 */
#include "policy/query_rule.h"

#include "policy/document.h"
#include "policy/guard.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"
#include "portable.h"
#include "sql/kind.h"

/* No rule has both `url` and `table`. */
#define PART_TABLE PART_URL
#define PART_TABLE_EXCEPTION PART_URL_EXCEPTION

enum {
	MAX_SQL_NAME = 63, /* the server cuts a longer one short */
	SLASH_IN_NAME = '\xff',
};

int statement_read(const char *text, Rule *rule)
{
	static const struct vocabulary kinds = { "statement", sql_kind_names, SQL_KIND_COUNT,
						 SQL_KIND_COUNT };
	_cleanup_(buffer_free) struct buffer word = { 0 };
	int kind;

	buffer_append(&word, "", 0);
	letters_fold(text_of(text), &word);
	kind = vocabulary_find(&kinds, word.bytes);
	if (kind < 0)
		return kind;
	rule->statements |= 1U << kind;
	return 0;
}

/* Moves to the dot or the end that follows a schema's or a table's name. */
static int skip_name(const char *pattern, const char **rest)
{
	const char *start = *rest;

	for (size_t length = 0; **rest && **rest != '.';) {
		char first = **rest;
		struct piece piece;
		int kind = pattern_next(rest, &piece);

		if (kind < 0)
			return kind;
		if (is_one_of(first, "\",") || (kind == PIECE_BYTE && piece.byte == '/'))
			return fail(-EINVAL,
				    "'%.80s' is no table's name: write it without quotes, several "
				    "as a list such as [a, b], and '?' for an odd character",
				    pattern);
		if (kind == PIECE_BYTE && ++length > MAX_SQL_NAME)
			return fail(-EINVAL,
				    "PostgreSQL keeps only the first %d bytes of a name; shorten "
				    "'%.80s'",
				    MAX_SQL_NAME, pattern);
	}
	if (*rest == start)
		return fail(-EINVAL,
			    "a part of '%.80s' is empty; write 'schema.*' for a whole schema",
			    pattern);
	return 0;
}

/* Returns where the table's own name starts: 0, or past a schema and its dot. */
static int table_split(const char *pattern)
{
	const char *rest = pattern, *name;
	int err = skip_name(pattern, &rest);

	if (err < 0 || !*rest)
		return err;
	name = ++rest;
	err = skip_name(pattern, &rest);
	if (!err && *rest)
		return fail(-EINVAL,
			    "a 'table' is NAME or SCHEMA.NAME, not '%.80s'; write '\\.' for a dot "
			    "in a name",
			    pattern);
	return err < 0 ? err : (int)(name - pattern);
}

static int tables_validate(char *const *patterns, size_t count, struct pattern_total *total)
{
	int err = pattern_total_add(total, patterns, count);

	for (size_t i = 0; err >= 0 && i < count; i++)
		err = table_split(patterns[i]);
	return err < 0 ? err : 0;
}

int table_read(const char *text, struct pattern_total *total, char ***list, size_t *count)
{
	struct strings patterns = { *list, *count };
	size_t first = *count;
	int err = pattern_expand(text, &patterns);

	*list = patterns.list;
	*count = patterns.count;
	return err < 0 ? err : tables_validate(*list + first, *count - first, total);
}

static bool is_meant_as_host(const Rule *rule, const char *text)
{
	struct host_pattern host;

	if (host_pattern_parse(text, &host) < 0)
		return false;
	for (size_t i = 0; host.is_name && i < rule->n_targets; i++)
		if (host_name_matches(rule->targets[i], host.name.text))
			return true;
	return !host.is_name;
}

int table_exception_read(const char *text, struct pattern_total *total, Rule *rule)
{
	if (is_meant_as_host(rule, text))
		return fail(-EINVAL,
			    "beside 'table', 'except' names tables, but '%.80s' is a host; give "
			    "that host an earlier rule of its own",
			    text);
	return table_read(text, total, &rule->table_exceptions, &rule->n_table_exceptions);
}

int query_rule_validate(const Rule *rule, struct pattern_total *total)
{
	int err;

	if (rule->statements >> SQL_KIND_COUNT)
		return fail(-EOPNOTSUPP, "this version of reins cannot enforce the rule's "
					 "'statement'; is reinsd older than reins?");
	if ((rule_looks_into_queries(rule) && rule->rights != 1 << RIGHT_QUERY) ||
	    (rule->n_table_exceptions && !rule->n_tables))
		return fail(-EINVAL, "the rule's keys do not fit its operations");
	err = tables_validate(rule->tables, rule->n_tables, total);
	return err < 0 ? err
		       : tables_validate(rule->table_exceptions, rule->n_table_exceptions, total);
}

/* A pattern that must not miss is folded, and takes a bare name to be in any schema. */
static int add_table(struct trie *trie, u32 index, unsigned part, bool is_folded,
		     const char *pattern)
{
	int start = table_split(pattern), err = 0;
	_cleanup_(freep) char *schema =
		start > 0 ? xstrndup(pattern, (size_t)start - 1) : xstrdup("*");
	_cleanup_(strings_free) struct strings paths = { 0 };

	if (start < 0)
		return start;
	strings_take(&paths, xasprintf("/q/%s/%s", schema, pattern + start));
	if (is_folded || !schema[strspn(schema, "*")])
		strings_take(&paths, xasprintf("/b/%s", pattern + start));
	if (is_folded)
		strings_take(&paths, xasprintf("/s/%s", schema));
	for (size_t i = 0; !err && i < paths.count; i++)
		err = request_part_add(trie, index, part, is_folded, paths.list[i]);
	return err;
}

int query_rule_compile(const Rule *rule, u32 index, struct trie *trie)
{
	int err = 0;

	for (size_t i = 0; !err && i < rule->n_tables; i++)
		err = add_table(trie, index, PART_TABLE, part_is_folded(rule, PART_TABLE),
				rule->tables[i]);
	for (size_t i = 0; !err && i < rule->n_table_exceptions; i++)
		err = add_table(trie, index, PART_TABLE_EXCEPTION,
				part_is_folded(rule, PART_TABLE_EXCEPTION),
				rule->table_exceptions[i]);
	return err;
}

static u32 state_after_name(const struct tables *tables, u32 state, const char *name,
			    bool is_folded)
{
	state = state_after_text(tables, state, "/", 1);
	for (struct text rest = text_of(name); state && rest.size;) {
		char byte = *rest.bytes;

		if (is_folded)
			byte = letter_take(&rest);
		else
			rest = text_after(rest, 1);
		if (byte == '/')
			byte = SLASH_IN_NAME;
		state = state_after_text(tables, state, &byte, 1);
	}
	return state;
}

static bool part_matches(const struct tables *tables, const Rule *rule, u32 index,
			 enum request_part part, const char *schema, const char *table)
{
	u32 state = state_after_text(tables, request_part_start(tables, index, part),
				     schema ? "/q" : "/b", 2);
	bool is_folded = part_is_folded(rule, part);

	if (schema)
		state = state_after_name(tables, state, schema, is_folded);
	return state_is_final(tables, state_after_name(tables, state, table, is_folded));
}

bool rule_covers_table(const struct tables *tables, const Rule *rule, u32 index, const char *schema,
		       const char *table)
{
	return part_matches(tables, rule, index, PART_TABLE, schema, table) &&
	       !(rule->n_table_exceptions &&
		 part_matches(tables, rule, index, PART_TABLE_EXCEPTION, schema, table));
}

bool rule_reaches_schema(const struct tables *tables, u32 index, const char *schema)
{
	u32 state =
		state_after_text(tables, request_part_start(tables, index, PART_TABLE), "/s", 2);

	return state_is_final(tables, state_after_name(tables, state, schema, true));
}

/* In the layer itself, an earlier rule of the same author can lift it, and no other can. */
void layer_close_postgres_sockets(Layer *layer)
{
	static const struct guard_subject sockets = {
		POSTGRES_SOCKET_RULE,
		"Statements on PostgreSQL's Unix socket would pass the 'query' rules unseen. "
		"Connect by TCP, as with `psql -h HOST`, or ask the user to allow this socket in "
		"the policy that has those rules.",
		1 << RIGHT_CONNECT,
		TYPE_ANY,
	};

	for (size_t i = 0; i < layer->n_rules; i++) {
		Rule *rule;

		if (!rule_is_for_queries(layer->rules[i]))
			continue;
		rule = guard_add_rule(layer, &sockets);
		free(rule->source);
		rule->source = xstrdup(layer->rules[i]->source);
		rule->sockets = true;
		array_push(rule->targets, rule->n_targets, xstrdup("**/.s.PGSQL.*"));
		array_push(rule->targets, rule->n_targets, xstrdup("@*.s.PGSQL.*"));
		return;
	}
}
