/* The journal's folder. Each file in it is named for a seq: a segment, for that of its first event.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

#define SEGMENT_SUFFIX ".segment"
#define TORN_SUFFIX ".torn"

enum {
	PRIVATE_FILE = 0600,
	PRIVATE_FOLDER = 0700,
};

struct seqs {
	uint64_t *list; /* rising */
	size_t count;
};

/* For qsort() and bsearch(). */
int seq_compare(const void *one, const void *other);

/* The caller frees both. */
char *folder_of(const char *state_dir);
char *folder_file(const char *folder, uint64_t seq, const char *suffix);

int folder_list(const char *folder, const char *suffix, struct seqs *out);
/* Also fits _cleanup_. */
void seqs_free(struct seqs *seqs);

/* Lasts as long as the descriptor. Unlike a flock(), it can be asked about without being taken. */
void folder_announce_writer(int fd);
bool folder_has_writer(const char *folder);

/* As fail_errno(), for a part of the state that cannot be opened; a refusal also gets its cure. */
int fail_to_read(const char *path);
