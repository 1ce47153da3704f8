/* A session after its login: it lasts until one side ends it, however long it is idle. */
#include "gateway/postgres/session.h"

#include <openssl/crypto.h>

#include "base/error.h"

static LIST_HEAD(, session) sessions;

void session_free(struct session *session)
{
	if (!session)
		return;
	LIST_REMOVE(session, others);
	batch_end(session);
	order_free(&session->order);
	names_free(&session->names);
	backlog_free(&session->backlog);
	buffer_free(&session->cancel_key);
	strings_free(&session->database.hosts);
	free(session->database.name);
	free(session->database.credential);
	free(session);
}

static bool is_within_reply(const struct session *session)
{
	return session->reply_left && session->reply_is_shown;
}

static bool give_up(struct connection *connection, int err)
{
	const struct session *session = connection->session;
	_cleanup_(freep) char *cause = xstrdup(failure());
	_cleanup_(freep) char *told = xasprintf("reins closed this connection: %s", cause);

	gate_refuse_session(&connection->origin, session->database.hosts.list[0], cause);
	if (is_within_reply(session))
		return connection_end(connection, ENDING_BROKEN);
	packet_add_error("FATAL", err == -EBADMSG ? SQLSTATE_PROTOCOL : SQLSTATE_LIMIT, told,
			 &connection->client.output);
	return connection_end(connection, ENDING_CLEAN);
}

/* Returns whether any step moved on, or fails. */
static int repeat(int (*step)(struct session *session), struct session *session)
{
	int result, has_moved = 0;

	while ((result = step(session)) > 0)
		has_moved = 1;
	return result ?: has_moved;
}

static bool converse(struct connection *connection)
{
	struct stream *client = &connection->client, *server = &connection->server;
	struct session *session = connection->session;
	int result = repeat(replies_step, session);

	if (result < 0)
		return give_up(connection, result);
	if (server->ending && stream_has_room(client)) {
		if (!server->input.size && !session->reply_left)
			return connection_end(connection, ENDING_CLEAN);
		return give_up(connection, fail(-EBADMSG, "the server left within a message"));
	}
	result = repeat(orders_step, session);
	if (result < 0)
		return give_up(connection, result);
	/* TCP does not tell a client that has gone from one that has only ended its own side. */
	if (client->is_leaving && batch_is_asking(&session->batch))
		return connection_end(connection, ENDING_BROKEN);
	if (!session->backlog.count) {
		stream_rest(client);
		stream_rest(server);
	}
	return false;
}

bool session_begin(struct connection *connection, struct database database)
{
	static const struct phase conversing = { converse, NULL };
	struct session *session = xcalloc(1, sizeof(*session));

	session->connection = connection;
	session->database = database;
	names_init(&session->names);
	backlog_init(&session->backlog);
	backlog_add(&session->backlog, DEBT_LOGIN, 1);
	LIST_INSERT_HEAD(&sessions, session, others);
	connection->session = session;
	stream_keep_alive(&connection->client);
	stream_keep_alive(&connection->server);
	return connection_enter(connection, &conversing, 0);
}

static bool has_key(const struct session *session, struct text key)
{
	return key.size && key.size == session->cancel_key.size &&
	       !CRYPTO_memcmp(key.bytes, session->cancel_key.bytes, key.size);
}

bool session_cancel(struct text key)
{
	struct session *session;

	LIST_FOREACH(session, &sessions, others)
	{
		/* If the server is still busy, the request is for what it does. */
		if (has_key(session, key) && batch_is_asking(&session->batch) &&
		    !session->backlog.count) {
			batch_refuse(
				&session->batch, SQLSTATE_CANCELLED,
				"canceling statement due to user request, while reins waited for its approval");
			connection_wake(session->connection);
			return true;
		}
	}
	return false;
}
