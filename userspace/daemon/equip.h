/* EQUIP and OUTFIT: what a run's gateway needs of the user, and what its processes get in turn. */
#pragma once

#include "daemon/control.h"

/* Each ends the call. */
void serve_equip(struct call *call);
void serve_outfit(struct call *call);
