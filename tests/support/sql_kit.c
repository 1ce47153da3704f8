#include "support/sql_kit.h"

static void describe_effect(const struct sql_effect *effect, struct buffer *out)
{
	const char *separator = "";

	for (int kind = 0; kind < SQL_KIND_COUNT; kind++) {
		if (effect->kinds & 1U << kind) {
			buffer_printf(out, "%s%s", separator, sql_kind_names[kind]);
			separator = "+";
		}
	}
	if (effect->reach != REACH_NONE)
		buffer_printf(out, " %s%s%s", effect->schema ?: "", effect->schema ? "." : "",
			      effect->reach == REACH_TABLE ? effect->table : "*");
}

void describe_effects(const struct sql_statement *statement, struct buffer *out)
{
	if (statement->fault)
		buffer_printf(out, "fault: %s", statement->fault);
	for (size_t i = 0; i < statement->effect_count; i++) {
		buffer_add(out, text_of(i ? ", " : ""));
		describe_effect(&statement->effects[i], out);
	}
}

static void describe_script(const struct sql_script *script, struct buffer *out)
{
	for (size_t i = 0; i < script->count; i++) {
		for (const struct sql_statement *part = script->statements[i]; part;
		     part = part->inner) {
			describe_effects(part, out);
			buffer_printf(out, "|%d|%s|%d|%s|%d|%d|%d|%s\n", part->kind, part->sql,
				      part->handling, part->name ?: "", part->only_plans,
				      part->needs_standard_strings, part->needs_utf8,
				      part->misreading ?: "");
		}
	}
}

bool same_scripts(const struct sql_script *one, const struct sql_script *other)
{
	_cleanup_(buffer_free) struct buffer first = { 0 }, second = { 0 };

	describe_script(one, &first);
	describe_script(other, &second);
	return one->count == other->count && text_equal(buffer_text(&first), buffer_text(&second));
}
