#include "kernel/task.h"

#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"

enum {
	MAX_PROC_FILE = 8 << 20,
	FIELDS_TO_START_TIME = 20, /* in /proc/PID/stat, after the name */
};

static int read_entry(pid_t pid, const char *name, struct buffer *out)
{
	_cleanup_(freep) char *path = xasprintf("/proc/%d/%s", pid, name);

	return file_read(path, MAX_PROC_FILE, out);
}

/* The number at an index among those that follow the label, or -1. */
static long status_number(const char *status, const char *label, unsigned index)
{
	char *rest = strstr(status, label);
	long number = -1;

	if (rest)
		rest += strlen(label);
	for (unsigned i = 0; rest && i <= index; i++)
		number = strtol(rest, &rest, 10);
	return number;
}

int task_read(pid_t pid, struct task *out)
{
	_cleanup_(buffer_free) struct buffer status = { 0 };
	long uid;

	if (read_entry(pid, "status", &status) < 0)
		return fail(-ESRCH, "there is no process %d", pid);
	uid = status_number(status.bytes, "\nUid:", 0);
	*out = (struct task){
		.parent = (pid_t)status_number(status.bytes, "\nPPid:", 0),
		.uid = uid == status_number(status.bytes, "\nUid:", 1) &&
				       uid == status_number(status.bytes, "\nUid:", 2)
			       ? (uid_t)uid
			       : MIXED_UIDS,
		.cannot_gain_rights = status_number(status.bytes, "\nThreads:", 0) == 1 &&
				      status_number(status.bytes, "\nNoNewPrivs:", 0) == 1,
	};
	return 0;
}

uint64_t task_start_time(pid_t pid)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	const char *field = read_entry(pid, "stat", &line) < 0 ? NULL : strrchr(line.bytes, ')');

	for (int i = 0; field && i < FIELDS_TO_START_TIME; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : UINT64_MAX;
}

char *task_root(pid_t pid)
{
	return xasprintf("/proc/%d/root", pid);
}

static int read_link(pid_t pid, const char *name, char target[PATH_MAX])
{
	_cleanup_(freep) char *path = xasprintf("/proc/%d/%s", pid, name);
	ssize_t length = readlink(path, target, PATH_MAX - 1);

	if (length < 0)
		return fail_errno("cannot read %s", path);
	target[length] = 0;
	return 0;
}

int task_folder(pid_t pid, char **out)
{
	char root[PATH_MAX] = "", folder[PATH_MAX] = "";
	int err = read_link(pid, "root", root);
	const char *rest;

	if (!err)
		err = read_link(pid, "cwd", folder);
	if (err < 0)
		return err;
	rest = path_beneath(folder, root);
	if (!rest)
		return fail(-ENOENT, "the folder of process %d is outside its root", pid);
	*out = xstrdup(*rest ? rest : "/");
	return 0;
}

int task_program(pid_t pid, char **out)
{
	char path[PATH_MAX] = "";
	int err = read_link(pid, "exe", path);

	if (!err)
		*out = xstrdup(path);
	return err;
}

static uint64_t status_mask(const char *status, const char *label)
{
	const char *line = strstr(status, label);

	return line ? strtoull(line + strlen(label), NULL, 16) : 0;
}

uint64_t task_pending_signals(pid_t pid)
{
	_cleanup_(buffer_free) struct buffer status = { 0 };

	if (read_entry(pid, "status", &status) < 0)
		return 0;
	return (status_mask(status.bytes, "\nShdPnd:") | status_mask(status.bytes, "\nSigPnd:")) &
	       ~status_mask(status.bytes, "\nSigBlk:");
}

char *task_variable(pid_t pid, const char *name)
{
	_cleanup_(buffer_free) struct buffer all = { 0 };
	size_t length = strlen(name);

	if (read_entry(pid, "environ", &all) < 0)
		return NULL;
	for (const char *one = all.bytes; one < all.bytes + all.size; one += strlen(one) + 1)
		if (starts_with(one, name) && one[length] == '=')
			return xstrdup(one + length + 1);
	return NULL;
}

int task_netns(pid_t pid, uint32_t *out)
{
	_cleanup_(freep) char *path =
		pid ? xasprintf("/proc/%d/ns/net", pid) : xstrdup("/proc/self/ns/net");
	struct stat status;

	if (stat(path, &status) < 0)
		return fail_errno("cannot read %s", path);
	*out = (uint32_t)status.st_ino;
	return 0;
}

int task_hold(pid_t pid)
{
	int held = (int)syscall(SYS_pidfd_open, pid, 0);

	return held < 0 ? fail_errno("cannot find the process %d", pid) : held;
}

bool task_lives(int held)
{
	struct pollfd end = { .fd = held, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&end, 1, 0)) == 0;
}
