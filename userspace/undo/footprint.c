#include "undo/footprint.h"

enum {
	/* An agent decides how much it does, but not how much memory that takes. */
	MAX_TOUCHES = 1 << 24,
	MAX_PATH_BYTES = 512 << 20,
};

struct footprint *footprint_new(void)
{
	return xcalloc(1, sizeof(struct footprint));
}

static bool find_kind(Op op, enum touch_kind *out)
{
	switch (op) {
	case REINS__V1__OP__OP_WRITE:
		*out = TOUCH_OPEN;
		return true;
	case REINS__V1__OP__OP_TRUNCATE:
	case REINS__V1__OP__OP_SETATTR:
		*out = TOUCH_INODE;
		return true;
	case REINS__V1__OP__OP_RENAME:
		*out = TOUCH_RENAME;
		return true;
	case REINS__V1__OP__OP_LINK:
		*out = TOUCH_LINK;
		return true;
	default:
		*out = TOUCH_NAME;
		return op_changes_file(op);
	}
}

void footprint_add(struct footprint *footprint, const struct event *event)
{
	struct touch touch = { .seq = event->seq, .time = event->time, .is_cut = event->truncated };

	if (event->op == REINS__V1__OP__OP_END)
		footprint->end_seq = event->seq;
	if (!event_went_ahead(event) || !find_kind(event->op, &touch.kind))
		return;
	if (footprint->count >= MAX_TOUCHES || footprint->paths.bytes.size >= MAX_PATH_BYTES) {
		footprint->unlisted++;
		return;
	}
	touch.path = dictionary_add(&footprint->paths, event->path);
	if (touch.kind == TOUCH_RENAME || touch.kind == TOUCH_LINK)
		touch.to = dictionary_add(&footprint->paths, event->to);
	footprint->cut += touch.is_cut;
	array_push(footprint->touches, footprint->count, touch);
}

void footprint_free(struct footprint *footprint)
{
	if (!footprint)
		return;
	dictionary_free(&footprint->paths);
	free(footprint->touches);
	free(footprint);
}

size_t footprint_seek(const struct footprint *footprint, uint64_t seq)
{
	size_t low = 0, high = footprint->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (footprint->touches[middle].seq < seq)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
