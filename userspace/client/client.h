/* The control protocol's client side. */
#pragma once

#include <stdbool.h>

#include "journal/catalog.h"
#include "journal/cursor.h"

typedef Reins__Internal__Request Request;
typedef Reins__Internal__Response Response;
typedef Reins__Internal__Cgroup Cgroup;
typedef Reins__Internal__Equipment Equipment;
typedef Reins__Internal__Outfit Outfit;

enum {
	CONTROL_VERSION = 2,
	MAX_REQUEST_SIZE = 32 << 10, /* without its layers */
	MAX_MESSAGE_SIZE = 64 << 20,
	MAX_EQUIPMENT_SIZE = 4 << 20,
	MAX_AGENT_NAME = 64,
	MAX_TOOL_CALL = 128, /* bytes of its id */
	MAX_TOOL_SUBJECT = 256,
};

#define ROOT_IS_NO_RUN "the root cgroup is the whole host, and cannot be a run"
#define OUTSIDE_ANY_RUN "this process is in no run; start the agent with `reins run`"
#define INSIDE_A_RUN \
	"this process is inside a run, from where reins can neither start another nor be " \
	"steered; run the command directly, and it is governed too"

#define REQUEST(which, ...) \
	((Request){ .base = PROTOBUF_C_MESSAGE_INIT(&reins__internal__request__descriptor), \
		    .version = CONTROL_VERSION, \
		    .kind = REINS__INTERNAL__REQUEST__KIND__##which, \
		    __VA_ARGS__ })

/* Root of a user namespace is an ordinary user to the daemon. */
bool caller_is_root(void);

/*
 * Returns -ECONNREFUSED if no daemon runs, and -EREMOTE for its refusal, and says its warnings.
 * `out` may be NULL.
 */
int client_call(const Request *request, Response **out);
/* The same in two halves, for a caller that must not wait. The first returns a socket to close. */
int client_send(const Request *request);
int client_receive(int fd, Response **out);
/* As client_call(), but returns the socket, for an EQUIP. */
int client_open(const Request *request, Response **out);
/* Likewise. For root, it starts a daemon if none runs. */
int client_open_or_start(const Request *request, Response **out);
int client_send_more(int fd, const Request *request);
/* Later requests go to the socket for processes inside a run. */
void client_turn_inside(void);
/* Asks whether the caller is inside a run, and turns inside if so. No answer is no, unless sure. */
int client_find_own_run(bool is_sure);
/* For cursor_use_relay(). */
int client_open_events(const Selection *selection);
/* As catalog_load() and catalog_get(); with no state folder, the daemon gives the caller's runs. */
int client_load_catalog(const char *state_dir, struct catalog *out);
int client_get_run(const char *state_dir, uint32_t id, RunInfo **out);
/* Makes all events so far readable. A daemon that cannot do so gets a warning. */
void client_flush_if_running(void);
