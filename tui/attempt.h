/* One run of `reins undo`, dry or not, and what it printed. */
#pragma once

#include "scope.h"
#include "transcript.h"

enum deed {
	DEED_UNDO,
	DEED_REDO,
};

/* It starts zeroed. */
struct attempt {
	struct errand errand;
	struct transcript transcript;
	struct transcript warnings; /* until it is over: then they end the transcript */
	enum attempt_state {
		ATTEMPT_NOT_BEGUN,
		ATTEMPT_UNDER_WAY,
		ATTEMPT_COMPLETE,
		ATTEMPT_PARTIAL,
		ATTEMPT_FAILED,
	} state;
	bool has_nothing_to_do;
};

void attempt_start(struct attempt *attempt, const struct scope *scope, enum deed deed, bool is_dry);
enum progress attempt_advance(struct attempt *attempt);
/* What to show of it just now. */
const struct transcript *attempt_lines(const struct attempt *attempt);
/* Kills it, unless it is over. */
void attempt_free(struct attempt *attempt);
