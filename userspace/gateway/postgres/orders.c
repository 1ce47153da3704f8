/* The client's messages: each is passed on, dropped, or replaced by one that the server rejects. */
#include <sys/param.h>

#include "base/error.h"
#include "gateway/postgres/message.h"
#include "gateway/postgres/session.h"

/* No statement begins so. It is what the server's log shows. */
#define NO_SQL "reins refused a statement"
/* The server finds this syntax error only after it has run the BEGIN. */
#define BEGIN_AND_FAIL "BEGIN; SELECT * /* " NO_SQL " */"

void order_free(struct order *order)
{
	bounds_release(order->held.size);
	buffer_free(&order->held);
	sql_script_free(&order->script);
	*order = (struct order){ 0 };
}

static int decide(struct session *session, const struct client_message *message, enum fate fate)
{
	session->order.fate = fate;
	session->order.left = PACKET_HEAD_SIZE + (size_t)message->head.size;
	return 1;
}

static struct debt *owe(struct session *session, enum debt_type type, size_t steps)
{
	struct debt *debt = backlog_add(&session->backlog, type, steps);

	settings_note_sent(&session->settings, debt);
	return debt;
}

static int pass(struct session *session, const struct client_message *message)
{
	owe(session, (enum debt_type)message->head.type, 1);
	return decide(session, message, FATE_PASS);
}

static int pass_change(struct session *session, const struct client_message *message,
		       enum space space, struct sql_statement *statement)
{
	return names_change(&session->names, space, message->name, session->backlog.next_step,
			    (struct meaning){ .statement = statement })
		       ?: pass(session, message);
}

/* A syntax error aborts the transaction, in any state. A Parse with a name leaves the unnamed. */
static int deny(struct session *session, const struct client_message *message, const char *sql,
		struct denial denial)
{
	bool is_extended = message->head.type == 'E';
	struct buffer *out = to_server(session);
	size_t start = packet_begin(is_extended ? 'P' : 'Q', out);

	if (is_extended)
		packet_add_string(NO_SQL, out);
	packet_add_string(sql, out);
	if (is_extended)
		buffer_append(out, &(u16){ 0 }, sizeof(u16));
	packet_end(start, out);
	owe(session, is_extended ? DEBT_BAD_PARSE : DEBT_BAD_QUERY, 1)->denial = denial;
	session->is_skipping = is_extended;
	return decide(session, message, FATE_DROP);
}

/* Only an Execute with a limit on its rows can leave a portal to be continued. */
static int note_suspension(struct session *session, const struct client_message *message)
{
	struct meaning meaning, *portal;

	if (message->head.type != 'E' || !message->number)
		return 0;
	meaning = batch_meaning(&session->batch);
	meaning.outlasts_transaction = find_name(session, SPACE_PORTALS, message->name, &portal) &&
				       portal && portal->outlasts_transaction;
	return names_change(&session->names, SPACE_PORTALS, message->name,
			    session->backlog.next_step, meaning);
}

static int run(struct session *session, const struct client_message *message,
	       struct sql_statement *const *statements, size_t count)
{
	struct batch *batch = &session->batch;
	int result = batch->stage ? 1 : batch_begin(session, statements, count);

	if (result <= 0 || !batch_judge(session))
		return result < 0 ? result : await_server(session);
	if (batch->stage == BATCH_REFUSED) {
		const struct denial denial = { batch->denial.sqlstate,
					       take_ptr(&batch->denial.reason) };
		/* Or else the rest of that transaction would be committed as it comes. */
		const char *sql = batch_begins_transaction(batch) ? BEGIN_AND_FAIL : NO_SQL;

		batch_end(session);
		return deny(session, message, sql, denial);
	}
	result = note_suspension(session, message);
	if (result < 0)
		return result;
	batch_depart(session, owe(session, (enum debt_type)message->head.type, batch->count));
	return decide(session, message, FATE_PASS);
}

static int take_query(struct session *session, const struct client_message *message)
{
	const struct sql_script *script = &session->order.script;

	return read_script(session, message->sql)
		       ? run(session, message, script->statements, script->count)
		       : 0;
}

static int take_call(struct session *session, const struct client_message *message)
{
	const struct sql_script *script = &session->order.script;

	read_call(session, message->number);
	return run(session, message, script->statements, script->count);
}

static int take_parse(struct session *session, const struct client_message *message)
{
	const struct sql_script *script = &session->order.script;

	if (!read_script(session, message->sql))
		return 0;
	/* The server rejects more than one. */
	if (script->count > 1)
		return pass_change(session, message, SPACE_STATEMENTS, NULL);
	return pass_change(session, message, SPACE_STATEMENTS,
			   script->count ? script->statements[0] : empty_meaning());
}

static int take_bind(struct session *session, const struct client_message *message)
{
	struct meaning *prepared;

	if (!find_name(session, SPACE_STATEMENTS, message->source, &prepared))
		return 0;
	return pass_change(session, message, SPACE_PORTALS,
			   prepared ? prepared->statement : unknown_meaning(SPACE_STATEMENTS));
}

static int take_execute(struct session *session, const struct client_message *message)
{
	struct sql_statement *statement;
	struct meaning *portal;

	if (session->batch.stage)
		return run(session, message, NULL, 0);
	if (!find_name(session, SPACE_PORTALS, message->name, &portal))
		return 0;
	if (portal && portal->has_run)
		return portal_may_go_on(session, portal)
			       ? pass(session, message)
			       : deny(session, message, NO_SQL,
				      (struct denial){ SQLSTATE_DENIED, xstrdup(CUT_OFF) });
	statement = portal ? portal->statement : unknown_meaning(SPACE_PORTALS);
	return statement == empty_meaning() ? pass(session, message)
					    : run(session, message, &statement, 1);
}

static int take_close(struct session *session, const struct client_message *message)
{
	return pass_change(session, message,
			   message->space == 'S' ? SPACE_STATEMENTS : SPACE_PORTALS, NULL);
}

static int take_sync(struct session *session, const struct client_message *message)
{
	session->is_skipping = false;
	return pass(session, message);
}

static int take_flush(struct session *session, const struct client_message *message)
{
	session->backlog.needs_flush = false;
	return decide(session, message, FATE_PASS);
}

/* As the server does with what is left of a COPY that has failed. */
static int ignore(struct session *session, const struct client_message *message)
{
	return decide(session, message, FATE_DROP);
}

static void leave_copy(struct session *session)
{
	session->is_copying = false;
	session->backlog.needs_flush = true;
}

static bool copy_goes_on(struct session *session)
{
	struct debt *debt = backlog_oldest(&session->backlog);
	struct buffer *out = to_server(session);
	size_t start;

	if (!session->is_copying || batch_may_go_on(&session->batch, debt->step))
		return session->is_copying;
	start = packet_begin('f', out);
	packet_add_string(NO_SQL, out);
	packet_end(start, out);
	debt->denial = (struct denial){ SQLSTATE_DENIED, xstrdup(CUT_OFF) };
	leave_copy(session);
	return false;
}

static int take_in_copy(struct session *session, const struct client_message *message)
{
	switch (message->head.type) {
	case 'd':
		text_take(&session->connection->client.input, PACKET_HEAD_SIZE);
		session->order.fate = FATE_COPY;
		session->order.left = message->head.size;
		return 1;
	case 'c':
	case 'f':
		if (!copy_goes_on(session))
			return ignore(session, message);
		leave_copy(session);
		return decide(session, message, FATE_PASS);
	case 'H':
	case 'S':
		/* The server would ignore it too, unless the COPY has just failed. */
		return ignore(session, message);
	default:
		return fail(-EBADMSG, "the client sent a message of type '%c' during COPY",
			    message->head.type);
	}
}

static int (*const takers[])(struct session *session, const struct client_message *message) = {
	['B'] = take_bind, ['C'] = take_close, ['D'] = pass,	   ['E'] = take_execute,
	['F'] = take_call, ['H'] = take_flush, ['P'] = take_parse, ['Q'] = take_query,
	['S'] = take_sync, ['c'] = ignore,     ['d'] = ignore,	   ['f'] = ignore,
};

static int take(struct session *session, const struct client_message *message)
{
	char type = message->head.type;
	int result;

	if (type == 'X')
		return decide(session, message, FATE_PASS);
	if (session->is_copying)
		return take_in_copy(session, message);
	if (session->batch.stage == BATCH_SENT || session->backlog.count >= MAX_SESSION_BACKLOG)
		return await_server(session);
	if (session->is_skipping && type != 'S') {
		batch_end(session);
		return ignore(session, message);
	}
	result = read_name(session, message->name);
	if (result > 0)
		result = read_name(session, message->source);
	return result > 0 ? takers[(u8)type](session, message) : result;
}

static int starve(const struct session *session)
{
	return session->connection->client.ending
		       ? fail(-EBADMSG, "the client left within a message")
		       : 0;
}

static int gather(struct order *order, struct text *input, size_t needed)
{
	struct text piece = text_take(input, needed - order->held.size);

	if (statement_claim(piece.size) < 0)
		return -ENOBUFS;
	buffer_add(&order->held, piece);
	return 1;
}

static int begin_order(struct session *session)
{
	struct text *input = &session->connection->client.input;
	struct order *order = &session->order;
	struct client_message message;
	size_t needed;
	int result = client_message_read(order->held.size ? buffer_text(&order->held) : *input,
					 &message, &needed);

	if (result)
		return result < 0 ? result : take(session, &message);
	return needed && input->size ? gather(order, input, needed) : starve(session);
}

static int carry_out(struct session *session)
{
	struct order *order = &session->order;
	struct buffer *out = to_server(session);
	struct text piece;

	if (order->held.size)
		piece = (struct text){ order->held.bytes + order->held.size - order->left,
				       MIN(order->left, (size_t)STREAM_WINDOW) };
	else
		piece = text_take(&session->connection->client.input, order->left);
	if (!piece.size)
		return starve(session);
	if (order->fate == FATE_PASS) {
		buffer_add(out, piece);
	} else if (order->fate == FATE_COPY && copy_goes_on(session)) {
		size_t start = packet_begin('d', out);

		buffer_add(out, piece);
		packet_end(start, out);
	} else {
		order->fate = FATE_DROP;
	}
	order->left -= piece.size;
	if (!order->left)
		order_free(order);
	return 1;
}

int orders_step(struct session *session)
{
	struct connection *connection = session->connection;

	if (!stream_has_room(&connection->server))
		return 0;
	if (session->order.left)
		return carry_out(session);
	if (connection->client.input.size || session->order.held.size)
		return begin_order(session);
	if (connection->client.ending)
		stream_finish(&connection->server, ENDING_CLEAN);
	return 0;
}
