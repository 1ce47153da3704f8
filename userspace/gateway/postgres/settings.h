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
	bool is_known;
	char text[16];		/* enough for the name of any encoding */
	const char *misreading; /* as in struct sql_statement */
};

struct settings {
	struct setting_value reported[SETTING_COUNT];
	struct setting_value probed[SETTING_COUNT]; /* until the client's next message is sent */
	enum setting probing;
	struct setting_value server_encoding;
	bool is_aborted; /* as the latest ReadyForQuery had it */
	/* What was sent in this series. */
	bool has_planned, has_executed;
};

/* What becomes of a client's text that is not ASCII, on its way into the database's encoding. */
enum conversion {
	CONVERSION_NONE,  /* it is UTF-8 all the way, as the parser takes it */
	CONVERSION_EXACT, /* its tokens stay, but a name is spelled, folded and cut differently */
	CONVERSION_LOSSY, /* two characters can become one, and so end a $tag$ string early */
};

enum conversion settings_conversion(const struct settings *settings,
				    const struct setting_value *client_encoding);

/* Of a ParameterStatus. */
void settings_take_report(struct settings *settings, const char *name, const char *value);
/* Of the DataRow that answers a probe. */
void settings_take_row(struct settings *settings, struct text row);
/* Comes for each of the client's messages that is sent. */
void settings_note_sent(struct settings *settings, const struct debt *debt);
/* What the next message will be read by. Returns NULL while the server must be waited for. */
const struct setting_value *settings_find(struct settings *settings, enum setting setting,
					  struct backlog *backlog, struct buffer *to_server);
