/* The bytes of a tunnel or a WebSocket, both ways. Each side's end is passed on as it came. */
#include "base/error.h"
#include "gateway/exchange.h"
#include "gateway/scrub.h"

static int pass(struct stream *from, struct stream *to, struct scrubber *scrubber)
{
	while (from->input.size && stream_has_room(to)) {
		if (scrubber) {
			int err = scrubber_feed(scrubber, &from->input, &to->output);

			if (err < 0)
				return err;
		} else {
			buffer_add(&to->output, from->input);
			from->input.size = 0;
		}
	}
	return 0;
}

static bool has_run_dry(const struct stream *stream)
{
	return stream->ending && !stream->input.size;
}

static bool splice_both_ways(struct connection *connection)
{
	struct stream *client = &connection->client, *server = &connection->server;

	/* A WebSocket keeps the exchange that opened it. */
	if (connection->exchange && client->input.size &&
	    !passage_may_go_on(&connection->exchange->passage))
		return connection_end(connection, ENDING_BROKEN);
	(void)pass(client, server, NULL);
	if (pass(server, client, connection->scrubber) < 0) {
		failure_set("the server's WebSocket cannot be searched for secrets: %s", failure());
		gate_refuse_connection(&connection->origin, connection->name.text, failure());
		return connection_end(connection, ENDING_BROKEN);
	}
	if (has_run_dry(client))
		stream_finish(server, client->ending);
	if (!has_run_dry(server))
		return false;
	if (server->ending == ENDING_BROKEN ||
	    (connection->scrubber && scrubber_finish(connection->scrubber, &client->output) < 0))
		return connection_end(connection, ENDING_BROKEN);
	scrubber_free(take_ptr(&connection->scrubber));
	stream_finish(client, server->ending);
	return (server->is_finished || server->is_deaf) &&
	       connection_end(connection, server->ending);
}

bool splice_begin(struct connection *connection)
{
	static const struct phase splicing = { splice_both_ways, NULL };

	stream_keep_alive(&connection->client);
	return connection_enter(connection, &splicing, 0);
}
