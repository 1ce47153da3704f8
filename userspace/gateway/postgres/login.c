/*
 * The gateway logs in to the server itself. It asks the client for a password only if the server
 * wants one, and in the clear: so it can tell a placeholder from the client's own password, and
 * use either with any method, and bound to its own TLS.
 */
#include "gateway/postgres/login.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "gateway/gate.h"
#include "gateway/postgres/packet.h"
#include "gateway/roots.h"

enum {
	MAX_LOGIN_MESSAGE = 30000, /* of the server's, as in libpq */
	SQLSTATE_SIZE = 5,
};

static const char *credential_of(const struct login *login)
{
	return login->claim.source ? login->claim.source->credential->env : NULL;
}

/* The output may have held a password, and keeps what it has sent. */
static void end_attempt(struct login *login)
{
	struct buffer *output = &login->connection->server.output;

	if (output->bytes)
		explicit_bzero(output->bytes, output->capacity);
	output->size = 0;
	proof_free(&login->proof);
}

static void drop_claim(struct login *login)
{
	if (login->claim.source)
		claim_end(&login->claim);
	login->claim = (struct claim){ 0 };
}

void login_free(struct login *login)
{
	if (!login)
		return;
	end_attempt(login);
	drop_claim(login);
	if (login->settling)
		event_free(login->settling);
	value_release(login->rejected);
	buffer_free(&login->rejection);
	buffer_wipe(&login->given);
	strings_free(&login->hosts);
	startup_free(&login->startup);
	free(login);
}

static bool start_over(struct connection *connection)
{
	end_attempt(connection->login);
	drop_claim(connection->login);
	stream_close(&connection->server);
	return dial_begin(connection);
}

/* Returns 1 with the input's first message, which stays there, or 0 if that is not whole yet. */
static int peek_message(struct text input, u32 limit, char *type, struct text *body)
{
	struct packet_head head;
	int result = packet_peek(input, &head);

	if (result <= 0)
		return result;
	if (head.size > limit)
		return fail(-EMSGSIZE, "a message has %u bytes, and may have %u", head.size, limit);
	text_take(&input, PACKET_HEAD_SIZE);
	*type = head.type;
	*body = text_take(&input, head.size);
	return body->size == head.size;
}

static void add_message(char type, struct text body, struct buffer *out)
{
	size_t start = packet_begin(type, out);

	buffer_add(out, body);
	packet_end(start, out);
}

static void demand_of_client(struct connection *connection, enum demand demand)
{
	struct buffer *out = &connection->client.output;
	size_t start = packet_begin('R', out);

	packet_add_u32(demand, out);
	packet_end(start, out);
}

static void on_slow_client(struct connection *connection)
{
	login_refuse(connection, SQLSTATE_PROTOCOL,
		     "the client sent no password within %s; connect again",
		     format_duration(bounds.handshake_time * NS_PER_MS).text);
}

/* A client that has no password leaves here, and may ask its user for one. */
static bool read_password(struct connection *connection)
{
	struct stream *client = &connection->client;
	struct text body = { 0 };
	const char *password;
	char type = 0;
	int result = peek_message(client->input, MAX_SECRET_SIZE + 1, &type, &body);

	if (result == 0 && (!client->ending || !client->input.size))
		return login_is_deserted(connection);
	if (result > 0 && type == 'X')
		return connection_end(connection, ENDING_CLEAN);
	if (result <= 0 || type != 'p' || !packet_take_string(&body, &password) || body.size)
		return login_refuse(connection, SQLSTATE_PROTOCOL,
				    "the client must now send a password, of at most %d bytes",
				    MAX_SECRET_SIZE);
	buffer_add(&connection->login->given, text_of(password));
	buffer_reserve(&connection->login->given, 0);
	text_take(&client->input, PACKET_HEAD_SIZE + strlen(password) + 1);
	explicit_bzero((char *)password, strlen(password));
	return login_begin(connection);
}

static void on_settled(evutil_socket_t fd, short what, void *connection)
{
	(void)fd, (void)what;
	connection_wake(connection);
}

/* To wake the connection at once could end the claim. */
static void claim_settled(struct claim *claim)
{
	struct login *login = claim->data;

	if (!login->settling)
		login->settling =
			xchecked(event_new(gateway.loop, -1, 0, on_settled, login->connection));
	event_active(login->settling, EV_TIMEOUT, 0);
}

static bool await_value(struct connection *connection)
{
	const struct claim *claim = &connection->login->claim;

	if (claim->is_waiting)
		return login_is_deserted(connection);
	if (claim->error)
		return login_refuse(connection, SQLSTATE_NO_CONNECTION, "%s", claim->error);
	return login_begin(connection);
}

/* The daemon limits the time that a source may take. */
static bool claim_password(struct connection *connection)
{
	static const struct phase fetching = { await_value, NULL };
	struct login *login = connection->login;
	struct source *source;

	if (route_find_source(connection, login->given.bytes + strlen(PLACEHOLDER_PREFIX),
			      &source) < 0)
		return login_refuse(connection, SQLSTATE_BAD_PASSWORD, "%s", failure());
	login->claim = (struct claim){ .settled = claim_settled, .data = login };
	claim_begin(&login->claim, source);
	claim_renew(&login->claim);
	return connection_enter(connection, &fetching, 0);
}

/* A server that got a password in the clear could repeat it. */
static bool may_repeat_secret(const struct login *login)
{
	return credential_of(login) && login->proof.latest == DEMAND_CLEARTEXT;
}

static const char *sqlstate_of(struct text error)
{
	for (const char *field; packet_take_string(&error, &field);)
		if (*field == 'C' && strlen(field + 1) == SQLSTATE_SIZE &&
		    strspn(field + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == SQLSTATE_SIZE)
			return field + 1;
	return SQLSTATE_PROTOCOL;
}

static bool pass_rejection(struct connection *connection)
{
	const struct login *login = connection->login;
	const char *sqlstate = sqlstate_of(buffer_text(&login->rejection));
	const char *env = credential_of(login);
	_cleanup_(freep) char *cause = xasprintf(
		"the server refused the login of %s to %s%s%s (SQLSTATE %s); check the user, the password and pg_hba.conf",
		login->startup.user, login->startup.database, env ? " with the credential " : "",
		env ?: "", sqlstate);

	if (may_repeat_secret(login))
		return login_refuse(connection, sqlstate, "%s", cause);
	add_message('E', buffer_text(&login->rejection), &connection->client.output);
	return connection_refuse(connection, "%s", cause);
}

static bool await_other_value(struct connection *connection)
{
	const struct login *login = connection->login;

	if (login->claim.is_waiting)
		return false;
	if (login->claim.value && login->claim.value != login->rejected)
		return start_over(connection);
	return pass_rejection(connection);
}

/* A wrong password is 28P01, but 28000 with PAM or LDAP, and 08P01 with PgBouncer. */
static bool on_rejection(struct connection *connection, struct text error)
{
	static const struct phase rereading = { await_other_value, NULL };
	struct login *login = connection->login;

	login->rejection.size = 0;
	buffer_add(&login->rejection, error);
	if (!credential_of(login) || login->rejected || !claim_reject(&login->claim))
		return pass_rejection(connection);
	login->rejected = value_hold(login->claim.value);
	claim_renew(&login->claim);
	return connection_enter(connection, &rereading, 0);
}

static bool hand_over(struct connection *connection)
{
	struct login *login = connection->login;
	const char *env = credential_of(login);
	struct database database = { .hosts = login->hosts,
				     .name = xstrdup(login->startup.database),
				     .credential = env ? xstrdup(env) : NULL };

	login->hosts = (struct strings){ 0 };
	login_free(take_ptr(&connection->login));
	demand_of_client(connection, DEMAND_NOTHING);
	return session_begin(connection, database);
}

static bool answer(struct connection *connection, enum demand demand, struct text body)
{
	struct stream *server = &connection->server;
	struct login *login = connection->login;
	const struct prover prover = {
		.user = login->startup.user,
		.password = login->claim.value ? value_text(login->claim.value)
					       : buffer_text(&login->given),
		.certificate = server->tls ? SSL_get0_peer_certificate(server->tls) : NULL,
	};

	if (demand == DEMAND_CLEARTEXT && credential_of(login) && !server->tls &&
	    !address_is_loopback(&connection->origin.destination.address))
		return login_refuse(
			connection, SQLSTATE_NO_CONNECTION,
			"the server asks for the password of %s in the clear, with no TLS; use TLS, or scram-sha-256 in pg_hba.conf",
			credential_of(login));
	if (proof_answer(&login->proof, demand, body, &prover, &server->output) < 0)
		return login_refuse(connection, SQLSTATE_NO_CONNECTION, "%s", failure());
	return true;
}

static bool refuse_server(struct connection *connection, const char *fault)
{
	return login_refuse(
		connection, SQLSTATE_PROTOCOL,
		"the server's login cannot be followed: %s; check that PostgreSQL listens there",
		fault);
}

/* The message stays in the input until there is a password to answer it with. */
static bool on_demand(struct connection *connection, struct text body, size_t message_size)
{
	static const struct phase asking = { read_password, on_slow_client };
	struct login *login = connection->login;
	u32 demand;

	if (!packet_take_u32(&body, &demand))
		return refuse_server(connection, "a message is too short");
	if (proof_expect(&login->proof, demand) < 0)
		return login_refuse(connection, SQLSTATE_NO_CONNECTION, "%s", failure());
	if (demand != DEMAND_NOTHING && !login->given.bytes) {
		demand_of_client(connection, DEMAND_CLEARTEXT);
		return connection_enter(connection, &asking, bounds.handshake_time);
	}
	/* After a reload, the server may no longer be one that is trusted. */
	if (connection->server_trust != roots_generation())
		return start_over(connection);
	if (demand != DEMAND_NOTHING && !credential_of(login) &&
	    text_starts_with(buffer_text(&login->given), PLACEHOLDER_PREFIX))
		return claim_password(connection);
	text_take(&connection->server.input, message_size);
	return demand == DEMAND_NOTHING ? hand_over(connection) : answer(connection, demand, body);
}

/* The gateway's terms and the server's reach the client as one message. */
static void tell_terms(struct connection *connection, char type, struct text body)
{
	struct login *login = connection->login;
	u32 protocol = LATEST_PROTOCOL;

	if (login->has_told_terms || (type != 'v' && type != 'R'))
		return;
	if (type == 'v')
		packet_take_u32(&body, &protocol);
	startup_add_terms(&login->startup, protocol, &connection->client.output);
	login->has_told_terms = true;
}

static bool hear_server(struct connection *connection)
{
	struct stream *server = &connection->server;
	struct text body = { 0 };
	char type = 0;
	int result = peek_message(server->input, MAX_LOGIN_MESSAGE, &type, &body);

	if (result < 0)
		return refuse_server(connection, failure());
	if (result == 0 && server->ending)
		return login_refuse(connection, SQLSTATE_NOT_NOW,
				    "the server left during the login (%s); see its log",
				    server->fault ?: "it closed the connection");
	if (result == 0 || !stream_has_room(&connection->client))
		return login_is_deserted(connection);
	tell_terms(connection, type, body);
	if (type == 'R')
		return on_demand(connection, body, PACKET_HEAD_SIZE + body.size);
	if (type == 'E')
		return on_rejection(connection, body);
	if (type != 'v' && type != 'N')
		return refuse_server(connection, "a message is out of place");
	if (type == 'N' && !may_repeat_secret(connection->login))
		add_message(type, body, &connection->client.output);
	text_take(&server->input, PACKET_HEAD_SIZE + body.size);
	return true;
}

static void on_slow_server(struct connection *connection)
{
	login_refuse(connection, SQLSTATE_NOT_NOW,
		     "the server did not finish the login within %s; see its log",
		     format_duration(bounds.handshake_time * NS_PER_MS).text);
}

bool login_begin(struct connection *connection)
{
	static const struct phase proving = { hear_server, on_slow_server };

	return connection_enter(connection, &proving, bounds.handshake_time);
}
