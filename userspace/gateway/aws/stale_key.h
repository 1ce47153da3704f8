/* Whether an error of AWS says that the key is no longer good. Most services send no 401 for that.
 */
#pragma once

#include "gateway/body.h"

enum staleness {
	STALE_NOT,
	STALE_KEY,
	STALE_UNTOLD, /* ask again, with more input */
};

/* `input` is what has come after the head. Nothing is taken from it. */
enum staleness staleness_of(const struct head *response, struct text method, struct text input);
