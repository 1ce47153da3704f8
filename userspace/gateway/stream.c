#include "gateway/stream.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.h"

enum {
	RESTING_CAPACITY = 4096,
	KEEP_ALIVE_SECONDS = 60,
	KEEP_ALIVE_INTERVAL = 15,
};

/* Reading into this first keeps each stream's own buffer as small as its messages. */
static char scratch[STREAM_WINDOW];

static void set_option(const struct stream *stream, int level, int name, int value)
{
	(void)setsockopt(stream->fd, level, name, &value, sizeof(value));
}

/* SSL_get_error() needs an empty queue, and to clear one is slow even then. */
static void forget_errors(void)
{
	if (ERR_peek_error())
		ERR_clear_error();
	errno = 0;
}

static const char *tls_fault(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_error());

	if (reason)
		return reason;
	return errno ? strerror(errno) : "the connection was closed";
}

static bool must_wait(int tls_error)
{
	return tls_error == SSL_ERROR_WANT_READ || tls_error == SSL_ERROR_WANT_WRITE;
}

static void end_input(struct stream *stream, enum ending ending, const char *fault)
{
	/* The kernel reports a reset once. If a write got that, reading seems to end well. */
	if (ending != ENDING_BROKEN && stream->was_reset) {
		ending = ENDING_BROKEN;
		fault = strerror(ECONNRESET);
	}
	stream->ending = ending;
	stream->fault = fault;
	stream->is_leaving = true;
}

static void receive_plain(struct stream *stream)
{
	ssize_t size = read(stream->fd, scratch, sizeof(scratch));

	if (size > 0)
		buffer_append(&stream->received, scratch, (size_t)size);
	else if (size == 0)
		end_input(stream, ENDING_CLEAN, NULL);
	else if (errno != EAGAIN && errno != EINTR)
		end_input(stream, ENDING_BROKEN, strerror(errno));
}

/* It leaves no whole record within OpenSSL, where it would wake nobody. */
static void receive_tls(struct stream *stream)
{
	int size, error;

	forget_errors();
	while ((size = SSL_read(stream->tls, scratch, sizeof(scratch))) > 0) {
		bool may_be_more = size == SSL3_RT_MAX_PLAIN_LENGTH;

		buffer_append(&stream->received, scratch, (size_t)size);
		if (!SSL_has_pending(stream->tls) && !may_be_more)
			return;
		/* Without reading ahead, OpenSSL soon has nothing pending. */
		if (stream->received.size >= STREAM_WINDOW) {
			if (!SSL_has_pending(stream->tls))
				return;
			SSL_set_read_ahead(stream->tls, 0);
		}
	}
	error = SSL_get_error(stream->tls, size);
	if (error == SSL_ERROR_ZERO_RETURN)
		end_input(stream, BIO_eof(SSL_get_rbio(stream->tls)) ? ENDING_RAGGED : ENDING_CLEAN,
			  NULL);
	else if (!must_wait(error))
		end_input(stream, ENDING_BROKEN, tls_fault());
}

static void receive(struct stream *stream)
{
	struct buffer *received = &stream->received;

	if (stream->input.size && stream->input.bytes != received->bytes)
		memmove(received->bytes, stream->input.bytes, stream->input.size);
	received->size = stream->input.size;
	if (stream->tls) {
		SSL_set_read_ahead(stream->tls, 1);
		receive_tls(stream);
	} else {
		receive_plain(stream);
	}
	stream->input = buffer_text(received);
}

static bool wants_input(const struct stream *stream)
{
	return stream->is_started && !stream->ending && stream->input.size < STREAM_WINDOW;
}

static void look_for_end(struct stream *stream)
{
	struct pollfd state = { .fd = stream->fd, .events = POLLRDHUP };

	if (poll(&state, 1, 0) <= 0)
		return;
	stream->is_leaving = true;
	if (state.revents & POLLERR)
		stream->is_deaf = true;
}

static void on_event(evutil_socket_t fd, short what, void *data)
{
	struct stream *stream = data;

	(void)fd;
	if (what & EV_WRITE)
		stream->is_blocked = false;
	if (!wants_input(stream))
		look_for_end(stream);
	else if (what & EV_READ)
		receive(stream);
	stream->wake(stream->data);
}

void stream_open(struct stream *stream, int fd, void (*wake)(void *data), void *data)
{
	*stream = (struct stream){ .fd = fd, .wake = wake, .data = data };
	stream->event = xchecked(event_new(gateway.loop, fd, 0, on_event, stream));
	set_option(stream, IPPROTO_TCP, TCP_NODELAY, 1);
}

void stream_secure(struct stream *stream, SSL *tls)
{
	BIO *socket = xchecked(BIO_new_socket(stream->fd, BIO_NOCLOSE));

	stream->tls = tls;
	stream->is_started = false;
	SSL_set_bio(tls, socket, socket);
	SSL_set_min_proto_version(tls, TLS1_2_VERSION);
	SSL_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_set_mode(tls, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE |
				  SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
}

int stream_handshake(struct stream *stream)
{
	int result, error;

	forget_errors();
	result = SSL_do_handshake(stream->tls);
	if (result == 1)
		return 1;
	error = SSL_get_error(stream->tls, result);
	if (must_wait(error) || error == SSL_ERROR_WANT_CLIENT_HELLO_CB)
		return 0;
	return fail(-EPROTO, "%s", tls_fault());
}

void stream_start(struct stream *stream)
{
	stream->is_started = true;
}

void stream_strip(struct stream *stream)
{
	SSL_free(take_ptr(&stream->tls));
}

void stream_keep_alive(const struct stream *stream)
{
	set_option(stream, IPPROTO_TCP, TCP_KEEPIDLE, KEEP_ALIVE_SECONDS);
	set_option(stream, IPPROTO_TCP, TCP_KEEPINTVL, KEEP_ALIVE_INTERVAL);
	set_option(stream, SOL_SOCKET, SO_KEEPALIVE, 1);
}

static void note_failed_write(struct stream *stream, bool is_for_now)
{
	stream->is_blocked = is_for_now;
	stream->is_deaf = !is_for_now;
	stream->was_reset = errno == ECONNRESET;
}

static size_t send_some(struct stream *stream, const char *bytes, size_t size)
{
	ssize_t sent;

	if (stream->tls) {
		forget_errors();
		sent = SSL_write(stream->tls, bytes, (int)size);
		if (sent <= 0)
			note_failed_write(stream, must_wait(SSL_get_error(stream->tls, (int)sent)));
	} else {
		sent = write(stream->fd, bytes, size);
		if (sent < 0)
			note_failed_write(stream, errno == EAGAIN);
		else
			stream->written += (size_t)sent;
	}
	return sent > 0 ? (size_t)sent : 0;
}

static bool send_end(struct stream *stream)
{
	if (stream->tls && stream->finish == ENDING_CLEAN && !stream->is_deaf) {
		int result;

		forget_errors();
		result = SSL_shutdown(stream->tls);
		if (result < 0)
			note_failed_write(stream, must_wait(SSL_get_error(stream->tls, result)));
		if (stream->is_blocked)
			return false;
	}
	(void)shutdown(stream->fd, SHUT_WR);
	stream->is_finished = true;
	return true;
}

bool stream_flush(struct stream *stream)
{
	struct buffer *output = &stream->output;
	size_t sent = 0;

	while (sent < output->size && !stream->is_blocked && !stream->is_deaf)
		sent += send_some(stream, output->bytes + sent, output->size - sent);
	if (stream->is_deaf)
		sent = output->size;
	if (sent) {
		output->size -= sent;
		memmove(output->bytes, output->bytes + sent, output->size);
		return true;
	}
	return stream->finish && !stream->is_finished && !output->size && send_end(stream);
}

/*
 * While it reads, it is woken by level, which needs no read that fails and no epoll_ctl() for each
 * message. Otherwise it is woken by edge, and so still learns of the peer's end.
 */
void stream_watch(struct stream *stream)
{
	short wanted = EV_READ | EV_PERSIST;

	if (!wants_input(stream))
		wanted |= EV_WRITE | EV_CLOSED | EV_ET;
	else if (stream->is_blocked)
		wanted |= EV_WRITE;
	if (!stream->event || wanted == stream->watched)
		return;
	stream->watched = wanted;
	event_del(stream->event);
	event_assign(stream->event, gateway.loop, stream->fd, wanted, on_event, stream);
	if (event_add(stream->event, NULL) < 0)
		xchecked(NULL); /* the kernel has no memory for it */
}

void stream_finish(struct stream *stream, enum ending ending)
{
	if (!stream->finish)
		stream->finish = ending;
}

void stream_rest(struct stream *stream)
{
	if (!stream->input.size && stream->received.capacity > RESTING_CAPACITY) {
		buffer_free(&stream->received);
		stream->input = (struct text){ 0 };
	}
	if (!stream->output.size && stream->output.capacity > RESTING_CAPACITY)
		buffer_free(&stream->output);
}

u64 stream_position(const struct stream *stream)
{
	return stream->tls ? BIO_number_written(SSL_get_wbio(stream->tls)) : stream->written;
}

/* A FIN acknowledges all that came before it. A reset acknowledges nothing, so proves nothing. */
bool stream_ended_before(const struct stream *stream, u64 position)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	if (stream->ending != ENDING_CLEAN && stream->ending != ENDING_RAGGED)
		return false;
	/* Our SYN counts as a byte. */
	return getsockopt(stream->fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
	       info.tcpi_bytes_acked <= position + 1;
}

void stream_close(struct stream *stream)
{
	if (!stream->event)
		return;
	event_free(stream->event);
	SSL_free(stream->tls);
	close(stream->fd);
	buffer_free(&stream->received);
	buffer_free(&stream->output);
	*stream = (struct stream){ 0 };
}

void stream_reset(struct stream *stream)
{
	struct linger at_once = { .l_onoff = 1 };

	if (stream->event)
		(void)setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	stream_close(stream);
}
