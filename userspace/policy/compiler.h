/* What the compiler holds while it works. Only compile*.c include this. */
#pragma once

#include "policy/host_table.h"
#include "policy/rule.h"

enum {
	MOVED_RIGHTS = (1 << FILE_RIGHTS) - 1, /* those that a file takes along when it moves */
};

struct compiled_rule {
	const Rule *source;
	struct table_rule row;
	u32 rights;
	u32 moved_rights; /* those of MOVED_RIGHTS for which it has a path as a target */
	u32 stand_in;	  /* the first rule that could take its place without changing a verdict */
};

struct compiler {
	struct compiled_rule *rules;
	u32 rule_count;
	struct trie paths, words, addresses, abstracts, tools, requests;
	struct conditions conditions;
	u32 tool_owners[MAX_TOOLS]; /* the first rule with each, plus one */
	struct host_table hosts;
	struct numbers anywhere, taken_names;
	struct pool arguments;		/* the distinct `args` patterns */
	struct numbers argument_owners; /* the first rule with each */
	struct automata automata;
	struct tables_header header;
};

/* Gives a valid rule its row, and adds its patterns to the tries. */
int compiler_add_rule(struct compiler *compiler, const Rule *rule, bool audit, u32 next_layer);
