/* The labels and tools that rules name, and the numbers that the tables know them by. */
#pragma once

#include "policy/policy.h"

enum {
	MAX_LABEL_NAME = 63,
};

/* It points into the layers. A name's number is its place. */
struct label_names {
	const char *list[MAX_POLICY_LABELS];
	u32 count;
	u32 carried; /* bit per label that some rule carries */
};

/* Likewise; a key is a digest of a tool's patterns. */
struct tool_keys {
	u64 list[MAX_TOOLS];
	u32 count;
};

struct conditions {
	struct label_names labels;
	struct tool_keys tools; /* they start with the guard's earlier_tools */
};

int label_validate(const char *name);
/* Checks `label`, `carry`, `when`, `unless` and `limit`. */
int rule_validate_conditions(const Rule *rule);

int conditions_add(struct conditions *conditions, const Rule *rule);
/* Numbers all that the layers name, as tables_compile() does. The cause names the rule. */
int conditions_list(Layer *const *layers, size_t count, struct conditions *out);
/* These return -1 for what the layers do not name. */
int label_number(const struct label_names *labels, const char *name);
int tool_number(const struct tool_keys *tools, char *const *patterns, size_t count);

/* Fills in the row's conditions and its key. */
void conditions_compile(const struct conditions *conditions, const Rule *rule,
			struct table_rule *row);
/* Gives each label of the tables the number at its place in `numbers`. */
void tables_renumber_labels(struct tables *tables, const u8 numbers[MAX_POLICY_LABELS]);

static inline bool rule_sets_label(const Rule *rule)
{
	return *rule->label;
}

static inline bool rule_has_conditions(const Rule *rule)
{
	return rule->n_when || rule->n_unless || rule->n_by || rule->n_under || rule->limit;
}
