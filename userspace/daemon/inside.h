/* What a process may ask about the run that it is in. It can change only the tool call's mark. */
#pragma once

#include "daemon/control.h"

/* Finds the peer's run. `calls` are all that are open on this socket, with the new one. */
int inside_admit(struct call *call, struct call *const *calls, size_t count);
/* It finishes the call, now or later. */
void inside_serve(struct call *call);
