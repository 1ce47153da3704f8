/*
 * A git repository's files depend on each other: a person's commit, tag or index may need objects
 * that the run wrote, and changes none of them.
 */
#pragma once

#include "undo/plan.h"

/*
 * Where the plan would not leave a `.git` as it was at the start, it takes the removal of objects
 * out of the plan, or of anything if the run made that `.git`.
 */
int repositories_spare(struct store *store, const struct plan_request *request, struct plan *plan);
