#include "base/on_demand.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/error.h"

enum {
	EXIT_NO_LIBRARY = 127,
};

void *library_symbol(const char *soname, const char *name)
{
	int before = errno;
	void *library = dlopen(soname, RTLD_LAZY);
	void *symbol = library ? dlsym(library, name) : NULL;

	if (!symbol) {
		say("this needs the library %s; install it (%s)", soname, dlerror());
		_exit(EXIT_NO_LIBRARY);
	}
	errno = before;
	return symbol;
}
