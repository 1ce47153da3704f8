#include "sql/thin.h"

/* A shorter text is parsed whole, so that every error in it is found. */
enum {
	MIN_THINNED_BYTES = 32 << 10,
};

/* Within parentheses, a table needs SELECT, TABLE, JOIN or a WITH after a parenthesis. */
static bool is_plain(const struct tokens *tokens, const struct token *token)
{
	switch (token->type) {
	case TOKEN(IDENT):
		return !token_is_set_config(tokens, token);
	case TOKEN(PARAM):
	case TOKEN(TYPECAST):
	case TOKEN(Op):
	case TOKEN(NULL_P):
	case TOKEN(TRUE_P):
	case TOKEN(FALSE_P):
	case TOKEN(DEFAULT):
	case TOKEN(ARRAY):
	case TOKEN(CAST):
	case TOKEN(AS):
	case TOKEN(CURRENT_DATE):
	case TOKEN(CURRENT_TIMESTAMP):
		return true;
	case TOKEN(WITH):
		return token[-1].type == TOKEN(TIMESTAMP) || token[-1].type == TOKEN(TIME);
	default:
		return token_is_constant(token) || token->keyword == KEYWORD(UNRESERVED) ||
		       token->keyword == KEYWORD(COL_NAME) ||
		       (token->type < 0x80 && strchr(",()[]+-*/.", token->type));
	}
}

/* The token after the plain row that starts at `start`, or 0 if there is no such row. */
static size_t skip_plain_row(const struct tokens *tokens, size_t start)
{
	size_t depth = 0;

	if (start >= tokens->count || tokens->items[start].type != '(')
		return 0;
	for (size_t i = start; i < tokens->count && is_plain(tokens, &tokens->items[i]); i++) {
		depth += tokens->items[i].type == '(';
		if (tokens->items[i].type == ')' && !--depth)
			return i + 1;
	}
	return 0;
}

void thin_rows(const struct tokens *tokens, struct tokens *out)
{
	size_t depth = 0, rows_depth = 0;
	bool in_rows = false;

	*out = (struct tokens){ .text = tokens->text };
	for (size_t i = 0; i < tokens->count;) {
		const struct token *token = &tokens->items[i];

		if (in_rows && depth == rows_depth) {
			bool follows_row = token->type == ',' && token[-1].type == ')';
			size_t next = follows_row ? skip_plain_row(tokens, i + 1) : 0;

			if (next) {
				i = next;
				continue;
			}
			in_rows = token->type == '(' || follows_row;
		}
		if (!in_rows && token->type == TOKEN(VALUES) && !(i && token[-1].type == '.')) {
			in_rows = tokens->text.size >= MIN_THINNED_BYTES;
			rows_depth = depth;
		}
		depth += token->type == '(';
		depth -= token->type == ')';
		array_push(out->items, out->count, *token);
		i++;
	}
}

/*
 * The library stumbles over a comment in the midst of NOT IN and its like. It also does not see
 * that a string goes on after a `--` comment: here the parts become two strings in a row, an error.
 */
char *thin_text(const struct tokens *tokens)
{
	size_t size = tokens->count ? tokens->items[tokens->count - 1].end : 0;
	char *text = xcalloc(size + 1, 1);

	memset(text, ' ', size);
	for (size_t i = 0; i < tokens->count; i++) {
		struct text token = token_text(tokens, &tokens->items[i]);

		memcpy(text + tokens->items[i].start, token.bytes, token.size);
	}
	return text;
}
