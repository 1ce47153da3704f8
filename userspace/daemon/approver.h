/* Runs an approver for one question. This is for a child of the daemon, since it waits. */
#pragma once

#include "daemon/questions.h"

struct ruling {
	enum {
		RULING_ALLOW,
		RULING_DENY,
		RULING_PASS,
		RULING_FAULT,
	} kind;
	char reason[MAX_ANSWER_REASON + 1];
};

/* It gives up when `line` becomes readable. The approver's process group ends with the call. */
struct ruling approver_consult(const struct question *question, int line);
