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
	if (count < 2 || first->type != TOKEN(ALTER))
		return count && first->type == TOKEN(SET);
	return first[1].type == TOKEN(ROLE) || first[1].type == TOKEN(USER) ||
	       first[1].type == TOKEN(DATABASE) || first[1].type == TOKEN(SYSTEM_P);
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
	bool is_setting = false, in_value = false;

	for (size_t i = first; i < end && out.size <= SQL_MAX_SHOWN; i++) {
		const struct token *token = &tokens->items[i];
		struct text text = token_text(tokens, token);
		u16 before = i > first ? token[-1].type : ';';

		if (before == ';') {
			is_setting = sets_settings(token, end - i);
			in_value = false;
		}
		in_value |= is_setting && (before == '=' || before == TOKEN(TO));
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
