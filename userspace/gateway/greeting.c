/* A connection's first bytes: HTTP or PostgreSQL, TLS or not, for which name, and whether to
 * decrypt it. */
#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "gateway/certificates.h"
#include "gateway/connection.h"
#include "gateway/gate.h"
#include "gateway/postgres/postgres.h"
#include "gateway/postgres/route.h"

#define CURE_FOR_DISTRUST \
	"if it does not trust the run's CA, give it SSL_CERT_FILE, NODE_EXTRA_CA_CERTS or another of the variables that `reins env` prints"

enum {
	ALERT_SIZE = 7,
	KEPT_PROCESSES = 256,
};

bool greeting_refuse(struct connection *connection, u8 alert, const char *cause)
{
	const u8 record[ALERT_SIZE] = { SSL3_RT_ALERT, 3, 3, 0, 2, SSL3_AL_FATAL, alert };

	stream_strip(&connection->client);
	buffer_append(&connection->client.output, record, sizeof(record));
	return cause ? connection_refuse(connection, "%s", cause)
		     : connection_end(connection, ENDING_CLEAN);
}

static void on_slow_handshake(struct connection *connection)
{
	stream_strip(&connection->client);
	connection_refuse(connection, "the client's TLS handshake took more than %s",
			  format_duration(bounds.handshake_time * NS_PER_MS).text);
}

/*
 * Git and Node check the certificate after the handshake, and then only close. A process that has
 * sent a request before is merely dropping a spare connection.
 */
static bool await_trust(struct connection *connection)
{
	static u64 trusting[KEPT_PROCESSES];
	const struct record_actor *actor = &connection->origin.actor;
	u64 *known = &trusting[actor->pid % KEPT_PROCESSES];

	if (connection->client.input.size)
		*known = actor->start;
	if (*known == actor->start)
		return exchange_await(connection);
	return connection->client.ending &&
	       connection_refuse(
		       connection,
		       "the client left after the TLS handshake, with no request; " CURE_FOR_DISTRUST);
}

static void on_idle(struct connection *connection)
{
	exchange_await(connection);
}

static bool shake_hands(struct connection *connection)
{
	static const struct phase doubting = { await_trust, on_idle };
	struct stream *client = &connection->client;
	int result = stream_handshake(client);
	bool saw_certificate = stream_position(client) > ALERT_SIZE;

	if (result == 0)
		return false;
	if (result > 0 && connection->login)
		return arrival_begin(connection);
	if (result > 0) {
		stream_start(client);
		return connection_enter(connection, &doubting, bounds.head_time);
	}
	stream_strip(client);
	if (saw_certificate && connection->login)
		return connection_refuse(
			connection,
			"the client broke off the TLS handshake (%s); if it does not trust the run's CA, give it the file in SSL_CERT_FILE as its sslrootcert",
			failure());
	if (saw_certificate)
		return connection_refuse(
			connection,
			"the client broke off the TLS handshake (%s); " CURE_FOR_DISTRUST,
			failure());
	return connection_refuse(
		connection,
		"the TLS handshake failed (%s); the gateway speaks %s over TLS 1.2 or 1.3",
		failure(), connection->login ? "PostgreSQL" : "HTTP/1.1");
}

/* The extension is a list, which must hold one name. */
static bool read_name(struct connection *connection)
{
	char text[MAX_HOST_NAME + sizeof(".")];
	struct host_name name;
	struct address address;
	const u8 *bytes;
	size_t size;

	if (!SSL_client_hello_get0_ext(connection->client.tls, TLSEXT_TYPE_server_name, &bytes,
				       &size))
		return true;
	if (size <= 5 || size - 5 >= sizeof(text) ||
	    (size_t)(bytes[0] << 8 | bytes[1]) != size - 2 ||
	    bytes[2] != TLSEXT_NAMETYPE_host_name ||
	    (size_t)(bytes[3] << 8 | bytes[4]) != size - 5 || memchr(bytes + 5, 0, size - 5))
		return false;
	memcpy(text, bytes + 5, size - 5);
	text[size - 5] = 0;
	if (host_name_parse(text, &name)) {
		connection->name = name;
		return true;
	}
	/* Some clients give the address, though they should give nothing. */
	return address_parse(text, &address) &&
	       address_equal(&address, &connection->origin.destination.address);
}

static bool offers_postgres(SSL *tls)
{
	const u8 *bytes;
	size_t size;

	return SSL_client_hello_get0_ext(tls, TLSEXT_TYPE_application_layer_protocol_negotiation,
					 &bytes, &size) &&
	       memmem(bytes, size, ALPN_POSTGRES, strlen(ALPN_POSTGRES));
}

static bool show_certificate(struct connection *connection, const char *name)
{
	static const struct phase shaking = { shake_hands, on_slow_handshake };

	buffer_free(&connection->hello);
	if (certificates_use(connection->client.tls, name,
			     &connection->origin.destination.address) < 0) {
		failure_set("the gateway has no certificate for this host: %s", failure());
		return greeting_refuse(connection, SSL_AD_INTERNAL_ERROR, failure());
	}
	return connection_enter(connection, &shaking, bounds.handshake_time);
}

/* The run's CA vouches only for what is taken. */
static bool answer_for_postgres(struct connection *connection)
{
	const struct origin *origin = &connection->origin;

	if (!*connection->name.text && !gate_takes(origin, ""))
		connection->name = route_name(origin);
	return show_certificate(connection, connection->name.text);
}

static bool answer_hello(struct connection *connection)
{
	const struct origin *origin = &connection->origin;
	const char *name = connection->name.text;
	unsigned uses = route_taken_for(origin);

	BIO_set_callback_ex(SSL_get_rbio(connection->client.tls), NULL);
	if (offers_postgres(connection->client.tls))
		arrival_expect(connection);
	if (!read_name(connection))
		return greeting_refuse(connection, SSL_AD_UNRECOGNIZED_NAME,
				       "the TLS server name is no host name");
	if (connection->login)
		return answer_for_postgres(connection);
	/* A database answers to any name, so no tunnel leads to one. */
	if (uses == TAKEN_FOR_POSTGRES ||
	    (uses & TAKEN_FOR_POSTGRES && !gate_takes(origin, name))) {
		arrival_expect(connection);
		return greeting_refuse(
			connection, SSL_AD_NO_APPLICATION_PROTOCOL,
			"this port is taken for PostgreSQL; begin with an SSLRequest, or offer the ALPN protocol postgresql");
	}
	if (!gate_takes(origin, name)) {
		if (*name)
			return tunnel_begin(connection);
		return greeting_refuse(
			connection, SSL_AD_UNRECOGNIZED_NAME,
			"the TLS hello has no server name, and the gateway takes a name at this address; connect by name");
	}
	return show_certificate(connection, name);
}

static bool read_hello(struct connection *connection)
{
	int result = stream_handshake(&connection->client);

	if (connection->hello.size > MAX_HEAD_SIZE)
		return greeting_refuse(connection, SSL_AD_HANDSHAKE_FAILURE,
				       "the TLS hello is too large");
	if (result < 0) {
		stream_strip(&connection->client);
		return connection_refuse(connection, "the TLS hello cannot be read (%s)",
					 failure());
	}
	return connection->has_hello && answer_hello(connection);
}

/* The handshake pauses at the hello, before anything is sent. */
static int on_hello(SSL *tls, int *alert, void *data)
{
	struct connection *connection = SSL_get_app_data(tls);

	(void)alert;
	(void)data;
	if (connection->has_hello)
		return SSL_CLIENT_HELLO_SUCCESS;
	connection->has_hello = true;
	return SSL_CLIENT_HELLO_RETRY;
}

/* A tunnel must pass on the bytes that OpenSSL has read. */
static long copy_hello(BIO *socket, int operation, const char *bytes, size_t room, int number,
		       long argument, int result, size_t *size)
{
	struct buffer *hello = (struct buffer *)BIO_get_callback_arg(socket);

	(void)room;
	(void)number;
	(void)argument;
	if (operation != (BIO_CB_READ | BIO_CB_RETURN) || result <= 0)
		return result;
	buffer_append(hello, bytes, *size);
	return hello->size > MAX_HEAD_SIZE ? -1 : result;
}

/* h2 is the last choice, so that its client can be told in its own words why it is refused. */
static int choose_protocol(SSL *tls, const u8 **out, u8 *size, const u8 *offered,
			   unsigned offered_size, void *data)
{
	const struct connection *connection = SSL_get_app_data(tls);
	const char *spoken = connection->login ? ALPN_POSTGRES : "\x08http/1.1\x08http/1.0\x02h2";

	(void)data;
	return SSL_select_next_proto((u8 **)out, size, (const u8 *)spoken, (unsigned)strlen(spoken),
				     offered, offered_size) == OPENSSL_NPN_NEGOTIATED
		       ? SSL_TLSEXT_ERR_OK
		       : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static SSL_CTX *context(void)
{
	static SSL_CTX *made;

	if (made)
		return made;
	made = xchecked(SSL_CTX_new(TLS_server_method()));
	SSL_CTX_set_client_hello_cb(made, on_hello, NULL);
	SSL_CTX_set_alpn_select_cb(made, choose_protocol, NULL);
	/* To resume would save little, on loopback and with an elliptic key. */
	SSL_CTX_set_session_cache_mode(made, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_options(made, SSL_OP_NO_TICKET);
	SSL_CTX_set_num_tickets(made, 0);
	SSL_CTX_set_mode(made, SSL_MODE_NO_AUTO_CHAIN);
	return made;
}

bool greeting_begin_tls(struct connection *connection)
{
	static const struct phase hearing = { read_hello, on_slow_handshake };
	SSL *tls = xchecked(SSL_new(context()));

	connection->is_tls = true;
	SSL_set_app_data(tls, connection);
	SSL_set_accept_state(tls);
	stream_secure(&connection->client, tls);
	BIO_set_callback_ex(SSL_get_rbio(tls), copy_hello);
	BIO_set_callback_arg(SSL_get_rbio(tls), (char *)&connection->hello);
	return connection_enter(connection, &hearing, bounds.handshake_time);
}

/* A startup packet begins with its length, and so with a byte that no request begins with. */
static bool is_for_postgres(const struct origin *origin, u8 first_byte)
{
	unsigned uses = route_taken_for(origin);

	return uses == TAKEN_FOR_POSTGRES || (first_byte == 0 && uses != TAKEN_FOR_HTTP);
}

static bool read_first_byte(struct connection *connection)
{
	u8 byte;
	ssize_t size = recv(connection->client.fd, &byte, 1, MSG_PEEK);

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size <= 0)
		return connection_end(connection, ENDING_CLEAN);
	if (byte == SSL3_RT_HANDSHAKE)
		return greeting_begin_tls(connection);
	if (is_for_postgres(&connection->origin, byte))
		return arrival_begin(connection);
	stream_start(&connection->client);
	return exchange_await(connection);
}

static void on_silence(struct connection *connection)
{
	if (route_taken_for(&connection->origin) == TAKEN_FOR_POSTGRES)
		arrival_expect(connection);
	connection_refuse(
		connection,
		"the client sent nothing for %s; the gateway carries only HTTP and PostgreSQL, where the client speaks first",
		format_duration(bounds.head_time * NS_PER_MS).text);
}

bool greeting_begin(struct connection *connection)
{
	static const struct phase listening = { read_first_byte, on_silence };

	return connection_enter(connection, &listening, bounds.head_time);
}
