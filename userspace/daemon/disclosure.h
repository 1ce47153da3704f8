/* Tells a run its policy. A child process reads and sends it, and the run compiles it itself. */
#pragma once

#include "daemon/control.h"

/* For a POLICY from inside a live run. It finishes the call. */
void disclose_policy(struct call *call);
