/* From SQL as a person words it to the statements that the gateway would face. */
#pragma once

#include "policy/credential.h"
#include "policy/inquiry.h"
#include "policy/sql_query.h"

struct worded_query {
	struct text sql;
	char *host; /* NULL for each that is taken */
	u16 port;
};

struct query_inquiry {
	struct sql_query query; /* with no hosts, its destination is not taken */
	bool is_first;		/* of its text, at its destination */
	const Credential **credentials;
	size_t credential_count;

	/* Private. */
	struct sql_statement *statement;
	struct strings hosts;
};

/* Reads HOST or HOST:PORT. The caller frees out->host. */
int worded_query_aim(const char *endpoint, struct worded_query *out);
/*
 * One for each statement and address. If no host is given or taken, its question has no connection.
 * `out` needs inquiries_free() after a failure too.
 */
int inquiries_make_query(const struct compiled_policy *policy, const struct worded_query *worded,
			 struct inquiries *out);

/* Takes NULL too. It is here so that freeing inquiries links no parser. */
static inline void query_inquiry_free(struct query_inquiry *inquiry)
{
	if (!inquiry)
		return;
	sql_statement_release(inquiry->statement);
	strings_free(&inquiry->hosts);
	free((void *)inquiry->credentials);
	free(inquiry);
}
