/* A text as PostgreSQL's scanner splits it. */
#pragma once

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include "base/buffer.h"
#include "types.h"

#define TOKEN(name) PG_QUERY__TOKEN__##name
#define KEYWORD(kind) PG_QUERY__KEYWORD_KIND__##kind##_KEYWORD

struct token {
	u32 start;
	u32 end;
	u16 type;    /* a TOKEN(), or the character itself */
	u16 keyword; /* a KEYWORD(), or 0 */
};

/* Comments are left out. */
struct tokens {
	struct text text;
	struct token *items;
	size_t count;
};

/* Returns NULL, or a fault that the caller frees. Then `out` has some tokens from the start. */
char *tokens_scan(struct text text, struct tokens *out);
/* Also fits _cleanup_. */
void tokens_free(struct tokens *tokens);

static inline struct text token_text(const struct tokens *tokens, const struct token *token)
{
	return (struct text){ tokens->text.bytes + token->start, token->end - token->start };
}

bool token_is_string(const struct token *token);
bool token_is_constant(const struct token *token);
bool token_is_set_config(const struct tokens *tokens, const struct token *token);
bool tokens_need_standard_strings(const struct tokens *tokens);

/* Where in `text` the library found the error, in bytes; 0 if it does not say. */
size_t error_offset(const PgQueryError *error, const char *text);
/* The library's message without what it quotes. The caller frees it. */
char *error_fault(const PgQueryError *error, size_t offset);
