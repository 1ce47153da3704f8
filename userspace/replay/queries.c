/* SQL statements. An event has only the gravest kind of one, so its text is parsed again. */
#include "policy/sql_query.h"
#include "policy/taken.h"
#include "replay/hearing.h"
#include "sql/effects.h"

static bool fits_event(const struct sql_statement *statement, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer tables = { 0 };

	sql_statement_tables(statement, &tables);
	return !statement->fault && text_equal(buffer_text(&tables), event->tables) &&
	       text_equal(text_of(sql_kind_names[statement->kind]), event->statement);
}

/* With this constant for each that was removed. NULL unless it then does what was recorded. */
static struct sql_statement *parse_with(const struct event *event, const char *constant)
{
	_cleanup_(sql_script_free) struct sql_script script = { 0 };
	_cleanup_(buffer_free) struct buffer sql = { 0 };

	for (const char *byte = event->sql.bytes; byte < event->sql.bytes + event->sql.size; byte++)
		buffer_add(&sql, *byte == '?' ? text_of(constant) : (struct text){ byte, 1 });
	sql_parse(buffer_text(&sql), &script);
	if (script.count != 1 || !fits_event(script.statements[0], event))
		return NULL;
	return sql_statement_hold(script.statements[0]);
}

/* As if it did its gravest kind to every table, and nothing else. */
static struct sql_statement *outline(const struct event *event)
{
	struct sql_statement *statement = statement_new(NULL);
	struct text rest = event->tables, name;
	u32 kinds = 0;

	for (unsigned kind = 0; kind < SQL_KIND_COUNT; kind++)
		kinds |= (u32)text_equal(event->statement, text_of(sql_kind_names[kind])) << kind;
	if (!rest.size)
		statement_add(statement, kinds, REACH_NONE, NULL, NULL);
	while (argv_next(&rest, &name)) {
		_cleanup_(freep) char *whole = text_to_string(name);
		char *dot = strchr(whole, '.');

		if (dot)
			*dot = 0;
		statement_add(statement, kinds, REACH_TABLE, dot ? whole : NULL,
			      dot ? dot + 1 : whole);
	}
	statement_finish(statement);
	return statement;
}

/* It releases the statement. */
static void consider(struct hearing *hearing, struct sql_statement *statement, const char *lack)
{
	const struct event *event = hearing->event;
	_cleanup_(freep) char *host = text_to_string(event->host);
	struct sql_query query = { .hosts = &host,
				   .host_count = 1,
				   .has_address = true,
				   .port = event->port,
				   .statement = statement };
	struct matcher *matcher = hearing_begin(hearing);

	memcpy(query.address.bytes, event->address, sizeof(event->address));
	if (host_taken_for(hearing->policy, host, &query.address, query.port) &
		    TAKEN_FOR_POSTGRES &&
	    query_judge(hearing->policy, matcher, &query) < 0)
		hearing_refuse(hearing, REFUSAL_UNJUDGEABLE);
	hearing_consider(hearing, lack);
	sql_statement_release(statement);
}

static struct sql_statement *parse_again(const struct event *event)
{
	if (!event->statement.size || event->truncated)
		return NULL;
	return parse_with(event, " '1' ") ?: parse_with(event, " 1 ");
}

struct sql_statement *event_statement(const struct event *event)
{
	return parse_again(event) ?: outline(event);
}

void hear_query(struct hearing *hearing)
{
	const struct event *event = hearing->event;
	struct sql_statement *parsed = parse_again(event);

	if (parsed) {
		consider(hearing, parsed, NULL);
		return;
	}
	if (event->statement.size)
		consider(hearing, outline(event), NULL);
	consider(hearing, sql_statement_unknown("", "it is not all in the record"),
		 "the record does not show all that the statement does");
}
