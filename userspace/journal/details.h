/*
 * The fields that most events lack, and that a block stores only where they are set. A field's
 * place in this list is its bit in the files: add at the end, and never remove one.
 */
#pragma once

#include "base/memory.h"
#include "journal/event.h"

enum detail_type {
	DETAIL_TEXT,
	DETAIL_FLAG,
	DETAIL_NUMBER,
	DETAIL_ARRAY, /* of bytes */
};

struct detail {
	enum detail_type type;
	size_t offset;
	size_t size;
};

#define DETAIL(type, field) \
	{ type, offsetof(struct event, field), sizeof(((struct event *)0)->field) }

/* In a header, so that the encoder's loop over it compiles to a few comparisons. */
static const struct detail details[] = {
	DETAIL(DETAIL_FLAG, truncated),	  DETAIL(DETAIL_FLAG, masked),
	DETAIL(DETAIL_TEXT, to),	  DETAIL(DETAIL_TEXT, argv),
	DETAIL(DETAIL_TEXT, cwd),	  DETAIL(DETAIL_TEXT, called_as),
	DETAIL(DETAIL_TEXT, interpreter), DETAIL(DETAIL_FLAG, anonymous),
	DETAIL(DETAIL_NUMBER, exit_code), DETAIL(DETAIL_NUMBER, signal),
	DETAIL(DETAIL_NUMBER, protocol),  DETAIL(DETAIL_ARRAY, address),
	DETAIL(DETAIL_NUMBER, port),	  DETAIL(DETAIL_NUMBER, sent),
	DETAIL(DETAIL_NUMBER, received),  DETAIL(DETAIL_TEXT, what),
	DETAIL(DETAIL_TEXT, cgroup),	  DETAIL(DETAIL_TEXT, digest),
	DETAIL(DETAIL_NUMBER, lost),	  DETAIL(DETAIL_TEXT, host),
	DETAIL(DETAIL_TEXT, addrs),	  DETAIL(DETAIL_TEXT, signer),
	DETAIL(DETAIL_TEXT, chain),	  DETAIL(DETAIL_NUMBER, oldest),
	DETAIL(DETAIL_TEXT, key),	  DETAIL(DETAIL_TEXT, signature),
	DETAIL(DETAIL_TEXT, label),	  DETAIL(DETAIL_TEXT, labels),
	DETAIL(DETAIL_NUMBER, cause),	  DETAIL(DETAIL_TEXT, by),
	DETAIL(DETAIL_NUMBER, ask),	  DETAIL(DETAIL_TEXT, tool_call),
	DETAIL(DETAIL_TEXT, method),	  DETAIL(DETAIL_TEXT, url),
	DETAIL(DETAIL_NUMBER, status),	  DETAIL(DETAIL_TEXT, credential),
	DETAIL(DETAIL_TEXT, body),	  DETAIL(DETAIL_TEXT, aws),
	DETAIL(DETAIL_TEXT, statement),	  DETAIL(DETAIL_TEXT, tables),
	DETAIL(DETAIL_TEXT, sql),	  DETAIL(DETAIL_TEXT, database),
};
_Static_assert(ARRAY_SIZE(details) <= 64, "Kind.details has a bit for each");

/* How a column of a block refers to the entries of a table; see journal.proto. */
enum {
	REFERENCE_NONE,
	REFERENCE_NEW,
};
