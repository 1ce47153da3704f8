#include "daemon/gateway_launch.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sched.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/worker.h"
#include "gateway/wire.h"

static int program = -1;

int gateway_find_program(void)
{
	_cleanup_(freep) char *path = xasprintf("%s/" GATEWAY_PROGRAM, reinsd.guarded.program_dir);

	if (program < 0)
		program = open(path, O_PATH | O_CLOEXEC);
	return program < 0
		       ? fail_errno("copy " GATEWAY_PROGRAM " beside reinsd; cannot open %s", path)
		       : 0;
}

/* Each goes out of the way first, since one may be where another belongs. */
static int place_descriptors(const struct launch *launch)
{
	int wanted[GATEWAY_DESCRIPTORS_END] = {
		[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC),
		[STDOUT_FILENO] = STDERR_FILENO,
		[STDERR_FILENO] = STDERR_FILENO,
		[GATEWAY_REPLIES] = launch->replies,
		[GATEWAY_NOTES] = launch->notes,
		[GATEWAY_CONTEXTS] = bpf_obj_get(PIN_DIR "/contexts_map"),
		[GATEWAY_LEDGER] = launch->ledger,
		[GATEWAY_LISTENER] = launch->listeners->ipv4,
		[GATEWAY_LISTENER6] = launch->listeners->ipv6,
	};

	program = fcntl(program, F_DUPFD_CLOEXEC, GATEWAY_DESCRIPTORS_END);
	for (int i = 0; i < GATEWAY_DESCRIPTORS_END; i++)
		wanted[i] = fcntl(wanted[i], F_DUPFD_CLOEXEC, GATEWAY_DESCRIPTORS_END);
	for (int i = 0; i < GATEWAY_DESCRIPTORS_END; i++) {
		if (i == GATEWAY_LISTENER6 && launch->listeners->ipv6 < 0)
			close(i);
		else if (dup2(wanted[i], i) < 0)
			return fail_errno("cannot hand over its descriptors");
	}
	return 0;
}

/* A user's gateway is that user, so that the host's firewall treats its connections as theirs. */
static void become_gateway(void *data)
{
	const struct launch *launch = data;
	const struct run *run = launch->run;
	char *argv[] = { GATEWAY_PROGRAM, xasprintf("%08x", run->info->id),
			 xasprintf("%u", run->slot),
			 xasprintf("%u", run->state->unprivileged ? run->info->owner : NOBODY),
			 NULL };
	int netns = launch->listeners->netns;

	/* Ctrl-C is for the daemon, which has requests to record first. */
	setsid();
	if (netns >= 0 && setns(netns, CLONE_NEWNET) < 0)
		(void)fail_errno("cannot enter its network namespace");
	else if (place_descriptors(launch) == 0 && fexecve(program, argv, (char *[]){ NULL }) < 0)
		(void)fail_errno("cannot run " GATEWAY_PROGRAM);
	say("the gateway of the run %08x: %s", run->info->id, failure());
	_exit(1);
}

pid_t gateway_launch(const struct launch *launch)
{
	const struct listeners *listeners = launch->listeners;
	int err = gateway_find_program();

	if (!err)
		err = directory_ensure(GATEWAY_ROOT, 0555);
	if (err < 0)
		return err;
	return worker_spawn(
		&(struct job){ .work = become_gateway,
			       .data = (void *)launch,
			       .kept = { program, launch->replies, launch->notes, launch->ledger,
					 listeners->netns, listeners->ipv4, listeners->ipv6 } });
}
