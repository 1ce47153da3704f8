#include "client/undo_store.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/descriptors.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "journal/folder.h"

typedef Reins__Internal__UndoLimits UndoLimits;

enum {
	LIMITS_VERSION = 1,
	MAX_LIMITS_SIZE = 4096,
	WORKING_ROOM = 128 << 20, /* for timelines, and for packs that are being rewritten */
};

static UndoLimits *read_limits(const char *state_dir)
{
	_cleanup_(freep) char *path = xasprintf("%s/undo/limits", state_dir);
	_cleanup_(buffer_free) struct buffer bytes = { 0 };

	if (file_read(path, MAX_LIMITS_SIZE, &bytes) < 0)
		return NULL;
	return message_parse(&reins__internal__undo_limits__descriptor, buffer_text(&bytes));
}

/* A store takes up to twice its size, and pruning copies a part of that. */
static uint64_t bound_of(uint64_t size)
{
	return 3 * MIN(size, UINT64_MAX / 4) + WORKING_ROOM;
}

uint64_t undo_limits_bound(const char *state_dir, struct undo_limits limits)
{
	_cleanup_(message_freep) UndoLimits *stored = read_limits(state_dir);

	return stored ? MAX(stored->bound, bound_of(MAX(stored->size, limits.size)))
		      : bound_of(limits.size);
}

int undo_limits_save(const char *state_dir, struct undo_limits limits)
{
	_cleanup_(freep) char *path = xasprintf("%s/undo/limits", state_dir);
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	UndoLimits stored = REINS__INTERNAL__UNDO_LIMITS__INIT;

	stored.version = LIMITS_VERSION;
	stored.size = limits.size;
	stored.largest_file = limits.largest_file;
	stored.bound = undo_limits_bound(state_dir, limits);
	message_append(&bytes, &stored);
	return file_replace(path, buffer_text(&bytes), PRIVATE_FILE);
}

static struct undo_limits limits_of(const UndoLimits *given)
{
	return given && given->size ? (struct undo_limits){ given->size, given->largest_file }
				    : DEFAULT_UNDO_LIMITS;
}

static struct undo_limits load_limits(const char *state_dir)
{
	_cleanup_(message_freep) UndoLimits *stored = read_limits(state_dir);

	return limits_of(stored);
}

static int open_directly(const char *state_dir, uid_t user, bool create)
{
	_cleanup_(freep) char *stores = xasprintf("%s/undo", state_dir);
	_cleanup_(freep) char *path = xasprintf("%s/%u", stores, user);
	_cleanup_(closep) int fd = -1;
	int err = create ? directory_ensure(stores, PRIVATE_FOLDER) : 0;

	if (!err && create)
		err = directory_ensure(path, PRIVATE_FOLDER);
	if (err < 0)
		return err;
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || (create && geteuid() == 0 && fchown(fd, user, (gid_t)-1) < 0))
		return fail_errno("cannot open the undo store %s", path);
	return take_fd(&fd);
}

static int ask_for_store(uid_t user, bool create, struct undo_limits *limits)
{
	_cleanup_(closep) int connection =
		client_send(&REQUEST(UNDO_STORE, .user = user, .create = create));
	_cleanup_(closep) int fd = connection < 0 ? -1 : peek_descriptor(connection);
	_cleanup_(message_freep) Response *response = NULL;
	int err = connection < 0 ? connection : client_receive(connection, &response);

	if (err < 0)
		return err;
	if (fd < 0)
		return fail(-EMFILE, "the undo store did not arrive; are too many files open?");
	if (limits)
		*limits = limits_of(response->undo_limits);
	return take_fd(&fd);
}

int client_open_undo_store(const char *state_dir, uid_t user, bool create,
			   struct undo_limits *limits)
{
	if (!state_dir)
		return ask_for_store(user, create, limits);
	if (limits)
		*limits = load_limits(state_dir);
	return open_directly(state_dir, user, create);
}

bool client_await_checkpoint(const RunInfo *run)
{
	_cleanup_(message_freep) Response *response = NULL;
	int err = client_call(&REQUEST(CHECKPOINT, .id = run->id), &response);
	const RunInfo *latest = !err && response->n_catalog ? response->catalog[0] : run;
	bool has_failed = latest->undo_problem && *latest->undo_problem;

	/* A run that is over needs no daemon. */
	if (run->ended && (err == -ECONNREFUSED || err == -EACCES))
		err = 0;
	if (err < 0)
		say("warning: the run's latest changes may be in no checkpoint: %s", failure());
	else if (has_failed)
		say("warning: a checkpoint of this run failed, so its changes may be incomplete, or "
		    "mixed with other people's: %s",
		    latest->undo_problem);
	return !err && !has_failed;
}
