/*
 * An event as the public sees it: the fields of reins.v1.Event that apply to it. Every format is
 * written from this, so a field that is added here reaches them all.
 */
#pragma once

#include "journal/event.h"

/* In the order of the JSON form. */
#define EVENT_FIELDS(X) \
	X(seq, UINT64) \
	X(time, TIME) \
	X(agent, BYTES) \
	X(run, WORD) \
	X(pid, UINT32) \
	X(ppid, UINT32) \
	X(uid, UINT32) \
	X(exe, BYTES) \
	X(process, WORD) \
	X(parent, WORD) \
	X(op, ENUM) \
	X(path, BYTES) \
	X(to, BYTES) \
	X(argv, ARGUMENTS) \
	X(cwd, BYTES) \
	X(called_as, BYTES) \
	X(interpreter, BYTES) \
	X(anonymous, FLAG) \
	X(signal, UINT32) \
	X(exit_code, UINT32) \
	X(proto, ENUM) \
	X(host, BYTES) \
	X(addrs, ADDRESSES) \
	X(addr, WORD) \
	X(port, UINT32) \
	X(sent, UINT64) \
	X(received, UINT64) \
	X(method, STRING) \
	X(url, BYTES) \
	X(aws, STRING) \
	X(status, UINT32) \
	X(database, BYTES) \
	X(statement, STRING) \
	X(tables, ARGUMENTS) \
	X(sql, BYTES) \
	X(credential, STRING) \
	X(body, BYTES) \
	X(what, STRING) \
	X(cgroup, BYTES) \
	X(digest, STRING) \
	X(lost, UINT64) \
	X(signer, STRING) \
	X(chain, STRING) \
	X(oldest, UINT64) \
	X(key, STRING) \
	X(signature, STRING) \
	X(label, STRING) \
	X(cause, UINT64) \
	X(by, STRING) \
	X(ask, UINT64) \
	X(verdict, ENUM) \
	X(would, ENUM) \
	X(rule, BYTES) \
	X(because, STRING) \
	X(labels, ARGUMENTS) \
	X(tool_call, BYTES) \
	X(truncated, FLAG) \
	X(masked, FLAG) \
	X(hostname, STRING) \
	X(host_id, STRING)

#define AS_CONSTANT(name, type) FIELD_##name,
enum event_field {
	EVENT_FIELDS(AS_CONSTANT) EVENT_FIELD_COUNT
};
_Static_assert(EVENT_FIELD_COUNT <= 64, "fields.present has a bit for each");

enum value_type {
	VALUE_FLAG,
	VALUE_UINT32,
	VALUE_UINT64,
	VALUE_TIME,
	VALUE_ENUM,	 /* has both its number and its word */
	VALUE_WORD,	 /* of our own making: it ends in a NUL, and needs no escaping */
	VALUE_STRING,	 /* meant to be UTF-8 */
	VALUE_BYTES,	 /* anything */
	VALUE_ARGUMENTS, /* for argv_next() */
	VALUE_ADDRESSES, /* for addrs_next() */
};

struct field_kind {
	const char *name;
	enum value_type type;
};

extern const struct field_kind field_kinds[EVENT_FIELD_COUNT];

struct value {
	uint64_t number;
	struct text text;
};

struct spelled_ids {
	struct formatted run, process, parent;
};

/* It points into its event, and into itself. */
struct fields {
	uint64_t present;
	struct value values[EVENT_FIELD_COUNT];
	struct spelled_ids ids;
	struct formatted addr;
};

void fields_of_event(struct fields *out, const struct event *event);
void fields_add_host(struct fields *fields, const char *name, const char *id);

static inline uint64_t field_bit(enum event_field field)
{
	return UINT64_C(1) << field;
}

/* Takes the first field off a copy of `present`, or returns false if none is left. */
static inline bool field_next(uint64_t *left, enum event_field *field)
{
	if (!*left)
		return false;
	*field = (enum event_field)__builtin_ctzll(*left);
	*left &= *left - 1;
	return true;
}
