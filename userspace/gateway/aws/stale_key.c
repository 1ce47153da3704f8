#include "gateway/aws/stale_key.h"

#include <llhttp.h>

#include "policy/spelling.h"

enum {
	TELLING_SIZE = 1024, /* of a body, whose code comes early */
};

static bool is_code(struct text word)
{
	static const char *const codes[] = {
		"ExpiredToken",	      "ExpiredTokenException",
		"RequestExpired",     "TokenRefreshRequired",
		"InvalidToken",	      "InvalidClientTokenId",
		"InvalidAccessKeyId", "UnrecognizedClientException",
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (text_equal(word, text_of(codes[i])))
			return true;
	return false;
}

/* As in <Code>ExpiredToken</Code>, "service#ExpiredTokenException" or ExpiredTokenException:URL. */
static bool names_code(struct text text)
{
	while (text.size)
		if (is_code(text_take_until(&text, "<>\"#:")))
			return true;
	return false;
}

/* Returns whether more may come. */
static bool read_start(const struct head *response, struct text input, struct buffer *out)
{
	_cleanup_(body_free) struct body body = { 0 };
	struct text content;

	if (body_begin(&body, response, FRAMING_CLOSE) < 0)
		return false;
	for (;;) {
		if (body_peek(&body, &input, &content) < 0)
			return false;
		if (!content.size)
			return !body.is_done;
		buffer_add(out, content);
		body_take(&body, &input, content.size);
	}
}

enum staleness staleness_of(const struct head *response, struct text method, struct text input)
{
	_cleanup_(buffer_free) struct buffer start = { 0 };
	struct text type;

	if (response->status != HTTP_STATUS_BAD_REQUEST &&
	    response->status != HTTP_STATUS_FORBIDDEN)
		return STALE_NOT;
	if (head_find(response, "x-amzn-errortype", &type))
		return names_code(type) ? STALE_KEY : STALE_NOT;
	/* It has no body to tell by. S3 answers 400 to an expired token, and 403 to much else. */
	if (is_word(method, "HEAD"))
		return response->status == HTTP_STATUS_BAD_REQUEST ? STALE_KEY : STALE_NOT;
	input = text_take(&input, TELLING_SIZE);
	if (read_start(response, input, &start) && input.size < TELLING_SIZE)
		return STALE_UNTOLD;
	return names_code(buffer_text(&start)) ? STALE_KEY : STALE_NOT;
}
