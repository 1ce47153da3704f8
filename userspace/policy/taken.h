/* The hosts that the gateway takes: those that a credential or a `request` rule names. */
#pragma once

#include "policy/credential.h"
#include "policy/numbers.h"

/* Where `port` is left out, as ranges. */
static const u32 web_ports[] = { 80 << 16 | 80, 443 << 16 | 443 };

static inline bool rule_takes_hosts(const Rule *rule)
{
	return rule_is_for_requests(rule) && rule->n_targets;
}

static inline struct span rule_taken_ports(const Rule *rule)
{
	if (rule->n_ports)
		return (struct span){ rule->ports, (u32)rule->n_ports };
	return (struct span){ web_ports, ARRAY_SIZE(web_ports) };
}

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
