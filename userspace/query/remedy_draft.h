/* A suggested rule while it is written. Only remedy*.c include this. */
#pragma once

#include "journal/event.h"
#include "query/rule_writer.h"

#define OP(name) REINS__V1__OP__OP_##name
#define NO_EXACT_RULE "No exact rule can be written: "

struct remedy {
	const struct event *event;
	const char *workspace, *home; /* NULL where `.` and `~` are not to be used */
	struct rule_writer writer;
	const char *obstacle; /* why there is no rule; what was written is then dropped */
	const char *caveat;
};

static inline void obstruct(struct remedy *remedy, const char *obstacle)
{
	remedy->obstacle = remedy->obstacle ?: obstacle;
}

static inline void allow(struct remedy *remedy, const char *operation)
{
	rule_writer_begin(&remedy->writer);
	rule_writer_put(&remedy->writer, "allow", operation);
}

/* These write the event's rule. The first also covers programs, and fails for other operations. */
void allow_file_action(struct remedy *remedy);
void allow_endpoint(struct remedy *remedy);
void allow_question(struct remedy *remedy);
void allow_request(struct remedy *remedy);
void allow_statement(struct remedy *remedy);

/* These add keys to the rule: `socket`; `host` and `port`. */
void put_socket(struct remedy *remedy);
void put_destination(struct remedy *remedy);
