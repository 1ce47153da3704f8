/* The paths that servers, and the proxies before them, may make of a request's target. */
#pragma once

#include "base/buffer.h"

enum {
	MAX_PATH_READINGS = 256,
};

/* No two are equal. Zeroed is empty. */
struct paths {
	struct buffer *list;
	size_t count;
};

/*
 * Appends the path as rules see it: decoded once, but for "%2f" and "%00", with no query, and with
 * no name that is empty or ".". It keeps a final slash, so the root is "/".
 */
void path_present(struct text target, struct buffer *out);
/* Would paths_add_readings() add nothing but what path_present() gives? It may miss some. */
bool path_is_plain(struct text target);
/* Adds each reading, as path_present() gives it. Fails if there are too many. */
int paths_add_readings(struct paths *paths, struct text target);
/* Also fits _cleanup_. */
void paths_free(struct paths *paths);
