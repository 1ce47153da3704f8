/* The variables through which programs find a CA. */
#pragma once

#include <stdbool.h>

#define LIBPQ_ROOTS "PGSSLROOTCERT"
/* This value is no file: it sends libpq to SSL_CERT_FILE. */
#define LIBPQ_SYSTEM_ROOTS "system"

struct trust_variable {
	const char *name;
	bool adds; /* to the program's own roots; the others replace those */
};

/* It ends with a NULL name. */
extern const struct trust_variable trust_variables[];
