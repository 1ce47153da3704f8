#include "daemon/hearings.h"

#include <inttypes.h>
#include <sys/socket.h>

#include "base/error.h"
#include "daemon/approver.h"
#include "daemon/worker.h"

enum {
	MAX_RUN_HEARINGS = 4,
	MAX_OWNER_HEARINGS = 16,
	MAX_ALL_USERS_HEARINGS = 64,
};

struct hearing {
	struct question *question; /* NULL once that is over */
	uint32_t run;
	uid_t owner;
	int line, far_end; /* to the child */
};

static struct hearing *hearings[MAX_ALL_USERS_HEARINGS + MAX_OWNER_HEARINGS]; /* and root's */
static size_t hearing_count;

static bool has_room_for(const RunInfo *run)
{
	size_t of_run = 0, of_owner = 0, of_users = 0;

	for (size_t i = 0; i < hearing_count; i++) {
		of_run += hearings[i]->run == run->id;
		of_owner += hearings[i]->owner == run->owner;
		of_users += hearings[i]->owner != 0;
	}
	return of_run < MAX_RUN_HEARINGS && of_owner < MAX_OWNER_HEARINGS &&
	       (!run->owner || of_users < MAX_ALL_USERS_HEARINGS);
}

static void pass_on(struct question *question, const char *why)
{
	question->details->is_with_approver = false;
	question->details->passed = xstrdup(why);
}

static void report_fault(struct question *question, const char *fault)
{
	say("the approver of the run %08x leaves the question %" PRIu64 " to people: %s",
	    question->run->info->id, question->seq, fault);
	pass_on(question, fault);
}

static void take_ruling(struct question *question, int line)
{
	struct ruling ruling;

	question->hearing = NULL;
	if (recv(line, &ruling, sizeof(ruling), MSG_DONTWAIT) != sizeof(ruling))
		report_fault(question, "the process that watched it was killed");
	else if (ruling.kind == RULING_FAULT)
		report_fault(question, ruling.reason);
	else if (ruling.kind == RULING_PASS)
		pass_on(question, *ruling.reason ? ruling.reason : "it gave no reason");
	else
		question_answer(question, (struct answer){ ruling.kind == RULING_ALLOW, "approver",
							   ruling.reason });
}

static void on_end(void *data, bool is_late)
{
	_cleanup_(freep) struct hearing *hearing = data;

	(void)is_late;
	for (size_t i = 0; i < hearing_count; i++)
		if (hearings[i] == hearing)
			hearings[i] = hearings[--hearing_count];
	if (hearing->question)
		take_ruling(hearing->question, hearing->line);
	close(hearing->line);
	questions_hurry();
}

static void hear(void *data)
{
	const struct hearing *hearing = data;
	struct ruling ruling = approver_consult(hearing->question, hearing->far_end);

	(void)send(hearing->far_end, &ruling, sizeof(ruling), MSG_NOSIGNAL);
}

static int start(struct hearing *hearing)
{
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("cannot make a socket");
	hearing->line = ends[0];
	hearing->far_end = ends[1];
	err = worker_start(&(struct job){
		.work = hear, .done = on_end, .data = hearing, .kept = { ends[1] } });
	close(ends[1]);
	if (err < 0)
		close(ends[0]);
	return err;
}

void hearing_begin(struct question *question)
{
	const RunInfo *run = question->run->info;
	_cleanup_(freep) struct hearing *hearing = NULL;

	if (!has_room_for(run))
		return;
	hearing = xcalloc(1, sizeof(*hearing));
	*hearing = (struct hearing){ .question = question, .run = run->id, .owner = run->owner };
	if (start(hearing) < 0)
		report_fault(question, failure());
	else
		question->hearing = hearings[hearing_count++] = take_ptr(&hearing);
}

void hearing_cancel(struct hearing *hearing)
{
	if (!hearing)
		return;
	hearing->question = NULL;
	shutdown(hearing->line, SHUT_WR);
}
