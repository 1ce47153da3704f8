#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "undo/sight.h"

enum {
	/* How far a file's time may lag behind the clock: two ticks, or what FAT rounds off. */
	FINE_LAG_MS = 20,
	COARSE_LAG_MS = 2020,
};

int sight_open(int folder, const char *path, int flags, bool stays_in_mount)
{
	struct open_how how = {
		.flags = (uint64_t)(flags | O_CLOEXEC),
		.resolve = RESOLVE_NO_SYMLINKS | (stays_in_mount ? RESOLVE_NO_XDEV : 0),
	};

	return (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
}

static int64_t nanoseconds_of(struct statx_timestamp time)
{
	return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec);
}

void sight_omit(struct entry *entry, enum omission omission)
{
	entry->kind = ENTRY_LEFT_OUT;
	entry->omission = omission;
	entry->content = (struct object_id){ 0 };
}

static bool is_store(const struct sight *sight, const struct statx *status)
{
	return status->stx_ino == sight->store_status.st_ino &&
	       makedev(status->stx_dev_major, status->stx_dev_minor) == sight->store_status.st_dev;
}

bool sight_describe(const struct sight *sight, int fd, const char *name, bool is_root,
		    struct entry *out)
{
	uint64_t largest = sight->largest_file;
	struct statx status;

	if (statx(fd, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH,
		  STATX_BASIC_STATS, &status) < 0)
		return false;
	*out = (struct entry){
		.mode = status.stx_mode & ALLPERMS,
		.uid = status.stx_uid,
		.gid = status.stx_gid,
		.links = status.stx_nlink,
		.size = status.stx_size,
		.inode = status.stx_ino,
		.mtime = nanoseconds_of(status.stx_mtime),
		.ctime = nanoseconds_of(status.stx_ctime),
	};
	if (!is_root && status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		sight_omit(out, OMITTED_MOUNT);
	else if (S_ISREG(status.stx_mode) && largest && status.stx_size > largest)
		sight_omit(out, OMITTED_TOO_LARGE);
	else if (S_ISREG(status.stx_mode))
		out->kind = ENTRY_FILE;
	else if (is_store(sight, &status))
		sight_omit(out, OMITTED_UNREADABLE);
	else if (S_ISDIR(status.stx_mode))
		out->kind = ENTRY_FOLDER;
	else if (S_ISLNK(status.stx_mode))
		out->kind = ENTRY_SYMLINK;
	else if (S_ISFIFO(status.stx_mode))
		out->kind = ENTRY_FIFO;
	else
		sight_omit(out, OMITTED_SPECIAL);
	return true;
}

bool entry_is_untouched(const struct entry *one, const struct entry *other)
{
	return one->kind == other->kind && one->inode == other->inode && one->size == other->size &&
	       one->mtime == other->mtime && one->ctime == other->ctime;
}

static int by_name(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

void sight_sort(struct strings *strings)
{
	if (strings->count)
		qsort((void *)strings->list, strings->count, sizeof(*strings->list), by_name);
}

static bool is_held(const struct sight *sight, const char *path)
{
	const struct strings *held = sight->held;

	return held->count && bsearch((const void *)&path, (const void *)held->list, held->count,
				      sizeof(*held->list), by_name);
}

/* A file that was written just before it was read may be written again within the same tick. */
bool sight_vouches(const struct sight *sight, const char *path, const struct entry *old,
		   const struct entry *now)
{
	int64_t lag_ms = old->ctime % (int64_t)NS_PER_SECOND ? FINE_LAG_MS : COARSE_LAG_MS;
	int64_t safe_time = (int64_t)sight->precedent_time - lag_ms * (int64_t)NS_PER_MS;

	return entry_is_untouched(old, now) && old->ctime < safe_time && !is_held(sight, path) &&
	       store_has(sight->store, &old->content);
}

bool sight_list(int fd, struct strings *names)
{
	_Alignas(struct dirent64) char batch[32 << 10];
	ssize_t size;

	while ((size = getdents64(fd, batch, sizeof(batch))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *file = (const struct dirent64 *)(batch + at);

			if (strcmp(file->d_name, ".") != 0 && strcmp(file->d_name, "..") != 0)
				strings_take(names, xstrdup(file->d_name));
			at += file->d_reclen;
		}
	}
	sight_sort(names);
	return !size;
}
