/* A response's way to the client: whole and without secrets, or visibly broken. */
#include <llhttp.h>

#include "base/error.h"
#include "gateway/aws/stale_key.h"
#include "gateway/compose.h"
#include "gateway/exchange.h"
#include "gateway/scrub.h"

/* Of the body as the server sent it. A client that finds it wrong retries, and hides the answer. */
#define DYNAMODB_CHECKSUM "x-amz-crc32"

enum {
	HARMLESS_TAIL = 3, /* bytes that begin a secret only by chance */
};

/* What the scrubber has given, on its way into a chunk. */
static struct buffer scrubbed;

static void stop_collecting(struct response *response)
{
	if (response->stage == RESPONSE_COLLECTED)
		bounds_release(response->body.length);
	buffer_free(&response->collected);
}

void response_free(struct exchange *exchange)
{
	struct response *response = &exchange->response;

	stop_collecting(response);
	head_free(&response->head);
	body_free(&response->body);
	scrubber_free(take_ptr(&exchange->connection->scrubber));
	*response = (struct response){ 0 };
}

static bool give_up(struct exchange *exchange)
{
	failure_set("the server's response cannot be passed on: %s", failure());
	return exchange_fail(exchange, HTTP_STATUS_BAD_GATEWAY);
}

static void write_head(struct exchange *exchange, u64 length)
{
	struct connection *connection = exchange->connection;
	struct response *response = &exchange->response;
	struct parsed_request *request = &exchange->request;
	struct buffer *out = &connection->client.output;

	/* The rest of a body that was answered early may never come, or be waited for. */
	request->keeps_alive &= request->body.is_done && response->framing != FRAMING_CLOSE;
	compose_response(&response->head, connection->is_scrubbed, out);
	compose_framing(response->framing, length, out);
	compose_persistence(request, out);
	response->stage = RESPONSE_STREAMED;
}

/* Returns whether the body is compressed in a way that the scrubber can undo. */
static int check_coding(const struct head *head)
{
	struct text coding;
	size_t count = head_find(head, "content-encoding", &coding);

	if (!count || (count == 1 && (!coding.size || is_word(coding, "identity"))))
		return 0;
	if (count == 1 &&
	    (is_word(coding, "gzip") || is_word(coding, "x-gzip") || is_word(coding, "deflate")))
		return 1;
	return fail(
		-ENOTSUP,
		"its Content-Encoding was not asked for, and cannot be searched for secrets; have the server send it plain, or as gzip");
}

/*
 * S3's Content-Encoding tells how an object was stored, and its checksums and ranges are of those
 * bytes. They echo nothing of the request, and one that is not signed had no secret in it.
 */
static bool is_stored_object(const struct exchange *exchange)
{
	return credential_use_only_signs(exchange->use) &&
	       exchange->response.head.status < HTTP_STATUS_MULTIPLE_CHOICES &&
	       (!exchange->signing || exchange->signing->is_s3);
}

static int plan_scrubbing(struct exchange *exchange)
{
	struct response *response = &exchange->response;
	const struct body *body = &response->body;
	bool is_stored = is_stored_object(exchange);
	int is_compressed = is_stored ? 0 : check_coding(&response->head);
	enum scrub_mode mode = SCRUB_FREE;

	if (is_compressed < 0)
		return is_compressed;
	if (is_compressed) {
		mode = SCRUB_GZIP;
		head_drop(&response->head, DYNAMODB_CHECKSUM);
		head_drop(&response->head, "content-encoding");
		if (body->framing == FRAMING_LENGTH)
			response->framing = FRAMING_CHUNKS;
	} else if (is_stored || response->head.status == HTTP_STATUS_PARTIAL_CONTENT) {
		mode = SCRUB_FITTED; /* as a listing or Content-Range says */
	} else if (body->framing == FRAMING_LENGTH) {
		if (body->length <= MAX_COLLECTED_BODY && bounds_claim(body->length, false)) {
			response->stage = RESPONSE_COLLECTED;
			return 0;
		}
		mode = SCRUB_FITTED;
	}
	exchange->connection->scrubber = scrubber_new(mode);
	return 0;
}

static int plan_body(struct exchange *exchange)
{
	struct response *response = &exchange->response;
	u16 status = response->head.status;
	bool has_none = status == HTTP_STATUS_NO_CONTENT || status == HTTP_STATUS_NOT_MODIFIED ||
			is_word(exchange->request.head.method, "HEAD");
	int err = body_begin(&response->body, &response->head,
			     has_none ? FRAMING_NONE : FRAMING_CLOSE);

	if (err < 0)
		return err;
	response->framing = response->body.framing;
	if (has_none) {
		response->body = (struct body){ .length = response->body.length, .is_done = true };
		if (response->framing == FRAMING_CHUNKS || status == HTTP_STATUS_NO_CONTENT)
			response->framing = FRAMING_NONE;
	}
	if (exchange->connection->is_scrubbed && !response->body.is_done)
		err = plan_scrubbing(exchange);
	if (response->framing == FRAMING_CHUNKS && exchange->request.head.is_old)
		response->framing = FRAMING_CLOSE;
	return err;
}

bool response_accept(struct exchange *exchange)
{
	struct response *response = &exchange->response;

	exchange_record(exchange, response->head.status);
	response->keeps_alive = head_keeps_alive(&response->head);
	if (plan_body(exchange) < 0)
		return give_up(exchange);
	head_drop_hop_headers(&response->head);
	if (response->stage != RESPONSE_COLLECTED)
		write_head(exchange, response->body.length);
	return forward_resume(exchange);
}

static bool switch_protocols(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	struct head *head = &exchange->response.head;
	struct text value;

	exchange_record(exchange, head->status);
	if (!exchange->request.wants_websocket || head_find(head, "upgrade", &value) != 1 ||
	    !is_word(value, "websocket")) {
		failure_set("it switches to a protocol that was not asked for");
		return give_up(exchange);
	}
	if (connection->is_scrubbed && head_find(head, "sec-websocket-extensions", &value)) {
		failure_set("it uses a WebSocket extension that was not asked for");
		return give_up(exchange);
	}
	head_drop_hop_headers(head);
	compose_response(head, connection->is_scrubbed, &connection->client.output);
	compose_upgrade(&connection->client.output);
	response_free(exchange);
	if (connection->is_scrubbed)
		connection->scrubber = scrubber_new(SCRUB_WEBSOCKET);
	return splice_begin(connection);
}

static bool pass_interim_head(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	struct head *head = &exchange->response.head;

	if (head->status == HTTP_STATUS_CONTINUE)
		exchange->request.expects_continue = false;
	if (!exchange->request.head.is_old) {
		head_drop_hop_headers(head);
		compose_response(head, connection->is_scrubbed, &connection->client.output);
		buffer_add(&connection->client.output, text_of("\r\n"));
	}
	head_free(head);
	return true;
}

static bool weigh_head(struct exchange *exchange)
{
	const struct stream *server = &exchange->connection->server;
	const struct head *head = &exchange->response.head;
	enum staleness staleness = STALE_NOT;

	exchange->response.has_head = true;
	if (exchange->signing)
		staleness = staleness_of(head, exchange->request.head.method, server->input);
	if (staleness == STALE_UNTOLD && !server->ending)
		return false;
	if (staleness == STALE_KEY || head->status == HTTP_STATUS_UNAUTHORIZED)
		return forward_refresh(exchange);
	return response_accept(exchange);
}

static bool read_head(struct exchange *exchange)
{
	struct stream *server = &exchange->connection->server;
	struct response *response = &exchange->response;
	int result;

	if (!stream_has_room(&exchange->connection->client))
		return false;
	if (response->has_head)
		return weigh_head(exchange);
	response->has_begun |= server->input.size > 0;
	result = head_read(&response->head, HEAD_RESPONSE, &server->input);
	if (result < 0)
		return give_up(exchange);
	if (result == 0)
		return server->ending && forward_recover(exchange);
	if (response->head.status == HTTP_STATUS_SWITCHING_PROTOCOLS)
		return switch_protocols(exchange);
	if (response->head.status < HTTP_STATUS_OK)
		return pass_interim_head(exchange);
	return weigh_head(exchange);
}

static bool broke_off(struct exchange *exchange)
{
	failure_set("it broke off within its body (%s)",
		    exchange->connection->server.fault ?: "the server closed the connection");
	return give_up(exchange);
}

/* A short body is scrubbed whole, so that it can be given its new length. */
static bool collect_body(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	struct response *response = &exchange->response;
	struct stream *server = &connection->server;
	struct text content;

	(void)body_peek(&response->body, &server->input, &content);
	body_take(&response->body, &server->input, content.size);
	if (!response->body.is_done || response->collected.size) {
		buffer_add(&response->collected, content);
		content = buffer_text(&response->collected);
	}
	if (!response->body.is_done)
		return server->ending && broke_off(exchange);
	scrubbed.size = 0;
	scrub_text(content, &scrubbed);
	if (exchange->signing && !text_equal(content, buffer_text(&scrubbed)))
		head_drop(&response->head, DYNAMODB_CHECKSUM);
	stop_collecting(response);
	write_head(exchange, scrubbed.size);
	buffer_add(&connection->client.output, buffer_text(&scrubbed));
	response->stage = RESPONSE_DONE;
	return true;
}

/* Returns how much of the content it has passed on. */
static ssize_t pass_content(struct exchange *exchange, struct text content)
{
	struct connection *connection = exchange->connection;
	struct text rest = { 0 }, passed = content;

	if (connection->scrubber) {
		int err;

		rest = content;
		scrubbed.size = 0;
		err = scrubber_feed(connection->scrubber, &rest, &scrubbed);
		if (err < 0)
			return err;
		passed = buffer_text(&scrubbed);
	}
	body_write(exchange->response.framing, passed, &connection->client.output);
	return (ssize_t)(content.size - rest.size);
}

static bool end_body(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	struct response *response = &exchange->response;
	struct buffer *out = &connection->client.output;
	/* Many servers end TLS so, and a cut looks the same. The client gets to see it, and judge.
	 */
	bool is_ragged = !response->body.is_done && connection->server.ending == ENDING_RAGGED;

	scrubbed.size = 0;
	if (connection->scrubber && scrubber_finish(connection->scrubber, &scrubbed) < 0)
		return give_up(exchange);
	if (is_ragged && scrubbed.size > HARMLESS_TAIL)
		return broke_off(exchange);
	body_write(response->framing, buffer_text(&scrubbed), out);
	if (is_ragged)
		return connection_end(connection, ENDING_RAGGED);
	if (response->framing == FRAMING_CHUNKS) {
		head_drop_hop_headers(&response->body.trailers);
		compose_response_end(&response->body, connection->is_scrubbed, out);
	}
	response->stage = RESPONSE_DONE;
	return true;
}

static bool stream_body(struct exchange *exchange)
{
	struct stream *server = &exchange->connection->server;
	struct body *body = &exchange->response.body;

	for (;;) {
		struct text content;
		ssize_t passed;

		if (body_peek(body, &server->input, &content) < 0)
			return give_up(exchange);
		if (!content.size)
			break;
		if (!stream_has_room(&exchange->connection->client))
			return false;
		passed = pass_content(exchange, content);
		if (passed < 0)
			return give_up(exchange);
		body_take(body, &server->input, (size_t)passed);
	}
	if (body->is_done)
		return end_body(exchange);
	if (!server->ending)
		return false;
	if (body->framing == FRAMING_CLOSE && server->ending != ENDING_BROKEN)
		return end_body(exchange);
	return broke_off(exchange);
}

static bool conclude(struct exchange *exchange)
{
	const struct response *response = &exchange->response;
	struct stream *server = &exchange->connection->server;
	bool is_delivered = exchange->is_sent && !server->output.size;

	/* A server that has agreed early still gets the rest of the body. */
	if (!is_delivered && response->head.status < HTTP_STATUS_MULTIPLE_CHOICES &&
	    !server->is_leaving && !server->is_deaf && !server->is_finished) {
		if (response->framing == FRAMING_CLOSE)
			stream_finish(&exchange->connection->client, ENDING_CLEAN);
		return false;
	}
	if (!is_delivered)
		stream_reset(server);
	else if (!response->keeps_alive || exchange->has_passed_end ||
		 exchange->request.has_odd_body)
		stream_close(server);
	return exchange_finish(exchange);
}

bool response_step(struct exchange *exchange)
{
	static bool (*const steps[])(struct exchange *) = {
		[RESPONSE_AWAITED] = read_head,
		[RESPONSE_COLLECTED] = collect_body,
		[RESPONSE_STREAMED] = stream_body,
		[RESPONSE_DONE] = conclude,
	};

	return steps[exchange->response.stage](exchange);
}
