/* Reading the body of a request that has been let through, since its hash goes into its head. */
#include <llhttp.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "gateway/exchange.h"

static bool settle(struct exchange *exchange)
{
	struct text body = buffer_text(&exchange->held);
	u16 status = signing_settle_payload(exchange->signing,
					    exchange->request.body.is_done ? &body : NULL);

	return status ? exchange_fail(exchange, status) : forward_prepare(exchange);
}

static bool hold(struct exchange *exchange, struct text content)
{
	if (!bounds_claim(content.size, true))
		return false;
	buffer_add(&exchange->held, content);
	exchange->judged.body.bytes = exchange->held.bytes; /* it may have moved */
	body_take(&exchange->request.body, &exchange->connection->client.input, content.size);
	return true;
}

static bool read_body(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	struct body *body = &exchange->request.body;
	struct text content;
	int err = body_peek(body, &connection->client.input, &content);

	if (err < 0)
		return exchange_fail_to_read(exchange, err);
	if (body->is_done || exchange->held.size + content.size > exchange->signing->body_limit)
		return settle(exchange);
	if (!content.size)
		return connection->client.ending &&
		       exchange_fail_to_read(exchange, fail(-EBADMSG, "it ends within its body"));
	if (!passage_may_go_on(&exchange->passage))
		return connection_end(connection, ENDING_BROKEN);
	if (hold(exchange, content))
		return true;
	failure_set(
		"the bodies that wait to be signed fill the gateway's %s for them; send fewer at once",
		format_size(bounds.held_bytes).text);
	return exchange_fail(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE);
}

static void on_slow_body(struct connection *connection)
{
	failure_set("the gateway must read this body to sign it, and it took more than %s to come",
		    format_duration(bounds.body_time * NS_PER_MS).text);
	exchange_fail(connection->exchange, HTTP_STATUS_REQUEST_TIMEOUT);
}

bool payload_begin(struct exchange *exchange)
{
	static const struct phase reading = { read_body, on_slow_body };
	const struct body *body = &exchange->request.body;
	size_t limit = exchange->signing->body_limit;

	if (body->is_done || !limit || body->length > limit)
		return settle(exchange);
	exchange_invite_body(exchange);
	return connection_enter(exchange->connection, &reading, bounds.body_time);
}
