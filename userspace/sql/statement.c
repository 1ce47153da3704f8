#include "sql/statement.h"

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
