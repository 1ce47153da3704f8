/* The gateway parses what an agent sends, outside the agent's run. So it keeps next to no rights.
 */
#pragma once

#include <sys/types.h>

/* From root to that user, with no files, no core dump and few system calls. */
int confine(uid_t user);
