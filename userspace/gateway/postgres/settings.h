/*
 * The settings by which the server reads a text. It reports a change only before ReadyForQuery, so
 * in the middle of a pipeline it is asked.
 */
#pragma once

#include "gateway/postgres/backlog.h"

enum setting {
	SETTING_STRINGS,
	SETTING_ENCODING,
	SETTING_COUNT,
};

struct setting_value {
	bool is_known, is_utf8;
	const char *misreading; /* as in struct sql_statement */
};

struct settings {
	struct setting_value reported[SETTING_COUNT];
	struct setting_value probed[SETTING_COUNT]; /* until the client's next message is sent */
	enum setting probing;
	bool server_is_utf8;
	bool is_aborted; /* as the latest ReadyForQuery had it */
	/* What was sent in this series. */
	bool has_planned, has_executed;
};

/* Of a ParameterStatus. */
void settings_take_report(struct settings *settings, const char *name, const char *value);
/* Of the DataRow that answers a probe. */
void settings_take_row(struct settings *settings, struct text row);
/* Comes for each of the client's messages that is sent. */
void settings_note_sent(struct settings *settings, const struct debt *debt);
/* What the next message will be read by. Returns NULL while the server must be waited for. */
const struct setting_value *settings_find(struct settings *settings, enum setting setting,
					  struct backlog *backlog, struct buffer *to_server);
