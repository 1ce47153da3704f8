#include "policy/request_lint.h"

#include <ctype.h>

#include "policy/aws_rule.h"
#include "policy/inquiry.h"
#include "policy/lint.h"
#include "policy/nearest.h"
#include "policy/query_rule.h"
#include "policy/request_rule.h"
#include "policy/rule_reader.h"
#include "policy/spelling.h"
#include "policy/taken.h"

/* The hosts and ports that a rule or a credential names. */
struct places {
	const char *source;
	char *const *hosts;
	size_t host_count;
	struct span ports;
	enum right right; /* that they are taken for */
};

static void warn_of_method(const Rule *rule, const char *method, struct warnings *warnings)
{
	static const char *const known[] = { "GET",    "HEAD",	   "POST",	"PUT",	   "PATCH",
					     "DELETE", "OPTIONS",  "TRACE",	"CONNECT", "QUERY",
					     "PURGE",  "COPY",	   "MOVE",	"LOCK",	   "UNLOCK",
					     "MKCOL",  "PROPFIND", "PROPPATCH", "REPORT",  "SEARCH",
					     "MERGE",  "LIST" };
	const char *nearest = nearest_word(method, known, ARRAY_SIZE(known));

	if (strings_contain((char *const *)known, ARRAY_SIZE(known), method))
		return;
	if (nearest)
		warnings_add(warnings, "%s: '%s' is not a usual method; did you mean '%s'?",
			     rule->source, method, nearest);
	else
		warnings_add(warnings,
			     "%s: '%s' is not a usual method; for all, leave 'method' out",
			     rule->source, method);
}

/* As the pages of an API write it: /repos/{owner}, /users/:id or /items/<id>. */
static bool has_parameter(const char *url)
{
	for (const char *slash = url; (slash = strchr(slash, '/')); slash++)
		if (is_one_of(slash[1], "{:<") && isalpha((unsigned char)slash[2]))
			return true;
	return false;
}

void lint_request_slips(const Rule *rule, struct warnings *warnings)
{
	lint_actions(rule, warnings);
	for (size_t i = 0; i < rule->n_methods; i++)
		warn_of_method(rule, rule->methods[i], warnings);
	for (size_t i = 0; i < rule->n_urls; i++) {
		if (has_parameter(rule->urls[i])) {
			warnings_add(
				warnings,
				"%s: '%s' matches only that very text; for any one name, write '*'",
				rule->source, rule->urls[i]);
			return;
		}
	}
}

struct hope {
	const struct compiled_policy *policy;
	enum right right;
};

/* Stands for the best that a request or a statement could hope for. */
static enum fit fits_mildest(void *data, const struct table_rule *row, u32 index)
{
	const struct hope *hope = data;
	const Rule *rule = rule_numbered(hope->policy, index);
	bool is_choosy = rule_looks_into_requests(rule) || rule_looks_into_queries(rule);

	return !(rule->rights >> hope->right & 1) || (row->verdict >= VERDICT_DENY && is_choosy)
		       ? FIT_NOT
		       : FIT_SURE;
}

static const Rule *request_refuser(const struct compiled_policy *policy,
				   const struct request *connection, enum right right)
{
	struct matcher matcher = { .port = connection->port,
				   .decision = decision_none(),
				   .situation.supposition = SUPPOSE_MILDEST,
				   .request_fits = fits_mildest,
				   .request = &(struct hope){ policy, right } };

	(void)host_judge_named(
		&policy->tables, &matcher, connection->hosts.count ? connection->hosts.list[0] : "",
		connection->has_address ? &connection->address : NULL, RIGHT_REQUEST);
	return matcher.decision.verdict >= VERDICT_DENY
		       ? rule_numbered(policy, matcher.decision.rule)
		       : NULL;
}

/* A rule that refuses the right there whatever the conditions, or NULL. */
static const Rule *refuser_at(const struct compiled_policy *policy, const char *host, u16 port,
			      enum right right)
{
	const struct circumstances mildest = { .supposition = SUPPOSE_MILDEST };
	bool is_bare = strchr(host, ':') && *host != '[';
	_cleanup_(freep) char *endpoint =
		xasprintf("%s%s%s:%u", is_bare ? "[" : "", host, is_bare ? "]" : "", port);
	_cleanup_(inquiries_free) struct inquiries inquiries = { 0 };
	const Rule *refuser = NULL;

	/* This fails for a wildcard or a block, of which some hosts may well be allowed. */
	if (inquiries_make(policy, RIGHT_CONNECT, &endpoint, 1, &inquiries) < 0)
		return NULL;
	for (size_t i = 0; i < inquiries.count; i++) {
		const struct question *question = &inquiries.list[i].question;
		struct answer answer = evaluate_in(policy, question, &mildest);

		if (right != RIGHT_CONNECT)
			refuser = request_refuser(policy, question->requests, right);
		else
			refuser = answer.verdict >= VERDICT_DENY ? answer.rule : NULL;
		if (!refuser)
			break;
	}
	return refuser;
}

static const Rule *refuser_of(const struct compiled_policy *policy, const char *host,
			      struct span ports, enum right right)
{
	const Rule *refuser = NULL;

	for (u32 i = 0; i < ports.count; i++) {
		u16 port = port_range_low(ports.at[i]);

		refuser = port == port_range_high(ports.at[i])
				  ? refuser_at(policy, host, port, right)
				  : NULL;
		if (!refuser)
			break;
	}
	return refuser;
}

/* Returns whether it warned. */
static bool warn_of_refusal(const struct compiled_policy *policy, const struct places *places,
			    enum right right, struct warnings *warnings)
{
	for (size_t i = 0; i < places->host_count; i++) {
		const Rule *refuser = refuser_of(policy, places->hosts[i], places->ports, right);

		if (!refuser)
			continue;
		warnings_add(
			warnings,
			"%s: no %s can reach %s, since the rule at %s refuses '%s'; allow that before it",
			places->source, places->right == RIGHT_QUERY ? "statement" : "request",
			places->hosts[i], refuser->source, operation_word(right));
		return true;
	}
	return false;
}

static bool is_anyones(const char *host)
{
	struct block block;

	if (host_is_name(host))
		return *host == '*' && !strchr(host + strlen("*."), '.');
	return block_parse(host, &block) == 0 &&
	       block.prefix == (address_is_ipv4(&block.address) ? IPV4_PREFIX : 0);
}

static void lint_credential(const struct compiled_policy *policy, const Credential *credential,
			    struct warnings *warnings)
{
	const struct places places = { credential->source,
				       credential->hosts,
				       credential->n_hosts,
				       { credential->ports, (u32)credential->n_ports },
				       credential_right(credential) };

	if (!warn_of_refusal(policy, &places, RIGHT_CONNECT, warnings))
		(void)warn_of_refusal(policy, &places, places.right, warnings);
	if (*credential->from_file && access(credential->from_file, R_OK) < 0)
		warnings_add(warnings,
			     "%s: %s is missing or not readable, so no run of yours will start",
			     credential->source, credential->from_file);
	if (credential->n_from_command && strcmp(basename(credential->from_command[0]), "cat") == 0)
		warnings_add(
			warnings,
			"%s: the run can read a command's files; write {file: PATH}, which it cannot",
			credential->source);
	for (size_t i = 0; i < credential->n_hosts; i++)
		if (is_anyones(credential->hosts[i]))
			warnings_add(
				warnings,
				"%s: whoever has a server in %s can get %s; name its own hosts",
				credential->source, credential->hosts[i], credential->env);
}

static bool ports_meet(struct span one, struct span other)
{
	for (u32 i = 0; i < one.count; i++)
		for (u32 j = 0; j < other.count; j++)
			if (port_range_low(one.at[i]) <= port_range_high(other.at[j]) &&
			    port_range_low(other.at[j]) <= port_range_high(one.at[i]))
				return true;
	return false;
}

static bool takes_some_port(const Layer *layer, struct span ports, enum right right)
{
	for (size_t i = 0; i < layer->n_credentials; i++)
		if (credential_right(layer->credentials[i]) == right &&
		    ports_meet(ports, (struct span){ layer->credentials[i]->ports,
						     (u32)layer->credentials[i]->n_ports }))
			return true;
	for (size_t i = 0; i < layer->n_rules; i++)
		if (rule_takes_hosts(layer->rules[i], right) &&
		    ports_meet(ports, rule_taken_ports(layer->rules[i], right)))
			return true;
	return false;
}

static enum right relayed_right(const Rule *rule)
{
	if (rule_is_for_requests(rule))
		return RIGHT_REQUEST;
	return RIGHT_QUERY;
}

void lint_requests(const struct compiled_policy *policy, struct warnings *warnings)
{
	const Layer *layer = policy->layers[0];

	for (size_t i = 0; i < layer->n_credentials; i++)
		lint_credential(policy, layer->credentials[i], warnings);
	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];
		enum right right = relayed_right(rule);
		const struct places places = { rule->source, rule->targets, rule->n_targets,
					       rule_taken_ports(rule, right), right };

		if (rule->rights != 1U << right)
			continue;
		if (rule->verdict < VERDICT_DENY)
			(void)warn_of_refusal(policy, &places, RIGHT_CONNECT, warnings);
		if (!rule->n_targets && rule->n_ports &&
		    !takes_some_port(layer, places.ports, right))
			warnings_add(
				warnings,
				"%s: this rule can never match: the gateway takes no host on its ports; add 'host'",
				rule->source);
	}
}

static bool holds_all(char *const *wide, size_t wide_count, char *const *narrow,
		      size_t narrow_count)
{
	for (size_t i = 0; i < narrow_count; i++)
		if (!strings_contain(wide, wide_count, narrow[i]))
			return false;
	return narrow_count;
}

static bool holds_url(const struct tables *tables, const Rule *wide, u32 index, const char *url)
{
	u32 start = request_part_start(tables, index, PART_URL);

	for (size_t i = 0; i < wide->n_urls; i++) {
		const char *pattern = wide->urls[i];
		size_t length = strlen(pattern);

		if (strcmp(pattern, url) == 0 ||
		    (length > 2 && strcmp(pattern + length - 3, "/**") == 0 &&
		     strncmp(pattern, url, length - 2) == 0))
			return true;
	}
	return !strpbrk(url, "*?[\\%") &&
	       state_is_final(tables, state_after_text(tables, start, url, strlen(url)));
}

static bool demands(const Rule *rule, const Param *wide)
{
	for (size_t i = 0; i < rule->n_params; i++)
		if (strcmp(rule->params[i]->name, wide->name) == 0)
			return holds_all(wide->patterns, wide->n_patterns,
					 rule->params[i]->patterns, rule->params[i]->n_patterns);
	return false;
}

/* A refusal that is left only with other letter case counts as hidden: nobody means that. */
bool request_subsumes(const struct tables *tables, const Rule *wide, u32 index, const Rule *narrow)
{
	if (!actions_subsume(wide, narrow) || wide->n_url_exceptions ||
	    (wide->n_urls && !narrow->n_urls) ||
	    (wide->n_params && rule_permits(wide) && !rule_permits(narrow)) ||
	    (wide->n_methods &&
	     !holds_all(wide->methods, wide->n_methods, narrow->methods, narrow->n_methods)))
		return false;
	for (size_t i = 0; wide->n_urls && i < narrow->n_urls; i++)
		if (!holds_url(tables, wide, index, narrow->urls[i]))
			return false;
	for (size_t i = 0; i < wide->n_params; i++)
		if (!demands(narrow, wide->params[i]))
			return false;
	return true;
}
