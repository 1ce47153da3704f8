#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <malloc.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "daemon/adoption.h"
#include "daemon/canary.h"
#include "daemon/control.h"
#include "daemon/daemon.h"
#include "daemon/exporters.h"
#include "daemon/gateways.h"
#include "daemon/governed.h"
#include "daemon/history.h"
#include "daemon/lookout.h"
#include "daemon/loop.h"
#include "daemon/questions.h"
#include "daemon/recorder.h"
#include "daemon/refresh.h"
#include "daemon/scrapes.h"
#include "daemon/stores.h"
#include "daemon/supervisor.h"
#include "daemon/unload.h"
#include "daemon/upgrade.h"
#include "kernel/host.h"
#include "settings/paths.h"

enum {
	EXIT_ERROR = 2,
	/* A flood must not starve its own reader. */
	NICENESS = -10,
	/* The daemon that holds the lock may be on its way out. */
	LOCK_TRIES = 100,
	LOCK_WAIT_US = 20000,
	DESCRIPTORS = 1 << 17,
};

static const char help[] =
	"Usage: reinsd [--config FILE] [--state-dir DIR]\n"
	"       reinsd --unload [--force] [--state-dir DIR]\n\n"
	"Loads reins' programs into the kernel, and writes the journal. It stays in the\n"
	"foreground. Rules are enforced while it is away, and it takes the runs back.\n\n"
	"  --config FILE    settings; the default is " SETTINGS_FILE "\n"
	"  --state-dir DIR  the journal's place; the default is " DEFAULT_STATE_DIR "\n"
	"  --unload         record the last events, take reins out of the kernel and out of\n"
	"                   " RUNTIME_DIR ", and exit; the state folder stays. It refuses while a\n"
	"                   daemon is running or runs are alive\n"
	"  --force          with --unload: kill the runs that are alive\n\n"
	"SIGHUP reads the settings again, and applies " HOST_POLICY_FILE " to\n"
	"live runs.\n";

struct daemon reinsd;
static const char *settings_file;
static struct settings settings;
static bool unloads, is_forced;
static int lock = -1;

static int parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "state-dir", required_argument, NULL, 's' },
		{ "unload", no_argument, NULL, 'u' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
		if (option == 'c')
			settings_file = optarg;
		else if (option == 's')
			reinsd.state_dir = optarg;
		else if (option == 'u')
			unloads = true;
		else if (option == 'f')
			is_forced = true;
		else if (option == 'h' || option == 'v')
			exit(fputs(option == 'h' ? help : "reinsd " REINS_VERSION "\n", stdout) <
			     0);
		else
			return fail(-EINVAL, "%s %s; see `reinsd --help`", argv[optind - 1],
				    option == ':' ? "needs a value" : "is no option");
	}
	if (optind < argc)
		return fail(-EINVAL, "%s is no option; see `reinsd --help`", argv[optind]);
	if (is_forced && !unloads)
		return fail(-EINVAL, "--force goes with --unload; see `reinsd --help`");
	/* The last events belong in the last daemon's journal. */
	if (!reinsd.state_dir && unloads)
		reinsd.state_dir = realpath(STATE_LINK, NULL);
	reinsd.state_dir = reinsd.state_dir ?: DEFAULT_STATE_DIR;
	return 0;
}

static int read_settings(struct settings *out)
{
	return settings_load(settings_file ?: SETTINGS_FILE, settings_file != NULL, out);
}

static void guard_exports(void)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };

	message_free(reinsd.guarded.exports);
	reinsd.guarded.exports = settings_list_paths(&settings);
	message_append(&bytes, reinsd.guarded.exports);
	if (file_replace(EXPORT_PATHS_FILE, buffer_text(&bytes), 0600) < 0)
		say("%s", failure());
}

static void apply_settings(void)
{
	if (has_programs())
		reinsd.kernel.shared->wait_on_overflow = settings.wait_on_overflow;
	if (recorder_retain((struct retention){ settings.retention_size, settings.retention_age }))
		say("%s", failure());
	history_limit(settings.user_runs);
	stores_apply(settings.undo);
	guard_exports();
	exporters_apply(settings.destinations, settings.destination_count);
	scrapes_listen(&settings.metrics);
}

/* Returns 1 if it is ours. An unload removes the file, and a lock on that one is worth nothing. */
static int try_lock(void)
{
	_cleanup_(closep) int fd = -1;
	struct stat file;
	int err = directory_ensure(RUNTIME_DIR, 0755);

	if (err < 0)
		return err;
	fd = open(DAEMON_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno("cannot open " DAEMON_LOCK);
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &file) < 0 || !file.st_nlink)
		return 0;
	lock = take_fd(&fd);
	return 1;
}

static int become_the_daemon(void)
{
	if (geteuid() != 0)
		return fail(-EPERM, "only root can %s BPF programs; use sudo",
			    unloads ? "unload" : "load");
	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		int taken = try_lock();

		if (taken)
			return taken < 0 ? taken : 0;
		usleep(LOCK_WAIT_US);
	}
	if (unloads)
		return fail(-EBUSY,
			    "nothing was unloaded, since reinsd is running; end the runs that "
			    "`reins ps` lists, stop it with `systemctl stop reinsd` or by killing "
			    "the pid that `reins status` shows, and try again");
	return fail(-EBUSY, "another reinsd is running; see `reins status`");
}

static int publish_state_dir(void)
{
	reinsd.state_dir = realpath(reinsd.state_dir, NULL);
	unlink(STATE_LINK);
	if (!reinsd.state_dir || symlink(reinsd.state_dir, STATE_LINK) < 0)
		return fail_errno("cannot make the link " STATE_LINK);
	return 0;
}

static int find_own_files(void)
{
	char *program = realpath("/proc/self/exe", NULL);

	reinsd.guarded = (struct guarded){
		.program_dir = program ? dirname(program) : NULL,
		.state_dir = reinsd.state_dir,
		.settings_file = settings_file ? realpath(settings_file, NULL) : SETTINGS_FILE,
	};
	return program ? 0 : fail_errno("cannot find the daemon's own program");
}

/* The kernel's default allows fewer descriptors than one user's runs can need. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	if (limit.rlim_max >= DESCRIPTORS ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ DESCRIPTORS, DESCRIPTORS }) < 0)
		setrlimit(RLIMIT_NOFILE, &limit);
}

/* The host's checks know a cure; what failed may know only a symptom. */
static void note_problem(void)
{
	_cleanup_(freep) char *symptom = xstrdup(failure());

	if (reinsd.problem)
		return;
	reinsd.problem = xstrdup(host_check_all() < 0 ? failure() : symptom);
	say("cannot enforce: %s", reinsd.problem);
}

/* If this build's programs are rejected, an earlier one's still hold their runs. */
static int enter_kernel(void)
{
	int err = runs_find_cgroups();

	if (err < 0)
		return err;
	if (upgrade() < 0)
		note_problem();
	err = kernel_open(&reinsd.kernel);
	if (err < 0)
		governed_thaw(); /* an upgrade may have been killed, and nobody adopts them */
	else
		err = adopt_runs();
	if (!err)
		err = lookout_open();
	return err < 0 ? err : canary_check();
}

static void on_hangup(void)
{
	/* The exporters compare their old destinations with the new. */
	struct settings old = settings;
	int err = read_settings(&settings);

	free(reinsd.settings_problem);
	reinsd.settings_problem = err < 0 ? xstrdup(failure()) : NULL;
	if (err < 0)
		say("the settings stay as they were: %s", failure());
	apply_settings();
	if (!err)
		settings_free(&old);
	reinsd.changes.policy++;
	refresh_next();
}

static void on_child(void)
{
	int status;

	for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
		exporters_note_end(child, status);
		gateways_note_end(child, status);
	}
}

/* The next daemon need not wait for the exporters. */
static void leave(void)
{
	control_close();
	scrapes_listen(&(struct listen_address){ 0 });
	questions_close();
	gateways_close();
	recorder_close();
	close(lock);
	exporters_close();
}

static int serve(void)
{
	int err;

	(void)signal(SIGPIPE, SIG_IGN);
	watch_signal(SIGTERM, loop_stop);
	watch_signal(SIGINT, loop_stop);
	watch_signal(SIGHUP, on_hangup);
	watch_signal(SIGCHLD, on_child);
	if (enter_kernel() < 0)
		note_problem();
	/* Loading read the kernel's types, which are megabytes. */
	malloc_trim(0);
	apply_settings();
	/* The runs that were taken back may be older than these settings. */
	reinsd.changes.guard += settings.destination_count > 0;
	refresh_next();
	setpriority(PRIO_PROCESS, 0, NICENESS);
	supervisor_start();
	err = loop_run();
	leave();
	return err;
}

static int run_daemon(void)
{
	int err = read_settings(&settings);

	if (!err)
		err = become_the_daemon();
	if (!err)
		err = recorder_open();
	if (!err)
		err = publish_state_dir();
	if (!err)
		err = find_own_files();
	if (!err)
		err = control_open();
	return err < 0 ? err : serve();
}

static int run_unload(void)
{
	int err = become_the_daemon();

	(void)signal(SIGPIPE, SIG_IGN);
	if (!err)
		err = find_own_files();
	return err < 0 ? err : unload(is_forced);
}

int main(int argc, char **argv)
{
	int err = parse_options(argc, argv);

	umask(022);
	raise_descriptor_limit();
	if (!err)
		err = unloads ? run_unload() : run_daemon();
	if (err < 0)
		say("%s", failure());
	return err < 0 ? EXIT_ERROR : 0;
}
