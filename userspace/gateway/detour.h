/*
 * A client whose server does not answer tries the name's next address, as from IPv6 to IPv4. The
 * gateway has accepted it by then, and so does that in its place.
 */
#pragma once

#include "gateway/connection.h"

/* Would another attempt follow, if the present one failed? */
bool detour_is_possible(const struct connection *connection, const char *name);
/* Puts the next destination into the origin: at once, or when it is no longer pending. */
void detour_take(struct connection *connection, const char *name);
bool detour_is_pending(const struct connection *connection);
/* Takes NULL too. */
void detour_free(struct detour *detour);
