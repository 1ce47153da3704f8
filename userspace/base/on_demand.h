/* Shared libraries that are loaded at their first use. Linked, each would slow every start. */
#pragma once

#include "sonames.h"

/* Exits with 127, as the loader would have, if there is no such library or symbol. */
void *library_symbol(const char *soname, const char *name);

static inline void *library_symbol_once(void *_Atomic *known, const char *soname, const char *name)
{
	if (!*known)
		*known = library_symbol(soname, name);
	return *known;
}

/* The function or variable `name`, of the library lib`library`. */
#define ON_DEMAND(library, name) \
	(*({ \
		static void *_Atomic address; \
		(typeof(name) *)library_symbol_once(&address, SONAME_##library, #name); \
	}))
