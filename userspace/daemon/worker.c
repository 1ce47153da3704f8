#include "daemon/worker.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/error.h"
#include "daemon/daemon.h"
#include "daemon/haste.h"
#include "daemon/loop.h"
#include "kernel/task.h"

struct worker {
	struct job job;
	int process;
};

static int compare_descriptors(const void *one, const void *other)
{
	return *(const int *)one - *(const int *)other;
}

/* It must not keep the daemon's locks and sockets open, should the daemon be killed. */
static void close_all_but(int *kept, size_t count)
{
	int first = STDERR_FILENO + 1;

	qsort(kept, count, sizeof(*kept), compare_descriptors);
	for (size_t i = 0; i < count; i++) {
		if (kept[i] > first)
			close_range((unsigned)first, (unsigned)kept[i] - 1, 0);
		if (kept[i] >= first)
			first = kept[i] + 1;
	}
	close_range((unsigned)first, ~0U, 0);
}

/* Until it has its own handlers, a signal to the child would be reported to the daemon's loop. */
static pid_t fork_with_own_signals(void)
{
	sigset_t all, before;
	pid_t child;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	child = fork();
	for (int number = 1; child == 0 && number < NSIG; number++)
		(void)signal(number, number == SIGPIPE || number == SIGHUP ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return child;
}

static pid_t spawn(struct job job, bool dies_with_daemon)
{
	pid_t daemon = getpid(), child = fork_with_own_signals();

	if (child)
		return child < 0 ? fail_errno("the daemon cannot start a process") : child;
	if (dies_with_daemon && (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != daemon))
		_exit(1);
	setpriority(PRIO_PROCESS, 0, 0);
	haste_begin();
	close_all_but(job.kept, ARRAY_SIZE(job.kept));
	haste_end();
	job.work(job.data);
	_exit(0);
}

pid_t worker_spawn(const struct job *job)
{
	return spawn(*job, true);
}

/* No child inherits the ring's mappings. */
int worker_confine(uint32_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3],
		kept[ARRAY_SIZE(held)] = { 0 };

	if (has_programs() && (munmap(reinsd.kernel.shared, sizeof(struct shared)) < 0 ||
			       munmap(reinsd.kernel.contexts, sizeof(struct contexts)) < 0))
		return fail_errno("cannot unmap the state shared with the kernel");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || syscall(SYS_capget, &header, held) < 0)
		return fail_errno("cannot give up privileges");
	kept->permitted = kept->effective = held->permitted & capabilities;
	return syscall(SYS_capset, &header, kept) < 0 ? fail_errno("cannot give up privileges") : 0;
}

static void on_end(void *data, bool is_late)
{
	_cleanup_(freep) struct worker *worker = data;

	if (is_late)
		syscall(SYS_pidfd_send_signal, worker->process, SIGKILL, NULL, 0);
	close(worker->process);
	worker->job.done(worker->job.data, is_late);
}

int worker_start(const struct job *job)
{
	struct worker *worker;
	pid_t child = spawn(*job, job->seconds);
	int process;

	if (child < 0)
		return child;
	if (!job->done) {
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		return 0;
	}
	process = task_hold(child);
	if (process < 0) {
		kill(child, SIGKILL);
		return process;
	}
	worker = xcalloc(1, sizeof(*worker));
	*worker = (struct worker){ *job, process };
	await_descriptor(process, job->seconds, on_end, worker);
	return 0;
}
