/* Parsed SQL as text, to compare. */
#pragma once

#include "sql/statement.h"

#define SCRIPT(name) _cleanup_(sql_script_free) struct sql_script name = { 0 }
#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

/* Such as "delete+unbounded s.t, select *". A fault is "fault: ...". */
void describe_effects(const struct sql_statement *statement, struct buffer *out);
/* Do they agree in every field? */
bool same_scripts(const struct sql_script *one, const struct sql_script *other);
