/* What ISA-L and the stored blocks make together is one stream to the readers' zlib. */
#include <zlib.h>

#include "journal/deflater.h"
#include "journal/frame.h"
#include "support/journal_kit.h"

enum {
	MOST = 3 * UINT16_MAX + 1,
};

static void assert_comes_back(struct deflater *deflater, struct text plain, size_t noise_size)
{
	_cleanup_(buffer_free) struct buffer body = { 0 }, again = { 0 };
	struct text rest = plain, noise = text_take(&rest, noise_size);
	z_stream stream = { .next_out = (uint8_t *)buffer_reserve(&again, plain.size),
			    .avail_out = (uInt)plain.size + 1 };

	assert_ok(deflater_append(deflater, noise, rest, &body));
	stream.next_in = (uint8_t *)body.bytes;
	stream.avail_in = (uInt)body.size;
	assert_int_equal(inflateInit2(&stream, RAW_DEFLATE), Z_OK);
	assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
	assert_int_equal(stream.avail_in, 0);
	assert_true(text_equal((struct text){ again.bytes, stream.total_out }, plain));
	inflateEnd(&stream);
}

static void any_bytes_come_back_at_the_sizes_where_stored_blocks_end(void **state)
{
	static const size_t sizes[] = { 0, 1, 300, UINT16_MAX, UINT16_MAX + 1, MOST };
	static const unsigned alphabets[] = { 1, 4, 256 }; /* the last does not shrink */
	_cleanup_(freep) struct deflater *deflater = deflater_new();
	static char bytes[2 * MOST];
	uint64_t seed = 1;

	(void)state;
	for (size_t a = 0; a < ARRAY_SIZE(alphabets); a++) {
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (char)(draw(&seed) % alphabets[a]);
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			for (size_t j = 0; j < ARRAY_SIZE(sizes); j++)
				assert_comes_back(deflater,
						  (struct text){ bytes, sizes[i] + sizes[j] },
						  sizes[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_come_back_at_the_sizes_where_stored_blocks_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
