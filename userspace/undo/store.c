#include <sys/file.h>

#include "base/error.h"
#include "base/file.h"
#include "undo/store_private.h"

#define VERSION_START "reins undo store "
#define VERSION_LINE VERSION_START "1\n"

/* But for the file of its version, which another process may just have made. */
static int check_is_empty(int folder)
{
	_cleanup_(strings_free) struct strings names = { 0 };
	int err = shelf_list(folder, "", &names);

	if (err >= 0 && names.count > strings_contain(names.list, names.count, VERSION_FILE))
		return fail(-EBADMSG, "the undo store is damaged: it does not tell its version; "
				      "move its folder away to start a new one");
	return err;
}

static int write_version(int folder)
{
	_cleanup_(closep) int fd = -1;
	int err = check_is_empty(folder);

	if (err < 0)
		return err;
	fd = shelf_open(folder, VERSION_FILE, O_WRONLY | O_CREAT);
	if (fd < 0)
		return fd;
	/* Those who race write the same bytes to the same place. */
	err = shelf_write(fd, text_of(VERSION_LINE));
	if (err >= 0)
		err = shelf_sync(fd);
	return err < 0 ? err : shelf_sync(folder);
}

static bool has_version(int folder)
{
	struct stat status;

	if (fstatat(folder, VERSION_FILE, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno != ENOENT;
	return status.st_size > 0;
}

static int open_version(struct store *store)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	int err = has_version(store->folder) ? 0 : write_version(store->folder);

	if (err < 0 && !has_version(store->folder))
		return err;
	store->version = shelf_open(store->folder, VERSION_FILE, O_RDONLY);
	if (store->version < 0)
		return store->version;
	err = shelf_read(store->version, VERSION_FILE, &line);
	if (err < 0 || text_equal(buffer_text(&line), text_of(VERSION_LINE)))
		return err;
	if (text_starts_with(buffer_text(&line), VERSION_START) &&
	    strtoul(line.bytes + strlen(VERSION_START), NULL, 10) > STORE_VERSION)
		return fail(
			-EPROTONOSUPPORT,
			"the undo store was written by a later version of reins; upgrade reins");
	return fail(-EBADMSG, "the undo store is damaged: its version is unreadable; "
			      "move its folder away to start a new one");
}

int store_open(int folder, uint64_t limit, struct store **out)
{
	_cleanup_(store_closep) struct store *store = xcalloc(1, sizeof(*store));
	int err;

	*store = (struct store){ .limit = limit, .version = -1, .pin = -1 };
	codec_init(&store->codec);
	store->folder = shelf_open(folder, ".", O_RDONLY | O_DIRECTORY);
	err = store->folder < 0 ? store->folder : open_version(store);
	if (err < 0)
		return err;
	*out = take_ptr(&store);
	return 0;
}

static void forget_packs(struct store *store)
{
	for (size_t i = 0; i < store->pack_count; i++)
		packfile_unmap(&store->packs[i]);
	free(take_ptr(&store->packs));
	store->pack_count = 0;
}

void store_set_home(struct store *store, const char *home)
{
	store->home = home;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	store_unpin(store);
	forget_packs(store);
	codec_free(&store->codec);
	closep(&store->version);
	closep(&store->folder);
	free(store);
}

static int largest_first(const void *one, const void *other)
{
	const struct packfile *a = one, *b = other;

	return (a->bytes.size < b->bytes.size) - (a->bytes.size > b->bytes.size);
}

int store_find_packs(struct store *store)
{
	_cleanup_(strings_free) struct strings names = { 0 };
	int err = shelf_lock(store->version, LOCK_SH);

	forget_packs(store);
	if (err >= 0)
		err = shelf_list(store->folder, PACK_SUFFIX, &names);
	for (size_t i = 0; err >= 0 && i < names.count; i++) {
		struct packfile pack;

		err = packfile_map(store->folder, names.list[i], &pack);
		if (err >= 0)
			array_push(store->packs, store->pack_count, pack);
	}
	flock(store->version, LOCK_UN);
	if (store->pack_count)
		qsort(store->packs, store->pack_count, sizeof(*store->packs), largest_first);
	return err;
}

/* While nobody else holds the store, any part is that of a writer who was killed. */
static int remove_parts(struct store *store)
{
	_cleanup_(strings_free) struct strings names = { 0 };
	int err = shelf_list(store->folder, PART_SUFFIX, &names);

	for (size_t i = 0; err >= 0 && i < names.count; i++)
		err = shelf_remove(store->folder, names.list[i]);
	return err;
}

int store_hold(struct store *store, int operation)
{
	int err = shelf_lock(store->folder, operation == LOCK_EX ? LOCK_EX : LOCK_EX | LOCK_NB);

	if (err >= 0)
		err = remove_parts(store);
	if (err >= 0 || err == -EWOULDBLOCK)
		err = shelf_lock(store->folder, operation);
	if (err >= 0)
		err = store_find_packs(store);
	store->is_held = true;
	if (err < 0)
		store_release(store);
	return err;
}

void store_release(struct store *store)
{
	/* A mapping would keep the space of a pack that is pruned. */
	forget_packs(store);
	store->is_held = false;
	flock(store->folder, LOCK_UN);
}

bool store_has(const struct store *store, const struct object_id *id)
{
	for (size_t i = 0; i < store->pack_count; i++)
		if (packfile_find(&store->packs[i], id) >= 0)
			return true;
	return false;
}

static int append_piece(void *buffer, struct text piece)
{
	buffer_add(buffer, piece);
	return 0;
}

/* Tries each copy, and appends the first sound one to `content`, unless that is NULL. */
static bool find_sound(struct store *store, const struct object_id *id, struct buffer *content,
		       struct stored_object *out)
{
	size_t start = content ? content->size : 0;

	for (size_t i = 0; i < store->pack_count; i++) {
		ssize_t index = packfile_find(&store->packs[i], id);

		if (index < 0)
			continue;
		*out = packfile_object(&store->packs[i], (size_t)index);
		if (object_expand(&store->codec, out, content ? append_piece : NULL, content) == 0)
			return true;
		if (content && content->bytes) {
			content->size = start;
			content->bytes[start] = 0;
		}
	}
	return false;
}

bool store_has_sound(struct store *store, const struct object_id *id)
{
	struct stored_object object;

	return find_sound(store, id, NULL, &object);
}

static int fetch(struct store *store, const struct object_id *id, struct buffer *content,
		 struct stored_object *out)
{
	if (find_sound(store, id, content, out))
		return 0;
	if (!store->is_held) {
		int err = store_find_packs(store);

		if (err < 0 || find_sound(store, id, content, out))
			return err;
	}
	return fail(-EBADMSG, "the undo store is damaged: object %.12s %s", object_name(id).text,
		    store_has(store, id) ? "does not match its checksum" : "is missing");
}

int store_read(struct store *store, const struct object_id *id, struct buffer *out)
{
	struct stored_object object;

	return fetch(store, id, out, &object);
}

static int write_piece(void *fd, struct text piece)
{
	return write_all(*(int *)fd, piece.bytes, piece.size);
}

int store_copy(struct store *store, const struct object_id *id, int fd)
{
	struct stored_object object;
	int err = fetch(store, id, NULL, &object);

	if (err < 0)
		return err;
	err = object_expand(&store->codec, &object, write_piece, &fd);
	return err < 0 ? fail(err, "cannot copy from the undo store: %s", strerror(-err)) : 0;
}
