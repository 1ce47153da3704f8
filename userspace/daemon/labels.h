/* The names of labels. They have one numbering on the host, so that runs can pass them on. */
#pragma once

#include "daemon/runs.h"

/* Takes over the numbering of the previous daemon. */
void labels_adopt(void);
/* Gives the policy's labels their numbers, and writes those into its tables. */
int labels_number(const LivePolicy *policy, struct tables *tables);
/* Would a user without root leave enough numbers for root? */
int labels_check_share(const LivePolicy *policy);
/* Frees the numbers that no policy, run or file has. The ring must have been read. */
void labels_sweep(void);

u64 labels_named_by(const LivePolicy *policy);
const char *label_name(unsigned number);
/* Each name ends in a NUL. The text lasts until the next call. */
struct text labels_spell(u64 labels);

/* Records the labels that the run has, but whose own events were lost. */
void labels_note_untold(struct run *run);
/* Takes a label from the run, and records who did. */
int label_release(struct run *run, const char *name, uid_t by);
