#include "daemon/stash.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/file.h"

enum {
	MAX_STASHED_SIZE = 256 << 20,
};

char *stash_path(const struct stash *stash, uint32_t id)
{
	return xasprintf("%s/%08" PRIx32, stash->folder, id);
}

int stash_put_packed(const struct stash *stash, uint32_t id, struct text message)
{
	_cleanup_(freep) char *path = stash_path(stash, id);
	int err = directory_ensure(stash->folder, 0700);

	return err < 0 ? err : file_replace(path, message, 0600);
}

int stash_put(const struct stash *stash, uint32_t id, const void *message)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };

	message_append(&bytes, message);
	return stash_put_packed(stash, id, buffer_text(&bytes));
}

void *stash_get(const struct stash *stash, uint32_t id)
{
	_cleanup_(freep) char *path = stash_path(stash, id);
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	_cleanup_(message_freep) char *message = NULL;
	uint32_t version = 0;

	if (file_read(path, MAX_STASHED_SIZE, &bytes) < 0)
		return NULL;
	message = message_parse(stash->type, buffer_text(&bytes));
	if (message)
		memcpy(&version, message + stash->type->fields[0].offset, sizeof(version));
	if (version == STASH_VERSION)
		return take_ptr(&message);
	failure_set("%s is damaged, or was written by a later reinsd", path);
	return NULL;
}

bool stash_has(const struct stash *stash, uint32_t id)
{
	_cleanup_(freep) char *path = stash_path(stash, id);

	return access(path, F_OK) == 0;
}

void stash_remove(const struct stash *stash, uint32_t id)
{
	_cleanup_(freep) char *path = stash_path(stash, id), *draft = xasprintf("%s.new", path);

	unlink(path);
	unlink(draft); /* of a writer that was killed */
}

void stash_visit(const struct stash *stash, void (*visit)(uint32_t id))
{
	_cleanup_(closedirp) DIR *folder = opendir(stash->folder);
	const struct dirent *entry;

	while (folder && (entry = readdir(folder))) {
		char *end;
		unsigned long id = strtoul(entry->d_name, &end, 16);

		if (id && !*end)
			visit((uint32_t)id);
	}
}

void stash_drop_drafts(const struct stash *stash)
{
	_cleanup_(closedirp) DIR *folder = opendir(stash->folder);
	const struct dirent *entry;

	while (folder && (entry = readdir(folder))) {
		_cleanup_(freep) char *path = xasprintf("%s/%s", stash->folder, entry->d_name);

		if (strstr(entry->d_name, ".new"))
			unlink(path);
	}
}

uint32_t random_id(void)
{
	return 1 + arc4random_uniform(UINT32_MAX - 1);
}
