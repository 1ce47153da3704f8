#include "query/describe_query.h"

#include <strings.h>

#include "query/describe.h"

struct text statement_name(const struct event *event)
{
	return event->statement.size ? event->statement : text_of("unknown");
}

void describe_database(struct buffer *out, const struct event *event)
{
	describe_server(out, event);
	if (!event->database.size)
		return;
	buffer_add(out, text_of("/"));
	describe_argument(out, event->database);
}

void describe_tables(struct buffer *out, const struct event *event)
{
	struct text tables = event->tables;
	const char *separator = "";

	for (struct text table; argv_next(&tables, &table); separator = ", ") {
		buffer_add(out, text_of(separator));
		describe_argument(out, table);
	}
}

static bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

/* Takes the first word off `sql`, or returns false if none is left. */
static bool next_word(struct text *sql, struct text *word)
{
	while (sql->size && is_blank(*sql->bytes))
		text_take(sql, 1);
	*word = (struct text){ sql->bytes, 0 };
	while (word->size < sql->size && !is_blank(sql->bytes[word->size]))
		word->size++;
	text_take(sql, word->size);
	return word->size;
}

/* A statement that starts with SELECT may delete, and a line may be cut before it says so. */
static bool starts_with_its_kind(const struct event *event)
{
	struct text sql = event->sql, kind = event->statement, word;

	return text_equal(kind, text_of("other")) ||
	       (next_word(&sql, &word) && word.size == kind.size &&
		strncasecmp(word.bytes, kind.bytes, kind.size) == 0);
}

void describe_query(struct buffer *out, const struct event *event)
{
	struct text sql = event->sql;

	if (!sql.size)
		buffer_add(out, text_of("a connection to "));
	describe_database(out, event);
	if (sql.size && !starts_with_its_kind(event)) {
		buffer_add(out, text_of(" ["));
		buffer_add(out, statement_name(event));
		buffer_add(out, text_of("]"));
	}
	for (struct text word; sql.size && next_word(&sql, &word); buffer_add(out, word))
		buffer_add(out, text_of(" "));
}
