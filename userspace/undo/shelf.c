#include <sys/file.h>

#include "base/error.h"
#include "base/file.h"
#include "undo/shelf.h"

enum {
	READ_SIZE = 64 << 10,
};

struct shelf_name shelf_new_name(const char *suffix)
{
	struct shelf_name name;
	uint32_t words[3];

	arc4random_buf(words, sizeof(words));
	snprintf(name.text, sizeof(name.text), "%08x%08x%08x%s", words[0], words[1], words[2],
		 suffix);
	return name;
}

int shelf_open(int folder, const char *name, int flags)
{
	int fd = openat(folder, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);

	return fd < 0 ? fail_errno("cannot open %s in the undo store", name) : fd;
}

int shelf_read(int fd, const char *name, struct buffer *out)
{
	for (;;) {
		ssize_t size = read(fd, buffer_reserve(out, READ_SIZE), READ_SIZE);

		if (size < 0)
			return fail_errno("cannot read %s in the undo store", name);
		buffer_commit(out, (size_t)size);
		if (!size)
			return 0;
	}
}

int shelf_write(int fd, struct text bytes)
{
	int err = write_all(fd, bytes.bytes, bytes.size);

	return err < 0 ? fail(err, "cannot write to the undo store: %s", strerror(-err)) : 0;
}

int shelf_sync(int fd)
{
	return fsync(fd) < 0 ? fail_errno("cannot write to the undo store") : 0;
}

int shelf_lock(int fd, int operation)
{
	if (TEMP_FAILURE_RETRY(flock(fd, operation)) < 0)
		return fail_errno("cannot lock the undo store");
	return 0;
}

static bool has_suffix(const char *name, const char *suffix)
{
	size_t size = strlen(name), suffix_size = strlen(suffix);

	return name[0] != '.' && size > suffix_size && !strcmp(name + size - suffix_size, suffix);
}

int shelf_list(int folder, const char *suffix, struct strings *out)
{
	_cleanup_(closep) int fd = shelf_open(folder, ".", O_RDONLY | O_DIRECTORY);
	_cleanup_(closedirp) DIR *listing = NULL;
	const struct dirent *file;

	if (fd < 0)
		return fd;
	listing = xchecked(fdopendir(take_fd(&fd)));
	for (errno = 0; (file = readdir(listing)); errno = 0)
		if (has_suffix(file->d_name, suffix))
			strings_take(out, xstrdup(file->d_name));
	return errno ? fail_errno("cannot list the undo store") : 0;
}

int shelf_remove(int folder, const char *name)
{
	if (unlinkat(folder, name, 0) < 0 && errno != ENOENT)
		return fail_errno("cannot remove %s from the undo store", name);
	return 0;
}

int shelf_usage(int folder, uint64_t *out)
{
	_cleanup_(strings_free) struct strings names = { 0 };
	int err = shelf_list(folder, "", &names);
	struct stat status;

	*out = 0;
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.list[i];

		if ((has_suffix(name, PACK_SUFFIX) || has_suffix(name, PART_SUFFIX)) &&
		    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			*out += (uint64_t)status.st_size;
	}
	return err;
}
