/* What the fuzzers of people's files share. */
#pragma once

#include <ctype.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/file.h"
#include "support/fuzz.h"

/* As Notepad would save it. False for one that has a BOM or a CR already, or may be UTF-16. */
static inline bool save_as_on_windows(struct text text, struct buffer *out)
{
	if (text_has(text, BOM) || text_has(text, "\r") || text_has(text, "\xff"))
		return false;
	buffer_add(out, text_of(BOM));
	for (struct text rest = text, line; text_next_part(&rest, '\n', &line);) {
		buffer_add(out, line);
		if (line.bytes + line.size < text.bytes + text.size)
			buffer_add(out, text_of("\r\n"));
	}
	return true;
}

/* Is the latest cause of the form "file:line:column: cause"? */
static inline bool failure_has_place(void)
{
	const char *at = failure() + strcspn(failure(), ":");

	for (int i = 0; i < 2; i++) {
		if (*at != ':' || !isdigit((unsigned char)at[1]) || at[1] == '0')
			return false;
		at += 1 + strspn(at + 1, "0123456789");
	}
	return starts_with(at, ": ") && at[2];
}

/* The path of a file in memory, which has that content until the next call. */
static inline const char *file_holding(struct text content)
{
	static char path[sizeof("/proc/self/fd/-2147483648")];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	require(ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0 &&
		write_all(fd, content.bytes, content.size) == 0);
	return path;
}
