#include <sys/file.h>

#include "base/clock.h"
#include "base/message.h"
#include "undo/envelope.h"
#include "undo/listing.h"
#include "undo/scan.h"
#include "undo/sight.h"
#include "undo/snapshot.h"

enum {
	/* Totals take a walk of their own, which pays only once there is this much to read. */
	FILES_WORTH_COUNTING = 2000,
	BYTES_WORTH_COUNTING = 32 << 20,
	PROGRESS_INTERVAL_MS = 20,
};

struct taking {
	struct store *store;
	const struct scan_options *options;
	struct intake intake;
	struct strings folders, held;
	struct precedent *precedents;
	struct scan_progress progress;
	uint64_t streamed; /* of the file that is being read */
	bool is_counted;
	uint64_t next_report;
};

static struct shelf_name latest_name(struct store *store, const char *folder)
{
	struct object_id id = object_id_of(&store->codec, text_of(folder));
	struct shelf_name name;

	snprintf(name.text, sizeof(name.text), "%s" LATEST_SUFFIX, object_name(&id).text);
	return name;
}

/* It only saves work: one that is missing or damaged, or is from the future, is ignored. */
static struct precedent load_precedent(struct store *store, const char *folder)
{
	_cleanup_(message_freep) Snapshot *latest = NULL;
	struct precedent precedent = { 0 };

	if (store_read_note(store, latest_name(store, folder).text, &latest) >= 0 &&
	    latest->n_roots == 1 && latest->time <= clock_ns(CLOCK_REALTIME) &&
	    snapshot_root(latest, 0, &precedent.root) >= 0)
		precedent.time = latest->time;
	return precedent;
}

/* In place, since some filesystems sync a file that replaces another. Its checksum guards it. */
static void save_precedent(struct store *store, const char *folder, const Snapshot *snapshot,
			   size_t index)
{
	_cleanup_(closep) int fd =
		shelf_open(store->folder, latest_name(store, folder).text, O_WRONLY | O_CREAT);
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	Snapshot latest = REINS__INTERNAL__SNAPSHOT__INIT;

	latest.time = snapshot->time;
	latest.n_roots = 1;
	latest.roots = &snapshot->roots[index];
	envelope_append(&bytes, &latest);
	if (fd >= 0)
		shelf_write(fd, buffer_text(&bytes));
}

static void count_file(void *data, uint64_t size)
{
	struct scan_progress *progress = data;

	progress->total_files++;
	progress->total_bytes += size;
}

static void count_totals(struct taking *taking)
{
	const struct scanner scanner = {
		.intake = &taking->intake,
		.largest_file = taking->options->largest_file,
		.held = &taking->held,
		.only_counts = true,
		.was_read = count_file,
		.data = &taking->progress,
	};
	/* A large file may be halfway through the store's own codec. */
	struct codec busy = taking->store->codec;
	struct entry root;

	codec_init(&taking->store->codec);
	for (size_t i = 0; i < taking->folders.count; i++)
		scan_folder(&scanner, taking->folders.list[i], &taking->precedents[i], &root);
	codec_free(&taking->store->codec);
	taking->store->codec = busy;
	taking->is_counted = true;
}

static void report(struct taking *taking)
{
	struct scan_progress shown;

	if (!taking->options->progress)
		return;
	if (!taking->is_counted &&
	    (taking->progress.files >= FILES_WORTH_COUNTING ||
	     taking->progress.bytes + taking->streamed >= BYTES_WORTH_COUNTING)) {
		count_totals(taking);
		taking->next_report = 0;
	}
	if (!has_passed(taking->next_report))
		return;
	taking->next_report = clock_ns(CLOCK_MONOTONIC) + PROGRESS_INTERVAL_MS * NS_PER_MS;
	shown = taking->progress;
	shown.bytes += taking->streamed;
	if (taking->is_counted && shown.total_files < shown.files)
		shown.total_files = shown.files;
	if (taking->is_counted && shown.total_bytes < shown.bytes)
		shown.total_bytes = shown.bytes;
	taking->options->progress(taking->options->data, &shown);
}

static void report_piece(void *data, size_t bytes)
{
	struct taking *taking = data;

	taking->streamed += bytes;
	report(taking);
}

static void report_file(void *data, uint64_t size)
{
	struct taking *taking = data;

	taking->progress.files++;
	taking->progress.bytes += size;
	taking->streamed = 0;
	report(taking);
}

static void report_end(struct taking *taking)
{
	taking->progress.total_files = taking->progress.files;
	taking->progress.total_bytes = taking->progress.bytes;
	if (taking->options->progress)
		taking->options->progress(taking->options->data, &taking->progress);
}

static void report_omission(void *data, const char *path, const struct entry *entry)
{
	const struct scan_options *options = ((struct taking *)data)->options;

	if (options->left_out)
		options->left_out(options->data, path, entry);
}

static int scan_folders(struct taking *taking, Snapshot *snapshot)
{
	const struct scanner scanner = {
		.intake = &taking->intake,
		.largest_file = taking->options->largest_file,
		.held = &taking->held,
		.was_read = report_file,
		.left_out = report_omission,
		.data = taking,
	};

	for (size_t i = 0; i < taking->folders.count; i++)
		taking->precedents[i] = load_precedent(taking->store, taking->folders.list[i]);
	snapshot->time = clock_ns(CLOCK_REALTIME);
	for (size_t i = 0; i < taking->folders.count; i++) {
		struct buffer encoded = { 0 };
		struct entry root;
		int err = scan_folder(&scanner, taking->folders.list[i], &taking->precedents[i],
				      &root);

		if (err < 0)
			return err;
		entry_encode(&root, &encoded);
		array_push(snapshot->roots, snapshot->n_roots,
			   (ProtobufCBinaryData){ encoded.size, (uint8_t *)encoded.bytes });
	}
	return 0;
}

static int take(struct taking *taking, Snapshot *snapshot)
{
	struct store *store = taking->store;
	int err = scan_folders(taking, snapshot);

	if (err >= 0)
		err = store_pin(store, snapshot);
	if (err >= 0)
		err = packer_commit(&taking->intake.packer);
	if (err < 0) {
		store_unpin(store);
		return err;
	}
	for (size_t i = 0; i < taking->folders.count; i++)
		save_precedent(store, taking->folders.list[i], snapshot, i);
	/* If there is no room for that, the packs serve as they are. */
	if (taking->intake.packer.count)
		store_compact(store);
	report_end(taking);
	return 0;
}

static void add_paths(struct strings *out, const ProtobufCBinaryData *paths, size_t count)
{
	for (size_t i = 0; i < count; i++)
		strings_take(out,
			     text_to_string((struct text){ (char *)paths[i].data, paths[i].len }));
}

int snapshot_take(struct store *store, const Timeline *timeline, const struct scan_options *options,
		  Snapshot **out)
{
	_cleanup_(message_freep) Snapshot *snapshot = xcalloc(1, sizeof(*snapshot));
	struct taking taking = {
		.store = store,
		.options = options ? options : &(const struct scan_options){ 0 },
		.intake = { .store = store,
			    .packer = { .folder = store->folder, .limit = store->limit },
			    .advance = report_piece,
			    .data = &taking },
	};
	int err;

	reins__internal__snapshot__init(snapshot);
	err = store_hold(store, LOCK_SH);
	if (err < 0)
		return err;
	add_paths(&taking.folders, timeline->folders, timeline->n_folders);
	if (timeline->n_snapshots) {
		const Snapshot *last = timeline->snapshots[timeline->n_snapshots - 1];

		add_paths(&taking.held, last->held, last->n_held);
		sight_sort(&taking.held);
	}
	taking.precedents = xcalloc(timeline->n_folders + 1, sizeof(*taking.precedents));
	err = take(&taking, snapshot);
	intake_free(&taking.intake);
	store_release(store);
	strings_free(&taking.folders);
	strings_free(&taking.held);
	free(taking.precedents);
	if (err >= 0)
		*out = take_ptr(&snapshot);
	return err;
}
