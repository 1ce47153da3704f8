#include "gateway/postgres/settings.h"

#include "gateway/postgres/packet.h"
#include "sql/statement.h"

#define PROBE "reins probe"

static const char *const setting_names[SETTING_COUNT] = {
	[SETTING_STRINGS] = "standard_conforming_strings",
	[SETTING_ENCODING] = "client_encoding",
};

static struct setting_value value_of(enum setting setting, const char *value)
{
	struct setting_value made = {
		.is_known = true,
		.misreading = sql_setting_misreading(setting_names[setting], value),
	};

	/* The one alias that the server does not replace. */
	(void)snprintf(made.text, sizeof(made.text), "%s",
		       strcmp(value, "UNICODE") ? value : "UTF8");
	return made;
}

static bool has_duplicates(const char *encoding)
{
	return text_starts_with(text_of(encoding), "EUC_") || !strcmp(encoding, "MULE_INTERNAL");
}

enum conversion settings_conversion(const struct settings *settings,
				    const struct setting_value *client_encoding)
{
	const char *client = client_encoding->text, *server = settings->server_encoding.text;

	/* With SQL_ASCII, the server takes the bytes to be in its own encoding. */
	if (!strcmp(client, server) || !strcmp(client, "SQL_ASCII"))
		return strcmp(server, "UTF8") ? CONVERSION_EXACT : CONVERSION_NONE;
	return has_duplicates(client) || has_duplicates(server) ? CONVERSION_LOSSY
								: CONVERSION_EXACT;
}

void settings_take_report(struct settings *settings, const char *name, const char *value)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (!strcmp(name, setting_names[setting]))
			settings->reported[setting] = value_of(setting, value);
	if (!strcmp(name, "server_encoding"))
		settings->server_encoding = value_of(SETTING_ENCODING, value);
}

void settings_take_row(struct settings *settings, struct text row)
{
	_cleanup_(freep) char *value = NULL;
	u32 size;

	text_take(&row, sizeof(u16));
	if (!packet_take_u32(&row, &size) || size != row.size)
		return;
	value = text_to_string(row);
	settings->probed[settings->probing] = value_of(settings->probing, value);
}

void settings_note_sent(struct settings *settings, const struct debt *debt)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		settings->probed[setting].is_known = false;
	if (debt_ends_in_ready(debt))
		settings->has_planned = settings->has_executed = false;
	else if (debt->type == DEBT_EXECUTE)
		settings->has_executed = true;
	else if (debt->type != DEBT_CLOSE)
		settings->has_planned = true;
}

/* SHOW takes no snapshot, so SET TRANSACTION can still follow. */
static void probe(enum setting setting, struct backlog *backlog, struct buffer *out)
{
	_cleanup_(freep) char *sql = xasprintf("SHOW %s", setting_names[setting]);
	const struct {
		enum debt_type type;
		const char *strings[2];
		size_t zeros;
	} messages[] = {
		{ DEBT_CLOSE, { "S" PROBE }, 0 }, /* one that was cancelled may have left it */
		{ DEBT_PARSE, { PROBE, sql }, sizeof(u16) },
		{ DEBT_BIND, { PROBE, PROBE }, 3 * sizeof(u16) },
		{ DEBT_EXECUTE, { PROBE }, sizeof(u32) },
		{ DEBT_CLOSE, { "P" PROBE }, 0 },
		{ DEBT_CLOSE, { "S" PROBE }, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		size_t start = packet_begin((char)messages[i].type, out);

		packet_add_string(messages[i].strings[0], out);
		if (messages[i].strings[1])
			packet_add_string(messages[i].strings[1], out);
		buffer_append(out, &(u64){ 0 }, messages[i].zeros);
		packet_end(start, out);
		backlog_add(backlog, messages[i].type, 1)->is_probe = true;
	}
}

/* Even planning can call functions, but not in an aborted transaction, where a probe would fail. */
static bool may_have_changed(const struct settings *settings)
{
	return settings->has_executed || (settings->has_planned && !settings->is_aborted);
}

const struct setting_value *settings_find(struct settings *settings, enum setting setting,
					  struct backlog *backlog, struct buffer *to_server)
{
	struct setting_value *probed = &settings->probed[setting];

	if (backlog_owes_ready(backlog))
		return NULL;
	if (probed->is_known)
		return backlog->count ? NULL : probed;
	if (settings->reported[setting].is_known && !may_have_changed(settings))
		return &settings->reported[setting];
	*probed = (struct setting_value){
		.is_known = true,
		.misreading =
			"the server does not tell its standard_conforming_strings or client_encoding; send such text as a parameter",
	};
	settings->probing = setting;
	probe(setting, backlog, to_server);
	backlog_await(backlog, to_server);
	return NULL;
}
