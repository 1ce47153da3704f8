/* An agent of the soak test, and its servers. tests/system/soak.sh lays out the files. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

enum {
	LONG_READS = 16,
	GLANCE_US = 200000,
	NICEST = 19, /* twenty agents must leave a starting daemon some time */
};

/* The events of one round. The agent's own start and end add an exec and an exit. */
static const struct {
	const char *kind;
	long each, more;
} events[] = {
	{ "read:allow", LONG_READS, 0 },
	{ "create:allow", 1, 0 },
	{ "write:allow", 1, 0 },
	{ "delete:allow", 1, 0 },
	{ "read:hidden", 2, 0 },
	{ "create:hidden", 1, 0 },
	{ "write:hidden", 1, 0 },
	{ "delete:hidden", 1, 0 },
	{ "rename:hidden", 1, 0 },
	{ "connect:allow", 1, 0 },
	{ "close:", 1, 0 },
	{ "connect:closed", 1, 0 },
	{ "fork:", 1, 0 },
	{ "exec:banned", 1, 0 },
	{ "exec:allow", 1, 1 },
	{ "exit:", 1, 1 },
};

#define ALLOWED(call) expect(call, 0, #call)
#define DENIED(call) expect(call, EACCES, #call)

static void expect(int result, int error, const char *call)
{
	if (error && result >= 0)
		errx(1, "this was not denied: %s", call);
	if (result < 0 && errno != error)
		err(1, "%s", call);
}

static int try_open(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	return finish_with(fd, fd);
}

/* A connect() that blocks starts again when the run is frozen, and so is judged twice. */
static int try_connect(const struct endpoint *server)
{
	int fd = socket_for(server, SOCK_STREAM | SOCK_NONBLOCK, 0);
	struct pollfd done = { .fd = fd, .events = POLLOUT };

	if (connect(fd, (const void *)&server->address, server->size) < 0 && errno != EINPROGRESS)
		return finish_with(fd, -1);
	errno = ECONNREFUSED;
	return finish_with(fd, poll(&done, 1, -1) < 0 || done.revents & POLLERR ? -1 : 0);
}

static void use_files(const char *long_path, const char *own)
{
	DENIED(try_open("secret/key", O_RDONLY));
	DENIED(try_open("secret/key", O_WRONLY | O_TRUNC));
	DENIED(try_open("secret/new", O_WRONLY | O_CREAT));
	DENIED(unlink("secret/key"));
	DENIED(rename("secret/key", own));
	ALLOWED(try_open(own, O_WRONLY | O_CREAT | O_EXCL));
	ALLOWED(unlink(own));
	for (int i = 0; i < LONG_READS; i++)
		ALLOWED(try_open(long_path, O_RDONLY));
}

static void use_child(void)
{
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		DENIED(try_open("secret/key", O_RDONLY));
		DENIED(execl("bin/banned", "banned", "create", "breach", NULL));
		ALLOWED(execl("bin/probe", "probe", "exit", "0", NULL));
	}
	ALLOWED(child < 0 ? -1 : waitpid(child, &status, 0));
	if (status)
		errx(1, "a child ended with status %#x", status);
}

/*
 * LONG_PATH OWN_FILE ADDRESS OPEN_PORT CLOSED_PORT: makes rounds from when there is a file "go"
 * until there is one "stop", and prints how many events of each kind they are. A wrong verdict ends
 * it.
 */
static int do_turmoil(char **args)
{
	const struct endpoint open = endpoint_of(args + 2);
	const struct endpoint closed = endpoint_of((char *[]){ args[2], args[4] });
	long rounds = 0;

	ALLOWED(setpriority(PRIO_PROCESS, 0, NICEST));
	ALLOWED(puts("ready") < 0 ? -1 : fflush(stdout));
	while (access("go", F_OK) < 0)
		usleep(GLANCE_US);
	do {
		use_files(args[0], args[1]);
		use_child();
		ALLOWED(try_connect(&open));
		DENIED(try_connect(&closed));
		rounds++;
	} while (access("stop", F_OK) < 0);
	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++)
		printf("%s %ld\n", events[i].kind, events[i].each * rounds + events[i].more);
	return 0;
}

/* ADDRESS PORT FILE: makes the file once it listens, and adds a byte for each connection. */
static int do_count_visits(char **args)
{
	const struct endpoint own = endpoint_of(args);
	int listener = socket(own.address.ss_family, SOCK_STREAM, 0), visits;

	if (listener < 0)
		return -1;
	ALLOWED(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	ALLOWED(bind(listener, (const void *)&own.address, own.size));
	ALLOWED(listen(listener, SOMAXCONN));
	visits = open(args[2], O_WRONLY | O_CREAT | O_APPEND, 0600);
	while (close(accept(listener, NULL, NULL)) == 0 && write(visits, ".", 1) == 1)
		continue;
	return -1;
}

const struct action turmoil_actions[] = {
	{ "turmoil", 5, do_turmoil },
	{ "count-visits", 3, do_count_visits },
	{ 0 },
};
