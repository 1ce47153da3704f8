/* Takes the statements of one message through the gate, all before any is sent. */
#include <sys/param.h>

#include "gateway/postgres/session.h"

enum {
	MAX_INDIRECTIONS = 8,
};

struct item {
	struct passage passage; /* first, so that it leads to its item */
	struct sql_query query;
	struct sql_statement *statement;
	struct session *session;
};

static struct sql_query query_of(const struct session *session,
				 const struct sql_statement *statement)
{
	const struct endpoint *destination = &session->connection->origin.destination;

	return (struct sql_query){ .hosts = session->database.hosts.list,
				   .host_count = session->database.hosts.count,
				   .address = destination->address,
				   .has_address = true,
				   .port = destination->port,
				   .database = session->database.name,
				   .statement = statement };
}

static bool runs_another(const struct sql_statement *statement)
{
	return statement->handling == HANDLING_EXECUTE || statement->handling == HANDLING_FETCH;
}

/* Follows EXECUTE and FETCH to what they run. Returns NULL if that is not sure yet. */
static struct sql_statement *resolve(struct session *session, struct sql_statement *statement)
{
	sql_statement_hold(statement);
	for (int depth = 0; statement && runs_another(statement); depth++) {
		enum space space =
			statement->handling == HANDLING_FETCH ? SPACE_PORTALS : SPACE_STATEMENTS;
		struct sql_statement *caller = statement, *called = NULL;
		struct meaning *meaning;

		if (depth == MAX_INDIRECTIONS)
			called = sql_statement_unknown(
				"", "too many prepared statements and portals run one another");
		else if (find_name(session, space, caller->name ?: "", &meaning))
			called = sql_statement_hold(meaning ? meaning->statement
							    : unknown_meaning(space));
		statement = called ? sql_statement_join(caller, called) : NULL;
		sql_statement_release(caller);
		sql_statement_release(called);
	}
	return statement;
}

static int note_handling(struct names *names, const struct sql_statement *statement, u64 step)
{
	const struct meaning meaning = { .statement = statement->inner,
					 .outlasts_transaction = statement->outlasts_transaction };

	switch (statement->handling) {
	case HANDLING_PREPARE:
	case HANDLING_DEALLOCATE:
		return names_change(names, SPACE_STATEMENTS, statement->name, step, meaning);
	case HANDLING_DECLARE:
	case HANDLING_CLOSE:
		return names_change(names, SPACE_PORTALS, statement->name, step, meaning);
	case HANDLING_DISCARD:
		return names_change(names, SPACE_STATEMENTS, NULL, step, meaning)
			       ?: names_change(names, SPACE_PORTALS, NULL, step, meaning);
	default:
		return 0;
	}
}

static void obey(struct batch *batch, enum ruling ruling)
{
	struct passage *passage = &batch->items[batch->cleared].passage;

	if (ruling == RULING_WAIT) {
		batch->stage = BATCH_WAITING;
		batch->was_asked = passage_is_asking(passage);
		return;
	}
	if (ruling != RULING_GO) {
		batch_refuse(batch, SQLSTATE_DENIED, passage->reason);
		return;
	}
	batch->stage = BATCH_JUDGING;
	/* Those before it have waited too. */
	for (size_t i = 0; batch->was_asked && i < batch->cleared; i++) {
		if (!passage_may_go_on(&batch->items[i].passage)) {
			batch_refuse(batch, SQLSTATE_DENIED, CUT_OFF);
			return;
		}
	}
	batch->was_asked = false;
	batch->cleared++;
}

static void on_ruling(struct passage *passage, enum ruling ruling)
{
	struct session *session = ((struct item *)passage)->session;

	obey(&session->batch, ruling);
	connection_wake(session->connection);
}

static int add_item(struct session *session, struct sql_statement *statement)
{
	struct batch *batch = &session->batch;
	struct item *item = &batch->items[batch->count];
	size_t weight;

	statement = resolve(session, statement);
	if (!statement)
		return 0;
	*item = (struct item){
		.passage = { .origin = &session->connection->origin,
			     .subject.query = &item->query,
			     .resume = on_ruling },
		.query = query_of(session, statement),
		.statement = statement,
		.session = session,
	};
	batch->count++;
	/* Most often the server is about to refuse it, and says better why. */
	if (statement->fault && session->backlog.count)
		return 0;
	weight = sizeof(*item) + statement_weight(statement);
	if (statement_claim(weight) < 0)
		return -ENOBUFS;
	batch->weight += weight;
	return note_handling(&session->names, statement, batch->first_step + batch->count - 1) ?: 1;
}

int batch_begin(struct session *session, struct sql_statement *const *statements, size_t count)
{
	int result = 1;

	session->batch = (struct batch){
		.stage = BATCH_JUDGING,
		.items = xreallocarray(NULL, count ?: 1, sizeof(struct item)),
		.first_step = session->backlog.next_step,
	};
	for (size_t i = 0; i < count && result > 0; i++)
		result = add_item(session, statements[i]);
	if (result <= 0)
		batch_end(session);
	return result;
}

static enum ruling judge_item(struct item *item)
{
	const char *misreading = item->statement->misreading;

	if (!misreading || !queries_are_governed(&gateway.policy, &item->query))
		return passage_judge(&item->passage);
	passage_refuse(&item->passage, 0, misreading);
	return RULING_REFUSE;
}

bool batch_judge(struct session *session)
{
	struct batch *batch = &session->batch;

	while (batch->stage == BATCH_JUDGING) {
		if (batch->cleared == batch->count)
			batch->stage = BATCH_CLEARED;
		else
			obey(batch, judge_item(&batch->items[batch->cleared]));
	}
	return batch->stage != BATCH_WAITING;
}

bool batch_is_asking(const struct batch *batch)
{
	return batch->stage == BATCH_WAITING &&
	       passage_is_asking(&batch->items[batch->cleared].passage);
}

/* A limit can only take back its latest count. */
static void abandon_items(struct batch *batch)
{
	for (size_t i = batch->count; i--;)
		passage_abandon(&batch->items[i].passage);
}

void batch_refuse(struct batch *batch, const char *sqlstate, const char *reason)
{
	batch->stage = BATCH_REFUSED;
	batch->denial = (struct denial){ sqlstate, xstrdup(reason) };
	abandon_items(batch);
}

bool batch_begins_transaction(const struct batch *batch)
{
	for (size_t i = batch->cleared; i--;) {
		const struct sql_statement *statement = batch->items[i].statement;

		if (statement->begins_transaction || statement->ends_transaction)
			return statement->begins_transaction;
	}
	return false;
}

struct meaning batch_meaning(const struct batch *batch)
{
	return (struct meaning){ .statement = batch->items->statement,
				 .has_run = true,
				 .clearance = batch->items->passage.clearance };
}

static bool may_copy(const struct sql_statement *statement)
{
	for (size_t i = 0; i < statement->effect_count; i++)
		if (statement->effects[i].kinds & 1U << SQL_COPY)
			return true;
	return statement->fault != NULL;
}

void batch_depart(struct session *session, struct debt *debt)
{
	struct batch *batch = &session->batch;
	bool must_stay = false;

	for (struct item *item = batch->items; item < batch->items + batch->count; item++) {
		passage_depart_and_end(&item->passage, session->database.credential);
		debt->is_blind |= item->statement->fault && !item->statement->handling;
		must_stay |= may_copy(item->statement);
	}
	batch->stage = BATCH_SENT;
	if (!must_stay)
		batch_end(session);
}

void batch_end(struct session *session)
{
	struct batch *batch = &session->batch;

	if (batch->stage == BATCH_NONE)
		return;
	if (batch->stage != BATCH_SENT)
		names_cancel_from(&session->names, batch->first_step);
	abandon_items(batch);
	for (size_t i = 0; i < batch->count; i++)
		sql_statement_release(batch->items[i].statement);
	bounds_release(batch->weight);
	free(batch->items);
	free(batch->denial.reason);
	*batch = (struct batch){ 0 };
}

bool batch_may_go_on(struct batch *batch, u64 step)
{
	/* A text that could not be read may hold many. */
	return passage_may_go_on(
		&batch->items[MIN(step - batch->first_step, batch->count - 1)].passage);
}

bool portal_may_go_on(const struct session *session, struct meaning *portal)
{
	const struct sql_query query = query_of(session, portal->statement);

	return clearance_holds(&portal->clearance, &session->connection->origin,
			       (struct subject){ .query = &query });
}
