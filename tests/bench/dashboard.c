/*
 * Drives `reins top` on a pseudo-terminal, over a journal of 1,000,000 events and 100 runs, and
 * fails if it is too slow or takes too much memory. docs/performance.md has the method.
 */
#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "support/journal_kit.h"
#include "support/scene.h"

enum {
	EVENTS = 1000000,
	RUNS = 100,
	RATE = 50000,
	FLUSHES_PER_SECOND = 5, /* as the daemon's */
	FIRST_PID = 1000,
	PIDS = 4100000,
	PATIENCE_MS = 60000,

	FIRST_SCREEN_LIMIT_MS = 500,
	KEY_LIMIT_MS = 50,
	MEMORY_LIMIT_MB = 50,
	GROWTH_LIMIT_MB = 2,
};

#define NO_LIMIT 0
#define CLEAR "\033[H\033[2J"

static const char *const views[] = { "Agents", "Activity", "Processes",
				     "Files",  "Denials",  "Approvals" };

/* Plays the next few events of the run whose first process is `agent`, as step `n` of all. */
struct workload {
	const char *title;
	unsigned events_in_step;
	int (*play)(struct scene *scene, unsigned agent, unsigned n);
};

static char *state_dir;
static pid_t dashboard;
static int terminal;
static struct buffer output;
static bool is_past_a_limit;

static int play_command(struct scene *scene, unsigned agent, unsigned n)
{
	unsigned pid = FIRST_PID + n % PIDS;
	int err = scene_play(scene, "%u fork %u", pid, agent)
			  ?: scene_play(scene, "%u exec cc -c src/file-%u.c", pid, n % 500);

	/* Half of the runs go on asking. The first questions of the others grow old. */
	if (!err && agent % 2)
		err = scene_play(scene, "%u delete ./build/file-%u.o ! ask r", pid, n % 499)
			      ?: scene_play(scene, "use %x", agent)
			      ?: scene_play(scene, "answer allow user:dev");
	for (unsigned i = 0; !err && i < (agent % 2 ? 41 : 43); i++)
		err = scene_play(scene, "%u read ./node_modules/package-%u/lib/module-%u.js", pid,
				 n % 100, i);
	if (!err)
		err = scene_play(scene, "%u write ./build/file-%u.o", pid, n % 499);
	if (!err)
		err = scene_play(scene, "%u connect host-%u.example 443", pid, n % 7);
	if (!err)
		err = scene_play(scene, "%u close host-%u.example 443 500 9000", pid, n % 7);
	if (!err)
		err = scene_play(scene, "%u read ~/.ssh/key-%u ! deny ssh-keys Secret.", pid,
				 n % 3);
	return err ?: scene_play(scene, "%u exit 0", pid);
}

/* The worst case: no event has anything in common with another, so each is a row of each view. */
static int play_novelty(struct scene *scene, unsigned agent, unsigned n)
{
	unsigned pid = FIRST_PID + n % PIDS;

	return scene_play(scene, "use %x", agent)
		       ?: scene_play(scene, "%u create ./out/%u/file-%u ! would rule-%u Why.", pid,
				     n / 100000, n, n % 1000);
}

static void check(int result)
{
	if (result < 0)
		errx(2, "%s", failure());
}

static double now_ms(void)
{
	return (double)clock_ns(CLOCK_MONOTONIC) / 1e6;
}

static void start_runs(struct scene *scene)
{
	for (unsigned run = 1; run <= RUNS; run++) {
		check(scene_play(scene, "start %x agent-%u /home/dev/project", run, run));
		check(scene_play(scene, "%u exec node agent.js", run));
		check(scene_play(scene, "%u delete ./oldest ! ask r", run));
	}
}

static void write_events(const struct workload *workload, unsigned first, unsigned count,
			 bool is_paced)
{
	_cleanup_(scene_closep) struct scene *scene = NULL;
	unsigned step = workload->events_in_step;
	double start;

	check(scene_open(state_dir, &scene));
	check(scene_play(scene, "pace %d", 1000000 / RATE));
	if (!first)
		start_runs(scene);
	start = now_ms();
	for (unsigned done = step; done <= count; done += step) {
		unsigned n = (first + done) / step;
		double early_ms;

		check(workload->play(scene, 1 + n % RUNS, n));
		if (done % (RATE / FLUSHES_PER_SECOND))
			continue;
		check(scene_play(scene, "flush"));
		early_ms = start + 1000.0 * done / RATE - now_ms();
		if (is_paced && early_ms > 0)
			usleep((useconds_t)(early_ms * 1000));
	}
}

static pid_t start_writer(const struct workload *workload, unsigned first, unsigned count,
			  bool is_paced)
{
	pid_t pid = fork();

	if (pid < 0)
		err(2, "fork");
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	write_events(workload, first, count, is_paced);
	_exit(0);
}

static bool has_ended(pid_t pid, int options)
{
	int status = 0;
	pid_t ended = waitpid(pid, &status, options);

	if (ended < 0 || status)
		errx(2, "a child process failed, with the wait status %#x", status);
	return ended;
}

/* Leaves in `output` what came before this text, and drops it at the next call. */
static void await(const char *text)
{
	static size_t taken;
	const char *found;

	buffer_append(&output, "", 0);
	output.size -= taken;
	memmove(output.bytes, output.bytes + taken, output.size + 1);
	while (!(found = strstr(output.bytes, text))) {
		struct pollfd ready = { .fd = terminal, .events = POLLIN };
		ssize_t size = poll(&ready, 1, PATIENCE_MS) == 1
				       ? read(terminal, buffer_reserve(&output, BUFSIZ), BUFSIZ)
				       : 0;

		if (size <= 0)
			errx(2, "the dashboard ended, or never showed '%s'", text);
		buffer_commit(&output, (size_t)size);
	}
	taken = (size_t)(found - output.bytes) + strlen(text);
	output.bytes[taken - strlen(text)] = 0;
}

/*
 * A key may change nothing, and the screen changes without one. So Ctrl-L follows it, whose answer
 * is unmistakable and comes after the key's own. Returns the time of both.
 */
static double press(char key)
{
	double start = now_ms();

	if (write(terminal, (char[]){ key, '\f' }, 2) != 2)
		err(2, "cannot type");
	await(CLEAR);
	return now_ms() - start;
}

/* As it is painted from nothing. */
static const char *screen(void)
{
	press('.'); /* which means nothing */
	press('.');
	return output.bytes;
}

static bool is_reading(void)
{
	const char *text = screen(), *footer = strstr(text, "? keys") ?: strstr(text, "Esc clear");

	if (!footer)
		errx(2, "the screen has no footer");
	return strstr(footer, "reading");
}

static void keep_slowest(double *slowest, const char *keys)
{
	for (; *keys; keys++) {
		double time = press(*keys);

		*slowest = time > *slowest ? time : *slowest;
	}
}

/* Moves, pages, folds, opens, pauses and lists the keys, and ends where a view begins. */
static void use_view(size_t view, double *slowest)
{
	const char tab[] = { (char)('1' + view), 0 };

	keep_slowest(slowest, tab);
	keep_slowest(slowest, "jk\006\002Gkhlgjj\r");
	keep_slowest(slowest, tab);
	keep_slowest(slowest, " j ??");
	keep_slowest(slowest, view == 1 ? "F" : "g");
}

/* Shows the view for the first time, or again, and returns how long it was reading. */
static double load_view(size_t view, double *slowest)
{
	double start = now_ms();

	keep_slowest(slowest, (char[]){ (char)('1' + view), 0 });
	while (is_reading()) {
		keep_slowest(slowest, view == 1 ? "kF" : "jk");
		if (now_ms() - start > PATIENCE_MS)
			errx(2, "%s never ends its reading", views[view]);
	}
	return now_ms() - start;
}

static double open_dashboard(const char *run, const char *first_row)
{
	/* This program is BUILD/tests/bench/dashboard. */
	_cleanup_(freep) char *self = realpath("/proc/self/exe", NULL);
	_cleanup_(freep) char *program = xasprintf("%s/../../reins", dirname(self));
	double start = now_ms();

	dashboard =
		forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 50, .ws_col = 200 });
	if (dashboard < 0)
		err(2, "forkpty");
	if (!dashboard) {
		execve(program,
		       (char *[]){ "reins", "top", "--state-dir", state_dir, (char *)run, NULL },
		       (char *[]){ "TERM=xterm-256color", "LC_ALL=C.UTF-8", NULL });
		_exit(127);
	}
	await(first_row);
	return now_ms() - start;
}

static void close_dashboard(void)
{
	if (write(terminal, "q", 1) != 1)
		err(2, "cannot type");
	await("\033[?1049l"); /* leaves the alternate screen */
	has_ended(dashboard, 0);
	close(terminal);
}

static double peak_megabytes(void)
{
	_cleanup_(freep) char *path = xasprintf("/proc/%d/status", dashboard);
	_cleanup_(buffer_free) struct buffer status = { 0 };
	const char *line;

	check(file_read(path, 1 << 16, &status));
	line = strstr(status.bytes, "VmHWM:");
	if (!line)
		errx(2, "%s tells no peak", path);
	return strtod(line + strlen("VmHWM:"), NULL) * 1024 / 1e6;
}

static void report(const char *what, const char *view, double value, const char *unit, int limit)
{
	_cleanup_(freep) char *title = xasprintf("%s%s", what, view);

	printf("  %-48s %7.1f %s", title, value, unit);
	if (limit)
		printf("   limit %d%s", limit, value < limit ? "" : "   PAST THE LIMIT");
	putchar('\n');
	is_past_a_limit |= limit && value >= limit;
}

static double time_to_questions(void)
{
	double start = now_ms();

	open_dashboard(NULL, "Approvals (100)");
	press('6');
	await("./oldest");
	return now_ms() - start;
}

static void measure_at_rest(void)
{
	for (size_t view = 0; view < ARRAY_SIZE(views); view++) {
		double slowest = 0;

		report("complete: ", views[view], load_view(view, &slowest), "ms", NO_LIMIT);
		use_view(view, &slowest);
		/* A filter makes it read again. */
		keep_slowest(&slowest, "/e-7\r");
		load_view(view, &slowest);
		keep_slowest(&slowest, "\033");
		use_view(view, &slowest);
		report("slowest key, loading or not: ", views[view], slowest, "ms", KEY_LIMIT_MS);
	}
}

static void measure_in_flood(pid_t writer)
{
	double slowest[ARRAY_SIZE(views)] = { 0 };
	bool has_seen_rate = false;

	for (size_t view = 0; !has_ended(writer, WNOHANG); view = (view + 1) % ARRAY_SIZE(views)) {
		use_view(view, &slowest[view]);
		has_seen_rate |= strstr(screen(), "50,000 events/s") != NULL;
	}
	if (!has_seen_rate)
		errx(2, "the header never showed the rate of the flood");
	for (size_t view = 0; view < ARRAY_SIZE(views); view++)
		report("slowest key, 50,000 events a second: ", views[view], slowest[view], "ms",
		       KEY_LIMIT_MS);
}

static double peak_after_each_view(void)
{
	for (size_t view = 0; view < ARRAY_SIZE(views); view++)
		load_view(view, &(double){ 0 });
	return peak_megabytes();
}

static double peak_after_writer(pid_t writer)
{
	while (!has_ended(writer, WNOHANG))
		peak_after_each_view();
	return peak_after_each_view();
}

static void remove_journal(void)
{
	void *path = take_ptr(&state_dir);

	if (path && remove_state(&path) < 0)
		warn("cannot remove the state folder");
}

static void measure(const struct workload *workload)
{
	double peak, later_peak;

	printf("dashboard, %s\n", workload->title);
	if (make_state((void **)&state_dir) < 0)
		err(2, "cannot make %s", state_dir);
	has_ended(start_writer(workload, 0, EVENTS, false), 0);
	report("first screen of one run", "", open_dashboard("agent-1", "./"), "ms",
	       FIRST_SCREEN_LIMIT_MS);
	close_dashboard();
	report("first screen of old questions", "", time_to_questions(), "ms",
	       FIRST_SCREEN_LIMIT_MS);
	close_dashboard();
	report("first screen", "", open_dashboard(NULL, "agent-70"), "ms", FIRST_SCREEN_LIMIT_MS);
	measure_at_rest();
	report("peak memory", "", peak_after_each_view(), "MB", MEMORY_LIMIT_MB);
	measure_in_flood(start_writer(workload, EVENTS, EVENTS / 2, true));
	peak = peak_after_writer(start_writer(workload, EVENTS * 3 / 2, EVENTS / 2, false));
	later_peak = peak_after_writer(start_writer(workload, 2 * EVENTS, 2 * EVENTS, false));
	report("peak memory, at 4,000,000 events", "", later_peak, "MB", MEMORY_LIMIT_MB);
	report("its growth since 2,000,000", "", later_peak - peak, "MB", GROWTH_LIMIT_MB);
	close_dashboard();
	remove_journal();
}

int main(void)
{
	static const struct workload workloads[] = {
		{ "commands that read, write, connect and are denied", 50, play_command },
		{ "each event a new process, file and denial", 1, play_novelty },
	};

	setlinebuf(stdout);
	(void)atexit(remove_journal);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		measure(&workloads[i]);
	return is_past_a_limit;
}
