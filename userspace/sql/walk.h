/* The walk over a parse tree that finds a statement's effects. */
#pragma once

#include "sql/descriptor.h"
#include "sql/effects.h"

/* The queries of a WITH that a name can mean. */
struct cte_scope {
	const struct cte_scope *outer;
	PgQuery__Node *const *ctes;
	size_t count;
};

/* What holds for a node and all below it. */
struct place {
	u32 kinds;	    /* of the effect on a table that is named here */
	bool in_query;	    /* a name may be that of a CTE */
	bool locks;	    /* in the FROM of a SELECT ... FOR UPDATE */
	bool copies;	    /* in the query of a COPY */
	bool only_plans;    /* in an EXPLAIN that runs nothing */
	const char *schema; /* in a CREATE SCHEMA */
	const struct cte_scope *scope;
};

struct walk {
	struct sql_statement *statement;
	const void *root;
	struct place place; /* a visitor may change it; walk_node() restores it */
	u32 kinds;	    /* of the effects met in the innermost statement */
	size_t columns;	    /* how many were named */
};

struct node_type {
	const char *symbol; /* of its descriptor */
	/* Takes the place of walk_fields(). */
	void (*visit)(struct walk *walk, const void *node);
	/* Of a statement: what it does to the tables that it names, or else to none. */
	u32 kinds;
	bool procedural; /* it also runs or installs code that nobody has judged */
};

/* NULL for a type that the grammar was not known to make. */
const struct node_type *node_type_of(const ProtobufCMessageDescriptor *descriptor);

/* Returns a finished statement. */
struct sql_statement *walk_statement(const PgQuery__Node *root, const char *sql);
/* `node` is any message of the tree, or NULL. */
void walk_node(struct walk *walk, const void *node);
void walk_list(struct walk *walk, PgQuery__Node *const *nodes, size_t count);
void walk_fields(struct walk *walk, const void *node);
/* All but the fields at these addresses, which the visitor has seen to. */
#define walk_other_fields(walk, node, ...) \
	walk_fields_except(walk, node, (const void *const[]){ __VA_ARGS__, NULL })
void walk_fields_except(struct walk *walk, const void *node, const void *const *seen);
/* Walks it, and says whether it names a column. */
bool walk_condition(struct walk *walk, const PgQuery__Node *condition);

/* An empty schema is none. */
void affect(struct walk *walk, u32 kinds, enum reach reach, const char *schema, const char *table);
void affect_table(struct walk *walk, u32 kinds, const PgQuery__RangeVar *table);
void affect_any(struct walk *walk, u32 kinds);

/* The text of a String, or of a constant that is one. Otherwise "". */
const char *node_string(const PgQuery__Node *node);
