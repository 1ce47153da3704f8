/* Descriptors on their way through a Unix socket. Neither function sets a cause. */
#pragma once

#include "base/text.h"

enum {
	MAX_SENT_DESCRIPTORS = 8,
};

/* It never waits. `count` may be 0. */
int send_with_descriptors(int socket, struct text bytes, const int *descriptors, size_t count);
/* Waits for the next bytes, and leaves them unread. Returns the one that came with them. */
int peek_descriptor(int socket);
