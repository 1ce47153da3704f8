#include "gateway/postgres/backlog.h"

#include "gateway/postgres/packet.h"

void backlog_init(struct backlog *backlog)
{
	*backlog = (struct backlog){ 0 };
	STAILQ_INIT(&backlog->debts);
}

void backlog_free(struct backlog *backlog)
{
	while (backlog->count)
		backlog_settle(backlog);
}

bool debt_ends_in_ready(const struct debt *debt)
{
	return debt->type == DEBT_SYNC || debt->type == DEBT_QUERY || debt->type == DEBT_CALL ||
	       debt->type == DEBT_BAD_QUERY || debt->type == DEBT_LOGIN;
}

struct debt *backlog_add(struct backlog *backlog, enum debt_type type, size_t steps)
{
	struct debt *debt = xchecked(malloc(sizeof(*debt)));

	*debt = (struct debt){ .type = type, .step = backlog->next_step };
	debt->end = backlog->next_step += steps ?: 1;
	STAILQ_INSERT_TAIL(&backlog->debts, debt, link);
	backlog->count++;
	backlog->needs_flush = !debt_ends_in_ready(debt);
	if (!backlog->needs_flush)
		backlog->series = debt->end;
	return debt;
}

void backlog_settle(struct backlog *backlog)
{
	struct debt *debt = backlog_oldest(backlog);

	STAILQ_REMOVE_HEAD(&backlog->debts, link);
	backlog->count--;
	free(debt->denial.reason);
	free(debt);
}

int backlog_await(struct backlog *backlog, struct buffer *to_server)
{
	if (backlog->needs_flush)
		packet_end(packet_begin('H', to_server), to_server);
	backlog->needs_flush = false;
	return 0;
}
