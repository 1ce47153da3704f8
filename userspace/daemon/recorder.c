#include "daemon/recorder.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "daemon/addresses.h"
#include "daemon/aftermath.h"
#include "daemon/archives.h"
#include "daemon/daemon.h"
#include "daemon/denials.h"
#include "daemon/labels.h"
#include "daemon/loop.h"
#include "daemon/metrics.h"
#include "daemon/notes.h"
#include "daemon/pressure.h"
#include "daemon/questions.h"
#include "daemon/repeats.h"
#include "daemon/stores.h"
#include "daemon/tool_calls.h"
#include "daemon/translate.h"
#include "portable.h"

enum {
	BATCH = 512 << 10,	     /* bytes of records that are worth a wake-up */
	MAX_UNCOMMITTED = 2 * BATCH, /* a block is written then, even if it is not full */
	TICK_MS = 200,		     /* the longest that an event waits to be readable */
	SAVE_MS = 5000,
	CHECKPOINT_MS = 10000,
	RETENTION_MS = 3600 * 1000,
	UNFINISHED_WAIT_US = 100,
	UNFINISHED_WAITS = 20000,
};

static struct journal *journal;
static struct retention limits;
static struct ring ring;
static struct bookmark bookmark;
static struct epoch epoch;
static struct totals totals;
static uint64_t unreported_malformed;
static struct watch *tick_timer, *save_timer, *retention_timer, *checkpoint_timer;

struct totals *recorder_totals(void)
{
	totals.events = journal_next_seq(journal) - 1;
	return &totals;
}

uint64_t recorder_backlog(void)
{
	return ring.data ? ring_produced(&ring) - *ring.committed : 0;
}

void recorder_note(RunInfo *info, struct event event)
{
	struct run *live = info ? run_find(info->id) : NULL;

	event.time = clock_ns(CLOCK_REALTIME);
	totals.lost += event.lost;
	if (!info) {
		journal_append(journal, &event);
		return;
	}
	event.actor = (struct actor){ .run = info->id, .agent = text_of(info->agent) };
	info->last_seq = journal_append(journal, &event);
	run_info_count(info, &event);
	if (live)
		live->unsaved = true;
}

static void append(struct run *run, struct event *event)
{
	if (run)
		event->actor.agent = run->agent;
	event->seq = journal_append(journal, event);
	if (run) {
		run_info_count(run->info, event);
		run->unsaved = true;
	}
	if (event->op == REINS__V1__OP__OP_REQUEST)
		metrics_count_request(event);
	else if (event->op == REINS__V1__OP__OP_QUERY)
		metrics_count_query(event);
	if (event_is_denial(event))
		denials_count(event, run && run->state->unprivileged);
}

/* Returns the event's run, or NULL if there is no such run or no event. */
static struct run *record(const struct ring_record *raw, u16 status)
{
	struct event event;
	struct run *run;

	if (!translate(raw, &epoch, &event))
		return NULL;
	if (raw->fields[FIELD_SOCKET].size)
		packet_refusal_finish(raw);
	run = run_find(event.actor.run);
	event.seq = journal_next_seq(journal);
	event.status = status;
	if (run) {
		questions_annotate(run, raw, &event);
		tool_calls_see(run->tool_calls, &event);
		if (run->archive)
			archive_see(run->archive, &event);
		if (event.addrs.size && run->gateway)
			addresses_add(&run->addresses, &event);
	}
	append(run, &event);
	for (u64 gained = record_gained(raw); gained; gained &= gained - 1) {
		struct event label = translate_gain(raw, &event, (unsigned)__builtin_ctzll(gained));

		append(run, &label);
	}
	if (run)
		questions_take(run, raw, &event);
	return run;
}

static void plan_checkpoint(void)
{
	if (!journal_is_signed(journal))
		timer_start(checkpoint_timer, CHECKPOINT_MS);
}

/* A journal that fails is said once; records then stay in the ring, as if no daemon ran. */
static int write_block(void)
{
	int err;

	if (ring.data)
		bookmark.position = ring.read;
	repeats_forget();
	err = journal_flush(journal, bookmark);
	if ((err < 0) != (totals.problem != NULL)) {
		free(totals.problem);
		totals.problem = err < 0 ? xstrdup(failure()) : NULL;
		say("%s", totals.problem ?: "the journal can be written again");
	}
	questions_follow_journal(err >= 0);
	if (err == -ENOSPC)
		stores_reclaim();
	if (err < 0) {
		pressure_release();
	} else if (ring.data) {
		notes_commit();
		ring_commit(&ring);
		pressure_adjust(ring_produced(&ring) - ring.read);
	}
	return err;
}

void recorder_add_request(const struct ring_record *request, u16 status)
{
	record(request, status);
	if (journal_block_is_full(journal) && !totals.problem)
		(void)write_block(); /* it says why not */
}

void recorder_count_malformed(void)
{
	unreported_malformed++;
}

static void on_checkpoint_time(void)
{
	static bool was_failing;
	bool fails = write_block() == 0 && journal_sign(journal) < 0;

	if (fails && !was_failing)
		say("the latest events are not signed yet: %s", failure());
	was_failing = fails;
	plan_checkpoint();
}

static __attribute__((noinline)) void record_anew(struct text bytes, const struct sighting *seen)
{
	struct ring_record raw;
	struct run *run;

	if (record_decode(bytes, &raw) < 0) {
		unreported_malformed++;
		return;
	}
	run = record(&raw, 0);
	repeat_expect(seen, &raw, run, journal_last_form(journal));
}

static void record_again(const struct sighting *seen)
{
	const struct original *like = seen->place;

	journal_append_alike(journal, &like->form, epoch.boot_time + seen->head->time, seen->path);
	like->run->info->events++;
}

/* Returns whether there was a record. The gateways' notes that are older come first. */
static bool read_record(void)
{
	const u64 start = ring.read;
	const struct record *head;
	struct sighting seen;
	struct text bytes;

	if (!ring_next(&ring, &bytes))
		return false;
	head = (const struct record *)bytes.bytes;
	if (bytes.size < sizeof(*head)) {
		unreported_malformed++;
	} else if (notes_are_due(head->time)) {
		ring.read = start;
		notes_take_until(head->time);
	} else if (repeat_find(bytes, &seen)) {
		record_again(&seen);
	} else {
		record_anew(bytes, &seen);
	}
	return true;
}

/* Reads up to `end`, or to a record that the kernel is still writing. */
static int read_ring(u64 end)
{
	int err = totals.problem ? write_block() : 0;

	if (has_programs() && reinsd.kernel.shared->has_captives)
		captives_return();
	repeats_forget();
	epoch.boot_time = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	while (!err && ring.read < end && read_record())
		if (journal_block_is_full(journal) || ring.read - *ring.committed > MAX_UNCOMMITTED)
			err = write_block();
	return err;
}

/*
 * Reads the ring and the notes up to now. Notes are gathered after the ring's end is taken, so that
 * no record passes an older note; and those from later than that wait for their records.
 */
static int read_all_sources(int waits)
{
	const u64 now = clock_ns(CLOCK_BOOTTIME), end = ring.data ? ring_produced(&ring) : 0;
	int err;

	notes_gather();
	err = read_ring(end);
	/* The task that writes a record can be preempted in the middle of it. */
	for (; !err && ring.read < end && waits; waits--) {
		usleep(UNFINISHED_WAIT_US);
		err = read_ring(end);
	}
	if (!err)
		notes_take_until(now);
	return err;
}

static void wake_after(u64 bytes)
{
	__atomic_store_n(&reinsd.kernel.shared->wake_at, bytes, __ATOMIC_SEQ_CST);
}

void recorder_pump(void)
{
	if (!ring.data || totals.problem)
		return;
	(void)read_all_sources(0);
	wake_after(ring.read - *ring.committed + BATCH);
	timer_start(tick_timer, TICK_MS);
}

static void note_losses(void)
{
	for (size_t i = 0; i < runs.count; i++) {
		struct run_slot *slot = run_slot_of(runs.list[i]);
		u64 lost = __atomic_load_n(&slot->lost, __ATOMIC_RELAXED) - slot->lost_reported;

		if (!lost)
			continue;
		recorder_note(runs.list[i]->info,
			      (struct event){ .op = REINS__V1__OP__OP_LOSS,
					      .lost = lost,
					      .what = text_of("the kernel's buffer was full") });
		slot->lost_reported += lost;
		labels_note_untold(runs.list[i]);
	}
	if (unreported_malformed)
		recorder_note(NULL, (struct event){ .op = REINS__V1__OP__OP_LOSS,
						    .lost = unreported_malformed,
						    .what = text_of("malformed records") });
	totals.malformed += unreported_malformed;
	unreported_malformed = 0;
}

int recorder_catch_up(void)
{
	return read_all_sources(UNFINISHED_WAITS);
}

int recorder_flush(void)
{
	int err = recorder_catch_up();

	if (err < 0)
		return err;
	note_losses();
	timer_start(save_timer, SAVE_MS);
	plan_checkpoint();
	return write_block();
}

int recorder_sync(void)
{
	int err = recorder_flush();

	return err < 0 ? err : runs_save(journal_next_seq(journal));
}

static void on_save_time(void)
{
	if (write_block() == 0 && runs_save(journal_next_seq(journal)) < 0)
		say("%s", failure());
}

/* Ticks go on while records come, and once more after the kernel was asked to tell of the next. */
static void on_tick(void)
{
	bool was_busy = ring_produced(&ring) != *ring.committed;
	bool was_asking = reinsd.kernel.shared->wake_at == 0;

	was_busy |= recorder_flush() < 0;
	wake_after(totals.problem ? ~0ULL : was_busy ? BATCH : 0);
	if (was_busy || !was_asking)
		timer_start(tick_timer, TICK_MS);
}

int recorder_retain(struct retention retention)
{
	int err = journal_retain(journal, retention);

	limits = retention;
	timer_start(retention_timer, RETENTION_MS);
	plan_checkpoint();
	return err;
}

static void on_retention_time(void)
{
	if (recorder_retain(limits) < 0)
		say("%s", failure());
}

static void report_recovery(const struct journal_recovery *recovery)
{
	if (recovery->torn_bytes)
		say("dropped a torn block of %s from the end of the journal%s",
		    format_size(recovery->torn_bytes).text,
		    recovery->torn_bytes_kept ? "; a .torn file keeps it" : "");
	if (recovery->damaged_bytes)
		say("%s in the middle of the journal are damaged; the rest is kept",
		    format_size(recovery->damaged_bytes).text);
}

int recorder_open(void)
{
	struct journal_recovery recovery;
	int err = journal_open(reinsd.state_dir, &journal, &recovery);

	if (err < 0)
		return err;
	report_recovery(&recovery);
	bookmark = recovery.bookmark;
	/* The ring still has the events of a block that a crash tore, but not of any other. */
	if (recovery.torn_bytes)
		recorder_note(NULL, (struct event){ .op = REINS__V1__OP__OP_LOSS,
						    .what = text_of("a torn block was dropped") });
	if (recovery.lacks_last_segment)
		recorder_note(NULL,
			      (struct event){ .op = REINS__V1__OP__OP_LOSS,
					      .what = text_of("the journal's end was removed") });
	checkpoint_timer = timer_new(on_checkpoint_time);
	tick_timer = timer_new(on_tick);
	save_timer = timer_new(on_save_time);
	retention_timer = timer_new(on_retention_time);
	return 0;
}

static int read_boot_id(u64 *out)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };
	int err = file_read("/proc/sys/kernel/random/boot_id", 64, &text);

	*out = 0;
	for (size_t i = 0; i < text.size; i++)
		*out = hash_mix(*out, (u8)text.bytes[i]);
	return err;
}

static int resume_reading(int fd)
{
	u64 boot, source;
	int err = read_boot_id(&boot);

	if (!err)
		err = ring_open(fd, &ring);
	if (err < 0)
		return err;
	epoch.boot = (u32)boot;
	source = hash_mix(boot, ring.map_id);
	/* The last daemon may have died between writing a block and giving its room back. */
	if (bookmark.source == source && bookmark.position > ring.read &&
	    bookmark.position <= ring_produced(&ring))
		ring.read = bookmark.position;
	bookmark.source = source;
	return 0;
}

static int empty_former_ring(void)
{
	_cleanup_(closep) int fd = -1;
	int err = pin_open(PIN_DIR, FORMER_RING, &fd);

	if (!err)
		err = resume_reading(fd);
	if (err < 0)
		return err;
	err = recorder_flush();
	ring_close(&ring);
	if (!err && unlink(PIN_DIR "/" FORMER_RING) < 0)
		err = fail_errno("cannot remove " PIN_DIR "/" FORMER_RING);
	return err;
}

int recorder_attach(void)
{
	int err = reinsd.kernel.has_former_ring ? empty_former_ring() : 0;

	if (!err)
		err = resume_reading(reinsd.kernel.ring);
	if (err < 0)
		return err;
	watch_descriptor(reinsd.kernel.ring, recorder_pump);
	timer_start(tick_timer, TICK_MS);
	return 0;
}

void recorder_close(void)
{
	if (recorder_sync() < 0)
		say("%s", failure());
	if (!totals.problem && journal_sign(journal) < 0)
		say("the latest events are not signed: %s", failure());
	pressure_release();
	journal_close(journal);
}
