/* Whole files. Each returns 0, or a negative errno with a cause that names the path. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

/* Appends the content to `out`; more than `limit` bytes is -EFBIG. */
int file_read(const char *path, size_t limit, struct buffer *out);
/*
 * Likewise for a path that another user chose: anything but a regular file outside /proc is
 * -EINVAL, and is not opened. The cause lacks the path. `status` may be NULL.
 */
int file_read_regular(const char *path, size_t limit, struct buffer *out, struct stat *status);
/* Writes to a file that exists, such as one of a cgroup. */
int file_write(const char *path, const char *content);
/* Readers see the old content or the new, never a part. */
int file_replace(const char *path, struct text content, mode_t mode);
int directory_ensure(const char *path, mode_t mode);
/*
 * Removes what `takes` agrees to, and the folders that are empty then. It follows no link and
 * enters no other filesystem. A tree that is not there is no error.
 */
int tree_remove(const char *root, bool (*takes)(const char *path, void *data), void *data);

/* Would a read return at once? */
bool is_readable(int fd);
/* These two set no cause. */
int write_all(int fd, const void *bytes, size_t size);
/* An early end is -EPIPE. */
int read_all(int fd, void *bytes, size_t size);
