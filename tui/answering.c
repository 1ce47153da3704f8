#include "answering.h"

#include <inttypes.h>

#include "dashboard.h"
#include "frame.h"
#include "inbox.h"
#include "liaison.h"
#include "prompt.h"
#include "query/question.h"

static struct {
	uint64_t id;
	uint64_t time; /* another journal may give the id to another question */
	enum reply reply;
} proposal;

static const struct event *proposed_question(void)
{
	const struct kept_question *question = inbox_find(proposal.id);

	if (question && question->held->time == proposal.time &&
	    is_open_in(&roster, question->held))
		return question->held;
	complain("The question %" PRIu64 " is no longer open.", proposal.id);
	return NULL;
}

static int send_reply(const char *because)
{
	bool rejects = proposal.reply == REPLY_REJECT;
	Request request =
		rejects ? REQUEST(REJECT, .because = (char *)because)
			: REQUEST(APPROVE, .always = proposal.reply == REPLY_APPROVE_ALWAYS);

	if (!proposed_question())
		return 0;
	request.question = proposal.id;
	liaison_order(request, "%s the question %" PRIu64 ".", rejects ? "Rejected" : "Approved",
		      proposal.id);
	approvals_move_on(dashboard.tabs[TAB_APPROVALS], proposal.id);
	if (dashboard.view->beneath)
		dashboard_pop();
	return 0;
}

static void send_approval(void)
{
	(void)send_reply("");
}

/* Returns whether all of its action has been on the screen. */
static bool put_on_show(const struct event *held)
{
	if (dashboard.view->kind != &page_view) {
		dashboard.view->follows = false;
		dashboard_push(details_open(held));
	}
	view_advance(dashboard.view);
	frame_paint();
	return details_have_shown_action(dashboard.view);
}

static const char *extent_of(const struct event *held)
{
	return *question_latitude(held) ? question_latitude(held) : " for this target";
}

static void ask_for_consent(const struct event *held)
{
	bool is_seen = put_on_show(held), is_once = proposal.reply == REPLY_APPROVE;
	static char text[80];

	if (proposal.reply == REPLY_REJECT) {
		(void)snprintf(text, sizeof(text),
			       "Reject %" PRIu64 "? Reason, if any: ", proposal.id);
		flushinp(); /* pasted text must not answer */
		prompt_edit(text, "", send_reply);
	} else if (is_seen) {
		(void)snprintf(text, sizeof(text), "Approve %" PRIu64 "%s%s?", proposal.id,
			       is_once ? ", once" : " always,", is_once ? "" : extent_of(held));
		prompt_confirm(text, send_approval);
	} else {
		complain("Page down through the whole action, then press it again.");
	}
}

void answering_begin(const struct event *event, enum reply reply)
{
	const struct kept_question *question;

	if (!event || !event_is_held(event)) {
		complain("Move the cursor to a question first; 6 lists them.");
		return;
	}
	proposal.id = event->ask ?: event->seq;
	proposal.reply = reply;
	question = inbox_find(proposal.id);
	proposal.time = question ? question->held->time : 0;
	event = proposed_question();
	if (event)
		ask_for_consent(event);
}
