/*
 * Makes exactly the system calls that a test asks for, and prints "ok" or the errno's name.
 *
 *   probe ACTION [ARG...]    one action
 *   probe                    an action for each line of input, its words separated by tabs
 */
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

enum {
	MAX_WORDS = 64,
};

static char reply[128];

int answer(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reply, sizeof(reply), format, arguments);
	va_end(arguments);
	return 0;
}

long number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end)
		errx(2, "not a number: %s", text);
	return value;
}

int finish_with(int fd, long result)
{
	int saved = errno;

	if (fd >= 0)
		close(fd);
	errno = saved;
	return result < 0 ? -1 : 0;
}

static const struct action *tables[] = {
	NULL, /* for ring_actions */
	file_actions,	mount_actions,	 process_actions, network_actions,   witness_actions,
	load_actions,	screen_actions,	 socket_actions,  dns_actions,	     greeting_actions,
	origin_actions, other_actions,	 machine_actions, borrowing_actions, thread_actions,
	stream_actions, turmoil_actions,
};

int perform(char **words)
{
	int count = 0;

#ifdef WITH_URING
	if (strcmp(words[0], "uring") == 0 && words[1]) {
		tables[0] = ring_actions;
		return ring_start(words + 1);
	}
#endif
	while (words[count + 1])
		count++;
	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++)
		for (const struct action *action = tables[i]; action && action->name; action++)
			if (strcmp(action->name, words[0]) == 0 && count >= action->min_args)
				return action->run(words + 1);
	errx(2, "no action %s with %d arguments", words[0], count);
}

static bool perform_and_reply(char **words)
{
	bool succeeded;

	answer("ok");
	succeeded = perform(words) >= 0;
	puts(succeeded ? reply : strerrorname_np(errno));
	fflush(stdout);
	return succeeded;
}

int take_orders(void)
{
	static char line[1 << 16];

	while (fgets(line, sizeof(line), stdin)) {
		char *words[MAX_WORDS + 1] = { 0 }, *rest = line;

		line[strcspn(line, "\n")] = 0;
		for (int i = 0; i < MAX_WORDS && rest; i++)
			words[i] = strsep(&rest, "\t");
		perform_and_reply(words);
	}
	return 0;
}

int main(int argc, char **argv)
{
	return argc > 1 ? !perform_and_reply(argv + 1) : take_orders();
}
