#include "gateway/compose.h"

#include <llhttp.h>

#include "gateway/scrub.h"

static void add(struct buffer *out, const char *string)
{
	buffer_add(out, text_of(string));
}

/* printf() would be a tenth of a request's cost. */
static void add_number(struct buffer *out, u64 number)
{
	char digits[20], *end = digits + sizeof(digits), *at = end;

	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	buffer_append(out, at, (size_t)(end - at));
}

static void add_header(struct buffer *out, const struct http_header *header)
{
	buffer_add(out, header->name);
	add(out, ": ");
	buffer_add(out, header->value);
	add(out, "\r\n");
}

static bool is_framing(struct text name)
{
	return is_word(name, "content-length") || is_word(name, "transfer-encoding");
}

void compose_framing(enum framing framing, u64 length, struct buffer *out)
{
	if (framing == FRAMING_CHUNKS) {
		add(out, "Transfer-Encoding: chunked\r\n");
	} else if (framing == FRAMING_LENGTH) {
		add(out, "Content-Length: ");
		add_number(out, length);
		add(out, "\r\n");
	}
}

void compose_upgrade(struct buffer *out)
{
	add(out, "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
}

static void add_host(struct buffer *out, const struct site *site)
{
	add(out, "Host: ");
	if (*site->name.text)
		add(out, site->name.text);
	else if (address_is_ipv4(&site->address))
		add(out, address_format(&site->address).text);
	else
		buffer_printf(out, "[%s]", address_format(&site->address).text);
	if (site->port >= 0) {
		add(out, ":");
		add_number(out, (u64)site->port);
	}
	add(out, "\r\n");
}

static bool asks_for_compression(struct text name)
{
	return is_word(name, "accept-encoding") || is_word(name, "sec-websocket-extensions");
}

void compose_request(const struct parsed_request *request, const struct credential_use *use,
		     bool is_scrubbed, struct buffer *out)
{
	const struct head *head = &request->head;

	buffer_add(out, head->method);
	add(out, " ");
	credential_use_write_target(use, head->target, out);
	add(out, " HTTP/1.1\r\n");
	add_host(out, &request->site);
	for (size_t i = 0; i < head->header_count; i++) {
		const struct http_header *header = &head->headers[i];

		if (is_word(header->name, "host") || is_framing(header->name) ||
		    (is_word(header->name, "expect") && !request->expects_continue) ||
		    (is_scrubbed && asks_for_compression(header->name)))
			continue;
		buffer_add(out, header->name);
		add(out, ": ");
		credential_use_write_value(use, header, out);
		add(out, "\r\n");
	}
	if (is_scrubbed)
		add(out, "Accept-Encoding: identity\r\n");
	compose_framing(request->body.framing, request->body.length, out);
	if (request->wants_websocket)
		compose_upgrade(out);
	else
		add(out, request->has_odd_body ? "Connection: close\r\n\r\n" : "\r\n");
}

/* Some servers merge trailers into the headers, after the verdict. So only checksums pass. */
static bool is_checksum(struct text name)
{
	static const char *const words[] = { "checksum", "digest", "md5", "signature" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		size_t size = strlen(words[i]);

		for (size_t at = 0; at + size <= name.size; at++)
			if (!strncasecmp(name.bytes + at, words[i], size))
				return true;
	}
	return false;
}

void compose_request_end(const struct body *body, struct buffer *out)
{
	add(out, "0\r\n");
	for (size_t i = 0; i < body->trailers.header_count; i++)
		if (is_checksum(body->trailers.headers[i].name))
			add_header(out, &body->trailers.headers[i]);
	add(out, "\r\n");
}

static void add_from_server(const struct head *head, bool has_phrase, bool is_scrubbed,
			    struct buffer *out)
{
	static struct buffer unscrubbed;
	struct buffer *lines = is_scrubbed ? &unscrubbed : out;

	unscrubbed.size = 0;
	if (has_phrase) {
		buffer_add(lines, head->phrase);
		add(lines, "\r\n");
	}
	for (size_t i = 0; i < head->header_count; i++) {
		struct text name = head->headers[i].name;

		/* Alt-Svc would send the client to ways that are closed. */
		if (!is_framing(name) && !is_word(name, "alt-svc"))
			add_header(lines, &head->headers[i]);
	}
	if (unscrubbed.size)
		scrub_text(buffer_text(&unscrubbed), out);
}

void compose_response(const struct head *head, bool is_scrubbed, struct buffer *out)
{
	add(out, "HTTP/1.1 ");
	add_number(out, head->status);
	add(out, " ");
	add_from_server(head, true, is_scrubbed, out);
}

void compose_response_end(const struct body *body, bool is_scrubbed, struct buffer *out)
{
	add(out, "0\r\n");
	add_from_server(&body->trailers, false, is_scrubbed, out);
	add(out, "\r\n");
}

static const char *phrase_of(u16 status)
{
	switch (status) {
	case HTTP_STATUS_FORBIDDEN:
		return "Forbidden";
	case HTTP_STATUS_BAD_GATEWAY:
		return "Bad Gateway";
	default:
		return "Refused by reins";
	}
}

void compose_own_response(u16 status, struct buffer *out)
{
	buffer_printf(out, "HTTP/1.1 %u %s\r\nServer: reins-gateway\r\n", status,
		      phrase_of(status));
}

void compose_persistence(const struct parsed_request *request, struct buffer *out)
{
	if (!request->keeps_alive)
		add(out, "Connection: close\r\n");
	else if (request->head.is_old)
		add(out, "Connection: keep-alive\r\n");
	add(out, "\r\n");
}

void compose_goaway(const char *cause, struct buffer *out)
{
	enum {
		SETTINGS = 4,
		GOAWAY = 7,
		HTTP_1_1_REQUIRED = 13
	};
	size_t size = 8 + strlen(cause);
	const u8 settings[9] = { [3] = SETTINGS };
	const u8 goaway[17] = { 0, (u8)(size >> 8), (u8)size, GOAWAY, [16] = HTTP_1_1_REQUIRED };

	buffer_append(out, settings, sizeof(settings));
	buffer_append(out, goaway, sizeof(goaway));
	add(out, cause);
}
