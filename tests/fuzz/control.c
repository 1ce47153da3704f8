/*
 * The input is the size of a piece, and then all that a client sends to the control socket, in such
 * pieces. Each whole request is served as it was sent or refused with a cause, nothing past a
 * request is read, and the connection always ends. The loop and the handlers are played here.
 */
#include <sys/ioctl.h>

#include "daemon/control.c" /* NOLINT(bugprone-suspicious-include): its sockets' paths are fixed */
#include "support/fuzz.h"

static struct {
	void (*callback)(void *data, bool is_late);
	void *data;
} awaited;
static struct buffer served;
static size_t sent, consumed;

void await_descriptor(int fd, unsigned seconds, void (*callback)(void *data, bool is_late),
		      void *data)
{
	(void)fd;
	if (callback == on_client)
		return;
	require(seconds && !awaited.callback);
	awaited.callback = callback;
	awaited.data = data;
}

struct watch *timer_new(watch_callback *callback)
{
	(void)callback;
	abort();
}

void timer_start(struct watch *timer, unsigned milliseconds)
{
	(void)timer, (void)milliseconds;
	abort();
}

int peer_check(const struct ucred *peer)
{
	(void)peer;
	return 0;
}

int inside_admit(struct call *call, struct call *const *calls, size_t count)
{
	(void)call, (void)calls, (void)count;
	abort();
}

void inside_serve(struct call *call)
{
	(void)call;
	abort();
}

static bool keeps_connection(const Request *request)
{
	return request->kind == REINS__INTERNAL__REQUEST__KIND__START;
}

void request_serve(struct call *call)
{
	int unread = 0;

	require(ioctl(call->fd, FIONREAD, &unread) == 0);
	consumed = sent - (size_t)unread;
	message_append_framed(&served, call->request);
	if (keeps_connection(call->request))
		call_await_equipment(call, 1);
	else
		call_finish(call, 0);
}

static void wake(void)
{
	void (*callback)(void *data, bool is_late) = take_ptr(&awaited.callback);

	if (callback)
		callback(awaited.data, false);
}

/* `answers` gets a '+' or a '-' for each response. */
static void take_responses(int fd, struct buffer *answers)
{
	Response *response;

	while (is_readable(fd) && message_read(fd, &reins__internal__response__descriptor,
					       MAX_REQUEST_SIZE, &response) == 0) {
		buffer_printf(answers, *response->error ? "-" : "+");
		message_free(response);
	}
}

static void converse(struct text input, size_t piece_size, struct buffer *answers)
{
	int ends[2];

	require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	greet(doors, ends[0]);
	for (sent = 0; awaited.callback; take_responses(ends[1], answers)) {
		struct text piece = text_take(&input, piece_size);

		if (piece.size)
			require(write_all(ends[1], piece.bytes, piece.size) == 0);
		else
			require(shutdown(ends[1], SHUT_WR) == 0);
		sent += piece.size;
		wake();
	}
	require(!doors->call_count);
	close(ends[1]);
}

/* Returns where the last request that is served ends. */
static size_t foretell(struct text input, struct buffer *requests, struct buffer *answers)
{
	size_t end = 0;

	for (uint32_t size; input.size >= sizeof(size);) {
		_cleanup_(message_freep) Request *request = NULL;

		memcpy(&size, text_take(&input, sizeof(size)).bytes, sizeof(size));
		size = ntohl(size);
		if (size <= MAX_REQUEST_SIZE && size > input.size)
			break;
		if (size <= MAX_REQUEST_SIZE)
			request = message_parse(&reins__internal__request__descriptor,
						text_take(&input, size));
		if (!request || request->n_layers || request->equipment) {
			buffer_printf(answers, "-");
			break;
		}
		buffer_printf(answers, "+");
		message_append_framed(requests, request);
		end += sizeof(size) + size;
		if (!keeps_connection(request))
			break;
	}
	return end;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(buffer_free) struct buffer answers = { 0 }, expected = { 0 }, requests = { 0 };
	struct text input = { (const char *)bytes, size };

	if (!text_take(&input, 1).size)
		return 0;
	served.size = consumed = 0;
	converse(input, 1 + bytes[0], &answers);
	require(consumed == foretell(input, &requests, &expected));
	require(text_equal(buffer_text(&served), buffer_text(&requests)));
	require(text_equal(buffer_text(&answers), buffer_text(&expected)));
	return 0;
}
