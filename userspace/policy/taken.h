/* The hosts that the gateway takes: those that a credential or a `request` or `query` rule names.
 */
#pragma once

#include "policy/credential.h"
#include "policy/numbers.h"

enum {
	POSTGRES_PORT = 5432,
	/* The rights of the guard's rules that take hosts for PostgreSQL. */
	POSTGRES_BYPASS = 1 << RIGHT_BYPASS | 1 << RIGHT_QUERY,
};

/* Where `port` is left out, as ranges. */
static const u32 web_ports[] = { 80 << 16 | 80, 443 << 16 | 443 };
static const u32 postgres_ports[] = { POSTGRES_PORT << 16 | POSTGRES_PORT };

/* In these four, a right is RIGHT_REQUEST or RIGHT_QUERY. */
static inline enum right credential_right(const Credential *credential)
{
	if (credential->type == CREDENTIAL_POSTGRES)
		return RIGHT_QUERY;
	return RIGHT_REQUEST;
}

static inline bool rule_takes_hosts(const Rule *rule, enum right right)
{
	return rule->rights >> right & 1 && rule->n_targets;
}

static inline struct span rule_taken_ports(const Rule *rule, enum right right)
{
	if (rule->n_ports)
		return (struct span){ rule->ports, (u32)rule->n_ports };
	if (right == RIGHT_QUERY)
		return (struct span){ postgres_ports, ARRAY_SIZE(postgres_ports) };
	return (struct span){ web_ports, ARRAY_SIZE(web_ports) };
}

/* A bit for each right that some host is taken for. */
u32 layers_taken_rights(Layer *const *layers, size_t count);
/* Checks the credentials, and what no one layer can tell. The cause names the place. */
int taken_validate(Layer *const *layers, size_t count, struct pattern_total *total);
/* Appends the guard's rules for the layers' hosts, which are validated. `resolver` may be NULL. */
void taken_add_rules(Layer *const *layers, size_t count, const Resolver *resolver, Layer *guard);
/* The first layer must be the guard. `name` may be empty, and `address` NULL. */
bool host_is_taken(const struct tables *tables, const char *name, const struct address *address,
		   u16 port);
/* As host_judge(), for one name, which may be empty. `address` may be NULL. */
bool host_judge_named(const struct tables *tables, struct matcher *matcher, const char *name,
		      const struct address *address, enum right right);
