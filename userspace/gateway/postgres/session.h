/* What the parts of a session share. Its steps return 1 if they moved on, and 0 if they must wait.
 */
#pragma once

#include "gateway/gate.h"
#include "gateway/postgres/names.h"
#include "gateway/postgres/packet.h"
#include "gateway/postgres/postgres.h"
#include "gateway/postgres/settings.h"

#define SQLSTATE_LIMIT "54000"
#define SQLSTATE_CANCELLED "57014"

#define CUT_OFF \
	"reins denied the rest of this statement, as the run gained a label while it was under way. See `reins log`."

/* The statements of one message, on their way through the gate. */
struct batch {
	enum {
		BATCH_NONE,
		BATCH_JUDGING,
		BATCH_WAITING,
		BATCH_CLEARED,
		BATCH_REFUSED,
		BATCH_SENT, /* it may begin a COPY, so nothing else is sent until it ends */
	} stage;
	struct item *items;
	size_t count, cleared, weight;
	bool was_asked; /* about the first that is not cleared */
	struct denial denial;
	u64 first_step;
};

/* The client's message that is being dealt with. */
struct order {
	struct buffer held; /* if it must be read whole, and is too large for its stream */
	struct sql_script script;
	bool is_parsed, is_read;

	/* Once its fate is decided. */
	enum fate {
		FATE_PASS,
		FATE_DROP,
		FATE_COPY, /* in messages of the gateway's own, so that it can stop at any byte */
	} fate;
	size_t left;
};

struct session {
	struct connection *connection;
	struct database database;
	struct backlog backlog;
	struct names names;
	struct settings settings;
	struct order order;
	struct batch batch;

	bool is_skipping;   /* the server ignores all before the next Sync */
	bool is_copying;    /* it reads the data of a COPY */
	bool has_completed; /* some statement, since the latest ReadyForQuery */
	size_t reply_left;  /* of the server's message that is being passed on */
	bool reply_is_shown;

	struct buffer cancel_key;
	LIST_ENTRY(session) others;
};

/* orders.c: the client's messages. */
int orders_step(struct session *session);
void order_free(struct order *order);

/* replies.c: the server's. */
int replies_step(struct session *session);

/* reading.c: these wait until it is known how the server will read a text. */
/* Fills in the order's script. If the server would read another, it has a `misreading`. */
int read_script(struct session *session, struct text sql);
int read_name(struct session *session, const char *name);
/* Fills in the order's script with what stands for a FunctionCall. */
void read_call(struct session *session, u32 function);

/* batch.c */
/* Finds what the statements run, and notes what they do with names. Fails past a limit. */
int batch_begin(struct session *session, struct sql_statement *const *statements, size_t count);
/* Returns whether it is cleared or refused. */
bool batch_judge(struct session *session);
bool batch_is_asking(const struct batch *batch);
/* Withdraws its question. */
void batch_refuse(struct batch *batch, const char *sqlstate, const char *reason);
/* Would the statements before the refused one have left a transaction open? */
bool batch_begins_transaction(const struct batch *batch);
/* What a cleared batch of one leaves in its portal. */
struct meaning batch_meaning(const struct batch *batch);
/* Records the statements of a cleared one. */
void batch_depart(struct session *session, struct debt *debt);
/* Ends it in whatever stage. */
void batch_end(struct session *session);
/* May the statement of this step, or the portal, still go on? A refusal is recorded. */
bool batch_may_go_on(struct batch *batch, u64 step);
bool portal_may_go_on(const struct session *session, struct meaning *portal);

static inline struct buffer *to_server(const struct session *session)
{
	return &session->connection->server.output;
}

/* Returns 0, for a step to return. */
static inline int await_server(struct session *session)
{
	return backlog_await(&session->backlog, to_server(session));
}

static inline bool find_name(struct session *session, enum space space, const char *name,
			     struct meaning **out)
{
	return names_find(&session->names, space, name, &session->backlog, out);
}
