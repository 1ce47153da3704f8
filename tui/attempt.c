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
	/* What an agent has named is always indented. */
	bool is_heading = !piece->is_complaint && !piece->is_continuation &&
			  !text_starts_with(piece->text, " ");
	enum style style = is_heading ? STYLE_STRONG : STYLE_PLAIN;

	attempt->has_nothing_to_do |= is_heading && text_starts_with(piece->text, "Nothing ");
	transcript_add(transcript, piece->is_complaint ? STYLE_WARNING : style, piece);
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

const struct transcript *attempt_lines(const struct attempt *attempt)
{
	/* A warning may tell what it is waiting for. */
	return attempt->warnings.count ? &attempt->warnings : &attempt->transcript;
}

void attempt_free(struct attempt *attempt)
{
	errand_abandon(&attempt->errand);
	transcript_free(&attempt->transcript);
	transcript_free(&attempt->warnings);
	*attempt = (struct attempt){ 0 };
}
