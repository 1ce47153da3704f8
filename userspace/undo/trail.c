#include "undo/trail.h"

enum {
	MAX_HOPS = 64, /* from one path */
	/* Nanoseconds from an event to its effect, and so to a scan that comes between them. */
	MAX_LAG = 1000 * 1000 * 1000,
};

/* Touches and edges go by numbers from 1 here, so that 0 is none. */
struct mark {
	uint32_t written, named, latest; /* the newest touches */
	uint32_t spent;			 /* a snapshot has shown the touches up to this one */
	uint32_t edge;			 /* the newest */
	bool was_opened;
	bool is_cut;
};

/* A rename or a link, as seen from one of its ends. */
struct edge {
	uint32_t touch, other_end, older;
};

struct trail {
	const Timeline *timeline;
	const struct footprint *footprint;
	struct mark *marks; /* by the numbers of the paths */
	struct edge *edges;
	size_t edge_count;

	/* The interval has the touches after `start` up to `end`; the sure ones came in no scan. */
	size_t start, sure_start, sure_end, end;
	uint64_t start_time; /* 0 after the run's end, when no effect is still to come */
	uint32_t latest_cut;
	struct dictionary held;
	bool held_is_incomplete;

	struct aliases aliases;
	size_t hops;
	struct buffer name, other_name;
};

struct trail *trail_new(const Timeline *timeline, const struct footprint *footprint)
{
	struct trail *trail = xcalloc(1, sizeof(*trail));

	trail->timeline = timeline;
	trail->footprint = footprint;
	trail->marks = xcalloc(footprint->paths.count + 1, sizeof(struct mark));
	return trail;
}

void trail_free(struct trail *trail)
{
	free(trail->marks);
	free(trail->edges);
	dictionary_free(&trail->held);
	dictionary_free(&trail->aliases.names);
	buffer_free(&trail->name);
	buffer_free(&trail->other_name);
	free(trail);
}

/* That of an unknown path is blank. */
static struct mark *mark_of(const struct trail *trail, struct text path)
{
	return &trail->marks[dictionary_find(&trail->footprint->paths, path)];
}

static const struct touch *touch_of(const struct trail *trail, uint32_t number)
{
	return &trail->footprint->touches[number - 1];
}

static struct text parent_of(struct text path)
{
	const char *slash = memrchr(path.bytes, '/', path.size);

	return (struct text){ path.bytes, slash ? (size_t)(slash - path.bytes) : 0 };
}

static void mark_end(struct trail *trail, uint32_t number, uint32_t path, uint32_t other_end)
{
	const struct touch *touch = touch_of(trail, number);
	struct mark *mark = &trail->marks[path];

	if (!path)
		return;
	if (other_end && !touch->is_cut) {
		array_push(trail->edges, trail->edge_count,
			   (struct edge){ number, other_end, mark->edge });
		mark->edge = (uint32_t)trail->edge_count;
	}
	if (touch->kind == TOUCH_LINK && path != touch->to)
		return;
	if (touch->kind == TOUCH_OPEN || touch->kind == TOUCH_INODE)
		mark->written = number;
	else if (touch->kind != TOUCH_RENAME || touch->is_cut)
		mark->named = number;
	mark->latest = number;
	mark->was_opened |= touch->kind == TOUCH_OPEN;
	mark->is_cut |= touch->is_cut;
}

static void mark_touch(struct trail *trail, uint32_t number)
{
	const struct touch *touch = touch_of(trail, number);

	mark_end(trail, number, touch->path, touch->to);
	mark_end(trail, number, touch->to, touch->path);
	if (touch->is_cut)
		trail->latest_cut = number;
}

/* A descriptor that the run only inherited, such as its output, has no event. */
static bool may_have_opened(const struct trail *trail, struct text path)
{
	if (mark_of(trail, path)->was_opened)
		return true;
	for (; path.size; path = parent_of(path))
		if (mark_of(trail, path)->edge)
			return true;
	return false;
}

static void add_held(struct trail *trail, const Snapshot *snapshot)
{
	trail->held_is_incomplete |= snapshot->held_is_incomplete;
	for (size_t i = 0; i < snapshot->n_held; i++) {
		struct text path = { (const char *)snapshot->held[i].data, snapshot->held[i].len };

		if (may_have_opened(trail, path))
			(void)dictionary_add(&trail->held, path);
	}
}

static bool has_ended(const struct trail *trail, const Snapshot *snapshot)
{
	uint64_t end_seq = trail->footprint->end_seq;

	return end_seq && snapshot->first_seq > end_seq;
}

static void find_held(struct trail *trail, size_t index)
{
	Snapshot *const *snapshots = trail->timeline->snapshots;
	size_t before = index - 1;

	dictionary_clear(&trail->held);
	trail->held_is_incomplete = false;
	if (has_ended(trail, snapshots[before]))
		return;
	/* An undo does not look at what a paused run holds. */
	while (before && snapshots[before]->cause >= CAUSE(BEFORE_UNDO))
		before--;
	add_held(trail, snapshots[before]);
	add_held(trail, snapshots[index]);
}

static bool is_recent(const struct trail *trail, size_t number)
{
	uint64_t time = number ? touch_of(trail, (uint32_t)number)->time : 0;

	return time && time <= trail->start_time && trail->start_time - time <= MAX_LAG;
}

bool trail_advance(struct trail *trail, size_t snapshot)
{
	const Snapshot *before = trail->timeline->snapshots[snapshot - 1];
	const Snapshot *after = trail->timeline->snapshots[snapshot];
	size_t end = footprint_seek(trail->footprint, after->next_seq);

	trail->start = footprint_seek(trail->footprint, before->first_seq);
	trail->sure_start = footprint_seek(trail->footprint, before->next_seq);
	trail->sure_end = footprint_seek(trail->footprint, after->first_seq);
	trail->start_time = has_ended(trail, before) ? 0 : before->time;
	while (trail->end < end)
		mark_touch(trail, (uint32_t)++trail->end);
	find_held(trail, snapshot);
	return trail->start < trail->end || is_recent(trail, trail->start) || trail->held.count ||
	       trail->held_is_incomplete;
}

static void note_touches(struct trail *trail, const struct mark *mark)
{
	trail->aliases.is_written |= mark->written > trail->start;
	trail->aliases.is_named |= mark->named > trail->start;
}

static void note_cut_touches(struct trail *trail, const char *path)
{
	for (const char *end = path; end; end = strchr(end + 1, '/')) {
		const struct mark *mark = mark_of(trail, text_of(end));

		if (mark->is_cut)
			note_touches(trail, mark);
	}
}

static void hop(struct trail *trail, const struct edge *edge, struct text rest)
{
	trail->other_name.size = 0;
	buffer_add(&trail->other_name, dictionary_text(&trail->footprint->paths, edge->other_end));
	buffer_add(&trail->other_name, rest);
	(void)dictionary_add(&trail->aliases.names, buffer_text(&trail->other_name));
}

/* Both ways and in any order, since a rename may have failed, or have been an exchange. */
static void follow_edges(struct trail *trail, struct text name, struct text above, enum reach reach)
{
	struct text rest = { name.bytes + above.size, name.size - above.size };
	struct aliases *aliases = &trail->aliases;
	const struct edge *edge;

	for (uint32_t number = mark_of(trail, above)->edge; number; number = edge->older) {
		edge = &trail->edges[number - 1];
		if (edge->touch <= trail->start && reach != REACH_ALL_LINKS)
			return;
		if (++trail->hops > MAX_HOPS) {
			aliases->is_blurred = true;
			return;
		}
		if (touch_of(trail, edge->touch)->kind == TOUCH_LINK) {
			if (reach != REACH_RENAMES && !rest.size)
				hop(trail, edge, rest);
		} else if (edge->touch > trail->start) {
			aliases->is_renamed |= !rest.size;
			aliases->is_blurred |=
				edge->touch <= trail->sure_start || edge->touch > trail->sure_end;
			hop(trail, edge, rest);
		}
	}
}

const struct aliases *trail_follow(struct trail *trail, const char *path, enum reach reach)
{
	struct aliases *aliases = &trail->aliases;

	dictionary_clear(&aliases->names);
	*aliases = (struct aliases){ .names = aliases->names };
	trail->hops = 0;
	(void)dictionary_add(&aliases->names, text_of(path));
	if (trail->latest_cut > trail->start)
		note_cut_touches(trail, path);
	for (uint32_t i = 1; i <= aliases->names.count; i++) {
		struct text name;

		/* The dictionary moves its texts as it grows. */
		trail->name.size = 0;
		buffer_add(&trail->name, dictionary_text(&aliases->names, i));
		name = buffer_text(&trail->name);
		note_touches(trail, mark_of(trail, name));
		aliases->is_written |= dictionary_find(&trail->held, name) != 0;
		for (struct text above = name; above.size; above = parent_of(above))
			follow_edges(trail, name, above, reach);
	}
	return aliases;
}

void trail_visit_written(const struct trail *trail, void (*visit)(void *data, struct text path),
			 void *data)
{
	for (size_t number = trail->start + 1; number <= trail->end; number++) {
		uint32_t path = touch_of(trail, (uint32_t)number)->path;

		if (trail->marks[path].written == number)
			visit(data, dictionary_text(&trail->footprint->paths, path));
	}
	for (uint32_t number = 1; number <= trail->held.count; number++)
		visit(data, dictionary_text(&trail->held, number));
}

const struct touch *trail_find_late(const struct trail *trail, const char *path,
				    const struct entry *found)
{
	const struct mark *mark = mark_of(trail, text_of(path));
	const struct touch *touch;

	if (mark->latest <= mark->spent || !is_recent(trail, mark->latest))
		return NULL;
	touch = touch_of(trail, mark->latest);
	if (found->kind != ENTRY_ABSENT)
		return found->ctime <= (int64_t)(touch->time + MAX_LAG) ? touch : NULL;
	/* A removal leaves no time to go by. */
	if (touch->kind == TOUCH_RENAME)
		return mark == &trail->marks[touch->path] ? touch : NULL;
	return touch->kind == TOUCH_NAME ? touch : NULL;
}

void trail_spend(struct trail *trail, const char *path)
{
	struct mark *mark = mark_of(trail, text_of(path));

	mark->spent = mark->latest;
}

bool trail_may_be_held(const struct trail *trail, const char *path)
{
	return trail->held_is_incomplete && mark_of(trail, text_of(path))->was_opened;
}
