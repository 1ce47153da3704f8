/* One node of the tree. Only places*.c include this. */
#pragma once

#include "learn/places.h"

enum {
	MAY_READ = 1 << RIGHT_READ,
	MAY_WRITE = 1 << RIGHT_WRITE,
	MAY_EXEC = 1 << RIGHT_EXEC,
	MAY_CONNECT = 1 << RIGHT_CONNECT,
	MAY_LISTEN = 1 << RIGHT_LISTEN,
	MAY_CHANGE = MAY_READ | MAY_WRITE,
	MAY_ALL = MAY_CHANGE | MAY_EXEC | MAY_CONNECT | MAY_LISTEN,
};

enum company {
	COMPANY_OWN,	   /* what is in it belongs together */
	COMPANY_TEMPORARY, /* as /tmp */
	COMPANY_SHARED,	   /* it is never opened */
};

struct place {
	uint32_t parent, child, sibling; /* numbers, or 0 */
	enum company company;
	/* Sets of rights. */
	uint8_t whole; /* granted on it and all beneath it */
	uint8_t alone; /* granted on it alone, since it may be a folder */
	uint8_t used;  /* granted somewhere at or beneath it */
	uint8_t unit;  /* granted whole at their first use beneath it */
	/* For reading and for writing: how many of its entries have a grant, and how many `used`.
	 */
	uint8_t granted_entries[2], used_entries[2];
	bool is_made; /* by the run */
	bool is_file;
	bool is_link;
	bool is_copy; /* its pattern is a stem and a `*` */
};

static inline struct place *place_numbered(const struct places *places, uint32_t number)
{
	return &places->list[number - 1];
}

/* "", "~" or "." for a root. */
static inline struct text place_name(const struct places *places, uint32_t number)
{
	struct text key = dictionary_text(&places->keys, number);

	(void)text_take(&key, sizeof(number));
	return key;
}
