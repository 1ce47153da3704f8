#include "policy/taken.h"

#include "base/error.h"
#include "base/places.h"
#include "hosts.h"
#include "policy/guard.h"
#include "policy/refusals.h"
#include "policy/resolver.h"

static const struct guard_subject bypass = {
	GATEWAY_RULE,
	"This host is reached only through reins' gateway. Connect to it by TCP, with its name "
	"resolved as usual, and with no proxy.",
	1 << RIGHT_BYPASS,
	TYPE_ANY,
};

static const struct guard_subject posing = {
	"reins:credential-port",
	"The gateway sends a credential to this port, so the run cannot serve it. Listen on "
	"another port.",
	1 << RIGHT_LISTEN,
	TYPE_ANY,
};

static const struct guard_subject trust = {
	"reins:trust",
	"TLS clients check the gateway against these.",
	1 << RIGHT_READ,
	TYPE_ANY,
};

static int validate_credentials(Layer *const *layers, size_t count, struct pattern_total *total)
{
	const Credential *earlier[MAX_CREDENTIALS];
	size_t seen = 0;

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < layers[i]->n_credentials; j++) {
			const Credential *credential = layers[i]->credentials[j];
			int err = credential_validate(credential, total);

			if (!err && seen == MAX_CREDENTIALS)
				err = fail(-E2BIG, "a run takes at most %d credentials",
					   MAX_CREDENTIALS);
			for (size_t k = 0; !err && k < seen; k++)
				err = credentials_differ(earlier[k], credential);
			if (err < 0)
				return fail(err, "%.1024s: %s", credential->source, failure());
			earlier[seen++] = credential;
		}
	}
	return 0;
}

u32 layers_taken_rights(Layer *const *layers, size_t count)
{
	u32 rights = 0;

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < layers[i]->n_credentials; j++)
			rights |= 1U << credential_right(layers[i]->credentials[j]);
		for (size_t j = 0; j < layers[i]->n_rules; j++)
			if (layers[i]->rules[j]->n_targets)
				rights |= layers[i]->rules[j]->rights & RELAYED_RIGHTS;
	}
	return rights;
}

static int refuse_hostless(const Rule *rule)
{
	if (rule_is_for_requests(rule))
		return fail(
			-EINVAL,
			"%.1024s:%u: with no 'host', a 'request' rule covers the hosts that "
			"credentials and other 'request' rules name, and there is none; add 'host'",
			rule->source, rule->column);
	return fail(-EINVAL,
		    "%.1024s:%u: with no 'host', a 'query' rule covers the hosts that 'postgres' "
		    "credentials and other 'query' rules name, and there is none; name the "
		    "database, as in {allow: query, host: db.internal} after the denials",
		    rule->source, rule->column);
}

int taken_validate(Layer *const *layers, size_t count, struct pattern_total *total)
{
	u32 taken = layers_taken_rights(layers, count);

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < layers[i]->n_rules; j++) {
			const Rule *rule = layers[i]->rules[j];

			if (rule->rights >> RIGHT_BYPASS & 1 && layers[i]->kind != LAYER_GUARD)
				return fail(-EINVAL,
					    "%.1024s: only the guard gives hosts to the gateway",
					    rule->source);
			if (rule->rights & RELAYED_RIGHTS && !(rule->rights & taken))
				return refuse_hostless(rule);
		}
	}
	return validate_credentials(layers, count, total);
}

/* Hosts with the same ports and exceptions share a rule. */
struct groups {
	Layer *guard;
	size_t first; /* among its rules */
	struct pool keys;
};

static Rule *group_of(struct groups *groups, const struct guard_subject *subject, struct span ports,
		      char *const *exceptions, size_t exception_count)
{
	_cleanup_(numbers_free) struct numbers key = { 0 };
	Layer *guard = groups->guard;
	size_t index;
	Rule *rule;

	numbers_push(&key, subject->rights);
	numbers_push(&key, ports.count);
	numbers_append(&key, ports);
	for (size_t i = 0; i < exception_count; i++)
		for (size_t j = 0, length = strlen(exceptions[i]); j <= length; j++)
			numbers_push(&key, (u8)exceptions[i][j]);
	index = groups->first + pool_add(&groups->keys, numbers_from(&key, 0));
	if (index < guard->n_rules)
		return guard->rules[index];
	rule = guard_add_rule(guard, subject);
	for (u32 i = 0; i < ports.count; i++)
		array_push(rule->ports, rule->n_ports, ports.at[i]);
	for (size_t i = 0; i < exception_count; i++)
		array_push(rule->exceptions, rule->n_exceptions, xstrdup(exceptions[i]));
	return rule;
}

static void add_hosts(Rule *rule, char *const *hosts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		array_push(rule->targets, rule->n_targets, xstrdup(hosts[i]));
}

static struct span ports_of(const Credential *credential)
{
	return (struct span){ credential->ports, (u32)credential->n_ports };
}

static void deny_listening(struct groups *groups, const Credential *credential, const char *host)
{
	add_hosts(group_of(groups, &posing, ports_of(credential), NULL, 0), (char *const *)&host,
		  1);
}

/* Two blocks that overlap lie one within the other. */
static void guard_block(struct groups *groups, const Credential *credential, const char *host)
{
	static const char *const loopbacks[] = { "127.0.0.0/8", "::1" };
	struct block block, loopback;

	for (size_t i = 0; i < ARRAY_SIZE(loopbacks); i++) {
		if (block_parse(host, &block) < 0 || block_parse(loopbacks[i], &loopback) < 0)
			return;
		if (block.prefix >= loopback.prefix && block_holds(&loopback, &block.address))
			deny_listening(groups, credential, host);
		else if (block_holds(&block, &loopback.address))
			deny_listening(groups, credential, loopbacks[i]);
	}
}

static bool names_known(const Credential *credential, const Known *known)
{
	for (size_t i = 0; i < known->n_names; i++)
		if (credential_binding(credential, known->names[i], NULL,
				       port_range_low(credential->ports[0])))
			return true;
	return false;
}

/* To loopback a secret goes in plain HTTP, where no certificate tells the server from the run. */
static void guard_loopback(struct groups *groups, const Credential *credential,
			   const Resolver *resolver)
{
	for (size_t i = 0; i < credential->n_hosts; i++)
		if (!host_is_name(credential->hosts[i]))
			guard_block(groups, credential, credential->hosts[i]);
	for (size_t i = 0; resolver && i < resolver->n_known; i++) {
		const Known *known = resolver->known[i];
		struct address address;

		if (known->address.len != sizeof(address) || !names_known(credential, known))
			continue;
		memcpy(&address, known->address.data, sizeof(address));
		address_resolve_unspecified(&address);
		guard_block(groups, credential, address_format(&address).text);
	}
}

static void add_layer(struct groups *groups, const Layer *layer, enum right right,
		      const Resolver *resolver)
{
	struct guard_subject subject = bypass;

	if (right == RIGHT_QUERY)
		subject.rights = POSTGRES_BYPASS;
	for (size_t i = 0; i < layer->n_credentials; i++) {
		const Credential *credential = layer->credentials[i];

		if (credential_right(credential) != right)
			continue;
		add_hosts(group_of(groups, &subject, ports_of(credential), NULL, 0),
			  credential->hosts, credential->n_hosts);
		guard_loopback(groups, credential, resolver);
	}
	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];

		if (rule_takes_hosts(rule, right))
			add_hosts(group_of(groups, &subject, rule_taken_ports(rule, right),
					   rule->exceptions, rule->n_exceptions),
				  rule->targets, rule->n_targets);
	}
}

/* The run's variables send every TLS client to them, so an allow-list would break all hosts. */
static void allow_trust_files(Layer *guard)
{
	Rule *rule = guard_add_rule(guard, &trust);

	rule->verdict = VERDICT_ALLOW;
	array_push(rule->targets, rule->n_targets, xstrdup(TRUST_DIR));
}

void taken_add_rules(Layer *const *layers, size_t count, const Resolver *resolver, Layer *guard)
{
	struct groups groups = { .guard = guard, .first = guard->n_rules };

	for (size_t i = 0; i < count; i++)
		add_layer(&groups, layers[i], RIGHT_REQUEST, resolver);
	/* These come last, as host_taken_for() expects. */
	for (size_t i = 0; i < count; i++)
		add_layer(&groups, layers[i], RIGHT_QUERY, resolver);
	pool_free(&groups.keys);
	if (guard->n_rules > groups.first)
		allow_trust_files(guard);
}

bool host_judge_named(const struct tables *tables, struct matcher *matcher, const char *name,
		      const struct address *address, enum right right)
{
	struct host host = { .has_address = address != NULL };
	size_t length = strnlen(name, MAX_HOST_NAME + 1);

	if (address)
		host.address = *address;
	memcpy(host.names.bytes, name, length);
	return host_judge(tables, matcher, &host, right) && length <= MAX_HOST_NAME;
}

bool host_is_taken(const struct tables *tables, const char *name, const struct address *address,
		   u16 port)
{
	struct matcher matcher = { .port = port, .decision = decision_none() };

	return !host_judge_named(tables, &matcher, name, address, RIGHT_BYPASS) ||
	       matcher.decision.verdict != VERDICT_ALLOW;
}
