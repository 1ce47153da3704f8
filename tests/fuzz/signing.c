/*
 * A request that is signed again stays the call that was judged, with one signature, which covers
 * each of AWS's headers. Its signed chunks keep their length, and come out the same in any split.
 */
#include "gateway/aws/signing.h"

#include "aws/call.h"
#include "base/error.h"
#include "gateway/compose.h"
#include "policy/spelling.h"
#include "support/chunk_kit.h"
#include "support/fuzz.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
#define REQUEST(name) _cleanup_(request_release) struct parsed_request name = { 0 }
#define CALL(name) _cleanup_(aws_call_free) struct aws_call name

static struct http_request judged_of(const struct parsed_request *request, struct text body)
{
	return (struct http_request){ .host = request->site.name.text,
				      .method = request->head.method,
				      .target = request->head.target,
				      .headers = request->head.headers,
				      .header_count = request->head.header_count,
				      .body = body,
				      .body_state = BODY_WHOLE };
}

static bool is_listed(struct text names, struct text name)
{
	struct text listed;

	while (text_next_part(&names, ';', &listed))
		if (text_equal_caseless(listed, name))
			return true;
	return false;
}

static void require_signed(const struct http_request *sent, const struct aws_signature *given)
{
	_cleanup_(aws_signature_free) struct aws_signature made = { 0 };

	require(aws_signature_of(sent, &made) == 1 && !made.is_presigned);
	require(text_equal(made.key_id, text_of("REAL")) && made.signature.size == SIGNATURE_SIZE);
	require(text_equal(made.region, given->region) && text_equal(made.service, given->service));
	for (size_t i = 0; i < sent->header_count; i++) {
		struct text name = sent->headers[i].name, rest = name;

		if (is_word(text_take(&rest, strlen("x-amz-")), "x-amz-") || is_word(name, "host"))
			require(is_listed(made.signed_headers, name));
	}
}

static bool has_action(const struct aws_call *call, const struct aws_action *action)
{
	for (size_t i = 0; i < call->action_count; i++)
		if (call->actions[i].service == action->service &&
		    !strcmp(call->actions[i].operation, action->operation))
			return true;
	return false;
}

static void require_same_call(const struct http_request *judged, const struct http_request *sent)
{
	struct text one = judged->target, other = sent->target;
	CALL(before);
	CALL(after);

	aws_call_read(judged, &before);
	aws_call_read(sent, &after);
	require(text_equal(judged->method, sent->method));
	require(text_equal(text_take_until(&one, "?"), text_take_until(&other, "?")));
	for (size_t i = 0; !before.fault && i < after.action_count; i++)
		require(has_action(&before, &after.actions[i]));
}

static void check_head(const struct parsed_request *request, const struct http_request *judged,
		       struct signing *signing)
{
	const struct key_parts key = { text_of("REAL"), text_of("secret"), text_of("token") };
	struct http_request sent;
	struct text input;
	BUFFER(composed);
	BUFFER(head);
	REQUEST(again);
	int result;

	compose_request(request, NULL, true, &composed);
	signing_write_head(signing, buffer_text(&composed), key, &head);
	input = buffer_text(&head);
	result = head_read(&again.head, HEAD_REQUEST, &input);
	if (result == -E2BIG)
		return;
	require(result == 1 && !input.size && !request_interpret(&again, false));
	sent = judged_of(&again, judged->body);
	require_signed(&sent, &signing->given);
	require_same_call(judged, &sent);
}

static void check_chunks(const struct chunks *begun, struct text body)
{
	struct signer first = *begun->signer, second = first;
	struct chunks one = *begun, other = *begun;
	BUFFER(whole);
	BUFFER(split);
	int err;

	one.signer = &first, other.signer = &second;
	err = sign_in_pieces(&one, body, SIZE_MAX, &whole);
	require(sign_in_pieces(&other, body, 1 + body.size % 7, &split) == err);
	require(text_equal(buffer_text(&whole), buffer_text(&split)));
	require(err < 0 ? whole.size <= body.size : whole.size == body.size);
}

/* All that follows the head is the body. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct text input = { (const char *)bytes, size };
	struct http_request judged;
	struct signing *signing;
	REQUEST(request);

	if (head_read(&request.head, HEAD_REQUEST, &input) <= 0 ||
	    request_interpret(&request, false))
		return 0;
	judged = judged_of(&request, input);
	if (signing_begin(&judged, &signing) || !signing)
		return 0;
	if (!signing_settle_payload(signing, &input))
		check_head(&request, &judged, signing);
	if (signing->chunks.signer)
		check_chunks(&signing->chunks, input);
	signing_end(signing);
	return 0;
}
