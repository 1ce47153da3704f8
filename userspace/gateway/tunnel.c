/*
 * TLS for a name that shares its address with a taken one. It is not decrypted. A server answers an
 * unknown name with its default site, which may be the taken one; so the gateway first sees for
 * itself that the server has a certificate for the name.
 */
#include "base/clock.h"
#include "base/error.h"
#include "gateway/gate.h"
#include "gateway/upstream.h"

enum {
	KEPT_PROOFS = 256,
	PROOF_SECONDS = 600,
};

static struct proof {
	u64 deadline;
	struct address address;
	u16 port;
	struct host_name name;
} proofs[KEPT_PROOFS];

static size_t proof_count;

void tunnel_forget(void)
{
	proof_count = 0;
}

static bool is_proven(const struct connection *connection)
{
	const struct endpoint *destination = &connection->origin.destination;

	for (size_t i = 0; i < proof_count && i < KEPT_PROOFS; i++)
		if (proofs[i].port == destination->port &&
		    address_equal(&proofs[i].address, &destination->address) &&
		    !strcmp(proofs[i].name.text, connection->name.text) &&
		    !has_passed(proofs[i].deadline))
			return true;
	return false;
}

static bool refuse(struct connection *connection)
{
	failure_set("this name shares its address with a host of the gateway, and %s", failure());
	return greeting_refuse(connection, SSL_AD_UNRECOGNIZED_NAME, failure());
}

static void on_slow_server(struct connection *connection)
{
	upstream_blame_time(connection);
	refuse(connection);
}

/* With no name it takes no detour, so it goes where the proof was made. */
static bool open_tunnel(struct connection *connection)
{
	int result = upstream_connect(connection, "", false);

	if (result <= 0)
		return result && refuse(connection);
	buffer_add(&connection->server.output, buffer_text(&connection->hello));
	buffer_free(&connection->hello);
	stream_start(&connection->client);
	return splice_begin(connection);
}

static const struct phase opening = { open_tunnel, on_slow_server };

/* A server that wants a client's certificate breaks off, but only after it has shown its own. */
static bool has_shown_certificate(const SSL *tls)
{
	return tls && SSL_get0_peer_certificate(tls) && SSL_get_verify_result(tls) == X509_V_OK;
}

static bool probe(struct connection *connection)
{
	const struct endpoint *destination = &connection->origin.destination;
	int result = upstream_connect(connection, connection->name.text, true);

	if (!result || !has_shown_certificate(connection->server.tls))
		return result && refuse(connection);
	proofs[proof_count++ % KEPT_PROOFS] = (struct proof){
		.deadline = deadline_in(PROOF_SECONDS),
		.address = destination->address,
		.port = destination->port,
		.name = connection->name,
	};
	stream_close(&connection->server);
	return connection_enter(connection, &opening, bounds.handshake_time);
}

bool tunnel_begin(struct connection *connection)
{
	static const struct phase probing = { probe, on_slow_server };

	if (!gate_may_connect(&connection->origin, connection->name.text))
		return greeting_refuse(connection, SSL_AD_ACCESS_DENIED, NULL);
	stream_strip(&connection->client);
	return connection_enter(connection, is_proven(connection) ? &opening : &probing,
				bounds.handshake_time);
}
