/* Each effect is judged under each name, and the matcher keeps the strictest verdict. */
#include "policy/sql_query.h"

#include "base/error.h"
#include "policy/doubt.h"
#include "policy/query_rule.h"
#include "policy/taken.h"

struct trial {
	const struct compiled_policy *policy;
	struct matcher *matcher;
	const struct sql_effect *effect; /* NULL for a statement with a fault */
	bool has_found;			 /* for a search among the rules */
};

static enum fit effect_fit(const struct trial *trial, const Rule *rule, u32 index)
{
	const struct tables *tables = &trial->policy->tables;
	const struct sql_effect *effect = trial->effect;

	if (!effect)
		return rule_permits(rule) && !rule_looks_into_queries(rule) ? FIT_SURE
									    : FIT_UNKNOWN;
	if (rule->statements && !(rule->statements & effect->kinds))
		return FIT_NOT;
	if (!rule->n_tables)
		return FIT_SURE;
	if (effect->reach == REACH_TABLE)
		return rule_covers_table(tables, rule, index, effect->schema, effect->table)
			       ? FIT_SURE
			       : FIT_NOT;
	if (effect->reach == REACH_NONE ||
	    (effect->schema && !rule_reaches_schema(tables, index, effect->schema)))
		return FIT_NOT;
	return FIT_UNKNOWN;
}

static enum fit query_fits(void *data, const struct table_rule *row, u32 index)
{
	const struct trial *trial = data;
	const Rule *rule = rule_numbered(trial->policy, index);
	enum fit fit = rule_is_for_queries(rule) ? effect_fit(trial, rule, index) : FIT_NOT;

	return fit == FIT_UNKNOWN ? fit_in_doubt(trial->matcher, row, index) : fit;
}

/* Returns whether all names could be judged. */
static bool judge_names(struct trial *trial, const struct sql_query *query)
{
	bool is_whole = true;

	trial->matcher->port = query->port;
	trial->matcher->request = trial;
	for (size_t i = 0; i < query->host_count; i++)
		is_whole &= host_judge_named(
			&trial->policy->tables, trial->matcher, query->hosts[i],
			query->has_address ? &query->address : NULL, RIGHT_REQUEST);
	trial->matcher->request = NULL;
	return is_whole;
}

int query_judge(const struct compiled_policy *policy, struct matcher *matcher,
		const struct sql_query *query)
{
	const struct sql_statement *statement = query->statement;
	struct trial trial = { .policy = policy, .matcher = matcher };
	bool is_whole = true;

	matcher->request_fits = query_fits;
	for (size_t i = 0; i < statement->effect_count; i++) {
		trial.effect = &statement->effects[i];
		is_whole &= judge_names(&trial, query);
	}
	trial.effect = NULL;
	if (statement->fault || !statement->effect_count)
		is_whole &= judge_names(&trial, query);
	if (!is_whole)
		return fail(
			-EBADMSG,
			"The host's name is too long or too deep to be checked against the rules.");
	return 0;
}

/* `fits` sees the rules for that destination in turn. What cannot be judged counts as found. */
static bool search(const struct compiled_policy *policy, const struct sql_query *query,
		   enum fit (*fits)(void *trial, const struct table_rule *row, u32 index))
{
	struct matcher matcher = { .decision = decision_none(), .request_fits = fits };
	struct trial trial = { .policy = policy, .matcher = &matcher };

	return !judge_names(&trial, query) || trial.has_found;
}

static enum fit find_taker(void *data, const struct table_rule *row, u32 index)
{
	struct trial *trial = data;

	(void)row;
	trial->has_found |= rule_numbered(trial->policy, index)->rights == POSTGRES_BYPASS;
	return FIT_NOT;
}

unsigned host_taken_for(const struct compiled_policy *policy, const char *name,
			const struct address *address, u16 port)
{
	struct sql_query query = { .hosts = (char *const *)&name, .host_count = 1, .port = port };
	struct matcher matcher = { .port = port, .decision = decision_none() };

	if (!host_judge_named(&policy->tables, &matcher, name, address, RIGHT_BYPASS))
		return TAKEN_FOR_HTTP | TAKEN_FOR_POSTGRES;
	if (matcher.decision.verdict == VERDICT_ALLOW)
		return 0;
	/* The guard's rules for HTTP come first. */
	if (rule_numbered(policy, matcher.decision.rule)->rights == POSTGRES_BYPASS)
		return TAKEN_FOR_POSTGRES;
	query.has_address = address != NULL;
	if (address)
		query.address = *address;
	return TAKEN_FOR_HTTP | (search(policy, &query, find_taker) ? TAKEN_FOR_POSTGRES : 0);
}

static enum fit find_governor(void *data, const struct table_rule *row, u32 index)
{
	struct trial *trial = data;
	const Rule *rule = rule_numbered(trial->policy, index);

	if (!rule_is_for_queries(rule) || row->audit)
		return FIT_NOT;
	if (rule_permits(rule) && !rule->limit)
		return rule_looks_into_queries(rule) || rule_is_conditional(row) ? FIT_NOT
										 : FIT_SURE;
	trial->has_found = true;
	return FIT_NOT;
}

bool queries_are_governed(const struct compiled_policy *policy, const struct sql_query *query)
{
	return search(policy, query, find_governor);
}
