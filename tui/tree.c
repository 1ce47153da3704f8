#include "tree.h"

#include <search.h>

#include "base/buffer.h"

enum {
	OVERHEAD = 80,	  /* of a node: its place in the index, and the allocator's own */
	MAX_MERCY = 4096, /* precious nodes that are spared in a row */
};

static int compare_keys(const void *one, const void *other)
{
	const struct node *a = one, *b = other;

	if (a->key_scope != b->key_scope)
		return (uintptr_t)a->key_scope < (uintptr_t)b->key_scope ? -1 : 1;
	if (a->key.size != b->key.size)
		return a->key.size < b->key.size ? -1 : 1;
	return a->key.size ? memcmp(a->key.bytes, b->key.bytes, a->key.size) : 0;
}

void *tree_index_of(struct tree *tree, struct node *scope, struct text key)
{
	struct node *const *found;

	if (scope->last_found && text_equal(scope->last_found->key, key))
		return scope->last_found;
	found = (struct node *const *)tfind(&(struct node){ .key = key, .key_scope = scope },
					    &tree->index, compare_keys);
	return found ? scope->last_found = *found : NULL;
}

static void charge(struct tree *tree, struct node *node, size_t more, size_t less)
{
	node->bytes += more - less;
	tree->bytes += more - less;
}

static void leave_queue(struct tree *tree, struct node *node)
{
	*(node->older ? &node->older->newer : &tree->oldest) = node->newer;
	*(node->newer ? &node->newer->older : &tree->newest) = node->older;
}

static void join_queue(struct tree *tree, struct node *node)
{
	node->older = tree->newest;
	node->newer = NULL;
	*(tree->newest ? &tree->newest->newer : &tree->oldest) = node;
	tree->newest = node;
}

/* Its ancestors follow it in the queue, so the oldest is always a leaf. */
static void requeue(struct tree *tree, struct node *node)
{
	for (; node->parent; node = node->parent) {
		leave_queue(tree, node);
		join_queue(tree, node);
	}
}

void tree_touch(struct tree *tree, struct node *node)
{
	if (node != tree->last_touched)
		requeue(tree, node);
	tree->last_touched = node;
}

static void join_parent(struct node *parent, struct node *node)
{
	node->previous = parent->last;
	node->next = NULL;
	*(parent->last ? &parent->last->next : &parent->first) = node;
	parent->last = node;
}

void *tree_add(struct tree *tree, struct node *parent, struct node *scope, struct text key)
{
	struct node *node = xcalloc(1, tree->node_size + key.size);
	char *own_key = (char *)node + tree->node_size;

	if (key.size)
		memcpy(own_key, key.bytes, key.size);
	node->key = (struct text){ own_key, key.size };
	node->key_scope = scope;
	node->parent = parent;
	node->depth = parent->depth + 1;
	node->run = parent->run;
	xchecked(tsearch(node, &tree->index, compare_keys));
	charge(tree, node, tree->node_size + key.size + OVERHEAD, 0);
	join_parent(parent, node);
	parent->is_unsorted = true;
	for (struct node *above = parent; above; above = above->parent)
		above->beneath++;
	join_queue(tree, node);
	tree_touch(tree, node);
	return node;
}

void *tree_child(struct tree *tree, struct node *parent, struct text key)
{
	return tree_index_of(tree, parent, key) ?: tree_add(tree, parent, parent, key);
}

static void free_node(void *data)
{
	struct node *node = data;

	free(node->label);
	free(node->note);
	free(node->sample);
	free(node);
}

static void give_up(struct tree *tree, struct node *leaf)
{
	struct node *parent = leaf->parent;

	*(leaf->previous ? &leaf->previous->next : &parent->first) = leaf->next;
	*(leaf->next ? &leaf->next->previous : &parent->last) = leaf->previous;
	parent->left_out += leaf->left_out + !leaf->is_hidden;
	tree->left_out += !leaf->is_hidden;
	leaf->key_scope->last_found = NULL;
	if (tree->last_touched == leaf)
		tree->last_touched = NULL;
	leave_queue(tree, leaf);
	tdelete(leaf, &tree->index, compare_keys);
	tree->bytes -= leaf->bytes;
	free_node(leaf);
}

void tree_trim(struct tree *tree, const struct node *kept)
{
	for (bool spared_kept = false; tree->bytes > tree->budget;) {
		struct node *leaf = tree->oldest;

		if (leaf == kept) {
			if (spared_kept)
				return;
			spared_kept = true;
			requeue(tree, leaf);
		} else if (leaf->is_precious && tree->mercy_used < MAX_MERCY) {
			tree->mercy_used++;
			requeue(tree, leaf);
		} else {
			tree->mercy_used -= tree->mercy_used > 0;
			give_up(tree, leaf);
		}
	}
}

void tree_free(struct tree *tree)
{
	tdestroy(tree->index, free_node);
	*tree = (struct tree){ .node_size = tree->node_size, .budget = tree->budget };
}

void node_set(struct tree *tree, struct node *node, char **field, struct text text)
{
	char *value = text_to_string(text);

	charge(tree, node, strlen(value), *field ? strlen(*field) : 0);
	free(*field);
	*field = value;
}

void node_set_sample(struct tree *tree, struct node *node, const struct event *event)
{
	size_t bytes = 0;

	node->sample = event_copy(event, &bytes);
	charge(tree, node, bytes, 0);
}

void node_sort(struct node *parent, int (*compare)(const void *one, const void *other))
{
	_cleanup_(freep) struct node **children = NULL;
	size_t count = 0;

	for (struct node *child = parent->first; child; child = child->next)
		array_push(children, count, child);
	if (count)
		qsort((void *)children, count, sizeof(struct node *), compare);
	parent->first = parent->last = NULL;
	for (size_t i = 0; i < count; i++)
		join_parent(parent, children[i]);
	parent->is_unsorted = false;
}
