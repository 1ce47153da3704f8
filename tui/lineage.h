/* Who started whom, and with what command. */
#pragma once

#include "base/buffer.h"
#include "reader.h"
#include "tree.h"

/* Its label is its latest command, or before any, its program's name. */
struct process {
	struct node node;
	uint32_t pid;
	bool has_run_command;
};

/*
 * Returns the event's process, which it adds, hidden, if that is new: beneath its parent, or else
 * beneath `top`. The tree's nodes start with a struct process.
 */
void *lineage_take(struct tree *tree, struct node *top, const struct event *event);
/* "pi > sh -c make > make" */
void lineage_describe(struct buffer *out, const struct process *process);
/* For those who keep a tree for nothing else. */
const struct process *lineage_track(struct tree *tree, const struct event *event);

/* Finds the chain of an event as it was then, by reading its run up to it. It starts zeroed. */
struct tracer {
	uint32_t run;
	struct reader reader;
	struct tree tree;
	uint64_t seq; /* whose chain it has */
	struct buffer chain;
};

/* For a later event of the same run, it goes on from where it was. */
enum progress tracer_advance(struct tracer *tracer, const struct event *event);
/* "" until it is found. */
const char *tracer_chain(const struct tracer *tracer, const struct event *event);
void tracer_free(struct tracer *tracer);
