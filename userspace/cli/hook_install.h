/* Has an agent call `reins hook`. */
#pragma once

/* Under sudo, the process becomes the invoking user. It prints what it did. */
int hook_install(const char *agent);
