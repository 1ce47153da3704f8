/* Parsing, without the cache. */
#pragma once

#include "sql/statement.h"

/* Which other texts are sure to give the same script. */
enum likeness {
	LIKE_NONE, /* or it is not worth keeping */
	LIKE_SAME_TEXT,
	LIKE_SAME_SHAPE, /* those that differ only in the values of constants */
};

enum likeness sql_parse_afresh(struct text sql, struct sql_script *out);
