/* Shared libraries that are loaded at their first use. Linked, each would slow every start. */
#pragma once

#include "sonames.h"

/* Exits with 127, as the loader would have, if there is no such library or symbol. */
void *library_symbol(const char *soname, const char *name);

/* The function or variable `name`, of the library lib`library`. */
#define ON_DEMAND(library, name) \
	(*({ \
		static typeof(name) *_Atomic address; \
		if (!address) \
			address = library_symbol(SONAME_##library, #name); \
		(typeof(name) *)address; \
	}))
