/* `reinsd --unload`: takes reins out of the kernel, and leaves only the state folder. */
#pragma once

#include <stdbool.h>

/* For the holder of the daemon's lock. No agent outlives its rules: forcing kills the live runs. */
int unload(bool is_forced);
