/* Strict reading of a YAML file. Every failure has the form "file:line:column: cause". */
#pragma once

#include <yaml.h>

#include "base/error.h"
#include "base/text.h"

enum {
	MAX_DOCUMENT_SIZE = 16 << 20,
};

typedef const yaml_node_t node_t;

struct document {
	const char *name; /* as messages show it */
	node_t *root;	  /* NULL if the file holds only comments */
	yaml_document_t yaml;
	bool is_from_tree;     /* then it owns only the array of nodes */
	bool may_hold_secrets; /* so a message quotes only the first word of what it does not know
				*/
	size_t merged;	       /* mappings read through `<<` */
};

/* A document that the build has parsed; see packer/main.c. */
struct tree {
	size_t node_count;
	/*
	 * For each node its type, line and column, then a count and as many numbers: a scalar's
	 * length and style, a list's items, or a mapping's keys and values.
	 */
	const int *numbers;
	const char *scalars; /* in order, each with a NUL */
};

/* The words that may stand in some place, such as the keys of a mapping. */
struct vocabulary {
	const char *noun;
	const char *const *words;
	size_t count;
	size_t supported; /* the words from this one on are refused, as being for a later version */
};

struct entry {
	node_t *key; /* NULL if the mapping lacks it */
	node_t *value;
};

/* `name` outlives the document, which needs document_free() after a failure too. */
int document_parse(struct document *document, const char *name, struct text content);
void document_from_tree(struct document *document, const char *name, const struct tree *tree);
void document_free(struct document *document);

/* As "file:line:column". The caller frees it. */
char *document_place(const struct document *document, node_t *node);
/* Puts the node's place before the latest cause, and yields `error`. */
int document_blame(const struct document *document, node_t *node, int error);
#define document_fail(document, node, ...) \
	(failure_set(__VA_ARGS__), (void)document_blame(document, node, 0), -EINVAL)

/* Fills one zeroed entry per word of `keys`, following merge keys. */
int document_mapping(struct document *document, node_t *node, const struct vocabulary *keys,
		     struct entry *entries);
/* For a mapping whose keys are free. Past its last pair, the entry is zeroed. */
struct entry document_pair(const struct document *document, node_t *mapping, size_t index);
/* A single value counts as a list of one. */
size_t document_count(node_t *node);
node_t *document_item(const struct document *document, node_t *node, size_t index);
/* A single value that is not empty. */
int document_text(const struct document *document, node_t *node, const char **out);
/* Returns the index of the word that the node holds. */
int document_word(const struct document *document, node_t *node, const struct vocabulary *words);
/* Is it left out, as after `key:` or in `key: null`? */
bool document_is_null(node_t *node);
/* Accepts the one version that there is of each format. */
int document_version(const struct document *document, node_t *node);

/* Returns the index of the word, or fails with the nearest one. */
int vocabulary_find(const struct vocabulary *vocabulary, const char *word);
