/* A `query` event in words. As in describe.h, nothing is escaped. */
#pragma once

#include "base/buffer.h"
#include "journal/event.h"

/* Its `statement`, or "unknown". */
struct text statement_name(const struct event *event);

/* "db.example.org/shop"; with no database, as for a request, only the server. */
void describe_database(struct buffer *out, const struct event *event);
/* "orders, sales.customers" */
void describe_tables(struct buffer *out, const struct event *event);
/* "db.example.org/shop [unbounded] DELETE FROM orders", or "a connection to db.example.org". */
void describe_query(struct buffer *out, const struct event *event);
