/* The view of what was refused, by rule. */
#include "lineage.h"
#include "outline.h"
#include "phrase.h"
#include "query/describe.h"

enum {
	BUDGET = 4 << 20,
	LINEAGE_BUDGET = 2 << 20,
	CROWD = 12,
	AGENT_WIDTH = 8,
	TIMES_WIDTH = 7,
};

/* A rule, or beneath one, a target. The sample is its first event, and the note who made that. */
struct denial {
	struct node node;
	uint64_t times;
	uint64_t latest;
};

struct denials {
	struct outline outline;
	struct tree lineage;
};

static struct denial *count(struct denials *denials, struct node *parent, struct text key,
			    const struct event *event, const struct process *process)
{
	struct tree *tree = &denials->outline.tree;
	struct denial *denial = tree_child(tree, parent, key);
	_cleanup_(buffer_free) struct buffer chain = { 0 };

	denial->latest = event->time;
	if (denial->times++)
		return denial;
	lineage_describe(&chain, process);
	node_set(tree, &denial->node, &denial->node.note, buffer_text(&chain));
	node_set_sample(tree, &denial->node, event);
	return denial;
}

static void take(struct outline *outline, const struct event *event, bool is_wanted)
{
	struct denials *denials = (struct denials *)outline;
	const struct process *process = lineage_track(&denials->lineage, event);
	_cleanup_(buffer_free) struct buffer key = { 0 };
	struct denial *rule, *target;

	if (!is_wanted || !event_is_denial(event))
		return;
	buffer_printf(&key, "%s ", describe_verdict(event));
	buffer_add(&key, event->rule);
	if (is_gateways_refusal(event))
		buffer_add(&key, event->because);
	rule = count(denials, &outline->tree.root, buffer_text(&key), event, process);
	key.size = 0;
	buffer_printf(&key, "%08x %u ", event->actor.run, event->op);
	describe_target(&key, event, NULL);
	target = count(denials, &rule->node, buffer_text(&key), event, process);
	target->node.run = event->actor.run;
	/* One rule's flood must not push another's few out. */
	target->node.is_precious = rule->node.beneath <= CROWD;
	tree_touch(&outline->tree, &target->node);
}

static bool is_crowded(const struct node *node)
{
	return node->beneath > CROWD && (node->previous || node->next);
}

static void start(struct view *view)
{
	static const struct outline_kind kind = { .take = take, .is_crowded = is_crowded };
	struct denials *denials = (struct denials *)view;

	outline_start(&denials->outline, &kind, TREE(struct denial, BUDGET));
	denials->outline.groups_runs = false;
	denials->lineage = TREE(struct process, LINEAGE_BUDGET);
}

static void clear_view(struct view *view)
{
	outline_clear(view);
	tree_free(&((struct denials *)view)->lineage);
}

static struct pen split_figures(const struct view *view, struct pen *pen)
{
	if (pen->end > WIDEST_TREE)
		pen->end = WIDEST_TREE;
	return pen_split(pen,
			 (view_run(view) ? 0 : AGENT_WIDTH + 1) + TIMES_WIDTH + 1 + TIME_WIDTH);
}

static void paint_heading(struct view *view, struct pen *pen)
{
	struct pen figures = split_figures(view, pen);

	paint(pen, STYLE_STRONG, "RULE AND ACTION");
	if (!view_run(view))
		paint_cell(&figures, STYLE_STRONG, AGENT_WIDTH, text_of("AGENT"));
	paint_number(&figures, STYLE_STRONG, TIMES_WIDTH, "TIMES");
	paint(&figures, STYLE_STRONG, "LATEST");
}

static void paint_row(struct view *view, void *row, struct pen *pen)
{
	struct pen figures = split_figures(view, pen);
	const struct denial *denial = row;
	const struct event *event = denial->node.sample;
	bool is_rule = denial->node.depth == 1;

	outline_paint_branch((struct outline *)view, row, pen);
	if (is_rule) {
		paint_text(pen, event_style(event),
			   event->rule.size ? event->rule : text_of("reins"), CUT_START);
		if (event->verdict != REINS__V1__VERDICT__VERDICT_DENY)
			paint(pen, event_style(event), " (%s)", describe_verdict(event));
		paint_left_out(row, pen);
		pen->x += 2;
		paint_text(pen, STYLE_QUIET, event->because, CUT_END);
	} else {
		paint_cell(pen, STYLE_PLAIN, OP_WIDTH, text_of(event_op_name(event->op)));
		paint_target(pen, STYLE_PLAIN, event);
	}
	if (!view_run(view))
		paint_cell(&figures, STYLE_PLAIN, AGENT_WIDTH,
			   is_rule ? text_of("") : event->actor.agent);
	paint_count(&figures, is_rule ? STYLE_STRONG : STYLE_PLAIN, TIMES_WIDTH, denial->times);
	paint_time(&figures, denial->latest);
}

static const struct event *event_of(struct view *view, void *row)
{
	(void)view;
	return ((struct node *)row)->sample;
}

static void explain(struct view *view, void *row, struct sheet *sheet)
{
	explain_denial(sheet, event_of(view, row), ((struct node *)row)->note);
}

static struct view *open_row(struct view *view, void *row)
{
	return outline_unfold((struct outline *)view, row) ? NULL
							   : details_open(event_of(view, row));
}

const struct view_kind denials_view = {
	.size = sizeof(struct denials),
	.hints = "Enter details  y copy the rule  / filter",
	.emptiness = "Nothing has been denied.",
	.pane_height = 11,
	OUTLINE_FUNCTIONS,
	.clear = clear_view,
	.start = start,
	.paint_heading = paint_heading,
	.paint_row = paint_row,
	.explain = explain,
	.open = open_row,
	.event_of = event_of,
};
