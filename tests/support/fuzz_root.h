/*
 * For the fuzzers whose input names files. While an input is tried, a scratch folder stands for the
 * root, as after a chroot(), which would need privileges. So no input reaches the host's files, and
 * no run depends on them. The linker sends the calls here; see ROOTED_CALLS in tests/tests.mk.
 */
#pragma once

#include <fcntl.h>
#include <limits.h>

#include "base/file.h"
#include "support/fuzz.h"
#include "support/policy_kit.h"

#define WRAP(type, name, ...) \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)

/* libFuzzer's own calls come here too, between the inputs. */
static bool is_rooted;
static int latest_handle = -1; /* opened with O_PATH, and so to be opened again through /proc */

struct place {
	char path[PATH_MAX + 2];
};

/* The scratch folder is the current one, and holds no symlink. */
static struct place place_of(const char *path)
{
	struct place place = { "." };
	size_t size = 1;

	if (strlen(path) >= PATH_MAX)
		return (struct place){ "" };
	for (struct text rest = text_of(path), name; text_next_part(&rest, '/', &name);) {
		if (text_equal(name, text_of(".."))) {
			const char *slash = memrchr(place.path, '/', size);

			size = slash ? (size_t)(slash - place.path) : 1;
		} else if (name.size && !text_equal(name, text_of("."))) {
			place.path[size++] = '/';
			memcpy(place.path + size, name.bytes, name.size);
			size += name.size;
		}
	}
	place.path[size] = 0;
	return place;
}

#define ROOTED(name) \
	(is_rooted ? (const char *)(struct place[]) { place_of(name) } -> path : (name))

WRAP(int, open, const char *path, int flags, mode_t mode)
{
	char again[sizeof("/proc/self/fd/-2147483648")];
	int fd;

	(void)snprintf(again, sizeof(again), "/proc/self/fd/%d", latest_handle);
	fd = __real_open(latest_handle >= 0 && !strcmp(path, again) ? path : ROOTED(path), flags,
			 mode);
	latest_handle = is_rooted && flags & O_PATH ? fd : -1;
	return fd;
}

WRAP(int, access, const char *path, int mode)
{
	return __real_access(ROOTED(path), mode);
}

WRAP(int, stat, const char *path, struct stat *status)
{
	return __real_stat(ROOTED(path), status);
}

WRAP(int, lstat, const char *path, struct stat *status)
{
	return __real_lstat(ROOTED(path), status);
}

WRAP(DIR *, opendir, const char *path)
{
	return __real_opendir(ROOTED(path));
}

WRAP(char *, realpath, const char *path, char *room)
{
	struct place place;

	if (!is_rooted)
		return __real_realpath(path, room);
	require(!room);
	place = place_of(path);
	return __real_access(place.path, F_OK) < 0 ? NULL
						   : xstrdup(place.path[1] ? place.path + 1 : "/");
}

/* It makes a system call of its own. */
WRAP(int, file_read_regular, const char *path, size_t limit, struct buffer *out,
     struct stat *status)
{
	const char *place = ROOTED(path);
	bool was_rooted = is_rooted;
	int err;

	is_rooted = false;
	err = __real_file_read_regular(place, limit, out, status);
	is_rooted = was_rooted;
	return err;
}

/* Makes the folder. kit_write() then fills it, by paths with no leading slash. */
static inline void root_setup(void)
{
	kit_setup_for_good();
	require(unsetenv("AWS_CONFIG_FILE") == 0 && unsetenv("AWS_SHARED_CREDENTIALS_FILE") == 0);
}

static inline int root_try(void (*try)(struct text input), const uint8_t *bytes, size_t size)
{
	is_rooted = true;
	try((struct text){ (const char *)bytes, size });
	is_rooted = false;
	latest_handle = -1;
	return 0;
}

/* A file that was made before. To empty it first would have ext4 write it to the disk. */
static inline void root_write(const char *path, struct text content)
{
	_cleanup_(closep) int fd = open(path, O_WRONLY | O_CLOEXEC);

	require(write_all(fd, content.bytes, content.size) == 0 &&
		ftruncate(fd, (off_t)content.size) == 0);
}
