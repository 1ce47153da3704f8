#include "kernel/pins.h"

#include <bpf/bpf.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"

#define DISCARDED_DIR PIN_ROOT "/discarded"

enum {
	DETACH_SECONDS = 30,
	DETACH_WAIT_US = 2000,
	MAX_FDINFO = 4096,
};

struct attached {
	u32 *ids;
	size_t count;
};

int pin_open(const char *directory, const char *name, int *out)
{
	_cleanup_(freep) char *path = xasprintf("%s/%s", directory, name);

	*out = bpf_obj_get(path);
	return *out < 0 ? fail_errno("cannot open %s", path) : 0;
}

/* 0 if it is no link. The kernel tells an object's kind nowhere else. */
static u32 program_of_link(int fd)
{
	static const char label[] = "\nprog_id:";
	_cleanup_(freep) char *path = xasprintf("/proc/self/fdinfo/%d", fd);
	_cleanup_(buffer_free) struct buffer info = { 0 };
	const char *id;

	if (file_read(path, MAX_FDINFO, &info) < 0 || !strstr(info.bytes, "\nlink_id:"))
		return 0;
	id = strstr(info.bytes, label);
	return id ? (u32)strtoul(id + strlen(label), NULL, 10) : 0;
}

static bool note_link(const char *path, void *data)
{
	struct attached *attached = data;
	_cleanup_(closep) int fd = bpf_obj_get(path);
	u32 program = fd < 0 ? 0 : program_of_link(fd);

	if (program)
		array_push(attached->ids, attached->count, program);
	return true;
}

/* Unlike opening the program, this does not keep it alive. */
static bool program_exists(u32 id)
{
	u32 next;

	return bpf_prog_get_next_id(id - 1, &next) == 0 && next == id;
}

int pins_remove(const char *directory)
{
	struct attached attached = { 0 };
	int err = tree_remove(directory, note_link, &attached);
	uint64_t deadline = deadline_in(DETACH_SECONDS);

	/* The kernel detaches an unpinned link some time later. */
	for (size_t i = 0; i < attached.count && !err; i++) {
		while (program_exists(attached.ids[i]) && !has_passed(deadline))
			usleep(DETACH_WAIT_US);
		if (program_exists(attached.ids[i]))
			err = fail(-EBUSY,
				   "the BPF program %u is unpinned, but some process still holds "
				   "it; see `bpftool prog show id %u`",
				   attached.ids[i], attached.ids[i]);
	}
	free(attached.ids);
	return err;
}

int pins_remove_all(void)
{
	int err = pins_remove(DISCARDED_DIR);

	/* If this is cut short, no daemon may take what is left for a whole set of programs. */
	if (!err && rename(PIN_DIR, DISCARDED_DIR) < 0 && errno != ENOENT)
		err = fail_errno("cannot remove " PIN_DIR);
	return err < 0 ? err : pins_remove(PIN_ROOT);
}
