#include "daemon/gateways.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/error.h"
#include "daemon/gateway_launch.h"
#include "daemon/loop.h"
#include "daemon/notes.h"
#include "daemon/quota.h"
#include "daemon/vault.h"
#include "daemon/worker.h"
#include "policy/credential.h"

enum {
	STEADY_SECONDS = 10, /* one that lasted so long is started again at once */
	MAX_BACKOFF_SECONDS = 60,
	TICK_MS = 250, /* only while one waits to start again */
	WORKER_SECONDS = 600,
	REPLIES_SIZE = 4 << 20,
	/* Of one run, at once. */
	MAX_SUPPLIES = 2 * MAX_CREDENTIALS,
	MAX_BRIEFS = 16,
};

struct gateway {
	struct listeners
		listeners; /* they outlast its processes, and queue connections meanwhile */
	pid_t process;	   /* 0 if it has none */
	int replies;
	struct notes_reader *notes;
	uint64_t started;
	uint64_t deadline; /* to start a process, or 0 */
	unsigned backoff;  /* seconds */
	char *problem;
};

/* What a child process is to write to the gateway. */
struct delivery {
	uint32_t run;
	uid_t payer; /* whose limit it counts against; root has none */
	int pipe;
	struct note_head wish;
};

static struct delivery **deliveries; /* they can outlast their runs */
static size_t delivery_count;
static struct watch *tick_timer;

static void publish_ports(const struct run *run, const struct listeners *listeners)
{
	struct run_context *context = run_context_of(run);

	__atomic_store_n(&context->gateway_port, listeners->port, __ATOMIC_SEQ_CST);
	__atomic_store_n(&context->gateway_port6, listeners->port6, __ATOMIC_SEQ_CST);
}

static void send_reply(const struct gateway *gateway, const struct reply *reply,
		       const int *descriptors, size_t count)
{
	const struct text bytes = { (const char *)reply,
				    offsetof(struct reply, remark) + strlen(reply->remark) };

	if (gateway->process &&
	    send_with_descriptors(gateway->replies, bytes, descriptors, count) < 0)
		kill(gateway->process, SIGKILL);
}

void gateway_reply(const struct run *run, u64 id, u64 number, enum verdict verdict,
		   const char *remark)
{
	struct reply reply = { .id = id, .number = number, .verdict = verdict };

	(void)snprintf(reply.remark, sizeof(reply.remark), "%s", remark ?: "");
	if (run->gateway && id)
		send_reply(run->gateway, &reply, NULL, 0);
}

static void deliver(void *data)
{
	const struct delivery *delivery = data;
	const struct run *run = run_find(delivery->run);

	if (delivery->wish.id)
		supply_write(run, delivery->wish.number, delivery->wish.type == NOTE_REFETCH,
			     delivery->pipe);
	else
		brief_write(run, delivery->pipe);
}

static void on_delivered(void *data, bool is_late)
{
	_cleanup_(freep) struct delivery *delivery = data;

	(void)is_late;
	for (size_t i = 0; i < delivery_count; i++)
		if (deliveries[i] == delivery)
			deliveries[i] = deliveries[--delivery_count];
}

/* Each is a process of root's, which a user can keep waiting by a slow source, or by SIGSTOP. */
static int check_room(const struct delivery *next)
{
	size_t alike = 0, own = 0, all = 0;

	for (size_t i = 0; i < delivery_count; i++) {
		const struct delivery *other = deliveries[i];

		alike += other->run == next->run && !other->wish.id == !next->wish.id;
		own += other->payer == next->payer;
		all += other->payer != 0;
	}
	if (!next->wish.id && alike >= MAX_BRIEFS)
		return fail(-EBUSY, "it has not read its last %d policies", MAX_BRIEFS);
	if (alike >= MAX_SUPPLIES ||
	    (next->payer && (own >= MAX_USER_DELIVERIES || all >= MAX_ALL_USERS_DELIVERIES)))
		return fail(-EBUSY, "too many credentials are being read at once; try again");
	return 0;
}

/* Returns the pipe's end for the gateway. A wish with no id is for a brief. */
static int start_delivery(const struct run *run, struct note_head wish)
{
	_cleanup_(freep) struct delivery *delivery = xcalloc(1, sizeof(*delivery));
	int ends[2], err;

	*delivery = (struct delivery){ .run = run->info->id,
				       .payer = run->state->owner_steers ? run->info->owner : 0,
				       .wish = wish };
	err = check_room(delivery);
	if (err < 0)
		return err;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno("cannot make a pipe");
	delivery->pipe = ends[1];
	err = worker_start(
		&(struct job){ deliver, on_delivered, delivery, { ends[1] }, WORKER_SECONDS });
	close(ends[1]);
	if (err < 0) {
		close(ends[0]);
		return err;
	}
	array_push(deliveries, delivery_count, take_ptr(&delivery));
	return ends[0];
}

void gateway_supply(struct run *run, const struct note_head *wish, u32 policy)
{
	_cleanup_(closep) int pipe = -1;

	if (!run->gateway->process)
		return;
	/* Another policy may give the number to another credential. */
	if (policy != run->policy->live->id)
		failure_set("the policy was reloaded meanwhile; try again");
	else
		pipe = start_delivery(run, *wish);
	if (pipe < 0) {
		gateway_reply(run, wish->id, 0, VERDICT_DENY, failure());
		return;
	}
	send_reply(run->gateway, &(struct reply){ .id = wish->id }, &pipe, 1);
}

static int brief(const struct run *run)
{
	_cleanup_(closep) int tables = policy_open_tables(run->policy);
	_cleanup_(closep) int pipe =
		tables < 0 ? tables : start_delivery(run, (struct note_head){ 0 });

	if (pipe >= 0)
		send_reply(run->gateway, &(struct reply){ 0 }, (int[]){ pipe, tables }, 2);
	return MIN(pipe, 0);
}

static int launch(struct run *run)
{
	struct gateway *gateway = run->gateway;
	_cleanup_(closep) int theirs = -1, notes = -1;
	int ends[2], ledger, err;
	pid_t child;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("cannot make a socket");
	gateway->replies = ends[0];
	theirs = ends[1];
	setsockopt(ends[0], SOL_SOCKET, SO_SNDBUFFORCE, &(int){ REPLIES_SIZE }, sizeof(int));
	ledger = notes_open(run, &gateway->notes, &notes);
	if (ledger < 0)
		return ledger;
	/* After the ledger, which tells of lost requests even if their container is gone. */
	err = gateway->listeners.ipv4 < 0 ? listeners_open(run, &gateway->listeners) : 0;
	if (err < 0)
		return err;
	child = gateway_launch(&(struct launch){ run, &gateway->listeners, theirs, notes, ledger });
	gateway->process = MAX(child, 0);
	return gateway->process ? brief(run) : -ECHILD;
}

/* Once it is killed it sends no more requests, so its pipe holds all that it has begun. */
static void end_process(struct run *run)
{
	struct gateway *gateway = run->gateway;

	if (gateway->process)
		kill(gateway->process, SIGKILL);
	gateway->process = 0;
	closep(&(int){ take_fd(&gateway->replies) });
	notes_close(take_ptr(&gateway->notes));
}

/* Takes the cause from failure(). */
static void back_off(struct run *run)
{
	struct gateway *gateway = run->gateway;
	bool was_steady = has_passed(gateway->started + STEADY_SECONDS * NS_PER_SECOND);
	unsigned seconds = was_steady ? 0 : gateway->backoff;

	free(gateway->problem);
	gateway->problem = xstrdup(failure());
	end_process(run);
	say("the gateway of the run %08x starts again in %u s: %s", run->info->id, seconds,
	    gateway->problem);
	gateway->backoff = MIN(2 * seconds ?: 1, MAX_BACKOFF_SECONDS);
	gateway->deadline = deadline_in(seconds);
	if (seconds)
		publish_ports(run, &NO_LISTENERS);
	timer_set(tick_timer, 0);
	failure_set("the run's gateway cannot start: %s", gateway->problem);
}

static int start(struct run *run)
{
	struct gateway *gateway = run->gateway;
	int err;

	gateway->started = clock_ns(CLOCK_MONOTONIC);
	gateway->deadline = 0;
	err = launch(run);
	if (err < 0)
		back_off(run);
	else
		publish_ports(run, &gateway->listeners);
	return err;
}

static void on_tick(void)
{
	for (size_t i = 0; i < runs.count; i++) {
		const struct gateway *gateway = runs.list[i]->gateway;

		if (gateway && gateway->deadline && has_passed(gateway->deadline))
			(void)start(runs.list[i]); /* it says why not */
		if (gateway && gateway->deadline)
			timer_start(tick_timer, TICK_MS);
	}
}

int gateway_follow(struct run *run)
{
	int err;

	if (!run->policy || !run->policy->live->has_gateway) {
		gateway_stop(run);
		return 0;
	}
	if (!run->gateway) {
		run->gateway = xcalloc(1, sizeof(*run->gateway));
		*run->gateway = (struct gateway){ .listeners = NO_LISTENERS, .replies = -1 };
	}
	if (!run->gateway->process)
		return start(run);
	err = brief(run);
	if (err < 0)
		back_off(run);
	return err;
}

void gateway_stop(struct run *run)
{
	if (!run->gateway)
		return;
	publish_ports(run, &NO_LISTENERS);
	end_process(run);
	listeners_close(&run->gateway->listeners);
	free(run->gateway->problem);
	free(take_ptr(&run->gateway));
}

void gateway_forget(const struct run *run)
{
	ledger_remove(run->info->id);
	vault_remove(run->info->id);
}

const char *gateway_problem(const struct run *run)
{
	return run->gateway && !run->gateway->process ? run->gateway->problem : NULL;
}

void gateways_note_end(pid_t child, int status)
{
	for (size_t i = 0; i < runs.count; i++) {
		struct gateway *gateway = runs.list[i]->gateway;

		if (!gateway || gateway->process != child)
			continue;
		gateway->process = 0;
		if (WIFSIGNALED(status))
			failure_set("it was ended by a signal (%s)", strsignal(WTERMSIG(status)));
		else
			failure_set("it failed; the daemon's log says why");
		back_off(runs.list[i]);
	}
}

void gateways_open(void)
{
	tick_timer = timer_new(on_tick);
	(void)gateway_find_program(); /* whoever needs it is told */
	ledgers_sweep();
	vaults_sweep();
	for (size_t i = 0; i < runs.count; i++) {
		publish_ports(runs.list[i], &NO_LISTENERS);
		(void)gateway_follow(runs.list[i]); /* it says why not */
	}
}

void gateways_close(void)
{
	for (size_t i = 0; i < runs.count; i++)
		gateway_stop(runs.list[i]);
}
