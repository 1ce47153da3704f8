/* The scrubber's speed, beside one memmem() over the same bytes, and the summary's on hostile
 * bodies. */
#include "base/clock.h"
#include "gateway/base64.h"
#include "gateway/summary.h"
#include "gateway/values.h"
#include "support/scrub_kit.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

enum {
	PIECE_SIZE = 64 << 10,
	SAMPLE_SIZE = 3 << 20,
	PASSES = 256,
};

static const double max_scrub_ratio = 3, max_summary_seconds = 1;
static u64 seed = 1;

static double seconds_since(u64 start)
{
	return (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / NS_PER_SECOND;
}

/* Base64 is the worst text, since values are made of the same bytes. */
static void add_random_base64(struct buffer *out, size_t size)
{
	BUFFER(bytes);

	while (bytes.size < size)
		buffer_append(&bytes, &(u8){ (u8)random_below(&seed, 256) }, 1);
	base64_encode(buffer_text(&bytes), out);
}

static void learn(size_t count)
{
	while (count--) {
		struct value *value;
		BUFFER(bytes);

		add_random_base64(&bytes, 30);
		if (value_learn("KEY", buffer_text(&bytes), &value) < 0)
			abort();
	}
}

/* Returns gigabytes a second. With no scrubber, it searches for one word and copies. */
static double speed_of(struct scrubber *scrubber, struct text sample)
{
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	BUFFER(out);

	for (int pass = 0; pass < PASSES; pass++) {
		for (struct text rest = sample; rest.size; out.size = 0) {
			struct text piece = text_take(&rest, PIECE_SIZE);

			if (scrubber ? scrubber_feed(scrubber, &piece, &out) < 0 || piece.size
				     : text_contains(piece, text_of("c2stWnE3L0xt")))
				abort();
			buffer_add(&out, piece);
		}
	}
	scrubber_free(scrubber);
	return (double)sample.size * PASSES / 1e9 / seconds_since(start);
}

static bool scrubs_fast(void)
{
	double bare, one, many;
	BUFFER(sample);

	add_random_base64(&sample, SAMPLE_SIZE);
	bare = speed_of(NULL, buffer_text(&sample));
	learn(1);
	one = speed_of(scrubber_new(SCRUB_FREE), buffer_text(&sample));
	learn(MAX_RETIRED_VALUES);
	many = speed_of(scrubber_new(SCRUB_FREE), buffer_text(&sample));
	printf("scrubbing 1 GB of base64: %.1f GB/s with 1 value, %.1f with %d; memmem and a copy: "
	       "%.1f (limit: %.0f times as fast as the first)\n",
	       one, many, MAX_RETIRED_VALUES + 1, bare, max_scrub_ratio);
	return bare <= one * max_scrub_ratio;
}

static bool summarizes_fast(void)
{
	/* A type, a start, what fills the body, and an end. */
	static const char *const bodies[][4] = {
		{ "application/json", "{\"to\":[", "1,", "1]}" },
		{ "application/json", "[", "{\"a\":{\"b\":1}},", "1]" },
		{ "application/x-www-form-urlencoded", "", "a=&", "" },
		{ "multipart/mixed; boundary=b", "", "--b\na:\n\nx\n", "" },
		{ "message/rfc822", "To: ", "=?a", "" },
		{ "text/plain", "", "a://", "" },
	};
	double worst = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bodies); i++) {
		const struct http_header type = { text_of("Content-Type"), text_of(bodies[i][0]) };
		struct http_request request = { .headers = &type, .header_count = 1 };
		BUFFER(body);
		BUFFER(summary);
		u64 start;

		buffer_add(&body, text_of(bodies[i][1]));
		while (body.size < MAX_JUDGED_BODY - 32)
			buffer_add(&body, text_of(bodies[i][2]));
		buffer_add(&body, text_of(bodies[i][3]));
		request.body = buffer_text(&body);
		start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		body_summarize(&request, &summary);
		if (seconds_since(start) > worst)
			worst = seconds_since(start);
	}
	printf("the summary of a hostile body of 1 MB: %.2f s (limit %.0f)\n", worst,
	       max_summary_seconds);
	return worst <= max_summary_seconds;
}

int main(void)
{
	bool is_fast = scrubs_fast();

	return summarizes_fast() && is_fast ? EXIT_SUCCESS : EXIT_FAILURE;
}
