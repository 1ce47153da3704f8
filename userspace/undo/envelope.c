#include <endian.h>
#include <errno.h>
#include <zlib.h>

#include "base/message.h"
#include "undo/envelope.h"

/* Little-endian. The first has the CRC-32 of the size, and the second that of the message. */
struct __attribute__((packed)) flap {
	uint32_t size, checksum;
};

_Static_assert(sizeof(struct flap) == ENVELOPE_END_SIZE, "stored");

static struct flap flap_of(size_t size, const char *message)
{
	uint32_t stored = htole32((uint32_t)size);
	struct text covered = message ? (struct text){ message, size } : text_of_value(&stored);
	uLong checksum = crc32_z(0, (const Bytef *)covered.bytes, covered.size);

	return (struct flap){ stored, htole32((uint32_t)checksum) };
}

void envelope_append(struct buffer *out, const void *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);
	struct flap flap = flap_of(size, NULL);

	buffer_append(out, &flap, sizeof(flap));
	message_append(out, message);
	flap = flap_of(size, out->bytes + out->size - size);
	buffer_append(out, &flap, sizeof(flap));
}

uint64_t envelope_size(const char end[ENVELOPE_END_SIZE])
{
	return le32toh(((const struct flap *)end)->size) + 2 * sizeof(struct flap);
}

/* After a power cut, a file may have grown without getting its bytes. */
static bool is_zeros(struct text text)
{
	return !text.bytes[0] && !memcmp(text.bytes, text.bytes + 1, text.size - 1);
}

int envelope_take(struct text *rest, const ProtobufCMessageDescriptor *type, void *out)
{
	struct text message;
	struct flap flap;
	void *parsed;

	if (rest->size < sizeof(flap) || is_zeros(*rest))
		return 0;
	message = (struct text){ rest->bytes + sizeof(flap),
				 envelope_size(rest->bytes) - 2 * sizeof(flap) };
	flap = flap_of(message.size, NULL);
	if (memcmp(rest->bytes, &flap, sizeof(flap)) != 0)
		return -EBADMSG;
	if (envelope_size(rest->bytes) > rest->size)
		return 0;
	flap = flap_of(message.size, message.bytes);
	if (memcmp(message.bytes + message.size, &flap, sizeof(flap)) != 0)
		return -EBADMSG;
	parsed = message_parse(type, message);
	if (!parsed)
		return -EBADMSG;
	*(void **)out = parsed;
	text_take(rest, envelope_size(rest->bytes));
	return 1;
}
