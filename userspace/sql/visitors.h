/* What the types of node do that need more than a walk over their fields. */
#pragma once

#include "sql/walk.h"

typedef void visitor(struct walk *walk, const void *node);

/* visit_data.c */
visitor visit_table, visit_column, visit_current_of, visit_sublink, visit_select, visit_into,
	visit_insert, visit_update, visit_delete, visit_merge, visit_copy, visit_truncate,
	visit_lock;

/* visit_session.c */
visitor visit_prepare, visit_execute, visit_deallocate, visit_declare, visit_fetch, visit_close,
	visit_discard, visit_explain, visit_transaction, visit_set, visit_call;

/* visit_schema.c */
visitor visit_any_table, visit_maintenance, visit_drop, visit_comment, visit_security_label,
	visit_reference, visit_create_table, visit_create_table_as, visit_create_view,
	visit_create_schema, visit_define, visit_create_publication, visit_published,
	visit_alter_table, visit_alter_domain, visit_rename, visit_set_schema, visit_change_owner,
	visit_grant, visit_refresh;
