#include "gateway/postgres/packet.h"

#include <arpa/inet.h>

#include "base/error.h"

bool packet_take_u32(struct text *body, u32 *out)
{
	if (body->size < sizeof(*out))
		return false;
	memcpy(out, text_take(body, sizeof(*out)).bytes, sizeof(*out));
	*out = ntohl(*out);
	return true;
}

bool packet_take_string(struct text *body, const char **out)
{
	const char *end = body->size ? memchr(body->bytes, 0, body->size) : NULL;

	if (end)
		*out = text_take(body, (size_t)(end - body->bytes) + 1).bytes;
	return end != NULL;
}

int packet_peek(struct text input, struct packet_head *out)
{
	struct text type = text_take(&input, 1);
	u32 length;

	if (!packet_take_u32(&input, &length))
		return 0;
	if (length < sizeof(length) || length > INT32_MAX)
		return fail(-EBADMSG, "a message gives its length as %d", (int)length);
	*out = (struct packet_head){ *type.bytes, length - (u32)sizeof(length) };
	return 1;
}

void packet_add_u32(u32 number, struct buffer *out)
{
	number = htonl(number);
	buffer_add(out, text_of_value(&number));
}

void packet_add_string(const char *string, struct buffer *out)
{
	buffer_append(out, string, strlen(string) + 1);
}

size_t packet_begin(char type, struct buffer *out)
{
	buffer_append(out, &type, type != 0);
	packet_add_u32(0, out);
	return out->size - sizeof(u32);
}

void packet_end(size_t start, struct buffer *out)
{
	u32 length = htonl((u32)(out->size - start));

	memcpy(out->bytes + start, &length, sizeof(length));
}

void packet_add_error(const char *severity, const char *sqlstate, const char *message,
		      struct buffer *out)
{
	const struct {
		char code;
		const char *value;
	} fields[] = { { 'S', severity }, { 'V', severity }, { 'C', sqlstate }, { 'M', message } };
	size_t start = packet_begin('E', out);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		buffer_append(out, &fields[i].code, 1);
		packet_add_string(fields[i].value, out);
	}
	buffer_append(out, "", 1);
	packet_end(start, out);
}
