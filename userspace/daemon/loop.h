/* The event loop. It hides libevent's `struct event` from those who have the journal's. */
#pragma once

#include <stdbool.h>

struct watch;
typedef void watch_callback(void);

int loop_run(void);
void loop_stop(void);

/* These last as long as the daemon. A descriptor is reported when new data comes, not again. */
void watch_descriptor(int fd, watch_callback *callback);
void watch_signal(int number, watch_callback *callback);
struct watch *timer_new(watch_callback *callback);
/* Fires once. A timer that is already running keeps its time. */
void timer_start(struct watch *timer, unsigned milliseconds);
/* Likewise, but a timer that is running takes the new time. */
void timer_set(struct watch *timer, unsigned milliseconds);

/* Reports that the descriptor is readable, once for each watch_resume(). */
struct watch *watch_once(int fd, watch_callback *callback);
void watch_resume(struct watch *watch);
void watch_free(struct watch *watch);

/* Calls once, when the descriptor is readable or, unless `seconds` is 0, is late. */
void await_descriptor(int fd, unsigned seconds, void (*callback)(void *data, bool is_late),
		      void *data);
