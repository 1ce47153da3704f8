#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND 1000000000ULL
#define NS_PER_MS (NS_PER_SECOND / 1000)

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* Deadlines are of CLOCK_MONOTONIC. */
static inline uint64_t deadline_in(uint64_t seconds)
{
	return clock_ns(CLOCK_MONOTONIC) + seconds * NS_PER_SECOND;
}

static inline bool has_passed(uint64_t deadline)
{
	return clock_ns(CLOCK_MONOTONIC) > deadline;
}
