#include "policy/query_lint.h"

#include "policy/lint.h"
#include "policy/query_rule.h"
#include "policy/taken.h"
#include "sql/kind.h"

enum {
	MAY_BE_UNBOUNDED = 1 << SQL_UPDATE | 1 << SQL_DELETE,
	MAY_BE_COPY = 1 << SQL_SELECT | 1 << SQL_INSERT,
};

/* With those whose every effect has one of the rule's kinds too. */
static u32 kinds_covered(const Rule *rule)
{
	u32 kinds = rule->statements ?: ~0U;

	if ((kinds & MAY_BE_UNBOUNDED) == MAY_BE_UNBOUNDED)
		kinds |= 1 << SQL_UNBOUNDED;
	if ((kinds & MAY_BE_COPY) == MAY_BE_COPY)
		kinds |= 1 << SQL_COPY;
	return kinds;
}

static bool holds_table(const struct tables *tables, const Rule *wide, u32 index,
			const Rule *narrow, const char *pattern)
{
	const char *dot = strchr(pattern, '.');
	_cleanup_(freep) char *schema = dot ? xstrndup(pattern, (size_t)(dot - pattern)) : NULL;
	const char *table = dot ? dot + 1 : pattern;

	/* Unlike an `allow`, the others match a bare name too. */
	if (strings_contain(wide->tables, wide->n_tables, pattern))
		return !dot || !rule_permits(wide) || rule_permits(narrow);
	if (strpbrk(pattern, "*?[\\"))
		return strings_contain(wide->tables, wide->n_tables, "*");
	/* Only a wildcard matches the schema "?". */
	return rule_covers_table(tables, wide, index, schema ?: "?", table) &&
	       ((dot && rule_permits(narrow)) ||
		rule_covers_table(tables, wide, index, NULL, table));
}

bool query_subsumes(const struct tables *tables, const Rule *wide, u32 index, const Rule *narrow)
{
	if (wide->n_table_exceptions || (wide->n_tables && !narrow->n_tables) ||
	    (narrow->statements ?: ~0U) & ~kinds_covered(wide))
		return false;
	for (size_t i = 0; wide->n_tables && i < narrow->n_tables; i++)
		if (!holds_table(tables, wide, index, narrow, narrow->tables[i]))
			return false;
	return true;
}

static void warn_of_procedural(const Layer *layer, struct warnings *warnings)
{
	const Rule *first = NULL;

	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];
		bool refuses = rule->verdict != VERDICT_ALLOW;

		if (!rule_is_for_queries(rule) || rule_sets_label(rule))
			continue;
		if (rule->statements ? rule->statements >> SQL_PROCEDURAL & 1 : refuses)
			return;
		if (refuses && !first)
			first = rule;
	}
	if (first)
		warnings_add(warnings,
			     "%s: DO and CALL can do what this rule stops; add 'procedural' to its "
			     "'statement', or allow that in a rule of its own",
			     first->source);
}

/* If the `allow` has both kinds, the other rule is dead, which has its own warning. */
static void warn_of_unbounded(const Layer *layer, struct warnings *warnings)
{
	const Rule *allow = NULL;

	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];
		u32 changes = rule->statements & MAY_BE_UNBOUNDED;

		if (rule_permits(rule) && changes && !rule->n_tables &&
		    !(rule->statements >> SQL_UNBOUNDED & 1))
			allow = rule;
		if (rule->verdict == VERDICT_ALLOW || !(rule->statements >> SQL_UNBOUNDED & 1))
			continue;
		if (allow && !(allow->n_targets && rule->n_targets) &&
		    rule->statements & ~kinds_covered(allow))
			warnings_add(warnings,
				     "%s: this also allows a change with no WHERE, before %s can "
				     "stop it as 'unbounded'; move that rule up",
				     allow->source, rule->source);
		return;
	}
}

static void warn_of_capitals(const Rule *rule, struct warnings *warnings)
{
	char *const *patterns = rule_permits(rule) ? rule->tables : rule->table_exceptions;
	size_t count = rule_permits(rule) ? rule->n_tables : rule->n_table_exceptions;

	for (size_t i = 0; i < count; i++) {
		if (strpbrk(patterns[i], "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
			warnings_add(warnings,
				     "%s: '%s' matches only a name that SQL puts in double quotes; "
				     "for any other, write it in lower case",
				     rule->source, patterns[i]);
			return;
		}
	}
}

/* Any name may lead to an address. */
static bool may_hold(char *const *hosts, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!host_is_name(hosts[i]) ? strchr(hosts[i], '/') != NULL
					    : host_name_matches(hosts[i], name) ||
						      host_name_matches(name, hosts[i]))
			return true;
	return false;
}

static bool layer_may_take(const Layer *layer, const char *name)
{
	for (size_t i = 0; i < layer->n_credentials; i++)
		if (may_hold(layer->credentials[i]->hosts, layer->credentials[i]->n_hosts, name))
			return true;
	for (size_t i = 0; i < layer->n_rules; i++)
		if (rule_is_for_queries(layer->rules[i]) &&
		    may_hold(layer->rules[i]->targets, layer->rules[i]->n_targets, name))
			return true;
	return false;
}

static void warn_of_exception(const Layer *layer, const Rule *rule, struct warnings *warnings)
{
	for (size_t i = 0; i < rule->n_exceptions; i++) {
		if (host_is_name(rule->exceptions[i]) &&
		    !layer_may_take(layer, rule->exceptions[i])) {
			warnings_add(
				warnings,
				"%s: 'except' takes '%s' for a host, but no such host is named; "
				"for a table, add table: \"*\"",
				rule->source, rule->exceptions[i]);
			return;
		}
	}
}

void lint_queries(const Layer *layer, struct warnings *warnings)
{
	for (size_t i = 0; i < layer->n_rules; i++) {
		if (layer->rules[i]->rights != 1 << RIGHT_QUERY)
			continue;
		warn_of_capitals(layer->rules[i], warnings);
		warn_of_exception(layer, layer->rules[i], warnings);
	}
	warn_of_unbounded(layer, warnings);
	warn_of_procedural(layer, warnings);
}
