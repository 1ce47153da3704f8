#include "cli/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "cli/outfit.h"
#include "cli/pending.h"
#include "client/client.h"
#include "kernel/cgroup.h"

int child_exec(char *const *argv)
{
	const char *command = argv[0];
	bool is_missing;

	execvp(command, argv);
	is_missing = errno == ENOENT;
	if (is_missing && getenv("SUDO_UID") && !strchr(command, '/'))
		say("%s is not in PATH, which sudo resets; give its full path, or use "
		    "sudo env \"PATH=$PATH\" reins ...",
		    command);
	else
		say("cannot run %s: %s", command, strerror(errno));
	return is_missing ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int wait_and_run(char *const *argv, const struct user *user, int gate)
{
	bool is_root = caller_is_root();
	pid_t parent = getppid();
	_cleanup_(message_freep) Outfit *outfit = NULL;

	if (user_become(user) < 0) {
		say("%s", failure());
		return EXIT_REINS_FAILED;
	}
	/* A user's rules must not bind a setuid program; the daemon insists on this. */
	if (!is_root)
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	/* SIGKILL is the one signal that cannot be passed on. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent || write_all(gate, "", 1) < 0 ||
	    message_read(gate, &reins__internal__outfit__descriptor, MAX_MESSAGE_SIZE, &outfit) < 0)
		return EXIT_REINS_FAILED;
	if (outfit_put_on(outfit) == 0)
		return child_exec(argv);
	say("%s", failure());
	return EXIT_REINS_FAILED;
}

int child_prepare(char *const *argv, const struct user *user, struct child *out)
{
	int ends[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("cannot make a socket");
	*out = (struct child){ .pid = fork(), .gate = ends[0] };
	if (out->pid == 0) {
		close(ends[0]);
		_exit(wait_and_run(argv, user, ends[1]));
	}
	if (out->pid < 0)
		return fail_errno("cannot start a process");
	close(ends[1]);
	(void)signal(SIGCHLD, SIG_DFL); /* ignored, it would take the status with it */
	if (read_all(out->gate, &byte, 1) == 0)
		return 0;
	child_cancel(out);
	return fail(-ECHILD, "%s was not started", argv[0]);
}

void child_cancel(struct child *child)
{
	kill(child->pid, SIGKILL);
	close(take_fd(&child->gate));
	waitpid(child->pid, NULL, 0);
}

/* Has the signal's default effect on this process. */
static void suffer(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	(void)signal(number, SIG_DFL);
	(void)raise(number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}

static bool is_in_foreground(void)
{
	_cleanup_(closep) int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

static bool is_in_run(pid_t pid, uint32_t run)
{
	_cleanup_(freep) char *cgroup = NULL;

	return cgroup_of_process(pid, &cgroup) == 0 && cgroup_is_in_run(cgroup, run);
}

/* The terminal signals the whole group, as does a program that suspends itself. */
static bool child_has_missed(const siginfo_t *signal, uint32_t run)
{
	if (signal->si_code == SI_KERNEL)
		return signal->si_signo == SIGHUP && getsid(0) == getpid();
	return !is_in_run(signal->si_pid, run);
}

enum child_state {
	CHILD_RUNS,
	CHILD_STOPPED,
	CHILD_HELD, /* stopped by reins, for a question */
	CHILD_ENDED,
};

static bool has_news(const struct child *child)
{
	siginfo_t news = { 0 };

	waitid(P_PID, child->pid, &news, WNOHANG | WNOWAIT | WEXITED | WSTOPPED | WCONTINUED);
	return news.si_pid;
}

static enum child_state mirror_stop(const struct child *child, uint32_t run, int number)
{
	/* Whoever sent SIGSTOP to the child alone will continue it alone. */
	if (number == SIGSTOP && !is_in_foreground())
		return CHILD_STOPPED;
	/* A hold may have been answered before the daemon was asked. */
	if (number == SIGSTOP && (first_process_is_held(run) || has_news(child)))
		return CHILD_HELD;
	suffer(number);
	return CHILD_STOPPED;
}

static enum child_state follow(const struct child *child, uint32_t run, enum child_state state,
			       int *status)
{
	while (waitpid(child->pid, status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
		if (WIFEXITED(*status) || WIFSIGNALED(*status))
			return CHILD_ENDED;
		state = WIFSTOPPED(*status) ? mirror_stop(child, run, WSTOPSIG(*status))
					    : CHILD_RUNS;
	}
	return state;
}

static void pass_on(const struct child *child, uint32_t run, enum child_state state,
		    const siginfo_t *signal)
{
	int number = signal->si_signo;

	/* A held child cannot take Ctrl-Z itself, and its user may want the shell, to answer. */
	if (number == SIGTSTP && state == CHILD_HELD)
		suffer(number);
	else if (number == SIGCONT ? state != CHILD_RUNS
				   : number && number != SIGCHLD && child_has_missed(signal, run))
		kill(child->pid, number);
}

/* A hold that an approver ends at once is not worth a notice. */
static void await_signal(const sigset_t *all, uint32_t run, bool is_held, siginfo_t *out)
{
	const struct timespec moment = { .tv_sec = 1 };

	if (is_held && isatty(STDERR_FILENO)) {
		if (sigtimedwait(all, out, &moment) > 0)
			return;
		announce_question(run);
	}
	if (sigwaitinfo(all, out) < 0)
		out->si_signo = 0;
}

/* A held request stops no process, so no signal tells of it. */
static void await_signal_or_request(const sigset_t *all, uint32_t run, pid_t pid, siginfo_t *out)
{
	const struct timespec moment = { .tv_sec = 1 };

	while (sigtimedwait(all, out, &moment) < 0)
		announce_question_of(run, pid);
}

int child_supervise(struct child *child, uint32_t run, const Outfit *outfit)
{
	static const Outfit none = REINS__INTERNAL__OUTFIT__INIT;
	enum child_state state = CHILD_RUNS;
	siginfo_t signal = { 0 };
	sigset_t all;
	int status;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	(void)message_write(child->gate, outfit ?: &none); /* the child's status tells of its end */
	/* A pipe ends when the command closes it. */
	close_range(0, STDERR_FILENO - 1, 0);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	while ((state = follow(child, run, state, &status)) != CHILD_ENDED) {
		pass_on(child, run, state, &signal);
		if (outfit && state == CHILD_RUNS && isatty(STDERR_FILENO))
			await_signal_or_request(&all, run, child->pid, &signal);
		else
			await_signal(&all, run, state == CHILD_HELD, &signal);
	}
	return status;
}

int child_imitate_end(int status)
{
	const struct rlimit no_core = { 0, 0 };

	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	setrlimit(RLIMIT_CORE, &no_core);
	suffer(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}
