/* What keeps a text from overflowing the stack or stalling the process. */
#pragma once

#define SQL_MAX_BYTES 16777216
/* The scanner goes over a run of operator characters again for each +, - and / in it. */
#define SQL_MAX_RESCANS 67108864
#define SQL_MAX_SCANNED_TOKENS 3000000
/* Rows of plain values do not count. */
#define SQL_MAX_PARSED_TOKENS 100000
#define SQL_MAX_DEPTH 1000
/* Packing a tree moves its bytes once for each level. */
#define SQL_MAX_DEPTH_TIMES_BYTES 1073741824
#define SQL_MAX_EFFECTS 1000
#define SQL_MAX_CTES 1000
/* Of a statement's `sql`. */
#define SQL_MAX_SHOWN 4096

#define SQL_QUOTE(number) #number
#define SQL_LIMIT(name) SQL_QUOTE(name)
#define SQL_TOO_DEEP \
	"it nests or chains more than " SQL_LIMIT(SQL_MAX_DEPTH) " levels deep; simplify it"
