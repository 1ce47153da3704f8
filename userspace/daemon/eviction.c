#include "daemon/eviction.h"

#include <fts.h>
#include <grp.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/format.h"
#include "daemon/worker.h"

enum {
	NO_GROUP = 65534,
	BLOCK_SIZE = 512,
	ENTRY_SIZE = 512, /* an empty file takes an inode */
};

DEFINE_CLEANUP(FTS *, fts_close)

/* The user can swap any name for a link, but cannot stop a process that stays root's. */
static int borrow_file_rights(uid_t user)
{
	setfsgid(NO_GROUP);
	setfsuid(user);
	if (setgroups(0, NULL) < 0 || (uid_t)setfsuid(user) != user)
		return fail_errno("cannot take that user's rights");
	return worker_confine(0);
}

/* Returns the size of all that it found. */
static uint64_t walk(bool removes)
{
	_cleanup_(fts_closep) FTS *tree =
		fts_open((char *[]){ ".", NULL }, FTS_PHYSICAL | FTS_XDEV, NULL);
	const FTSENT *entry;
	uint64_t size = 0;

	while (tree && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D) {
			chmod(entry->fts_accpath, S_IRWXU);
			continue;
		}
		if (entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR)
			size += ENTRY_SIZE + (uint64_t)entry->fts_statp->st_blocks * BLOCK_SIZE;
		if (removes && entry->fts_level > FTS_ROOTLEVEL)
			(void)remove(entry->fts_accpath);
	}
	return size;
}

int store_empty_if_beyond(int folder, uid_t user, uint64_t bound)
{
	int err = borrow_file_rights(user);
	uint64_t size;

	if (err < 0)
		return err;
	if (fchmod(folder, S_IRWXU) < 0 || fchdir(folder) < 0)
		return fail_errno("cannot enter it");
	size = walk(false);
	if (size <= bound)
		return 0;
	say("the disk is full, and the undo store of user %u takes %s, which reins cannot have "
	    "written; it is emptied",
	    user, format_size(size).text);
	(void)walk(true);
	return 0;
}
