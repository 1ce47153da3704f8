#include "daemon/waiters.h"

#include <bpf/bpf.h>
#include <signal.h>

#include "base/clock.h"
#include "daemon/gateways.h"
#include "daemon/rescue.h"
#include "daemon/tickets.h"
#include "kernel/task.h"

#define SIGNAL(number) (1ULL << ((number) - 1))

enum {
	WATCH_MS = 500,
	/* Each pause is twice the last, so an unused answer lasts about 13 seconds. */
	FIRST_NUDGE_MS = 50,
	NUDGES = 8,
	LINGER_MS = 1000,
};

enum stage {
	WAITING,
	ANSWERED, /* in the daemon's memory alone */
	TOLD,	  /* its ticket has the answer */
	RELEASED, /* its ticket was removed with no answer */
	SPENT,	  /* its ticket is gone, and its call's record may be on the way */
	OVER,
};

struct waiter {
	struct ticket_key key;
	pid_t pid;
	u64 note; /* of a request, which has neither of those */
	u64 question;
	enum stage stage;
	enum verdict verdict;
	char *remark;
	unsigned nudges;
	uint64_t due;
	struct lifeline lifeline;
};

static void plan(struct waiter *waiter, enum stage stage, unsigned milliseconds)
{
	waiter->stage = stage;
	waiter->due = clock_ns(CLOCK_MONOTONIC) + milliseconds * NS_PER_MS;
}

static void give_back_hold(const struct run *run)
{
	u64 *holds = &run_context_of(run)->holds;

	if (__atomic_load_n(holds, __ATOMIC_SEQ_CST))
		__atomic_fetch_sub(holds, 1, __ATOMIC_SEQ_CST);
}

static void remove_over(struct run *run)
{
	size_t kept = 0;

	for (size_t i = 0; i < run->waiter_count; i++) {
		struct waiter *waiter = &run->waiters[i];

		if (waiter->stage != OVER) {
			run->waiters[kept++] = *waiter;
			continue;
		}
		free(waiter->remark);
		if (waiter->note)
			continue;
		lifeline_untie(&waiter->lifeline);
		give_back_hold(run);
	}
	run->waiter_count = kept;
	if (!kept)
		free(take_ptr(&run->waiters));
}

/* Once its answer is used, the task may have a new ticket under the same key. */
static bool has_ticket(const struct waiter *waiter)
{
	struct ticket ticket;

	return ticket_find(&waiter->key, waiter->pid, &ticket) &&
	       (waiter->stage == TOLD ? ticket.question == waiter->question
				      : ticket.verdict == VERDICT_ASK);
}

static void abandon(struct waiter *waiter)
{
	if (waiter->stage <= TOLD && has_ticket(waiter))
		ticket_remove(&waiter->key);
	waiter->stage = OVER;
}

void waiter_add(struct run *run, const struct ticket_key *key, pid_t pid, u64 question)
{
	struct waiter waiter = { .key = *key, .pid = pid, .question = question };

	/* The record is old, but the process may have been stopped after its ticket went. */
	plan(&waiter, has_ticket(&waiter) ? WAITING : RELEASED, 0);
	for (size_t i = 0; i < run->waiter_count && waiter.stage == WAITING; i++) {
		struct waiter *older = &run->waiters[i];

		if (memcmp(&older->key, key, sizeof(*key)) == 0)
			older->stage = OVER;
		else if (older->key.task == key->task && older->stage == WAITING)
			abandon(older);
	}
	remove_over(run);
	run->may_have_tickets = true;
	waiter.lifeline = lifeline_tie(pid);
	array_push(run->waiters, run->waiter_count, waiter);
}

void waiter_add_request(struct run *run, u64 note, u64 question)
{
	if (note)
		array_push(run->waiters, run->waiter_count,
			   (struct waiter){ .note = note, .question = question, .due = NEVER });
}

void waiters_withdraw_request(struct run *run, u64 note)
{
	for (size_t i = 0; i < run->waiter_count; i++)
		if (run->waiters[i].note && (!note || run->waiters[i].note == note))
			run->waiters[i].stage = OVER;
	remove_over(run);
}

uint32_t waiters_count(const struct run *run, u64 question)
{
	uint32_t count = 0;

	for (size_t i = 0; i < run->waiter_count; i++)
		count += run->waiters[i].question == question && run->waiters[i].stage == WAITING;
	return count;
}

static bool has_waiter(const struct run *run, pid_t pid, enum stage latest)
{
	for (size_t i = 0; i < run->waiter_count; i++)
		if (pid && run->waiters[i].pid == pid && run->waiters[i].stage <= latest)
			return true;
	return false;
}

bool waiters_include(const struct run *run, pid_t pid)
{
	return has_waiter(run, pid, RELEASED);
}

static void answer(struct waiter *waiter, enum verdict verdict, const char *remark)
{
	waiter->verdict = verdict;
	waiter->remark = remark ? xstrdup(remark) : NULL;
	plan(waiter, ANSWERED, 0);
}

void waiters_answer(struct run *run, u64 question, enum verdict verdict, const char *remark)
{
	for (size_t i = 0; i < run->waiter_count; i++)
		if (run->waiters[i].question == question && run->waiters[i].stage == WAITING)
			answer(&run->waiters[i], verdict, remark);
}

char *waiter_arrive(struct run *run, pid_t pid, u64 question)
{
	char *remark = NULL;

	for (size_t i = 0; i < run->waiter_count; i++) {
		struct waiter *waiter = &run->waiters[i];

		if (waiter->pid != pid || waiter->question != question)
			continue;
		if (!remark && waiter->remark)
			remark = xstrdup(waiter->remark);
		if (waiter->stage == SPENT || (waiter->stage == TOLD && !has_ticket(waiter))) {
			waiter->stage = OVER;
			remove_over(run);
			break;
		}
	}
	return remark;
}

/* A stopped process takes no signal. And after a handler the call would only be held again. */
static void watch(const struct run *run, struct waiter *waiter)
{
	uint64_t pending = task_pending_signals(waiter->pid);

	plan(waiter, WAITING, WATCH_MS);
	if (pending & SIGNAL(SIGINT))
		answer(waiter, VERDICT_DENY,
		       "The call was interrupted while it waited for approval.");
	else if (pending & (SIGNAL(SIGTERM) | SIGNAL(SIGHUP) | SIGNAL(SIGQUIT) | SIGNAL(SIGALRM)))
		held_process_continue(run->state->cgroup, waiter->pid);
}

static void tell(const struct run *run, struct waiter *waiter, bool may_allow)
{
	const struct ticket ticket = { .question = waiter->question,
				       .verdict = may_allow ? waiter->verdict : VERDICT_DENY,
				       .pid = (u32)waiter->pid };
	bool is_told =
		ticket.verdict != VERDICT_ASK && has_ticket(waiter) &&
		!bpf_map_update_elem(reinsd.kernel.tickets, &waiter->key, &ticket, BPF_EXIST);

	if (!is_told)
		abandon(waiter);
	plan(waiter, is_told ? TOLD : RELEASED, FIRST_NUDGE_MS);
	held_process_continue(run->state->cgroup, waiter->pid);
}

/*
 * The kernel's SIGSTOP can come after the daemon's SIGCONT, and another thread's hold stops the
 * whole process again. An answer that such a hold keeps from being used does not expire.
 */
static void nudge(const struct run *run, struct waiter *waiter)
{
	if (!has_ticket(waiter)) {
		plan(waiter, SPENT, LINGER_MS);
		return;
	}
	if (has_waiter(run, waiter->pid, WAITING) && waiter->nudges == NUDGES / 2) {
		plan(waiter, TOLD, WATCH_MS);
		return;
	}
	if (waiter->nudges == NUDGES - 1)
		abandon(waiter);
	else
		plan(waiter, TOLD, FIRST_NUDGE_MS << ++waiter->nudges);
	held_process_continue(run->state->cgroup, waiter->pid);
}

static void tend(const struct run *run, struct waiter *waiter, bool may_allow)
{
	_cleanup_(closep) int process = held_process_open(run->state->cgroup, waiter->pid);

	if (process < 0 && waiter->stage == TOLD) {
		abandon(waiter);
		plan(waiter, SPENT, LINGER_MS);
	} else if (process < 0 || waiter->stage == SPENT) {
		abandon(waiter);
	} else if (waiter->stage == WAITING && has_ticket(waiter)) {
		watch(run, waiter);
	} else if (waiter->stage == ANSWERED) {
		tell(run, waiter, may_allow);
	} else if (waiter->stage == TOLD) {
		nudge(run, waiter);
	} else {
		held_process_continue(run->state->cgroup, waiter->pid);
		plan(waiter, SPENT, LINGER_MS);
	}
}

static void tend_request(const struct run *run, struct waiter *waiter, bool may_allow)
{
	if (waiter->stage != ANSWERED)
		return;
	gateway_reply(run, waiter->note, waiter->question,
		      may_allow ? waiter->verdict : VERDICT_DENY, waiter->remark);
	waiter->stage = OVER;
}

uint64_t waiters_tend(struct run *run, unsigned how)
{
	uint64_t next = NEVER;

	for (size_t i = 0; i < run->waiter_count; i++) {
		struct waiter *waiter = &run->waiters[i];

		/* It can use its answer only when the run goes on. */
		if (waiter->stage == TOLD && (run->state->paused || run->throttled)) {
			plan(waiter, TOLD, WATCH_MS);
			if (run->state->paused)
				continue;
		}
		if (waiter->stage == ANSWERED || has_passed(waiter->due) ||
		    (how & TEND_ALL && waiter->stage == WAITING))
			(waiter->note ? tend_request : tend)(run, waiter, !(how & TEND_UNRECORDED));
		if (waiter->stage != OVER && waiter->due < next)
			next = waiter->due;
	}
	remove_over(run);
	return next;
}

void waiters_forget(struct run *run)
{
	for (size_t i = 0; i < run->waiter_count; i++)
		run->waiters[i].stage = OVER;
	if (run->may_have_tickets)
		tickets_clear_run(run);
	remove_over(run);
}
