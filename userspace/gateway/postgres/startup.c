#include "gateway/postgres/startup.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/error.h"
#include "gateway/postgres/packet.h"
#include "sql/statement.h"

/* As pg_split_opts(). */
static bool take_word(const char **rest, struct buffer *word)
{
	const char *at = *rest;

	word->size = 0;
	buffer_append(word, "", 0);
	while (isspace((u8)*at))
		at++;
	if (!*at)
		return false;
	for (; *at && !isspace((u8)*at); at++) {
		if (*at == '\\')
			at++;
		if (!*at)
			break;
		buffer_append(word, at, 1);
	}
	*rest = at;
	return true;
}

static const char *hazard_of_assignment(char *assignment)
{
	char *name = strsep(&assignment, "=");

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return assignment ? sql_setting_misreading(name, assignment) : NULL;
}

/* The server gives them to getopt(), so `-ec name=value` and `-cname=value` are settings too. */
static const char *hazard_of_options(const char *options)
{
	static const char with_argument[] = "BCcDdfhkNoprStvW-";
	_cleanup_(buffer_free) struct buffer word = { 0 };
	const char *hazard = NULL;

	while (!hazard && take_word(&options, &word)) {
		char *letter = *word.bytes == '-' ? strpbrk(word.bytes + 1, with_argument) : NULL;
		bool is_setting = letter && (*letter == 'c' || *letter == '-');
		char *argument = letter ? letter + 1 : NULL;

		if (argument && !*argument)
			argument = take_word(&options, &word) ? word.bytes : NULL;
		if (argument && is_setting)
			hazard = hazard_of_assignment(argument);
	}
	return hazard;
}

static bool is_false(const char *value)
{
	static const char *const words[] = { "false", "no", "off", "0" };

	for (size_t i = 0; *value && i < ARRAY_SIZE(words); i++)
		if (!strncasecmp(value, words[i], strlen(value)))
			return true;
	return false;
}

/* Of a repeated key the last counts, but a hazard stands wherever it is. */
static const char *note_parameter(struct startup *startup, const char *name, const char *value)
{
	if (!strcmp(name, "user"))
		(void)snprintf(startup->user, sizeof(startup->user), "%s", value);
	else if (!strcmp(name, "database"))
		(void)snprintf(startup->database, sizeof(startup->database), "%s", value);
	else if (!strcmp(name, "options"))
		return hazard_of_options(value);
	else if (strcmp(name, "replication") != 0)
		return sql_setting_misreading(name, value);
	else
		startup->is_replication |= !is_false(value);
	return NULL;
}

static int read_parameters(struct text body, struct startup *startup)
{
	const char *name, *value, *hazard;

	while (body.size > 1 && *body.bytes && packet_take_string(&body, &name)) {
		if (!packet_take_string(&body, &value))
			return fail(-EBADMSG, "a parameter of the startup packet has no value");
		if (starts_with(name, "_pq_.")) {
			packet_add_string(name, &startup->extensions);
			startup->extension_count++;
			continue;
		}
		hazard = note_parameter(startup, name, value);
		startup->hazard = startup->hazard ?: hazard;
		packet_add_string(name, &startup->packet);
		packet_add_string(value, &startup->packet);
	}
	if (body.size != 1 || *body.bytes)
		return fail(-EBADMSG, "the startup packet does not end after its parameters");
	if (!*startup->user)
		return fail(-EBADMSG, "the startup packet names no user");
	if (!*startup->database)
		memcpy(startup->database, startup->user, sizeof(startup->user));
	buffer_add(&startup->packet, body);
	return 0;
}

static int read_body(struct text body, struct startup *startup)
{
	u32 code = startup->code;

	if (code == CODE_TLS || code == CODE_GSS)
		return body.size ? fail(-EBADMSG, "a request for encryption has a body") : 0;
	if (code == CODE_CANCEL) {
		if (body.size <= sizeof(u32) || body.size > sizeof(u32) + MAX_CANCEL_KEY)
			return fail(-EBADMSG, "a cancel request must have a key of 1 to %d bytes",
				    MAX_CANCEL_KEY);
		packet_add_u32(code, &startup->packet);
		buffer_add(&startup->packet, body);
		return 0;
	}
	if (code >> 16 != LATEST_PROTOCOL >> 16)
		return fail(-EPROTONOSUPPORT, "the client speaks protocol %u.%u", code >> 16,
			    code & 0xffff);
	packet_add_u32(MIN(code, LATEST_PROTOCOL), &startup->packet);
	return read_parameters(body, startup);
}

int startup_take(struct text *input, struct startup *out)
{
	struct text rest = *input, body;
	size_t start;
	u32 length;
	int err;

	if (!packet_take_u32(&rest, &length))
		return 0;
	if (length < 2 * sizeof(u32) || length > sizeof(u32) + MAX_STARTUP_SIZE)
		return fail(
			-EBADMSG,
			"the startup packet gives its length as %u, and may have 8 to %zu bytes",
			length, sizeof(u32) + MAX_STARTUP_SIZE);
	if (input->size < length)
		return 0;
	body = text_take(&rest, length - sizeof(u32));
	*input = rest;
	packet_take_u32(&body, &out->code);
	start = packet_begin(0, &out->packet);
	err = read_body(body, out);
	packet_end(start, &out->packet);
	return err < 0 ? err : 1;
}

void startup_add_terms(const struct startup *startup, u32 servers_protocol, struct buffer *out)
{
	u32 protocol = MIN(startup->code, MIN(servers_protocol, LATEST_PROTOCOL));
	size_t start;

	if (protocol == startup->code && !startup->extension_count)
		return;
	start = packet_begin('v', out);
	packet_add_u32(protocol, out);
	packet_add_u32(startup->extension_count, out);
	buffer_add(out, buffer_text(&startup->extensions));
	packet_end(start, out);
}

void startup_free(struct startup *startup)
{
	buffer_free(&startup->packet);
	buffer_free(&startup->extensions);
	*startup = (struct startup){ 0 };
}
