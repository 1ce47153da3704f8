#include "cli/why_query.h"

#include "journal/json.h"

static void describe_effect(const struct sql_effect *effect, struct buffer *line)
{
	for (u32 kinds = effect->kinds; kinds; kinds &= kinds - 1)
		buffer_printf(line, "%s%s", kinds == effect->kinds ? "" : " and ",
			      sql_kind_names[__builtin_ctz(kinds)]);
	if (effect->reach == REACH_TABLE)
		buffer_printf(line, " on %s%s%s", effect->schema ?: "", effect->schema ? "." : "",
			      effect->table);
	else if (effect->reach == REACH_UNKNOWN)
		buffer_printf(line, " on any table%s%s", effect->schema ? " of " : "",
			      effect->schema ?: "");
}

void query_describe_effects(const struct sql_statement *statement, struct buffer *line)
{
	if (statement->fault)
		buffer_printf(line, "what it does cannot be told: %s", statement->fault);
	for (size_t i = 0; i < statement->effect_count; i++) {
		buffer_printf(line, i ? ", " : "it counts as ");
		describe_effect(&statement->effects[i], line);
	}
}

void query_set_json(const struct sql_statement *statement, json_t *object)
{
	_cleanup_(buffer_free) struct buffer names = { 0 };
	json_t *tables = json_array();
	struct text rest, name;

	if (statement->fault)
		json_object_set_new(object, "fault", text_to_json(text_of(statement->fault)));
	else
		json_object_set_new(object, "statement",
				    json_string(sql_kind_names[statement->kind]));
	sql_statement_tables(statement, &names);
	for (rest = buffer_text(&names); argv_next(&rest, &name);)
		json_array_append_new(tables, text_to_json(name));
	if (names.size)
		json_object_set(object, "tables", tables);
	json_decref(tables);
	json_object_set_new(object, "sql", text_to_json(text_of(statement->sql)));
}
