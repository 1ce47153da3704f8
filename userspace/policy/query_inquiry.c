#include "policy/query_inquiry.h"

#include "base/error.h"
#include "hosts.h"
#include "policy/stand_in.h"
#include "policy/taken.h"

int worded_query_aim(const char *endpoint, struct worded_query *out)
{
	struct address address;
	struct host_name name;
	int port = -1;
	_cleanup_(freep) char *host = endpoint_split(endpoint, &port);

	if (host && port && address_parse(host, &address))
		out->host = xstrdup(address_format(&address).text);
	else if (host && port && host_name_parse(host, &name))
		out->host = xstrdup(name.text);
	else
		return fail(
			-EINVAL,
			"expected a host and perhaps a port, such as db.internal or [::1]:6432, "
			"not '%.256s'",
			endpoint);
	out->port = port > 0 ? (u16)port : POSTGRES_PORT;
	return 0;
}

/* What the statements before `at` have left under the name that it runs, or NULL. */
static const struct sql_statement *find_called(const struct sql_script *script, size_t at)
{
	const struct sql_statement *caller = script->statements[at];
	bool executes = caller->handling == HANDLING_EXECUTE;

	while (at--) {
		const struct sql_statement *earlier = script->statements[at];
		bool is_named = !earlier->name || strcmp(earlier->name, caller->name ?: "") == 0;

		if (is_named &&
		    earlier->handling == (executes ? HANDLING_PREPARE : HANDLING_DECLARE))
			return earlier->inner;
		if (earlier->handling == HANDLING_DISCARD ||
		    (is_named &&
		     earlier->handling == (executes ? HANDLING_DEALLOCATE : HANDLING_CLOSE)))
			break;
	}
	return NULL;
}

/* Puts in the place of each EXECUTE and FETCH what it runs. */
static void resolve_calls(struct sql_script *script)
{
	for (size_t i = 0; i < script->count; i++) {
		struct sql_statement *caller = script->statements[i];
		const struct sql_statement *called;

		if (caller->handling != HANDLING_EXECUTE && caller->handling != HANDLING_FETCH)
			continue;
		called = find_called(script, i);
		script->statements[i] =
			called ? sql_statement_join(caller, called)
			       : sql_statement_unknown(caller->sql,
						       "the text has no PREPARE or DECLARE for it");
		sql_statement_release(caller);
	}
}

/* A wildcard or a block is asked about by one of its hosts. */
static void add_endpoint(const char *pattern, u16 port, struct strings *out)
{
	struct block block;
	char *endpoint;

	if (host_is_name(pattern) || block_parse(pattern, &block) < 0)
		endpoint = xasprintf("%s%s:%u", *pattern == '*' ? "any" : "",
				     pattern + (*pattern == '*'), port);
	else
		endpoint = xasprintf(address_is_ipv4(&block.address) ? "%s:%u" : "[%s]:%u",
				     address_format(&block.address).text, port);
	if (strings_contain(out->list, out->count, endpoint))
		free(endpoint);
	else
		strings_take(out, endpoint);
}

static void list_taken(const struct compiled_policy *policy, struct strings *endpoints)
{
	const Layer *guard = policy->layers[0];

	if (layer_is_stand_in(policy->layers[policy->layer_count - 1]))
		return;
	for (size_t i = 0; i < guard->n_rules; i++) {
		const Rule *rule = guard->rules[i];

		for (size_t j = 0; rule->rights == POSTGRES_BYPASS && j < rule->n_targets; j++)
			for (size_t k = 0; k < rule->n_ports; k++)
				add_endpoint(rule->targets[j], port_range_low(rule->ports[k]),
					     endpoints);
	}
}

static const struct address *address_of(const struct sql_query *query)
{
	return query->has_address ? &query->address : NULL;
}

static void add_if_taken(const struct compiled_policy *policy, const char *name,
			 struct query_inquiry *inquiry)
{
	const struct sql_query *query = &inquiry->query;

	if (host_taken_for(policy, name, address_of(query), query->port) & TAKEN_FOR_POSTGRES &&
	    !strings_contain(inquiry->hosts.list, inquiry->hosts.count, name))
		strings_take(&inquiry->hosts, xstrdup(name));
}

static void add_credentials(const Layer *layer, struct query_inquiry *inquiry)
{
	const struct sql_query *query = &inquiry->query;

	for (size_t i = 0; i < layer->n_credentials; i++) {
		const Credential *credential = layer->credentials[i];
		bool is_bound = false;

		for (size_t j = 0; j < inquiry->hosts.count; j++)
			is_bound |= credential_binding(credential, inquiry->hosts.list[j],
						       address_of(query), query->port) != BOUND_NOT;
		if (is_bound && credential->type == CREDENTIAL_POSTGRES)
			array_push(inquiry->credentials, inquiry->credential_count, credential);
	}
}

/* As in the gateway, the statement is judged under each taken name of the address. */
static void aim(const struct compiled_policy *policy, const struct request *connection,
		struct query_inquiry *inquiry)
{
	struct host known = { .address = connection->address };

	inquiry->query.address = connection->address;
	inquiry->query.has_address = connection->has_address;
	inquiry->query.port = connection->port;
	if (connection->hosts.count)
		add_if_taken(policy, connection->hosts.list[0], inquiry);
	for (u32 i = 0; connection->has_address && host_take_known_name(&policy->tables, &known, i);
	     i++)
		add_if_taken(policy, known.names.bytes, inquiry);
	if (!inquiry->hosts.count)
		add_if_taken(policy, "", inquiry);
	for (size_t i = 0; i < policy->layer_count; i++)
		add_credentials(policy->layers[i], inquiry);
}

/* `connection` may be NULL. */
static void add_inquiry(const struct compiled_policy *policy, const struct request *connection,
			const struct sql_script *script, size_t index, struct inquiries *out)
{
	struct query_inquiry *sql = xcalloc(1, sizeof(*sql));
	struct inquiry inquiry = { .right = RIGHT_QUERY,
				   .sql = sql,
				   .question.query = &sql->query };

	if (connection) {
		struct request copy = *connection;

		copy.hosts = (struct strings){ 0 };
		if (connection->hosts.count)
			strings_take(&copy.hosts, xstrdup(connection->hosts.list[0]));
		array_push(inquiry.question.requests, inquiry.question.count, copy);
		aim(policy, connection, sql);
	} else {
		strings_take(&sql->hosts, xstrdup(""));
		sql->query.port = POSTGRES_PORT;
	}
	sql->is_first = !index;
	sql->query.statement = sql->statement = sql_statement_hold(script->statements[index]);
	sql->query.hosts = sql->hosts.list;
	sql->query.host_count = sql->hosts.count;
	array_push(out->list, out->count, inquiry);
}

int inquiries_make_query(const struct compiled_policy *policy, const struct worded_query *worded,
			 struct inquiries *out)
{
	_cleanup_(inquiries_free) struct inquiries connections = { 0 };
	_cleanup_(sql_script_free) struct sql_script script = { 0 };
	_cleanup_(strings_free) struct strings endpoints = { 0 };
	int err;

	if (worded->sql.size && memchr(worded->sql.bytes, 0, worded->sql.size))
		return fail(-EINVAL, "the text holds a NUL byte, which no client can send");
	sql_parse(worded->sql, &script);
	if (!script.count)
		return fail(-EINVAL, "the text holds no statement");
	resolve_calls(&script);
	if (worded->host)
		add_endpoint(worded->host, worded->port, &endpoints);
	else
		list_taken(policy, &endpoints);
	err = inquiries_make(policy, RIGHT_CONNECT, endpoints.list, endpoints.count, &connections);
	for (size_t i = 0; !err && i < (connections.count ?: 1); i++)
		for (size_t j = 0; j < script.count; j++)
			add_inquiry(policy,
				    connections.count ? connections.list[i].question.requests
						      : NULL,
				    &script, j, out);
	return err;
}
