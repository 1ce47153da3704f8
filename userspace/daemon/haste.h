/*
 * Reading or closing a client's connection also closes the descriptors that were sent on it, and a
 * socket with SO_LINGER makes its last holder wait for as long as the sender likes. A signal ends
 * that wait, so signals keep coming between these two calls.
 */
#pragma once

#include <sys/types.h>

void haste_begin(void);
void haste_end(void);

/* As recv(), but it never waits, and fails with EBADMSG if descriptors came along. */
ssize_t receive_in_haste(int fd, void *bytes, size_t size);
void close_in_haste(int fd);
