/* Puts questions to approvers, a bounded number at once. The daemon never waits for one. */
#pragma once

#include "daemon/questions.h"

/* It does nothing while too many run; the end of one hurries the queue. */
void hearing_begin(struct question *question);
/* Its question is over. Takes NULL too. */
void hearing_cancel(struct hearing *hearing);
