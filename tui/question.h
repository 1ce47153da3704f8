/* How a question is put to a person. */
#pragma once

#include "inbox.h"
#include "sheet.h"

#define QUESTION_HINTS "a approve  A always  d reject"

struct styled_word {
	const char *word;
	enum style style;
};

/* "waiting", "approved" and so on, as of the runs that are on show. */
struct styled_word question_state(const struct kept_question *question);
struct formatted question_age(const struct event *held);
/* All that an approval lets happen. Each part has its own line, so none can pass for another. */
void explain_held_action(struct sheet *sheet, const struct event *held);
/* Why it is asked, who asks, and what became of it. */
void explain_question(struct sheet *sheet, const struct event *held, const char *chain);
