#include "daemon/errand.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"
#include "kernel/task.h"
#include "policy/command.h"

enum {
	MAX_OUTPUT = 64 << 10, /* of each stream */
	USUAL_DESCRIPTORS = 1024,
	EXIT_NOT_STARTED = 127,
};

enum watched {
	OUTPUT,
	ERRORS,
	PROCESS,
	LINE,
	WATCHED_COUNT,
};

struct session {
	struct errand *errand;
	int pipes[ERRORS + 1][2];
	pid_t parent, child;
};

static int find_user(uid_t uid, const struct passwd **out)
{
	*out = getpwuid(uid);
	return *out ? 0 : fail(-ENOENT, "the user %u is not in the user database", uid);
}

static int take_groups(const struct principal *who)
{
	const struct passwd *user;

	if (who->group_count) {
		if (setgroups(who->group_count - 1, who->groups + 1) == 0 &&
		    setgid(who->groups[0]) == 0)
			return 0;
	} else if (find_user(who->uid, &user) < 0) {
		return -ENOENT;
	} else if (initgroups(user->pw_name, user->pw_gid) == 0 && setgid(user->pw_gid) == 0) {
		return 0;
	}
	return fail_errno("cannot take the groups of the user %u", who->uid);
}

static int become(const struct principal *who, pid_t parent)
{
	struct rlimit files;
	int err = take_groups(who);

	if (err < 0)
		return err;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur > USUAL_DESCRIPTORS)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ USUAL_DESCRIPTORS, files.rlim_max });
	/* Its memory is the daemon's until it runs a command, which may hold a secret. */
	if (setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }) < 0 || setuid(who->uid) < 0 ||
	    prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
		return fail_errno("cannot become the user %u", who->uid);
	return 0;
}

static int set_environment(const struct errand *errand)
{
	char *const *variables = errand->variables;
	const struct passwd *user;
	int err = find_user(errand->user.uid, &user);

	if (err < 0)
		return err;
	/* They may be the environment itself. Python would import what lies beside a script. */
	environ = NULL;
	err = setenv("PATH", COMMAND_PATH, true) || setenv("LANG", "C.UTF-8", true) ||
	      setenv("HOME", user->pw_dir, true) || setenv("USER", user->pw_name, true) ||
	      setenv("PYTHONSAFEPATH", "1", true);
	for (size_t i = 0; i < errand->variable_count && !err; i++)
		err = putenv(variables[i]);
	return err ? fail_errno("cannot set the environment") : 0;
}

/* It returns only if it fails. */
static int run_command(const struct errand *errand)
{
	char **argv = xcalloc(errand->word_count + 1, sizeof(*argv));
	int err = set_environment(errand);

	if (err < 0)
		return err;
	if (chdir(errand->folder) < 0)
		return fail_errno("cannot enter %s", errand->folder);
	memcpy((void *)argv, (const void *)errand->command, errand->word_count * sizeof(*argv));
	execv(errand->command[0], argv);
	return fail_errno("cannot run %s", argv[0]);
}

static int act(const struct session *session)
{
	const struct errand *errand = session->errand;
	const int streams[] = { errand->input ?: open("/dev/null", O_RDONLY),
				session->pipes[OUTPUT][1], session->pipes[ERRORS][1] };
	int err;

	/* With its owner, /dev/stdout can be opened again. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (streams[fd] < 0 || dup2(streams[fd], fd) < 0 ||
		    ((fd || errand->input) && fchown(fd, errand->user.uid, -1) < 0))
			return fail_errno("cannot connect the command");
	close_range(STDERR_FILENO + 1, ~0U, 0);
	(void)signal(SIGPIPE, SIG_DFL);
	(void)signal(SIGHUP, SIG_DFL);
	setsid();
	err = become(&errand->user, session->parent);
	if (err < 0)
		return err;
	return errand->work ? errand->work(errand->data) : run_command(errand);
}

static void session_close(const struct session *session)
{
	for (enum watched i = OUTPUT; i <= ERRORS; i++) {
		closep(&session->pipes[i][0]);
		closep(&session->pipes[i][1]);
	}
}

static int launch(struct session *session)
{
	for (enum watched i = OUTPUT; i <= ERRORS; i++)
		if (pipe2(session->pipes[i], O_CLOEXEC) < 0 ||
		    fcntl(session->pipes[i][0], F_SETFL, O_NONBLOCK) < 0)
			return fail_errno("cannot make a pipe");
	session->child = fork();
	if (session->child < 0)
		return fail_errno("cannot start a process");
	if (session->child)
		return 0;
	if (act(session) == 0)
		_exit(0);
	(void)fputs(failure(), stderr);
	_exit(EXIT_NOT_STARTED);
}

/* This process has the writing end too, so there is no end of file to watch for. */
static int drain(int fd, struct buffer *printed)
{
	for (ssize_t got; (got = read(fd, buffer_reserve(printed, BUFSIZ), BUFSIZ)) > 0;) {
		buffer_commit(printed, (size_t)got);
		if (printed->size > MAX_OUTPUT)
			return fail(-EFBIG, "it printed more than %d kB", MAX_OUTPUT >> 10);
	}
	buffer_commit(printed, 0);
	return 0;
}

static int await_exit(const struct session *session)
{
	struct errand *errand = session->errand;
	_cleanup_(closep) int process = task_hold(session->child);
	struct pollfd watched[WATCHED_COUNT] = {
		[OUTPUT] = { session->pipes[OUTPUT][0], POLLIN, 0 },
		[ERRORS] = { session->pipes[ERRORS][0], POLLIN, 0 },
		[PROCESS] = { process, POLLIN, 0 },
		[LINE] = { errand->line ?: -1, POLLIN, 0 },
	};
	uint64_t deadline = deadline_in(errand->seconds);
	int err = process < 0 ? process : 0;

	while (!err && !watched[PROCESS].revents) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now >= deadline || watched[LINE].revents)
			return fail(-ETIMEDOUT, "it gave no answer in %s",
				    format_duration(errand->seconds * NS_PER_SECOND).text);
		poll(watched, WATCHED_COUNT, (int)((deadline - now) / NS_PER_MS) + 1);
		err = drain(watched[OUTPUT].fd, &errand->output)
			      ?: drain(watched[ERRORS].fd, &errand->errors);
	}
	return err;
}

int errand_run(struct errand *errand)
{
	_cleanup_(session_close) struct session session = { .errand = errand,
							    .pipes = { { -1, -1 }, { -1, -1 } },
							    .parent = getpid() };
	int err = launch(&session);

	if (err < 0)
		return err;
	err = await_exit(&session);
	/* Until it is waited for, its id can mean no other process or group. */
	kill(session.child, SIGKILL);
	kill(-session.child, SIGKILL);
	if (!err && waitpid(session.child, &errand->status, 0) < 0)
		return fail_errno("cannot wait for it");
	return err;
}

int errand_check(const struct errand *errand, const char *remark)
{
	if (WIFSIGNALED(errand->status))
		return fail(-EIO, "it was killed by signal %d", WTERMSIG(errand->status));
	if (!WEXITSTATUS(errand->status))
		return 0;
	if (errand->work)
		return fail(-EIO, "%s", remark);
	return fail(-EIO, "it exited with status %d%s%.256s", WEXITSTATUS(errand->status),
		    *remark ? ": " : "", remark);
}

char *errand_last_words(struct errand *errand)
{
	char *errors = string_trim(errand->errors.bytes), *last = strrchr(errors, '\n');

	return last ? last + 1 : errors;
}
