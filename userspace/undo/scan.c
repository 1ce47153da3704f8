#include <limits.h>

#include "base/error.h"
#include "undo/listing.h"
#include "undo/scan.h"
#include "undo/survey.h"

enum {
	/* Deeper folders are closed while the walk is beneath them. */
	MAX_OPEN_FOLDERS = 64,
	MAX_ATTEMPTS = 4,
};

/* What came of a look at one name, unless the whole scan fails. */
enum {
	DONE,
	ENTERED,
	CHANGED, /* meanwhile, so look again */
};

struct level {
	int fd;
	struct entry entry;
	size_t path_size;
	struct strings names; /* sorted */
	size_t next;
	struct entry old;
	struct listing old_listing;
	struct buffer listing;
};

/* The levels are on the heap, since an agent chooses the depth. */
struct walk {
	const struct scanner *scanner;
	struct sight sight;
	struct survey survey;
	struct buffer path;
	struct level *levels;
	size_t depth;
};

static int leave_out(struct entry *entry, enum omission omission)
{
	sight_omit(entry, omission);
	return DONE;
}

static bool describe(const struct walk *walk, int fd, const char *name, struct entry *out)
{
	return sight_describe(&walk->sight, fd, name, !walk->depth, out);
}

/* Judges the errno of a call on something that was there a moment ago. */
static int handle_error(const struct walk *walk, struct entry *entry)
{
	switch (errno) {
	case ENOENT:
	case ENOTDIR:
	case ELOOP:
	case EXDEV:
	case ENXIO:
	case EINVAL:
	case EINTR:
		return CHANGED;
	case EMFILE:
	case ENFILE:
	case ENOMEM:
	case ENOSYS:
		return fail_errno("cannot read %s", walk->path.bytes);
	default:
		return leave_out(entry, OMITTED_UNREADABLE);
	}
}

/* A file that will not hold still is kept as it was read; its times make the next scan read it. */
static int read_file(struct walk *walk, int folder, const char *name, bool is_last_attempt,
		     struct entry *entry)
{
	_cleanup_(closep) int fd =
		sight_open(folder, name, O_RDONLY | O_NONBLOCK | O_NOCTTY, walk->depth);
	struct entry after;
	int result;

	if (fd < 0 || !describe(walk, fd, "", entry))
		return handle_error(walk, entry);
	if (entry->kind != ENTRY_FILE)
		return CHANGED;
	result = intake_file(walk->scanner->intake, fd, entry);
	if (result)
		return result < 0 ? result : leave_out(entry, OMITTED_UNREADABLE);
	if (!is_last_attempt && entry->size <= PIECE_SIZE && describe(walk, fd, "", &after) &&
	    !entry_is_untouched(entry, &after))
		return CHANGED;
	walk->scanner->was_read(walk->scanner->data, entry->size);
	return DONE;
}

static int read_symlink(struct walk *walk, int folder, const char *name, struct entry *entry)
{
	char target[PATH_MAX];
	ssize_t size = readlinkat(folder, name, target, sizeof(target));

	if (size < 0)
		return handle_error(walk, entry);
	entry->size = (uint64_t)size;
	return intake_bytes(walk->scanner->intake, (struct text){ target, (size_t)size },
			    &entry->content);
}

static int enter(struct walk *walk, int folder, const char *name, const struct entry *old,
		 struct entry *entry)
{
	/* With the dot, a folder that may be listed but not searched is unreadable too. */
	_cleanup_(freep) char *inside = xasprintf("%s/.", name);
	_cleanup_(closep) int fd = sight_open(folder, inside, O_RDONLY | O_DIRECTORY, walk->depth);
	_cleanup_(strings_free) struct strings names = { 0 };
	struct level level = { .path_size = walk->path.size, .old = *old };

	if (fd < 0 || !describe(walk, fd, "", entry) || !sight_list(fd, &names))
		return handle_error(walk, entry);
	if (entry->kind != ENTRY_FOLDER)
		return CHANGED;
	/* Without the old list, which may have been pruned, everything is read. */
	if (listing_open(walk->sight.store, old, &level.old_listing) < 0)
		level.old.kind = ENTRY_ABSENT;
	level.fd = take_fd(&fd);
	level.entry = *entry;
	level.names = names;
	names = (struct strings){ 0 };
	if (walk->depth > MAX_OPEN_FOLDERS)
		close(take_fd(&walk->levels[walk->depth - 1].fd));
	array_push(walk->levels, walk->depth, level);
	return ENTERED;
}

static int look_once(struct walk *walk, int folder, const char *name, const struct entry *old,
		     bool is_last_attempt, struct entry *entry)
{
	*entry = (struct entry){ 0 };
	if (!describe(walk, folder, name, entry))
		return errno == ENOENT ? DONE : handle_error(walk, entry);
	if (entry->kind == ENTRY_FOLDER &&
	    !(entry_is_untouched(old, entry) && survey_clears(&walk->survey, old)))
		return enter(walk, folder, name, old, entry);
	if (entry->kind == ENTRY_FIFO || entry->kind == ENTRY_LEFT_OUT)
		return DONE;
	if (entry->kind == ENTRY_FOLDER ||
	    sight_vouches(&walk->sight, walk->path.bytes, old, entry)) {
		entry->content = old->content;
		return DONE;
	}
	if (walk->scanner->only_counts) {
		if (entry->kind == ENTRY_FILE)
			walk->scanner->was_read(walk->scanner->data, entry->size);
		return DONE;
	}
	if (entry->kind == ENTRY_SYMLINK)
		return read_symlink(walk, folder, name, entry);
	return read_file(walk, folder, name, is_last_attempt, entry);
}

static int look(struct walk *walk, int folder, const char *name, const struct entry *old,
		struct entry *entry)
{
	int result = CHANGED;

	for (int attempt = 1; result == CHANGED && attempt <= MAX_ATTEMPTS; attempt++)
		result = look_once(walk, folder, name, old, attempt == MAX_ATTEMPTS, entry);
	return result == CHANGED ? leave_out(entry, OMITTED_UNREADABLE) : result;
}

static const char *current_name(const struct level *level)
{
	return level->names.list[level->next - 1];
}

/* Opens the deepest level again: as the parent of `child`, or by name if that has been moved. */
static int reopen(const struct walk *walk, int child)
{
	int fd = sight_open(child, "..", O_PATH, true);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 &&
	    status.st_ino == walk->levels[walk->depth - 1].entry.inode)
		return fd;
	closep(&fd);
	fd = fcntl(walk->levels[0].fd, F_DUPFD_CLOEXEC, 0);
	for (size_t i = 0; fd >= 0 && i < walk->depth - 1; i++) {
		_cleanup_(closep) int parent = fd;

		fd = sight_open(parent, current_name(&walk->levels[i]), O_PATH | O_DIRECTORY, true);
	}
	return fd;
}

static void free_level(struct level *level)
{
	closep(&level->fd);
	strings_free(&level->names);
	listing_free(&level->old_listing);
	buffer_free(&level->listing);
}

static int leave(struct walk *walk, struct entry *entry)
{
	struct level *level = &walk->levels[--walk->depth];
	int err = 0;

	*entry = level->entry;
	if (level->old.kind == ENTRY_FOLDER &&
	    text_equal(buffer_text(&level->listing), buffer_text(&level->old_listing.bytes)))
		entry->content = level->old.content;
	else if (!walk->scanner->only_counts)
		err = intake_bytes(walk->scanner->intake, buffer_text(&level->listing),
				   &entry->content);
	if (walk->depth > MAX_OPEN_FOLDERS)
		level[-1].fd = reopen(walk, level->fd);
	free_level(level);
	return err;
}

/* Looks at the next name, or ends the folder. DONE gives an entry of the level that is deepest. */
static int step(struct walk *walk, struct entry *entry)
{
	struct level *level = &walk->levels[walk->depth - 1];
	const char *name;
	struct entry old;

	/* A folder that is being changed may give a name twice. */
	while (level->next && level->next < level->names.count &&
	       !strcmp(current_name(level), level->names.list[level->next]))
		level->next++;
	if (level->next == level->names.count)
		return leave(walk, entry);
	name = level->names.list[level->next++];
	old = listing_seek(&level->old_listing, name);
	listing_join(&walk->path, level->path_size, name);
	/* If the folder could not be opened again, this leaves the rest of it out. */
	return look(walk, level->fd, name, &old, entry);
}

static int look_at_root(struct walk *walk, const char *path, const struct entry *old,
			struct entry *entry)
{
	const char *name = strrchr(path, '/') + 1;
	_cleanup_(freep) char *parent_path = xstrndup(path, (size_t)(name - path));
	_cleanup_(closep) int parent =
		sight_open(AT_FDCWD, parent_path, O_PATH | O_DIRECTORY, false);
	int result;

	if (parent >= 0)
		return look(walk, parent, *name ? name : ".", old, entry);
	/* If a folder above is gone, or is now a link, the root is absent. */
	result = handle_error(walk, entry);
	return result == CHANGED ? DONE : result;
}

int scan_folder(const struct scanner *scanner, const char *path, const struct precedent *precedent,
		struct entry *out)
{
	struct walk walk = { .scanner = scanner,
			     .sight = { .store = scanner->intake->store,
					.largest_file = scanner->largest_file,
					.held = scanner->held,
					.precedent_time = precedent->time } };
	struct entry entry = { 0 };
	int result;

	if (fstatat(walk.sight.store->folder, walk.sight.store->home ?: ".",
		    &walk.sight.store_status, 0) < 0)
		return fail_errno("cannot read the undo store");
	walk.survey = survey_take(&walk.sight, path, &precedent->root);
	buffer_add(&walk.path, text_of(path));
	result = look_at_root(&walk, path, &precedent->root, &entry);
	for (; result >= 0; result = step(&walk, &entry)) {
		struct level *level;

		if (result == ENTERED)
			continue;
		if (entry.kind == ENTRY_LEFT_OUT && scanner->left_out)
			scanner->left_out(scanner->data, walk.path.bytes, &entry);
		if (!walk.depth)
			break;
		level = &walk.levels[walk.depth - 1];
		if (entry.kind != ENTRY_ABSENT)
			listing_append(&level->listing, current_name(level), &entry);
	}
	while (walk.depth)
		free_level(&walk.levels[--walk.depth]);
	survey_free(&walk.survey);
	free(walk.levels);
	buffer_free(&walk.path);
	*out = entry;
	return result;
}
