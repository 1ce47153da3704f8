#include "sql/walk.h"

/* A Node only wraps one message of any type, in a union. */
static const ProtobufCMessage *unwrap(const ProtobufCMessage *message)
{
	const PgQuery__Node *node = (const PgQuery__Node *)message;

	if (!message || message->descriptor != DESCRIPTOR(node))
		return message;
	return node->node_case ? (const ProtobufCMessage *)node->list : NULL;
}

struct sql_statement *walk_statement(const PgQuery__Node *root, const char *sql)
{
	struct walk walk = { .statement = statement_new(sql),
			     .root = unwrap((const ProtobufCMessage *)root) };

	if (!walk.root)
		statement_fail(walk.statement, "the parser gave no tree for it");
	walk_node(&walk, walk.root);
	statement_finish(walk.statement);
	return walk.statement;
}

/* A statement that did nothing of its own kind to a table does it to none. */
static void visit_statement(struct walk *walk, const struct node_type *type, const void *node)
{
	bool is_part_of_query = walk->place.in_query;
	u32 outer_kinds = walk->kinds, own_kinds;

	walk->kinds = 0;
	walk->place.kinds = type->kinds;
	walk->place.in_query = false;
	(type->visit ?: walk_fields)(walk, node);
	/* Whatever a query or EXPLAIN holds is its own. */
	own_kinds = type->kinds == KIND(SELECT) ? ~0U : type->kinds | walk->place.kinds;
	if (!(walk->kinds & own_kinds) && !is_part_of_query)
		affect(walk, walk->place.kinds, REACH_NONE, NULL, NULL);
	if (type->procedural)
		affect_any(walk, KIND(PROCEDURAL));
	walk->kinds |= outer_kinds;
}

void walk_node(struct walk *walk, const void *node)
{
	const ProtobufCMessage *message = unwrap(node);
	const struct place place = walk->place;
	const struct node_type *type;

	if (!message || walk->statement->fault)
		return;
	type = node_type_of(message->descriptor);
	if (type && type->kinds)
		visit_statement(walk, type, message);
	else if (type)
		(type->visit ?: walk_fields)(walk, message);
	else
		walk->statement->fault = xasprintf("reins does not know what a %s does",
						   message->descriptor->short_name);
	walk->place = place;
}

void walk_list(struct walk *walk, PgQuery__Node *const *nodes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		walk_node(walk, nodes[i]);
}

static bool is_among(const void *field, const void *const *seen)
{
	while (*seen && *seen != field)
		seen++;
	return *seen;
}

void walk_fields_except(struct walk *walk, const void *node, const void *const *seen)
{
	const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)node)->descriptor;

	for (unsigned i = 0; i < descriptor->n_fields; i++) {
		const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
		const void *value = (const char *)node + field->offset;
		const void *count = (const char *)node + field->quantifier_offset;

		if (field->type != PROTOBUF_C_TYPE_MESSAGE || is_among(value, seen))
			continue;
		if (field->label == PROTOBUF_C_LABEL_REPEATED)
			walk_list(walk, *(PgQuery__Node *const *const *)value,
				  *(const size_t *)count);
		else if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
			 *(const u32 *)count == field->id)
			walk_node(walk, *(const void *const *)value);
	}
}

void walk_fields(struct walk *walk, const void *node)
{
	walk_other_fields(walk, node, NULL);
}

bool walk_condition(struct walk *walk, const PgQuery__Node *condition)
{
	size_t columns = walk->columns;

	walk_node(walk, condition);
	return walk->columns != columns;
}

void affect(struct walk *walk, u32 kinds, enum reach reach, const char *schema, const char *table)
{
	walk->kinds |= kinds;
	if (walk->place.only_plans)
		kinds = KIND(SELECT);
	if (walk->place.copies && kinds == KIND(SELECT))
		kinds |= KIND(COPY);
	statement_add(walk->statement, kinds, reach, schema && *schema ? schema : NULL, table);
}

/* A database in the name can only be the session's own. */
void affect_table(struct walk *walk, u32 kinds, const PgQuery__RangeVar *table)
{
	const char *schema = table->schemaname;

	if (!*schema && kinds == KIND(CREATE))
		schema = walk->place.schema;
	affect(walk, kinds, REACH_TABLE, schema, table->relname);
}

void affect_any(struct walk *walk, u32 kinds)
{
	affect(walk, kinds, REACH_UNKNOWN, NULL, NULL);
}

const char *node_string(const PgQuery__Node *node)
{
	if (node && node->node_case == PG_QUERY__NODE__NODE_STRING)
		return node->string->sval;
	if (node && node->node_case == PG_QUERY__NODE__NODE_A_CONST &&
	    node->a_const->val_case == PG_QUERY__A__CONST__VAL_SVAL)
		return node->a_const->sval->sval;
	return "";
}
