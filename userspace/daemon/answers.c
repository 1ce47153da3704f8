#include "daemon/answers.h"

#include <inttypes.h>

#include "base/error.h"
#include "daemon/access.h"
#include "daemon/questions.h"
#include "daemon/recorder.h"
#include "daemon/tickets.h"
#include "daemon/waiters.h"

enum {
	PAGE_BYTES = 64 << 10,	     /* well within a socket's buffer */
	MAX_STANDING_APPROVALS = 64, /* of one run */
};

static int compare_seqs(const void *one, const void *other)
{
	uint64_t first = (*(Question *const *)one)->seq, second = (*(Question *const *)other)->seq;

	return (first > second) - (first < second);
}

int serve_pending(const struct call *call)
{
	const Request *request = call->request;
	Response *response = call->response;
	_cleanup_(freep) Question **found = NULL;
	size_t count = 0, size = 0;

	(void)questions_update(); /* with no journal, none is open */
	for (size_t i = 0; i < runs.count; i++) {
		const struct run *run = runs.list[i];

		if (!may_see(call->peer.uid, run->info) ||
		    (request->id && request->id != run->info->id))
			continue;
		response->holds_first = request->id && waiters_include(run, (pid_t)run->info->pid);
		for (size_t k = 0; k < run->question_count; k++)
			if (run->questions[k]->seq > request->question)
				array_push(found, count, question_details(run->questions[k]));
	}
	if (found)
		qsort((void *)found, count, sizeof(*found), compare_seqs);
	for (size_t i = 0; i < count && size < PAGE_BYTES; i++) {
		size += protobuf_c_message_get_packed_size(&found[i]->base);
		array_push(response->questions, response->n_questions, message_copy(found[i]));
	}
	response->has_more = response->n_questions < count;
	return 0;
}

/* To a user, another's question is as one that is not open. */
static int find_question(uid_t uid, uint64_t seq, struct question **out)
{
	for (size_t i = 0; i < runs.count; i++) {
		struct run *run = runs.list[i];

		for (size_t k = 0; may_see(uid, run->info) && k < run->question_count; k++) {
			*out = run->questions[k];
			if ((*out)->seq == seq)
				return run_to_steer(uid, run->info->id, &run);
		}
	}
	return fail(-ESRCH, "no question %" PRIu64 " is open; see `reins pending`", seq);
}

static int approve_always(struct question *question, struct answer answer, Response *response)
{
	_cleanup_(freep) char *because = xasprintf("always: %s", question->scope_in_words);
	const u64 scope = question->scope, seq = question->seq;
	struct run *run = question->run;
	int err;

	if (standing_approvals_count(run) >= MAX_STANDING_APPROVALS)
		return fail(-ENOSPC,
			    "the run has %d standing approvals, which is the limit; approve this "
			    "once, or allow it in the policy and use `reins reload`",
			    MAX_STANDING_APPROVALS);
	response->scope = xstrdup(question->scope_in_words);
	answer.because = because;
	/* In the journal first, as every answer. That may bring more questions of the scope. */
	question_answer(question, answer);
	err = recorder_flush();
	if (!err)
		err = standing_approval_add(run, scope, seq);
	(void)recorder_flush();
	for (size_t i = run->question_count; !err && i-- > 0;)
		if (run->questions[i]->scope == scope)
			question_answer(run->questions[i], answer);
	return err;
}

int serve_answer(const struct call *call)
{
	const Request *request = call->request;
	_cleanup_(freep) char *by = person_name(call->peer.uid);
	const struct answer answer = { request->kind == REINS__INTERNAL__REQUEST__KIND__APPROVE, by,
				       request->because };
	struct question *question;
	int err = questions_update();

	if (err < 0)
		return err;
	if (strlen(request->because) > MAX_ANSWER_REASON)
		return fail(-E2BIG, "a reason has at most %d bytes", MAX_ANSWER_REASON);
	err = find_question(call->peer.uid, request->question, &question);
	if (err < 0)
		return err;
	call->response->id = question->run->info->id;
	if (answer.allows && request->always)
		err = approve_always(question, answer, call->response);
	else
		question_answer(question, answer);
	return err < 0 ? err : questions_update();
}
