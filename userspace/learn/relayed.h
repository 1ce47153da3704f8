/* Rules for what the gateway relays: HTTP requests and SQL statements. */
#pragma once

#include "journal/event.h"
#include "learn/draft.h"

/* Notes each URL, for requests_write() to shorten the lists. */
void request_learn(const struct event *event, struct draft *notes);
void requests_write(const struct draft *notes, struct draft *draft);
void request_deny(const struct event *event, struct draft *draft);

void statement_learn(const struct event *event, struct draft *draft);
void statement_deny(const struct event *event, struct draft *draft);
