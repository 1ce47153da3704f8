#include "gateway/upstream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "gateway/detour.h"
#include "gateway/roots.h"

struct description {
	char text[MAX_HOST_NAME + sizeof(struct address_text) + sizeof(" at , port 65535")];
};

static struct description describe(const struct connection *connection)
{
	const struct endpoint *destination = &connection->origin.destination;
	const char *name = connection->name.text;
	struct description out;

	(void)snprintf(out.text, sizeof(out.text), "%s%s%s, port %u", name, *name ? " at " : "",
		       address_format(&destination->address).text, destination->port);
	return out;
}

static int unreachable(const struct connection *connection, const char *why)
{
	return fail(-EHOSTUNREACH,
		    "cannot connect to %s: %s; check that the server is up, and try again",
		    describe(connection).text, why);
}

void upstream_blame_time(struct connection *connection)
{
	char why[96];

	detour_free(take_ptr(&connection->detour));
	(void)snprintf(why, sizeof(why), "no %s within %s",
		       connection->server.tls ? "TLS handshake" : "answer",
		       format_duration(bounds.handshake_time * NS_PER_MS).text);
	(void)unreachable(connection, why);
}

/* Asked again, connect() says how the first call has fared. */
static int dial(struct connection *connection, bool has_fallback)
{
	const struct endpoint *destination = &connection->origin.destination;
	struct sockaddr_in four = { .sin_family = AF_INET, .sin_port = htons(destination->port) };
	struct sockaddr_in6 six = { .sin6_family = AF_INET6, .sin6_port = four.sin_port };
	bool is_four = address_is_ipv4(&destination->address);
	struct stream *server = &connection->server;

	memcpy(&four.sin_addr, destination->address.bytes + IPV4_PREFIX / 8, sizeof(four.sin_addr));
	memcpy(&six.sin6_addr, destination->address.bytes, sizeof(six.sin6_addr));
	if (!server->event) {
		int fd = socket(is_four ? AF_INET : AF_INET6,
				SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

		if (fd < 0)
			return unreachable(connection, strerror(errno));
		/* It then gives up after 3 seconds. */
		if (has_fallback)
			setsockopt(fd, IPPROTO_TCP, TCP_SYNCNT, &(int){ 1 }, sizeof(int));
		stream_open(server, fd, connection_wake, connection);
		stream_keep_alive(server);
		connection->server_trust = roots_generation();
	}
	if (connect(server->fd, is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six,
		    is_four ? sizeof(four) : sizeof(six)) == 0)
		return 1;
	if (errno == EINPROGRESS || errno == EALREADY)
		return 0;
	if (errno == ENETUNREACH && !is_four)
		return fail(-ENETUNREACH,
			    "cannot connect to %s: there is no route; have the client use IPv4",
			    describe(connection).text);
	return unreachable(connection, strerror(errno));
}

static int reach(struct connection *connection, const char *name)
{
	while (!detour_is_pending(connection)) {
		bool has_fallback = detour_is_possible(connection, name);
		int result = dial(connection, has_fallback);

		if (result > 0 || (result < 0 && !has_fallback))
			detour_free(take_ptr(&connection->detour));
		if (result >= 0 || !has_fallback)
			return result;
		stream_close(&connection->server);
		detour_take(connection, name);
	}
	return 0;
}

static int verify(X509_STORE_CTX *chain, void *data)
{
	const SSL *tls = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
	const struct connection *connection = SSL_get_app_data(tls);
	enum scrutiny scrutiny = *(enum scrutiny *)data;
	int result = X509_V_OK;

	if (scrutiny != SCRUTINY_NONE)
		result = roots_verify(chain, &connection->origin, connection->name.text,
				      scrutiny == SCRUTINY_CA);
	X509_STORE_CTX_set_error(chain, result);
	return result == X509_V_OK;
}

static SSL_CTX *context(enum scrutiny scrutiny)
{
	static SSL_CTX *made[SCRUTINY_FULL + 1];
	static enum scrutiny scrutinies[ARRAY_SIZE(made)];

	if (made[scrutiny])
		return made[scrutiny];
	scrutinies[scrutiny] = scrutiny;
	made[scrutiny] = xchecked(SSL_CTX_new(TLS_client_method()));
	SSL_CTX_set_security_level(made[scrutiny], 2);
	SSL_CTX_set_verify(made[scrutiny], SSL_VERIFY_PEER, NULL);
	SSL_CTX_set_cert_verify_callback(made[scrutiny], verify, &scrutinies[scrutiny]);
	return made[scrutiny];
}

int upstream_begin_tls(struct connection *connection, enum scrutiny scrutiny)
{
	const char *spoken = connection->login ? ALPN_POSTGRES : "\x08http/1.1";
	const struct address *address = &connection->origin.destination.address;
	const char *name = connection->name.text;
	SSL *tls = xchecked(SSL_new(context(scrutiny)));
	X509_VERIFY_PARAM *expected = SSL_get0_param(tls);

	SSL_set_app_data(tls, connection);
	SSL_set_connect_state(tls);
	/* The server of a tunnel may speak anything. */
	if (connection->exchange || connection->login)
		SSL_set_alpn_protos(tls, (const u8 *)spoken, (unsigned)strlen(spoken));
	stream_secure(&connection->server, tls);
	X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	if (*name && !SSL_set_tlsext_host_name(tls, name))
		return unreachable(connection, "OpenSSL does not take its name");
	if (scrutiny != SCRUTINY_FULL ||
	    (*name ? X509_VERIFY_PARAM_set1_host(expected, name, 0)
		   : X509_VERIFY_PARAM_set1_ip_asc(expected, address_format(address).text)))
		return 0;
	return unreachable(connection, "OpenSSL does not take its name");
}

static const char *cure_for(long result)
{
	switch (result) {
	case X509_V_ERR_HOSTNAME_MISMATCH:
	case X509_V_ERR_IP_ADDRESS_MISMATCH:
		return "use a name that the server's certificate is for";
	case X509_V_ERR_CERT_HAS_EXPIRED:
	case X509_V_ERR_CERT_NOT_YET_VALID:
		return "renew it, or check this machine's clock";
	default:
		return "if a private CA signed it, give that as the credential's `ca`, or in SSL_CERT_FILE when starting the run";
	}
}

static int shake_hands(struct connection *connection)
{
	int result = stream_handshake(&connection->server);
	long verdict = SSL_get_verify_result(connection->server.tls);

	if (verdict != X509_V_OK)
		return fail(-EKEYREJECTED, "the certificate of %s cannot be verified: %s; %s",
			    describe(connection).text, X509_verify_cert_error_string(verdict),
			    cure_for(verdict));
	if (result < 0)
		return fail(
			result,
			"the TLS handshake with %s failed: %s; check that it speaks %s over TLS 1.2 or 1.3 there",
			describe(connection).text, failure(),
			connection->login ? "PostgreSQL" : "HTTP/1.1");
	if (result && !SSL_get0_peer_certificate(connection->server.tls))
		return unreachable(connection, "it showed no certificate");
	return result;
}

int upstream_connect(struct connection *connection, const char *name, bool with_tls)
{
	struct stream *server = &connection->server;
	int result;

	if (server->is_started)
		return 1;
	if (!server->tls) {
		result = reach(connection, name);
		if (result <= 0)
			return result;
		result = with_tls ? upstream_begin_tls(connection, SCRUTINY_FULL) : 0;
		if (result < 0)
			return result;
	}
	result = with_tls ? shake_hands(connection) : 1;
	if (result > 0)
		stream_start(server);
	return result;
}

void upstream_drop_if_stale(struct connection *connection)
{
	struct stream *server = &connection->server;

	if (server->is_started && (server->input.size || server->is_leaving || server->is_deaf ||
				   connection->server_trust != roots_generation()))
		stream_close(server);
}
