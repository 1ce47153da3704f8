/* The programs and their maps are pinned, so that enforcement does not need the daemon. */
#pragma once

#include "kernel/pins.h"

/*
 * Makes sure that this build's programs are attached, and no other's; the old ones go only once
 * the new are there. If the kernel rejects one, its reasons are saved at `log_path`.
 */
int programs_install(const char *log_path);

/* Attaches what only `carry` needs, if that has not been done. It stays until reboot. */
int programs_start_carrying(u64 build);
/* Likewise what only the gateway needs. Until then, connections to taken hosts are refused. */
int programs_start_diverting(u64 build);

/* Descriptors of what is pinned. */
struct kernel {
	struct shared *shared;
	struct contexts *contexts;
	int cgroups, tables, ring, programs, held, captives, tickets, tallies, identify;
};

int kernel_open(struct kernel *out);
