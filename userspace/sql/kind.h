/* The words of a rule's `statement`. */
#pragma once

/* Running policies hold these numbers. */
enum sql_kind {
	SQL_SELECT,
	SQL_INSERT,
	SQL_UPDATE,
	SQL_DELETE,
	SQL_UNBOUNDED,
	SQL_CREATE,
	SQL_ALTER,
	SQL_DROP,
	SQL_TRUNCATE,
	SQL_GRANT,
	SQL_COPY,
	SQL_PROCEDURAL,
	SQL_OTHER,
	SQL_KIND_COUNT,
};

/* Ends in NULL. */
extern const char *const sql_kind_names[SQL_KIND_COUNT + 1];
