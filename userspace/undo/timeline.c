#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/message.h"
#include "base/path.h"
#include "undo/envelope.h"
#include "undo/store_private.h"

static int resolve(const char *folder, struct strings *out)
{
	char *path = realpath(folder, NULL);
	struct stat status;

	if (!path)
		return fail_errno("cannot take a snapshot of %s", folder);
	strings_take(out, path);
	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return fail(-ENOTDIR, "cannot take a snapshot of %s: it is not a folder", folder);
	return 0;
}

/* Of two that are equal, the first counts. */
static bool is_nested(const struct strings *paths, size_t index)
{
	for (size_t i = 0; i < paths->count; i++) {
		const char *rest = path_beneath(paths->list[index], paths->list[i]);

		if (rest && (*rest || i < index))
			return true;
	}
	return false;
}

int timeline_make(const struct strings *folders, Timeline **out)
{
	_cleanup_(strings_free) struct strings paths = { 0 };
	Timeline *timeline;

	for (size_t i = 0; i < folders->count; i++) {
		int err = resolve(folders->list[i], &paths);

		if (err < 0)
			return err;
	}
	timeline = xcalloc(1, sizeof(*timeline));
	reins__internal__timeline__init(timeline);
	timeline->version = STORE_VERSION;
	for (size_t i = 0; i < paths.count; i++)
		if (!is_nested(&paths, i))
			array_push(timeline->folders, timeline->n_folders,
				   (ProtobufCBinaryData){ strlen(paths.list[i]),
							  (uint8_t *)xstrdup(paths.list[i]) });
	*out = timeline;
	return 0;
}

static struct shelf_name name_of(uint32_t run)
{
	struct shelf_name name;

	snprintf(name.text, sizeof(name.text), "%08x" TIMELINE_SUFFIX, run);
	return name;
}

/* The list may be one that protobuf-c made, with no room to spare. */
static void add_snapshot(Timeline *timeline, Snapshot *snapshot)
{
	timeline->snapshots = (Snapshot **)xreallocarray(
		(void *)timeline->snapshots, timeline->n_snapshots + 1, sizeof(Snapshot *));
	timeline->snapshots[timeline->n_snapshots++] = snapshot;
}

static bool is_consistent(const Timeline *timeline)
{
	for (size_t i = 0; i < timeline->n_folders; i++) {
		const ProtobufCBinaryData *folder = &timeline->folders[i];

		if (!folder->len || folder->data[0] != '/' || memchr(folder->data, 0, folder->len))
			return false;
	}
	for (size_t i = 0; i < timeline->n_snapshots; i++)
		if (timeline->snapshots[i]->n_roots != timeline->n_folders)
			return false;
	return timeline->version == STORE_VERSION;
}

int timeline_parse(struct text bytes, Timeline **out, size_t *whole_size)
{
	_cleanup_(message_freep) Timeline *timeline = NULL;
	struct text rest = bytes;
	int result =
		envelope_take(&rest, &reins__internal__timeline__descriptor, (void *)&timeline);

	if (result > 0 && timeline->version > STORE_VERSION)
		return fail(-EPROTONOSUPPORT, "a later version of reins wrote it; upgrade reins");
	while (result > 0) {
		Snapshot *snapshot;

		result = envelope_take(&rest, &reins__internal__snapshot__descriptor,
				       (void *)&snapshot);
		if (result > 0)
			add_snapshot(timeline, snapshot);
	}
	if (result < 0 || (timeline && !is_consistent(timeline)))
		return fail(-EBADMSG, "it is damaged");
	if (!timeline || !timeline->n_snapshots)
		return fail(-ENOENT, "it has no snapshot");
	*whole_size = bytes.size - rest.size;
	*out = take_ptr(&timeline);
	return 0;
}

static int read_timeline(int fd, uint32_t run, Timeline **out, size_t *whole_size)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	_cleanup_(message_freep) Timeline *timeline = NULL;
	int err = shelf_read(fd, name_of(run).text, &content);

	if (err < 0)
		return err;
	err = timeline_parse(buffer_text(&content), &timeline, whole_size);
	if (err >= 0 && timeline->run != run)
		err = fail(-EBADMSG, "it is that of another run");
	if (err < 0)
		return fail(err, "cannot read %s in the undo store: %s", name_of(run).text,
			    failure());
	*out = take_ptr(&timeline);
	return 0;
}

int timeline_load(struct store *store, uint32_t run, Timeline **out)
{
	_cleanup_(closep) int fd = shelf_open(store->folder, name_of(run).text, O_RDONLY);
	int err = fd < 0 ? fd : shelf_lock(fd, LOCK_SH);
	size_t whole_size;

	if (err == -ENOENT)
		return fail(err, "the undo store has no snapshot of this run");
	return err < 0 ? err : read_timeline(fd, run, out, &whole_size);
}

static bool ends_with_snapshot(int fd, size_t file_size)
{
	_cleanup_(message_freep) Snapshot *snapshot = NULL;
	_cleanup_(freep) char *last = NULL;
	char end[ENVELOPE_END_SIZE];
	size_t size;

	if (pread(fd, end, sizeof(end), (off_t)(file_size - sizeof(end))) != sizeof(end))
		return false;
	size = envelope_size(end);
	if (size >= file_size)
		return false;
	last = xcalloc(1, size);
	return pread(fd, last, size, (off_t)(file_size - size)) == (ssize_t)size &&
	       envelope_take(&(struct text){ last, size }, &reins__internal__snapshot__descriptor,
			     (void *)&snapshot) > 0;
}

/* Where the next snapshot belongs. Only after an interrupted append does it read the whole file. */
static int find_end(int fd, const Timeline *timeline, size_t *out)
{
	_cleanup_(message_freep) Timeline *stored = NULL;
	struct stat status;
	int err;

	if (fstat(fd, &status) < 0)
		return fail_errno("cannot read the undo store");
	*out = (size_t)status.st_size;
	if (timeline->n_snapshots && ends_with_snapshot(fd, *out))
		return 0;
	*out = 0;
	err = read_timeline(fd, timeline->run, &stored, out);
	if (timeline->n_snapshots)
		return err;
	if (err >= 0)
		return fail(-EEXIST, "the undo store already has a run with this id");
	return err == -ENOENT ? 0 : err;
}

static int write_at_end(int fd, size_t end, struct text bytes)
{
	int err;

	if (ftruncate(fd, (off_t)end) < 0)
		return fail_errno("cannot write to the undo store");
	err = shelf_write(fd, bytes);
	if (err >= 0)
		err = shelf_sync(fd);
	if (err < 0 && ftruncate(fd, (off_t)end) < 0)
		return fail_errno("%s, nor take the write back", failure());
	return err;
}

int timeline_append(struct store *store, Timeline *timeline, Snapshot *snapshot)
{
	_cleanup_(message_freep) Snapshot *owned = snapshot;
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	_cleanup_(closep) int fd =
		shelf_open(store->folder, name_of(timeline->run).text,
			   O_RDWR | O_APPEND | (timeline->n_snapshots ? 0 : O_CREAT));
	int err = fd < 0 ? fd : shelf_lock(fd, LOCK_EX);
	size_t end = 0;

	if (err >= 0 && snapshot->n_roots != timeline->n_folders)
		err = fail(-EINVAL, "the snapshot is not of this run's folders");
	if (err >= 0)
		err = find_end(fd, timeline, &end);
	/* For this file's name and those of the packs, which may be another process's. */
	if (err >= 0)
		err = shelf_sync(store->folder);
	if (err < 0)
		return err;
	if (!timeline->n_snapshots)
		envelope_append(&bytes, timeline);
	envelope_append(&bytes, snapshot);
	err = write_at_end(fd, end, buffer_text(&bytes));
	if (err < 0)
		return err;
	add_snapshot(timeline, take_ptr(&owned));
	store_unpin(store);
	return 0;
}

int store_pin(struct store *store, const Snapshot *snapshot)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	int err;

	store_unpin(store);
	store->pin_name = shelf_new_name(PIN_SUFFIX);
	store->pin = shelf_open(store->folder, store->pin_name.text, O_WRONLY | O_CREAT | O_EXCL);
	/* The lock tells that its owner lives. */
	err = store->pin < 0 ? store->pin : shelf_lock(store->pin, LOCK_EX);
	envelope_append(&bytes, snapshot);
	return err < 0 ? err : shelf_write(store->pin, buffer_text(&bytes));
}

void store_unpin(struct store *store)
{
	if (store->pin < 0)
		return;
	unlinkat(store->folder, store->pin_name.text, 0);
	close(take_fd(&store->pin));
}

int store_read_note(struct store *store, const char *name, Snapshot **out)
{
	_cleanup_(closep) int fd = shelf_open(store->folder, name, O_RDONLY);
	_cleanup_(buffer_free) struct buffer content = { 0 };
	int err = fd < 0 ? fd : shelf_read(fd, name, &content);
	struct text rest = buffer_text(&content);

	if (err < 0)
		return err;
	if (envelope_take(&rest, &reins__internal__snapshot__descriptor, (void *)out) <= 0)
		return fail(-EBADMSG, "%s in the undo store is damaged", name);
	return 0;
}
