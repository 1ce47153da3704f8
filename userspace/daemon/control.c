#include "daemon/control.h"

#include <arpa/inet.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "base/places.h"
#include "daemon/access.h"
#include "daemon/haste.h"
#include "daemon/inside.h"
#include "daemon/loop.h"
#include "daemon/quota.h"
#include "daemon/requests.h"

enum {
	MAX_CALLS = MAX_ALL_USERS_CONNECTIONS + 256, /* more wait in the socket's queue */
	CALL_SECONDS = 30,
	RETRY_MS = 100,
	INSIDE_BACKLOG = 16, /* a run that floods the socket keeps the others waiting for so many */
};

/* Each has its own queue and its own room, so that the runs cannot keep an operator out. */
struct door {
	struct sockaddr_un address;
	int backlog;
	int (*admit)(struct call *call, struct call *const *all, size_t count);
	void (*serve)(struct call *call);

	int listener;
	bool is_listening;
	struct call *calls[MAX_CALLS];
	size_t call_count;
};

static int admit_operator(struct call *call, struct call *const *calls, size_t call_count);
static void on_client(void *data, bool is_late);

static struct door doors[] = {
	{ .address = { AF_UNIX, CONTROL_SOCKET },
	  .backlog = SOMAXCONN,
	  .admit = admit_operator,
	  .serve = request_serve },
	{ .address = { AF_UNIX, INSIDE_SOCKET },
	  .backlog = INSIDE_BACKLOG,
	  .admit = inside_admit,
	  .serve = inside_serve },
};
static struct watch *retry_timer;

static void listen_on(void)
{
	for (struct door *door = doors; door < doors + ARRAY_SIZE(doors); door++) {
		if (door->is_listening || door->call_count == MAX_CALLS)
			continue;
		door->is_listening = true;
		await_descriptor(door->listener, 0, on_client, door);
	}
}

void call_hang_up(struct call *call)
{
	struct door *door = call->door;

	for (size_t i = 0; i < door->call_count; i++)
		if (door->calls[i] == call)
			door->calls[i] = door->calls[--door->call_count];
	close_in_haste(call->fd);
	message_free(call->request);
	message_free(call->response);
	buffer_free(&call->bytes);
	free(call);
	listen_on();
}

/* A response fits in the socket's buffer, so no client can keep the daemon waiting. */
static void respond(struct call *call, int descriptor)
{
	call->bytes.size = 0;
	message_append_framed(&call->bytes, call->response);
	(void)send_with_descriptors(call->fd, buffer_text(&call->bytes), &descriptor,
				    descriptor >= 0);
}

void call_finish_with(struct call *call, int descriptor)
{
	respond(call, descriptor);
	call_hang_up(call);
}

void call_finish(struct call *call, int err)
{
	if (err < 0)
		call->response->error = xstrdup(failure());
	call_finish_with(call, -1);
}

/* How many bytes the request lacks. What follows it is not the daemon's to read. */
static size_t missing_bytes(const struct buffer *bytes)
{
	uint32_t size = 0;

	if (bytes->size >= sizeof(size))
		memcpy(&size, bytes->bytes, sizeof(size));
	return sizeof(size) + ntohl(size) - bytes->size;
}

static void serve(struct call *call)
{
	if (!missing_bytes(&call->bytes))
		call->request = message_parse(&reins__internal__request__descriptor,
					      (struct text){ call->bytes.bytes + sizeof(uint32_t),
							     call->bytes.size - sizeof(uint32_t) });
	if (call->request && !call->request->n_layers && !call->request->equipment)
		call->door->serve(call);
	else
		call_finish(call, fail(-EBADMSG, "the request is malformed or too large; are "
						 "reins and reinsd of one version?"));
}

static void on_bytes(void *data, bool is_late);

static void await_bytes(struct call *call)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now < call->deadline)
		await_descriptor(call->fd, (unsigned)((call->deadline - now) / NS_PER_SECOND) + 1,
				 on_bytes, call);
	else
		call_finish(call,
			    fail(-ETIMEDOUT, "the request took more than %d seconds to arrive",
				 CALL_SECONDS));
}

static void on_bytes(void *data, bool is_late)
{
	struct call *call = data;
	size_t missing;

	(void)is_late;
	while ((missing = missing_bytes(&call->bytes)) && missing <= MAX_REQUEST_SIZE) {
		ssize_t got =
			receive_in_haste(call->fd, buffer_reserve(&call->bytes, missing), missing);

		if (got > 0) {
			buffer_commit(&call->bytes, (size_t)got);
			continue;
		}
		if (got < 0 && errno == EAGAIN)
			await_bytes(call);
		else if (got < 0 && errno == EBADMSG)
			call_finish(call, fail(-EBADMSG, "the daemon takes no descriptors"));
		else
			call_hang_up(call);
		return;
	}
	serve(call);
}

static void expect_request(struct call *call)
{
	call->bytes.size = 0;
	call->deadline = deadline_in(CALL_SECONDS);
	call->response = xcalloc(1, sizeof(*call->response));
	reins__internal__response__init(call->response);
}

void call_await_equipment(struct call *call, uint32_t run)
{
	call->response->id = run;
	call->response->has_gateway = true;
	respond(call, -1);
	message_free(take_ptr(&call->request));
	message_free(call->response);
	call->equips = run;
	expect_request(call);
	await_bytes(call);
}

static int admit_operator(struct call *call, struct call *const *calls, size_t call_count)
{
	uid_t uid = call->peer.uid;
	size_t own = 0, all = 0;

	for (size_t i = 0; i < call_count; i++) {
		own += calls[i]->peer.uid == uid;
		all += calls[i]->peer.uid != 0;
	}
	if (uid && own > MAX_USER_CONNECTIONS)
		return fail(-EBUSY,
			    "you have %d connections to the daemon, which is the limit; end some",
			    MAX_USER_CONNECTIONS);
	if (uid && all > MAX_ALL_USERS_CONNECTIONS)
		return fail(-EBUSY, "the daemon has too many connections; try again later");
	return peer_check(&call->peer);
}

static void greet(struct door *door, int fd)
{
	struct call *call = xcalloc(1, sizeof(*call));
	socklen_t size = sizeof(call->peer);
	int err = 0;

	call->door = door;
	call->fd = fd;
	expect_request(call);
	door->calls[door->call_count++] = call;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &call->peer, &size) < 0)
		err = fail_errno("cannot tell who is asking");
	if (!err)
		err = door->admit(call, door->calls, door->call_count);
	if (err < 0)
		call_finish(call, err);
	else
		on_bytes(call, false);
}

static void on_client(void *data, bool is_late)
{
	struct door *door = data;
	int fd = accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);

	(void)is_late;
	door->is_listening = false;
	if (fd < 0) {
		timer_start(retry_timer, RETRY_MS);
		return;
	}
	greet(door, fd);
	listen_on();
}

static int open_door(struct door *door)
{
	const char *path = door->address.sun_path;
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	door->listener = fd;
	unlink(path);
	if (fd < 0 ||
	    bind(fd, (const struct sockaddr *)&door->address, sizeof(door->address)) < 0 ||
	    listen(fd, door->backlog) < 0 || chmod(path, 0666) < 0)
		return fail_errno("cannot listen on %s", path);
	return 0;
}

int control_open(void)
{
	int err = directory_ensure(INSIDE_DIR, 0755);

	for (size_t i = 0; !err && i < ARRAY_SIZE(doors); i++)
		err = open_door(&doors[i]);
	if (err < 0)
		return err;
	retry_timer = timer_new(listen_on);
	listen_on();
	return 0;
}

void control_close(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(doors); i++)
		unlink(doors[i].address.sun_path);
}
