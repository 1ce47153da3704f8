/* A user can write their undo store as they like, and so could keep the journal's disk full. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* In a child process: removes all that is in the folder, if that takes more than `bound` bytes. */
int store_empty_if_beyond(int folder, uid_t user, uint64_t bound);
