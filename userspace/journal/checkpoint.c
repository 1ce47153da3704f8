#include "journal/checkpoint.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "journal/cursor.h"
#include "journal/hex.h"

enum {
	NS_PER_MILLISECOND = 1000000,
};

static char *signed_text(const struct checkpoint *checkpoint)
{
	return xasprintf("reins checkpoint 1\n%s\n%" PRIu64 "\n%" PRIu64 "\n%s\n%" PRIu64 "\n",
			 checkpoint->signer, checkpoint->seq, checkpoint->time,
			 hex_of(checkpoint->chain).text, checkpoint->oldest);
}

int checkpoint_sign(struct checkpoint *checkpoint, EVP_PKEY *key)
{
	_cleanup_(freep) char *text = NULL;

	checkpoint->time = clock_ns(CLOCK_REALTIME) / NS_PER_MILLISECOND * NS_PER_MILLISECOND;
	text = signed_text(checkpoint);
	return signature_make(key, text_of(text), &checkpoint->signature);
}

bool checkpoint_parse(const struct event *event, struct checkpoint *out)
{
	*out = (struct checkpoint){ .seq = event->seq,
				    .time = event->time,
				    .oldest = event->oldest };
	if (event->signer.size != sizeof(out->signer) - 1)
		return false;
	memcpy(out->signer, event->signer.bytes, event->signer.size);
	return is_host_id(out->signer) &&
	       hex_decode(out->chain, sizeof(out->chain), event->chain) &&
	       signature_parse(event->key, event->signature, &out->signature);
}

bool checkpoint_is_genuine(const struct checkpoint *checkpoint)
{
	_cleanup_(freep) char *text = signed_text(checkpoint);

	return signature_is_right(&checkpoint->signature, text_of(text));
}

bool checkpoint_find_last(const char *state_dir, uint64_t from, struct checkpoint *out)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	const struct event *event;
	struct checkpoint found;
	bool is_found = false;

	if (cursor_open(state_dir, from, &cursor) < 0)
		return false;
	for (int got; (got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG;) {
		if (got > 0 && event->op == REINS__V1__OP__OP_CHECKPOINT &&
		    checkpoint_parse(event, &found)) {
			*out = found;
			is_found = true;
		}
	}
	return is_found;
}
