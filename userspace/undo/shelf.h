/* The files in a store's folder. A suffix tells each one's kind. */
#pragma once

#include <fcntl.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/string_list.h"

#define VERSION_FILE "version"
#define PACK_SUFFIX ".pack"
#define PART_SUFFIX ".part" /* a pack that is being written */
#define TIMELINE_SUFFIX ".timeline"
#define PIN_SUFFIX ".pin"
#define LATEST_SUFFIX ".latest"

struct shelf_name {
	char text[80];
};

/* One that no other file has had. */
struct shelf_name shelf_new_name(const char *suffix);
/* Returns a descriptor. */
int shelf_open(int folder, const char *name, int flags);
/* Appends the rest of the file. */
int shelf_read(int fd, const char *name, struct buffer *out);
int shelf_write(int fd, struct text bytes);
/* For a file or the folder. */
int shelf_sync(int fd);
int shelf_lock(int fd, int operation);
/* Appends to `out`. The suffix "" fits all. */
int shelf_list(int folder, const char *suffix, struct strings *out);
/* One that is gone already is no failure. */
int shelf_remove(int folder, const char *name);
/* The bytes in packs, finished or not. */
int shelf_usage(int folder, uint64_t *out);
