#include "kernel/pins.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"

#define BUILD_PREFIX "/build-"

enum {
	DETACH_SECONDS = 30,
	RELEASE_SECONDS = 5,
	DETACH_WAIT_US = 2000,
	MAX_FDINFO = 4096,
};

struct links {
	struct bpf_link_info *list;
	size_t count;
};

int pin_open(const char *directory, const char *name, int *out)
{
	_cleanup_(freep) char *path = xasprintf("%s/%s", directory, name);

	*out = bpf_obj_get(path);
	return *out < 0 ? fail_errno("cannot open %s", path) : 0;
}

int pin_make(const char *directory, const char *name, int fd)
{
	_cleanup_(freep) char *path = xasprintf("%s/%s", directory, name);

	return bpf_obj_pin(fd, path) < 0 ? fail_errno("cannot pin %s", path) : 0;
}

char *build_dir(const char *root, u64 build)
{
	return xasprintf("%s" BUILD_PREFIX "%016llx", root, (unsigned long long)build);
}

bool pins_have_state(void)
{
	return access(PIN_DIR "/shared_map", F_OK) == 0;
}

/* Returns shared.build, and replaces it if `next` is not NULL. This suits any build's layout. */
static u64 exchange_build(const char *root, const u64 *next)
{
	const size_t size = offsetof(struct shared, build) + sizeof(u64);
	_cleanup_(freep) char *path = xasprintf("%s/shared_map", root);
	_cleanup_(closep) int fd = bpf_obj_get(path);
	struct shared *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	u64 build;

	if (shared == MAP_FAILED)
		return 0;
	build = shared->build;
	if (next)
		shared->build = *next;
	munmap(shared, size);
	return build;
}

u64 pins_build(void)
{
	return exchange_build(PIN_DIR, NULL);
}

/* The kernel tells an object's kind nowhere else. */
static bool is_link(int fd)
{
	_cleanup_(freep) char *path = xasprintf("/proc/self/fdinfo/%d", fd);
	_cleanup_(buffer_free) struct buffer info = { 0 };

	return file_read(path, MAX_FDINFO, &info) == 0 && strstr(info.bytes, "\nlink_id:");
}

static bool note_link(const char *path, void *data)
{
	struct links *links = data;
	_cleanup_(closep) int fd = bpf_obj_get(path);
	struct bpf_link_info link;
	u32 size = sizeof(link);

	memset(&link, 0, sizeof(link));
	if (fd >= 0 && is_link(fd) && bpf_obj_get_info_by_fd(fd, &link, &size) == 0) {
		array_push(links->list, links->count, link);
		/* This works only for a link to a cgroup. */
		bpf_link_detach(fd);
	}
	return true;
}

/* Unlike opening the object, this does not keep it alive. */
static bool await_end(int (*next_id)(u32 id, u32 *next), u32 id, uint64_t deadline)
{
	for (u32 next; next_id(id - 1, &next) == 0 && next == id; usleep(DETACH_WAIT_US))
		if (has_passed(deadline))
			return false;
	return true;
}

/* The kernel frees an unpinned link some time later: first its id, and last its program. */
static int remove_pins(const char *directory)
{
	struct links links = { 0 };
	int err = tree_remove(directory, note_link, &links);
	uint64_t deadline = deadline_in(DETACH_SECONDS);

	for (size_t i = 0; i < links.count && !err; i++)
		if (!await_end(bpf_link_get_next_id, links.list[i].id, deadline))
			err = fail(-EBUSY,
				   "an unpinned program stays attached, since some process holds "
				   "its link; see `bpftool link show id %u`",
				   links.list[i].id);
	/* Someone who only looks at a program may hold it, and does no harm. */
	deadline = deadline_in(RELEASE_SECONDS);
	for (size_t i = 0; i < links.count && !err; i++)
		(void)await_end(bpf_prog_get_next_id, links.list[i].prog_id, deadline);
	free(links.list);
	return err;
}

/* An earlier release installed within PIN_DIR, and may have left a part of some build there. */
static int remove_stray_builds(void)
{
	_cleanup_(freep) char *kept = build_dir(PIN_DIR, pins_build());
	_cleanup_(globfree) glob_t found = { 0 };
	int err = 0;

	(void)glob(PIN_DIR BUILD_PREFIX "*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !err; i++)
		if (strcmp(found.gl_pathv[i], kept) != 0)
			err = remove_pins(found.gl_pathv[i]);
	return err;
}

int pins_begin(void)
{
	struct statfs filesystem;
	int err;

	if ((statfs(BPF_FILESYSTEM, &filesystem) < 0 || filesystem.f_type != BPF_FS_MAGIC) &&
	    mount("bpf", BPF_FILESYSTEM, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700") < 0)
		return fail_errno("cannot mount a bpf filesystem at " BPF_FILESYSTEM);
	err = directory_ensure(PIN_ROOT, 0700);
	if (!err)
		err = directory_ensure(PIN_DIR, 0700);
	if (!err)
		err = remove_stray_builds();
	return err < 0 ? err : directory_ensure(SPARE_DIR, 0700);
}

int pins_commit(void)
{
	if (renameat2(AT_FDCWD, SPARE_DIR, AT_FDCWD, PIN_DIR, RENAME_EXCHANGE) < 0)
		return fail_errno("cannot put the new programs in force");
	return 0;
}

int pins_settle(void)
{
	_cleanup_(globfree) glob_t found = { 0 };

	if (access(SPARE_DIR, F_OK) < 0)
		return 0;
	if (glob(PIN_DIR BUILD_PREFIX "*", 0, NULL, &found) == 0) {
		u64 build = strtoull(found.gl_pathv[0] + strlen(PIN_DIR BUILD_PREFIX), NULL, 16);

		exchange_build(PIN_DIR, &build);
		exchange_build(SPARE_DIR, &build);
		if (pins_build() != build)
			return fail(-EIO, "cannot write to " PIN_DIR "/shared_map");
	}
	return remove_pins(SPARE_DIR);
}

int pins_remove_all(void)
{
	int err = pins_settle();

	/* If this is cut short, no daemon may take what is left for a whole set of programs. */
	if (!err && rename(PIN_DIR, SPARE_DIR) < 0 && errno != ENOENT)
		err = fail_errno("cannot remove " PIN_DIR);
	return err < 0 ? err : remove_pins(PIN_ROOT);
}
