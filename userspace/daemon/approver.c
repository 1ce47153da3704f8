#include "daemon/approver.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "kernel/task.h"
#include "policy/approver.h"

#define SPACE " \t\r\n"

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
	const struct run *run;
	const Layer *layer;
	int input, pipes[ERRORS + 1][2];
	pid_t child;
	struct buffer printed[ERRORS + 1];
};

/* A user's own approver gets the groups of the process that sent it, which may lack some. */
static int take_groups(const struct session *session, const struct passwd *user)
{
	const LivePolicy *policy = session->run->policy->live;

	if (session->layer->kind != LAYER_OWN || !policy->n_author_groups)
		return initgroups(user->pw_name, user->pw_gid) < 0 ? -1 : setgid(user->pw_gid);
	if (setgroups(policy->n_author_groups - 1, policy->author_groups + 1) < 0)
		return -1;
	return setgid(policy->author_groups[0]);
}

static int become_owner(const struct session *session)
{
	const struct passwd *user = getpwuid(session->run->info->owner);
	struct rlimit files;
	pid_t parent = getppid();

	if (!user)
		return fail(-ENOENT, "the user %u is not in the user database",
			    session->run->info->owner);
	/* Python would import what the run has put beside a script, or in the home folder. */
	if (clearenv() || setenv("PATH", APPROVER_PATH, true) || setenv("LANG", "C.UTF-8", true) ||
	    setenv("HOME", user->pw_dir, true) || setenv("USER", user->pw_name, true) ||
	    setenv("PYTHONSAFEPATH", "1", true) || setenv("PYTHONNOUSERSITE", "1", true))
		return fail_errno("cannot set the environment");
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur > USUAL_DESCRIPTORS)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ USUAL_DESCRIPTORS, files.rlim_max });
	if (take_groups(session, user) < 0 || setuid(session->run->info->owner) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
	    getppid() != parent)
		return fail_errno("cannot become the run's owner");
	return 0;
}

/* It returns only if it fails. */
static int run_command(const struct session *session)
{
	const Approver *approver = session->layer->approver;
	char **argv = xcalloc(approver->n_command + 1, sizeof(*argv));
	const int streams[] = { session->input, session->pipes[OUTPUT][1],
				session->pipes[ERRORS][1] };
	int err;

	/* With its owner, /dev/stdout can be opened again. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (dup2(streams[fd], fd) < 0 || fchown(fd, session->run->info->owner, -1) < 0)
			return fail_errno("cannot connect the approver");
	close_range(STDERR_FILENO + 1, ~0U, 0);
	(void)signal(SIGPIPE, SIG_DFL);
	(void)signal(SIGHUP, SIG_DFL);
	setsid();
	err = become_owner(session);
	if (err < 0)
		return err;
	if (chdir(approver->folder) < 0)
		return fail_errno("cannot enter %s", approver->folder);
	memcpy((void *)argv, (void *)approver->command, approver->n_command * sizeof(*argv));
	execv(approver->command[0], argv);
	return fail_errno("cannot run %s", argv[0]);
}

/* From the journal, where the secrets in arguments are masked. */
static int write_input(struct session *session, const struct question *question)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	_cleanup_(freep) struct event *event = NULL;
	int err = question_read(reinsd.state_dir, question->seq, &event);

	if (err < 0)
		return err;
	question_append_json(&line, question_details(question), event);
	session->input = memfd_create("question", MFD_CLOEXEC);
	if (session->input < 0 || write_all(session->input, line.bytes, line.size) < 0 ||
	    lseek(session->input, 0, SEEK_SET) < 0)
		return fail_errno("cannot write the question");
	return 0;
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
	if (session->child == 0) {
		(void)run_command(session);
		(void)fputs(failure(), stderr);
		_exit(EXIT_NOT_STARTED);
	}
	return 0;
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

static int await_exit(struct session *session, int line)
{
	unsigned seconds = session->layer->approver->timeout ?: DEFAULT_APPROVER_SECONDS;
	_cleanup_(closep) int process = task_hold(session->child);
	struct pollfd watched[WATCHED_COUNT] = {
		[OUTPUT] = { session->pipes[OUTPUT][0], POLLIN, 0 },
		[ERRORS] = { session->pipes[ERRORS][0], POLLIN, 0 },
		[PROCESS] = { process, POLLIN, 0 },
		[LINE] = { line, POLLIN, 0 },
	};
	uint64_t deadline = deadline_in(seconds);
	int err = process < 0 ? process : 0;

	while (!err && !watched[PROCESS].revents) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now >= deadline || watched[LINE].revents)
			return fail(-ETIMEDOUT, "it gave no answer in %s",
				    format_duration(seconds * NS_PER_SECOND).text);
		poll(watched, WATCHED_COUNT, (int)((deadline - now) / (NS_PER_SECOND / 1000)) + 1);
		for (enum watched i = OUTPUT; i <= ERRORS && !err; i++)
			err = drain(watched[i].fd, &session->printed[i]);
	}
	return err;
}

static char *trim(char *text)
{
	size_t size = strlen(text);

	while (size && strchr(SPACE, text[size - 1]))
		text[--size] = 0;
	return text + strspn(text, SPACE);
}

static int check_status(struct session *session, int status)
{
	const char *errors = trim(session->printed[ERRORS].bytes), *last = strrchr(errors, '\n');

	if (WIFSIGNALED(status))
		return fail(-EIO, "it was killed by signal %d", WTERMSIG(status));
	if (WEXITSTATUS(status))
		return fail(-EIO, "it exited with status %d%s%.256s", WEXITSTATUS(status),
			    *errors ? ": " : "", last ? last + 1 : errors);
	return 0;
}

/* One line: a word, and perhaps a space and a reason. More lines could hold another word. */
static int parse_ruling(struct buffer *printed, struct ruling *out)
{
	static const char *const words[] = {
		[RULING_ALLOW] = "allow", [RULING_DENY] = "deny", [RULING_PASS] = "pass"
	};
	bool has_nul = strlen(printed->bytes) != printed->size;
	char *line = trim(printed->bytes);
	struct text word = { line, strcspn(line, SPACE) };

	for (size_t i = 0; i < ARRAY_SIZE(words) && !has_nul && !strpbrk(line, "\r\n"); i++) {
		if (!text_equal(word, text_of(words[i])))
			continue;
		out->kind = i;
		(void)snprintf(out->reason, sizeof(out->reason), "%s", trim(line + word.size));
		return 0;
	}
	return fail(-EBADMSG, "it printed '%.64s', not one line of allow, deny or pass", line);
}

static int consult(const struct question *question, int line, struct ruling *out)
{
	struct session session = { .run = question->run,
				   .layer = question->run->policy->live->layers[question->layer] };
	int status, err = write_input(&session, question);

	if (!err)
		err = launch(&session);
	if (err < 0)
		return err;
	err = await_exit(&session, line);
	/* Until it is waited for, its id can mean no other process or group. */
	kill(session.child, SIGKILL);
	kill(-session.child, SIGKILL);
	if (err < 0)
		return err;
	if (waitpid(session.child, &status, 0) < 0)
		return fail_errno("cannot wait for it");
	err = check_status(&session, status);
	return err < 0 ? err : parse_ruling(&session.printed[OUTPUT], out);
}

struct ruling approver_consult(const struct question *question, int line)
{
	struct ruling ruling = { .kind = RULING_FAULT };

	prctl(PR_SET_NAME, "reins-hearing");
	setsid(); /* a Ctrl-C for the daemon must leave this to end the approver */
	if (consult(question, line, &ruling) < 0)
		(void)snprintf(ruling.reason, sizeof(ruling.reason), "%s", failure());
	return ruling;
}
