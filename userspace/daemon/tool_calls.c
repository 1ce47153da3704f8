#include "daemon/tool_calls.h"

#include "base/error.h"
#include "base/message.h"
#include "client/client.h"
#include "journal/mask.h"
#include "query/describe.h"

typedef Reins__Internal__Refusals__Refusal Refusal;

enum {
	MAX_OPEN = 16, /* the oldest is then forgotten */
	MAX_LISTED = 10,
	MAX_LISTED_OF_RULE = 3, /* so that one rule's flood does not hide another's reason */
	MAX_ACTION = 300,
	MAX_RULE = 200,
	MAX_REASON = 1000,
	PLACES = 8192,
};

struct tool_call {
	char *id, *subject;
	Refusals *refusals;
	/* A later call has ended first. Perhaps this one was declined, and will never be ended. */
	bool is_overtaken;
};

struct tool_calls {
	struct tool_call open[MAX_OPEN]; /* oldest first */
	size_t count;
};

/* The processes that tool calls began, by pid. One that loses its place belongs to none. */
static struct offspring {
	struct process_id process;
	char id[MAX_TOOL_CALL + 1];
} offspring[PLACES];

static void close_call(struct tool_calls *calls, struct tool_call *call)
{
	free(call->id);
	free(call->subject);
	message_free(call->refusals);
	calls->count--;
	memmove(call, call + 1, (size_t)(calls->open + calls->count - call) * sizeof(*call));
}

static struct tool_call *find_call(struct tool_calls *calls, const char *id)
{
	for (size_t i = 0; calls && i < calls->count; i++)
		if (strcmp(calls->open[i].id, id) == 0)
			return &calls->open[i];
	return NULL;
}

void tool_call_begin(struct tool_calls **calls, const char *id, const char *subject)
{
	struct tool_calls *own = *calls ?: xcalloc(1, sizeof(*own));
	struct tool_call *earlier = find_call(own, id);

	if (earlier || own->count == MAX_OPEN)
		close_call(own, earlier ?: own->open);
	own->open[own->count++] = (struct tool_call){
		.id = xstrdup(id),
		.subject = xstrdup(subject),
		.refusals = message_copy(&(Refusals)REINS__INTERNAL__REFUSALS__INIT),
	};
	*calls = own;
}

int tool_call_end(struct tool_calls *calls, const char *id, Refusals **out)
{
	struct tool_call *call = find_call(calls, id);

	if (!call)
		return fail(-ENOENT, "the daemon did not see this tool call begin; `reins log "
				     "--verdict deny,kill` shows what was refused");
	for (struct tool_call *earlier = calls->open; earlier < call; earlier++)
		earlier->is_overtaken = true;
	*out = take_ptr(&call->refusals);
	close_call(calls, call);
	return 0;
}

void tool_calls_free(struct tool_calls *calls)
{
	while (calls && calls->count)
		close_call(calls, calls->open);
	free(calls);
}

bool tool_calls_overlap(const struct tool_calls *calls)
{
	size_t under_way = 0;

	for (size_t i = 0; calls && i < calls->count; i++)
		under_way += !calls->open[i].is_overtaken;
	return under_way > 1;
}

static bool is_about(const struct event *event, struct text subject)
{
	if (event->op == REINS__V1__OP__OP_EXEC)
		return event->argv.size &&
		       memmem(event->argv.bytes, event->argv.size, subject.bytes, subject.size);
	return event->path.size && text_equal(last_name(event->path), subject);
}

/* The only call under way, or among several the one whose subject fits best. NULL if in doubt. */
static const char *guess_call(const struct tool_calls *calls, const struct event *event)
{
	const char *any = NULL, *fittest = NULL;
	size_t under_way = 0, fit = 0;

	for (size_t i = 0; i < calls->count; i++) {
		const struct tool_call *call = &calls->open[i];
		struct text subject = text_of(call->subject);

		if (call->is_overtaken)
			continue;
		under_way++;
		any = call->id;
		if (subject.size && subject.size >= fit && is_about(event, subject)) {
			fittest = subject.size > fit ? call->id : NULL;
			fit = subject.size;
		}
	}
	return under_way == 1 ? any : fittest;
}

static const char *call_that_began(struct process_id process)
{
	const struct offspring *known = &offspring[process.pid % PLACES];

	return process.pid && process_id_equal(known->process, process) ? known->id : NULL;
}

static const char *attribute(const struct tool_calls *calls, const struct event *event)
{
	struct offspring *place = &offspring[event->actor.process.pid % PLACES];
	bool is_fork = event->op == REINS__V1__OP__OP_FORK;
	const char *id = call_that_began(is_fork ? event->actor.parent : event->actor.process);

	id = id ?: guess_call(calls, event);
	if (id && (is_fork || event->op == REINS__V1__OP__OP_EXEC)) {
		place->process = event->actor.process;
		memmove(place->id, id, strlen(id) + 1);
	}
	return id;
}

static char *shorten(struct text text, int limit)
{
	if (text.size <= (size_t)limit)
		return text_to_string(text);
	return xasprintf("%.*s...", limit, text.bytes);
}

/* This goes to the model, so it has no more of an action's secrets than the journal has. */
static char *describe_action(struct event event)
{
	_cleanup_(buffer_free) struct buffer masked = { 0 }, action = { 0 };

	mask_event(&event, &masked);
	describe_event(&action, &event);
	return shorten(buffer_text(&action), MAX_ACTION);
}

static void list_refusal(Refusals *refusals, const Refusal *refusal)
{
	size_t of_rule = 0;

	for (size_t i = 0; i < refusals->n_list; i++) {
		Refusal *listed = refusals->list[i];

		if (strcmp(listed->rule, refusal->rule) != 0)
			continue;
		if (strcmp(listed->action, refusal->action) == 0) {
			listed->count++;
			return;
		}
		of_rule++;
	}
	if (of_rule == MAX_LISTED_OF_RULE || refusals->n_list == MAX_LISTED)
		refusals->unlisted++;
	else
		array_push(refusals->list, refusals->n_list, (Refusal *)message_copy(refusal));
}

/* Every open call hears of it, since a wrong guess must not keep a reason from the model. */
static void note_refusal(struct tool_calls *calls, const struct event *event)
{
	_cleanup_(freep) char *action = describe_action(*event);
	_cleanup_(freep) char *rule = shorten(event->rule, MAX_RULE);
	_cleanup_(freep) char *because = shorten(event->because, MAX_REASON);
	Refusal refusal = REINS__INTERNAL__REFUSALS__REFUSAL__INIT;

	refusal.action = action;
	refusal.rule = rule;
	refusal.because = because;
	refusal.count = 1;
	for (size_t i = 0; i < calls->count; i++)
		list_refusal(calls->open[i].refusals, &refusal);
}

void tool_calls_see(struct tool_calls *calls, struct event *event)
{
	if (!calls)
		return;
	event->tool_call = text_of(attribute(calls, event));
	if (calls->count && verdict_refuses(event->verdict))
		note_refusal(calls, event);
}
