#include "sql/redact.h"

#include "sql/limits.h"

#define MORE "..."

static bool is_value(const struct token *token, u16 before)
{
	if (token->type == TOKEN(TRUE_P) || token->type == TOKEN(FALSE_P))
		return before != TOKEN(IS) && before != TOKEN(NOT);
	return token_is_constant(token);
}

/* A setting's value needs no quotes. */
static bool can_be_bare_value(const struct token *token)
{
	return token->type == TOKEN(IDENT) || token->type == TOKEN(UIDENT) ||
	       (token->keyword && token->keyword != KEYWORD(RESERVED));
}

/* Whether a SET in the statement that starts with this token can be a setting's. */
static bool sets_settings(const struct token *first, size_t count)
{
	u16 object = count > 1 ? first[1].type : 0;

	if (first->type != TOKEN(ALTER) && first->type != TOKEN(CREATE))
		return first->type == TOKEN(SET);
	return object == TOKEN(ROLE) || object == TOKEN(USER) || object == TOKEN(DATABASE) ||
	       object == TOKEN(SYSTEM_P) || object == TOKEN(FUNCTION) ||
	       object == TOKEN(PROCEDURE) || object == TOKEN(ROUTINE) || object == TOKEN(OR);
}

struct setting_reader {
	bool can_set;
	bool has_more_clauses; /* or else a value lasts to the statement's end */
	bool after_set;
	bool in_value;
};

/* `count` tokens are left, with this one. */
static bool is_in_value(struct setting_reader *reader, const struct token *token, u16 before,
			size_t count)
{
	if (before == ';')
		*reader =
			(struct setting_reader){ .can_set = sets_settings(token, count),
						 .has_more_clauses = token->type == TOKEN(CREATE) };
	reader->after_set |= reader->can_set && token->type == TOKEN(SET);
	if (before == '=' || before == TOKEN(TO))
		reader->in_value = reader->after_set;
	else if (reader->has_more_clauses && before != ',' && token->type != ',')
		reader->in_value = false;
	return reader->in_value;
}

static char *finish(struct buffer *out, bool is_whole)
{
	if (out->size + (is_whole ? 0 : strlen(" " MORE)) > SQL_MAX_SHOWN) {
		out->size = SQL_MAX_SHOWN - strlen(" " MORE);
		while (out->size && ((u8)out->bytes[out->size] & 0xc0) == 0x80)
			out->size--;
		is_whole = false;
	}
	if (!is_whole)
		buffer_add(out, text_of(out->size ? " " MORE : MORE));
	return text_to_string(buffer_text(out));
}

static char *show(const struct tokens *tokens, size_t first, size_t end, bool is_whole)
{
	_cleanup_(buffer_free) struct buffer out = { 0 };
	struct setting_reader reader = { 0 };

	for (size_t i = first; i < end && out.size <= SQL_MAX_SHOWN; i++) {
		const struct token *token = &tokens->items[i];
		struct text text = token_text(tokens, token);
		u16 before = i > first ? token[-1].type : ';';
		bool in_value = is_in_value(&reader, token, before, end - i);

		if (i > first && token[-1].end < token->start)
			buffer_add(&out, text_of(" "));
		if (is_value(token, before) || (in_value && can_be_bare_value(token)))
			text = text_of("?");
		buffer_add(&out, text_take(&text, SQL_MAX_SHOWN + 1));
	}
	return finish(&out, is_whole);
}

char *redact(const struct tokens *tokens, size_t first, size_t end)
{
	return show(tokens, first, end, true);
}

/* A password or a connection string may lack its quotes, or have the wrong ones. */
static bool may_precede_a_secret(const struct token *token)
{
	return token_is_string(token) || token->type == TOKEN(PASSWORD) ||
	       token->type == TOKEN(CONNECTION);
}

char *redact_faulty(const struct tokens *tokens, bool is_whole)
{
	size_t end = 0;

	while (end < tokens->count)
		if (may_precede_a_secret(&tokens->items[end++]))
			break;
	return show(tokens, 0, end, is_whole && end == tokens->count);
}
