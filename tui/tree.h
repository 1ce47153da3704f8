/* A tree that stays within a budget of memory, by giving up the leaves that were longest unused. */
#pragma once

#include "journal/event.h"

enum folding {
	FOLDING_BY_ITSELF,
	FOLDING_OPEN,
	FOLDING_SHUT,
};

/* A user's structure starts with this. */
struct node {
	struct node *parent, *first, *last, *previous, *next;
	uint32_t depth;	   /* the root's is 0 */
	uint32_t beneath;  /* how many nodes are, or were */
	uint32_t left_out; /* how many of them were given up */
	uint32_t run;
	enum folding folding;
	bool is_hidden;
	bool is_precious; /* others go first */
	bool is_unsorted; /* its children */

	/* See node_set() and node_set_sample(). */
	char *label, *note;
	struct event *sample;

	struct text key;
	struct node *key_scope;
	struct node *older, *newer;
	struct node *last_found; /* in its scope */
	size_t bytes;
};

struct tree {
	size_t node_size, budget;
	struct node root;
	uint64_t left_out;

	void *index;
	struct node *oldest, *newest;
	struct node *last_touched;
	size_t bytes;
	unsigned mercy_used;
};

#define TREE(type, bytes) ((struct tree){ .node_size = sizeof(type), .budget = (bytes) })

/* Keys are unique within a scope, which is an ancestor: the parent, or the root. */
void *tree_index_of(struct tree *tree, struct node *scope, struct text key);
void *tree_add(struct tree *tree, struct node *parent, struct node *scope, struct text key);
/* Finds or adds a child, whose scope is its parent. */
void *tree_child(struct tree *tree, struct node *parent, struct text key);
/* Makes it the last to be given up. */
void tree_touch(struct tree *tree, struct node *node);
/* No node but `kept` and its ancestors is sure to outlast this. */
void tree_trim(struct tree *tree, const struct node *kept);
void tree_free(struct tree *tree);

/* `field` is the node's label or note. */
void node_set(struct tree *tree, struct node *node, char **field, struct text text);
/* Once. */
void node_set_sample(struct tree *tree, struct node *node, const struct event *event);
void node_sort(struct node *parent, int (*compare)(const void *one, const void *other));
