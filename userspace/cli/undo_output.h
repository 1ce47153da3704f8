/* What `reins undo` prints. */
#pragma once

#include "cli/past.h"
#include "undo/undo.h"

struct undo_tally {
	size_t changes, conflicts;
};

struct undo_tally undo_count(const struct plan *plan);
void print_undo(const struct undo *undo, const struct past *past);
json_t *undo_to_json(const struct undo *undo, const struct past *past);
