/* The variables through which programs find a CA. */
#pragma once

#include <stdbool.h>

struct trust_variable {
	const char *name;
	bool adds; /* to the program's own roots; the others replace those */
};

/* It ends with a NULL name. */
extern const struct trust_variable trust_variables[];
