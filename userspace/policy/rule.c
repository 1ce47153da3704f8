#include "policy/rule.h"

#include "base/error.h"
#include "policy/credential.h"
#include "policy/pattern.h"
#include "policy/query_rule.h"
#include "policy/request_rule.h"

int pattern_total_add(struct pattern_total *total, char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t length = strlen(patterns[i]);

		if (!length || length > MAX_PATTERN)
			return fail(-EINVAL, "a pattern is empty, or longer than %d bytes",
				    MAX_PATTERN);
		total->bytes += length;
		if (++total->count > MAX_PATTERNS || total->bytes > MAX_PATTERN_BYTES)
			return fail(-E2BIG,
				    "the policy has more than %d patterns, or %d MiB of them, once "
				    "its braces and aliases are expanded",
				    MAX_PATTERNS, MAX_PATTERN_BYTES >> 20);
	}
	return 0;
}

int listed_total_add(struct pattern_total *total, size_t count, size_t bytes)
{
	total->listed += count;
	total->listed_bytes += bytes;
	if (total->listed > MAX_LISTED || total->listed_bytes > MAX_LISTED_BYTES)
		return fail(-E2BIG,
			    "the lists have more than %d entries together, or %d MiB of them; use "
			    "shorter lists, or '*.name' for a whole domain",
			    MAX_LISTED, MAX_LISTED_BYTES >> 20);
	return 0;
}

int rule_parse_host(const Rule *rule, const char *text, struct host_pattern *out)
{
	int err = host_pattern_parse(text, out);

	if (!err && out->is_name && rule->rights >> RIGHT_LISTEN & 1)
		return fail(
			-EINVAL,
			"for 'listen', a host is the local address, not a name such as '%.80s'; "
			"give an address, such as 127.0.0.1",
			text);
	return err;
}

const char *rule_next_listed(const Rule *rule, const char *entry)
{
	const char *first = (const char *)rule->listed.data;
	size_t next = entry ? (size_t)(entry - first) + strlen(entry) + 1 : 0;

	return next < rule->listed.len && !first[rule->listed.len - 1] ? first + next : NULL;
}

static bool has_name(char *const *hosts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (host_is_name(hosts[i]))
			return true;
	return false;
}

static bool rule_has_names(const Rule *rule)
{
	if (has_name(rule->targets, rule->n_targets) ||
	    has_name(rule->exceptions, rule->n_exceptions))
		return true;
	for (const char *entry = NULL; (entry = rule_next_listed(rule, entry));)
		if (host_is_name(entry))
			return true;
	return false;
}

static bool layer_has_names(const Layer *layer)
{
	for (size_t i = 0; i < layer->n_rules; i++)
		if (rule_is_for_hosts(layer->rules[i]) && rule_has_names(layer->rules[i]))
			return true;
	for (size_t i = 0; i < layer->n_credentials; i++)
		if (has_name(layer->credentials[i]->hosts, layer->credentials[i]->n_hosts))
			return true;
	return false;
}

bool layers_have_names(Layer *const *layers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (layer_has_names(layers[i]))
			return true;
	return false;
}

static bool keys_fit_rights(const Rule *rule)
{
	if (!rule->rights ||
	    !rights_within(rule->rights, PATH_RIGHTS | PROGRAM_RIGHTS | HOST_RIGHTS))
		return false;
	if ((rule->n_targets || rule->n_exceptions) && !rights_share_targets(rule->rights))
		return false;
	if (rule->type != TYPE_ANY && !rights_within(rule->rights, PATH_RIGHTS))
		return false;
	if (rule->n_arguments && !rights_within(rule->rights, PROGRAM_RIGHTS))
		return false;
	if (rule->sockets &&
	    (!rights_within(rule->rights, NETWORK_RIGHTS) || !rule->n_targets || rule->n_ports))
		return false;
	if (rule->n_lists ? rule->rights != 1 << RIGHT_CONNECT || rule->n_targets
			  : rule->listed.len)
		return false;
	if (rule_looks_into_requests(rule) && rule->rights != 1 << RIGHT_REQUEST)
		return false;
	return !rule->n_ports || rights_within(rule->rights, HOST_RIGHTS);
}

int ports_validate(const u32 *ports, size_t count, struct pattern_total *total)
{
	if (count > MAX_RULE_PORTS)
		return fail(-E2BIG, "a rule takes at most %d ports and ranges", MAX_RULE_PORTS);
	for (size_t i = 0; i < count; i++)
		if (port_range_low(ports[i]) > port_range_high(ports[i]))
			return fail(-EINVAL, "a range of ports runs backwards");
	total->count += count;
	if (total->count > MAX_PATTERNS)
		return fail(-E2BIG, "the policy has more than %d ports and patterns", MAX_PATTERNS);
	return 0;
}

static int validate_arguments(const Rule *rule, struct pattern_total *total)
{
	int err = 0;

	if (rule->n_arguments > MAX_RULE_WORDS)
		return fail(-E2BIG, "a rule takes at most %d 'args' patterns", MAX_RULE_WORDS);
	for (size_t i = 0; !err && i < rule->n_arguments; i++) {
		const Argument *argument = rule->arguments[i];

		if (!argument->n_patterns)
			return fail(-EINVAL, "an argument has no pattern");
		err = pattern_total_add(total, argument->patterns, argument->n_patterns);
	}
	return err;
}

static int validate_listed(const Rule *rule, struct pattern_total *total)
{
	int err = listed_total_add(total, rule->listed_count, rule->listed.len);
	size_t count = 0;

	if (err < 0)
		return err;
	for (const char *entry = NULL; (entry = rule_next_listed(rule, entry));)
		count++;
	if (count != rule->listed_count || (rule->listed.len && !count))
		return fail(-EINVAL, "the entries of the rule's list are missing; load the policy "
				     "from its files again");
	return 0;
}

int rule_validate(const Rule *rule, struct pattern_total *total)
{
	int err;

	if (rule->base.n_unknown_fields || rule->verdict > VERDICT_KILL ||
	    (unsigned)rule->type > TYPE_DIRECTORY)
		return fail(-EOPNOTSUPP, "this version of reins cannot enforce the rule; is "
					 "reinsd older than reins?");
	if (!keys_fit_rights(rule))
		return fail(-EINVAL, "the rule's keys do not fit its operations");
	if (strlen(rule->name) > MAX_RULE_TEXT || strlen(rule->because) > MAX_RULE_TEXT ||
	    strlen(rule->source) > MAX_RULE_TEXT)
		return fail(-E2BIG, "a name or a reason takes at most %d bytes", MAX_RULE_TEXT);
	err = pattern_total_add(total, rule->targets, rule->n_targets);
	if (!err)
		err = pattern_total_add(total, rule->exceptions, rule->n_exceptions);
	if (!err)
		err = pattern_total_add(total, rule->by, rule->n_by);
	if (!err)
		err = pattern_total_add(total, rule->under, rule->n_under);
	if (!err)
		err = rule_validate_conditions(rule);
	if (!err)
		err = ports_validate(rule->ports, rule->n_ports, total);
	if (!err)
		err = request_rule_validate(rule, total);
	if (!err)
		err = query_rule_validate(rule, total);
	if (!err)
		err = validate_listed(rule, total);
	return err < 0 ? err : validate_arguments(rule, total);
}
