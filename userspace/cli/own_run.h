/* The run that the caller is in. */
#pragma once

#include "base/string_list.h"
#include "cli/layers.h"

/* Returns whether there is one, or a negative errno. If so, all later requests are about it. */
int own_run_find(void);
/*
 * Returns 1 with the layers in force but for the guard, and adds the run's labels to `labels`.
 * Returns 0 outside a run.
 */
int own_policy_load(struct layers *layers, Resolver **resolver, struct strings *labels);
