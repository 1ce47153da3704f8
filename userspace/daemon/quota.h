/* What users without root may take of the daemon. docs/operations.md states each. */
#pragma once

#include "limits.h"

enum {
	MAX_USER_RUNS = 128,
	MAX_ALL_USERS_RUNS = MAX_RUNS / 4 * 3,	 /* the rest is kept for root */
	MAX_USER_ARCHIVISTS = 2 * MAX_USER_RUNS, /* one may outlast its run */
	MAX_USER_UNDO_FOLDERS = 256,		 /* each write of the run is compared with them */
	MAX_USER_CONNECTIONS = 64,
	MAX_ALL_USERS_CONNECTIONS = 512,
	/* Of connections from inside runs, which are counted apart, and for root too. */
	MAX_RUN_CONNECTIONS = 16,
	MAX_OWNERS_RUNS_CONNECTIONS = 128,
	/* Of child processes that bring a policy or a credential to a gateway. */
	MAX_USER_DELIVERIES = 512,
	MAX_ALL_USERS_DELIVERIES = 2048,
	MAX_USER_POLICY_COST = 256 << 20, /* of all of one user's live runs */
	KEPT_BYTE_COST = 32,		  /* the daemon's own memory is dearer than the kernel's */
	MAX_USER_VIEW_SIZE = 4 << 20,	  /* of the mounts that one run sees */
	MAX_USER_VAULTS_SIZE = 128 << 20, /* environments and certificates, likewise */
	ROOTS_RUNTIME_ROOM = 64 << 20,	  /* in /run; at most an eighth of it */
	MAX_USER_LABELS = MAX_POLICY_LABELS,
	MAX_ALL_USERS_LABELS = MAX_LABELS / 4 * 3,
	MAX_USER_COMPILER_MEMORY = 2000 << 20,
	MAX_USER_TEXT = 4096, /* a rule's name or reason, which its events repeat */
};
