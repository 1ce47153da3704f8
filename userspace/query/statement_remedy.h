/* The keys of the rule that would allow a refused SQL statement. */
#pragma once

#include "journal/event.h"
#include "query/rule_writer.h"

#define NO_EXACT_RULE "No exact rule can be written: "

/* Puts `statement` and `table`, and sets `caveat`. Returns why there is no rule, or NULL. */
const char *statement_remedy_put(const struct event *event, struct rule_writer *writer,
				 const char **caveat);
