/* What the daemon's settings allow each user's undo store. */
#pragma once

#include <stdint.h>

struct undo_limits {
	uint64_t size;
	uint64_t largest_file;
};

#define DEFAULT_UNDO_LIMITS ((struct undo_limits){ 10ULL << 30, 256 << 20 })
