/* What a diff or an undo is about. */
#pragma once

#include <stdint.h>

#include "errand.h"

struct scope {
	uint32_t run;
	char *path;   /* absolute; NULL for all */
	uint64_t seq; /* the event before which to go back; 0 for the run's start */
};

struct scope scope_copy(const struct scope *scope);
/* Also fits _cleanup_. */
void scope_free(struct scope *scope);
/* "./src in the run 7f3a9c21". The caller frees it. */
char *scope_describe(const struct scope *scope);
/* Starts `reins` with these words, which end in a NULL, and with those that name the scope. */
int scope_start_errand(const struct scope *scope, const char *const *words, struct errand *errand);
