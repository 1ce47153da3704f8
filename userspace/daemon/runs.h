/* The live runs. */
#pragma once

#include "abi.h"
#include "daemon/daemon.h"
#include "daemon/policies.h"
#include "daemon/stash.h"
#include "journal/catalog.h"
#include "kernel/view.h"

typedef Reins__Internal__LiveState LiveState;

/* The id under which the canary acts. It is no run. */
#define CANARY_ID UINT32_MAX

enum {
	RUN_LEVEL = 2, /* of reinsd.cgroups/ID in the tree */
};

struct run {
	struct id_entry entry;
	LiveState *state;
	RunInfo *info;	       /* state->info */
	struct policy *policy; /* NULL if an earlier daemon's could not be read */
	u32 slot;
	u64 cgroup_id;
	struct text agent;
	struct tool_calls *tool_calls; /* NULL until a hook marks one */
	struct archive *archive;       /* NULL without --undo */
	struct addresses *addresses;   /* kept only while it has a gateway */
	struct gateway *gateway;       /* NULL unless its policy takes some host */
	struct changes seen;	       /* those that its policy has taken in */
	int watch;		       /* on its cgroup's events, or on an attached one's parent */
	bool throttled;		       /* frozen until the ring is read */
	bool unsaved;		       /* the catalog's counts are behind */
	bool suspect;		       /* it may be over */

	struct question **questions; /* the open ones, oldest first */
	struct waiter *waiters;
	size_t question_count, waiter_count;
	bool may_have_tickets;
};

struct runs {
	struct run **list;
	size_t count;
};

extern struct runs runs;
extern const struct stash run_stash;

/* Takes the state, and one use of the policy. */
struct run *run_add(LiveState *state, struct policy *policy, u32 slot, u64 cgroup_id);
/* Has the catalog tell of the mode of this policy, at the next save. Returns whether it is new. */
bool run_take_mode(struct run *run, const struct policy *policy);
void run_remove(struct run *run);
struct run *run_find(uint32_t id);
struct run_slot *run_slot_of(const struct run *run);
struct run_context *run_context_of(const struct run *run);
/* Sets reinsd.cgroup_root and reinsd.cgroups. */
int runs_find_cgroups(void);
char *run_cgroup_path(uint32_t id);
/* Makes what run_cgroup_path() gave. */
int run_cgroup_make(const char *path);
/* Its cgroup, from the root of the tree. */
const char *run_place(const struct run *run);
/* An attached cgroup can be removed, and another made under its name. */
bool run_has_cgroup(const struct run *run);

/* Freezes the run if it is paused or throttled, and thaws what reins froze otherwise. */
int run_apply_freeze(const struct run *run);
/* Brings the catalog up to date, once the journal holds all events before `next_seq`. */
int runs_save(uint64_t next_seq);
