/* One socket, with or without TLS, that never blocks. A zeroed stream is closed. */
#pragma once

#include <event2/event.h>
#include <openssl/ssl.h>

#include "base/buffer.h"
#include "gateway/bounds.h"
#include "gateway/gateway.h"

enum ending {
	ENDING_NONE,
	ENDING_CLEAN,
	ENDING_RAGGED, /* TCP ended in good order, but TLS did not */
	ENDING_BROKEN,
};

struct stream {
	struct text input; /* its reader takes bytes off the front */
	struct buffer output;
	enum ending ending; /* of the input, after what that still holds */
	const char *fault;  /* with ENDING_BROKEN */
	bool is_leaving;    /* the peer has ended, though perhaps not all was read yet */
	bool is_deaf;	    /* output can no longer be delivered, and is dropped */
	bool is_finished;   /* the peer was told that the output has ended */
	bool is_started;    /* until then, its owner is only woken, to connect and shake hands */
	int fd;
	SSL *tls;
	struct event *event; /* NULL while it is closed */

	/* Private. */
	struct buffer received;
	u64 written;
	enum ending finish;
	bool is_blocked, was_reset;
	short watched;
	void (*wake)(void *data);
	void *data;
};

/* Takes the socket over. `wake` is called whenever something may have changed. */
void stream_open(struct stream *stream, int fd, void (*wake)(void *data), void *data);
/* Takes `tls` over. A stream that had started, with nothing left in it, must start again. */
void stream_secure(struct stream *stream, SSL *tls);
/* Returns 1 once it is done, and 0 until then. */
int stream_handshake(struct stream *stream);
void stream_start(struct stream *stream);
/* Leaves TLS, without a word to the peer. */
void stream_strip(struct stream *stream);
/* Has the kernel find out if the peer vanishes. */
void stream_keep_alive(const struct stream *stream);

/* Returns whether anything changed. */
bool stream_flush(struct stream *stream);
/* Comes before each return to the loop. */
void stream_watch(struct stream *stream);
/* Ends the output once it is flushed, cleanly or raggedly. */
void stream_finish(struct stream *stream, enum ending ending);
/* Gives back the memory of large buffers that are empty. */
void stream_rest(struct stream *stream);

/* How many bytes the socket has been given. */
u64 stream_position(const struct stream *stream);
/* Is it certain that the server closed before it got any byte after that position? */
bool stream_ended_before(const struct stream *stream, u64 position);

/* These take a closed stream too. After the second, the peer gets an error. */
void stream_close(struct stream *stream);
void stream_reset(struct stream *stream);

static inline bool stream_has_room(const struct stream *stream)
{
	return stream->output.size < STREAM_WINDOW;
}
