/* Reads a client's text as the server will, or says that it cannot. */
#include "base/error.h"
#include "gateway/postgres/session.h"

#define ODD_NAME \
	"the name of a table, prepared statement or portal must be ASCII, unless both the client and the database use UTF8"
#define ODD_TEXT \
	"between these encodings of the client and the database, a statement must be ASCII; send other text as a parameter, or use the database's encoding"

/* The functions that libpq calls. Their numbers are fixed, in PostgreSQL's pg_proc.dat. */
static const struct {
	u32 functions[8];
	const char *sql;
} large_objects[] = {
	/* lo_open, lo_close, loread, lo_lseek, lo_tell, lo_lseek64, lo_tell64 */
	{ { 952, 953, 954, 956, 958, 3170, 3171 }, "SELECT data FROM pg_catalog.pg_largeobject" },
	/* lo_create, lo_creat */
	{ { 715, 957 }, "INSERT INTO pg_catalog.pg_largeobject VALUES ($1)" },
	/* lowrite, lo_truncate, lo_truncate64 */
	{ { 955, 1004, 3172 }, "UPDATE pg_catalog.pg_largeobject SET data = $2 WHERE loid = $1" },
	/* lo_unlink */
	{ { 964 }, "DELETE FROM pg_catalog.pg_largeobject WHERE loid = $1" },
};

static const char *large_object_sql(u32 function)
{
	for (size_t i = 0; i < ARRAY_SIZE(large_objects); i++)
		for (const u32 *known = large_objects[i].functions; *known; known++)
			if (*known == function)
				return large_objects[i].sql;
	return NULL;
}

void read_call(struct session *session, u32 function)
{
	_cleanup_(freep) char *call = NULL;
	struct order *order = &session->order;

	if (order->is_parsed)
		return;
	call = xasprintf("CALL function_%u()", function);
	sql_parse(text_of(large_object_sql(function) ?: call), &order->script);
	order->is_parsed = true;
}

static const struct setting_value *find_setting(struct session *session, enum setting setting)
{
	return settings_find(&session->settings, setting, &session->backlog, to_server(session));
}

int read_name(struct session *session, const char *name)
{
	const struct setting_value *encoding;

	if (text_is_ascii(text_of(name)))
		return 1;
	encoding = find_setting(session, SETTING_ENCODING);
	if (!encoding)
		return 0;
	return settings_conversion(&session->settings, encoding) == CONVERSION_NONE
		       ? 1
		       : fail(-EILSEQ, ODD_NAME);
}

static int read_names(struct session *session, const struct sql_statement *statement)
{
	int result = read_name(session, statement->name ?: "");

	for (size_t i = 0; i < statement->effect_count && result > 0; i++) {
		result = read_name(session, statement->effects[i].table ?: "");
		if (result > 0)
			result = read_name(session, statement->effects[i].schema ?: "");
	}
	return result > 0 && statement->inner ? read_names(session, statement->inner) : result;
}

static int distrust(struct order *order, const char *misreading)
{
	struct sql_statement *unknown =
		sql_statement_unknown(order->script.statements[0]->sql, misreading);

	unknown->misreading = misreading;
	sql_script_free(&order->script);
	array_push(order->script.statements, order->script.count, unknown);
	return 1;
}

static int check_script(struct session *session)
{
	const struct sql_script *script = &session->order.script;
	bool needs[SETTING_COUNT] = { 0 };

	for (size_t i = 0; i < script->count; i++) {
		needs[SETTING_STRINGS] |= script->statements[i]->needs_standard_strings;
		needs[SETTING_ENCODING] |= script->statements[i]->needs_utf8;
	}
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		const struct setting_value *value;

		if (!needs[setting])
			continue;
		value = find_setting(session, setting);
		if (!value)
			return 0;
		if (value->misreading)
			return distrust(&session->order, value->misreading);
		if (setting == SETTING_ENCODING &&
		    settings_conversion(&session->settings, value) == CONVERSION_LOSSY)
			return distrust(&session->order, ODD_TEXT);
	}
	for (size_t i = 0; i < script->count; i++) {
		int result = read_names(session, script->statements[i]);

		if (result <= 0)
			return result ? distrust(&session->order, ODD_NAME) : 0;
	}
	return 1;
}

int read_script(struct session *session, struct text sql)
{
	struct order *order = &session->order;

	if (!order->is_parsed)
		sql_parse(sql, &order->script);
	order->is_parsed = true;
	if (!order->is_read)
		order->is_read = check_script(session);
	return order->is_read;
}
