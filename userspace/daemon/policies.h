/* The policies that are in the kernel. Runs with equal tables and rules share one. */
#pragma once

#include "daemon/id_index.h"
#include "daemon/stash.h"
#include "policy/policy.h"
#include "reins/internal/live.pb-c.h"

typedef Reins__Internal__LivePolicy LivePolicy;
typedef Reins__Internal__Build Build;
typedef Reins__Internal__Recipe Recipe;

/* A policy that was compiled, and is not in the kernel yet. */
struct build {
	Build *message;
	struct tables tables;
};

struct policy {
	struct id_entry entry;
	LivePolicy *live;
	size_t *sharers;    /* how many policies have these very layers and rules */
	const Rule **rules; /* by the number that records carry */
	size_t rule_count;
	size_t users;
	bool retired; /* it is out of the kernel, but the ring may still name its rules */
};

/* By the number that records carry. NULL if there is none, or no policy. */
static inline const Rule *policy_rule(const struct policy *policy, size_t number)
{
	return policy && number < policy->rule_count ? policy->rules[number] : NULL;
}

extern const struct stash recipe_stash;

uint32_t policy_new_id(void);
/* Removes the recipe of that id, unless a policy came of it. */
void policy_abandon(uint32_t id);
/* NULL, with a cause, if it cannot be read. It may be huge, so this is for a child process. */
Recipe *policy_recipe(uint32_t id);
bool policy_equals(const struct policy *policy, const LivePolicy *other);

/* Returns the policy with one more user. It may take the message's policy. */
int policy_acquire(struct build *build, struct policy **out);
/* Takes NULL too. The sweep removes what nobody uses. */
void policy_release(struct policy *policy);
struct policy *policy_find(uint32_t id);
/* With one more user, or NULL if it is no longer in the kernel. */
struct policy *policy_hold(uint32_t id);
/* A copy of its tables, which is kept if it has a gateway. */
int policy_open_tables(const struct policy *policy);
/* What a run_slot holds for it. */
u64 policy_slot_word(const struct policy *policy);

/* Those that any policy names, retired ones too. */
u64 policies_labels(void);

/* Takes over those of the previous daemon, with no users. */
void policies_adopt(void);
/* The sweep's two steps; between them, the ring must be read. The first tells if there is work. */
bool policies_retire_unused(void);
void policies_forget_retired(void);
