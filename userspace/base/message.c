#include "base/message.h"

#include <arpa/inet.h>
#include <errno.h>

#include "base/file.h"

void message_append(struct buffer *out, const void *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);

	protobuf_c_message_pack(message, (uint8_t *)buffer_reserve(out, size));
	buffer_commit(out, size);
}

void message_append_framed(struct buffer *out, const void *message)
{
	size_t start = out->size;
	uint32_t size = 0;

	buffer_append(out, &size, sizeof(size));
	message_append(out, message);
	size = htonl((uint32_t)(out->size - start - sizeof(size)));
	memcpy(out->bytes + start, &size, sizeof(size));
}

int message_write(int fd, const void *message)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };

	message_append_framed(&bytes, message);
	return write_all(fd, bytes.bytes, bytes.size);
}

int message_read(int fd, const ProtobufCMessageDescriptor *type, size_t limit, void *out)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	uint32_t size = 0;
	int err = read_all(fd, &size, sizeof(size));

	size = ntohl(size);
	if (!err)
		err = size > limit ? -EMSGSIZE : read_all(fd, buffer_reserve(&bytes, size), size);
	if (err < 0)
		return err;
	*(void **)out = message_parse(type, (struct text){ bytes.bytes, size });
	return *(void **)out ? 0 : -EBADMSG;
}

void *message_parse(const ProtobufCMessageDescriptor *type, struct text bytes)
{
	return protobuf_c_message_unpack(type, NULL, bytes.size, (const uint8_t *)bytes.bytes);
}

void *message_copy(const void *message)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	void *copy;

	message_append(&bytes, message);
	copy = message_parse(((const ProtobufCMessage *)message)->descriptor, buffer_text(&bytes));
	if (!copy)
		abort();
	return copy;
}

void message_free(void *message)
{
	if (message)
		protobuf_c_message_free_unpacked(message, NULL);
}
