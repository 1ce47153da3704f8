/* What secrets, and the names under which they are passed, look like. */
#pragma once

#include "base/text.h"

/* In either case. `size` is not 0; the first byte mostly spares the call. */
static inline bool letters_equal(const char *one, const char *other, size_t size)
{
	return (*one | ' ') == (*other | ' ') && strncasecmp(one, other, size) == 0;
}

/* As in GITHUB_TOKEN, --db-password, X-Api-Key and clientSecret, but not --password-file. */
bool names_secret(struct text name);
/* The same, for a URL's query, where short names such as "key" and "sig" count too. */
bool names_secret_parameter(struct text name);
bool names_secret_header(struct text name);

/* If `word` is a token of a known shape, the length of the prefix that tells which; else 0. */
size_t token_prefix_size(struct text word);

/* Is it what a run holds in place of a credential? That is no secret. */
bool is_placeholder(struct text text);

/* Does this segment of a URL's path, with the `next`, say that a token is soon to come? */
bool announces_path_token(struct text segment, struct text next);
/* Could this segment be that token? Names and numbers are not. */
bool is_path_token(struct text segment);
/* "bot123456", which a colon and a token follow in the paths of Telegram. */
bool names_bot(struct text segment);

/* The letter of the option by which this program takes a password, or 0. */
char password_option_of(struct text program, bool ends_path);
