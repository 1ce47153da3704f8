/*
 * Sends the daemon what `reins` never would, and prints its refusal or "ok".
 *
 *   forge kill RUN              skips the look into the catalog
 *   forge start PID             for that process
 *   forge setuid-able           for a child that lacks no_new_privs
 *   forge pose COMMAND...       as root's run, elsewhere, with an allow-all layer as the guard
 *   forge attach CGROUP
 *   forge crowd COUNT           asks for the status beside so many silent connections
 *   forge hoard                 starts runs until one is refused, and prints how many
 *   forge bulky                 a request past the limit
 *   forge silent                half a request, and waits for the answer
 *   forge linger                passes sockets whose closing waits, and prints "sent" first
 *   forge stuff                 fills the disk through the user's undo store
 *   forge folders COUNT         as the archivist of so many folders
 *   forge keep FORGERY...       then stays, with all that it holds
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/descriptors.h"
#include "base/error.h"
#include "base/message.h"
#include "base/places.h"
#include "client/client.h"
#include "client/undo_store.h"
#include "policy/policy.h"

static int start_as(Request request, RunInfo run, pid_t pid, Response **out)
{
	Layer layer = REINS__INTERNAL__LAYER__INIT;
	Rule rule = REINS__INTERNAL__RULE__INIT;

	rule.verdict = VERDICT_ALLOW;
	rule.rights = 1 << RIGHT_READ;
	layer.kind = LAYER_GUARD;
	layer.rules = (Rule *[]){ &rule };
	layer.n_rules = 1;
	run.agent = "forged";
	run.pid = (uint32_t)pid;
	run.home = run.workspace = "/nowhere";
	run.audit = true;
	request.run = &run;
	request.layers = (Layer *[]){ &layer };
	request.n_layers = 1;
	return client_call(&request, out);
}

static int start(Request request, pid_t pid)
{
	return start_as(request, (RunInfo)REINS__INTERNAL__RUN_INFO__INIT, pid, NULL);
}

static pid_t idle_child(void)
{
	pid_t child;

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	child = fork();
	if (child == 0)
		_exit(prctl(PR_SET_PDEATHSIG, SIGKILL) || pause());
	return child;
}

static int start_child(char **command)
{
	pid_t child = fork();
	int result;

	if (child == 0) {
		(void)raise(SIGSTOP);
		_exit(*command ? execvp(*command, command) : 0);
	}
	waitpid(child, NULL, WUNTRACED);
	result = start(REQUEST(START), child);
	kill(child, result < 0 ? SIGKILL : SIGCONT);
	waitpid(child, NULL, 0);
	return result;
}

static int hoard(void)
{
	int count = -1, result;

	do {
		result = start(REQUEST(START), idle_child());
		count++;
	} while (result == 0);
	printf("%d\n", count);
	return result;
}

static int dial(void)
{
	const struct sockaddr_un address = { AF_UNIX, CONTROL_SOCKET };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		err(2, "connect");
	return fd;
}

static int crowd(long count)
{
	while (count--)
		dial();
	return client_call(&REQUEST(STATUS), NULL);
}

static int stay_silent(void)
{
	int fd = dial();

	return write(fd, "\0", 2) < 0 ? -1 : client_receive(fd, NULL);
}

/* Its peer, on loopback, never reads. */
static void pass_lingering_socket(int connection)
{
	static const char bulk[1 << 16];
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const struct linger linger = { true, 1000 };
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	if (listener < 0 || fd < 0 || bind(listener, (struct sockaddr *)&address, size) < 0 ||
	    listen(listener, 1) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &size) < 0 ||
	    connect(fd, (struct sockaddr *)&address, size) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)) < 0)
		err(2, "socket");
	while (send(fd, bulk, sizeof(bulk), MSG_DONTWAIT) > 0)
		continue;
	if (send_with_descriptors(connection, (struct text){ "", 1 }, &fd, 1) < 0)
		err(2, "sendmsg");
	close(fd);
}

/* The first comes after a whole request, and is never read. */
static int linger(void)
{
	int whole = client_send(&REQUEST(STATUS)), part = dial();

	pass_lingering_socket(whole);
	pass_lingering_socket(part);
	puts("sent");
	return client_receive(whole, NULL) ?: client_receive(part, NULL);
}

static int stuff(void)
{
	int store = client_open_undo_store(NULL, getuid(), true, NULL), fd;
	off_t size = 0;

	if (store < 0)
		return store;
	mkdirat(store, "closed", 0700);
	fd = openat(store, "closed/stuffing", O_WRONLY | O_CREAT, 0600);
	if (fd < 0 || fchmodat(store, "closed", 0, 0) < 0)
		err(2, "the undo store");
	for (off_t piece = 1 << 24; piece; piece /= 16)
		while (fallocate(fd, 0, size, piece) == 0)
			size += piece;
	return 0;
}

static int archive_folders(size_t count)
{
	_cleanup_(freep) char **folders = (char **)xcalloc(count, sizeof(*folders));
	_cleanup_(message_freep) Response *started = NULL;
	RunInfo run = REINS__INTERNAL__RUN_INFO__INIT;
	int result;

	for (size_t i = 0; i < count; i++)
		folders[i] = "/nowhere";
	run.has_undo = true;
	result = start_as(REQUEST(START), run, idle_child(), &started);
	return result
		       ?: client_call(&REQUEST(ARCHIVE, .id = started->id, .folders = folders,
					       .n_folders = count),
				      NULL);
}

static int forge(const char *what, char **words)
{
	static char bulk[MAX_REQUEST_SIZE + 1];
	Cgroup cgroup = REINS__INTERNAL__CGROUP__INIT;

	if (strcmp(what, "setuid-able") == 0)
		return start_child(words);
	if (strcmp(what, "hoard") == 0)
		return hoard();
	if (strcmp(what, "silent") == 0)
		return stay_silent();
	if (strcmp(what, "linger") == 0)
		return linger();
	if (strcmp(what, "stuff") == 0)
		return stuff();
	memset(bulk, 'x', MAX_REQUEST_SIZE);
	if (strcmp(what, "bulky") == 0)
		return client_call(&REQUEST(STATUS, .root = bulk), NULL);
	if (!*words)
		errx(2, "%s needs an operand", what);
	if (strcmp(what, "kill") == 0)
		return client_call(&REQUEST(KILL, .id = (uint32_t)strtoul(*words, NULL, 16)), NULL);
	if (strcmp(what, "start") == 0)
		return start(REQUEST(START), (pid_t)strtol(*words, NULL, 10));
	if (strcmp(what, "crowd") == 0)
		return crowd(strtol(*words, NULL, 10));
	if (strcmp(what, "folders") == 0)
		return archive_folders(strtoul(*words, NULL, 10));
	cgroup.path = *words;
	if (strcmp(what, "attach") == 0)
		return start(REQUEST(ATTACH, .cgroup = &cgroup), 0);
	if (strcmp(what, "pose") != 0)
		errx(2, "no such forgery: %s", what);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return start_child(words);
}

int main(int argc, char **argv)
{
	bool keeps = argc > 2 && strcmp(argv[1], "keep") == 0;
	int result;

	if (argc < 2)
		errx(2, "name a forgery");
	setlinebuf(stdout);
	result = forge(argv[1 + keeps], argv + 2 + keeps);
	puts(result < 0 ? failure() : "ok");
	if (keeps)
		pause();
	return result < 0;
}
