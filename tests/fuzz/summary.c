/*
 * The input is a Content-Type, then a body on the next line. Its summary keeps within its size, and
 * shows each cut. As a mail's text, or as the field beside `to`, it cannot hide the recipient.
 */
#include "gateway/summary.h"
#include "gateway/base64.h"
#include "gateway/respelling.h"
#include "policy/spelling.h"
#include "support/fuzz.h"
#include "support/scrub_kit.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

static void summarize(struct text type, struct text body, enum body_state state, struct buffer *out)
{
	const struct http_header header = { text_of("Content-Type"), type };
	const struct http_request request = {
		.headers = &header, .header_count = 1, .body = body, .body_state = state
	};
	bool is_whole = body_summarize(&request, out);
	struct text summary = buffer_text(out);

	require(summary.size <= MAX_SUMMARY);
	require(!is_whole || state == BODY_WHOLE);
	require(is_whole || text_holds(summary, '[') || text_contains(summary, text_of("...")));
	for (size_t i = 0; i < summary.size; i++)
		require((u8)summary.bytes[i] >= ' ' || summary.bytes[i] == '\n');
}

static void require_recipient(const char *type, const struct buffer *body, const char *start)
{
	BUFFER(summary);

	summarize(text_of(type), buffer_text(body), BODY_WHOLE, &summary);
	require(text_starts_with(buffer_text(&summary), start));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct text input = { (const char *)bytes, size }, body = input;
	struct text type = text_take_until(&body, "\n");
	BUFFER(summary);
	BUFFER(form);
	BUFFER(mail);
	BUFFER(json);

	summarize(type, body, size % 8 ? BODY_WHOLE : BODY_CUT, &summary);

	buffer_printf(&form, "note=");
	percent_encode(body, &form);
	buffer_printf(&form, "&to=ann%%40x.test");
	summary.size = 0;
	summarize(text_of("application/x-www-form-urlencoded"), buffer_text(&form), BODY_WHOLE,
		  &summary);
	require(text_contains(buffer_text(&summary), text_of("to: ann@x.test")) ||
		text_contains(buffer_text(&summary), text_of(" of them for recipients]")));

	buffer_printf(&mail, "To: ann@x.test\r\nContent-Type: ");
	buffer_add(&mail, input);
	buffer_printf(&json, "{\"raw\":\"");
	base64_encode(buffer_text(&mail), &json);
	buffer_printf(&json, "\"}");
	require_recipient("application/json", &json, "raw.To: ann@x.test");
	return 0;
}
