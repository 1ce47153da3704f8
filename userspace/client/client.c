#include "client/client.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/message.h"
#include "base/places.h"

enum {
	/* A daemon that has just started answers once the kernel has verified its programs. */
	ANSWER_SECONDS = 120,
	FLUSH_SECONDS = 15,
	GLANCE_SECONDS = 2, /* for a caller that probably has no need of the daemon */
};

static bool is_inside;

bool caller_is_root(void)
{
	struct stat proc; /* it belongs to the host's root */

	return geteuid() == 0 && (stat("/proc", &proc) < 0 || proc.st_uid == 0);
}

static int connect_control(int fd, time_t patience)
{
	static const struct sockaddr_un control = { AF_UNIX, CONTROL_SOCKET },
					inside = { AF_UNIX, INSIDE_SOCKET };
	const struct sockaddr_un address = is_inside ? inside : control;
	const struct timeval timeout = { .tv_sec = patience };

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0)
		return fail_errno("cannot make a socket");
	if (TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&address, sizeof(address))) ==
	    0)
		return 0;
	if (is_inside)
		return fail_errno("cannot reach the daemon at " INSIDE_SOCKET);
	if (errno == ENOENT || errno == ECONNREFUSED)
		return fail(-ECONNREFUSED,
			    "no daemon is running; start `reinsd`, or an agent with `reins run`, "
			    "as root");
	/* The socket is open to all, so it is the guard that refuses. */
	if (errno == EACCES)
		return fail(-EACCES, INSIDE_A_RUN);
	return fail_errno("cannot connect to " CONTROL_SOCKET);
}

/* A daemon that refuses its peer answers without reading, so a failed send is no error yet. */
static void send_request(int fd, struct text bytes)
{
	while (bytes.size) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(fd, bytes.bytes, bytes.size, MSG_NOSIGNAL));

		if (sent < 0)
			return;
		bytes = (struct text){ bytes.bytes + sent, bytes.size - (size_t)sent };
	}
}

static int receive_response(int fd, Response **out)
{
	int err = message_read(fd, &reins__internal__response__descriptor, MAX_MESSAGE_SIZE, out);

	if (err == -EAGAIN)
		return fail(-ETIMEDOUT, "the daemon does not answer; is it stopped?");
	if (err == -EBADMSG || err == -EMSGSIZE)
		return fail(-EBADMSG, "the daemon's answer is malformed; restart it");
	return err < 0 ? fail(-ECONNRESET, "the daemon went away before it answered; try again")
		       : 0;
}

static int write_request(struct buffer *out, const Request *request)
{
	Request head = *request, tail = REINS__INTERNAL__REQUEST__INIT;

	head.n_layers = 0;
	head.equipment = NULL;
	tail.equipment = request->equipment;
	tail.layers = request->layers;
	tail.n_layers = request->n_layers;
	message_append_framed(out, &head);
	if (tail.n_layers || tail.equipment)
		message_append_framed(out, &tail);
	if (tail.equipment && out->size > MAX_EQUIPMENT_SIZE)
		return fail(-E2BIG,
			    "your environment and the certificates that you trust take more than "
			    "%d MB; unset some variables",
			    MAX_EQUIPMENT_SIZE >> 20);
	if (out->size > MAX_MESSAGE_SIZE)
		return fail(-E2BIG, "the policies take more than %d MB; use fewer patterns",
			    MAX_MESSAGE_SIZE >> 20);
	return 0;
}

static int send_within(const Request *request, time_t patience)
{
	_cleanup_(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	int err = write_request(&bytes, request);

	if (!err)
		err = connect_control(fd, patience);
	if (err < 0)
		return err;
	send_request(fd, buffer_text(&bytes));
	return take_fd(&fd);
}

int client_send(const Request *request)
{
	bool is_flush = request->kind == REINS__INTERNAL__REQUEST__KIND__FLUSH;

	return send_within(request, is_flush ? FLUSH_SECONDS : ANSWER_SECONDS);
}

int client_send_more(int fd, const Request *request)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	int err = write_request(&bytes, request);

	if (!err)
		send_request(fd, buffer_text(&bytes));
	return err;
}

int client_receive(int fd, Response **out)
{
	_cleanup_(message_freep) Response *response = NULL;
	int err = receive_response(fd, &response);

	if (err < 0)
		return err;
	if (*response->error)
		return fail(-EREMOTE, "%s", response->error);
	for (size_t i = 0; i < response->n_warnings; i++)
		say("warning: %s", response->warnings[i]);
	if (out)
		*out = take_ptr(&response);
	return 0;
}

int client_open(const Request *request, Response **out)
{
	_cleanup_(closep) int fd = client_send(request);
	int err = fd < 0 ? fd : client_receive(fd, out);

	return err < 0 ? err : take_fd(&fd);
}

int client_call(const Request *request, Response **out)
{
	_cleanup_(closep) int fd = client_open(request, out);

	return fd < 0 ? fd : 0;
}

void client_turn_inside(void)
{
	is_inside = true;
}

int client_find_own_run(bool is_sure)
{
	_cleanup_(message_freep) Response *response = NULL;
	_cleanup_(closep) int fd = -1;

	is_inside = true;
	fd = send_within(&REQUEST(CATALOG), is_sure ? FLUSH_SECONDS : GLANCE_SECONDS);
	if (fd >= 0 && receive_response(fd, &response) == 0)
		is_inside = strcmp(response->error, OUTSIDE_ANY_RUN) != 0;
	else if (is_sure)
		return fail(-ECONNREFUSED, "inside a run, only the daemon can tell: %s", failure());
	else
		is_inside = false;
	return is_inside;
}

int client_open_events(const Selection *selection)
{
	return client_send(&REQUEST(EVENTS, .selection = (Selection *)selection));
}

static int ask_for_runs(uint32_t id, struct catalog *out)
{
	_cleanup_(message_freep) Response *response = NULL;
	int err = client_call(&REQUEST(CATALOG, .id = id), &response);

	if (err < 0)
		return err;
	*out = (struct catalog){ .runs = take_ptr(&response->catalog),
				 .count = response->n_catalog };
	response->n_catalog = 0;
	return 0;
}

int client_load_catalog(const char *state_dir, struct catalog *out)
{
	return state_dir ? catalog_load(state_dir, out) : ask_for_runs(0, out);
}

int client_get_run(const char *state_dir, uint32_t id, RunInfo **out)
{
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	int err = state_dir ? catalog_get(state_dir, id, out) : ask_for_runs(id, &catalog);

	if (err < 0 || state_dir)
		return err;
	if (!catalog.count)
		return fail(-ENOENT, "no run has the id %08x; see `reins ps --all`", id);
	*out = catalog.runs[--catalog.count];
	return 0;
}

void client_flush_if_running(void)
{
	int err = client_call(&REQUEST(FLUSH), NULL);

	if (err < 0 && err != -ECONNREFUSED && err != -EACCES)
		say("the latest events may be missing: %s", failure());
}
