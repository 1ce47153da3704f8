/* The programs and their maps are pinned, so that enforcement does not need the daemon. */
#pragma once

#include "base/string_list.h"
#include "kernel/pins.h"

struct install {
	const char *log_path; /* for the kernel's reasons, if it rejects a program */
	/* Called before the first program is attached. The caller lets the runs go on afterwards.
	 */
	int (*stop_runs)(void);
	struct strings replaced; /* out: the maps that could not be shared with the old build */
};

/*
 * Makes sure that this build's programs are attached, and no other's; the old ones go only once
 * the new are there. If it fails or is killed, one whole set stays in force.
 */
int programs_install(struct install *install);

/* Attaches what only `carry` needs, if that has not been done. It stays until reboot. */
int programs_start_carrying(u64 build);
/* Likewise what only the gateway needs. Until then, connections to taken hosts are refused. */
int programs_start_diverting(u64 build);

/* Descriptors of what is pinned. */
struct kernel {
	struct shared *shared;
	struct contexts *contexts;
	int cgroups, tables, ring, programs, held, captives, tickets, tallies, identify;
	bool has_former_ring;
};

/* Fails if the maps are of a build with other layouts. */
int kernel_open(struct kernel *out);
