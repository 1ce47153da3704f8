/* HTTP requests and AWS calls. Their events have no headers and no body. */
#include "policy/aws_trial.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"
#include "policy/sql_query.h"
#include "policy/taken.h"
#include "replay/blanks.h"
#include "replay/hearing.h"

/* A search for the first rule of the request's host that turns on what the event lacks. */
struct search {
	const struct hearing *hearing;
	struct text path; /* if it has blanks */
	const Rule *found;
};

static bool part_is_open(const struct search *search, const Rule *rule, u32 index,
			 enum request_part part)
{
	const struct tables *tables = search->hearing->tables;
	_cleanup_(dictionary_free) struct dictionary states = { 0 };
	_cleanup_(buffer_free) struct buffer path = { 0 };
	uint32_t matches = 0;

	if (part_is_folded(rule, part))
		letters_fold(search->path, &path);
	else
		buffer_add(&path, search->path);
	states_after_blanks(tables, request_part_start(tables, index, part), buffer_text(&path),
			    search->hearing->event->truncated ? 0 : '/', &states);
	for (uint32_t i = 1; i <= states.count; i++)
		matches += state_is_final(tables, state_numbered(&states, i));
	return matches && matches < states.count;
}

static enum fit note_open_rule(void *data, const struct table_rule *row, u32 index)
{
	struct search *search = data;
	const Rule *rule = rule_numbered(search->hearing->policy, index);

	(void)row;
	if (search->found || !rule_is_for_requests(rule))
		return FIT_NOT;
	if (search->path.size ? (rule->n_urls && part_is_open(search, rule, index, PART_URL)) ||
					(rule->n_url_exceptions &&
					 part_is_open(search, rule, index, PART_URL_EXCEPTION))
			      : rule->n_params || rule->n_actions)
		search->found = rule;
	return FIT_NOT;
}

static const Rule *find_open_rule(struct hearing *hearing, const struct http_request *request,
				  struct text path)
{
	struct search search = { hearing, path, NULL };
	struct matcher *matcher = hearing_begin(hearing);

	matcher->port = request->port;
	matcher->request_fits = note_open_rule;
	matcher->request = &search;
	host_judge_named(hearing->tables, matcher, request->host, &request->address, RIGHT_REQUEST);
	matcher->request = NULL;
	return search.found;
}

/* A held request's `truncated` is about the summary of its body. */
static bool url_is_cut(const struct event *event)
{
	return event->truncated && !event->body.size;
}

/* Leaves out the fields that are not as they were sent. Returns whether there were any. */
static bool spell_target(const struct event *event, struct buffer *out)
{
	struct text query = event->url, field;
	bool lacks_fields = url_is_cut(event);
	const char *separator = "?";

	buffer_add(out, text_take(&query, event_url_path(event).size));
	if (!out->size)
		buffer_add(out, text_of("/"));
	if (!text_take(&query, 1).size && url_is_cut(event))
		buffer_add(out, text_of(BLANK));
	while (text_next_part(&query, '&', &field)) {
		if ((event->masked && text_has_blank(field)) ||
		    (url_is_cut(event) && !query.size)) {
			lacks_fields = true;
			continue;
		}
		buffer_add(out, text_of(separator));
		buffer_add(out, field);
		separator = "&";
	}
	return lacks_fields;
}

void hear_request(struct hearing *hearing)
{
	const struct event *event = hearing->event;
	_cleanup_(freep) char *host = text_to_string(event->host);
	_cleanup_(buffer_free) struct buffer target = { 0 };
	bool lacks_fields = spell_target(event, &target);
	bool is_bodiless =
		text_is_word(event->method, "get") || text_is_word(event->method, "head");
	struct text path = { target.bytes, strcspn(target.bytes, "?") };
	struct http_request request = {
		.host = host,
		.has_address = true,
		.port = event->port,
		.method = event->method,
		.target = buffer_text(&target),
		.body_state = is_bodiless && !lacks_fields ? BODY_WHOLE : BODY_UNREAD,
	};
	const Rule *open = NULL;
	int result = REQUEST_JUDGED;

	memcpy(request.address.bytes, event->address, sizeof(event->address));
	if ((event->masked || url_is_cut(event)) && text_has_blank(path))
		open = find_open_rule(hearing, &request, path);
	if (open) {
		hearing_give_up(hearing, open, "a part of the URL's path was masked or shortened");
		return;
	}
	hearing_begin(hearing);
	if (host_taken_for(hearing->policy, host, &request.address, request.port) & TAKEN_FOR_HTTP)
		result = request_judge_recorded(hearing->policy, hearing->matcher, &request,
						event->aws);
	if (result < 0)
		hearing_refuse(hearing, REFUSAL_UNJUDGEABLE);
	if (result != REQUEST_NEEDS_BODY) {
		hearing_consider(hearing, NULL);
		return;
	}
	hearing_give_up(hearing, find_open_rule(hearing, &request, text_of("")),
			lacks_fields ? "a field of the URL was masked or shortened"
				     : "the record lacks the request's body");
}
