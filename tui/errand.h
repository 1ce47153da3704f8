/* Runs another command of reins as a child, and reads its lines without ever waiting for them. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/format.h"
#include "reader.h"

enum {
	LONGEST_PIECE = 2048,
};

/* A line, or part of a longer one. */
struct piece {
	struct text text;
	bool is_continuation;
	bool is_complaint; /* it came on standard error */
};

struct errand_pipe {
	int fd;
	struct buffer pending;
	bool is_within_line;
};

/* A zeroed one is over. */
struct errand {
	pid_t pid;  /* 0 once it is over */
	int status; /* then, as from waitpid() */
	struct errand_pipe output, complaints;
};

typedef void piece_taker(void *data, const struct piece *piece);

/* Neither the terminal's signals nor the dashboard's death stop the child. */
int errand_start(struct errand *errand, char *const *argv);
/* Reads for a slice at most. PROGRESS_DONE means that it is over. */
enum progress errand_advance(struct errand *errand, piece_taker *take, void *data);
/* Kills it, unless it is over. */
void errand_abandon(struct errand *errand);

/* Of one that is over. A status of 1 is an answer, not a failure. */
bool errand_has_failed(const struct errand *errand);
/* "failed", "was killed by signal 9" */
struct formatted errand_ending(const struct errand *errand);
