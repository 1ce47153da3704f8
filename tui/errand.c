#include "errand.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"

enum {
	READ_SIZE = 16 << 10,
	LONGEST_CHARACTER = 4,
};

/* Killed, but not yet seen to have died. */
static pid_t *abandoned;
static size_t abandoned_count;

static void reap_abandoned(void)
{
	for (size_t i = abandoned_count; i--;)
		if (waitpid(abandoned[i], NULL, WNOHANG))
			abandoned[i] = abandoned[--abandoned_count];
}

static int spawn(char *const *argv, int output, int complaints, pid_t *out)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t blocked;
	int code;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawn_file_actions_init(&actions);
	code = posix_spawnattr_setsigmask(&attributes, &blocked)
		?: posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK)
		?: posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0)
		?: posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO)
		?: posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO)
		?: posix_spawn(out, "/proc/self/exe", &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code ? fail(-code, "cannot start `reins %s`: %s", argv[1], strerror(code)) : 0;
}

/* Only the reading end does not block. */
static int open_pipe(int *reading, int *writing)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno("cannot make a pipe");
	*reading = ends[0];
	*writing = ends[1];
	return fcntl(*reading, F_SETFL, O_NONBLOCK) < 0 ? fail_errno("cannot set up a pipe") : 0;
}

int errand_start(struct errand *errand, char *const *argv)
{
	_cleanup_(closep) int output = -1, its_output = -1, complaints = -1, its_complaints = -1;
	pid_t pid = 0;
	int err;

	reap_abandoned();
	(void)signal(SIGCHLD, SIG_DFL); /* were it ignored, the status would be lost */
	err = open_pipe(&output, &its_output) ?: open_pipe(&complaints, &its_complaints)
		?: spawn(argv, its_output, its_complaints, &pid);
	if (err < 0)
		return err;
	*errand = (struct errand){ .pid = pid,
				   .output.fd = take_fd(&output),
				   .complaints.fd = take_fd(&complaints) };
	return 0;
}

/* Returns false if more must be read first. */
static bool cut_piece(struct errand_pipe *pipe, struct text *rest, struct piece *piece)
{
	const char *newline = memchr(rest->bytes, '\n',
				     rest->size > LONGEST_PIECE ? LONGEST_PIECE + 1 : rest->size);
	size_t size = newline ? (size_t)(newline - rest->bytes) : LONGEST_PIECE;

	if (!newline && rest->size <= LONGEST_PIECE && pipe->fd >= 0)
		return false;
	while (size < rest->size && size > LONGEST_PIECE - LONGEST_CHARACTER &&
	       (rest->bytes[size] & 0xc0) == 0x80)
		size--;
	piece->text = text_take(rest, size);
	piece->is_continuation = pipe->is_within_line;
	pipe->is_within_line = !newline;
	text_take(rest, newline != NULL);
	return true;
}

static void close_pipe(struct errand_pipe *pipe)
{
	closep(&pipe->fd);
	pipe->fd = -1;
}

/* Returns whether there may be more at once. */
static bool read_pipe(struct errand_pipe *pipe, bool is_complaint, piece_taker *take, void *data)
{
	struct piece piece = { .is_complaint = is_complaint };
	struct text rest;
	ssize_t size;

	if (pipe->fd < 0)
		return false;
	size = read(pipe->fd, buffer_reserve(&pipe->pending, READ_SIZE), READ_SIZE);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return false;
	if (size > 0)
		buffer_commit(&pipe->pending, (size_t)size);
	else
		close_pipe(pipe);
	rest = buffer_text(&pipe->pending);
	while (rest.size && cut_piece(pipe, &rest, &piece))
		take(data, &piece);
	memmove(pipe->pending.bytes, rest.bytes, rest.size);
	pipe->pending.size = rest.size;
	return true;
}

static void finish(struct errand *errand)
{
	close_pipe(&errand->output);
	close_pipe(&errand->complaints);
	buffer_free(&errand->output.pending);
	buffer_free(&errand->complaints.pending);
	errand->pid = 0;
}

enum progress errand_advance(struct errand *errand, piece_taker *take, void *data)
{
	reap_abandoned();
	if (!errand->pid)
		return PROGRESS_DONE;
	while (read_pipe(&errand->complaints, true, take, data) ||
	       read_pipe(&errand->output, false, take, data))
		if (has_passed(source.deadline))
			return PROGRESS_BUSY;
	if (errand->output.fd >= 0 || errand->complaints.fd >= 0 ||
	    !waitpid(errand->pid, &errand->status, WNOHANG))
		return PROGRESS_WAITING;
	finish(errand);
	return PROGRESS_DONE;
}

void errand_abandon(struct errand *errand)
{
	if (!errand->pid)
		return;
	kill(errand->pid, SIGKILL);
	array_push(abandoned, abandoned_count, errand->pid);
	finish(errand);
}

bool errand_has_failed(const struct errand *errand)
{
	return !WIFEXITED(errand->status) || WEXITSTATUS(errand->status) > 1;
}

struct formatted errand_ending(const struct errand *errand)
{
	struct formatted words = { "failed" };

	if (WIFSIGNALED(errand->status))
		(void)snprintf(words.text, sizeof(words.text), "was killed by signal %d",
			       WTERMSIG(errand->status));
	return words;
}
