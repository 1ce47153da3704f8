#include "replay/blanks.h"

#include <limits.h>

static void add_state(struct dictionary *states, u32 state)
{
	dictionary_add(states, text_of_value(&state));
}

static void read_known(const struct tables *tables, struct text text, struct dictionary *states)
{
	_cleanup_(dictionary_free) struct dictionary before = *states;

	*states = (struct dictionary){ 0 };
	for (uint32_t i = 1; i <= before.count; i++)
		add_state(states, state_after_text(tables, state_numbered(&before, i), text.bytes,
						   text.size));
}

static void read_anything(const struct tables *tables, char never, struct dictionary *states)
{
	for (uint32_t i = 1; i <= states->count; i++) {
		u32 state = state_numbered(states, i), latest = state;

		for (int byte = 1; state && byte <= UCHAR_MAX; byte++) {
			u32 next = state_after_text(tables, state, &(char){ (char)byte }, 1);

			if ((char)byte != never && next != latest)
				add_state(states, latest = next);
		}
	}
}

void states_after_blanks(const struct tables *tables, u32 start, struct text text, char never,
			 struct dictionary *out)
{
	add_state(out, start);
	while (text.size) {
		const char *blank = memmem(text.bytes, text.size, BLANK, strlen(BLANK));

		read_known(tables,
			   text_take(&text, blank ? (size_t)(blank - text.bytes) : text.size), out);
		if (text_take(&text, strlen(BLANK)).size)
			read_anything(tables, never, out);
	}
}
