/*
 * A small PostgreSQL server, for sessions with no socket. It shares only the SQL parser with the
 * gateway, and has no transaction blocks. A statement with the word `broken` fails, and one with
 * `late` is cancelled when it has done its work.
 */
#pragma once

#include "sql/statement.h"

struct model_names {
	struct model_name *items;
	size_t count;
};

/* It starts zeroed, just after its login. */
struct model {
	struct buffer input, output;
	u32 kinds; /* a bit for each sql_kind that has run */

	/* Private. */
	struct model_names prepared, portals;
	struct sql_script script; /* of the Query under way */
	size_t next;
	bool is_skipping, is_copying, is_in_query;
};

/* Answers its input's first message, or returns false if that is not whole. */
bool model_step(struct model *model);
void model_free(struct model *model);
