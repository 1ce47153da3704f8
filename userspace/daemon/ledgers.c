#include "daemon/ledgers.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/labels.h"
#include "daemon/recorder.h"
#include "gateway/ledger.h"

static const struct stash ledgers = { .folder = RUNTIME_DIR "/ledgers" };

/* The file is sparse, so a limit takes memory only as it is used. */
static int read_head(int fd, struct ledger_head *head)
{
	if (fd < 0 || pread(fd, head, sizeof(*head), 0) < 0)
		return -1;
	if (head->version)
		return 0;
	head->version = LEDGER_VERSION;
	if (ftruncate(fd, sizeof(struct ledger)) < 0 || pwrite(fd, head, sizeof(*head), 0) < 0)
		return -1;
	return 0;
}

int ledger_file_open(struct run *run, struct ledger_file *out)
{
	_cleanup_(freep) char *path = stash_path(&ledgers, run->info->id);
	struct ledger_head head = { 0 };
	int err = directory_ensure(ledgers.folder, 0700);

	out->fd = err < 0 ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (read_head(out->fd, &head) < 0)
		return err ?: fail_errno("cannot keep the run's counts in %s", path);
	out->committed = head.recorded;
	out->recorded = head.noted;
	if (head.noted > head.recorded) {
		struct event loss = { .op = REINS__V1__OP__OP_LOSS,
				      .lost = head.noted - head.recorded,
				      .what = text_of(GATEWAY_LOSS) };

		recorder_note(run->info, loss);
		labels_note_untold(run);
	}
	return 0;
}

void ledger_commit(struct ledger_file *file)
{
	if (file->recorded != file->committed &&
	    pwrite(file->fd, &file->recorded, sizeof(file->recorded),
		   offsetof(struct ledger_head, recorded)) > 0)
		file->committed = file->recorded;
}

void ledger_remove(uint32_t run)
{
	stash_remove(&ledgers, run);
}

static void remove_if_over(uint32_t run)
{
	if (!run_find(run))
		ledger_remove(run);
}

void ledgers_sweep(void)
{
	stash_visit(&ledgers, remove_if_over);
}
