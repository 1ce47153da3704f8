/* libgit2, loaded at its first use. Linked, its 13 libraries would slow every start of `reins`. */
#pragma once

#include <git2.h>

#define LIBGIT2_FUNCTIONS(X) \
	X(libgit2_init) \
	X(error_last) \
	X(merge_file) \
	X(merge_file_result_free) \
	X(odb_hash) \
	X(oid_tostr_s) \
	X(patch_from_buffers) \
	X(patch_print) \
	X(patch_free)

#define LIBGIT2_POINTER(name) typeof(git_##name) *name; /* NOLINT(*macro-parentheses) */

/* For use once libgit2_load() has succeeded. */
extern struct libgit2 {
	LIBGIT2_FUNCTIONS(LIBGIT2_POINTER)
} libgit2;

int libgit2_load(void);
/* Fails with the library's latest error. `verb` is what could not be done. */
int libgit2_failure(const char *verb);
