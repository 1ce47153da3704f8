/* Statements that read and change rows. */
#include "sql/limits.h"
#include "sql/visitors.h"

/* A server in another encoding folds and shortens other names in its own way. */
static bool names_cte(const struct cte_scope *scope, const PgQuery__RangeVar *table)
{
	if (*table->schemaname || !text_is_ascii(text_of(table->relname)))
		return false;
	for (; scope; scope = scope->outer)
		for (size_t i = 0; i < scope->count; i++)
			if (!strcmp(scope->ctes[i]->common_table_expr->ctename, table->relname))
				return true;
	return false;
}

void visit_table(struct walk *walk, const void *node)
{
	if (walk->place.in_query && names_cte(walk->place.scope, node))
		return;
	affect_table(walk, walk->place.kinds, node);
	if (walk->place.locks)
		affect_table(walk, KIND(UPDATE), node);
}

void visit_column(struct walk *walk, const void *node)
{
	const PgQuery__ColumnRef *column = node;

	if (column->fields[0]->node_case != PG_QUERY__NODE__NODE_A_STAR)
		walk->columns++;
}

void visit_current_of(struct walk *walk, const void *node)
{
	(void)node;
	walk->columns++;
}

/* A sub-select is part of a query even where it stands in a definition. */
void visit_sublink(struct walk *walk, const void *node)
{
	walk->place.in_query = true;
	walk_fields(walk, node);
}

static size_t count_ctes(const struct cte_scope *scope)
{
	size_t count = 0;

	for (; scope; scope = scope->outer)
		count += scope->count;
	return count;
}

/*
 * From here on, the tables that are named are read. Without RECURSIVE, a CTE sees only those before
 * it, so its own name and later ones are still tables.
 */
static void enter_query(struct walk *walk, const PgQuery__WithClause *with, struct cte_scope *scope)
{
	walk->place.kinds = KIND(SELECT);
	walk->place.in_query = true;
	if (!with)
		return;
	*scope = (struct cte_scope){ walk->place.scope, with->ctes, with->n_ctes };
	if (count_ctes(scope) > SQL_MAX_CTES)
		statement_fail(walk->statement,
			       "it has more than " SQL_LIMIT(SQL_MAX_CTES) " CTEs; split it");
	walk->place.scope = scope;
	for (size_t i = 0; i < with->n_ctes; i++) {
		scope->count = with->recursive ? with->n_ctes : i;
		walk_node(walk, with->ctes[i]);
	}
	scope->count = with->n_ctes;
}

void visit_select(struct walk *walk, const void *node)
{
	const PgQuery__SelectStmt *select = node;
	bool locks = walk->place.locks;
	struct cte_scope scope;

	enter_query(walk, select->with_clause, &scope);
	walk->place.locks = locks || select->n_locking_clause;
	walk_list(walk, select->from_clause, select->n_from_clause);
	walk->place.locks = locks;
	/* FOR UPDATE OF names aliases. */
	walk_other_fields(walk, node, &select->with_clause, &select->from_clause,
			  &select->locking_clause);
}

void visit_into(struct walk *walk, const void *node)
{
	const PgQuery__IntoClause *into = node;

	affect_table(walk, KIND(CREATE), into->rel);
	walk_other_fields(walk, node, &into->rel);
}

/* A target is a table even where a CTE has its name. */
static void change(struct walk *walk, const PgQuery__RangeVar *target, u32 kinds, bool bounded,
		   bool returns)
{
	affect_table(walk, bounded ? kinds : kinds | KIND(UNBOUNDED), target);
	if (returns)
		affect_table(walk, KIND(SELECT), target);
}

void visit_insert(struct walk *walk, const void *node)
{
	const PgQuery__InsertStmt *insert = node;
	const PgQuery__OnConflictClause *conflict = insert->on_conflict_clause;
	struct cte_scope scope;

	enter_query(walk, insert->with_clause, &scope);
	change(walk, insert->relation, KIND(INSERT), true, insert->n_returning_list);
	if (conflict && conflict->action == PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_UPDATE)
		affect_table(walk, KIND(UPDATE), insert->relation);
	walk_other_fields(walk, node, &insert->with_clause, &insert->relation);
}

void visit_update(struct walk *walk, const void *node)
{
	const PgQuery__UpdateStmt *update = node;
	struct cte_scope scope;

	enter_query(walk, update->with_clause, &scope);
	change(walk, update->relation, KIND(UPDATE), walk_condition(walk, update->where_clause),
	       update->n_returning_list);
	walk_other_fields(walk, node, &update->with_clause, &update->relation,
			  &update->where_clause);
}

void visit_delete(struct walk *walk, const void *node)
{
	const PgQuery__DeleteStmt *deletion = node;
	struct cte_scope scope;

	enter_query(walk, deletion->with_clause, &scope);
	change(walk, deletion->relation, KIND(DELETE), walk_condition(walk, deletion->where_clause),
	       deletion->n_returning_list);
	walk_other_fields(walk, node, &deletion->with_clause, &deletion->relation,
			  &deletion->where_clause);
}

/* ON and an action's AND are together what WHERE is to an UPDATE. */
void visit_merge(struct walk *walk, const void *node)
{
	const PgQuery__MergeStmt *merge = node;
	struct cte_scope scope;
	bool joins;

	enter_query(walk, merge->with_clause, &scope);
	joins = walk_condition(walk, merge->join_condition);
	for (size_t i = 0; i < merge->n_merge_when_clauses; i++) {
		const PgQuery__MergeWhenClause *when =
			merge->merge_when_clauses[i]->merge_when_clause;
		bool bounded = walk_condition(walk, when->condition) || joins;

		if (when->command_type == PG_QUERY__CMD_TYPE__CMD_UPDATE)
			change(walk, merge->relation, KIND(UPDATE), bounded, false);
		else if (when->command_type == PG_QUERY__CMD_TYPE__CMD_DELETE)
			change(walk, merge->relation, KIND(DELETE), bounded, false);
		else if (when->command_type == PG_QUERY__CMD_TYPE__CMD_INSERT)
			affect_table(walk, KIND(INSERT), merge->relation);
		else
			affect_table(walk, KIND(SELECT), merge->relation);
		walk_other_fields(walk, when, &when->condition);
	}
	walk_other_fields(walk, node, &merge->with_clause, &merge->relation, &merge->join_condition,
			  &merge->merge_when_clauses);
}

void visit_copy(struct walk *walk, const void *node)
{
	const PgQuery__CopyStmt *copy = node;

	walk->place.kinds |= copy->is_from ? KIND(INSERT) : KIND(SELECT);
	walk->place.copies = true;
	walk_fields(walk, node);
	if (copy->is_program || *copy->filename)
		affect_any(walk, KIND(PROCEDURAL));
}

void visit_truncate(struct walk *walk, const void *node)
{
	const PgQuery__TruncateStmt *truncation = node;

	walk_fields(walk, node);
	if (truncation->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE)
		affect_any(walk, KIND(TRUNCATE));
}

/* The weakest mode is the one that SELECT takes. The others can keep writers waiting. */
void visit_lock(struct walk *walk, const void *node)
{
	enum {
		ACCESS_SHARE = 1
	};
	const PgQuery__LockStmt *lock = node;

	if (lock->mode == ACCESS_SHARE)
		walk->place.kinds = KIND(SELECT);
	walk_fields(walk, node);
}
