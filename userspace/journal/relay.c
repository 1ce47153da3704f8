#include "journal/relay.h"

#include <sys/socket.h>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "journal/decoder.h"

typedef Reins__Internal__Parcel Parcel;

enum {
	MAX_PARCEL_SIZE = 64 << 20,
};

struct relay {
	int fd;
	bool accepted; /* the Response has come */
	Parcel *parcel;
	size_t taken; /* of its events */
	bool told_damage, told_end, asked_for_more;
	struct decoder *decoder;
	struct event event;
};

struct relay *relay_new(int fd)
{
	struct relay *relay = xcalloc(1, sizeof(*relay));

	relay->fd = fd;
	relay->decoder = decoder_new();
	return relay;
}

void relay_free(struct relay *relay)
{
	close(relay->fd);
	decoder_free(relay->decoder);
	message_free(relay->parcel);
	free(relay);
}

static int fail_to_understand(void)
{
	return fail(-EPROTO, "the daemon sent events that make no sense; restart it");
}

static int read_message(const struct relay *relay, const ProtobufCMessageDescriptor *type,
			void *out)
{
	int err = message_read(relay->fd, type, MAX_PARCEL_SIZE, out);

	if (err == -EAGAIN)
		return fail(-ETIMEDOUT, "the daemon does not answer; is it stopped?");
	return err < 0 ? fail(-ECONNRESET, "the daemon stopped sending events; try again") : 0;
}

static int receive_response(struct relay *relay)
{
	_cleanup_(message_freep) Reins__Internal__Response *response = NULL;
	int err = read_message(relay, &reins__internal__response__descriptor, &response);
	const struct timeval forever = { 0 };

	if (err < 0)
		return err;
	if (*response->error)
		return fail(-EREMOTE, "%s", response->error);
	if (setsockopt(relay->fd, SOL_SOCKET, SO_RCVTIMEO, &forever, sizeof(forever)) < 0)
		return fail_errno("cannot wait for events");
	relay->accepted = true;
	return 0;
}

static int receive(struct relay *relay)
{
	const struct frame *frame;
	Parcel *parcel;
	int err;

	if (!relay->accepted)
		return receive_response(relay);
	err = read_message(relay, &reins__internal__parcel__descriptor, &parcel);
	if (err < 0)
		return err;
	message_free(relay->parcel);
	relay->parcel = parcel;
	relay->taken = 0;
	relay->told_damage = relay->told_end = relay->asked_for_more = false;
	frame = (const struct frame *)parcel->frame.data;
	if (parcel->n_seqs &&
	    (parcel->frame.len < sizeof(*frame) || parcel->frame.len != frame_length(frame) ||
	     decoder_load(relay->decoder, frame) < 0))
		return fail_to_understand();
	return 0;
}

static int next(struct relay *relay, const struct event **event, bool may_wait)
{
	const Parcel *parcel;

	while (!(parcel = relay->parcel) || relay->taken == parcel->n_seqs) {
		int err;

		if (parcel && *parcel->damage && !relay->told_damage) {
			relay->told_damage = true;
			return fail(-EBADMSG, "%s", parcel->damage);
		}
		if (parcel && *parcel->error)
			return fail(-EREMOTE, "%s", parcel->error);
		if (parcel && parcel->at_end)
			return 0;
		err = may_wait || is_readable(relay->fd) ? receive(relay) : -EAGAIN;
		if (err < 0)
			return err;
	}
	if (decoder_next(relay->decoder, event) <= 0)
		return fail_to_understand();
	relay->event = **event;
	relay->event.seq = parcel->seqs[relay->taken++];
	*event = &relay->event;
	return 1;
}

int relay_next(struct relay *relay, const struct event **event)
{
	return next(relay, event, true);
}

static void ask_for_more(struct relay *relay)
{
	if (!relay->asked_for_more)
		(void)send(relay->fd, "", 1, MSG_NOSIGNAL); /* a failure shows in the answer */
	relay->asked_for_more = true;
}

int relay_poll(struct relay *relay, const struct event **event)
{
	int result = 0;

	if (relay->told_end) {
		ask_for_more(relay);
		result = is_readable(relay->fd) ? receive(relay) : 0;
	}
	if (!result)
		result = next(relay, event, false);
	relay->told_end = !result;
	return result;
}

uint64_t relay_missed(const struct relay *relay)
{
	return relay->parcel ? relay->parcel->missed : 0;
}

int relay_wait(struct relay *relay)
{
	ask_for_more(relay);
	return receive(relay);
}
