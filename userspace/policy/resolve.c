#include "policy/resolve.h"

#include <limits.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
	MAX_LINKS = 40, /* as in the kernel */
};

enum kind {
	KIND_MISSING,
	KIND_LINK,
	KIND_OTHER,
};

static void drop_last_name(struct buffer *path)
{
	const char *slash = memrchr(path->bytes, '/', path->size);

	path->size = slash ? (size_t)(slash - path->bytes) : 0;
	buffer_commit(path, 0);
}

/* Takes `resolved` back to where the link's target starts, and returns what is left to walk. */
static char *enter_link(const char *link, struct buffer *resolved, const char *rest)
{
	char target[PATH_MAX];
	ssize_t length = readlink(link, target, sizeof(target));

	if (length <= 0)
		return NULL;
	if (target[0] == '/')
		resolved->size = 0;
	drop_last_name(resolved);
	return xasprintf("%.*s/%s", (int)length, target, rest);
}

/* Returns whether the name leads to a new file. */
static bool add_name(struct buffer *resolved, struct text name)
{
	if (text_equal(name, text_of(".."))) {
		drop_last_name(resolved);
		return false;
	}
	if (!name.size || text_equal(name, text_of(".")))
		return false;
	buffer_append(resolved, "/", 1);
	buffer_append(resolved, name.bytes, name.size);
	return true;
}

/* The caller's name for a path of that root. */
static const char *from_here(const char *root, const struct buffer *path, struct buffer *room)
{
	if (!root)
		return path->bytes;
	room->size = 0;
	buffer_append(room, root, strlen(root));
	buffer_append(room, path->bytes, path->size);
	return room->bytes;
}

void sightings_free(struct sightings *sightings)
{
	for (size_t i = 0; i < ARRAY_SIZE(sightings->slots); i++)
		free(take_ptr(&sightings->slots[i].path));
}

static struct sighting *slot_for(struct sightings *sightings, const char *path)
{
	size_t hash = 0;

	for (; *path; path++)
		hash = hash * 31 + (unsigned char)*path;
	return &sightings->slots[hash % ARRAY_SIZE(sightings->slots)];
}

/* `status` is filled in for a link. */
static enum kind look_at(const char *path, struct sightings *sightings, struct stat *status)
{
	struct sighting *slot = sightings ? slot_for(sightings, path) : NULL;
	bool is_missing = false;

	if (slot && slot->path && strcmp(slot->path, path) == 0)
		return slot->is_missing ? KIND_MISSING : KIND_OTHER;
	if (lstat(path, status) < 0)
		is_missing = errno == ENOENT;
	else if (S_ISLNK(status->st_mode))
		return KIND_LINK;
	if (slot) {
		free(slot->path);
		*slot = (struct sighting){ xstrdup(path), is_missing };
	}
	return is_missing ? KIND_MISSING : KIND_OTHER;
}

int path_resolve_in(struct terrain terrain, const char *folder, const char *path,
		    bool (*follow)(const struct link *link, void *data), void *data, char **out)
{
	_cleanup_(buffer_free) struct buffer resolved = { 0 }, room = { 0 };
	_cleanup_(freep) char *pending = NULL;
	size_t missing = SIZE_MAX; /* the length of a start of `resolved` that does not exist */
	bool looking = true;
	unsigned links = 0;

	buffer_append(&resolved, folder, strcmp(folder, "/") == 0 ? 0 : strlen(folder));
	for (const char *rest = path; *rest;) {
		struct text name = { rest, strcspn(rest, "/") };
		const char *place;
		struct stat status;
		char *next = NULL;
		enum kind kind;

		rest += name.size;
		rest += strspn(rest, "/");
		if (resolved.size < missing)
			missing = SIZE_MAX;
		if (!add_name(&resolved, name) || !looking || missing != SIZE_MAX)
			continue;
		place = from_here(terrain.root, &resolved, &room);
		kind = look_at(place, terrain.sightings, &status);
		if (kind == KIND_MISSING)
			missing = resolved.size;
		if (kind != KIND_LINK)
			continue;
		if (++links > MAX_LINKS)
			return fail(-ELOOP, "the symlinks at %s form a loop", resolved.bytes);
		if (!follow || follow(&(struct link){ resolved.bytes, &status, !*rest }, data))
			next = enter_link(place, &resolved, rest);
		looking = next != NULL;
		if (next) {
			free(pending);
			rest = pending = next;
		}
	}
	*out = xstrdup(resolved.size ? resolved.bytes : "/");
	return 0;
}

int path_resolve(const char *folder, const char *path,
		 bool (*follow)(const struct link *link, void *data), void *data, char **out)
{
	return path_resolve_in((struct terrain){ 0 }, folder, path, follow, data, out);
}
