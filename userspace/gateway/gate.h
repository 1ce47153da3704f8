/* What may pass: the verdicts on connections and requests, and their events. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"
#include "gateway/clearance.h"

/* In all of these, a `name` is as in struct http_request. */

/* Does the policy give the gateway this name at the origin's destination, or that address itself?
 */
bool gate_takes(const struct origin *origin, const char *name);
/* Does /etc/hosts give the destination this name? */
bool gate_is_listed_name(const struct origin *origin, const char *name);
/* Likewise, or did the run's resolver? */
bool gate_is_known_name(const struct origin *origin, const char *name);
/* All of those names, with the one that the kernel judged first. Some may come twice. */
struct strings gate_known_names(const struct origin *origin);
/* Do the rules, the credentials and /etc/hosts make no difference between the two addresses? */
bool gate_is_alike(const struct origin *origin, const struct address *address, const char *name);
/* Applies the `connect` rules, for a tunnel. A refusal is recorded. */
bool gate_may_connect(const struct origin *origin, const char *name);
/* The same, for PostgreSQL. A refusal leaves its `reason`, which the caller frees. */
bool gate_may_begin_session(const struct origin *origin, const char *name, char **reason);
/* Records that the gateway itself refused a connection, such as for its TLS handshake. */
void gate_refuse_connection(const struct origin *origin, const char *name, const char *cause);
/* The same, for one that speaks PostgreSQL. */
void gate_refuse_session(const struct origin *origin, const char *name, const char *cause);

enum ruling {
	RULING_GO,
	RULING_NEEDS_BODY, /* read it, up to MAX_JUDGED_BODY, and judge again */
	RULING_WAIT,	   /* `resume` will be called */
	RULING_REFUSE,	   /* answer with `status` and `reason` */
};

/* One request's or statement's way through the gate. It starts zeroed, but for the first three. */
struct passage {
	const struct origin *origin;
	struct subject subject; /* what it points to lasts as long as the passage */
	/* With RULING_GO or RULING_REFUSE, and never from within a call to the gate. */
	void (*resume)(struct passage *passage, enum ruling ruling);

	u16 status;
	char *reason; /* plain text, for the agent */

	/* Private. */
	struct passage_state *state;
	struct clearance clearance;
};

/* By the `connect` rules, and then the `request` or `query` rules. A refusal is recorded. */
enum ruling passage_judge(struct passage *passage);
/* While it waits: is that for an answer, and not only for the daemon? */
bool passage_is_asking(const struct passage *passage);
/* The gateway's own refusal, at any time before it departs. The request may be partly filled in. */
void passage_refuse(struct passage *passage, u16 status, const char *cause);
/* Comes before the first byte goes to the server. `credentials` is as in the event. */
void passage_depart(struct passage *passage, const char *credentials);
/* The same, for a statement, which has no status. It also ends the passage. */
void passage_depart_and_end(struct passage *passage, const char *credential);
/* Ends the passage of a statement that will not run, as one beside it was refused. No event says
 * so. */
void passage_abandon(struct passage *passage);
/* Comes before more of the client's bytes are passed on, also after the end. A refusal is recorded.
 */
bool passage_may_go_on(struct passage *passage);
/*
 * Comes once for each passage, in whatever state: before the final response's head is passed on,
 * or with 0 if there will be none. It withdraws a question, and frees `reason`.
 */
void passage_end(struct passage *passage, u16 status);
