/* As in bpf/tally.c, a limit of N is a ring of N slots, each taken for one period. */
#include "replay/windows.h"

#include "base/clock.h"

struct window {
	const struct table_rule *rule;
	uint64_t turn;
	uint64_t *busy_until; /* the last millisecond of each slot */
};

/* The matcher passes on no argument of ours. */
static _Thread_local struct windows *consulted;
static _Thread_local uint64_t consulted_time;

static struct window *window_of(const struct windows *windows, u32 key)
{
	for (size_t i = 0; i < windows->count; i++)
		if (windows->list[i].rule->key == key)
			return &windows->list[i];
	return NULL;
}

static bool has_room(const struct table_rule *rule)
{
	const struct window *window = window_of(consulted, rule->key);

	if (window)
		return window->turn < window->rule->limit ||
		       window->busy_until[window->turn % window->rule->limit] <
			       consulted_time / NS_PER_MS;
	array_push(consulted->list, consulted->count,
		   (struct window){ rule, 0, xcalloc(rule->limit, sizeof(uint64_t)) });
	return true;
}

void windows_consult(struct windows *windows, uint64_t time, struct situation *situation)
{
	consulted = windows;
	consulted_time = time;
	situation->has_room = has_room;
}

void windows_count(struct windows *windows, const struct tallies *tallies, uint64_t time)
{
	for (u32 i = 0; i < tallies->count; i++) {
		struct window *window = window_of(windows, tallies->taken[i].key);

		window->busy_until[window->turn++ % window->rule->limit] =
			time / NS_PER_MS +
			period_seconds(window->rule->period) * (NS_PER_SECOND / NS_PER_MS);
	}
}

void windows_free(struct windows *windows)
{
	for (size_t i = 0; i < windows->count; i++)
		free(windows->list[i].busy_until);
	free(windows->list);
	*windows = (struct windows){ 0 };
}
