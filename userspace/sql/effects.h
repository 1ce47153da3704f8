/* Making a statement, effect by effect. */
#pragma once

#include "sql/statement.h"

#define KIND(name) (1U << SQL_##name)

struct sql_statement *statement_new(const char *sql);
/* Copies the names. An effect that is there already is not added again. */
void statement_add(struct sql_statement *statement, u32 kinds, enum reach reach, const char *schema,
		   const char *table);
/* The first fault stands. */
void statement_fail(struct sql_statement *statement, const char *fault);
/* Settles its kind. One with a fault loses its effects, and one with neither is `other`. */
void statement_finish(struct sql_statement *statement);
void statement_drop_effects(struct sql_statement *statement);
