/*
 * Counts for the soak test.
 *
 *   census kernel          BPF programs and links, and each map with its entries
 *   census events STATE    "AGENT OP:OUTCOME COUNT", where a denial's outcome is its rule
 */
#include <bpf/bpf.h>
#include <err.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/error.h"
#include "journal/cursor.h"

enum {
	MAX_KEY_SIZE = 512,
};

struct tally {
	uint32_t run;
	Op op;
	char *agent, *outcome;
	uint64_t count;
};

static unsigned count_ids(int (*next)(__u32 id, __u32 *next))
{
	unsigned count = 0;

	for (__u32 id = 0; next(id, &id) == 0;)
		count++;
	return count;
}

/* Arrays and caches have all their room from the start, and a socket's storage goes with it. */
static unsigned count_entries(int map, enum bpf_map_type type)
{
	char key[MAX_KEY_SIZE];
	unsigned count = 0;
	__u32 inner;

	if (type != BPF_MAP_TYPE_HASH && type != BPF_MAP_TYPE_ARRAY_OF_MAPS)
		return 0;
	for (const char *last = NULL; bpf_map_get_next_key(map, last, key) == 0; last = key)
		count += type == BPF_MAP_TYPE_HASH || bpf_map_lookup_elem(map, key, &inner) == 0;
	return count;
}

static void count_kernel(void)
{
	printf("programs %u\n", count_ids(bpf_prog_get_next_id));
	printf("links %u\n", count_ids(bpf_link_get_next_id));
	for (__u32 id = 0; bpf_map_get_next_id(id, &id) == 0;) {
		_cleanup_(closep) int map = bpf_map_get_fd_by_id(id);
		struct bpf_map_info info = { 0 };
		__u32 size = sizeof(info);

		if (map == -ENOENT)
			continue;
		if (map < 0 || bpf_obj_get_info_by_fd(map, &info, &size) < 0)
			err(2, "map %u", id);
		printf("map %s %u\n", info.name, count_entries(map, info.type));
	}
}

static struct tally *tallies;
static size_t tally_count;

static struct tally *tally_of(const struct event *event)
{
	struct text outcome =
		event_is_denial(event) ? event->rule : text_of(event_verdict_name(event->verdict));

	for (struct tally *tally = tallies; tally < tallies + tally_count; tally++)
		if (tally->run == event->actor.run && tally->op == event->op &&
		    text_equal(text_of(tally->outcome), outcome))
			return tally;
	array_push(tallies, tally_count,
		   (struct tally){ event->actor.run, event->op, text_to_string(event->actor.agent),
				   text_to_string(outcome), 0 });
	return &tallies[tally_count - 1];
}

static void count_events(const char *state_dir)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	int found = cursor_open(state_dir, 1, &cursor);
	const struct event *event;

	for (uint64_t seq = 1; found >= 0 && (found = cursor_next(cursor, &event)) > 0; seq++) {
		if (event->seq != seq)
			errx(1, "event %" PRIu64 " is numbered %" PRIu64, seq, event->seq);
		tally_of(event)->count += event->op == REINS__V1__OP__OP_LOSS ? event->lost : 1;
	}
	if (found < 0)
		errx(1, "%s", failure());
	for (const struct tally *tally = tallies; tally < tallies + tally_count; tally++)
		printf("%s %s:%s %" PRIu64 "\n", tally->run ? tally->agent : "host",
		       event_op_name(tally->op), tally->outcome, tally->count);
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "kernel") == 0)
		count_kernel();
	else if (argc == 3 && strcmp(argv[1], "events") == 0)
		count_events(argv[2]);
	else
		errx(2, "usage: census kernel | census events STATE");
	return 0;
}
