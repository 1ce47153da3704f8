/* A `command` that reins runs outside the run, and the files that it may name. */
#pragma once

#include "base/string_list.h"
#include "policy/document.h"
#include "policy/policy.h"

/* Where a program with no slash is looked for. */
#define COMMAND_PATH "/usr/local/bin:/usr/bin:/bin"

struct command_reader {
	struct document *document;
	const char *file; /* the policy's, with no symlink */
	const char *home;
	struct warnings *warnings;
	struct strings *named; /* gets the absolute path of each file that the run must not write */
	const char *owner_home; /* which holds the AWS profiles */
};

/* How messages speak of it. */
struct command_role {
	const char *noun, *with_article, *example;
	const char *if_missing;
};

struct command_line {
	struct strings words; /* the program has an absolute path */
	char *folder;	      /* where it runs */
};

/* `node` is NULL if `owner` lacks the key. `*out` is the caller's to free after a failure too. */
int command_read(const struct command_reader *reader, const struct command_role *role,
		 node_t *owner, node_t *node, struct command_line *out);
/* In COMMAND_PATH, or else in `folder`, where it need not be. The caller frees it. */
char *command_find_program(const char *folder, const char *name);
/* Could the reader have made this of a layer that a client sent? */
bool command_is_sound(char *const *words, size_t count, const char *folder);
