#include "gateway/detour.h"

#include "gateway/gate.h"
#include "gateway/link.h"
#include "policy/network.h"

enum {
	MAX_OTHERS_OF_A_FAMILY = 2,
};

/* The last stop is the first destination again, which then gets all the time that is left. */
struct detour {
	struct connection *connection;
	char *name;
	u64 note; /* while the daemon is asked */
	struct address stops[2 * MAX_OTHERS_OF_A_FAMILY + 1];
	size_t count, next;
};

static void add_others(struct detour *detour, const char *list, bool is_ipv4)
{
	const struct origin *origin = &detour->connection->origin;
	_cleanup_(freep) char *words = xstrdup(list);
	size_t room = detour->count + MAX_OTHERS_OF_A_FAMILY;
	struct address other;

	for (char *rest = words, *word; detour->count < room && (word = strsep(&rest, " "));)
		if (address_parse(word, &other) && address_is_ipv4(&other) == is_ipv4 &&
		    !address_equal(&other, &origin->destination.address) &&
		    gate_is_alike(origin, &other, detour->name))
			detour->stops[detour->count++] = other;
}

static void plan(struct detour *detour, const char *list)
{
	const struct address *first = &detour->connection->origin.destination.address;

	add_others(detour, list, !address_is_ipv4(first));
	add_others(detour, list, address_is_ipv4(first));
	detour->stops[detour->count++] = *first;
}

static void on_addresses(void *data, const struct reply *reply)
{
	struct detour *detour = data;

	detour->note = 0;
	plan(detour, reply->remark);
	detour->connection->origin.destination.address = detour->stops[detour->next++];
	connection_wake(detour->connection);
}

bool detour_is_possible(const struct connection *connection, const char *name)
{
	const struct detour *detour = connection->detour;

	return detour ? detour->next < detour->count : *name != 0;
}

bool detour_is_pending(const struct connection *connection)
{
	return connection->detour && connection->detour->note;
}

void detour_take(struct connection *connection, const char *name)
{
	struct detour *detour = connection->detour;

	if (!detour) {
		detour = connection->detour = xcalloc(1, sizeof(*detour));
		*detour = (struct detour){ .connection = connection, .name = xstrdup(name) };
		if (!gate_is_listed_name(&connection->origin, name)) {
			detour->note = link_ask(NOTE_LOOKUP, text_of(name), on_addresses, detour);
			return;
		}
		/* A secret in plain HTTP must stay on this host. */
		plan(detour, "127.0.0.1 ::1");
	}
	connection->origin.destination.address = detour->stops[detour->next++];
}

void detour_free(struct detour *detour)
{
	if (!detour)
		return;
	if (detour->note)
		link_withdraw(detour->note);
	free(detour->name);
	free(detour);
}
