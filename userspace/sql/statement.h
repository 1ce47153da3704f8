/* What SQL does, as far as PostgreSQL's own parser can tell. It uses nothing of the policy. */
#pragma once

#include "base/buffer.h"
#include "sql/kind.h"
#include "types.h"

/* Which tables an effect is on. */
enum reach {
	REACH_NONE,
	REACH_TABLE,
	REACH_UNKNOWN, /* any, as with DO or DROP SCHEMA; those of `schema`, if it has one */
};

/* One thing that a statement does. Each is judged by itself. */
struct sql_effect {
	u32 kinds; /* a bit for each sql_kind that names it, as `delete` and `unbounded` both may */
	enum reach reach;
	char *schema; /* NULL if it is not qualified */
	char *table;  /* as the server folds and shortens it */
};

/* What a statement does with the session's prepared statements and portals. */
enum sql_handling {
	HANDLING_NONE,
	HANDLING_PREPARE, /* `name` becomes `inner` */
	HANDLING_EXECUTE, /* it runs the prepared statement `name`, perhaps within EXPLAIN or CREATE
			   */
	HANDLING_DEALLOCATE, /* `name`, or all for NULL */
	HANDLING_DECLARE,    /* the cursor `name`, for `inner` */
	HANDLING_FETCH,	     /* it runs the portal or cursor `name`; also MOVE */
	HANDLING_CLOSE,	     /* `name`, or all for NULL */
	HANDLING_DISCARD,    /* all of both */
};

/* It never changes once it is made, so it can be shared. */
struct sql_statement {
	size_t holders;
	char *fault;	    /* why nobody can tell what it does; NULL if the effects say so */
	enum sql_kind kind; /* the gravest, for its event */
	struct sql_effect *effects; /* at least one, unless it has a fault */
	size_t effect_count;
	char *sql; /* with its constants removed */

	enum sql_handling handling;
	char *name;
	struct sql_statement *inner;
	bool outlasts_transaction; /* its cursor is WITH HOLD */
	bool only_plans;	   /* its EXECUTE is within an EXPLAIN that runs nothing */

	bool begins_transaction, ends_transaction; /* neither for AND CHAIN or a savepoint */

	/* Settings under which a server could read it in another way. */
	bool needs_standard_strings; /* standard_conforming_strings=off would move the end of a
					string */
	bool needs_utf8;	     /* it is not all ASCII */
	/* If it plainly sets a setting to such a value: the cause and the cure. Otherwise NULL. */
	const char *misreading;
};

struct sql_script {
	struct sql_statement **statements; /* none for an empty text */
	size_t count;
};

/* What cannot be parsed, or is past a limit, gives one statement with a fault. */
void sql_parse(struct text sql, struct sql_script *out);
/* Also fits _cleanup_. */
void sql_script_free(struct sql_script *script);

/* Each of these three returns a statement that the caller holds. */
struct sql_statement *sql_statement_hold(struct sql_statement *statement);
struct sql_statement *sql_statement_unknown(const char *sql, const char *fault);
/* All that `caller` does, if its EXECUTE or FETCH runs `called`. It has the handling of `called`.
 */
struct sql_statement *sql_statement_join(const struct sql_statement *caller,
					 const struct sql_statement *called);
/* Takes NULL too. */
void sql_statement_release(struct sql_statement *statement);

/* Appends the tables as an event has them: each once, as it was qualified, and ended by a NUL. */
void sql_statement_tables(const struct sql_statement *statement, struct buffer *out);
/* As `misreading`, for a setting of the startup packet or one that the server reports. */
const char *sql_setting_misreading(const char *name, const char *value);
