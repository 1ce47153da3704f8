/* Chunks are read here, since llhttp 8.1 puts no bound on their extensions or trailers. */
#include "gateway/body.h"

#include <ctype.h>

#include "base/error.h"
#include "gateway/bounds.h"

enum {
	MAX_LENGTH_DIGITS = 18,
};

static bool read_length(struct text text, u64 *out)
{
	*out = 0;
	for (size_t i = 0; i < text.size; i++) {
		if (!isdigit((u8)text.bytes[i]))
			return false;
		*out = *out * 10 + (u64)(text.bytes[i] - '0');
		if (i == MAX_LENGTH_DIGITS)
			return false;
	}
	return text.size > 0;
}

static int ambiguous(const char *why)
{
	return fail(-EBADMSG, "its framing is ambiguous (%s)", why);
}

int body_begin(struct body *body, const struct head *head, enum framing otherwise)
{
	struct text length, coding;
	size_t lengths = head_find(head, "content-length", &length);
	size_t codings = head_find(head, "transfer-encoding", &coding);

	*body = (struct body){ .framing = otherwise };
	if (lengths + codings > 1)
		return ambiguous("more than one Content-Length or Transfer-Encoding");
	if (codings) {
		if (head->is_old)
			return ambiguous("Transfer-Encoding in HTTP/1.0");
		if (!is_word(coding, "chunked"))
			return ambiguous("a Transfer-Encoding other than chunked");
		body->framing = FRAMING_CHUNKS;
	} else if (lengths) {
		if (!read_length(length, &body->length))
			return ambiguous("Content-Length is no number");
		body->framing = FRAMING_LENGTH;
		body->left = body->length;
	}
	body->is_done =
		body->framing == FRAMING_NONE || (body->framing == FRAMING_LENGTH && !body->left);
	return 0;
}

/* Extensions are dropped, so their syntax does not matter beyond where they end. */
static bool is_extension(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	if (at < end && *at != ';')
		return false;
	for (; at < end; at++)
		if (iscntrl((u8)*at) && *at != '\t')
			return false;
	return true;
}

/* These return 1 if they took something, and 0 if they need more. */
static int read_size_line(struct body *body, struct text *input)
{
	size_t most = input->size < MAX_CHUNK_LINE ? input->size : MAX_CHUNK_LINE;
	const char *at = input->bytes, *end = memchr(at, '\n', most);
	u64 size = 0;

	if (!end && most == MAX_CHUNK_LINE)
		return fail(-EBADMSG, "a chunk's first line is over %d bytes", MAX_CHUNK_LINE);
	if (!end)
		return 0;
	for (; isxdigit((u8)*at) && !(size >> 56); at++)
		size = size << 4 | (u64)(isdigit((u8)*at) ? *at - '0' : (*at | 0x20) - 'a' + 10);
	if (at == input->bytes || end[-1] != '\r' || !is_extension(at, end - 1))
		return ambiguous("a chunk's size is malformed");
	text_skip(input, (size_t)(end + 1 - input->bytes));
	body->left = size;
	body->next = size ? CHUNK_END : CHUNK_TRAILERS;
	return 1;
}

static int read_chunk_end(struct body *body, struct text *input)
{
	if (input->size < 2)
		return 0;
	if (!text_starts_with(*input, "\r\n"))
		return ambiguous("a chunk does not end where its size says");
	text_skip(input, 2);
	body->next = CHUNK_SIZE_LINE;
	return 1;
}

static int read_trailers(struct body *body, struct text *input)
{
	int result = head_read(&body->trailers, HEAD_TRAILERS, input);

	if (result < 0)
		return fail(result, "in its trailers, %s", failure());
	body->is_done = result;
	return result;
}

int body_peek(struct body *body, struct text *input, struct text *content)
{
	static int (*const readers[])(struct body *, struct text *) = {
		[CHUNK_SIZE_LINE] = read_size_line,
		[CHUNK_END] = read_chunk_end,
		[CHUNK_TRAILERS] = read_trailers,
	};
	int result = 1;

	while (body->framing == FRAMING_CHUNKS && !body->left && !body->is_done && input->size &&
	       result > 0)
		result = readers[body->next](body, input);
	*content = *input;
	if (body->framing != FRAMING_CLOSE && content->size > body->left)
		content->size = body->left;
	return result < 0 ? result : 0;
}

void body_take(struct body *body, struct text *input, size_t size)
{
	text_skip(input, size);
	if (body->framing != FRAMING_CLOSE)
		body->left -= size;
	if (body->framing == FRAMING_LENGTH)
		body->is_done = !body->left;
}

void body_free(struct body *body)
{
	head_free(&body->trailers);
}

void body_write(enum framing framing, struct text content, struct buffer *out)
{
	if (!content.size)
		return;
	if (framing == FRAMING_CHUNKS)
		buffer_printf(out, "%zx\r\n", content.size);
	buffer_add(out, content);
	if (framing == FRAMING_CHUNKS)
		buffer_add(out, text_of("\r\n"));
}
