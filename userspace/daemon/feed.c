#include "daemon/feed.h"

#include <limits.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/prctl.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/access.h"
#include "daemon/worker.h"
#include "journal/folder.h"
#include "journal/relay.h"

enum {
	REMEMBERED_RUNS = 4096,
};

static uid_t reader;
static uint32_t only_run; /* for a reader inside it */

static bool owns(uint32_t id)
{
	/* A new run is in the stash before its first event, and in the catalog before it leaves. */
	_cleanup_(message_freep) LiveState *state = stash_get(&run_stash, id);
	_cleanup_(run_info_freep) RunInfo *info = NULL;

	if (state)
		return may_see(reader, state->info);
	return catalog_get(reinsd.state_dir, id, &info) == 0 && may_see(reader, info);
}

static bool is_visible(const struct event *event)
{
	static struct {
		uint32_t id;
		bool is_visible;
	} known[REMEMBERED_RUNS];
	uint32_t id = event->actor.run, place = id % REMEMBERED_RUNS;

	/* What the whole host lost may have been anyone's. */
	if (!id)
		return event->op == REINS__V1__OP__OP_LOSS;
	if (only_run)
		return id == only_run;
	if (known[place].id != id) {
		known[place].id = id;
		known[place].is_visible = owns(id);
	}
	return known[place].is_visible;
}

static bool is_readers(const RunInfo *run, void *data)
{
	(void)data;
	return may_see(reader, run);
}

static int list_runs(uint32_t id, Response *response)
{
	struct catalog catalog = { 0 };
	RunInfo *one;
	int err = id ? 0 : catalog_sift(reinsd.state_dir, is_readers, NULL, &catalog);

	if (id && catalog_get(reinsd.state_dir, id, &one) == 0 && may_see(reader, one))
		array_push(catalog.runs, catalog.count, one);
	response->catalog = catalog.runs;
	response->n_catalog = catalog.count;
	/* The cause could name another's run. */
	return err < 0 ? fail(err, "the list of runs cannot be read; root can see why") : 0;
}

/* It counts against the reader's own limit, so that followers cannot use up root's. */
static int watch_journal(void)
{
	_cleanup_(freep) char *folder = folder_of(reinsd.state_dir);
	int fd = seteuid(reader) < 0 ? -1 : inotify_init1(IN_CLOEXEC);

	if (seteuid(0) < 0 || fd < 0 || inotify_add_watch(fd, folder, IN_MODIFY | IN_MOVED_TO) < 0)
		return fail_errno(
			"cannot watch the journal (the fs.inotify sysctls set the limits)");
	return fd;
}

/* Returns false if the client has left instead. */
static bool await_block(int journal, int client)
{
	struct pollfd ready[] = { { .fd = client, .events = POLLRDHUP },
				  { .fd = journal, .events = POLLIN } };
	char changes[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];

	return TEMP_FAILURE_RETRY(poll(ready, ARRAY_SIZE(ready), -1)) > 0 && !ready[0].revents &&
	       read(journal, changes, sizeof(changes)) > 0;
}

static void stream(int client, struct cursor *cursor)
{
	int journal = -1, sent = relay_send(client, cursor, is_visible, false);
	char more;

	while (sent > 0 && read_all(client, &more, 1) == 0) {
		if (journal < 0)
			journal = watch_journal();
		if (journal < 0) {
			Reins__Internal__Parcel last = REINS__INTERNAL__PARCEL__INIT;

			last.error = (char *)failure();
			(void)message_write(client, &last);
			return;
		}
		do
			sent = relay_send(client, cursor, is_visible, true);
		while (!sent && await_block(journal, client));
	}
}

static int open_cursor(const Selection *selection, struct cursor **out)
{
	int err = selection ? cursor_open(reinsd.state_dir, selection->from, out)
			    : fail(-EINVAL, "the request selects no events");

	if (err < 0)
		return err;
	cursor_set_times(*out, selection->since, selection->until);
	cursor_set_last(*out, selection->last);
	return 0;
}

/* It frees nothing, as the process ends then. */
static void feed(void *data)
{
	const struct call *call = data;
	struct cursor *cursor = NULL;
	int err;

	prctl(PR_SET_NAME, "reinsd-feed");
	reader = call->peer.uid;
	only_run = call->run;
	err = call->request->kind == REINS__INTERNAL__REQUEST__KIND__CATALOG
		      ? list_runs(call->request->id, call->response)
		      : open_cursor(call->request->selection, &cursor);
	if (err < 0)
		call->response->error = (char *)failure();
	if (message_write(call->fd, call->response) == 0 && cursor)
		stream(call->fd, cursor);
}

static void on_end(void *call, bool is_late)
{
	(void)is_late;
	call_hang_up(call);
}

void feed_open(struct call *call)
{
	int err = worker_start(&(struct job){ feed, on_end, call, { call->fd }, 0 });

	if (err < 0)
		call_finish(call, err);
}
