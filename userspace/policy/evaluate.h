/* Puts the matcher to work as the kernel's hooks do. It reads nothing but its arguments. */
#pragma once

#include "base/string_list.h"
#include "policy/policy.h"

/* One right on one file, program, socket or host. */
struct request {
	enum right right;

	struct strings names; /* every absolute path that the file has, with no symlink */
	bool is_directory;
	bool host_only; /* those are the host's names for a container's file */
	char *abstract; /* an abstract socket's name, without its '@' */

	char *called_as;	  /* the program's name as exec got it */
	struct strings arguments; /* after the program's own name */

	struct address address;
	bool has_address;
	struct strings hosts; /* a name, then its aliases; with none, those of /etc/hosts count */
	u16 port;
	bool any_port; /* it is a DNS question */
};

/* One action. A script's is several requests, since each interpreter is judged too. */
struct question {
	struct request *requests;
	size_t count;
	/* These first ones come while exec can still fail. A refusal after them can only kill. */
	size_t preliminary;
	struct strings labels; /* of the run */
};

struct answer {
	enum verdict verdict;
	enum verdict would;   /* of the audited layers */
	const Rule *rule;     /* the one that the event names, or NULL */
	bool unjudgeable;     /* denied for that alone, if any rule might have denied it */
	bool is_for_resolver; /* allowed with no rule, since each question is judged instead */
};

/* The tables, with what they were compiled from. */
struct compiled_policy {
	Layer *const *layers;
	size_t layer_count;
	struct tables tables;
	const Resolver *resolver; /* may be NULL */
};

struct answer evaluate(const struct compiled_policy *policy, const struct question *question);
/* Also fits _cleanup_. */
void question_free(struct question *question);
