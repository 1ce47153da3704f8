/* Scrubs plain bytes that come in pieces. */
#pragma once

#include "base/buffer.h"

/* Set the first field, and zero the rest. */
struct sieve {
	bool is_fitted;	    /* as SCRUB_FITTED */
	struct buffer held; /* it may begin a value */
};

/* After the last piece nothing is held, and another text may follow. */
void sieve_pass(struct sieve *sieve, struct text piece, bool is_last, struct buffer *out);
void sieve_free(struct sieve *sieve);
