#include "daemon/aftermath.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/pidfd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "daemon/daemon.h"
#include "daemon/tickets.h"
#include "kernel/sockets.h"

enum {
	FILEID_KERNFS = 0xfe,
	START_TIME_FIELD = 22, /* of /proc/PID/stat */
};

/* Is this still the process that the kernel meant? */
static bool started_at(u32 pid, u64 start)
{
	_cleanup_(freep) char *path = xasprintf("/proc/%u/stat", pid);
	_cleanup_(buffer_free) struct buffer line = { 0 };
	const char *field = file_read(path, 4096, &line) < 0 ? NULL : strrchr(line.bytes, ')');

	for (int number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field && strtoull(field, NULL, 10) == start / (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

void actor_kill(const struct record_actor *actor, const char *cgroup)
{
	_cleanup_(closep) int process = cgroup ? held_process_open(cgroup, (pid_t)actor->pid)
					       : pidfd_open((pid_t)actor->pid, 0);

	if (process >= 0 && started_at(actor->pid, actor->start))
		pidfd_send_signal(process, SIGKILL, NULL, 0);
}

void packet_refusal_finish(const struct ring_record *record)
{
	const struct record_actor *actor = &record->head->actor;
	struct socket_id socket;

	memcpy(&socket, record->fields[FIELD_SOCKET].bytes, sizeof(socket));
	if (record->head->verdict == VERDICT_KILL)
		actor_kill(actor, NULL);
	if (socket.is_tcp && socket_abort(&socket, (pid_t)actor->pid) < 0)
		say("a refused connection delivers nothing, but stays open: %s", failure());
}

static int move_back(u32 pid, const struct captive *captive)
{
	union {
		struct file_handle head;
		char bytes[sizeof(struct file_handle) + sizeof(u64)];
	} handle = { .head = { .handle_bytes = sizeof(u64), .handle_type = FILEID_KERNFS } };
	_cleanup_(closep) int tree = open(reinsd.cgroups, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_cleanup_(closep) int cgroup = -1, members = -1;

	memcpy(handle.head.f_handle, &captive->cgroup, sizeof(u64));
	cgroup = open_by_handle_at(tree, &handle.head, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	members = cgroup < 0 ? -1 : openat(cgroup, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	if (members < 0 || dprintf(members, "%u\n", pid) < 0)
		return fail_errno("the process %u was moved into or out of a run, and cannot be "
				  "moved back",
				  pid);
	return 0;
}

void captives_return(void)
{
	const struct kernel *kernel = &reinsd.kernel;
	struct captive captive;
	u32 pid;

	while (bpf_map_get_next_key(kernel->captives, NULL, &pid) == 0) {
		if (bpf_map_lookup_elem(kernel->captives, &pid, &captive) == 0 &&
		    started_at(pid, captive.start) && move_back(pid, &captive) < 0)
			say("%s", failure());
		if (bpf_map_delete_elem(kernel->captives, &pid) < 0)
			return;
	}
	__atomic_store_n(&kernel->shared->has_captives, false, __ATOMIC_SEQ_CST);
	if (bpf_map_get_next_key(kernel->captives, NULL, &pid) == 0)
		kernel->shared->has_captives = true;
}
