#include "gateway/bounds.h"

struct bounds bounds = {
	.handshake_time = 60 * 1000,
	.head_time = 30 * 1000,
	.body_time = 60 * 1000,
	.idle_time = 15 * 60 * 1000,
	.linger_time = 30 * 1000,
	.connections = 4096,
	.held_bytes = 64 << 20,
};

static size_t claimed;

bool bounds_claim(size_t size, bool is_needed)
{
	if (claimed + size > (is_needed ? bounds.held_bytes : bounds.held_bytes / 2))
		return false;
	claimed += size;
	return true;
}

void bounds_release(size_t size)
{
	claimed -= size;
}
