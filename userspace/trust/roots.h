/* Sets of trusted certificates, in PEM. */
#pragma once

#include "base/buffer.h"

enum {
	MAX_ROOTS_SIZE = 2 << 20, /* of one file */
};

/* A zeroed one is empty. */
struct roots {
	struct buffer pem;
	void *seen;
};

/* Adds the certificates that it lacks, and nothing else that the text holds, such as a key. */
void roots_add(struct roots *roots, struct text pem);
/* Only a regular file is read. */
int roots_add_file(struct roots *roots, const char *path);
/* The host's, if it has any. */
void roots_add_system(struct roots *roots);
/* Also fits _cleanup_. */
void roots_free(struct roots *roots);
