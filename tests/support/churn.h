/*
 * Seeded random file operations, by an agent and by a person. They share a few folders, in which
 * each has names of their own. Any operation may fail, as it would for them.
 */
#pragma once

#include "base/buffer.h"
#include "journal/event.h"

struct churn {
	const char *root;
	uint64_t seed;
	/* Told of each operation just before it, as the kernel would. It may be NULL. */
	void (*report)(void *data, Op op, const char *path, const char *to);
	void *data;
};

/* Makes the root, and the same files in it for the same seed. */
void churn_populate(struct churn *churn);
void churn_as_agent(struct churn *churn);
/* Now and then deletes or renames a shared folder, with the person's files, or deletes the root. */
void churn_raid(struct churn *churn);
/* Does the same in `twin`, where no agent is at work. */
void churn_as_person(struct churn *churn, const char *twin);
/* As `rm -rf`, but read-only folders are no obstacle. */
void churn_remove(const struct churn *churn, const char *path);

/* A line for each file, with its kind, its mode and its content. The caller frees it. */
char *describe_tree(const char *root);
