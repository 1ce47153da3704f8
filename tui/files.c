/* The view of what was changed, as a tree, of who was reached, and of what was requested. */
#include "base/path.h"
#include "outline.h"
#include "phrase.h"
#include "query/change.h"
#include "query/describe.h"
#include "query/describe_query.h"
#include "roster.h"
#include "scope.h"

enum {
	BUDGET = 7 << 20,
	CROWD = 40,
	PRECIOUS_LEVELS = 3, /* ./src/main.c matters more than what lies deep in node_modules */
	MAX_NAMES = 64,
	WHAT_WIDTH = 12,
	TIMES_WIDTH = 7,
	BYTES_WIDTH = 8,
};

/* In the order in which siblings come. */
enum thing_kind {
	THING_RUN,
	THING_PEERS,
	THING_PEER,
	THING_SERVERS,
	THING_SERVER,
	THING_REQUEST,
	THING_FILE, /* or folder */
};

/* Its key is its name. */
struct thing {
	struct node node;
	enum thing_kind kind;
	uint32_t level; /* of a file: 1 for `.`, `~` and `/` */
	struct fate fate;
	uint64_t times; /* with all that is beneath it */
	uint64_t sent, received;
	uint64_t failed; /* requests, likewise */
	uint64_t first_seq;
};

static struct thing *add_thing(struct tree *tree, struct node *parent, enum thing_kind kind,
			       struct text name, const struct event *event)
{
	struct thing *thing = tree_child(tree, parent, name);

	if (!thing->times++)
		thing->first_seq = event->seq;
	thing->kind = kind;
	return thing;
}

/* Takes the first name off a path. The root's name is a slash. */
static struct text take_name(struct text *path, bool is_last)
{
	const char *slash = is_last ? NULL : memchr(path->bytes, '/', path->size);
	size_t taken = slash ? (size_t)(slash - path->bytes) + 1 : path->size;
	struct text name = { path->bytes, slash && taken > 1 ? taken - 1 : taken };

	*path = (struct text){ path->bytes + taken, path->size - taken };
	return name;
}

static void add_change(struct outline *outline, const struct event *event,
		       struct file_change change)
{
	_cleanup_(buffer_free) struct buffer short_path = { 0 };
	struct node *node = outline_top(outline, event);
	struct thing *thing = NULL;
	struct text path;

	describe_path(&short_path, change.path, run_info(event->actor.run));
	path = buffer_text(&short_path);
	for (uint32_t level = 1; path.size; level++, node = &thing->node) {
		thing = add_thing(&outline->tree, node, THING_FILE,
				  take_name(&path, level == MAX_NAMES), event);
		thing->level = level;
		thing->node.is_precious = level <= PRECIOUS_LEVELS;
	}
	if (thing)
		fate_add(&thing->fate, change.change);
	tree_touch(&outline->tree, node);
}

static void add_traffic(struct outline *outline, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer name = { 0 };
	struct text heading = text_of(event_has_address(event) ? "Hosts" : "Sockets");
	struct tree *tree = &outline->tree;
	struct thing *peers, *peer;

	describe_endpoint(&name, event, run_info(event->actor.run));
	if (event->op == REINS__V1__OP__OP_CONNECT) {
		peers = add_thing(tree, outline_top(outline, event), THING_PEERS, heading, event);
		peer = add_thing(tree, &peers->node, THING_PEER, buffer_text(&name), event);
		peer->node.is_precious = true;
		if (!peer->node.sample)
			node_set_sample(tree, &peer->node, event);
		tree_touch(tree, &peer->node);
		return;
	}
	/* If there is none, the connection was accepted, not made. */
	peers = tree_index_of(tree, &tree->root,
			      outline->groups_runs ? text_of_value(&event->actor.run) : heading);
	if (peers && outline->groups_runs)
		peers = tree_index_of(tree, &peers->node, heading);
	peer = peers ? tree_index_of(tree, &peers->node, buffer_text(&name)) : NULL;
	if (peer) {
		peer->sent += event->sent;
		peers->sent += event->sent;
		peer->received += event->received;
		peers->received += event->received;
	}
}

/* "POST /send", or "select orders" */
static void describe_resource(struct buffer *out, const struct event *event)
{
	if (event->op == REINS__V1__OP__OP_QUERY) {
		buffer_add(out, statement_name(event));
		buffer_add(out, text_of(event->tables.size ? " " : ""));
		describe_tables(out, event);
		return;
	}
	describe_aws_action(out, event);
	buffer_add(out, event->method);
	buffer_add(out, text_of(" "));
	buffer_add(out, event_url_path(event));
}

static void add_request(struct outline *outline, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer server = { 0 }, resource = { 0 };
	struct node *node = outline_top(outline, event);
	bool is_query = event->op == REINS__V1__OP__OP_QUERY;
	struct text names[3] = { text_of(is_query ? "Statements" : "Requests") };

	describe_database(&server, event);
	describe_resource(&resource, event);
	names[1] = buffer_text(&server);
	names[2] = buffer_text(&resource);
	for (enum thing_kind kind = THING_SERVERS; kind <= THING_REQUEST; kind++) {
		struct thing *thing =
			add_thing(&outline->tree, node, kind, names[kind - THING_SERVERS], event);

		thing->failed += !is_query && request_failed(event);
		node = &thing->node;
		node->is_precious = kind != THING_REQUEST;
	}
	tree_touch(&outline->tree, node);
}

static void take(struct outline *outline, const struct event *event, bool is_wanted)
{
	struct file_change changes[2];

	if (!is_wanted || !event_went_ahead(event))
		return;
	if (event->op == REINS__V1__OP__OP_CONNECT || event->op == REINS__V1__OP__OP_CLOSE)
		add_traffic(outline, event);
	if (event_is_gateways(event))
		add_request(outline, event);
	for (size_t i = 0, count = event_changes(event, changes); i < count; i++)
		add_change(outline, event, changes[i]);
}

/* The workspace comes first, then the home, and then the rest. */
static int rank_of(const struct thing *thing)
{
	static const char order[] = ".~/";
	const char *place = thing->level == 1 ? strchr(order, *thing->node.key.bytes) : NULL;

	return (int)thing->kind * 8 + (place ? (int)(place - order) : (int)sizeof(order));
}

static int compare(const void *one, const void *other)
{
	const struct thing *a = *(struct thing *const *)one, *b = *(struct thing *const *)other;
	struct text first = a->node.key, second = b->node.key;

	return rank_of(a) - rank_of(b)
		       ?: memcmp(first.bytes, second.bytes, first.size < second.size ? first.size : second.size)
		       ?: (int)first.size - (int)second.size;
}

static bool is_crowded(const struct node *node)
{
	const struct thing *thing = (const struct thing *)node;

	if (thing->kind == THING_SERVERS || (thing->level == 1 && *node->key.bytes == '.'))
		return false;
	return node->beneath > CROWD || text_equal(node->key, text_of(".git"));
}

static void start(struct view *view)
{
	static const struct outline_kind kind = { take, compare, is_crowded };

	outline_start((struct outline *)view, &kind, TREE(struct thing, BUDGET));
}

static struct pen split_figures(struct pen *pen)
{
	if (pen->end > WIDEST_TREE)
		pen->end = WIDEST_TREE;
	return pen_split(pen, WHAT_WIDTH + TIMES_WIDTH + 2 * BYTES_WIDTH + 3);
}

static void paint_heading(struct view *view, struct pen *pen)
{
	struct pen figures = split_figures(pen);

	(void)view;
	paint(pen, STYLE_STRONG, "HOST OR FILE");
	paint_cell(&figures, STYLE_STRONG, WHAT_WIDTH, text_of("WHAT"));
	paint_number(&figures, STYLE_STRONG, TIMES_WIDTH, "TIMES");
	paint_number(&figures, STYLE_STRONG, BYTES_WIDTH, "SENT");
	paint_number(&figures, STYLE_STRONG, BYTES_WIDTH, "RECEIVED");
}

static enum style style_of(const struct thing *thing)
{
	static const enum style fates[] = {
		[CHANGE_CHANGED] = STYLE_PLAIN,	  [CHANGE_CREATED] = STYLE_CHANGE,
		[CHANGE_DELETED] = STYLE_WARNING, [CHANGE_MOVED] = STYLE_WARNING,
		[CHANGE_TEMPORARY] = STYLE_QUIET,
	};

	if (thing->kind == THING_PEERS || thing->kind == THING_SERVERS || thing->level == 1)
		return STYLE_STRONG;
	return thing->kind == THING_FILE ? fates[thing->fate.change] : STYLE_NETWORK;
}

static void paint_failures(uint64_t failed, struct pen *pen)
{
	_cleanup_(freep) char *words = xasprintf("%s failed", format_count(failed).text);

	paint_cell(pen, STYLE_WARNING, WHAT_WIDTH, text_of(words));
}

static void paint_figures(const struct thing *thing, struct pen *pen)
{
	const struct node *node = &thing->node;
	bool has_bytes = thing->sent || thing->received;

	if (thing->fate.is_known)
		paint_cell(pen, style_of(thing), WHAT_WIDTH,
			   text_of(change_name(thing->fate.change)));
	else if (thing->kind == THING_FILE)
		paint_cell(pen, STYLE_QUIET, WHAT_WIDTH,
			   text_of(format_plural(node->beneath, "item").text));
	else if (thing->failed)
		paint_failures(thing->failed, pen);
	else
		paint_cell(pen, STYLE_PLAIN, WHAT_WIDTH, text_of(node->sample ? "reached" : ""));
	paint_count(pen, STYLE_PLAIN, TIMES_WIDTH, thing->times);
	paint_number(pen, STYLE_PLAIN, BYTES_WIDTH, has_bytes ? format_size(thing->sent).text : "");
	paint_number(pen, STYLE_PLAIN, BYTES_WIDTH,
		     has_bytes ? format_size(thing->received).text : "");
}

/* Part of an address would mislead. */
static void paint_address(const struct event *event, struct pen *pen)
{
	struct formatted address = event_address(event);

	if ((int)strlen(address.text) < pen->end - pen->x)
		paint(pen, STYLE_QUIET, " %s", address.text);
}

static void paint_row(struct view *view, void *row, struct pen *pen)
{
	struct pen figures = split_figures(pen);
	const struct thing *thing = row;
	const struct node *node = row;

	outline_paint_branch((struct outline *)view, node, pen);
	if (thing->kind != THING_RUN) {
		paint_text(pen, style_of(thing), node->key, CUT_END);
		paint_figures(thing, &figures);
	}
	if (thing->kind == THING_FILE && node->beneath && *node->key.bytes != '/')
		paint(pen, style_of(thing), "/");
	if (node->sample && node->sample->host.size)
		paint_address(node->sample, pen);
	paint_left_out(node, pen);
}

static void describe_thing(struct buffer *out, const struct thing *thing)
{
	if (thing->level > 1) {
		describe_thing(out, (const struct thing *)thing->node.parent);
		if (out->bytes[out->size - 1] != '/')
			buffer_add(out, text_of("/"));
	} else if (thing->kind == THING_REQUEST) {
		describe_thing(out, (const struct thing *)thing->node.parent);
		buffer_add(out, text_of(" "));
	}
	buffer_add(out, thing->node.key);
}

static bool is_at_or_beneath(struct text path, const struct event *sample)
{
	_cleanup_(buffer_free) struct buffer short_path = { 0 };

	describe_path(&short_path, path, run_info(sample->actor.run));
	return path.size && path_beneath(short_path.bytes, sample->what.bytes) &&
	       *short_path.bytes == *sample->what.bytes;
}

/* The sample's `what` is the thing's name, as the tree has it. */
static bool concerns(const struct event *sample, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer name = { 0 };
	struct file_change changes[2];

	if (sample->protocol && event->protocol) {
		describe_endpoint(&name, event, run_info(event->actor.run));
		return text_equal(buffer_text(&name), text_of(sample->what.bytes));
	}
	for (size_t i = 0, count = event_changes(event, changes); i < count && !sample->protocol;
	     i++)
		if (is_at_or_beneath(changes[i].path, sample))
			return true;
	return false;
}

static bool concerns_requests(const struct event *sample, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer name = { 0 };
	struct text wanted = { sample->what.bytes, sample->what.size - 1 };

	if (!event_is_gateways(event))
		return false;
	describe_database(&name, event);
	if (text_equal(buffer_text(&name), wanted))
		return true;
	buffer_add(&name, text_of(" "));
	describe_resource(&name, event);
	return text_equal(buffer_text(&name), wanted);
}

static struct view *open_row(struct view *view, void *row)
{
	_cleanup_(buffer_free) struct buffer name = { 0 };
	const struct thing *thing = row;
	bool is_requested = thing->kind == THING_SERVER || thing->kind == THING_REQUEST;
	struct node *node = row;
	struct event sample = { .seq = thing->first_seq, .actor.run = node->run };

	if (outline_unfold((struct outline *)view, node) || thing->kind < THING_PEER ||
	    thing->kind == THING_SERVERS)
		return NULL;
	describe_thing(&name, thing);
	sample.what = (struct text){ name.bytes, name.size + 1 };
	sample.protocol = node->sample ? node->sample->protocol : sample.protocol;
	return activity_open(&(struct focus){ buffer_text(&name), &sample, UINT64_MAX,
					      is_requested ? concerns_requests : concerns, false });
}

static void narrow(struct view *view, void *row, struct scope *scope)
{
	_cleanup_(buffer_free) struct buffer name = { 0 };
	const RunInfo *run = run_info(scope->run);
	const struct thing *thing = row;

	(void)view;
	if (thing->kind != THING_FILE)
		return;
	describe_thing(&name, thing);
	if (path_beneath(name.bytes, "."))
		scope->path = xasprintf("%s%s", run->workspace, name.bytes + 1);
	else if (path_beneath(name.bytes, "~"))
		scope->path = xasprintf("%s%s", run->home, name.bytes + 1);
	else
		scope->path = xasprintf("%s%s", *name.bytes == '/' ? "" : "/", name.bytes);
}

const struct view_kind files_view = {
	.size = sizeof(struct outline),
	.hints = "Enter its events  h/l fold  / filter",
	.emptiness = "No file has been changed, and no host reached.",
	OUTLINE_FUNCTIONS,
	.clear = outline_clear,
	.start = start,
	.paint_heading = paint_heading,
	.paint_row = paint_row,
	.open = open_row,
	.narrow = narrow,
};
