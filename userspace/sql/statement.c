/* This file must not call the parser, since the daemon links it. */
#include "sql/statement.h"

#include "sql/effects.h"

struct sql_statement *sql_statement_hold(struct sql_statement *statement)
{
	statement->holders++;
	return statement;
}

struct sql_statement *sql_statement_unknown(const char *sql, const char *fault)
{
	struct sql_statement *statement = statement_new(sql);

	statement->fault = xstrdup(fault);
	return statement;
}

static void inherit(struct sql_statement *joined, const struct sql_statement *from, bool only_plans)
{
	for (size_t i = 0; i < from->effect_count; i++) {
		const struct sql_effect *effect = &from->effects[i];

		/* That of EXECUTE or FETCH itself says nothing once it is known what they run. */
		if (effect->kinds != KIND(OTHER))
			statement_add(joined, only_plans ? KIND(SELECT) : effect->kinds,
				      effect->reach, effect->schema, effect->table);
	}
	if (from->fault)
		statement_fail(joined, from->fault);
	joined->needs_standard_strings |= from->needs_standard_strings;
	joined->needs_utf8 |= from->needs_utf8;
	joined->misreading = joined->misreading ?: from->misreading;
}

struct sql_statement *sql_statement_join(const struct sql_statement *caller,
					 const struct sql_statement *called)
{
	struct sql_statement *joined = statement_new(caller->sql);

	inherit(joined, caller, false);
	inherit(joined, called, caller->only_plans);
	statement_finish(joined);
	if (caller->only_plans && called->handling != HANDLING_EXECUTE)
		return joined;
	joined->handling = called->handling;
	joined->name = called->name ? xstrdup(called->name) : NULL;
	joined->inner = called->inner ? sql_statement_hold(called->inner) : NULL;
	joined->outlasts_transaction = called->outlasts_transaction;
	joined->only_plans = caller->only_plans || called->only_plans;
	return joined;
}

void sql_statement_release(struct sql_statement *statement)
{
	if (!statement || --statement->holders)
		return;
	statement_drop_effects(statement);
	sql_statement_release(statement->inner);
	free(statement->fault);
	free(statement->sql);
	free(statement->name);
	free(statement);
}

void sql_script_free(struct sql_script *script)
{
	for (size_t i = 0; i < script->count; i++)
		sql_statement_release(script->statements[i]);
	free((void *)script->statements);
	*script = (struct sql_script){ 0 };
}

static bool lists(struct text list, struct text name)
{
	struct text listed;

	while (text_next_part(&list, 0, &listed))
		if (text_equal(listed, name))
			return true;
	return false;
}

void sql_statement_tables(const struct sql_statement *statement, struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer name = { 0 };

	for (size_t i = 0; i < statement->effect_count; i++) {
		const struct sql_effect *effect = &statement->effects[i];

		if (effect->reach != REACH_TABLE)
			continue;
		name.size = 0;
		buffer_printf(&name, "%s%s%s", effect->schema ?: "", effect->schema ? "." : "",
			      effect->table);
		if (!lists(buffer_text(out), buffer_text(&name)))
			buffer_append(out, name.bytes, name.size + 1);
	}
}
