#include "cli/archivist.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "cli/archivist_duty.h"
#include "cli/archivist_progress.h"

/* A pipe must end when the command closes it. Returns the channel's new number. */
static int keep_only_stderr_and(int channel)
{
	int kept = fcntl(channel, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), null;

	close(channel);
	null = open("/dev/null", O_RDWR);
	if (kept < 0 || null < 0) {
		say("cannot open /dev/null: %s", strerror(errno));
		_exit(1);
	}
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	if (fcntl(STDERR_FILENO, F_GETFD) < 0)
		dup2(null, STDERR_FILENO);
	close_range(STDERR_FILENO + 1, (unsigned)kept - 1, 0);
	close_range((unsigned)kept + 1, ~0U, 0);
	return kept;
}

/* Until now it was part of the job, so that Ctrl-C and Ctrl-Z reach the first snapshot. */
static int leave_job(void)
{
	prctl(PR_SET_PDEATHSIG, 0);
	/* It has the agent's command line, so whoever ends the agent by name would hit it too. */
	(void)signal(SIGTERM, SIG_IGN);
	(void)signal(SIGINT, SIG_IGN);
	(void)signal(SIGHUP, SIG_IGN);
	if (setsid() < 0 || chdir("/") < 0 || dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		return fail_errno("the archivist cannot leave the terminal");
	return 0;
}

static int tell_outcome(int channel, int err)
{
	Report report = REINS__INTERNAL__REPORT__INIT;

	if (err < 0)
		report.problem = (char *)failure();
	return message_write(channel, &report) ?: err;
}

static int hear_outcome(int channel)
{
	_cleanup_(message_freep) Report *report = NULL;

	if (message_read(channel, &reins__internal__report__descriptor, MAX_MESSAGE_SIZE, &report) <
	    0)
		return fail(-ECHILD,
			    "the process that takes the snapshot has died; is memory short?");
	return *report->problem ? fail(-EIO, "%s", report->problem) : 0;
}

static int take_first(struct album *album, Snapshot **out)
{
	struct progress progress = progress_begin();
	int err = album_scan(album, &progress, out);

	progress_end(&progress, err == 0);
	return err;
}

static int prepare(const struct strings *folders, const struct user *user, struct album *album)
{
	pid_t parent = getppid();
	int err = user_become(user);

	if (err < 0)
		return err;
	prctl(PR_SET_NAME, "reins-archivist");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	return getppid() == parent ? album_open(folders, album) : fail(-ESRCH, "reins has ended");
}

static void serve(const struct strings *folders, const struct user *user, int channel)
{
	_cleanup_(album_close) struct album album = { .folder = -1 };
	_cleanup_(message_freep) Snapshot *first = NULL;
	_cleanup_(duty_free) struct duty duty = { .album = &album, .line = -1 };
	int err = prepare(folders, user, &album);

	if (!err)
		err = take_first(&album, &first);
	if (tell_outcome(channel, err) < 0 ||
	    read_all(channel, &album.timeline->run, sizeof(album.timeline->run)) < 0)
		return;
	err = duty_begin(&duty, take_ptr(&first));
	if (!err)
		err = leave_job();
	if (tell_outcome(channel, err) < 0)
		return;
	close(channel);
	duty_serve(&duty);
}

int archivist_start(const struct strings *folders, const struct user *user, struct archivist *out)
{
	/* Only root can start a daemon, and the archivist may be someone else. */
	_cleanup_(closep) int daemon = client_open_or_start(&REQUEST(STATUS), NULL);
	int ends[2];
	pid_t pid;

	if (daemon < 0)
		return daemon;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("cannot make a socket");
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		serve(folders, user, keep_only_stderr_and(ends[1]));
		_exit(0);
	}
	if (pid < 0)
		return fail_errno("cannot start a process");
	close(ends[1]);
	*out = (struct archivist){ pid, ends[0] };
	if (hear_outcome(out->channel) < 0)
		return fail(-EIO, "no snapshot, so nothing was started: %s", failure());
	return 0;
}

int archivist_assign(struct archivist *archivist, uint32_t run)
{
	if (!archivist->pid)
		return 0;
	(void)send(archivist->channel, &run, sizeof(run), MSG_NOSIGNAL); /* the outcome tells */
	if (hear_outcome(archivist->channel) < 0)
		return fail(-EIO, "no snapshot, so nothing was started: %s", failure());
	close(archivist->channel);
	*archivist = (struct archivist){ 0 };
	return 0;
}

/* It then takes its snapshot out of the store. */
void archivist_cancel(struct archivist *archivist)
{
	if (!archivist->pid)
		return;
	shutdown(archivist->channel, SHUT_RDWR);
	close(archivist->channel);
	waitpid(archivist->pid, NULL, 0);
	*archivist = (struct archivist){ 0 };
}
