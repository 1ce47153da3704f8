/* Judging a SQL statement. The gateway and `reins why` share this. */
#pragma once

#include "policy/evaluate.h"
#include "sql/statement.h"

struct sql_query {
	/*
	 * A server answers to every name of its address, so the statement is judged under each.
	 * There is at least one, as in struct http_request; events give the first.
	 */
	char *const *hosts;
	size_t host_count;
	struct address address;
	bool has_address;
	u16 port;
	const char *database; /* for the event; may be NULL */
	const struct sql_statement *statement;
};

/* The matcher comes reset, with its situation filled in. Fails if a name cannot be judged. */
int query_judge(const struct compiled_policy *policy, struct matcher *matcher,
		const struct sql_query *query);

/* What a taken host is taken for. With wide ranges of ports, it may be both. */
enum {
	TAKEN_FOR_HTTP = 1,
	TAKEN_FOR_POSTGRES = 2,
};

/* `name` may be empty, and `address` NULL. */
unsigned host_taken_for(const struct compiled_policy *policy, const char *name,
			const struct address *address, u16 port);
/* Does some enforced `query` rule deny, ask, limit or set a label there? */
bool queries_are_governed(const struct compiled_policy *policy, const struct sql_query *query);
