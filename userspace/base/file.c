#include "base/file.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/error.h"

enum {
	READ_SIZE = 16384,
};

int file_read(const char *path, size_t limit, struct buffer *out)
{
	_cleanup_(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	size_t start = out->size;
	ssize_t got;

	if (fd < 0)
		return fail_errno("cannot read %s", path);
	do {
		got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, READ_SIZE), READ_SIZE));
		if (got < 0)
			return fail_errno("cannot read %s", path);
		buffer_commit(out, (size_t)got);
		if (out->size - start > limit)
			return fail(-EFBIG, "%s is larger than the limit of %zu bytes", path,
				    limit);
	} while (got);
	return 0;
}

/* This process may be a copy of the daemon, of which /proc/self would tell. */
int file_read_regular(const char *path, size_t limit, struct buffer *out, struct stat *status)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS };
	_cleanup_(closep) int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	_cleanup_(freep) char *opened = NULL;
	struct statfs system;
	struct stat file;
	int err;

	if (fd < 0 || fstat(fd, &file) < 0 || fstatfs(fd, &system) < 0) {
		err = errno;
		return fail(err > 0 ? -err : -EIO, "%s", strerror(err));
	}
	if (!S_ISREG(file.st_mode) || system.f_type == PROC_SUPER_MAGIC)
		return fail(-EINVAL, "it is not a regular file");
	if (status)
		*status = file;
	opened = xasprintf("/proc/self/fd/%d", fd);
	err = file_read(opened, limit, out);
	return err < 0 ? fail(err, "%s", strerror(-err)) : 0;
}

static int write_opened(const char *path, int flags, mode_t mode, struct text content)
{
	_cleanup_(closep) int fd = open(path, O_WRONLY | O_CLOEXEC | flags, mode);

	if (fd < 0 || write_all(fd, content.bytes, content.size) < 0)
		return fail_errno("cannot write %s", path);
	return 0;
}

int file_write(const char *path, const char *content)
{
	return write_opened(path, 0, 0, text_of(content));
}

int file_replace(const char *path, struct text content, mode_t mode)
{
	_cleanup_(freep) char *temporary = xasprintf("%s.new", path);
	int err = write_opened(temporary, O_CREAT | O_TRUNC | O_NOFOLLOW, mode, content);

	if (!err && rename(temporary, path) < 0)
		err = fail_errno("cannot replace %s", path);
	if (err < 0)
		unlink(temporary);
	return err;
}

int directory_ensure(const char *path, mode_t mode)
{
	if (mkdir(path, mode) < 0 && errno != EEXIST)
		return fail_errno("cannot make the folder %s", path);
	return 0;
}

DEFINE_CLEANUP(FTS *, fts_close)

int tree_remove(const char *root, bool (*takes)(const char *path, void *data), void *data)
{
	char *roots[] = { (char *)root, NULL };
	_cleanup_(fts_closep) FTS *tree =
		fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	const FTSENT *entry;

	if (!tree)
		return fail_errno("cannot list %s", root);
	while ((entry = fts_read(tree)))
		if (entry->fts_info != FTS_D && takes(entry->fts_path, data) &&
		    remove(entry->fts_path) < 0 && errno != ENOENT && errno != ENOTEMPTY)
			return fail_errno("cannot remove %s", entry->fts_path);
	return 0;
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (put < 0)
			return -errno;
		done += (size_t)put;
	}
	return 0;
}

int read_all(int fd, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, size - done));

		if (got <= 0)
			return got ? -errno : -EPIPE;
		done += (size_t)got;
	}
	return 0;
}

bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}
