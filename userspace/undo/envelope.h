/* A message with checksums, and with its size at both ends, so that a file's last is found fast. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/buffer.h"

enum {
	ENVELOPE_END_SIZE = 8,
};

void envelope_append(struct buffer *out, const void *message);
/*
 * Takes one off `rest`, and returns 1 and its message, for message_free(). Returns 0 if `rest` is
 * empty or is what an interrupted write leaves, or else -EBADMSG, with no cause.
 */
int envelope_take(struct text *rest, const ProtobufCMessageDescriptor *type, void *out);
/* The size of the whole envelope that claims to end with these bytes. */
uint64_t envelope_size(const char end[ENVELOPE_END_SIZE]);
