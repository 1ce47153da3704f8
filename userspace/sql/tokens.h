/* A text as PostgreSQL's scanner splits it. */
#pragma once

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include "base/buffer.h"
#include "types.h"

#define TOKEN(name) PG_QUERY__TOKEN__##name

struct token {
	u32 start;
	u32 end;
	u16 type;    /* a TOKEN(), or the character itself */
	u16 keyword; /* a PgQuery__KeywordKind */
};

/* Comments are left out. */
struct tokens {
	const char *text;
	struct token *items;
	size_t count;
};

/* Returns NULL, or a fault that the caller frees. Then `out` has the tokens before the error. */
char *tokens_scan(const char *text, struct tokens *out);
/* Also fits _cleanup_. */
void tokens_free(struct tokens *tokens);

bool token_is_string(const struct token *token);
bool tokens_need_standard_strings(const struct tokens *tokens);

/* The library's message without what it quotes. The caller frees it. */
char *error_fault(const PgQueryError *error);
/* In bytes; 0 if the library does not say. */
size_t error_offset(const PgQueryError *error, const char *text);
