/* The daemon's settings file. */
#pragma once

#include <netinet/in.h>

#include "export/destination.h"
#include "undo/limits.h"

struct listen_address {
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	};
	socklen_t size; /* 0 if there is none */
	char text[64];	/* as the settings have it */
};

struct settings {
	uint64_t retention_size; /* bytes */
	uint64_t retention_age;	 /* seconds */
	uint64_t user_runs;	 /* that the catalog may hold of one user */
	struct undo_limits undo;
	bool wait_on_overflow;
	struct listen_address metrics;
	struct destination *destinations;
	size_t destination_count;
};

/* What the file leaves out has its default, as has all if it is absent and need not exist. */
int settings_load(const char *path, bool must_exist, struct settings *out);
/* Also fits _cleanup_. */
void settings_free(struct settings *settings);
