#include "attempt.h"

#include "base/error.h"

enum {
	BUDGET = 1 << 20,
};

void attempt_start(struct attempt *attempt, const struct scope *scope, enum deed deed, bool is_dry)
{
	const char *words[] = { "undo", is_dry ? "--dry-run" : "--yes",
				deed == DEED_REDO ? "--redo" : NULL, NULL };

	attempt->state = ATTEMPT_UNDER_WAY;
	if (scope_start_errand(scope, words, &attempt->errand) < 0) {
		transcript_say(&attempt->transcript, STYLE_DENIAL, "%s", failure());
		attempt->state = ATTEMPT_FAILED;
	}
}

static void take(void *data, const struct piece *piece)
{
	struct attempt *attempt = data;
	struct transcript *transcript =
		piece->is_complaint ? &attempt->warnings : &attempt->transcript;

	transcript_add(transcript, piece->is_complaint ? STYLE_WARNING : STYLE_PLAIN, piece);
	transcript_thin(transcript, BUDGET);
}

enum progress attempt_advance(struct attempt *attempt)
{
	enum progress progress = errand_advance(&attempt->errand, take, attempt);

	if (attempt->state != ATTEMPT_UNDER_WAY || progress != PROGRESS_DONE)
		return progress;
	transcript_join(&attempt->transcript, &attempt->warnings);
	attempt->state = attempt->errand.status ? ATTEMPT_PARTIAL : ATTEMPT_COMPLETE;
	if (errand_has_failed(&attempt->errand)) {
		attempt->state = ATTEMPT_FAILED;
		transcript_say(&attempt->transcript, STYLE_DENIAL, "`reins undo` %s.",
			       errand_ending(&attempt->errand).text);
	}
	return progress;
}

void attempt_free(struct attempt *attempt)
{
	errand_abandon(&attempt->errand);
	transcript_free(&attempt->transcript);
	transcript_free(&attempt->warnings);
	*attempt = (struct attempt){ 0 };
}
