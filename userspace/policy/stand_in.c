#include "policy/stand_in.h"

#include "policy/guard.h"
#include "policy/taken.h"

bool layer_lacks_database(const Layer *layer, Layer *const *layers, size_t count)
{
	for (size_t i = 0; i < layer->n_rules; i++)
		if (rule_is_for_queries(layer->rules[i]))
			return !(layers_taken_rights(layers, count) >> RIGHT_QUERY & 1);
	return false;
}

Layer *layer_standing_in(const char *host, u16 port)
{
	static const struct guard_subject taking = { "", "", 1 << RIGHT_QUERY, TYPE_ANY };
	Layer *layer = xcalloc(1, sizeof(*layer));
	Rule *rule;

	reins__internal__layer__init(layer);
	rule = guard_add_rule(layer, &taking);
	rule->verdict = VERDICT_ALLOW;
	array_push(rule->targets, rule->n_targets, xstrdup(host ?: "192.0.2.0"));
	array_push(rule->ports, rule->n_ports, (u32)port << 16 | port);
	/* So that it never matches. */
	array_push(rule->tables, rule->n_tables, xstrdup("*"));
	array_push(rule->table_exceptions, rule->n_table_exceptions, xstrdup("*"));
	return layer;
}
