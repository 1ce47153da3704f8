/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Labels that are carried through files. Hooks call these only if host_carries(). */
#pragma once

#include "action.h"

/* The action reads the inode at this address, and so brings the run its labels. */
int marks_receive(struct action *action, u64 address);
/* Refuses writing a file that could not be marked. */
int marks_check_room(struct action *action);
/* For a `struct file` that may be opened for writing, which this can still refuse. */
int marks_follow_writer(struct action *action, u64 address);
/* For an inode that may be renamed or linked, perhaps to where another run can read it. */
int marks_follow_move(struct action *action, u64 address);
