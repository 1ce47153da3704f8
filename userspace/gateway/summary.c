#include "gateway/summary.h"

#include "base/escape.h"
#include "base/format.h"
#include "journal/mask.h"

bool body_summarize(const struct http_request *request, struct buffer *out)
{
	struct text rest = request->body, start = text_take(&rest, MAX_SUMMARY / 2);

	if (!text_is_utf8(start)) {
		buffer_printf(out, "[%s]", format_size(request->body.size).text);
		return false;
	}
	mask_arguments(start, out);
	if (rest.size || request->body_state != BODY_WHOLE)
		buffer_printf(out, " [...]");
	return !rest.size && request->body_state == BODY_WHOLE;
}
