/* One event in memory. It owns nothing, so that making and reading one allocates nothing. */
#pragma once

#include <stdint.h>

#include "base/format.h"
#include "base/text.h"
#include "reins/v1/event.pb-c.h"

typedef Reins__V1__Op Op;
typedef Reins__V1__Verdict Verdict;
typedef Reins__V1__Protocol Protocol;

/* The `what` of the one loss of a run that the kernel does not count. */
#define GATEWAY_LOSS "requests were under way in a crash"

/* No two processes of a host share all three. */
struct process_id {
	uint32_t boot;
	uint32_t pid;
	uint64_t start; /* nanoseconds since that boot */
};

/* Who acted. Events of the daemon's own making have a pid of 0. */
struct actor {
	uint32_t run; /* shown as eight hex digits; 0 for an event of the whole host */
	uint32_t uid;
	struct process_id process;
	struct process_id parent;
	struct text agent;
	struct text exe;
};

struct event {
	uint64_t seq;
	uint64_t time; /* nanoseconds since 1970 */
	struct actor actor;
	Op op;
	Verdict verdict; /* unspecified for what is only observed, such as an exit */
	Verdict would;
	bool truncated;
	bool masked;	/* the journal sets it */
	bool anonymous; /* of exec: the program has no name in any folder */
	struct text rule;
	struct text because;

	struct text path;
	struct text to;

	struct text argv; /* each argument ends in a NUL */
	struct text cwd;
	struct text called_as;
	struct text interpreter;
	uint8_t exit_code;
	uint8_t signal; /* if not 0, there is no exit code */

	uint16_t port;
	Protocol protocol;
	uint8_t address[16]; /* IPv4 in its mapped form */
	uint64_t sent;
	uint64_t received;
	struct text host;
	struct text addrs; /* of a DNS answer, end to end, each like `address` */

	struct text what;
	struct text cgroup;
	struct text digest;
	uint64_t lost;

	/* Of a checkpoint; see checkpoint.h. */
	struct text signer;
	struct text chain;
	uint64_t oldest;
	struct text key;
	struct text signature;

	struct text label;
	struct text labels; /* each ends in a NUL */
	uint64_t cause;
	struct text by;
	uint64_t ask;
	struct text tool_call;

	struct text method;
	struct text url;
	uint16_t status;
	struct text credential;
	struct text body;
	struct text aws;

	struct text statement; /* none if nobody can tell what `sql` does */
	struct text tables;    /* each ends in a NUL */
	struct text sql;       /* none if it was a connection that the gateway refused */
	struct text database;
};

/* The words of the JSON form: "" for what is unspecified, "unknown" for a later version's value. */
const char *event_op_name(Op op);
const char *event_verdict_name(Verdict verdict);
const char *event_protocol_name(Protocol protocol);

/* Is it an operation that a `write` rule covers? */
bool op_changes_file(Op op);

static inline bool verdict_refuses(Verdict verdict)
{
	return verdict == REINS__V1__VERDICT__VERDICT_DENY ||
	       verdict == REINS__V1__VERDICT__VERDICT_KILL;
}

/* Such a call has done nothing yet. It makes another event once it is answered. */
static inline bool event_is_held(const struct event *event)
{
	return event->verdict == REINS__V1__VERDICT__VERDICT_ASK;
}

/* Is it the first of identical held calls, whose seq is their question's id? */
static inline bool event_is_question(const struct event *event)
{
	return event_is_held(event) && !event->ask;
}

static inline bool event_went_ahead(const struct event *event)
{
	return !verdict_refuses(event->verdict) && !event_is_held(event);
}

/* Was it refused, or would an audited layer have refused it? An answer is no action. */
static inline bool event_is_denial(const struct event *event)
{
	return (verdict_refuses(event->verdict) || verdict_refuses(event->would)) &&
	       !event_is_held(event) && event->op != REINS__V1__OP__OP_ANSWER;
}

static inline bool event_is_gateways(const struct event *event)
{
	return event->op == REINS__V1__OP__OP_REQUEST || event->op == REINS__V1__OP__OP_QUERY;
}

/* Did a request get no response, or an error? */
static inline bool request_failed(const struct event *event)
{
	return !event->status || event->status >= 400;
}

/* One allocation with all the texts, for free(). Adds its size to *bytes. */
struct event *event_copy(const struct event *event, size_t *bytes);

struct formatted run_id_format(uint32_t id);
struct formatted process_id_format(struct process_id id);
bool process_id_parse(const char *text, struct process_id *out);

static inline bool process_id_equal(struct process_id one, struct process_id other)
{
	return one.pid == other.pid && one.start == other.start && one.boot == other.boot;
}

/* "192.0.2.1" or "2001:db8::1" */
struct formatted event_address(const struct event *event);
bool event_has_address(const struct event *event);
bool event_has_port(const struct event *event);
/* A request's `url` without its query. */
struct text event_url_path(const struct event *event);
/* Takes the first address off `addrs`, or returns false if none is left. */
bool addrs_next(struct text *addrs, struct formatted *address);
/* Takes the first argument off `argv`, or returns false if none is left. */
bool argv_next(struct text *argv, struct text *argument);
