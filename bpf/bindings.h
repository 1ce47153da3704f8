/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which names a run has learnt for which addresses. */
#pragma once

#include "action.h"

/* Binds action->dns.names to each of action->dns.addresses. Returns whether all could be. */
int bindings_add(struct action *action);
/*
 * Judges connecting to action->endpoint under each name that the run knows for it. Keeps the
 * mildest decision, and its name at the start of action->host.names.
 */
int bindings_judge(struct action *action);
/*
 * Sets action->is_taken if action->host is taken on the endpoint's port, under its first name or
 * any that the run knows for it. Lists those in action->origin, and leaves the decision as it was.
 */
int bindings_find_taken(struct action *action);
/* Judges action->endpoint, or with no address a DNS question, under action->host.names. */
int host_decide(struct action *action, u32 right);
/* Sets action->host.names to one name, with no aliases. */
int host_name_take(struct action *action, const struct chunk *name);
/* Is that the first of action->host.names? */
int host_is_named(const struct action *action, const struct chunk *name);
int chunk_copy(struct chunk *to, const struct chunk *from);

/* Returns the name's length. Each side has a chunk's room. The kernel's helper takes far longer. */
static __always_inline u32 name_copy(char *to, const char *from)
{
	return chunk_copy((struct chunk *)to, (const struct chunk *)from);
}
