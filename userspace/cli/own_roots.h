/* The certificates that the caller has told programs to trust, such as a company's CA. */
#pragma once

#include "cli/user.h"
#include "client/client.h"

/* Where to look for the settings of git, npm and the like. */
struct settings_place {
	const struct user *user;
	const char *workspace;
};

/* Adds those that variables name, and with a place those that settings do. A bad file is said. */
void own_roots_gather(const struct settings_place *place, Equipment *equipment);
