/*
 * llhttp 8.1 lets through a lone CR or LF as a line's end, folded lines, empty names, a space
 * before a colon and other protocols' request lines, each of which has been used for smuggling. So
 * lines are checked before it sees them, and its results afterwards.
 */
#include "gateway/head.h"

#include <ctype.h>
#include <llhttp.h>

#include "base/buffer.h"
#include "base/error.h"
#include "gateway/bounds.h"
#include "policy/spelling.h"

enum {
	MAX_METHOD_SIZE = 32,
	VERSION_SIZE = sizeof("HTTP/1.1") - 1,
};

/* For llhttp, trailers are the headers of this. */
static const char trailers_start[] = "HTTP/1.1 200 OK\r\n";

static size_t method_size(struct text input)
{
	size_t size = 0;

	while (size < input.size && size < MAX_METHOD_SIZE &&
	       (isupper((u8)input.bytes[size]) || (size && is_one_of(input.bytes[size], "-_"))))
		size++;
	return size;
}

/* Another protocol's greeting may be followed by nothing, so the first bytes are judged at once. */
static int check_start(enum head_kind kind, struct text input)
{
	size_t size = kind == HEAD_REQUEST ? method_size(input) : 0;

	if (kind == HEAD_RESPONSE && input.size >= VERSION_SIZE &&
	    !text_starts_with(input, "HTTP/"))
		return fail(-EBADMSG, "it is not HTTP");
	if (kind == HEAD_REQUEST && size < input.size && (!size || input.bytes[size] != ' ') &&
	    !is_word(input, "\r"))
		return fail(-EBADMSG, "it is not HTTP, or its method is not in upper case");
	return 0;
}

static int check_first_line(struct head *head, enum head_kind kind, struct text line)
{
	struct text version = line;

	if (kind == HEAD_REQUEST && line.size > VERSION_SIZE)
		text_skip(&version, line.size - VERSION_SIZE);
	head->is_old = text_starts_with(version, "HTTP/1.0");
	if ((!head->is_old && !text_starts_with(version, "HTTP/1.1")) ||
	    line.size <= VERSION_SIZE ||
	    version.bytes[kind == HEAD_REQUEST ? -1 : VERSION_SIZE] != ' ')
		return fail(-EBADMSG, "its first line is not that of HTTP/1.1 or HTTP/1.0");
	if (kind == HEAD_RESPONSE && (line.bytes[VERSION_SIZE + 1] == '0' ||
				      strspn(line.bytes + VERSION_SIZE + 1, "0123456789") != 3))
		return fail(-EBADMSG, "its status is not a number from 100 to 999");
	return 0;
}

/* Returns the head's size, or 0 if its end is yet to come. */
static int scan(struct head *head, enum head_kind kind, struct text input)
{
	for (size_t at = head->scanned; at < input.size && at < MAX_HEAD_SIZE; at++) {
		u8 byte = (u8)input.bytes[at], previous = at ? (u8)input.bytes[at - 1] : '\n';

		if (byte > ' ' && byte != 0x7f && previous != '\r')
			continue;
		if ((previous == '\r') != (byte == '\n'))
			return fail(-EBADMSG, "a line does not end in CR LF");
		if (byte == '\n') {
			if (!head->lines && kind != HEAD_TRAILERS &&
			    check_first_line(head, kind, (struct text){ input.bytes, at - 1 }) < 0)
				return -EBADMSG;
			if (at == 1 || input.bytes[at - 2] == '\n')
				return (int)at + 1;
			if (++head->lines > MAX_HEADERS + (kind != HEAD_TRAILERS))
				return fail(-E2BIG, "it has more than %d headers", MAX_HEADERS);
		} else if (byte == ' ' || byte == '\t') {
			if (previous == '\n')
				return fail(-EBADMSG, "a line is folded, or starts with a space");
		} else if (byte != '\r') {
			return fail(-EBADMSG, "it holds a control character");
		}
	}
	if (input.size >= MAX_HEAD_SIZE)
		return fail(-E2BIG, "its headers take more than %d KiB", MAX_HEAD_SIZE >> 10);
	head->scanned = input.size;
	return 0;
}

/* Each of these is called once for its text, since llhttp gets the head in one piece. */
#define DEFINE_TAKER(field) \
	static int take_##field(llhttp_t *parser, const char *bytes, size_t size) \
	{ \
		((struct head *)parser->data)->field = (struct text){ bytes, size }; \
		return 0; \
	}
DEFINE_TAKER(target)
DEFINE_TAKER(phrase)

static int take_name(llhttp_t *parser, const char *bytes, size_t size)
{
	struct head *head = parser->data;

	if (head->header_count == head->lines)
		return -1;
	head->headers[head->header_count++] = (struct http_header){ { bytes, size }, { "", 0 } };
	return 0;
}

static int take_value(llhttp_t *parser, const char *bytes, size_t size)
{
	struct head *head = parser->data;

	if (!head->header_count)
		return -1;
	head->headers[head->header_count - 1].value = text_trim((struct text){ bytes, size });
	return 0;
}

static int stop(llhttp_t *parser)
{
	(void)parser;
	return HPE_PAUSED;
}

static bool is_token(struct text text)
{
	for (size_t i = 0; i < text.size; i++) {
		char byte = text.bytes[i];

		if (byte != '-' && !isalnum((u8)byte) && !strchr("!#$%&'*+.^_`|~", byte))
			return false;
	}
	return text.size > 0;
}

static int check_fields(const struct head *head, enum head_kind kind)
{
	if (kind == HEAD_REQUEST &&
	    !starts_with(head->target.bytes + head->target.size, " HTTP/1."))
		return fail(-EBADMSG, "its first line has more than one space in a row");
	if (head->header_count != head->lines - (kind != HEAD_TRAILERS))
		return fail(-EBADMSG, "a header has no name");
	for (size_t i = 0; i < head->header_count; i++) {
		struct text name = head->headers[i].name;

		if (!is_token(name) || name.bytes[name.size] != ':' ||
		    (name.bytes != head->bytes && name.bytes[-1] != '\n'))
			return fail(-EBADMSG, "a header's name holds a space, or is empty");
	}
	return 0;
}

/* llhttp knows only some methods, and reads the rest alike for all but one. */
static struct text method_for_llhttp(struct text method)
{
	return is_word(method, "CONNECT") ? method : text_of("GET");
}

static int parse(struct head *head, enum head_kind kind, struct text bytes)
{
	static const llhttp_settings_t settings = {
		.on_url = take_target,
		.on_status = take_phrase,
		.on_header_field = take_name,
		.on_header_value = take_value,
		.on_headers_complete = stop,
	};
	llhttp_t parser;

	head->headers = xreallocarray(NULL, head->lines + 1, sizeof(*head->headers));
	llhttp_init(&parser, kind == HEAD_REQUEST ? HTTP_REQUEST : HTTP_RESPONSE, &settings);
	parser.data = head;
	if (kind == HEAD_REQUEST) {
		struct text method;

		head->method = (struct text){ bytes.bytes, method_size(bytes) };
		method = method_for_llhttp(head->method);
		text_skip(&bytes, head->method.size);
		llhttp_execute(&parser, method.bytes, method.size);
	} else if (kind == HEAD_TRAILERS) {
		llhttp_execute(&parser, trailers_start, strlen(trailers_start));
	}
	switch (llhttp_execute(&parser, bytes.bytes, bytes.size)) {
	case HPE_PAUSED:
		head->status = parser.status_code;
		return check_fields(head, kind);
	case HPE_OK:
		return fail(-EBADMSG, "it is not HTTP");
	case HPE_UNEXPECTED_CONTENT_LENGTH:
	case HPE_INVALID_CONTENT_LENGTH:
	case HPE_INVALID_TRANSFER_ENCODING:
		return fail(-EBADMSG, "its framing is ambiguous (%s)", parser.reason);
	default:
		return fail(-EBADMSG, "it is malformed (%s)", parser.reason);
	}
}

/* curl sends a query's UTF-8 as it is, which llhttp refuses and servers take as if encoded. */
static void copy_request_line(struct text *bytes, struct buffer *out)
{
	size_t size = 0;

	while (bytes->bytes[size] != '\r') {
		if ((u8)bytes->bytes[size++] < 0x80)
			continue;
		buffer_append(out, bytes->bytes, size - 1);
		buffer_printf(out, "%%%02X", (u8)bytes->bytes[size - 1]);
		text_skip(bytes, size);
		size = 0;
	}
}

int head_read(struct head *head, enum head_kind kind, struct text *input)
{
	struct buffer copy = { 0 };
	struct text bytes;
	int size, err;

	/* Old clients send an empty line after a body. */
	while (kind == HEAD_REQUEST && text_starts_with(*input, "\r\n")) {
		text_skip(input, 2);
		head->scanned = 0;
	}
	size = check_start(kind, *input) ?: scan(head, kind, *input);
	if (size <= 0)
		return size;
	bytes = (struct text){ input->bytes, (size_t)size };
	if (kind == HEAD_REQUEST)
		copy_request_line(&bytes, &copy);
	buffer_add(&copy, bytes);
	head->bytes = copy.bytes;
	err = parse(head, kind, buffer_text(&copy));
	if (err < 0) {
		head->header_count = 0;
		return err;
	}
	text_skip(input, (size_t)size);
	return 1;
}

void head_free(struct head *head)
{
	free(head->headers);
	free(head->bytes);
	*head = (struct head){ 0 };
}

size_t head_find(const struct head *head, const char *name, struct text *value)
{
	struct text wanted = text_of(name);
	size_t count = 0;

	for (size_t i = 0; i < head->header_count; i++) {
		if (text_equal_caseless(head->headers[i].name, wanted)) {
			*value = head->headers[i].value;
			count++;
		}
	}
	return count;
}

bool list_next(struct text *list, struct text *word)
{
	while (list->size) {
		const char *comma = memchr(list->bytes, ',', list->size);
		size_t size = comma ? (size_t)(comma - list->bytes) : list->size;

		*word = text_trim((struct text){ list->bytes, size });
		text_skip(list, size + (comma != NULL));
		if (word->size)
			return true;
	}
	return false;
}

bool head_lists(const struct head *head, const char *name, struct text word)
{
	struct text wanted = text_of(name);

	for (size_t i = 0; i < head->header_count; i++) {
		struct text list = head->headers[i].value, listed;

		if (!text_equal_caseless(head->headers[i].name, wanted))
			continue;
		while (list_next(&list, &listed))
			if (text_equal_caseless(listed, word))
				return true;
	}
	return false;
}

bool head_keeps_alive(const struct head *head)
{
	return !head_lists(head, "connection", text_of("close")) &&
	       (!head->is_old || head_lists(head, "connection", text_of("keep-alive")));
}

static bool is_for_one_hop(const struct head *head, const struct http_header *header)
{
	struct text name = header->name;

	if (is_word(name, "host") || is_word(name, "content-length") ||
	    is_word(name, "transfer-encoding"))
		return false;
	if (is_word(name, "te"))
		return !is_word(header->value, "trailers");
	return is_word(name, "connection") || is_word(name, "proxy-connection") ||
	       is_word(name, "keep-alive") || is_word(name, "upgrade") ||
	       is_word(name, "http2-settings") || head_lists(head, "connection", name);
}

void head_drop_hop_headers(struct head *head)
{
	bool drops[MAX_HEADERS];
	size_t count = head->header_count;

	for (size_t i = 0; i < count; i++)
		drops[i] = is_for_one_hop(head, &head->headers[i]);
	head->header_count = 0;
	for (size_t i = 0; i < count; i++)
		if (!drops[i])
			head->headers[head->header_count++] = head->headers[i];
}

void head_drop(struct head *head, const char *name)
{
	struct text unwanted = text_of(name);
	size_t kept = 0;

	for (size_t i = 0; i < head->header_count; i++)
		if (!text_equal_caseless(head->headers[i].name, unwanted))
			head->headers[kept++] = head->headers[i];
	head->header_count = kept;
}
