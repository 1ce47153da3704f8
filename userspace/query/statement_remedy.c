#include "query/statement_remedy.h"

#include "base/escape.h"
#include "base/string_list.h"
#include "policy/query_rule.h"
#include "sql/kind.h"

/* Returns whether a pattern can spell it. An event does not tell which of two dots divides. */
static bool add_table(struct text name, struct strings *patterns)
{
	_cleanup_(strings_free) struct strings read = { 0 };
	struct buffer pattern = { 0 };

	buffer_append(&pattern, "", 0);
	for (size_t i = 0; i < name.size; i++) {
		char byte = name.bytes[i];

		if (strchr("*?[{\",", byte))
			buffer_printf(&pattern, "[%c]", byte);
		else
			buffer_printf(&pattern, "%s%c", byte == '\\' ? "\\" : "", byte);
	}
	strings_take(patterns, pattern.bytes);
	return text_is_utf8(name) && table_read(pattern.bytes, &(struct pattern_total){ 0 },
						&read.list, &read.count) == 0;
}

const char *statement_remedy_put(const struct event *event, struct rule_writer *writer,
				 const char **caveat)
{
	_cleanup_(freep) char *kind = text_to_string(event->statement);
	_cleanup_(freep) char *sql = text_to_string(event->sql);
	_cleanup_(strings_free) struct strings tables = { 0 };
	const char *kinds[] = { kind, sql_kind_names[SQL_SELECT] };
	bool is_procedural = strcmp(kind, sql_kind_names[SQL_PROCEDURAL]) == 0, reads;
	struct text rest = event->tables, name;

	if (!strings_contain((char *const *)sql_kind_names, SQL_KIND_COUNT, kind))
		return NO_EXACT_RULE
			"nobody can tell what the statement does. Have the agent correct it.";
	while (!is_procedural && argv_next(&rest, &name))
		if (!add_table(name, &tables))
			return NO_EXACT_RULE "a policy cannot spell the name of a table.";
	if ((!strcmp(kind, sql_kind_names[SQL_DROP]) ||
	     !strcmp(kind, sql_kind_names[SQL_TRUNCATE])) &&
	    strcasestr(sql, " cascade"))
		return NO_EXACT_RULE "CASCADE may reach any table. Have the agent name each.";
	reads = strcmp(kind, kinds[1]) != 0 && (tables.count > 1 || strcasestr(sql, " returning "));
	rule_writer_put_list(writer, "statement", kinds, 1 + reads);
	if (tables.count)
		rule_writer_put_list(writer, "table", (const char *const *)tables.list,
				     tables.count);
	*caveat =
		tables.count
			? "It covers any rows, and a name with no schema in every schema. What else the statement does may need a rule too."
			: "It allows every statement of that kind on this host.";
	return NULL;
}
