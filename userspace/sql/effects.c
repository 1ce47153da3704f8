#include "sql/effects.h"

#include "sql/limits.h"

static const enum sql_kind gravest_first[] = {
	SQL_DROP,   SQL_TRUNCATE, SQL_UNBOUNDED, SQL_PROCEDURAL, SQL_GRANT,  SQL_ALTER,
	SQL_DELETE, SQL_UPDATE,	  SQL_CREATE,	 SQL_COPY,	 SQL_INSERT, SQL_SELECT,
};

struct sql_statement *statement_new(const char *sql)
{
	struct sql_statement *statement = xcalloc(1, sizeof(*statement));

	statement->holders = 1;
	statement->kind = SQL_OTHER;
	statement->sql = xstrdup(sql ?: "");
	return statement;
}

static bool same_name(const char *one, const char *other)
{
	return one && other ? strcmp(one, other) == 0 : one == other;
}

void statement_add(struct sql_statement *statement, u32 kinds, enum reach reach, const char *schema,
		   const char *table)
{
	if (statement->fault)
		return;
	for (size_t i = 0; i < statement->effect_count; i++) {
		const struct sql_effect *effect = &statement->effects[i];

		if (effect->kinds == kinds && effect->reach == reach &&
		    same_name(effect->table, table) && same_name(effect->schema, schema))
			return;
	}
	if (statement->effect_count == SQL_MAX_EFFECTS) {
		statement_fail(statement, "it does more than " SQL_LIMIT(
						  SQL_MAX_EFFECTS) " things to tables; split it");
		return;
	}
	array_push(statement->effects, statement->effect_count,
		   (struct sql_effect){ kinds, reach, schema ? xstrdup(schema) : NULL,
					table ? xstrdup(table) : NULL });
}

void statement_fail(struct sql_statement *statement, const char *fault)
{
	if (!statement->fault)
		statement->fault = xstrdup(fault);
}

void statement_drop_effects(struct sql_statement *statement)
{
	for (size_t i = 0; i < statement->effect_count; i++) {
		free(statement->effects[i].schema);
		free(statement->effects[i].table);
	}
	free(take_ptr(&statement->effects));
	statement->effect_count = 0;
}

void statement_finish(struct sql_statement *statement)
{
	u32 kinds = 0;

	if (statement->fault)
		statement_drop_effects(statement);
	else if (!statement->effect_count)
		statement_add(statement, KIND(OTHER), REACH_NONE, NULL, NULL);
	for (size_t i = 0; i < statement->effect_count; i++)
		kinds |= statement->effects[i].kinds;
	for (size_t i = 0; i < ARRAY_SIZE(gravest_first); i++) {
		if (kinds & 1U << gravest_first[i]) {
			statement->kind = gravest_first[i];
			return;
		}
	}
}
