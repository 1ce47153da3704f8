#include "daemon/exporters.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "base/places.h"
#include "daemon/daemon.h"
#include "daemon/loop.h"
#include "daemon/recorder.h"
#include "daemon/worker.h"
#include "export/exporter.h"
#include "portable.h"

#define POSITIONS_LOCK RUNTIME_DIR "/exporters.lock"

enum {
	STOP_SECONDS = 4, /* from SIGTERM to SIGKILL */
	MAX_BACKOFF_SECONDS = 60,
	TICK_MS = 250, /* only while one is stopping, or waits to start again */
	CLOSING_TICK_US = 10000,
};

struct exporter {
	char *name;
	const struct destination *destination; /* NULL once the settings have it no more */
	struct exporter_health *health;	       /* NULL until its first start */
	pid_t process;			       /* 0 if it has none */
	uint64_t started;
	uint64_t deadline; /* to kill its process, or else to start one; 0 for none */
	char *crash;	   /* why it has no process */
	uint64_t crashes;
	unsigned backoff; /* seconds */
};

static struct exporter *exporters;
static size_t exporter_count;
static struct watch *tick_timer;

/* The last daemon's exporter may be on its way out. Each name has one byte of the lock file. */
static int await_position(const char *name)
{
	struct flock byte = { .l_type = F_WRLCK, .l_len = 1 };
	int lock = open(POSITIONS_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	u64 hash = 0;

	for (; *name; name++)
		hash = hash_mix(hash, (u8)*name);
	byte.l_start = (off_t)(hash >> 2);
	if (lock < 0 || fcntl(lock, F_OFD_SETLKW, &byte) < 0)
		return fail_errno("cannot lock " POSITIONS_LOCK);
	return 0;
}

/* A file or a socket may be another user's, such as that of the program that reads it. */
static uint32_t capabilities_for(const struct destination *destination)
{
	bool is_local = destination->transport == TRANSPORT_FILE ||
			destination->transport == TRANSPORT_UNIX;

	return is_local ? 1U << CAP_DAC_OVERRIDE : 0;
}

static void work(void *data)
{
	const struct exporter *self = data;
	int err;

	prctl(PR_SET_NAME, "reinsd-export");
	/* Ctrl-C is for the daemon, which has a last checkpoint to write first. */
	setsid();
	err = worker_confine(capabilities_for(self->destination));
	if (!err)
		err = await_position(self->name);
	if (!err)
		err = exporter_run(self->destination, reinsd.state_dir, self->health);
	if (err >= 0)
		return;
	(void)snprintf(self->health->problem, sizeof(self->health->problem), "%s", failure());
	_exit(1);
}

/* Takes the cause from failure(). */
static void back_off(struct exporter *exporter)
{
	bool was_steady = clock_ns(CLOCK_MONOTONIC) - exporter->started >
			  MAX_BACKOFF_SECONDS * NS_PER_SECOND * 2;

	exporter->backoff = was_steady ? 1 : MIN(exporter->backoff * 2 ?: 1, MAX_BACKOFF_SECONDS);
	exporter->deadline = deadline_in(exporter->backoff);
	exporter->crash = xstrdup(failure());
	exporter->crashes++;
	say("the exporter %s starts again in %u s: %s", exporter->name, exporter->backoff,
	    exporter->crash);
}

/* No other child inherits its page of health. */
static pid_t spawn(struct exporter *exporter)
{
	const size_t size = sizeof(*exporter->health);
	void *page = exporter->health
			     ?: mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
				     -1, 0);
	pid_t child;

	if (page == MAP_FAILED || madvise(page, size, MADV_DOFORK) < 0)
		return fail_errno("the daemon cannot map memory");
	exporter->health = page;
	*exporter->health->problem = 0;
	child = worker_spawn(&(struct job){ .work = work, .data = exporter });
	(void)madvise(page, size, MADV_DONTFORK);
	return child;
}

static void start(struct exporter *exporter)
{
	pid_t child;

	free(take_ptr(&exporter->crash));
	exporter->started = clock_ns(CLOCK_MONOTONIC);
	exporter->deadline = 0;
	child = spawn(exporter);
	if (child < 0)
		back_off(exporter);
	else
		exporter->process = child;
}

/* If it still has a destination, it then starts afresh. */
static void stop(struct exporter *exporter)
{
	exporter->backoff = 0;
	if (!exporter->process) {
		exporter->deadline = 0;
	} else if (!exporter->deadline) {
		kill(exporter->process, SIGTERM);
		exporter->deadline = deadline_in(STOP_SECONDS);
	}
}

static void forget_removed(void)
{
	size_t kept = 0;

	for (size_t i = 0; i < exporter_count; i++) {
		struct exporter *exporter = &exporters[i];

		if (exporter->destination || exporter->process) {
			exporters[kept++] = *exporter;
			continue;
		}
		if (exporter->health)
			munmap(exporter->health, sizeof(*exporter->health));
		free(exporter->name);
		free(exporter->crash);
	}
	exporter_count = kept;
}

static void tend(void)
{
	forget_removed();
	for (size_t i = 0; i < exporter_count; i++) {
		struct exporter *exporter = &exporters[i];
		bool is_due = exporter->deadline <= clock_ns(CLOCK_MONOTONIC);

		if (is_due && !exporter->process)
			start(exporter);
		else if (is_due && exporter->deadline)
			kill(exporter->process, SIGKILL);
		if (exporter->deadline)
			timer_start(tick_timer, TICK_MS);
	}
}

static struct exporter *exporter_named(const char *name)
{
	for (size_t i = 0; i < exporter_count; i++)
		if (strcmp(exporters[i].name, name) == 0)
			return &exporters[i];
	array_push(exporters, exporter_count, (struct exporter){ .name = xstrdup(name) });
	return &exporters[exporter_count - 1];
}

void exporters_apply(const struct destination *destinations, size_t count)
{
	tick_timer = tick_timer ?: timer_new(tend);
	for (size_t i = 0; i < exporter_count; i++) {
		struct exporter *exporter = &exporters[i];
		bool is_unchanged = false;

		for (size_t k = 0; exporter->destination && k < count; k++)
			is_unchanged |= destination_equal(exporter->destination, &destinations[k]);
		if (!is_unchanged)
			stop(exporter);
		exporter->destination = NULL;
	}
	for (size_t i = 0; i < count; i++)
		exporter_named(destinations[i].name)->destination = &destinations[i];
	tend();
}

static void note_crash(struct exporter *exporter, int wait_status)
{
	_cleanup_(freep) char *told =
		xstrndup(exporter->health->problem, sizeof(exporter->health->problem));

	if (WIFSIGNALED(wait_status))
		failure_set("its process died of signal %d (%s)", WTERMSIG(wait_status),
			    strsignal(WTERMSIG(wait_status)));
	else if (WEXITSTATUS(wait_status) && *told)
		failure_set("%s", told);
	else
		failure_set("its process ended with status %d", WEXITSTATUS(wait_status));
	back_off(exporter);
}

void exporters_note_end(pid_t child, int wait_status)
{
	for (size_t i = 0; i < exporter_count; i++) {
		struct exporter *exporter = &exporters[i];

		if (exporter->process != child)
			continue;
		exporter->process = 0;
		if (exporter->deadline)
			exporter->deadline = 0;
		else
			note_crash(exporter, wait_status);
		tend();
		return;
	}
}

/* One that is late dies with the daemon. */
void exporters_close(void)
{
	uint64_t deadline = deadline_in(STOP_SECONDS);

	exporters_apply(NULL, 0);
	for (size_t i = 0; i < exporter_count; i++)
		while (waitpid(exporters[i].process, NULL, WNOHANG) == 0 &&
		       clock_ns(CLOCK_MONOTONIC) < deadline)
			usleep(CLOSING_TICK_US);
}

static ExporterStatus *describe(const struct exporter *exporter)
{
	static const struct exporter_health unstarted;
	const struct exporter_health *health = exporter->health ?: &unstarted;
	_cleanup_(freep) char *told = xstrndup(health->problem, sizeof(health->problem));
	_cleanup_(freep) char *last_drop = xstrndup(health->last_drop, sizeof(health->last_drop));
	uint64_t last_seq = recorder_totals()->events, sent_seq = health->sent_seq;
	ExporterStatus status = REINS__INTERNAL__EXPORTER_STATUS__INIT;

	status.name = exporter->name;
	status.problem = exporter->crash ?: told;
	status.crashed = exporter->crash != NULL;
	status.lag = last_seq - MIN(sent_seq, last_seq);
	status.sent = health->events;
	status.dropped = health->dropped;
	status.last_drop = last_drop;
	status.failures = health->failures;
	status.crashes = exporter->crashes;
	status.last_success = health->last_success;
	return message_copy(&status);
}

void exporters_report(Reins__Internal__Status *status)
{
	for (size_t i = 0; i < exporter_count; i++)
		if (exporters[i].destination)
			array_push(status->exporters, status->n_exporters, describe(&exporters[i]));
}
