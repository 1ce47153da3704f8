/* User space cannot list the sockets that have a value in a map, but a BPF iterator can. */
#pragma once

#include "kernel/layout.h"

/* Gives each socket that has a value in the map `old` the converted one in `new`. */
int socket_storage_copy(int old, int new, const struct conversion *conversion);
