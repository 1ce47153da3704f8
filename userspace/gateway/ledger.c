#include "gateway/ledger.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"

static struct ledger own, *ledger = &own;

int ledger_open(int fd)
{
	struct ledger *kept = mmap(NULL, sizeof(*kept), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (kept == MAP_FAILED)
		return fail_errno("cannot map the counts of the run's limits");
	if (kept->head.version != LEDGER_VERSION)
		return fail(-EPROTO, "another version of reins counts this run's limits; start a "
				     "new run");
	ledger = kept;
	return 0;
}

void ledger_note_request(void)
{
	ledger->head.noted++;
}

/* NULL if the ledger is full. A rule's key covers its limit, so the ring keeps its size. */
static struct window *window_of(const struct table_rule *rule)
{
	for (u32 i = 0; i < ledger->window_count; i++)
		if (ledger->windows[i].key == rule->key)
			return &ledger->windows[i];
	if (ledger->window_count == MAX_WINDOWS ||
	    rule->limit > MAX_WINDOW_SLOTS - ledger->slot_count)
		return NULL;
	ledger->windows[ledger->window_count] = (struct window){ rule->key, ledger->slot_count, 0 };
	ledger->slot_count += rule->limit;
	return &ledger->windows[ledger->window_count++];
}

static u64 *next_slot(const struct window *window, const struct table_rule *rule)
{
	return &ledger->slots[(window->first_slot + window->turn % rule->limit) % MAX_WINDOW_SLOTS];
}

bool ledger_has_room(const struct table_rule *rule)
{
	const struct window *window = window_of(rule);

	return window && *next_slot(window, rule) < clock_ns(CLOCK_BOOTTIME);
}

struct count ledger_take(const struct table_rule *rule)
{
	struct window *window = window_of(rule);
	u64 *slot = next_slot(window, rule);

	*slot = clock_ns(CLOCK_BOOTTIME) + period_seconds(rule->period) * NS_PER_SECOND;
	return (struct count){ window, slot, window->turn++ };
}

/* Once later requests were counted, the slot may be another's; it then stays taken. */
void ledger_give_back(struct count count)
{
	if (count.window->turn != count.turn + 1)
		return;
	*count.slot = 0;
	count.window->turn--;
}
