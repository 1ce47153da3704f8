/* An edit in git's form. */
#pragma once

#include "undo/edit.h"

struct patch {
	struct buffer text;	 /* empty for what that form cannot say, such as an empty folder */
	uint64_t added, removed; /* lines */
	bool is_binary;
};

/* Names are relative to the folder `base`. Without `with_binary`, such files only "differ". */
int patch_make(const struct edit *edit, const char *base, bool with_binary, struct patch *out);
/* Also fits _cleanup_. */
void patch_free(struct patch *patch);

/* "src/a.c" or "../b". The caller frees it. */
char *path_relative(const char *path, const char *base);
