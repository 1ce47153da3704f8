/* Walks one folder while others change it, and reads what an earlier walk does not vouch for. */
#pragma once

#include "undo/intake.h"

/* What a folder held when a scan that began at `time` came by. A zeroed one vouches for nothing. */
struct precedent {
	uint64_t time;
	struct entry root;
};

struct scanner {
	struct intake *intake;
	uint64_t largest_file;
	/* Sorted. Writing through a mapping may leave their times as they were. */
	const struct strings *held;
	bool only_counts; /* it reads no file, and stores nothing */
	/* For each file that has to be read. */
	void (*was_read)(void *data, uint64_t size);
	void (*left_out)(void *data, const char *path, const struct entry *entry); /* or NULL */
	void *data;
};

int scan_folder(const struct scanner *scanner, const char *path, const struct precedent *precedent,
		struct entry *out);
