#include "lineage.h"

#include "query/describe.h"
#include "roster.h"

enum {
	MAX_DEPTH = 64,
	MAX_COMMAND = 200,
	MAX_LINK = 40, /* of an ancestor in a chain */
	MAX_LINKS = 8,
	TRACER_BUDGET = 2 << 20,
};

static void add_cut(struct buffer *out, struct text text, size_t limit)
{
	bool is_cut = text.size > limit;

	if (is_cut)
		for (text.size = limit; text.size && (text.bytes[text.size] & 0xc0) == 0x80;)
			text.size--;
	buffer_add(out, text);
	buffer_add(out, text_of(is_cut ? "..." : ""));
}

static struct process *add_process(struct tree *tree, struct node *top, const struct actor *actor)
{
	struct node *parent =
		tree_index_of(tree, &tree->root, text_of_value(&actor->parent)) ?: top;
	struct process *process =
		tree_add(tree, parent->depth < MAX_DEPTH ? parent : parent->parent, &tree->root,
			 text_of_value(&actor->process));

	process->pid = actor->process.pid;
	process->node.run = actor->run;
	process->node.is_hidden = process->node.is_precious = true;
	node_set(tree, &process->node, &process->node.label, last_name(actor->exe));
	return process;
}

static void take_command(struct tree *tree, struct process *process, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer whole = { 0 }, label = { 0 };

	describe_target(&whole, event, run_info(event->actor.run));
	add_cut(&label, buffer_text(&whole), MAX_COMMAND);
	node_set(tree, &process->node, &process->node.label, buffer_text(&label));
	process->has_run_command = true;
}

void *lineage_take(struct tree *tree, struct node *top, const struct event *event)
{
	struct process *process =
		tree_index_of(tree, &tree->root, text_of_value(&event->actor.process))
			?: add_process(tree, top, &event->actor);

	if (event->op == REINS__V1__OP__OP_EXEC && event_went_ahead(event))
		take_command(tree, process, event);
	if (event->op == REINS__V1__OP__OP_EXIT)
		process->node.is_precious = false;
	tree_touch(tree, &process->node);
	return process;
}

const struct process *lineage_track(struct tree *tree, const struct event *event)
{
	tree_trim(tree, NULL);
	return lineage_take(tree, &tree->root, event);
}

static void describe_ancestors(struct buffer *out, const struct node *node, int links)
{
	if (!node->parent || !((const struct process *)node)->pid)
		return;
	if (links)
		describe_ancestors(out, node->parent, links - 1);
	add_cut(out, text_of(node->label), links ? MAX_LINK : 0);
	buffer_add(out, text_of(" > "));
}

void lineage_describe(struct buffer *out, const struct process *process)
{
	describe_ancestors(out, process->node.parent, MAX_LINKS);
	buffer_printf(out, "%s (pid %u)", process->node.label, process->pid);
}

enum progress tracer_advance(struct tracer *tracer, const struct event *event)
{
	const RunInfo *run = run_info(event->actor.run);

	if (!event->actor.process.pid || tracer->seq == event->seq)
		return PROGRESS_DONE;
	if (!tracer->reader.next || tracer->run != event->actor.run ||
	    tracer->reader.next > event->seq) {
		tracer_free(tracer);
		tracer->run = event->actor.run;
		tracer->tree = TREE(struct process, TRACER_BUDGET);
		tracer->reader = READER(run && run->first_seq ? run->first_seq : 1, 0);
	}
	tracer->reader.last = event->seq - 1;
	for (const struct event *earlier; (earlier = reader_next(&tracer->reader));)
		if (earlier->actor.run == tracer->run && earlier->actor.process.pid)
			lineage_track(&tracer->tree, earlier);
	if (tracer->reader.progress == PROGRESS_DONE) {
		tracer->seq = event->seq;
		tracer->chain.size = 0;
		lineage_describe(&tracer->chain, lineage_track(&tracer->tree, event));
	}
	return tracer->reader.progress;
}

const char *tracer_chain(const struct tracer *tracer, const struct event *event)
{
	return tracer->seq == event->seq ? tracer->chain.bytes : "";
}

void tracer_free(struct tracer *tracer)
{
	reader_rest(&tracer->reader);
	tree_free(&tracer->tree);
	buffer_free(&tracer->chain);
	*tracer = (struct tracer){ 0 };
}
