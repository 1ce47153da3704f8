/* What a hook has decided but cannot do itself. */
#pragma once

#include "kernel/ring.h"

/* A packet's program can only drop it. This aborts the connection, and kills if the rule says so.
 */
void packet_refusal_finish(const struct ring_record *record);
/* Moves the processes that were drawn into a run, or taken out of one, back to their cgroups. */
void captives_return(void);
/* Unless it has ended, or is outside that cgroup of a run. `cgroup` may be NULL. */
void actor_kill(const struct record_actor *actor, const char *cgroup);
