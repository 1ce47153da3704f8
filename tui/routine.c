#include "routine.h"

#include "base/memory.h"
#include "query/describe.h"

static bool is_library(struct text path)
{
	struct text name = last_name(path);

	return (text_starts_with(path, "/usr/lib") || text_starts_with(path, "/lib")) &&
	       text_starts_with(name, "lib") && memmem(name.bytes, name.size, ".so", strlen(".so"));
}

/* What the loader and the C library open before a program does anything of its own. */
static bool is_start_up_file(struct text path)
{
	static const char *const files[] = { "/etc/ld.so.cache",  "/etc/nsswitch.conf",
					     "/etc/locale.alias", "/proc/filesystems",
					     "/dev/null",	  "/dev/tty" };
	static const char *const folders[] = { "/usr/lib/locale/", "/usr/share/locale/",
					       "/usr/share/zoneinfo/" };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (text_equal(path, text_of(files[i])))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (text_starts_with(path, folders[i]))
			return true;
	return is_library(path) || (text_starts_with(path, "/usr/lib") &&
				    text_starts_with(last_name(path), "gconv-modules"));
}

static bool is_shell_looking_up_its_user(const struct event *event)
{
	return text_equal(event->path, text_of("/etc/passwd")) &&
	       text_equal(event->actor.exe, text_of("/usr/bin/bash"));
}

bool is_routine(const struct event *event)
{
	if (event_is_denial(event) || event_is_held(event))
		return false;
	switch (event->op) {
	case REINS__V1__OP__OP_FORK:
		return true;
	case REINS__V1__OP__OP_EXIT:
		return !event->exit_code && !event->signal;
	case REINS__V1__OP__OP_READ:
		return is_start_up_file(event->path) || is_shell_looking_up_its_user(event);
	case REINS__V1__OP__OP_WRITE:
		return text_equal(event->path, text_of("/dev/null")) ||
		       text_equal(event->path, text_of("/dev/tty"));
	default:
		return false;
	}
}
