/* The journal when its files are torn, altered or cannot grow. */
#include "support/journal_kit.h"

#include <openssl/sha.h>
#include <signal.h>
#include <sys/resource.h>
#include <zlib.h>

#include "journal/decoder.h"
#include "journal/frame.h"

static struct frame *frame_in(struct buffer *copy, const struct buffer *segment, size_t index)
{
	size_t start = block_offset(buffer_text(segment), index);

	copy->size = 0;
	buffer_append(copy, segment->bytes + start,
		      block_offset(buffer_text(segment), index + 1) - start);
	return (struct frame *)copy->bytes;
}

/* Writes the first segment again, from the blocks with these digits as their indexes. */
static void rearrange(const char *state, const struct buffer *segment, const char *order)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	_cleanup_(buffer_free) struct buffer block = { 0 };

	for (; *order; order++) {
		frame_in(&block, segment, (size_t)(*order - '0'));
		buffer_append(&content, block.bytes, block.size);
	}
	put_content(segment_file(state, 1), buffer_text(&content));
}

/* Lets `change` at one block of the first segment, and seals it as a forger would. */
static void forge(const char *state, size_t index, void (*change)(struct frame *frame))
{
	_cleanup_(buffer_free) struct buffer segment = content_of(segment_file(state, 1));
	_cleanup_(buffer_free) struct buffer block = { 0 };
	struct frame *frame = frame_in(&block, &segment, index);

	change(frame);
	frame_seal(frame);
	memcpy(segment.bytes + block_offset(buffer_text(&segment), index), block.bytes, block.size);
	put_content(segment_file(state, 1), buffer_text(&segment));
}

/* By the offsets in docs/stored-formats.md, and with none of the journal's code. */
static void each_block_holds_the_hash_of_the_one_before(void **state)
{
	_cleanup_(journal_closep) struct journal *journal = open_journal(*state);
	_cleanup_(freep) char *folder = folder_of(*state);
	_cleanup_(seqs_free) struct seqs segments = { 0 };
	uint8_t hash[32] = { 0 };
	size_t blocks = 0;

	assert_ok(journal_retain(journal, (struct retention){ .size = 64 << 10 }));
	write_blocks(journal, 20, 10);
	assert_ok(folder_list(folder, SEGMENT_SUFFIX, &segments));
	assert_true(segments.count > 2);
	for (size_t i = 0; i < segments.count; i++) {
		_cleanup_(buffer_free) struct buffer file =
			content_of(segment_file(*state, segments.list[i]));
		uint32_t size, checksum;

		for (size_t offset = 0; offset < file.size; offset += 128 + size, blocks++) {
			const uint8_t *block = (uint8_t *)file.bytes + offset;

			memcpy(&checksum, block + 4, sizeof(checksum));
			memcpy(&size, block + 44, sizeof(size));
			assert_int_equal(checksum, crc32(0, block + 8, 120));
			assert_memory_equal(block + 96, hash, sizeof(hash));
			SHA256(block + 40, 88 + size, hash);
			assert_memory_equal(block + 8, hash, sizeof(hash));
		}
	}
	assert_int_equal(blocks, 20 + segments.count);
}

static void a_last_block_torn_anywhere_is_dropped_and_reported(void **state)
{
	_cleanup_(buffer_free) struct buffer whole = { 0 };
	size_t start;

	fill_journal(*state, 3, 2);
	whole = content_of(segment_file(*state, 1));
	start = block_offset(buffer_text(&whole), 3);
	for (size_t cut = start + 1; cut < whole.size; cut++) {
		_cleanup_(journal_closep) struct journal *journal = NULL;
		_cleanup_(cursor_closep) struct cursor *follower = NULL;
		_cleanup_(buffer_free) struct buffer kept = { 0 };
		struct journal_recovery recovery;

		assert_int_equal(truncate(segment_file(*state, 1), (off_t)cut), 0);
		follower = open_cursor(*state, 0);
		assert_string_equal(read_on(follower), "1-4");
		assert_ok(journal_open(*state, &journal, &recovery));
		assert_int_equal(recovery.torn_bytes, cut - start);
		assert_int_equal(recovery.bookmark.position, 4);
		assert_true(recovery.torn_bytes_kept);
		kept = content_of(journal_file(*state, 5, TORN_SUFFIX));
		assert_true(text_equal(buffer_text(&kept),
				       (struct text){ whole.bytes + start, cut - start }));
		assert_int_equal(unlink(journal_file(*state, 5, TORN_SUFFIX)), 0);
		write_blocks(journal, 1, 2);
		assert_string_equal(read_on(follower), "5-6");
		assert_string_equal(read_from(*state, 0), "1-6");
	}
}

static void a_tail_of_zeroes_is_dropped_too(void **state)
{
	_cleanup_(journal_closep) struct journal *journal = NULL;
	struct journal_recovery recovery;
	const char *path = segment_file(*state, 1);

	fill_journal(*state, 2, 2);
	assert_int_equal(truncate(path, status_of(path).st_size + 40000), 0);
	assert_string_equal(read_from(*state, 0), "1-4 !");
	assert_ok(journal_open(*state, &journal, &recovery));
	assert_int_equal(recovery.torn_bytes, 40000);
	write_blocks(journal, 1, 2);
	assert_string_equal(read_from(*state, 0), "1-6");
}

static void an_emptied_last_segment_keeps_the_chain(void **state)
{
	_cleanup_(journal_closep) struct journal *journal = NULL;
	struct journal_recovery recovery;

	fill_journal(*state, 2, 5);
	put_content(segment_file(*state, 11), TEXT("\x89RN"));
	assert_ok(journal_open(*state, &journal, &recovery));
	assert_int_equal(recovery.torn_bytes, 3);
	assert_int_equal(recovery.bookmark.position, 10);
	write_blocks(journal, 1, 5);
	assert_string_equal(read_from(*state, 0), "1-15");
}

static void any_changed_byte_costs_only_its_block(void **state)
{
	_cleanup_(buffer_free) struct buffer file = { 0 };
	size_t start, end;

	fill_journal(*state, 3, 2);
	file = content_of(segment_file(*state, 1));
	start = block_offset(buffer_text(&file), 2);
	end = block_offset(buffer_text(&file), 3);
	for (size_t i = start; i < end; i++) {
		_cleanup_(freep) char *place = xasprintf("damaged at byte %zu of", start);

		file.bytes[i] ^= 0x10;
		put_content(segment_file(*state, 1), buffer_text(&file));
		file.bytes[i] ^= 0x10;
		assert_string_equal(read_from(*state, 0), "1-2 ! 5-6");
		assert_contains(failure(), place);
		assert_contains(failure(), "seq 3");
	}
}

static void a_writer_leaves_damage_in_the_middle_as_it_is(void **state)
{
	_cleanup_(journal_closep) struct journal *journal = NULL;
	_cleanup_(buffer_free) struct buffer file = { 0 };
	struct journal_recovery recovery;
	size_t start;

	fill_journal(*state, 4, 2);
	file = content_of(segment_file(*state, 1));
	start = block_offset(buffer_text(&file), 2);
	file.bytes[start + sizeof(struct frame)] ^= 1;
	put_content(segment_file(*state, 1), buffer_text(&file));
	assert_ok(journal_open(*state, &journal, &recovery));
	assert_int_equal(recovery.torn_bytes, 0);
	assert_true(recovery.damaged_bytes > sizeof(struct frame));
	write_blocks(journal, 1, 2);
	assert_string_equal(read_from(*state, 0), "1-2 ! 5-10");
	assert_string_equal(read_from(*state, 7), "7-10");
}

static void removed_swapped_and_repeated_blocks_break_the_chain(void **state)
{
	_cleanup_(buffer_free) struct buffer file = { 0 };

	fill_journal(*state, 4, 2);
	file = content_of(segment_file(*state, 1));
	rearrange(*state, &file, "0134");
	assert_string_equal(read_from(*state, 0), "1-2 ! 5-8");
	assert_contains(failure(), "seq 5 stands where 3 should");
	rearrange(*state, &file, "01324");
	assert_string_equal(read_from(*state, 0), "1-2 ! 5-6 ! 3-4 ! 7-8");
	rearrange(*state, &file, "012234");
	assert_string_equal(read_from(*state, 0), "1-4 ! 3-8");
}

static void move_bookmark(struct frame *frame)
{
	frame->bookmark.position++;
}

static void a_block_that_was_sealed_again_breaks_the_chain(void **state)
{
	fill_journal(*state, 3, 2);
	forge(*state, 2, move_bookmark);
	assert_string_equal(read_from(*state, 0), "1-4 ! 5-6");
	assert_contains(failure(), "does not follow");
}

static void a_missing_or_shortened_segment_is_damage(void **state)
{
	_cleanup_(journal_closep) struct journal *journal = open_journal(*state);

	/* Each of these blocks fills a segment. */
	assert_ok(journal_retain(journal, (struct retention){ .size = 64 << 10 }));
	write_blocks(journal, 4, 200);
	assert_int_equal(truncate(segment_file(*state, 201), 1000), 0);
	assert_string_equal(read_from(*state, 0), "1-200 ! 401-800");
	assert_int_equal(unlink(segment_file(*state, 201)), 0);
	assert_string_equal(read_from(*state, 0), "1-200 ! 401-800");
}

static void raise_version(struct frame *frame)
{
	frame->version = JOURNAL_VERSION + 1;
}

static void a_later_version_is_refused_and_left_alone(void **state)
{
	struct journal_recovery recovery;
	struct journal *journal;
	off_t size;

	fill_journal(*state, 2, 2);
	forge(*state, 2, raise_version);
	size = status_of(segment_file(*state, 1)).st_size;
	assert_string_equal(read_from(*state, 0), "1-2 fatal");
	assert_contains(failure(), "format version 2");
	assert_int_equal(journal_open(*state, &journal, &recovery), -EPROTONOSUPPORT);
	assert_contains(failure(), "upgrade reins");
	assert_int_equal(status_of(segment_file(*state, 1)).st_size, size);
}

static void set_unknown_type(struct frame *frame)
{
	frame->type = 99;
}

static void a_block_of_an_unknown_type_is_passed_over(void **state)
{
	fill_journal(*state, 2, 2);
	forge(*state, 2, set_unknown_type);
	fill_journal(*state, 1, 2);
	assert_string_equal(read_from(*state, 0), "1-2 5-6");
}

/* A body of one stored deflate block, so that the protobuf can be changed in place. */
static struct frame *stored_copy(struct buffer *out, const struct frame *frame)
{
	const uint16_t size = (uint16_t)frame->plain_size, lengths[] = { size, (uint16_t)~size };
	z_stream stream = { .next_in = (uint8_t *)(frame + 1), .avail_in = frame->size };

	buffer_append(out, frame, sizeof(*frame));
	buffer_append(out, "\x01", 1);
	buffer_append(out, lengths, sizeof(lengths));
	stream.next_out = (uint8_t *)buffer_reserve(out, size);
	stream.avail_out = size;
	assert_int_equal(inflateInit2(&stream, RAW_DEFLATE), Z_OK);
	assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
	inflateEnd(&stream);
	buffer_commit(out, size);
	((struct frame *)out->bytes)->size = (uint32_t)(out->size - sizeof(*frame));
	return (struct frame *)out->bytes;
}

/* The sanitizers judge this one. */
static void nonsense_under_a_good_hash_is_refused_or_harmless(void **state)
{
	_cleanup_(buffer_free) struct buffer file = { 0 };
	_cleanup_(buffer_free) struct buffer block = { 0 };
	_cleanup_(buffer_free) struct buffer copy = { 0 };
	struct decoder *decoder = decoder_new();
	size_t refused = 0, accepted = 0;
	struct frame *frame;
	uint64_t seed = 1;

	fill_journal(*state, 1, 30);
	file = content_of(segment_file(*state, 1));
	frame = stored_copy(&copy, frame_in(&block, &file, 1));
	for (int round = 0; round < 5000; round++) {
		char *byte = copy.bytes + copy.size - 1 - draw(&seed) % frame->plain_size;
		const char before = *byte;
		const struct event *event;
		int got;

		*byte = (char)draw(&seed);
		got = decoder_load(decoder, frame);
		while (got >= 0 && (got = decoder_next(decoder, &event)) > 0)
			assert_true(event->path.size + event->argv.size < 2UL * frame->plain_size);
		refused += got == -EBADMSG;
		accepted += got == 0;
		*byte = before;
	}
	decoder_free(decoder);
	assert_int_equal(refused + accepted, 5000);
	assert_true(refused > 500 && accepted > 500);
}

/* A limit on file size ends a write halfway, as a full disk does. */
static int flush_with_room(struct journal *journal, rlim_t file_size)
{
	struct rlimit usual;
	int err;

	assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
	assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ file_size, usual.rlim_max }), 0);
	err = journal_flush(journal, (struct bookmark){ 0 });
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
	return err;
}

static void a_full_disk_loses_nothing_and_leaves_no_trace(void **state)
{
	_cleanup_(journal_closep) struct journal *journal = open_journal(*state);
	_cleanup_(cursor_closep) struct cursor *follower = open_cursor(*state, 0);
	off_t size;

	append_events(journal, 2);
	assert_int_equal(flush_with_room(journal, 50), -EFBIG);
	write_blocks(journal, 1, 3);
	assert_string_equal(read_on(follower), "1-5");
	size = status_of(segment_file(*state, 1)).st_size;
	for (rlim_t room = 0; room < 200; room += 50) {
		append_events(journal, 5);
		assert_int_equal(flush_with_room(journal, (rlim_t)size + room), -EFBIG);
		assert_contains(failure(), "cannot write to the journal");
		assert_int_equal(status_of(segment_file(*state, 1)).st_size, size);
		assert_string_equal(read_on(follower), "");
	}
	write_blocks(journal, 1, 5);
	assert_string_equal(read_on(follower), "6-30");
}

static void a_full_disk_does_not_leave_half_a_segment(void **state)
{
	_cleanup_(journal_closep) struct journal *journal = open_journal(*state);

	assert_ok(journal_retain(journal, (struct retention){ .size = 64 << 10 }));
	write_blocks(journal, 1, 200);
	append_events(journal, 5);
	assert_int_equal(flush_with_room(journal, 50), -EFBIG);
	assert_int_equal(access(segment_file(*state, 201), F_OK), -1);
	write_blocks(journal, 1, 5);
	assert_int_equal(access(segment_file(*state, 201), F_OK), 0);
	assert_string_equal(read_from(*state, 0), "1-210");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_TEST(each_block_holds_the_hash_of_the_one_before),
		STATE_TEST(a_last_block_torn_anywhere_is_dropped_and_reported),
		STATE_TEST(a_tail_of_zeroes_is_dropped_too),
		STATE_TEST(an_emptied_last_segment_keeps_the_chain),
		STATE_TEST(any_changed_byte_costs_only_its_block),
		STATE_TEST(a_writer_leaves_damage_in_the_middle_as_it_is),
		STATE_TEST(removed_swapped_and_repeated_blocks_break_the_chain),
		STATE_TEST(a_block_that_was_sealed_again_breaks_the_chain),
		STATE_TEST(a_missing_or_shortened_segment_is_damage),
		STATE_TEST(a_later_version_is_refused_and_left_alone),
		STATE_TEST(a_block_of_an_unknown_type_is_passed_over),
		STATE_TEST(nonsense_under_a_good_hash_is_refused_or_harmless),
		STATE_TEST(a_full_disk_loses_nothing_and_leaves_no_trace),
		STATE_TEST(a_full_disk_does_not_leave_half_a_segment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
