#include "sql/kind.h"

const char *const sql_kind_names[SQL_KIND_COUNT + 1] = {
	[SQL_SELECT] = "select", [SQL_INSERT] = "insert",	[SQL_UPDATE] = "update",
	[SQL_DELETE] = "delete", [SQL_UNBOUNDED] = "unbounded", [SQL_CREATE] = "create",
	[SQL_ALTER] = "alter",	 [SQL_DROP] = "drop",		[SQL_TRUNCATE] = "truncate",
	[SQL_GRANT] = "grant",	 [SQL_COPY] = "copy",		[SQL_PROCEDURAL] = "procedural",
	[SQL_OTHER] = "other",
};
