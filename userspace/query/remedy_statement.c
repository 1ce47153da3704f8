/* The rule for a SQL statement. */
#include "base/escape.h"
#include "base/string_list.h"
#include "policy/query_rule.h"
#include "query/remedy_draft.h"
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

static bool is_kind(const struct event *event, enum sql_kind kind)
{
	return text_equal(event->statement, text_of(sql_kind_names[kind]));
}

void allow_statement(struct remedy *remedy)
{
	const struct event *event = remedy->event;
	_cleanup_(freep) char *kind = text_to_string(event->statement);
	_cleanup_(freep) char *sql = text_to_string(event->sql);
	_cleanup_(strings_free) struct strings tables = { 0 };
	const char *kinds[] = { kind, sql_kind_names[SQL_SELECT] };
	struct text rest = event->tables, name;
	bool reads;

	if (!strings_contain((char *const *)sql_kind_names, SQL_KIND_COUNT, kind))
		obstruct(remedy, NO_EXACT_RULE
			 "nobody can tell what the statement does. Have the agent correct it.");
	while (!is_kind(event, SQL_PROCEDURAL) && argv_next(&rest, &name))
		if (!add_table(name, &tables))
			obstruct(remedy,
				 NO_EXACT_RULE "a policy cannot spell the name of a table.");
	if ((is_kind(event, SQL_DROP) || is_kind(event, SQL_TRUNCATE)) &&
	    strcasestr(sql, " cascade"))
		obstruct(remedy,
			 NO_EXACT_RULE "CASCADE may reach any table. Have the agent name each.");
	if (remedy->obstacle)
		return;
	reads = !is_kind(event, SQL_SELECT) && (tables.count > 1 || strcasestr(sql, " returning "));
	allow(remedy, "query");
	put_destination(remedy);
	rule_writer_put_list(&remedy->writer, "statement", kinds, 1 + reads);
	remedy->caveat = "It allows every statement of that kind on this host.";
	if (!tables.count)
		return;
	rule_writer_put_list(&remedy->writer, "table", (const char *const *)tables.list,
			     tables.count);
	remedy->caveat = "It covers any rows, and a name with no schema in every schema. What else "
			 "the statement does may need a rule too.";
}
