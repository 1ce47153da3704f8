/* The server's messages: they settle the backlog, and go on to the client. */
#include "base/error.h"
#include "gateway/postgres/session.h"

#define SQLSTATE_SYNTAX "42601"

enum {
	MAX_CANCEL_KEY = 4 + 256,
};

/* For each type, the debts that it can answer. The others come at any time, or never. */
static const char *const answered[128] = {
	['1'] = "P",  ['2'] = "B",   ['3'] = "C",  ['t'] = "D",	    ['n'] = "D",  ['T'] = "DQ",
	['D'] = "EQ", ['C'] = "EQq", ['I'] = "EQ", ['s'] = "E",	    ['G'] = "EQ", ['H'] = "EQ",
	['d'] = "EQ", ['c'] = "EQ",  ['V'] = "F",  ['Z'] = "SQFql", ['K'] = "l",
};

static bool is_expected(u8 type, const struct debt *debt)
{
	if (type < ARRAY_SIZE(answered) && answered[type])
		return debt && strchr(answered[type], debt->type);
	return type == 'A' || type == 'E' || type == 'N' || type == 'S';
}

static void settle(struct session *session)
{
	names_cancel_before(&session->names, backlog_oldest(&session->backlog)->end);
	backlog_settle(&session->backlog);
	session->is_copying = false;
	if (!session->backlog.count && session->batch.stage == BATCH_SENT)
		batch_end(session);
}

static void succeed(struct session *session, struct debt *debt)
{
	if (debt->step < debt->end)
		names_confirm(&session->names, debt->step++);
	if (debt->type != DEBT_QUERY)
		settle(session);
}

/* Of a statement that could not be read, only its tag tells that it changed some name. */
static void heed_tag(struct names *names, struct text tag)
{
	bool is_discard = text_starts_with(tag, "DISCARD ALL");

	if (is_discard || text_starts_with(tag, "PREPARE") || text_starts_with(tag, "DEALLOCATE"))
		names_forget(names, SPACE_STATEMENTS, NULL);
	if (is_discard || text_starts_with(tag, "DECLARE") || text_starts_with(tag, "CLOSE"))
		names_forget(names, SPACE_PORTALS, NULL);
}

static void take_completion(struct session *session, struct debt *debt, struct text tag)
{
	if (debt->is_blind)
		heed_tag(&session->names, tag);
	if (debt->type == DEBT_QUERY)
		names_forget(&session->names, SPACE_PORTALS, "");
	session->has_completed = true;
	session->is_copying = false;
	succeed(session, debt);
}

static int take_ready(struct session *session, const struct debt *debt, struct text status)
{
	if (status.size != 1 || !*status.bytes || !strchr("ITE", *status.bytes))
		return fail(-EBADMSG, "the server's ReadyForQuery message is malformed");
	if (debt->type == DEBT_QUERY || debt->type == DEBT_BAD_QUERY)
		names_forget(&session->names, SPACE_STATEMENTS, "");
	if (*status.bytes == 'I')
		names_end_transaction(&session->names);
	session->settings.is_aborted = *status.bytes == 'E';
	session->has_completed = false;
	settle(session);
	return 1;
}

static bool has_sqlstate(struct text fields, const char *sqlstate)
{
	const char *field;

	while (packet_take_string(&fields, &field))
		if (*field == 'C')
			return !strcmp(field + 1, sqlstate);
	return false;
}

/* Another, such as one that ends the session, can come in its place. */
static bool is_provoked(const struct debt *debt, struct text fields)
{
	bool is_replacement = debt->type == DEBT_BAD_PARSE || debt->type == DEBT_BAD_QUERY;

	return debt->denial.reason &&
	       has_sqlstate(fields, is_replacement ? SQLSTATE_SYNTAX : SQLSTATE_CANCELLED);
}

/*
 * A statement can fail after it has done its work, which for a prepared statement is never undone:
 * a Query commits before it reports its last one, and a cancel can strike at any time.
 */
static void doubt_failure(struct session *session, const struct debt *debt, struct text fields)
{
	bool is_cancelled = has_sqlstate(fields, SQLSTATE_CANCELLED);

	if (!is_cancelled && !(debt->type == DEBT_QUERY && session->has_completed))
		return;
	if (debt->step < debt->end && (is_cancelled || debt->step + 1 == debt->end))
		names_doubt(&session->names, debt->step);
	if (debt->is_blind)
		names_forget(&session->names, SPACE_STATEMENTS, NULL);
}

static void skip_to_sync(struct session *session)
{
	const struct debt *debt;

	while ((debt = backlog_oldest(&session->backlog)) && debt->type != DEBT_SYNC)
		settle(session);
	session->is_skipping |= !debt;
}

/* Returns whether the client gets it as it is. */
static bool take_error(struct session *session, struct debt *debt, struct text fields)
{
	bool is_ours = is_provoked(debt, fields);

	if (is_ours)
		packet_add_error("ERROR", debt->denial.sqlstate, debt->denial.reason,
				 &session->connection->client.output);
	session->is_copying = false;
	doubt_failure(session, debt, fields);
	if (!debt_ends_in_ready(debt))
		skip_to_sync(session);
	return !is_ours;
}

static int take_report(struct session *session, struct text body)
{
	const char *name, *value;

	if (!packet_take_string(&body, &name) || !packet_take_string(&body, &value))
		return fail(-EBADMSG, "the server's ParameterStatus message is malformed");
	settings_take_report(&session->settings, name, value);
	return 1;
}

static int take_cancel_key(struct session *session, struct text key)
{
	if (session->cancel_key.size || key.size < 2 * sizeof(u32) || key.size > MAX_CANCEL_KEY)
		return fail(-EBADMSG, "the server's BackendKeyData message is malformed");
	buffer_add(&session->cancel_key, key);
	return 1;
}

static int begin_copy(struct session *session)
{
	if (session->batch.stage != BATCH_SENT || session->backlog.count != 1)
		return fail(-EBADMSG, "the server began a COPY that no statement asked for");
	session->is_copying = true;
	return 1;
}

/* Returns whether the client gets it, or fails. */
static int take_answer(struct session *session, struct debt *debt, char type, struct text body)
{
	const bool is_shown = !debt->is_probe;

	switch (type) {
	case 'T':
		if (debt->type == DEBT_DESCRIBE)
			succeed(session, debt);
		break;
	case '1':
	case '2':
	case '3':
	case 'n':
	case 'I':
		succeed(session, debt);
		break;
	case 'C':
	case 's':
		if (debt->type == DEBT_BAD_QUERY)
			return 0;
		take_completion(session, debt, body);
		break;
	case 'D':
		if (debt->is_probe)
			settings_take_row(&session->settings, body);
		break;
	case 'G':
		return begin_copy(session);
	case 'K':
		return take_cancel_key(session, body);
	case 'Z':
		return take_ready(session, debt, body);
	default:
		break;
	}
	return is_shown;
}

static int take(struct session *session, struct packet_head head, struct text body)
{
	struct debt *debt = backlog_oldest(&session->backlog);

	switch (head.type) {
	case 'A':
	case 'N':
		return 1;
	case 'S': /* none that matters is so long */
		return body.size < head.size ? 1 : take_report(session, body);
	case 'E':
		return !debt || take_error(session, debt, body);
	default:
		return take_answer(session, debt, head.type, body);
	}
}

/* Any other streams, and so does one that is too large to wait for. */
static bool is_read_whole(struct packet_head head, const struct debt *debt)
{
	if (head.size > STREAM_WINDOW - PACKET_HEAD_SIZE)
		return false;
	return head.type == 'D' ? debt->is_probe : strchr("CEKSZ", head.type) != NULL;
}

static int begin_reply(struct session *session, struct text input)
{
	const struct debt *debt = backlog_oldest(&session->backlog);
	struct text body = { 0 };
	struct packet_head head;
	int result = packet_peek(input, &head);

	if (result <= 0)
		return result;
	if (!is_expected((u8)head.type, debt))
		return fail(-EBADMSG, "the server sent a message of type 0x%02x, which is not due",
			    (u8)head.type);
	if (is_read_whole(head, debt)) {
		text_take(&input, PACKET_HEAD_SIZE);
		body = text_take(&input, head.size);
		if (body.size < head.size)
			return 0;
	}
	result = take(session, head, body);
	if (result < 0)
		return result;
	session->reply_is_shown = result;
	session->reply_left = PACKET_HEAD_SIZE + (size_t)head.size;
	return 1;
}

int replies_step(struct session *session)
{
	struct stream *server = &session->connection->server;
	struct stream *client = &session->connection->client;
	struct text piece;

	if (!server->input.size || !stream_has_room(client))
		return 0;
	if (!session->reply_left) {
		int result = begin_reply(session, server->input);

		if (result <= 0)
			return result;
	}
	piece = text_take(&server->input, session->reply_left);
	session->reply_left -= piece.size;
	if (session->reply_is_shown)
		buffer_add(&client->output, piece);
	return 1;
}
