#include "daemon/vault.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/access.h"
#include "daemon/quota.h"
#include "daemon/trust_files.h"

/* Each lock is a byte of it: a vault's at its run's id, then the users', then the turns. */
#define LOCKS_FILE VAULT_DIR "/locks"

enum {
	CHANGE_SECONDS = 30,
	TURN_BITS = 29,
};

static const struct stash stash = { VAULT_DIR, &reins__internal__vault__descriptor };

void vault_enter(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}

static void on_alarm(int number)
{
	(void)number;
}

static int lock(off_t place, unsigned seconds)
{
	struct flock byte = { .l_type = F_WRLCK, .l_start = place, .l_len = 1 };
	_cleanup_(closep) int fd = -1;
	int err = directory_ensure(VAULT_DIR, 0700);

	if (err < 0)
		return err;
	fd = open(LOCKS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	alarm(seconds);
	if (fd < 0 || fcntl(fd, F_OFD_SETLKW, &byte) < 0)
		err = fail_errno("cannot lock " LOCKS_FILE);
	alarm(0);
	return err < 0 ? err : take_fd(&fd);
}

int vault_take_turn(uid_t user, uint32_t number, unsigned seconds)
{
	return lock((off_t)1 << 62 | (off_t)user << TURN_BITS | number >> (32 - TURN_BITS),
		    seconds);
}

int vault_read(uint32_t run, Vault **out)
{
	if (stash_has(&stash, run)) {
		*out = stash_get(&stash, run);
		return *out ? 0 : -EBADMSG;
	}
	*out = xcalloc(1, sizeof(**out));
	reins__internal__vault__init(*out);
	(*out)->version = STASH_VERSION;
	return 0;
}

static uint64_t stored_size(uint32_t run)
{
	_cleanup_(freep) char *path = stash_path(&stash, run);
	struct stat file;

	return stat(path, &file) < 0 ? 0 : (uint64_t)file.st_size;
}

static int check_share(const RunInfo *run, const Vault *vault)
{
	const uint64_t own = protobuf_c_message_get_packed_size(&vault->base);
	uint64_t size = own;

	if (own <= stored_size(run->id))
		return 0;
	for (size_t i = 0; i < runs.count; i++) {
		const struct run *other = runs.list[i];

		if (other->state->unprivileged && other->info->owner == run->owner &&
		    other->info != run)
			size += stored_size(other->info->id);
	}
	if (size > MAX_USER_VAULTS_SIZE)
		return fail(-ENOSPC,
			    "the environments and certificates of your live runs would take "
			    "more than %d MB; end some",
			    MAX_USER_VAULTS_SIZE >> 20);
	return quota_check_runtime(own);
}

static int store(uint32_t id, const Vault *vault)
{
	const struct run *run = run_find(id);
	_cleanup_(closep) int held = -1;
	int err = 0;

	if (run && run->state->unprivileged) {
		held = lock((off_t)1 << 61 | run->info->owner, CHANGE_SECONDS);
		err = held < 0 ? held : check_share(run->info, vault);
	}
	return err < 0 ? err : stash_put(&stash, id, vault);
}

int vault_change(uint32_t run, int (*change)(Vault *vault, const void *data), const void *data,
		 Vault **out)
{
	_cleanup_(closep) int held = lock(run, CHANGE_SECONDS);
	Vault *vault = NULL;
	int err = held < 0 ? held : vault_read(run, &vault);

	if (!err)
		err = change(vault, data);
	if (!err)
		err = store(run, vault);
	/* The daemon waits for no lock, so it may have tidied up already. */
	if (!stash_has(&run_stash, run)) {
		vault_remove(run);
		return fail(-ESRCH, "the run %08" PRIx32 " has ended", run);
	}
	if (out)
		*out = vault;
	return err;
}

void vault_remove(uint32_t run)
{
	trust_files_remove(run);
	stash_remove(&stash, run);
}

static void remove_if_ended(uint32_t run)
{
	if (!run_find(run))
		vault_remove(run);
}

void vaults_sweep(void)
{
	stash_visit(&stash, remove_if_ended);
	stash_visit(&(struct stash){ .folder = TRUST_DIR }, remove_if_ended);
}
