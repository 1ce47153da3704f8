#include "daemon/questions.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/path.h"
#include "daemon/hearings.h"
#include "daemon/loop.h"
#include "daemon/recorder.h"
#include "daemon/rescue.h"
#include "daemon/tickets.h"
#include "daemon/waiters.h"
#include "journal/cursor.h"
#include "kernel/cgroup.h"
#include "kernel/task.h"
#include "policy/approver.h"
#include "portable.h"

enum {
	MAX_OPEN_QUESTIONS = 32, /* of one run */
	MAX_CHAIN = 16,
	MAX_CHAIN_PATH = 256,
};

/* Why reins itself ends a question. */
enum ending {
	ENDING_FLOOD,
	ENDING_WITHDRAWN,
	ENDING_RESTART,
	ENDING_JOURNAL,
	ENDING_RELOAD,
	ENDING_RUN,
	ENDING_DETACH,
};

static const struct {
	const char *because;
	enum verdict verdict; /* for the calls that wait */
	const char *remark;
} endings[] = {
	[ENDING_FLOOD] = { "flood", VERDICT_DENY,
			   "Too many questions of this run are open; wait for their answers." },
	[ENDING_WITHDRAWN] = { "withdrawn", VERDICT_ASK, NULL },
	[ENDING_RESTART] = { "restart", VERDICT_DENY, NULL },
	[ENDING_JOURNAL] = { "the journal cannot be written", VERDICT_DENY,
			     "Nobody can be asked while reins' journal cannot be written." },
	[ENDING_RELOAD] = { "reload", VERDICT_ASK, NULL },
	[ENDING_RUN] = { "run ended", VERDICT_DENY, NULL },
	/* Nothing judges the call when it starts again, and the record must not say otherwise. */
	[ENDING_DETACH] = { "detached", VERDICT_ALLOW, NULL },
};

static struct watch *soon, *later;
static bool has_news; /* that the journal's files lack */
static bool is_open;

void questions_hurry(void)
{
	if (is_open)
		timer_start(soon, 0);
}

static void note_answer(struct run *run, uint64_t seq, struct answer answer)
{
	recorder_note(run->info,
		      (struct event){ .op = REINS__V1__OP__OP_ANSWER,
				      .verdict = answer.allows ? REINS__V1__VERDICT__VERDICT_ALLOW
							       : REINS__V1__VERDICT__VERDICT_DENY,
				      .ask = seq,
				      .by = text_of(answer.by),
				      .because = text_of(answer.because) });
	has_news = true;
	questions_hurry();
}

/* The others keep their order. */
static void question_free(struct question *question)
{
	struct run *run = question->run;
	size_t kept = 0;

	for (size_t i = 0; i < run->question_count; i++)
		if (run->questions[i] != question)
			run->questions[kept++] = run->questions[i];
	run->question_count = kept;
	if (!kept)
		free((void *)take_ptr(&run->questions));
	hearing_cancel(question->hearing);
	message_free(question->details);
	free(question->scope_in_words);
	free(question);
}

static void end(struct run *run, uint64_t seq, enum ending ending)
{
	note_answer(run, seq,
		    (struct answer){ endings[ending].verdict == VERDICT_ALLOW, "reins",
				     endings[ending].because });
	waiters_answer(run, seq, endings[ending].verdict, endings[ending].remark);
}

static void question_end(struct question *question, enum ending ending)
{
	end(question->run, question->seq, ending);
	question_free(question);
}

static void end_all_of(struct run *run, enum ending ending)
{
	while (run->question_count)
		question_end(run->questions[0], ending);
}

static void settle(struct question *question, struct answer answer, const char *remark)
{
	note_answer(question->run, question->seq, answer);
	waiters_answer(question->run, question->seq, answer.allows ? VERDICT_ALLOW : VERDICT_DENY,
		       remark);
	question_free(question);
}

void question_answer(struct question *question, struct answer answer)
{
	bool has_reason = answer.because && *answer.because;
	_cleanup_(freep) char *remark =
		xasprintf("The request was rejected%s%s", has_reason ? ": " : ".",
			  has_reason ? answer.because : "");

	settle(question, answer, answer.allows ? NULL : remark);
}

static void time_out(struct question *question)
{
	_cleanup_(freep) char *remark =
		xasprintf("The request timed out, with no answer in %s.",
			  format_duration(question->seconds * NS_PER_SECOND).text);

	settle(question, (struct answer){ .by = "timeout" }, remark);
}

Question *question_details(const struct question *question)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	question->details->calls = waiters_count(question->run, question->seq);
	question->details->seconds_left =
		now < question->deadline ? (question->deadline - now - 1) / NS_PER_SECOND + 1 : 0;
	return question->details;
}

static bool is_in_run(const struct run *run, pid_t pid)
{
	_cleanup_(freep) char *cgroup = NULL;

	return cgroup_of_process(pid, &cgroup) == 0 && path_beneath(cgroup, run_place(run));
}

/* By the programs' files: a process can make its command line say anything. */
static void add_chain(Question *details, const struct run *run, pid_t pid, unsigned room)
{
	Reins__Internal__Question__Process process = REINS__INTERNAL__QUESTION__PROCESS__INIT;
	_cleanup_(freep) char *program = NULL;
	struct task task;

	if (!room || !is_in_run(run, pid) || task_read(pid, &task) < 0 ||
	    task_program(pid, &program) < 0)
		return;
	add_chain(details, run, task.parent, room - 1);
	if (strlen(program) > MAX_CHAIN_PATH)
		memcpy(program + MAX_CHAIN_PATH - strlen("..."), "...", sizeof("..."));
	process.pid = (uint32_t)pid;
	process.exe = program;
	array_push(details->chain, details->n_chain, message_copy(&process));
}

static bool have_same_layers(const struct policy *one, const struct policy *other)
{
	return one && other && strcmp(one->live->digest, other->live->digest) == 0;
}

static void take_terms(struct question *question, const struct record *head, bool is_shared)
{
	const struct policy *policy = policy_find(head->policy);
	const Layer *layer;
	size_t rule = head->rule;

	question->seconds = DEFAULT_ASK_SECONDS;
	if (!policy || rule >= policy->rule_count)
		return;
	while (rule >= (layer = policy->live->layers[question->layer])->n_rules) {
		rule -= layer->n_rules;
		question->layer++;
	}
	question->seconds = layer->ask_timeout ?: DEFAULT_ASK_SECONDS;
	if (layer->approver && is_shared)
		question->details->passed = xstrdup("other rules ask about this too");
	else if (layer->approver)
		question->details->is_with_approver =
			have_same_layers(policy, question->run->policy);
}

/* Calls share a question only if whoever answers would see the same program and labels. */
static u64 likeness(const struct record *head, const struct hold *hold, const struct event *event)
{
	u64 digest = digest_mix(hold->key.digest, head->actor.program);

	for (size_t i = 0; i < event->labels.size; i++)
		digest = digest_mix(digest, (u8)event->labels.bytes[i]);
	return digest;
}

static void question_open(struct run *run, const struct record *head, const struct hold *hold,
			  const struct event *event)
{
	struct question *question = xcalloc(1, sizeof(*question));
	Question details = REINS__INTERNAL__QUESTION__INIT;

	details.seq = event->seq;
	details.run = run->info->id;
	*question = (struct question){ .seq = event->seq,
				       .run = run,
				       .digest = likeness(head, hold, event),
				       .scope = hold->scope,
				       .scope_in_words = question_scope(event),
				       .details = message_copy(&details) };
	take_terms(question, head, hold->is_shared);
	question->deadline = deadline_in(question->seconds);
	add_chain(question->details, run, (pid_t)head->actor.pid, MAX_CHAIN);
	array_push(run->questions, run->question_count, question);
	keeper_ensure();
}

static bool read_hold(const struct ring_record *record, struct hold *out)
{
	if (record->fields[FIELD_HOLD].size)
		memcpy(out, record->fields[FIELD_HOLD].bytes, sizeof(*out));
	return record->fields[FIELD_HOLD].size;
}

static void add_remark(struct run *run, struct event *event)
{
	static struct buffer reason;
	_cleanup_(freep) char *remark =
		waiter_arrive(run, (pid_t)event->actor.process.pid, event->ask);

	if (!remark || !verdict_refuses(event->verdict))
		return;
	reason.size = 0;
	buffer_add(&reason, event->because);
	buffer_printf(&reason, "%s%s", reason.size ? " " : "", remark);
	event->because = buffer_text(&reason);
}

void questions_annotate(struct run *run, const struct ring_record *record, struct event *event)
{
	struct hold hold;

	if (!read_hold(record, &hold)) {
		if (event->ask)
			add_remark(run, event);
		return;
	}
	/* Two equal requests are two mails, so each has its own question. */
	for (size_t i = 0; i < run->question_count && !op_is_gateways(record->head->op); i++)
		if (run->questions[i]->digest == likeness(record->head, &hold, event))
			event->ask = run->questions[i]->seq;
}

void questions_take(struct run *run, const struct ring_record *record, const struct event *event)
{
	u64 *oldest = &reinsd.kernel.contexts->oldest_question;
	struct hold hold;

	if (!read_hold(record, &hold))
		return;
	*oldest = *oldest ?: event->seq;
	has_news = true;
	questions_hurry();
	if (op_is_gateways(record->head->op))
		waiter_add_request(run, hold.key.task, event->seq);
	else
		waiter_add(run, &hold.key, (pid_t)record->head->actor.pid,
			   event->ask ?: event->seq);
	if (event->ask)
		return;
	if (!is_open)
		end(run, event->seq, ENDING_RESTART);
	else if (run->question_count == MAX_OPEN_QUESTIONS)
		end(run, event->seq, ENDING_FLOOD);
	else
		question_open(run, record->head, &hold, event);
}

static uint64_t earlier(uint64_t one, uint64_t other)
{
	return one < other ? one : other;
}

/* Returns when to look at the run again. */
static uint64_t serve_run(struct run *run, unsigned how)
{
	uint64_t next = waiters_tend(run, how);

	for (size_t i = 0; i < run->question_count;) {
		struct question *question = run->questions[i];

		if (!waiters_count(run, question->seq)) {
			question_end(question, ENDING_WITHDRAWN);
		} else if (has_passed(question->deadline)) {
			time_out(question);
		} else {
			if (question->details->is_with_approver && !question->hearing)
				hearing_begin(question);
			next = earlier(next, question->deadline);
			i++;
		}
	}
	return next;
}

static void mark_oldest_question(void)
{
	uint64_t oldest = NEVER;

	for (size_t i = 0; i < runs.count; i++)
		if (runs.list[i]->question_count)
			oldest = earlier(oldest, runs.list[i]->questions[0]->seq);
	reinsd.kernel.contexts->oldest_question = oldest == NEVER ? 0 : oldest;
}

/* The journal comes first, so that no call goes on with an answer that a crash could lose. */
static int serve(unsigned how)
{
	int err = has_news || how & TEND_ALL ? recorder_flush() : 0;
	uint64_t next = NEVER, now;

	has_news = false;
	if (!recorder_totals()->problem)
		mark_oldest_question();
	for (size_t i = 0; i < runs.count; i++)
		next = earlier(next, serve_run(runs.list[i], how | (err ? TEND_UNRECORDED : 0)));
	now = clock_ns(CLOCK_MONOTONIC);
	if (next != NEVER)
		timer_set(later, next > now ? (next - now) / NS_PER_MS + 1 : 0);
	return err;
}

static void on_time(void)
{
	(void)serve(0); /* the recorder says what fails */
}

int questions_update(void)
{
	return later ? serve(TEND_ALL) : 0;
}

static void set_answerer(pid_t pid)
{
	__atomic_store_n(&reinsd.kernel.contexts->answerer, (u32)pid, __ATOMIC_SEQ_CST);
}

void questions_follow_journal(bool is_writable)
{
	if (!is_open)
		return;
	set_answerer(is_writable ? getpid() : 0);
	if (is_writable)
		return;
	for (size_t i = 0; i < runs.count; i++)
		end_all_of(runs.list[i], ENDING_JOURNAL);
	tickets_continue_all();
}

void questions_follow_policy(struct run *run, const struct policy *policy)
{
	for (size_t i = 0; policy && i < policy->rule_count; i++)
		if (policy->rules[i]->verdict == VERDICT_ASK)
			keeper_ensure();
	if (!have_same_layers(run->policy, policy))
		end_all_of(run, ENDING_RELOAD);
}

void questions_end_run(struct run *run, bool is_detached)
{
	if (is_detached)
		(void)waiters_tend(run, TEND_ALL);
	while (run->question_count)
		question_end(run->questions[0],
			     is_detached && waiters_count(run, run->questions[0]->seq)
				     ? ENDING_DETACH
				     : ENDING_RUN);
	waiters_forget(run);
}

struct unanswered {
	uint64_t seq;
	struct run *run;
};

static void follow_event(const struct event *event, struct unanswered **list, size_t *count)
{
	struct run *run = run_find(event->actor.run);

	if (run && !run->info->ended && event->verdict == REINS__V1__VERDICT__VERDICT_ASK &&
	    !event->ask)
		array_push(*list, *count, (struct unanswered){ event->seq, run });
	for (size_t i = 0; event->op == REINS__V1__OP__OP_ANSWER && i < *count; i++)
		if ((*list)[i].seq == event->ask)
			(*list)[i] = (*list)[--*count];
}

void questions_close_old(void)
{
	uint64_t from = reinsd.kernel.contexts->oldest_question;
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	_cleanup_(freep) struct unanswered *list = NULL;
	int found = from ? cursor_open(reinsd.state_dir, from, &cursor) : 0;
	const struct event *event;
	size_t count = 0;

	set_answerer(0);
	while (cursor && ((found = cursor_next(cursor, &event)) > 0 || found == -EBADMSG))
		if (found > 0)
			follow_event(event, &list, &count);
	if (found < 0)
		say("some old questions may have no answer in the journal: %s", failure());
	for (size_t i = 0; i < count; i++)
		end(list[i].run, list[i].seq, ENDING_RESTART);
}

void questions_open(void)
{
	tickets_clear();
	(void)recorder_flush(); /* the holds that the last daemon did not hear of */
	for (size_t i = 0; i < runs.count; i++) {
		struct run *run = runs.list[i];

		run_context_of(run)->holds = run->waiter_count;
		run->may_have_tickets = true;
		questions_follow_policy(run, run->policy);
	}
	soon = timer_new(on_time);
	later = timer_new(on_time);
	is_open = true;
	questions_follow_journal(!recorder_totals()->problem);
	questions_hurry();
}

void questions_close(void)
{
	if (!is_open)
		return;
	is_open = false;
	set_answerer(0);
	for (size_t i = 0; i < runs.count; i++)
		end_all_of(runs.list[i], ENDING_RESTART);
	(void)questions_update();
}
