/* Statements that define, change and drop objects. */
#include "sql/visitors.h"

#define OBJECT(name) PG_QUERY__OBJECT_TYPE__OBJECT_##name
#define ACTION(name) PG_QUERY__ALTER_TABLE_TYPE__AT_##name

static bool is_relation(PgQuery__ObjectType type)
{
	return type == OBJECT(TABLE) || type == OBJECT(VIEW) || type == OBJECT(MATVIEW) ||
	       type == OBJECT(FOREIGN_TABLE) || type == OBJECT(SEQUENCE) || type == OBJECT(INDEX);
}

static bool is_part_of_table(PgQuery__ObjectType type)
{
	return type == OBJECT(COLUMN) || type == OBJECT(TABCONSTRAINT) || type == OBJECT(TRIGGER) ||
	       type == OBJECT(RULE) || type == OBJECT(POLICY);
}

/* For the statements that name an object of any type by a list of words. */
static void affect_object(struct walk *walk, PgQuery__ObjectType type, const PgQuery__Node *object)
{
	u32 kinds = walk->place.kinds;

	if (type == OBJECT(SCHEMA)) {
		affect(walk, kinds, REACH_UNKNOWN, node_string(object), NULL);
	} else if (is_relation(type) || is_part_of_table(type)) {
		PgQuery__Node *const *words = object->list->items;
		size_t count = object->list->n_items - is_part_of_table(type);

		if (count)
			affect(walk, kinds, REACH_TABLE,
			       count > 1 ? node_string(words[count - 2]) : NULL,
			       node_string(words[count - 1]));
	}
	walk_node(walk, object);
}

static void cascade(struct walk *walk, PgQuery__DropBehavior behavior)
{
	if (behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE)
		affect_any(walk, KIND(DROP));
}

void visit_any_table(struct walk *walk, const void *node)
{
	walk_fields(walk, node);
	affect_any(walk, walk->place.kinds);
}

/* VACUUM and its like work on every table if they name none. */
void visit_maintenance(struct walk *walk, const void *node)
{
	walk_fields(walk, node);
	if (!walk->kinds)
		affect_any(walk, walk->place.kinds);
}

void visit_drop(struct walk *walk, const void *node)
{
	const PgQuery__DropStmt *drop = node;

	if (drop->remove_type == OBJECT(POLICY))
		walk->place.kinds = KIND(GRANT);
	/* Its own tables go with it. */
	if (drop->remove_type == OBJECT(EXTENSION))
		affect_any(walk, KIND(DROP));
	for (size_t i = 0; i < drop->n_objects; i++)
		affect_object(walk, drop->remove_type, drop->objects[i]);
	cascade(walk, drop->behavior);
}

void visit_comment(struct walk *walk, const void *node)
{
	const PgQuery__CommentStmt *comment = node;

	affect_object(walk, comment->objtype, comment->object);
}

void visit_security_label(struct walk *walk, const void *node)
{
	const PgQuery__SecLabelStmt *label = node;

	affect_object(walk, label->objtype, label->object);
}

/* LIKE and REFERENCES only look at the other table. */
void visit_reference(struct walk *walk, const void *node)
{
	walk->place.kinds = KIND(SELECT);
	walk_fields(walk, node);
}

/* A child's rows become its parent's. */
void visit_create_table(struct walk *walk, const void *node)
{
	const PgQuery__CreateStmt *create = node;

	walk_other_fields(walk, node, &create->inh_relations);
	walk->place.kinds = KIND(ALTER);
	walk_list(walk, create->inh_relations, create->n_inh_relations);
}

void visit_create_table_as(struct walk *walk, const void *node)
{
	const PgQuery__CreateTableAsStmt *create = node;

	walk_node(walk, create->into);
	walk->place.in_query = true;
	walk_other_fields(walk, node, &create->into);
}

void visit_create_view(struct walk *walk, const void *node)
{
	const PgQuery__ViewStmt *view = node;

	affect_table(walk, KIND(CREATE), view->view);
	if (view->replace)
		affect_table(walk, KIND(ALTER), view->view);
	walk->place.in_query = true;
	walk_other_fields(walk, node, &view->view);
}

void visit_create_schema(struct walk *walk, const void *node)
{
	const PgQuery__CreateSchemaStmt *create = node;

	affect(walk, KIND(CREATE), REACH_NONE, NULL, NULL);
	walk->place.schema = create->schemaname;
	if (!*create->schemaname && create->authrole)
		walk->place.schema = create->authrole->rolename;
	walk_fields(walk, node);
}

/* Collations and the like are only data. */
void visit_define(struct walk *walk, const void *node)
{
	const PgQuery__DefineStmt *define = node;

	walk_fields(walk, node);
	if (define->kind != OBJECT(COLLATION) && define->kind != OBJECT(TSCONFIGURATION) &&
	    define->kind != OBJECT(TSDICTIONARY))
		affect_any(walk, KIND(PROCEDURAL));
}

/* A subscriber reads what is published. */
void visit_create_publication(struct walk *walk, const void *node)
{
	if (((const PgQuery__CreatePublicationStmt *)node)->for_all_tables)
		affect_any(walk, KIND(SELECT));
	walk_fields(walk, node);
}

void visit_published(struct walk *walk, const void *node)
{
	const PgQuery__PublicationObjSpec *published = node;

	if (!published->pubtable)
		affect(walk, KIND(SELECT), REACH_UNKNOWN, published->name, NULL);
	visit_reference(walk, node);
}

/* The kinds that an action of ALTER TABLE has besides `alter`. */
static u32 walk_action(struct walk *walk, const PgQuery__AlterTableCmd *action)
{
	bool names_column = walk_condition(walk, action->def);

	/* ALTER TYPE ... ADD ATTRIBUTE ... CASCADE changes the tables of that type, and drops
	 * nothing. */
	if (action->subtype != ACTION(AddColumn) && action->subtype != ACTION(AlterColumnType))
		cascade(walk, action->behavior);
	else if (action->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE)
		affect_any(walk, KIND(ALTER));
	switch (action->subtype) {
	case ACTION(DropColumn):
	case ACTION(DetachPartition):
	case ACTION(DetachPartitionFinalize):
		return KIND(DROP);
	case ACTION(AlterColumnType):
		/* USING NULL empties the column. */
		return action->def->column_def->raw_default && !names_column
			       ? KIND(UPDATE) | KIND(UNBOUNDED)
			       : 0;
	case ACTION(ChangeOwner):
	case ACTION(EnableRowSecurity):
	case ACTION(DisableRowSecurity):
	case ACTION(ForceRowSecurity):
	case ACTION(NoForceRowSecurity):
		return KIND(GRANT);
	case ACTION(GenericOptions):
		/* Those of a foreign table can name a program. */
		affect_any(walk, KIND(PROCEDURAL));
		return 0;
	default:
		return 0;
	}
}

void visit_alter_table(struct walk *walk, const void *node)
{
	const PgQuery__AlterTableStmt *alter = node;

	walk_other_fields(walk, node, &alter->cmds);
	for (size_t i = 0; i < alter->n_cmds; i++) {
		u32 kinds = walk_action(walk, alter->cmds[i]->alter_table_cmd);

		if (kinds)
			affect_table(walk, kinds, alter->relation);
	}
}

void visit_alter_domain(struct walk *walk, const void *node)
{
	walk_fields(walk, node);
	cascade(walk, ((const PgQuery__AlterDomainStmt *)node)->behavior);
}

/* Both names count, so that no table takes the place of one that a rule protects. */
void visit_rename(struct walk *walk, const void *node)
{
	const PgQuery__RenameStmt *renaming = node;
	PgQuery__ObjectType type = renaming->rename_type;

	if (type == OBJECT(ROLE) || type == OBJECT(POLICY))
		walk->place.kinds = KIND(GRANT);
	walk_fields(walk, node);
	if (is_relation(type))
		affect(walk, KIND(ALTER), REACH_TABLE, renaming->relation->schemaname,
		       renaming->newname);
	if (type == OBJECT(SCHEMA)) {
		affect(walk, KIND(ALTER), REACH_UNKNOWN, renaming->subname, NULL);
		affect(walk, KIND(ALTER), REACH_UNKNOWN, renaming->newname, NULL);
	}
	if (type == OBJECT(DATABASE) || renaming->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE)
		affect_any(walk, KIND(ALTER));
}

void visit_set_schema(struct walk *walk, const void *node)
{
	const PgQuery__AlterObjectSchemaStmt *move = node;

	walk_fields(walk, node);
	if (move->relation)
		affect(walk, KIND(ALTER), REACH_TABLE, move->newschema, move->relation->relname);
	if (move->object_type == OBJECT(EXTENSION))
		affect_any(walk, KIND(ALTER));
}

void visit_change_owner(struct walk *walk, const void *node)
{
	walk_fields(walk, node);
	affect(walk, KIND(GRANT), REACH_NONE, NULL, NULL);
}

void visit_grant(struct walk *walk, const void *node)
{
	const PgQuery__GrantStmt *grant = node;

	if (grant->targtype == PG_QUERY__GRANT_TARGET_TYPE__ACL_TARGET_DEFAULTS)
		affect_any(walk, KIND(GRANT));
	if (grant->targtype == PG_QUERY__GRANT_TARGET_TYPE__ACL_TARGET_ALL_IN_SCHEMA)
		for (size_t i = 0; i < grant->n_objects; i++)
			affect(walk, KIND(GRANT), REACH_UNKNOWN, node_string(grant->objects[i]),
			       NULL);
	walk_fields(walk, node);
}

/* WITH NO DATA empties the view. */
void visit_refresh(struct walk *walk, const void *node)
{
	const PgQuery__RefreshMatViewStmt *refresh = node;

	walk_fields(walk, node);
	if (refresh->skip_data)
		affect_table(walk, KIND(TRUNCATE), refresh->relation);
}
