#include "undo/libgit2.h"

#include <dlfcn.h>
#include <stdbool.h>

#include "base/error.h"

#define LIBRARY "libgit2.so." LIBGIT2_SOVERSION
#define FIND(name) &&(libgit2.name = dlsym(library, "git_" #name))

struct libgit2 libgit2;

int libgit2_load(void)
{
	static bool is_loaded;
	void *library;
	bool is_whole;

	if (is_loaded)
		return 0;
	library = dlopen(LIBRARY, RTLD_NOW);
	is_whole = library LIBGIT2_FUNCTIONS(FIND);
	if (!is_whole)
		return fail(-ELIBACC, "diffs and merges need " LIBRARY "; install it (%s)",
			    dlerror());
	is_loaded = libgit2.libgit2_init() >= 0;
	return is_loaded ? 0 : libgit2_failure("start libgit2");
}

int libgit2_failure(const char *verb)
{
	const git_error *error = libgit2.error_last();

	return fail(-EIO, "cannot %s: %s", verb, error ? error->message : "libgit2 failed");
}
