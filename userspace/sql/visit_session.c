/* Statements about the session: its settings, prepared statements, cursors and transactions. */
#include <strings.h>

#include "sql/visitors.h"

static void handle(struct walk *walk, enum sql_handling handling, const char *name)
{
	struct sql_statement *statement = walk->statement;

	statement->handling = handling;
	statement->name = *name ? xstrdup(name) : NULL;
}

void visit_prepare(struct walk *walk, const void *node)
{
	const PgQuery__PrepareStmt *prepare = node;

	if (node != walk->root) {
		walk_fields(walk, node);
		return;
	}
	handle(walk, HANDLING_PREPARE, prepare->name);
	walk->statement->inner = walk_statement(prepare->query, walk->statement->sql);
	walk_other_fields(walk, node, &prepare->query);
}

void visit_execute(struct walk *walk, const void *node)
{
	const PgQuery__ExecuteStmt *execute = node;

	if (walk->statement->handling)
		statement_fail(walk->statement, "it runs more than one prepared statement");
	else
		handle(walk, HANDLING_EXECUTE, execute->name);
	walk->statement->only_plans = walk->place.only_plans;
	walk_fields(walk, node);
}

void visit_deallocate(struct walk *walk, const void *node)
{
	if (node == walk->root)
		handle(walk, HANDLING_DEALLOCATE, ((const PgQuery__DeallocateStmt *)node)->name);
}

/* Within EXPLAIN it leaves no cursor. */
void visit_declare(struct walk *walk, const void *node)
{
	enum {
		CURSOR_OPT_HOLD = 0x20
	};
	const PgQuery__DeclareCursorStmt *declare = node;

	if (node == walk->root) {
		handle(walk, HANDLING_DECLARE, declare->portalname);
		walk->statement->outlasts_transaction = declare->options & CURSOR_OPT_HOLD;
		walk->statement->inner = walk_statement(declare->query, walk->statement->sql);
	}
	walk_fields(walk, node);
}

void visit_fetch(struct walk *walk, const void *node)
{
	if (node == walk->root)
		handle(walk, HANDLING_FETCH, ((const PgQuery__FetchStmt *)node)->portalname);
}

void visit_close(struct walk *walk, const void *node)
{
	if (node == walk->root)
		handle(walk, HANDLING_CLOSE, ((const PgQuery__ClosePortalStmt *)node)->portalname);
}

void visit_discard(struct walk *walk, const void *node)
{
	const PgQuery__DiscardStmt *discard = node;

	if (node == walk->root && discard->target == PG_QUERY__DISCARD_MODE__DISCARD_ALL)
		handle(walk, HANDLING_DISCARD, "");
}

/* As defGetBoolean() has it. */
static bool is_false(const PgQuery__Node *value)
{
	if (value && value->node_case == PG_QUERY__NODE__NODE_INTEGER)
		return value->integer->ival == 0;
	return !strcasecmp(node_string(value), "false") || !strcasecmp(node_string(value), "off");
}

void visit_explain(struct walk *walk, const void *node)
{
	const PgQuery__ExplainStmt *explain = node;
	bool runs = false;

	for (size_t i = 0; i < explain->n_options; i++) {
		const PgQuery__DefElem *option = explain->options[i]->def_elem;

		runs |= !strcasecmp(option->defname, "analyze") && !is_false(option->arg);
	}
	walk->place.only_plans |= !runs;
	walk_fields(walk, node);
}

/* A prepared transaction outlives its session, and any session can end it. */
void visit_transaction(struct walk *walk, const void *node)
{
	const PgQuery__TransactionStmt *transaction = node;

	walk->statement->begins_transaction =
		transaction->kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_BEGIN ||
		transaction->kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_START;
	walk->statement->ends_transaction =
		!transaction->chain &&
		(transaction->kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_COMMIT ||
		 transaction->kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_ROLLBACK);
	if (transaction->kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_PREPARE ||
	    transaction->kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_COMMIT_PREPARED ||
	    transaction->kind == PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_ROLLBACK_PREPARED)
		walk->place.kinds = KIND(ALTER);
}

static const char *plain_value(const PgQuery__Node *value)
{
	while (value->node_case == PG_QUERY__NODE__NODE_TYPE_CAST)
		value = value->type_cast->arg;
	if (value->node_case == PG_QUERY__NODE__NODE_A_CONST &&
	    value->a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL && !value->a_const->ival->ival)
		return "0";
	return node_string(value);
}

static void set(struct walk *walk, const char *name, const PgQuery__Node *value)
{
	if (!walk->statement->misreading)
		walk->statement->misreading = sql_setting_misreading(name, plain_value(value));
}

/* It may be part of ALTER ROLE and its like. A function's own setting ends with its call. */
void visit_set(struct walk *walk, const void *node)
{
	const PgQuery__VariableSetStmt *setting = node;
	const ProtobufCMessage *root = walk->root;

	if (setting->n_args && root->descriptor != DESCRIPTOR(create_function_stmt) &&
	    root->descriptor != DESCRIPTOR(alter_function_stmt))
		set(walk, setting->name, setting->args[0]);
	walk_fields(walk, node);
}

void visit_call(struct walk *walk, const void *node)
{
	const PgQuery__FuncCall *call = node;

	if (call->n_args >= 2 &&
	    !strcmp(node_string(call->funcname[call->n_funcname - 1]), "set_config"))
		set(walk, plain_value(call->args[0]), call->args[1]);
	walk_fields(walk, node);
}
