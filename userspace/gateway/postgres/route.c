#include "gateway/postgres/route.h"

#include <sys/param.h>

#include "base/error.h"
#include "gateway/gate.h"

static unsigned taken_for(const struct origin *origin, const char *name)
{
	return host_taken_for(&gateway.policy, name, &origin->destination.address,
			      origin->destination.port);
}

unsigned route_taken_for(const struct origin *origin)
{
	_cleanup_(strings_free) struct strings names = gate_known_names(origin);
	unsigned uses = taken_for(origin, "");

	for (size_t i = 0; i < names.count; i++)
		uses |= taken_for(origin, names.list[i]);
	return uses;
}

static void add_if_taken(const struct origin *origin, const char *name, struct strings *hosts)
{
	if (taken_for(origin, name) & TAKEN_FOR_POSTGRES &&
	    !strings_contain(hosts->list, hosts->count, name))
		strings_take(hosts, xstrdup(name));
}

void route_add_hosts(const struct connection *connection, struct strings *hosts)
{
	const struct origin *origin = &connection->origin;
	_cleanup_(strings_free) struct strings names = gate_known_names(origin);

	if (*connection->name.text)
		add_if_taken(origin, connection->name.text, hosts);
	for (size_t i = 0; i < names.count; i++)
		add_if_taken(origin, names.list[i], hosts);
	if (!hosts->count)
		add_if_taken(origin, "", hosts);
}

/* The client chooses the name in its hello, so that alone binds nothing. */
static enum binding binding_of(const Credential *credential, const struct origin *origin,
			       const char *name)
{
	if (credential->type != CREDENTIAL_POSTGRES)
		return BOUND_NOT;
	return credential_binding(credential, gate_is_known_name(origin, name) ? name : "",
				  &origin->destination.address, origin->destination.port);
}

static bool has_credential(const struct origin *origin, const char *name)
{
	for (size_t i = 0; i < source_count; i++)
		if (binding_of(sources[i]->credential, origin, name) == BOUND_BY_NAME)
			return true;
	return false;
}

struct host_name route_name(const struct origin *origin)
{
	_cleanup_(strings_free) struct strings names = gate_known_names(origin);
	bool is_address_taken = taken_for(origin, "") & TAKEN_FOR_POSTGRES;
	struct host_name name = { 0 };

	for (size_t i = 0; i < names.count; i++)
		if (has_credential(origin, names.list[i]) && host_name_parse(names.list[i], &name))
			return name;
	for (size_t i = 0; i < names.count && !is_address_taken; i++)
		if (taken_for(origin, names.list[i]) & TAKEN_FOR_POSTGRES &&
		    host_name_parse(names.list[i], &name))
			return name;
	return (struct host_name){ 0 };
}

/* The server then sees what it would see of the client itself. */
static enum protection on_loopback(const struct connection *connection)
{
	return connection->is_tls ? PROTECT_PREFER : PROTECT_DISABLE;
}

static enum protection wanted_by(const Credential *credential, enum binding binding,
				 const struct connection *connection)
{
	const struct origin *origin = &connection->origin;

	switch (credential->sslmode) {
	case REINS__INTERNAL__CREDENTIAL__SSL_MODE__DISABLE:
		return PROTECT_DISABLE;
	case REINS__INTERNAL__CREDENTIAL__SSL_MODE__REQUIRE:
		return PROTECT_REQUIRE;
	case REINS__INTERNAL__CREDENTIAL__SSL_MODE__VERIFY_CA:
		return PROTECT_VERIFY_CA;
	case REINS__INTERNAL__CREDENTIAL__SSL_MODE__UNSET:
		/* DNS must not bring a name to loopback, where the agent may itself listen. */
		if (address_is_loopback(&origin->destination.address) && !credential->ca.len &&
		    (binding == BOUND_BY_ADDRESS ||
		     gate_is_listed_name(origin, connection->name.text)))
			return on_loopback(connection);
		return PROTECT_VERIFY_FULL;
	default:
		return PROTECT_VERIFY_FULL;
	}
}

/* The client names its credential only later, so the strictest stands. */
enum protection route_protection(const struct connection *connection)
{
	enum protection strictest = PROTECT_DISABLE;
	bool is_bound = false;

	for (size_t i = 0; i < source_count; i++) {
		const Credential *credential = sources[i]->credential;
		enum binding binding =
			binding_of(credential, &connection->origin, connection->name.text);

		if (binding == BOUND_NOT)
			continue;
		is_bound = true;
		strictest = MAX(strictest, wanted_by(credential, binding, connection));
	}
	if (is_bound)
		return strictest;
	if (address_is_loopback(&connection->origin.destination.address))
		return on_loopback(connection);
	/* Nothing shows whether the client has checked the gateway's certificate. */
	return connection->is_tls ? PROTECT_VERIFY_FULL : PROTECT_PREFER;
}

int route_find_source(const struct connection *connection, const char *env, struct source **out)
{
	for (size_t i = 0; i < source_count; i++) {
		const Credential *credential = sources[i]->credential;

		if (strcmp(credential->env, env) != 0)
			continue;
		if (credential->type != CREDENTIAL_POSTGRES)
			return fail(
				-EPERM,
				"the credential %s is not for PostgreSQL; use one with `type: postgres`",
				env);
		if (!binding_of(credential, &connection->origin, connection->name.text))
			return fail(
				-EPERM,
				"the credential %s is not bound to this server; connect to its `host` by that name, or give another password",
				env);
		*out = sources[i];
		return 0;
	}
	return fail(
		-ENOENT,
		"the password is the placeholder of no credential; use one that `reins env` prints");
}
