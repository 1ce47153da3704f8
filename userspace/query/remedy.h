/* The rule that would allow an action which was refused or asked about, or would have been. */
#pragma once

#include "base/buffer.h"
#include "journal/catalog.h"
#include "journal/event.h"

/*
 * Appends YAML lines to `rule` (none if no rule can allow it), and a sentence or two to `advice`:
 * where the rule goes, or why there is none. `run` may be NULL.
 *
 * The lines are printable ASCII, and are shown as they are. The advice may name a rule or a policy
 * file, so it needs escape().
 */
void remedy_describe(const struct event *event, const RunInfo *run, struct buffer *rule,
		     struct buffer *advice);
