/* One item of `rules`, from YAML. */
#pragma once

#include "policy/document.h"
#include "policy/rate.h"
#include "policy/rule.h"

struct rule_reader {
	struct document *document;
	const struct policy_context *context;
	/* These three are of the layer so far. */
	struct pattern_total *total;
	struct conditions *conditions;
	struct excesses *excesses;
	/* Finds a file that the document names, and notes it in the layer. The caller frees both.
	 */
	int (*find_file)(void *data, const char *name, char **path, char **shown);
	void *data;
};

/* Sets `rule`, or for an `include` sets `included` to its value. */
int rule_read(const struct rule_reader *reader, node_t *node, Rule **rule, node_t **included);

/* Returns the operation's right, or fails with the nearest word. */
int operation_find(const char *word);
const char *operation_word(enum right right);
