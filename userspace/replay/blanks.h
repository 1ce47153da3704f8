/* Where an automaton can get to on a text in which the journal has masked some values. */
#pragma once

#include "journal/dictionary.h"
#include "policy/policy.h"

#define BLANK "***"

static inline bool text_has_blank(struct text text)
{
	return text_has(text, BLANK);
}

/* Fills the zeroed `out` with states, the dead one too. No blank stands for the byte `never`. */
void states_after_blanks(const struct tables *tables, u32 start, struct text text, char never,
			 struct dictionary *out);

/* `number` is from 1 to the count. */
static inline u32 state_numbered(const struct dictionary *states, uint32_t number)
{
	u32 state;

	memcpy(&state, dictionary_text(states, number).bytes, sizeof(state));
	return state;
}
