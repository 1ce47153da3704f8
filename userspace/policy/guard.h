/* The part of the guard that is rules: the first layer of every run, which no policy lifts. */
#pragma once

#include "policy/policy.h"

typedef Reins__Internal__ExportPaths ExportPaths;

/* Absolute paths, which need not exist. A NULL one is left out. */
struct guarded {
	const char *program_dir, *state_dir, *settings_file;
	ExportPaths *exports;
};

/* What one of its rules is about. */
struct guard_subject {
	const char *name, *because;
	u32 rights;
	Reins__Internal__Rule__FileType type;
};

/* Appends a denial, whose targets the caller must add. */
Rule *guard_add_rule(Layer *guard, const struct guard_subject *subject);
/* `layers` are all the others of the run. `resolver` may be NULL. */
int guard_layer_make(const struct guarded *guarded, Layer *const *layers, size_t count,
		     const Resolver *resolver, Layer **out);
