#include "undo/place.h"

#include <fcntl.h>
#include <time.h>

#include "base/error.h"
#include "base/file.h"
#include "undo/history.h"

static const int64_t SECOND = 1000000000;

static int open_folder(int parent, const char *name, bool makes_way)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int folder = openat(parent, name, flags);

	if (folder < 0 && errno == ENOENT && makes_way && mkdirat(parent, name, ACCESSPERMS) == 0)
		folder = openat(parent, name, flags);
	if (folder >= 0)
		return folder;
	if (errno == ENOTDIR)
		return fail(-ENOTDIR, "'%s' on the way to it is a link or a file", name);
	return fail_errno("cannot enter '%s' on the way to it", name);
}

int place_open(const char *path, bool makes_way, struct place *out)
{
	const char *last = strrchr(path, '/');
	struct text way = { path, (size_t)(last - path) }, part;
	_cleanup_(closep) int folder = open_folder(AT_FDCWD, "/", false);

	while (folder >= 0 && text_next_part(&way, '/', &part)) {
		_cleanup_(freep) char *name = text_to_string(part);
		_cleanup_(closep) int parent = part.size ? take_fd(&folder) : -1;

		if (part.size)
			folder = open_folder(parent, name, makes_way);
	}
	if (folder < 0)
		return folder;
	*out = (struct place){ take_fd(&folder), last[1] ? last + 1 : "." };
	return 0;
}

void place_close(struct place *place)
{
	if (place->name)
		close(place->folder);
	place->name = NULL;
}

static int64_t nanoseconds_of(struct timespec time)
{
	return (time.tv_sec * SECOND) + time.tv_nsec;
}

static int stale(void)
{
	return fail(-ESTALE, "it has changed meanwhile");
}

static int check_content(struct store *store, const struct place *place, const struct entry *entry)
{
	_cleanup_(closep) int fd =
		openat(place->folder, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	_cleanup_(buffer_free) struct buffer saved = { 0 };
	struct text rest;
	char block[16384];
	ssize_t size;
	int err;

	if (fd < 0)
		return fail_errno("cannot read it");
	err = store_read(store, &entry->content, &saved);
	if (err < 0)
		return err;
	rest = buffer_text(&saved);
	while ((size = read(fd, block, sizeof(block))) > 0)
		if (!text_equal(text_take(&rest, (size_t)size),
				(struct text){ block, (size_t)size }))
			return stale();
	if (size < 0)
		return fail_errno("cannot read it");
	return rest.size ? stale() : 0;
}

static int look(const struct place *place, struct stat *status)
{
	if (fstatat(place->folder, place->name, status, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	return errno == ENOENT ? stale() : fail_errno("cannot examine it");
}

int place_check(struct store *store, const struct place *place, const struct entry *entry,
		uint64_t scanned_at)
{
	struct stat status;
	int err = look(place, &status);

	if (err < 0)
		return err;
	if (status.st_ino != entry->inode)
		return stale();
	if (entry->kind == ENTRY_FOLDER)
		return S_ISDIR(status.st_mode) ? 0 : stale();
	if ((entry->kind == ENTRY_SYMLINK) != S_ISLNK(status.st_mode) ||
	    (entry->kind != ENTRY_SYMLINK && (status.st_mode & ALLPERMS) != entry->mode))
		return stale();
	if (entry->kind != ENTRY_FILE)
		return nanoseconds_of(status.st_mtim) == entry->mtime ? 0 : stale();
	if (!S_ISREG(status.st_mode))
		return stale();
	/*
	 * Its times also move when another link of it comes or goes, and they need not move at a
	 * write within the same tick of the file system's clock.
	 */
	if (nanoseconds_of(status.st_ctim) != entry->ctime ||
	    nanoseconds_of(status.st_mtim) != entry->mtime ||
	    entry->ctime + (2 * SECOND) > (int64_t)scanned_at)
		return check_content(store, place, entry);
	return 0;
}

int place_set_mode(const struct place *place, uint32_t mode)
{
	if (fchmodat(place->folder, place->name, mode, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno("cannot set its mode");
	return 0;
}

/* As far as the user may. Returns the mode, less the bits that would lend another's rights. */
static uint32_t set_owner(int folder, const char *name, const struct entry *entry)
{
	const int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW;
	uint32_t mode = entry->mode;

	if (fchownat(folder, name, (uid_t)-1, entry->gid, flags) < 0)
		mode &= ~(uint32_t)S_ISGID;
	if (fchownat(folder, name, entry->uid, (gid_t)-1, flags) < 0)
		mode &= ~(uint32_t)S_ISUID;
	return mode;
}

/* The kernel's own stamps are too coarse to keep the order in which files are restored. */
static int touch(const struct place *place)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	clock_gettime(CLOCK_REALTIME, &times[1]);
	return utimensat(place->folder, place->name, times, AT_SYMLINK_NOFOLLOW);
}

static int make_file(struct store *store, const struct place *place, const struct version *version)
{
	_cleanup_(closep) int fd =
		openat(place->folder, place->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int err;

	if (fd < 0)
		return fail_errno("cannot create a file beside it");
	if (version->is_merged) {
		err = write_all(fd, version->merged.bytes, version->merged.size);
		if (err < 0)
			return fail(err, "cannot write it: %s", strerror(-err));
	} else {
		err = store_copy(store, &version->entry.content, fd);
		if (err < 0)
			return err;
	}
	if (fchmod(fd, set_owner(fd, "", &version->entry)) < 0)
		return fail_errno("cannot set its mode");
	/* Some file systems tell only now that they are full. */
	if (close(take_fd(&fd)) < 0)
		return fail_errno("cannot write it");
	(void)touch(place);
	return 0;
}

static int make_other(struct store *store, const struct place *place, const struct entry *entry)
{
	_cleanup_(buffer_free) struct buffer target = { 0 };
	uint32_t mode;
	int err;

	if (entry->kind == ENTRY_SYMLINK) {
		err = store_read(store, &entry->content, &target);
		if (err < 0)
			return err;
		err = symlinkat(target.size ? target.bytes : "", place->folder, place->name);
	} else if (entry->kind == ENTRY_FOLDER) {
		err = mkdirat(place->folder, place->name, WORKING_MODE);
	} else {
		err = mkfifoat(place->folder, place->name, 0600);
	}
	if (err < 0)
		return errno == EEXIST ? stale() : fail_errno("cannot create it");
	mode = set_owner(place->folder, place->name, entry);
	return entry->kind == ENTRY_FIFO ? place_set_mode(place, mode) : 0;
}

int place_make(struct store *store, const struct place *place, const struct version *version,
	       uint64_t *inode)
{
	struct stat status;
	int err = version->entry.kind == ENTRY_FILE ? make_file(store, place, version)
						    : make_other(store, place, &version->entry);

	if (!err)
		err = look(place, &status);
	if (!err)
		*inode = status.st_ino;
	return err;
}

int place_link(struct store *store, const struct place *place, const char *source,
	       const struct entry *entry)
{
	_cleanup_(place_close) struct place from = { 0 };
	struct stat status;
	int err = place_open(source, false, &from);

	if (err < 0)
		return err;
	if (linkat(from.folder, from.name, place->folder, place->name, 0) < 0)
		return fail_errno("cannot link it");
	err = look(place, &status);
	if (!err && (status.st_ino != entry->inode || status.st_mode != (S_IFREG | entry->mode)))
		err = stale();
	if (!err)
		err = check_content(store, place, entry);
	if (err < 0)
		(void)unlinkat(place->folder, place->name, 0);
	else
		(void)touch(place);
	return err;
}
