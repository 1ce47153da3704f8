#include "gateway/sieve.h"

#include <sys/param.h>

#include "gateway/values.h"

static void pass_clean(struct sieve *sieve, struct text text, struct buffer *out)
{
	sieve->replaced -= text_take(&text, sieve->replaced).size;
	buffer_add(out, text);
}

static void replace(struct sieve *sieve, struct sighting sighting, struct buffer *out)
{
	size_t size;

	if (sighting.size <= sieve->replaced)
		return;
	size = sieve->is_fitted ? sighting.size - sieve->replaced : sighting.stand_in.size;
	sieve->replaced = sighting.size;
	memcpy(memset(buffer_reserve(out, size), '-', size), sighting.stand_in.bytes,
	       MIN(size, sighting.stand_in.size));
	buffer_commit(out, size);
}

void sieve_pass(struct sieve *sieve, struct text piece, bool is_last, struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer joined = sieve->held;
	size_t pending;

	sieve->held = (struct buffer){ 0 };
	if (joined.size) {
		buffer_add(&joined, piece);
		piece = buffer_text(&joined);
	}
	pending = is_last ? 0 : values_pending(piece);
	while (piece.size > pending) {
		struct sighting sighting = values_find(piece);

		pass_clean(sieve, text_take(&piece, MIN(sighting.start, piece.size - pending)),
			   out);
		if (piece.size == pending)
			break;
		replace(sieve, sighting, out);
		/* Another may begin within it, and would else lose only its start. */
		pass_clean(sieve, text_take(&piece, 1), out);
	}
	if (piece.size)
		buffer_add(&sieve->held, piece);
}

void sieve_free(struct sieve *sieve)
{
	buffer_wipe(&sieve->held);
}
