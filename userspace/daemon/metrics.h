/* The daemon's state in Prometheus' text format. */
#pragma once

#include "base/buffer.h"
#include "journal/event.h"

void metrics_write(struct buffer *out);
void metrics_count_request(const struct event *event);
void metrics_count_query(const struct event *event);
