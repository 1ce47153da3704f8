/* Any split gives the same output, which holds no value. Compression changes nothing in it. */
#include "gateway/values.h"
#include "support/fuzz.h"
#include "support/scrub_kit.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

static const char *const secrets[] = { "sk-Zq7/Lm+9xW==", "sk-Zq7/Lm", "%25\\\\\"\xc3\xa9 ab%",
				       "zzzzzzzb" };

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct value *value;

	(void)argc, (void)argv;
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		require(value_learn("KEY", text_of(secrets[i]), &value) == 0);
	return 0;
}

static void require_clean(struct text text)
{
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		require(!text_contains(text, text_of(secrets[i])));
}

static void require_clean_messages(struct text frames)
{
	struct text payload;
	BUFFER(message);
	u8 first;

	while (frames.size) {
		require(take_frame(&frames, &first, &payload));
		require_clean(payload);
		if (first & FRAME_CLOSE)
			continue;
		buffer_add(&message, payload);
		require_clean(buffer_text(&message));
		if (first & FRAME_FINAL)
			message.size = 0;
	}
}

static void require_same_when_compressed(struct text input, struct text expected, u64 seed)
{
	BUFFER(packed);
	BUFFER(out);

	add_compressed(&packed, input, seed & 16 ? 25 : 9);
	require(scrub_in_pieces(SCRUB_GZIP, buffer_text(&packed), 64, seed, &out) == 0);
	require(text_equal(buffer_text(&out), expected));
}

/* The first byte chooses the mode and the split. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct text input = { (const char *)bytes, size };
	u8 choice = size ? (u8)text_take(&input, 1).bytes[0] : 0;
	enum scrub_mode mode = choice & 3;
	BUFFER(whole);
	BUFFER(split);
	int err = scrub_in_pieces(mode, input, 1 << 30, choice, &whole);

	require(scrub_in_pieces(mode, input, 1 + (choice >> 4), choice, &split) == err);
	if (err < 0) {
		require(mode == SCRUB_GZIP || mode == SCRUB_WEBSOCKET);
		return 0;
	}
	require(text_equal(buffer_text(&whole), buffer_text(&split)));
	require(mode != SCRUB_FITTED || whole.size == input.size);
	if (mode == SCRUB_WEBSOCKET)
		require_clean_messages(buffer_text(&whole));
	else
		require_clean(buffer_text(&whole));
	if (mode == SCRUB_FREE)
		require_same_when_compressed(input, buffer_text(&whole), choice);
	return 0;
}
