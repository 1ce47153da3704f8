/* The requests of people to the queue of questions. */
#pragma once

#include "daemon/control.h"

int serve_pending(const struct call *call);
/* For APPROVE and REJECT. */
int serve_answer(const struct call *call);
