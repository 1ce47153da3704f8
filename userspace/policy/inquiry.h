/* From an action as a person words it to the question that the kernel would face on this host. */
#pragma once

#include "policy/evaluate.h"

/* A question, with what an event would say of its target. */
struct inquiry {
	struct question question;
	enum right right;
	char *path;		      /* resolved; NULL for a host */
	char *interpreter;	      /* of a script: the program that runs in the end */
	struct request_inquiry *http; /* for RIGHT_REQUEST */
	struct query_inquiry *sql;    /* for RIGHT_QUERY */
};

struct inquiries {
	struct inquiry *list;
	size_t count;
};

/*
 * Not for RIGHT_REQUEST or RIGHT_QUERY. For RIGHT_EXEC the words are one command. Otherwise each is
 * a target: a path, a socket, or an address or a name with an optional port. No name is looked up,
 * but one of /etc/hosts gives an inquiry for each of its addresses. One with no port stands for its
 * DNS question. `out` needs inquiries_free() after a failure too.
 */
int inquiries_make(const struct compiled_policy *policy, enum right right, char *const *words,
		   size_t count, struct inquiries *out);
/*
 * Describes a program, named as to a shell, for a run of this user. `out` needs tool_free() after a
 * failure too.
 */
int tool_find(const struct compiled_policy *policy, const char *written, uid_t user,
	      struct tool *out);
/* Adds that tool, and for a script its interpreter, since the process is both. */
int circumstances_add_tool(const struct compiled_policy *policy, const char *written, uid_t user,
			   bool acts, struct circumstances *out);
/* Also fits _cleanup_. */
void inquiries_free(struct inquiries *inquiries);
