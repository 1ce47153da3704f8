/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the kernel tells the gateway of a connection that it has accepted. */
#pragma once

#include "abi.h"

/* For getsockopt(). It fails for a connection that the kernel did not divert. */
enum {
	SOL_REINS = 0x7265,
	SO_REINS_ORIGIN = 1,
};

struct origin {
	struct record_actor actor;
	struct tools named, granted;
	struct endpoint destination;
	u32 padding;
	/*
	 * The name that the connection was judged under, then the others that DNS gave the run for
	 * this address, as far as they fit. Each ends in a NUL, and an empty one ends them all.
	 */
	char names[HOST_NAMES_SIZE];
};
_Static_assert(sizeof(struct origin) == 608, "origin is ABI");
