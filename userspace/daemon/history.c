#include "daemon/history.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/daemon.h"

enum {
	RECOUNT_SECONDS = 10,
	BYTES_OF_A_RUN = 4096,
};

struct history {
	uid_t user;
	uint32_t *ids; /* retention may have removed some since the last recount */
	size_t count;
	uint64_t next_recount;
};

static struct history *histories;
static size_t history_count;
static uint64_t limit;

static struct history *history_of(uid_t user)
{
	for (size_t i = 0; i < history_count; i++)
		if (histories[i].user == user)
			return &histories[i];
	array_push(histories, history_count, (struct history){ .user = user });
	return &histories[history_count - 1];
}

void history_limit(uint64_t runs_of_a_user)
{
	limit = runs_of_a_user;
	for (size_t i = 0; i < history_count; i++)
		histories[i].next_recount = 0;
}

static bool is_full(struct history *history)
{
	size_t kept = 0;

	if (!limit || history->count < limit)
		return false;
	if (!has_passed(history->next_recount))
		return true;
	for (size_t i = 0; i < history->count; i++)
		if (catalog_has(reinsd.state_dir, history->ids[i]))
			history->ids[kept++] = history->ids[i];
	history->count = kept;
	history->next_recount = deadline_in(RECOUNT_SECONDS);
	return kept >= limit;
}

void history_add(const RunInfo *run)
{
	struct history *history = run->owner ? history_of(run->owner) : NULL;

	if (!history)
		return;
	/* Runs under sudo are never refused, and so nothing else would shorten their list. */
	(void)is_full(history);
	array_push(history->ids, history->count, run->id);
}

void history_add_bulk(const RunInfo *run)
{
	for (size_t size = protobuf_c_message_get_packed_size(&run->base); size > BYTES_OF_A_RUN;
	     size -= BYTES_OF_A_RUN)
		history_add(run);
}

int history_check_room(uid_t user)
{
	if (!is_full(history_of(user)))
		return 0;
	return fail(-ENOSPC,
		    "the journal holds %" PRIu64
		    " runs of yours, or fewer large ones, which is the limit; root can "
		    "raise `user_runs` or shorten `age` under `retention` in reinsd.yaml",
		    limit);
}
