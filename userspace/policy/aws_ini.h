/*
 * AWS' shared files, in the dialect of Python's configparser, where the depth of a line decides
 * whether it continues a value. No cause quotes them.
 */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

struct ini_entry {
	char *section, *key;
	struct buffer value; /* a line that continues it follows a newline */
};

/* Zeroed is empty. Each section begins with an entry whose key is empty. */
struct ini {
	struct ini_entry *entries;
	size_t count;
	bool has_bom;
};

/* `name` is for causes. */
int ini_parse(const char *name, struct text content, struct ini *out);
/* The last such value, or else that of [DEFAULT]. NULL if there is none, or no such section. */
const char *ini_find(const struct ini *ini, const char *section, const char *key);
/* Wipes the values. Also fits _cleanup_. */
void ini_free(struct ini *ini);

/* Splits as a shell does, and expands nothing. False if a quote is left open. */
bool words_split(const char *text, struct strings *out);
