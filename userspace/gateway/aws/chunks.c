#include "gateway/aws/chunks.h"

#include <sys/param.h>

#include "base/error.h"
#include "gateway/bounds.h"
#include "gateway/head.h"
#include "policy/spelling.h"

#define CHUNK_SIGNATURE ";chunk-signature="
#define TRAILER_SIGNATURE "x-amz-trailer-signature"
#define CHECKSUM_FAMILY "x-amz-checksum-"

enum {
	MAX_SIZE_DIGITS = 16,
	MAX_LINE = MAX_SIZE_DIGITS + sizeof(CHUNK_SIGNATURE "\r\n") - 1 + SIGNATURE_SIZE,
};

static int malformed(const char *why)
{
	return fail(-EBADMSG, "its signed chunks are malformed (%s)", why);
}

static void drop_held(struct chunks *chunks)
{
	bounds_release(chunks->data_size);
	buffer_free(&chunks->held);
	chunks->data_size = chunks->line_size = 0;
}

/* Returns 1 once `held` ends a line, and 0 if it needs more. */
static int hold_line(struct chunks *chunks, struct text *input, size_t most)
{
	const char *end = memchr(input->bytes, '\n', input->size);
	size_t size = end ? (size_t)(end + 1 - input->bytes) : input->size;

	if (chunks->held.size + size > most)
		return malformed("a line is too long");
	buffer_add(&chunks->held, text_take(input, size));
	return end != NULL;
}

static void put_signature(struct chunks *chunks, size_t offset)
{
	memcpy(chunks->held.bytes + offset, chunks->signer->signature.text, SIGNATURE_SIZE);
	chunks->ready = buffer_text(&chunks->held);
}

static void sign_chunk(struct chunks *chunks)
{
	signer_sign_chunk(chunks->signer, (struct text){ chunks->held.bytes + chunks->line_size,
							 chunks->data_size });
	put_signature(chunks, chunks->line_size - strlen("\r\n") - SIGNATURE_SIZE);
	chunks->next = chunks->data_size ? CHUNKS_LINE : CHUNKS_TRAILERS;
}

static int read_line(struct chunks *chunks, struct text *input)
{
	int result = hold_line(chunks, input, MAX_LINE);
	struct text rest = buffer_text(&chunks->held);
	size_t digits, size;

	if (result <= 0)
		return result;
	digits = strspn(rest.bytes, "0123456789abcdefABCDEF");
	text_skip(&rest, digits);
	if (!digits || !text_starts_with(rest, CHUNK_SIGNATURE) ||
	    rest.size != strlen(CHUNK_SIGNATURE "\r\n") + SIGNATURE_SIZE ||
	    rest.bytes[rest.size - 2] != '\r')
		return malformed("one does not start with its size and signature");
	size = strtoull(chunks->held.bytes, NULL, 16);
	if (size > MAX_SIGNED_CHUNK)
		return fail(-EBADMSG, "a signed chunk is over %d MiB; send smaller ones",
			    MAX_SIGNED_CHUNK >> 20);
	if (!bounds_claim(size, true))
		return fail(-ENOBUFS,
			    "the gateway has no room for a signed chunk; send fewer at once");
	chunks->line_size = chunks->held.size;
	chunks->data_size = size;
	chunks->next = CHUNKS_DATA;
	if (!size)
		sign_chunk(chunks);
	return 0;
}

static int read_data(struct chunks *chunks, struct text *input)
{
	size_t end = chunks->line_size + chunks->data_size, whole = end + strlen("\r\n");

	buffer_add(&chunks->held, text_take(input, whole - chunks->held.size));
	if (chunks->held.size < whole)
		return 0;
	if (!text_starts_with(text_after(buffer_text(&chunks->held), end), "\r\n"))
		return malformed("one does not end where its size says");
	sign_chunk(chunks);
	return 0;
}

/* Clients differ in the blank lines around the trailers, and in how they end a line. */
static struct text take_trailer(struct text *lines)
{
	struct text line = { 0 };

	while (lines->size && !line.size)
		line = text_take_until(lines, "\r\n");
	return line;
}

/* What is signed here comes after the verdict, so it can only be a checksum. */
static int sign_trailers(struct chunks *chunks)
{
	_cleanup_(buffer_free) struct buffer canonical = { 0 };
	struct text lines = buffer_text(&chunks->held);

	for (;;) {
		struct text value = take_trailer(&lines), name = text_take_until(&value, ":");

		value = text_trim(value);
		if (is_word(name, TRAILER_SIGNATURE) && value.size == SIGNATURE_SIZE &&
		    !take_trailer(&lines).size) {
			signer_sign_trailers(chunks->signer, buffer_text(&canonical));
			put_signature(chunks, (size_t)(value.bytes - chunks->held.bytes));
			chunks->next = CHUNKS_END;
			return 0;
		}
		if (!is_word((struct text){ name.bytes, MIN(name.size, strlen(CHECKSUM_FAMILY)) },
			     CHECKSUM_FAMILY))
			return malformed("the trailers are not checksums and then their signature");
		letters_fold(name, &canonical);
		buffer_append(&canonical, ":", 1);
		buffer_add(&canonical, value);
		buffer_append(&canonical, "\n", 1);
	}
}

static int read_end(struct chunks *chunks, struct text *input)
{
	chunks->next = CHUNKS_END;
	if (!is_one_of(*input->bytes, "\r\n"))
		return malformed("something follows the last");
	buffer_add(&chunks->held, text_take(input, 1));
	chunks->ready = buffer_text(&chunks->held);
	return 0;
}

static int read_trailers(struct chunks *chunks, struct text *input)
{
	struct text line;
	int result;

	if (!chunks->has_trailers)
		return read_end(chunks, input);
	result = hold_line(chunks, input, MAX_CHUNK_TRAILERS);
	if (result <= 0)
		return result;
	line = text_after(buffer_text(&chunks->held), chunks->line_size);
	chunks->line_size = chunks->held.size;
	return is_word(text_take_until(&line, ":"), TRAILER_SIGNATURE) ? sign_trailers(chunks) : 0;
}

int chunks_feed(struct chunks *chunks, struct text *input)
{
	static int (*const readers[])(struct chunks *, struct text *) = {
		[CHUNKS_LINE] = read_line,
		[CHUNKS_DATA] = read_data,
		[CHUNKS_TRAILERS] = read_trailers,
		[CHUNKS_END] = read_end,
	};
	int err = 0;

	(void)chunks_take(chunks, 0);
	while (!err && input->size && !chunks->ready.size)
		err = readers[chunks->next](chunks, input);
	return err;
}

struct text chunks_take(struct chunks *chunks, size_t most)
{
	if (chunks->ready.bytes && !chunks->ready.size) {
		chunks->ready.bytes = NULL;
		drop_held(chunks);
	}
	return text_take(&chunks->ready, most);
}

int chunks_finish(const struct chunks *chunks)
{
	return chunks->next == CHUNKS_END ? 0 : malformed("the body ends within them");
}

void chunks_free(struct chunks *chunks)
{
	drop_held(chunks);
	*chunks = (struct chunks){ 0 };
}
