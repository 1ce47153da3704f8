/* Scrubs plain bytes that come in pieces. */
#pragma once

#include "base/buffer.h"

/* Set the first field, and zero the rest. */
struct sieve {
	bool is_fitted;	    /* as SCRUB_FITTED */
	struct buffer held; /* it may begin a value */
	size_t replaced;    /* so many bytes at its start are of a value that is dealt with */
};

/* After the last piece nothing is held, and another text may follow. */
void sieve_pass(struct sieve *sieve, struct text piece, bool is_last, struct buffer *out);
void sieve_free(struct sieve *sieve);

/* How many bytes are still to come out for the pieces so far, if it is fitted. */
static inline size_t sieve_owes(const struct sieve *sieve)
{
	return sieve->held.size - sieve->replaced;
}
