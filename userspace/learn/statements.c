#include <ctype.h>

#include "base/escape.h"
#include "learn/endpoints.h"
#include "learn/relayed.h"
#include "replay/judge.h"
#include "sql/statement.h"

/* `reins check` takes a capital for a slip, so a wildcard stands for it. */
static bool spell_name(const char *name, struct buffer *out)
{
	for (const char *at = name; *at; at++) {
		if (*at == '"' || isspace((unsigned char)*at) || strchr("*?[{,", *at))
			buffer_printf(out, "[%c]", *at);
		else if (*at >= 'A' && *at <= 'Z')
			buffer_printf(out, "?");
		else
			buffer_printf(out, "%s%c", strchr("\\.", *at) ? "\\" : "", *at);
	}
	return *name && text_is_utf8(text_of(name));
}

static bool spell_table(const struct sql_effect *effect, struct buffer *out)
{
	if (effect->reach != REACH_TABLE || (effect->schema && !spell_name(effect->schema, out)))
		return false;
	buffer_append(out, ".", effect->schema != NULL);
	return spell_name(effect->table, out);
}

static enum sql_kind kind_of(const struct sql_effect *effect)
{
	if (effect->kinds >> SQL_UNBOUNDED & 1)
		return SQL_UNBOUNDED;
	return effect->kinds ? (enum sql_kind)__builtin_ctz(effect->kinds) : SQL_OTHER;
}

static void learn_effect(const struct event *event, const struct sql_effect *effect,
			 struct draft *draft)
{
	_cleanup_(buffer_free) struct buffer head = { 0 }, table = { 0 };
	enum sql_kind kind = kind_of(effect);

	buffer_printf(&head, "allow: query");
	endpoint_put(&head, event);
	if (kind == SQL_PROCEDURAL) {
		draft_add(draft, SECTION_UNBOUNDED, head.bytes, "statement", sql_kind_names[kind]);
	} else if (effect->reach == REACH_NONE) {
		/* No key says "on no table", so `SELECT 1` would open them all. */
		draft_add(draft, SECTION_OTHER_TABLES,
			  "name: unlisted-tables\ndeny: query\ntable: '*'\n"
			  "because: This task has not used that table in that way. Ask the user.",
			  NULL, NULL);
		draft_add(draft, SECTION_STATEMENTS, head.bytes, "statement", sql_kind_names[kind]);
	} else if (spell_table(effect, &table)) {
		draft_put_one(&head, "statement", sql_kind_names[kind]);
		draft_add(draft, kind == SQL_UNBOUNDED ? SECTION_UNBOUNDED : SECTION_TABLES,
			  head.bytes, "table", table.bytes);
	}
	if (kind == SQL_UPDATE || kind == SQL_DELETE)
		draft_add(draft, SECTION_BOUNDED_ONLY,
			  "name: every-row\ndeny: query\nstatement: unbounded\n"
			  "because: This would change every row. Add a WHERE.",
			  NULL, NULL);
}

void statement_learn(const struct event *event, struct draft *draft)
{
	struct sql_statement *statement = event->statement.size ? event_statement(event) : NULL;

	for (size_t i = 0; statement && i < statement->effect_count; i++)
		learn_effect(event, &statement->effects[i], draft);
	sql_statement_release(statement);
}

/* Denies the effects of its gravest kind. */
void statement_deny(const struct event *event, struct draft *draft)
{
	struct sql_statement *statement = event->statement.size ? event_statement(event) : NULL;
	_cleanup_(buffer_free) struct buffer head = { 0 };
	_cleanup_(strings_free) struct strings tables = { 0 };
	bool has_tables = statement != NULL;

	buffer_printf(&head, "deny: query\n" DENIED_BEFORE);
	endpoint_put(&head, event);
	if (statement)
		draft_put_one(&head, "statement", sql_kind_names[statement->kind]);
	for (size_t i = 0; has_tables && i < statement->effect_count; i++) {
		struct buffer table = { 0 };

		if (!(statement->effects[i].kinds >> statement->kind & 1))
			continue;
		has_tables = spell_table(&statement->effects[i], &table);
		strings_take(&tables, table.bytes);
	}
	if (has_tables && tables.count)
		draft_put(&head, "table", &tables);
	draft_add(draft, SECTION_NARROW_DENIALS, head.bytes, NULL, NULL);
	sql_statement_release(statement);
}
