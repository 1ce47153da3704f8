/* The control socket, and that for processes inside runs: one request and one response a
 * connection. */
#pragma once

#include <sys/socket.h>

#include "base/buffer.h"
#include "client/client.h"

struct call {
	struct door *door;
	int fd;
	struct ucred peer;
	uint32_t run;	 /* that the peer is inside of, or 0 on the control socket */
	uid_t owner;	 /* of that run */
	uint32_t equips; /* the run whose EQUIP alone may come now, or 0 */
	Request *request;
	Response *response; /* it owns all that it holds */

	/* While the request comes in. */
	struct buffer bytes;
	uint64_t deadline;
};

/* Clients can connect from here on, and are answered once the loop runs. */
int control_open(void);
void control_close(void);

/* Every call ends with one of these. The first responds, with the latest cause for an error. */
void call_finish(struct call *call, int err);
void call_finish_with(struct call *call, int descriptor);
void call_hang_up(struct call *call);
/* Responds, and waits for an EQUIP of this run. */
void call_await_equipment(struct call *call, uint32_t run);
