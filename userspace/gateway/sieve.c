#include "gateway/sieve.h"

#include "gateway/values.h"

static void add_fitted(struct text text, size_t size, struct buffer *out)
{
	char *room = buffer_reserve(out, size);

	memset(room, '-', size);
	memcpy(room, text.bytes, text.size < size ? text.size : size);
	buffer_commit(out, size);
}

void sieve_pass(struct sieve *sieve, struct text piece, bool is_last, struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer joined = sieve->held;

	sieve->held = (struct buffer){ 0 };
	if (joined.size) {
		buffer_add(&joined, piece);
		piece = buffer_text(&joined);
	}
	while (piece.size) {
		struct sighting sighting = values_find(piece, is_last);

		buffer_add(out, text_take(&piece, sighting.start));
		if (!sighting.size)
			break;
		text_take(&piece, sighting.size);
		if (sieve->is_fitted)
			add_fitted(sighting.stand_in, sighting.size, out);
		else
			buffer_add(out, sighting.stand_in);
	}
	if (piece.size)
		buffer_add(&sieve->held, piece);
}

void sieve_free(struct sieve *sieve)
{
	buffer_wipe(&sieve->held);
}
