#include "journal/writer.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "journal/checkpoint.h"
#include "journal/cursor.h"
#include "journal/encoder.h"
#include "journal/folder.h"
#include "journal/hex.h"
#include "journal/mask.h"
#include "journal/retention.h"
#include "journal/span.h"

#define SEGMENT_FLAGS (O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW)

enum {
	SEARCHED_SEGMENTS = 3, /* for the last checkpoint */
};

struct journal {
	char *state_dir;
	char *folder;
	int folder_fd; /* holds the lock */
	int fd;	       /* of the last segment */
	struct tail tail;
	bool ragged; /* a failed write left bytes beyond tail.size */
	struct retention retention;
	struct encoder *encoder;
	struct buffer masked;
	struct identity identity;
	EVP_PKEY *key;	    /* NULL while a full disk keeps it from being made */
	uint64_t oldest;    /* only retention moves it, so that another's removal is never signed */
	struct span stored; /* by this writer */
	uint64_t signed_seq, signed_oldest; /* of the last checkpoint */
};

static int trim(struct journal *journal)
{
	if (journal->ragged && ftruncate(journal->fd, (off_t)journal->tail.size) < 0)
		return fail_errno("cannot drop an unfinished block in %s", journal->folder);
	journal->ragged = false;
	return 0;
}

static void chain(struct frame *frame, const struct frame *last, struct bookmark bookmark)
{
	frame->version = JOURNAL_VERSION;
	frame->first_seq = frame_next_seq(last);
	frame->bookmark = bookmark;
	memcpy(frame->previous, last->hash, HASH_SIZE);
	frame_seal(frame);
}

static int write_frame(struct journal *journal, const struct frame *frame)
{
	int err = write_all(journal->fd, frame, frame_length(frame));

	if (err < 0) {
		journal->ragged = true;
		(void)trim(journal); /* or else before the next write */
		return fail(err, "cannot write to the journal in %s: %s", journal->folder,
			    strerror(-err));
	}
	journal->tail.size += frame_length(frame);
	journal->tail.last = *frame;
	return 0;
}

static struct frame opening_after(const struct frame *last)
{
	uint64_t now = clock_ns(CLOCK_REALTIME);
	struct frame opening = { .type = FRAME_OPENING, .earliest = now, .latest = now };

	chain(&opening, last, last->bookmark);
	return opening;
}

/* The new segment appears whole or not at all, and the old one is final from that moment. */
static int next_segment(struct journal *journal)
{
	struct frame opening = opening_after(&journal->tail.last);
	_cleanup_(freep) char *draft = xasprintf("%s/next", journal->folder);
	_cleanup_(freep) char *path =
		folder_file(journal->folder, opening.first_seq, SEGMENT_SUFFIX);
	_cleanup_(closep) int fd = open(draft, SEGMENT_FLAGS | O_TRUNC, PRIVATE_FILE);

	if (fd < 0 || write_all(fd, &opening, sizeof(opening)) < 0 || fsync(journal->fd) < 0 ||
	    fsync(fd) < 0 || rename(draft, path) < 0) {
		int err = fail_errno("cannot start %s", path);

		unlink(draft);
		return err;
	}
	close(journal->fd);
	journal->fd = take_fd(&fd);
	journal->tail =
		(struct tail){ opening.first_seq, sizeof(opening), opening.latest, opening };
	if (fsync(journal->folder_fd) < 0)
		return fail_errno("cannot sync %s", journal->folder);
	return 0;
}

static int unless_disk_is_full(int err)
{
	return err == -ENOSPC || err == -EDQUOT ? 0 : err;
}

static int claim_identity(struct journal *journal)
{
	if (journal->key)
		return 0;
	return identity_claim(journal->state_dir, MACHINE_ID_FILE, &journal->identity,
			      &journal->key);
}

static int store_span(struct journal *journal)
{
	struct span span = { journal->oldest, journal->tail.segment };
	int err = claim_identity(journal);

	if (err < 0 || memcmp(&span, &journal->stored, sizeof(span)) == 0)
		return err;
	err = span_store(journal->folder, span, journal->key);
	if (!err)
		journal->stored = span;
	return err;
}

/* A removal is signed before it is made, unless the disk lacks the room even for that. */
static int apply_retention(struct journal *journal)
{
	uint64_t cut = 0;
	int err = retention_find_cut(journal->retention, journal->folder, &cut);

	if (cut > journal->oldest)
		journal->oldest = cut;
	if (!err)
		err = unless_disk_is_full(store_span(journal));
	if (!err && cut)
		err = retention_cut(journal->state_dir, cut);
	return err < 0 ? err : unless_disk_is_full(store_span(journal));
}

static bool segment_has_events(const struct journal *journal)
{
	return frame_next_seq(&journal->tail.last) > journal->tail.segment;
}

static bool segment_is_due(const struct journal *journal)
{
	return segment_has_events(journal) &&
	       retention_ends_segment(journal->retention, &journal->tail);
}

/* Leaves a last segment that can take a block. */
static int prepare_segment(struct journal *journal)
{
	int err = trim(journal);

	if (!err && !journal->tail.size) {
		struct frame opening = opening_after(&journal->tail.last);

		journal->tail.opened = opening.latest;
		return write_frame(journal, &opening);
	}
	if (err < 0 || !segment_is_due(journal))
		return err;
	err = next_segment(journal);
	/* A file that cannot be removed is no reason to stop recording. */
	if (!err)
		(void)apply_retention(journal);
	return err;
}

static int lock_folder(struct journal *journal)
{
	int err = directory_ensure(journal->state_dir, PRIVATE_FOLDER);

	if (!err)
		err = directory_ensure(journal->folder, PRIVATE_FOLDER);
	if (err < 0)
		return err;
	journal->folder_fd = open(journal->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (journal->folder_fd < 0)
		return fail_errno("cannot open %s", journal->folder);
	if (flock(journal->folder_fd, LOCK_EX | LOCK_NB) == 0) {
		folder_announce_writer(journal->folder_fd);
		return 0;
	}
	if (errno != EWOULDBLOCK)
		return fail_errno("cannot lock %s", journal->folder);
	return fail(-EBUSY, "another reinsd writes to %s; stop it, or choose another --state-dir",
		    journal->folder);
}

static int open_last_segment(struct journal *journal)
{
	_cleanup_(freep) char *path =
		folder_file(journal->folder, journal->tail.segment, SEGMENT_SUFFIX);

	journal->fd = open(path, SEGMENT_FLAGS, PRIVATE_FILE);
	return journal->fd < 0 ? fail_errno("cannot write %s", path) : 0;
}

/* What the host itself has signed, so that a restart excuses nobody's removal. */
static uint64_t find_oldest(const struct journal *journal, const struct seqs *segments,
			    struct span span, const struct public_key *key)
{
	size_t searched = segments->count < SEARCHED_SEGMENTS ? segments->count : SEARCHED_SEGMENTS;
	bool has_span = span.oldest && span.oldest <= journal->tail.segment;
	struct checkpoint last;

	if (!searched)
		return journal->tail.segment;
	if (has_span && journal->key && key_is_of(key, journal->key))
		return span.oldest;
	/* A folder of an earlier version has neither, and begins where it begins. */
	if (!checkpoint_find_last(journal->state_dir, segments->list[segments->count - searched],
				  &last))
		return segments->list[0];
	/* The key may have been changed since. */
	return has_span && key_equal(key, &last.signature.key) ? span.oldest : last.oldest;
}

static int recover_span(struct journal *journal, struct journal_recovery *recovery)
{
	_cleanup_(seqs_free) struct seqs segments = { 0 };
	int err = folder_list(journal->folder, SEGMENT_SUFFIX, &segments);
	struct public_key key = { 0 };
	struct span span = { 0 };

	if (err < 0)
		return err;
	(void)span_load(journal->folder, &span, &key);
	journal->oldest = find_oldest(journal, &segments, span, &key);
	recovery->lacks_last_segment = span.newest > journal->tail.segment;
	/* Even if it is the same, since the key may be new. */
	return unless_disk_is_full(store_span(journal));
}

/* A receiver would take the events of a journal that begins again for repeats. */
static int recover_identity(struct journal *journal)
{
	_cleanup_(seqs_free) struct seqs segments = { 0 };
	int err = folder_list(journal->folder, SEGMENT_SUFFIX, &segments);

	if (!err && !segments.count)
		err = identity_renew(journal->state_dir);
	return err ?: unless_disk_is_full(claim_identity(journal));
}

/* If the last event is a checkpoint, a restart calls for no other. */
static void recover_checkpoint(struct journal *journal)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	const struct event *last;

	journal->signed_oldest = journal->oldest;
	if (cursor_open(journal->state_dir, journal_next_seq(journal) - 1, &cursor) == 0 &&
	    cursor_next(cursor, &last) > 0 && last->op == REINS__V1__OP__OP_CHECKPOINT) {
		journal->signed_seq = last->seq;
		journal->signed_oldest = last->oldest;
	}
}

int journal_open(const char *state_dir, struct journal **out, struct journal_recovery *recovery)
{
	_cleanup_(journal_closep) struct journal *journal = xcalloc(1, sizeof(*journal));
	int err;

	*journal = (struct journal){
		.state_dir = xstrdup(state_dir),
		.folder = folder_of(state_dir),
		.folder_fd = -1,
		.fd = -1,
		.encoder = encoder_new(),
	};
	err = lock_folder(journal);
	if (!err)
		err = recover_tail(journal->folder, &journal->tail, recovery);
	if (!err)
		err = recover_identity(journal);
	if (!err)
		err = open_last_segment(journal);
	if (!err)
		err = recover_span(journal, recovery);
	if (err < 0)
		return err;
	recover_checkpoint(journal);
	*out = take_ptr(&journal);
	return 0;
}

void journal_close(struct journal *journal)
{
	if (!journal)
		return;
	if (journal->fd >= 0) {
		(void)fsync(journal->fd);
		(void)fsync(journal->folder_fd);
	}
	closep(&journal->fd);
	closep(&journal->folder_fd);
	encoder_free(journal->encoder);
	buffer_free(&journal->masked);
	EVP_PKEY_free(journal->key);
	free(journal->folder);
	free(journal->state_dir);
	free(journal);
}

static __attribute__((noinline)) void add_masked(struct journal *journal, struct event event)
{
	mask_event(&event, &journal->masked);
	encoder_add(journal->encoder, &event);
}

uint64_t journal_append(struct journal *journal, const struct event *event)
{
	if (event_may_hold_secrets(event))
		add_masked(journal, *event);
	else
		encoder_add(journal->encoder, event);
	return journal_next_seq(journal) - 1;
}

struct event_form journal_last_form(const struct journal *journal)
{
	return encoder_last_form(journal->encoder);
}

void journal_append_alike(struct journal *journal, const struct event_form *form, uint64_t time,
			  struct text path)
{
	encoder_add_alike(journal->encoder, form, time, path);
}

bool journal_block_is_full(const struct journal *journal)
{
	return encoder_is_full(journal->encoder);
}

uint64_t journal_next_seq(const struct journal *journal)
{
	return frame_next_seq(&journal->tail.last) + encoder_count(journal->encoder);
}

static int write_events(struct journal *journal, struct bookmark bookmark)
{
	struct frame *frame;
	int err = encoder_pack(journal->encoder, &frame);

	if (err < 0)
		return err;
	chain(frame, &journal->tail.last, bookmark);
	err = write_frame(journal, frame);
	if (!err)
		encoder_clear(journal->encoder);
	return err;
}

int journal_flush(struct journal *journal, struct bookmark bookmark)
{
	if (!encoder_count(journal->encoder))
		return 0;
	return prepare_segment(journal) ?: write_events(journal, bookmark);
}

bool journal_is_signed(const struct journal *journal)
{
	return journal->signed_seq == journal_next_seq(journal) - 1 &&
	       journal->signed_oldest == journal->oldest;
}

static void add_checkpoint(struct encoder *encoder, const struct checkpoint *checkpoint)
{
	struct hex chain = hex_of(checkpoint->chain), key = hex_of(checkpoint->signature.key.bytes),
		   signature = hex_of(checkpoint->signature.bytes);

	encoder_add(encoder, &(struct event){
				     .time = checkpoint->time,
				     .op = REINS__V1__OP__OP_CHECKPOINT,
				     .signer = text_of(checkpoint->signer),
				     .chain = text_of(chain.text),
				     .oldest = checkpoint->oldest,
				     .key = text_of(key.text),
				     .signature = text_of(signature.text),
			     });
}

static int write_checkpoint(struct journal *journal)
{
	struct checkpoint checkpoint = { .seq = journal_next_seq(journal),
					 .oldest = journal->oldest };
	int err;

	memcpy(checkpoint.signer, journal->identity.host_id, sizeof(checkpoint.signer));
	memcpy(checkpoint.chain, journal->tail.last.hash, sizeof(checkpoint.chain));
	err = checkpoint_sign(&checkpoint, journal->key);
	if (err < 0)
		return err;
	add_checkpoint(journal->encoder, &checkpoint);
	err = write_events(journal, journal->tail.last.bookmark);
	if (err < 0) {
		/* By the next try, another block may be the one before. */
		encoder_clear(journal->encoder);
		return err;
	}
	journal->signed_seq = checkpoint.seq;
	journal->signed_oldest = checkpoint.oldest;
	return 0;
}

int journal_sign(struct journal *journal)
{
	if (encoder_count(journal->encoder))
		return fail(-EBUSY, "events wait to be written to %s", journal->folder);
	if (journal_is_signed(journal))
		return 0;
	return store_span(journal) ?: prepare_segment(journal) ?: write_checkpoint(journal);
}

int journal_retain(struct journal *journal, struct retention retention)
{
	struct stat file;
	int err;

	journal->retention = retention;
	if (fstat(journal->fd, &file) < 0)
		return fail_errno("cannot read %s", journal->folder);
	/* Removal comes first, since on a full disk it makes the room for a new segment. */
	err = apply_retention(journal);
	if (err < 0 || !segment_has_events(journal) ||
	    !(segment_is_due(journal) || retention_has_expired(retention, &file)))
		return err;
	err = trim(journal);
	if (!err)
		err = next_segment(journal);
	return err < 0 ? err : apply_retention(journal);
}
