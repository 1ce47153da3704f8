#include "gateway/relay.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/error.h"
#include "gateway/certificates.h"
#include "gateway/connection.h"
#include "gateway/gate.h"
#include "gateway/link.h"
#include "gateway/roots.h"

enum {
	OTHER_DESCRIPTORS = 96, /* the loop's, the daemon's, and a pipe for each credential */
	PAUSE_MICROSECONDS = 100000,
};

int relay_renew(void)
{
	roots_renew();
	tunnel_forget();
	return certificates_renew();
}

static void turn_away(int fd, const struct origin *origin)
{
	struct linger at_once = { .l_onoff = 1 };

	if (origin) {
		failure_set(
			"the run has %u connections open to the gateway, which is its limit; close some",
			bounds.connections);
		gate_refuse_connection(origin, "", failure());
	}
	(void)setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	close(fd);
}

static void listen_again(evutil_socket_t fd, short what, void *listening)
{
	(void)fd;
	(void)what;
	event_add(listening, NULL);
}

static void on_connection(evutil_socket_t listener, short what, void *listening)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct origin origin;

	(void)what;
	if (fd < 0) {
		const struct timeval pause = { .tv_usec = PAUSE_MICROSECONDS };

		/* For lack of descriptors or memory, the connection stays, and would wake us at
		 * once. */
		if (errno != EAGAIN && errno != ECONNABORTED && errno != EINTR &&
		    event_base_once(gateway.loop, -1, EV_TIMEOUT, listen_again, listening,
				    &pause) == 0)
			event_del(listening);
	} else if (link_origin(fd, &origin) < 0) {
		turn_away(fd, NULL);
	} else if (connection_count() >= bounds.connections) {
		turn_away(fd, &origin);
	} else {
		connection_open(fd, &origin);
	}
}

/* Each connection needs two descriptors. */
static void fit_to_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur > OTHER_DESCRIPTORS &&
	    (limit.rlim_cur - OTHER_DESCRIPTORS) / 2 < bounds.connections)
		bounds.connections = (limit.rlim_cur - OTHER_DESCRIPTORS) / 2;
}

void relay_listen(int listener)
{
	fit_to_descriptors();
	event_add(xchecked(event_new(gateway.loop, listener, EV_READ | EV_PERSIST, on_connection,
				     event_self_cbarg())),
		  NULL);
}
