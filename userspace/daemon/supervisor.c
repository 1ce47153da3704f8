#include "daemon/supervisor.h"

#include <stddef.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"
#include "daemon/daemon.h"
#include "daemon/loop.h"
#include "daemon/recorder.h"

enum {
	BEATS_PER_TIMEOUT = 4,
	MAX_PAUSE_MS = 15000, /* without a watchdog, too, the status stays fresh */
	RETRY_MS = 100,
};

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t address_size;
static unsigned pause_ms;
static struct watch *timer;

static int notify(const char *lines)
{
	_cleanup_(closep) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 ||
	    sendto(fd, lines, strlen(lines), 0, (struct sockaddr *)&address, address_size) < 0)
		return fail_errno("cannot notify the service manager");
	return 0;
}

/* A daemon that cannot enforce is ready too: it refuses runs, says why, and exports. */
static void beat(void)
{
	static bool has_failed;
	const char *problem = reinsd.problem ?: recorder_totals()->problem;
	const char *status = problem ?: "";
	_cleanup_(freep) char *lines =
		xasprintf("READY=1\nWATCHDOG=1\nSTATUS=%s%.*s", problem ? "unhealthy: " : "healthy",
			  (int)strcspn(status, "\n"), status);
	int err = notify(lines);

	if (err < 0 && !has_failed)
		say("%s", failure());
	has_failed = err < 0;
	timer_set(timer, err == -EAGAIN ? RETRY_MS : pause_ms);
}

static unsigned find_pause_ms(void)
{
	unsigned long long timeout_ms = strtoull(getenv("WATCHDOG_USEC") ?: "", NULL, 10) / 1000;

	return timeout_ms ? (unsigned)MIN(timeout_ms / BEATS_PER_TIMEOUT + 1, MAX_PAUSE_MS)
			  : MAX_PAUSE_MS;
}

void supervisor_start(void)
{
	const char *name = getenv("NOTIFY_SOCKET");
	size_t length = name ? strlen(name) : 0;

	if (!length)
		return;
	if (length > sizeof(address.sun_path) || !strchr("/@", *name)) {
		say("cannot notify the service manager: NOTIFY_SOCKET names no Unix socket");
		return;
	}
	memcpy(address.sun_path, name, length);
	if (*name == '@')
		address.sun_path[0] = 0;
	address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
	pause_ms = find_pause_ms();
	timer = timer_new(beat);
	timer_set(timer, 0);
}
