/* What the answers of `reins why` say of a SQL statement. */
#pragma once

#include <jansson.h>

#include "sql/statement.h"

void query_describe_effects(const struct sql_statement *statement, struct buffer *line);
void query_set_json(const struct sql_statement *statement, json_t *object);
