#include "daemon/addresses.h"

#include "base/buffer.h"

enum {
	KEPT = 256,
};

struct addresses {
	size_t count; /* of all that were ever added */
	struct known_address {
		char *name;
		struct formatted address;
	} ring[KEPT];
};

static bool has(const struct addresses *known, struct text name, const char *address)
{
	for (size_t i = 0; i < KEPT && known->ring[i].name; i++)
		if (text_equal(text_of(known->ring[i].name), name) &&
		    strcmp(known->ring[i].address.text, address) == 0)
			return true;
	return false;
}

void addresses_add(struct addresses **known, const struct event *answer)
{
	struct text rest = answer->addrs;
	struct formatted address;

	if (!*known)
		*known = xcalloc(1, sizeof(**known));
	while (addrs_next(&rest, &address)) {
		struct known_address *oldest = &(*known)->ring[(*known)->count % KEPT];

		if (has(*known, answer->host, address.text))
			continue;
		free(oldest->name);
		*oldest = (struct known_address){ text_to_string(answer->host), address };
		(*known)->count++;
	}
}

void addresses_list(const struct addresses *known, struct text name, char *out, size_t size)
{
	size_t used = 0;

	*out = 0;
	for (size_t age = 1; known && age <= KEPT && age <= known->count; age++) {
		const struct known_address *one = &known->ring[(known->count - age) % KEPT];

		if (text_equal(text_of(one->name), name) &&
		    used + strlen(one->address.text) + 1 < size)
			used += (size_t)snprintf(out + used, size - used, "%s ", one->address.text);
	}
}

void addresses_free(struct addresses *known)
{
	for (size_t i = 0; known && i < KEPT; i++)
		free(known->ring[i].name);
	free(known);
}
