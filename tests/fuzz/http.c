/*
 * A stream of messages means the same however it is split. What the gateway writes of it is read
 * back as the same messages, by its own reader and by llhttp alone.
 */
#include <llhttp.h>

#include "gateway/compose.h"
#include "support/fuzz.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

/* Input that comes in pieces. */
struct feed {
	struct text input;
	size_t withheld, step;
};

/* What was made of the whole messages of a stream. */
struct reading {
	struct buffer written, content;
	size_t count;
	bool was_refused;
};

static void reading_free(struct reading *reading)
{
	buffer_free(&reading->written);
	buffer_free(&reading->content);
}

static bool feed_more(struct feed *feed)
{
	size_t size = feed->step < feed->withheld ? feed->step : feed->withheld;

	feed->input.size += size;
	feed->withheld -= size;
	return size;
}

/* These return 1, 0 if the input ends first, or an error. */
static int take_head(struct feed *feed, enum head_kind kind, struct head *head)
{
	int result;

	while ((result = head_read(head, kind, &feed->input)) == 0 && feed_more(feed))
		continue;
	return result;
}

static int take_body(struct feed *feed, struct body *body, struct buffer *content)
{
	while (!body->is_done) {
		struct text piece;
		int err = body_peek(body, &feed->input, &piece);

		if (err < 0)
			return err;
		buffer_add(content, piece);
		body_take(body, &feed->input, piece.size);
		if (!piece.size && !body->is_done && !feed_more(feed))
			return 0;
	}
	return 1;
}

static int take_request(struct feed *feed, struct buffer *content, struct buffer *out)
{
	_cleanup_(request_release) struct parsed_request request = { 0 };
	int result = take_head(feed, HEAD_REQUEST, &request.head);

	if (result > 0)
		result = request_interpret(&request, false)
				 ? -1
				 : take_body(feed, &request.body, content);
	if (result <= 0)
		return result;
	/* These would end llhttp's stream, and it knows only some methods. */
	request.wants_websocket = request.has_odd_body = false;
	request.head.method = text_of("OPTIONS");
	compose_request(&request, NULL, false, out);
	body_write(request.body.framing, buffer_text(content), out);
	if (request.body.framing == FRAMING_CHUNKS)
		compose_request_end(&request.body, out);
	return 1;
}

static int take_response(struct feed *feed, struct buffer *content, struct buffer *out)
{
	_cleanup_(head_free) struct head head = { 0 };
	_cleanup_(body_free) struct body body = { 0 };
	int result = take_head(feed, HEAD_RESPONSE, &head);

	if (result > 0)
		result = body_begin(&body, &head, FRAMING_NONE) ?: take_body(feed, &body, content);
	if (result <= 0)
		return result;
	head.status = HTTP_STATUS_OK;
	head_drop_hop_headers(&head);
	head_drop_hop_headers(&body.trailers);
	compose_response(&head, false, out);
	compose_framing(body.framing ?: FRAMING_LENGTH, body.length, out);
	buffer_add(out, text_of("\r\n"));
	body_write(body.framing, buffer_text(content), out);
	if (body.framing == FRAMING_CHUNKS)
		compose_response_end(&body, false, out);
	return 1;
}

static struct reading read_stream(struct text stream, bool is_request, size_t step)
{
	struct feed feed = { { stream.bytes, 0 }, stream.size, step };
	struct reading reading = { 0 };

	for (;;) {
		BUFFER(content);
		int result = (is_request ? take_request : take_response)(&feed, &content,
									 &reading.written);

		reading.was_refused = result < 0;
		if (result <= 0)
			return reading;
		buffer_add(&reading.content, buffer_text(&content));
		reading.count++;
	}
}

static int note_content(llhttp_t *parser, const char *bytes, size_t size)
{
	buffer_append(&((struct reading *)parser->data)->content, bytes, size);
	return 0;
}

static int note_message(llhttp_t *parser)
{
	((struct reading *)parser->data)->count++;
	return 0;
}

static void require_llhttp_agrees(const struct reading *ours, bool is_request)
{
	static const llhttp_settings_t settings = { .on_body = note_content,
						    .on_message_complete = note_message };
	_cleanup_(reading_free) struct reading theirs = { 0 };
	llhttp_t parser;

	llhttp_init(&parser, is_request ? HTTP_REQUEST : HTTP_RESPONSE, &settings);
	parser.data = &theirs;
	require(llhttp_execute(&parser, ours->written.bytes, ours->written.size) == HPE_OK);
	require(theirs.count == ours->count);
	require(text_equal(buffer_text(&theirs.content), buffer_text(&ours->content)));
}

static void require_same(const struct reading *one, const struct reading *other)
{
	require(one->count == other->count);
	require(text_equal(buffer_text(&one->written), buffer_text(&other->written)));
}

/* The first byte chooses the direction and the split. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(reading_free) struct reading whole = { 0 }, split = { 0 }, again = { 0 };
	struct text stream = { (const char *)bytes, size };
	u8 choice = size ? bytes[0] : 0;
	bool is_request = choice & 1;

	text_skip(&stream, size > 0);
	whole = read_stream(stream, is_request, SIZE_MAX);
	split = read_stream(stream, is_request, 1 + choice / 2 % 8);
	require_same(&whole, &split);
	require(whole.was_refused == split.was_refused);
	if (!whole.count)
		return 0;
	require_llhttp_agrees(&whole, is_request);
	again = read_stream(buffer_text(&whole.written), is_request, SIZE_MAX);
	require_same(&whole, &again);
	return 0;
}
