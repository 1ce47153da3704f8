#include <ctype.h>
#include <curl/curl.h>
#include <jansson.h>

#include "gateway/base64.h"
#include "gateway/values.h"
#include "policy/credential.h"
#include "support/policy_kit.h"
#include "support/scrub_kit.h"

#define KEY "sk-Zq7/Lm+9xW=="
#define STAND_IN PLACEHOLDER_PREFIX "KEY"
#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

/* Nobody holds it, so it is in the history. */
static void learn(const char *env, const char *bytes)
{
	struct value *value;

	assert_int_equal(value_learn(env, text_of(bytes), &value), 0);
	value_release(value);
}

static int know_the_key(void **state)
{
	(void)state;
	values_forget();
	learn("KEY", KEY);
	return 0;
}

static const char *scrubbed(const char *text)
{
	static struct buffer out;

	out.size = 0;
	buffer_append(&out, "", 0);
	scrub_text(text_of(text), &out);
	return out.bytes;
}

#define assert_scrubbed(text, expected) assert_string_equal(scrubbed(text), expected)
#define assert_kept(text) assert_scrubbed(text, text)

static void each_spelling_becomes_the_placeholder(void **state)
{
	static const char *const spellings[] = {
		KEY,
		"sk-Zq7%2FLm%2B9xW%3D%3D",
		"sk-Zq7%2fLm%2b9xW%3d%3d",
		"sk%2DZq7/Lm%2B9xW==",
		"sk-Zq7%252FLm%252B9xW%253D%253D",
		"sk-Zq7\\/Lm+9xW==",
		"sk-Zq7/Lm\\u002B9xW\\u003d\\u003d",
		"sk-Zq7\\/Lm%2B9xW%3D%3D",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		_cleanup_(freep) char *text = xasprintf("<%s%s>", spellings[i], spellings[i]);

		assert_scrubbed(text, "<" STAND_IN STAND_IN ">");
	}
	assert_kept("");
	assert_kept("sk-Zq7/Lm+9xW=");
	assert_kept("sk-zq7/Lm+9xW==");
	assert_kept("sk-Zq7%2ELm+9xW==");
}

static void a_value_may_hold_what_escapes_begin_with(void **state)
{
	(void)state;
	learn("A", "p%25\\\"\xc3\xa9 \xf0\x9f\x94\x91\\");
	assert_scrubbed("p%25\\\"\xc3\xa9 \xf0\x9f\x94\x91\\.", PLACEHOLDER_PREFIX "A.");
	assert_scrubbed("p%2525%5C%22%C3%A9+%F0%9F%94%91%5C.", PLACEHOLDER_PREFIX "A.");
	assert_scrubbed("p%25\\\\\\\"\\u00e9 \\ud83d\\udd11\\\\.", PLACEHOLDER_PREFIX "A.");
}

static void the_longest_value_counts_and_blanks_round_one_do_not(void **state)
{
	(void)state;
	learn("ONE", "token-no-1");
	learn("TEN", " token-no-10 ");
	assert_scrubbed("token-no-10,token-no-1",
			PLACEHOLDER_PREFIX "TEN," PLACEHOLDER_PREFIX "ONE");
}

static void a_value_that_overlaps_another_is_gone_too(void **state)
{
	BUFFER(out);

	(void)state;
	learn("A", "ends-in-sk");
	assert_scrubbed("ends-in-" KEY ".", PLACEHOLDER_PREFIX "A" STAND_IN ".");
	assert_int_equal(scrub_in_pieces(SCRUB_FITTED, text_of("ends-in-" KEY "."), 1, 1, &out), 0);
	assert_string_equal(out.bytes, "reins-placreins-placeho.");
}

static void the_history_is_bounded_and_spares_what_is_held(void **state)
{
	struct value *held;

	(void)state;
	assert_int_equal(value_learn("HELD", text_of("still-in-use"), &held), 0);
	for (int i = 1; i <= MAX_RETIRED_VALUES; i++) {
		_cleanup_(freep) char *bytes = xasprintf("rotated-%03d", i);

		assert_scrubbed(KEY, STAND_IN);
		learn("KEY", bytes);
	}
	assert_kept(KEY);
	assert_scrubbed("rotated-001 still-in-use", STAND_IN " " PLACEHOLDER_PREFIX "HELD");
	value_release(held);
}

static void assert_passed(struct scrubber *scrubber, struct text input, struct text expected)
{
	BUFFER(out);

	assert_int_equal(scrubber_feed(scrubber, &input, &out), 0);
	assert_int_equal(input.size, 0);
	assert_int_equal(out.size, expected.size);
	assert_true(text_equal(buffer_text(&out), expected));
}

static void only_a_possible_start_is_held_back(void **state)
{
	struct scrubber *scrubber = scrubber_new(SCRUB_FREE);
	BUFFER(out);

	(void)state;
	assert_passed(scrubber, text_of("data: sk-Zq\n\n"), text_of("data: sk-Zq\n\n"));
	assert_passed(scrubber, text_of("data: sk-Zq7%2"), text_of("data: "));
	assert_passed(scrubber, text_of("0 "), text_of("sk-Zq7%20 "));
	assert_passed(scrubber, text_of(KEY "\""), text_of(STAND_IN "\""));
	assert_passed(scrubber, text_of("skip"), text_of("skip"));
	assert_passed(scrubber, text_of("ask"), text_of("a"));
	assert_int_equal(scrubber_finish(scrubber, &out), 0);
	assert_string_equal(out.bytes, "sk");
	scrubber_free(scrubber);
}

static void what_is_held_back_does_not_tell_a_right_guess_from_a_wrong_one(void **state)
{
	(void)state;
	for (int size = 3; size < (int)strlen(KEY) - 1; size++) {
		for (const char *next = "Zq7/Lm+9xW=ab0"; *next; next++) {
			_cleanup_(freep) char *guess = xasprintf("<%.*s%c", size, KEY, *next);
			struct scrubber *scrubber = scrubber_new(SCRUB_FREE);

			assert_passed(scrubber, text_of(guess), text_of("<"));
			scrubber_free(scrubber);
		}
	}
}

static void an_endless_word_is_not_held_back_whole(void **state)
{
	BUFFER(word);

	(void)state;
	while (word.size < 10000)
		buffer_add(&word, text_of("sk-"));
	assert_in_range(values_pending(buffer_text(&word)), strlen(KEY), 10 * strlen(KEY));
}

static void a_fitted_placeholder_is_cut_or_padded(void **state)
{
	BUFFER(out);

	(void)state;
	learn("A", "0123456789abcdefghijklm");
	assert_int_equal(
		scrub_in_pieces(SCRUB_FITTED, text_of(KEY " 0123456789abcdefghijklm."), 3, 1, &out),
		0);
	assert_string_equal(out.bytes, "reins-placehold " PLACEHOLDER_PREFIX "A----.");
}

static void each_kind_of_compression_is_undone(void **state)
{
	static const int kinds[] = { 31, 15, -15 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		BUFFER(packed);
		BUFFER(out);

		add_compressed(&packed, text_of("a " KEY " s"), kinds[i]);
		assert_int_equal(scrub_in_pieces(SCRUB_GZIP, buffer_text(&packed), 2, i, &out), 0);
		assert_string_equal(out.bytes, "a " STAND_IN " s");
		packed.size--;
		assert_true(scrub_in_pieces(SCRUB_GZIP, buffer_text(&packed), 2, i, &out) < 0);
		assert_contains(failure(), "ends early");
	}
}

static void gzip_may_be_empty_or_have_members_but_nothing_else(void **state)
{
	BUFFER(packed);
	BUFFER(out);

	(void)state;
	assert_int_equal(scrub_in_pieces(SCRUB_GZIP, text_of(""), 1, 1, &out), 0);
	add_compressed(&packed, text_of("sk-Zq7/L"), 31);
	add_compressed(&packed, text_of("m+9xW=="), 31);
	assert_int_equal(scrub_in_pieces(SCRUB_GZIP, buffer_text(&packed), 99, 1, &out), 0);
	assert_string_equal(out.bytes, STAND_IN);
	buffer_add(&packed, text_of(KEY));
	assert_true(scrub_in_pieces(SCRUB_GZIP, buffer_text(&packed), 99, 1, &out) < 0);
	assert_contains(failure(), "damaged");
}

static void a_bomb_comes_out_in_portions(void **state)
{
	enum {
		SIZE = 8 << 20,
	};
	struct scrubber *scrubber = scrubber_new(SCRUB_GZIP);
	_cleanup_(freep) char *zeros = xcalloc(SIZE, 1);
	size_t total = 0;
	BUFFER(packed);
	BUFFER(out);

	(void)state;
	add_compressed(&packed, (struct text){ zeros, SIZE }, -15);
	for (struct text input = buffer_text(&packed); input.size; out.size = 0) {
		assert_int_equal(scrubber_feed(scrubber, &input, &out), 0);
		assert_in_range(out.size, 0, 300 << 10);
		total += out.size;
	}
	assert_int_equal(total, SIZE);
	assert_int_equal(scrubber_finish(scrubber, &out), 0);
	scrubber_free(scrubber);
}

static void assert_frame(struct scrubber *scrubber, u8 first, const char *sent, const char *passed)
{
	BUFFER(input);
	BUFFER(expected);

	add_frame(&input, first, text_of(sent));
	add_frame(&expected, first, text_of(passed));
	assert_passed(scrubber, buffer_text(&input), buffer_text(&expected));
}

static void a_value_is_found_across_fragments_but_not_messages(void **state)
{
	struct scrubber *scrubber = scrubber_new(SCRUB_WEBSOCKET);

	(void)state;
	assert_frame(scrubber, FRAME_TEXT, "a sk-Zq7", "a ");
	assert_frame(scrubber, FRAME_FINAL | FRAME_PING, "sk", "sk");
	assert_frame(scrubber, FRAME_CONTINUATION, "/Lm", "");
	assert_frame(scrubber, FRAME_FINAL | FRAME_CONTINUATION, "+9xW== sk", STAND_IN " sk");
	assert_frame(scrubber, FRAME_FINAL | FRAME_BINARY, "", "");
	assert_frame(scrubber, FRAME_TEXT, "sk", "");
	assert_frame(scrubber, FRAME_FINAL | FRAME_CONTINUATION, "", "sk");
	assert_frame(scrubber, FRAME_FINAL | FRAME_CLOSE, "\x03\xe8" KEY,
		     "\x03\xe8reins-placehold");
	scrubber_free(scrubber);
}

static void a_long_message_stays_one_frame(void **state)
{
	struct scrubber *scrubber = scrubber_new(SCRUB_WEBSOCKET);
	_cleanup_(freep) char *sent = xasprintf("%70000s sk", KEY);
	_cleanup_(freep) char *passed = xasprintf("%70000s sk", "reins-placehold");

	(void)state;
	assert_frame(scrubber, FRAME_FINAL | FRAME_TEXT, sent, passed);
	scrubber_free(scrubber);
}

static void frames_that_cannot_be_followed_are_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "\xc1\x01x", "needs an extension" },
		{ "\x83\x01x", "needs an extension" },
		{ "\x81\x81mask.", "is masked" },
		{ "\x82\x7f\xff\xff\xff\xff\xff\xff\xff\xff", "impossible length" },
		{ "\x09\x01x", "split or too long" },
		{ "\x89\x7e\x01\x01", "split or too long" },
		{ "\x80\x01x", "out of order" },
		{ "\x01\x01x\x81\x01y", "out of order" },
		{ "\x81\x05xy", "ends early" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		BUFFER(out);

		assert_true(scrub_in_pieces(SCRUB_WEBSOCKET, text_of(cases[i][0]), 3, i, &out) < 0);
		assert_contains(failure(), cases[i][1]);
	}
}

static void add_random(struct buffer *out, u64 *seed, size_t count)
{
	static const char *const characters[] = { "a", "b", "Z",  "2", "5", "u",
						  "0", "%", "\\", "/", "+", "=",
						  "-", "_", "\"", "?", "~", "\xc3\xbf" };

	while (count--)
		buffer_add(out, text_of(characters[random_below(seed, ARRAY_SIZE(characters))]));
}

/* Other people's encoders, as a server would use them. */
static void add_encoded(struct buffer *out, const char *text, u64 *seed)
{
	size_t kind = random_below(seed, 4), start = out->size;

	if (kind == 0) {
		buffer_add(out, text_of(text));
	} else if (kind == 1) {
		json_t *string = json_string(text);
		_cleanup_(freep) char *json = json_dumps(
			string, JSON_ENCODE_ANY | (random_below(seed, 2) ? JSON_ENSURE_ASCII : 0) |
					(random_below(seed, 2) ? JSON_ESCAPE_SLASH : 0));

		buffer_append(out, json + 1, strlen(json) - 2);
		json_decref(string);
	} else {
		char *escaped = curl_easy_escape(NULL, text, 0);

		buffer_add(out, text_of(escaped));
		curl_free(escaped);
		for (size_t i = start + 2; kind == 3 && i < out->size; i++)
			if (out->bytes[i - 2] == '%')
				for (size_t k = i - 1; k <= i; k++)
					out->bytes[k] = (char)tolower(out->bytes[k]);
	}
}

/* Returns how many echoes it has. All lie between '<' and '>', and nothing else does. */
static size_t add_echoes(struct buffer *out, const char *value, u64 *seed)
{
	size_t count = 1 + random_below(seed, 5);

	for (size_t i = 0; i < count; i++) {
		BUFFER(wrapped);
		BUFFER(digits);

		buffer_printf(out, "%*s", random_below(seed, 40) ? 0 : 20000, "");
		buffer_append(out, value, random_below(seed, MIN_SECRET_SIZE));
		buffer_add(out, text_of(" <"));
		buffer_printf(&wrapped, "%.*s%s%.*s", (int)random_below(seed, 3), "::", value,
			      (int)random_below(seed, 3), "\n\n");
		base64_encode(buffer_text(&wrapped), &digits);
		add_encoded(out, random_below(seed, 2) ? value : digits.bytes, seed);
		buffer_add(out, text_of(">"));
	}
	return count;
}

/* Of base64, the digits stay that the value shares with its neighbours. */
static void assert_echoes_are_gone(const char *text, size_t count)
{
	for (; (text = strchr(text, '<')); text++, count--) {
		const char *stand_in = strstr(text, STAND_IN), *end = strchr(text, '>');

		assert_true(stand_in && stand_in < end);
		assert_in_range(stand_in - text, 1, 1 + strlen("Oj%2B"));
		assert_in_range(end - stand_in - strlen(STAND_IN), 0, strlen("%2BKCg%3D%3D"));
	}
	assert_int_equal(count, 0);
}

static void assert_same_in_pieces(enum scrub_mode mode, struct text input, struct text expected,
				  u64 seed)
{
	BUFFER(out);

	assert_int_equal(scrub_in_pieces(mode, input, 1 + random_below(&seed, 30), seed, &out), 0);
	assert_true(text_equal(buffer_text(&out), expected));
}

static void assert_same_in_fragments(struct text input, struct text expected, u64 seed)
{
	struct text payload, rest;
	BUFFER(frames);
	BUFFER(out);
	BUFFER(message);
	u8 first;

	for (first = FRAME_TEXT; input.size; first = FRAME_CONTINUATION) {
		add_frame(&frames, first,
			  text_take(&input, random_below(&seed, input.size > 999 ? 40000 : 20)));
		if (!random_below(&seed, 3))
			add_frame(&frames, FRAME_FINAL | FRAME_PING, text_of("ping"));
	}
	add_frame(&frames, FRAME_FINAL, input);
	assert_int_equal(scrub_in_pieces(SCRUB_WEBSOCKET, buffer_text(&frames), 50, seed, &out), 0);
	for (rest = buffer_text(&out); rest.size;) {
		assert_true(take_frame(&rest, &first, &payload));
		if (first != (FRAME_FINAL | FRAME_PING))
			buffer_add(&message, payload);
	}
	assert_int_equal(first, FRAME_FINAL);
	assert_true(text_equal(buffer_text(&message), expected));
	assert_same_in_pieces(SCRUB_WEBSOCKET, buffer_text(&frames), buffer_text(&out), seed);
}

static void no_form_survives_and_any_split_gives_the_same(void **state)
{
	(void)state;
	for (u64 round = 0; round < 1500; round++) {
		u64 seed = round;
		size_t count;
		BUFFER(value);
		BUFFER(input);
		BUFFER(packed);
		BUFFER(whole);

		values_forget();
		add_random(&value, &seed, MIN_SECRET_SIZE + random_below(&seed, 20));
		learn("KEY", value.bytes);
		count = add_echoes(&input, value.bytes, &seed);
		scrub_text(buffer_text(&input), &whole);
		assert_echoes_are_gone(whole.bytes, count);
		assert_same_in_pieces(SCRUB_FREE, buffer_text(&input), buffer_text(&whole), seed);
		add_compressed(&packed, buffer_text(&input), 31);
		assert_same_in_pieces(SCRUB_GZIP, buffer_text(&packed), buffer_text(&whole), seed);
		assert_same_in_fragments(buffer_text(&input), buffer_text(&whole), seed);
	}
}

#define TEST(test) cmocka_unit_test_setup(test, know_the_key)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_spelling_becomes_the_placeholder),
		TEST(a_value_may_hold_what_escapes_begin_with),
		TEST(the_longest_value_counts_and_blanks_round_one_do_not),
		TEST(a_value_that_overlaps_another_is_gone_too),
		TEST(the_history_is_bounded_and_spares_what_is_held),
		TEST(only_a_possible_start_is_held_back),
		TEST(what_is_held_back_does_not_tell_a_right_guess_from_a_wrong_one),
		TEST(an_endless_word_is_not_held_back_whole),
		TEST(a_fitted_placeholder_is_cut_or_padded),
		TEST(each_kind_of_compression_is_undone),
		TEST(gzip_may_be_empty_or_have_members_but_nothing_else),
		TEST(a_bomb_comes_out_in_portions),
		TEST(a_value_is_found_across_fragments_but_not_messages),
		TEST(a_long_message_stays_one_frame),
		TEST(frames_that_cannot_be_followed_are_refused),
		TEST(no_form_survives_and_any_split_gives_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
