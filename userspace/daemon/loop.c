#include "daemon/loop.h"

#include <event2/event.h>

#include "base/error.h"

struct watch {
	struct event *event;
	watch_callback *callback;
};

static void *must(void *made)
{
	if (!made) {
		say("cannot set up the event loop; is the host out of memory or descriptors?");
		exit(2);
	}
	return made;
}

static struct event_base *loop_base(void)
{
	static struct event_base *base;

	if (!base)
		base = must(event_base_new());
	return base;
}

int loop_run(void)
{
	return event_base_dispatch(loop_base()) < 0 ? fail(-EIO, "the event loop failed") : 0;
}

void loop_stop(void)
{
	event_base_loopbreak(loop_base());
}

static void dispatch(evutil_socket_t fd, short what, void *data)
{
	const struct watch *watch = data;

	(void)fd;
	(void)what;
	watch->callback();
}

static struct watch *watch_new(int fd, short what, watch_callback *callback)
{
	struct watch *watch = xcalloc(1, sizeof(*watch));

	watch->callback = callback;
	watch->event = must(event_new(loop_base(), fd, what, dispatch, watch));
	if (what && event_add(watch->event, NULL) < 0)
		must(NULL);
	return watch;
}

void watch_descriptor(int fd, watch_callback *callback)
{
	watch_new(fd, EV_READ | EV_ET | EV_PERSIST, callback);
}

void watch_signal(int number, watch_callback *callback)
{
	watch_new(number, EV_SIGNAL | EV_PERSIST, callback);
}

struct watch *timer_new(watch_callback *callback)
{
	return watch_new(-1, 0, callback);
}

void timer_set(struct watch *timer, unsigned milliseconds)
{
	const struct timeval delay = { milliseconds / 1000, milliseconds % 1000 * 1000L };

	evtimer_add(timer->event, &delay);
}

void timer_start(struct watch *timer, unsigned milliseconds)
{
	if (!evtimer_pending(timer->event, NULL))
		timer_set(timer, milliseconds);
}

struct watch *watch_once(int fd, watch_callback *callback)
{
	return watch_new(fd, EV_READ, callback);
}

void watch_resume(struct watch *watch)
{
	if (event_add(watch->event, NULL) < 0)
		must(NULL);
}

void watch_free(struct watch *watch)
{
	event_free(watch->event);
	free(watch);
}

struct wait {
	void (*callback)(void *data, bool is_late);
	void *data;
};

static void end_wait(evutil_socket_t fd, short what, void *data)
{
	_cleanup_(freep) struct wait *wait = data;

	(void)fd;
	wait->callback(wait->data, !(what & EV_READ));
}

void await_descriptor(int fd, unsigned seconds, void (*callback)(void *data, bool is_late),
		      void *data)
{
	const struct timeval patience = { .tv_sec = seconds };
	struct wait *wait = xcalloc(1, sizeof(*wait));

	*wait = (struct wait){ callback, data };
	if (event_base_once(loop_base(), fd, EV_READ, end_wait, wait, seconds ? &patience : NULL))
		must(NULL);
}
