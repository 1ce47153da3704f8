#include "query/question.h"

#include <inttypes.h>

#include "base/error.h"
#include "journal/json.h"
#include "journal/mask.h"
#include "query/describe.h"
#include "query/describe_query.h"

enum {
	MAX_SHOWN_RULE = 256,
};

int question_read(const char *state_dir, uint64_t seq, struct event **out)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	int found = cursor_open(state_dir, seq, &cursor);
	const struct event *event;
	size_t bytes = 0;

	if (found < 0)
		return found;
	cursor_set_last(cursor, seq);
	found = cursor_next(cursor, &event);
	if (found < 0)
		return found;
	if (!found || event->seq != seq)
		return fail(-ENOENT, "the journal no longer has the question %" PRIu64, seq);
	*out = event_copy(event, &bytes);
	return 0;
}

void question_append_json(struct buffer *out, const Question *details, const struct event *event)
{
	size_t brace;

	json_put_number(out, "{\"id\":", details->seq);
	brace = out->size;
	event_append_json(out, event);
	out->bytes[brace] = out->bytes[out->size - 1] = ',';
	json_put_number(out, "\"calls\":", details->calls);
	json_put_number(out, ",\"seconds_left\":", details->seconds_left);
	json_put(out, ",\"chain\":[");
	for (size_t i = 0; i < details->n_chain; i++) {
		json_put_number(out, "{\"pid\":", details->chain[i]->pid);
		json_put(out, ",\"exe\":");
		json_put_string(out, text_of(details->chain[i]->exe));
		json_put(out, "},");
	}
	json_close(out, ']');
	if (details->is_with_approver)
		json_put(out, ",\"with_approver\":true");
	if (*details->passed) {
		json_put(out, ",\"passed\":");
		json_put_string(out, text_of(details->passed));
	}
	json_put(out, "}\n");
}

static void describe_request_scope(struct buffer *out, struct event event)
{
	_cleanup_(buffer_free) struct buffer path = { 0 };

	mask_url(event_url_path(&event), &path);
	event.url = buffer_text(&path);
	describe_request(out, &event);
}

const char *question_latitude(const struct event *event)
{
	switch (event->op) {
	case REINS__V1__OP__OP_EXEC:
		return " with any arguments";
	case REINS__V1__OP__OP_REQUEST:
		return event->aws.size ? " with any parameters" : " with any query and body";
	case REINS__V1__OP__OP_QUERY:
		return " with any constants";
	default:
		return "";
	}
}

char *question_scope(const struct event *event)
{
	const struct event target = { .path = event->path, .to = event->to };
	struct buffer words = { 0 };

	buffer_printf(&words, "rule %.*s, run %08" PRIx32 ", ",
		      (int)(event->rule.size < MAX_SHOWN_RULE ? event->rule.size : MAX_SHOWN_RULE),
		      event->rule.size ? event->rule.bytes : "", event->actor.run);
	if (event->op == REINS__V1__OP__OP_REQUEST) {
		describe_request_scope(&words, *event);
	} else if (event->op == REINS__V1__OP__OP_QUERY) {
		describe_query(&words, event);
	} else if (event->protocol) {
		describe_endpoint(&words, event, NULL);
		/* It is for every protocol, which the last word names. */
		words.size = (size_t)(strrchr(words.bytes, ' ') - words.bytes);
	} else {
		describe_target(&words, &target, NULL);
	}
	buffer_printf(&words, "%s", question_latitude(event));
	return words.bytes;
}
