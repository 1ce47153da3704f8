/* How `query` rules judge what a statement does. The effects are given, so no parser is involved.
 */
#include "policy/query_rule.h"
#include "policy/sql_query.h"
#include "policy/taken.h"
#include "support/policy_kit.h"

#define DB "{allow: query, host: db.test, name: rest}"

static const char *const verdicts[] = { "allow", "ask", "deny", "kill" };
static struct matcher matcher;

/* As in "delete+unbounded:public.t". The table '?' is unknown. */
static struct sql_effect effect_of(char *text)
{
	char *kinds = strsep(&text, ":"), *dot = text ? strchr(text, '.') : NULL;
	struct sql_effect effect = { .table = dot ? dot + 1 : text, .schema = dot ? text : NULL };

	for (const char *word; (word = strsep(&kinds, "+"));)
		for (unsigned kind = 0; kind < SQL_KIND_COUNT; kind++)
			effect.kinds |= (u32)(strcmp(word, sql_kind_names[kind]) == 0) << kind;
	assert_true(effect.kinds);
	if (dot)
		*dot = 0;
	if (text)
		effect.reach = strcmp(effect.table, "?") == 0 ? REACH_UNKNOWN : REACH_TABLE;
	return effect;
}

/* Judges "fault", or effects with spaces between them. The answer is as kit_ask() gives it. */
static const char *judge_at(char *const *hosts, size_t count, u16 port, const char *effects)
{
	static char reply[256];
	_cleanup_(freep) char *copy = xstrdup(effects);
	struct sql_effect list[8];
	struct sql_statement statement = { .effects = list };
	const struct sql_query query = { hosts, count, .port = port, .statement = &statement };
	const struct decision *decision = &matcher.decision;
	const Rule *rule;

	if (strcmp(effects, "fault") == 0)
		statement.fault = copy;
	for (char *rest = copy; !statement.fault && rest;)
		list[statement.effect_count++] = effect_of(strsep(&rest, " "));
	matcher_reset(&matcher);
	situation_reset(&matcher.situation, matcher.situation.labels);
	if (query_judge(&kit_policy, &matcher, &query) < 0)
		return failure();
	rule = rule_numbered(&kit_policy, decision_rule(decision));
	(void)snprintf(reply, sizeof(reply), "%s%s%s%s%s%s", verdicts[decision->verdict],
		       rule ? " " : "", rule ? rule->name : "", decision->would ? " would " : "",
		       decision->would ? verdicts[decision->would] : "",
		       matcher.situation.gain.labels ? " +label" : "");
	return reply;
}

#define assert_judged(effects, expected) \
	assert_string_equal(judge_at((char *[]){ "db.test" }, 1, 5432, effects), expected)

static void assert_refused(const char *rule, const char *cause)
{
	_cleanup_(freep) char *text = xasprintf("version: 1\nrules:\n  - %s\n", rule);

	kit_forget_layers();
	assert_true(kit_try_layer(text) < 0);
	assert_contains(failure(), cause);
}

static void each_effect_is_judged_and_the_strictest_stands(void **state)
{
	(void)state;
	kit_guarded_rules("{allow: query, statement: delete, table: scratch, name: scratch}",
			  "{deny: query, statement: [DROP, unbounded], name: no}",
			  "{ask: query, statement: update, name: asks}",
			  "{kill: query, statement: grant, name: kills}", DB);
	assert_judged("select:t", "allow rest");
	assert_judged("delete:t", "allow rest");
	assert_judged("delete+unbounded:t", "deny no");
	assert_judged("delete+unbounded:scratch", "allow scratch");
	assert_judged("delete+unbounded:scratch drop:t", "deny no");
	assert_judged("select:t update:t", "ask asks");
	assert_judged("update:t drop", "deny no");
	assert_judged("grant:t drop:t", "kill kills");
}

static void a_denial_matches_whatever_the_name_may_mean(void **state)
{
	(void)state;
	kit_guarded_rules("{deny: query, table: [public.Customers, 'pay_*', 'a\\.b?c'], name: no}",
			  "{deny: query, statement: drop, table: 'vault.*', name: vault}", DB);
	assert_judged("select:public.customers", "deny no");
	assert_judged("select:PUBLIC.CUSTOMERS", "deny no");
	assert_judged("select:customers", "deny no");
	assert_judged("select:other.customers", "allow rest");
	assert_judged("select:customers2", "allow rest");
	assert_judged("select:any.pay_slips", "deny no");
	assert_judged("select:a/b.pay_a/b", "deny no");
	assert_judged("select:s.a.b/c", "deny no");
	assert_judged("select:pay_x.t", "allow rest");
	assert_judged("select", "allow rest");
	assert_judged("drop:t", "deny vault");
	assert_judged("drop:mine.t", "allow rest");
}

static void an_allow_and_an_exception_match_only_what_is_sure(void **state)
{
	(void)state;
	kit_guarded_rules("{allow: query, table: [app.orders, notes], name: yes}",
			  "{deny: query, table: '*', except: ['tmp.*', 'x_*'], name: no}", DB);
	assert_judged("select:app.orders", "allow yes");
	assert_judged("select:orders", "deny no");
	assert_judged("select:app.Orders", "deny no");
	assert_judged("select:notes select:any.notes", "allow yes");
	assert_judged("select:tmp.t select:x_1", "allow rest");
	assert_judged("select:TMP.t", "deny no");
	assert_judged("drop:tmp.?", "deny no");
	kit_guarded_rules("{allow: query, table: '*', except: app.keys, name: yes}",
			  "{deny: query, host: db.test, name: no}");
	assert_judged("select:t", "allow yes");
	assert_judged("select:KEYS", "deny no");
	assert_judged("procedural:?", "deny no");
}

static void an_unknown_table_may_be_any(void **state)
{
	(void)state;
	kit_guarded_rules("{label: seen, after: query, table: app.customers}",
			  "{ask: query, table: app.orders, name: asks}",
			  "{kill: query, statement: drop, table: app.keys, name: keys}", DB);
	assert_judged("procedural:?", "ask asks +label");
	assert_judged("drop:app.?", "deny keys +label");
	assert_judged("drop:app.keys", "kill keys");
	assert_judged("drop:other.?", "allow rest");
	assert_judged("select:customers", "allow rest +label");
}

static void what_cannot_be_told_is_denied_if_anything_is(void **state)
{
	(void)state;
	kit_guarded_rules("{allow: query, statement: select}", "{ask: query, name: asks}",
			  "{kill: query, statement: drop, name: no}", DB);
	assert_judged("fault", "deny no");
	kit_guarded_rules("{label: seen, after: query, table: t}",
			  "{ask: query, statement: drop, name: asks}", DB, "{deny: query}");
	assert_judged("fault", "ask asks +label");
	kit_guarded_rules("{deny: query, when: seen, statement: drop, name: no}",
			  "{deny: query, host: other.test}", DB);
	assert_judged("fault", "allow rest");
	matcher.situation.labels = 1;
	assert_judged("fault", "deny no");
	matcher.situation.labels = 0;
	kit_rules(DB);
	kit_add_rules("audit", "{kill: query, statement: drop, name: no}");
	assert_judged("fault", "allow no would deny");
	assert_judged("drop:t", "allow no would kill");
}

static bool has_no_room(const struct table_rule *row)
{
	return !row->limit;
}

static void a_limit_counts_a_statement_once(void **state)
{
	(void)state;
	kit_guarded_rules("{allow: query, statement: insert, limit: 5/hour, name: few}",
			  "{deny: query, statement: insert, name: more}", DB);
	assert_judged("insert:a insert:b", "allow few");
	assert_int_equal(matcher.situation.tallies.count, 1);
	matcher.situation.has_room = has_no_room;
	assert_judged("insert:a", "deny more");
	matcher.situation.has_room = NULL;
	assert_refused("{allow: query, host: a.test, limit: 1/hour}", "such as 'deny: query'");
	assert_refused("{allow: [connect, query], limit: 1/hour}", "statements are counted apart");
}

static void a_statement_is_judged_under_each_name(void **state)
{
	char *names[] = { "a.db.test", "b.db.test", NULL };
	char long_name[300] = { 0 };

	(void)state;
	kit_guarded_rules("{deny: query, host: '*.db.test', except: a.db.test, name: no}",
			  "{deny: query, port: 6432, name: pool}");
	assert_string_equal(judge_at(names, 1, 5432, "select"), "allow");
	assert_string_equal(judge_at(names, 2, 5432, "select"), "deny no");
	assert_string_equal(judge_at(names, 1, 6432, "select"), "deny pool");
	names[1] = memset(long_name, 'a', sizeof(long_name) - 1);
	assert_contains(judge_at(names, 2, 5432, "select"), "too long");
}

static void requests_and_queries_keep_to_their_own_rules(void **state)
{
	(void)state;
	kit_guarded_rules("{deny: request, host: db.test, name: web}", DB);
	assert_judged("select", "allow rest");
	assert_answer("request GET https://db.test/", "deny web");
	kit_guarded_rules("{deny: query, host: db.test, name: sql}",
			  "{allow: request, host: db.test, name: web}");
	assert_answer("request GET https://db.test/", "allow web");
	assert_answer("connect db.test:5432", "allow");
	kit_guarded_rules("{ask: [connect, request, query], host: db.test, name: all}");
	assert_judged("select", "ask all");
	assert_answer("request GET https://db.test/", "ask all");
	assert_answer("connect db.test:5432", "ask all");
}

static void hosts_are_taken_for_their_protocol(void **state)
{
	(void)state;
	kit_layer("version: 1\ncredentials:\n"
		  "  - {type: postgres, env: PGPASSWORD, from: {env: P}, host: main.test}\n"
		  "rules:\n"
		  "  - {allow: [request, query], host: both.test}\n"
		  "  - {allow: query, host: wide.test, port: 1-9000}\n"
		  "  - {allow: request, host: wide.test}\n");
	kit_guard();
	assert_int_equal(host_taken_for(&kit_policy, "main.test", NULL, 5432), TAKEN_FOR_POSTGRES);
	assert_int_equal(host_taken_for(&kit_policy, "main.test", NULL, 443), 0);
	assert_int_equal(host_taken_for(&kit_policy, "other.test", NULL, 5432), 0);
	assert_int_equal(host_taken_for(&kit_policy, "both.test", NULL, 443), TAKEN_FOR_HTTP);
	assert_int_equal(host_taken_for(&kit_policy, "both.test", NULL, 5432), TAKEN_FOR_POSTGRES);
	assert_int_equal(host_taken_for(&kit_policy, "wide.test", NULL, 443),
			 TAKEN_FOR_HTTP | TAKEN_FOR_POSTGRES);
	assert_refused("{deny: query}", "p.yaml:3:5: with no 'host', a 'query' rule");
	assert_refused("{deny: query}\n  - {allow: request, host: a.test}", "a 'query' rule");
	assert_refused("{deny: request}\n  - " DB, "with no 'host', a 'request' rule");
}

static bool is_governed(void)
{
	return queries_are_governed(
		&kit_policy, &(struct sql_query){ (char *[]){ "db.test" }, 1, .port = 5432 });
}

static void a_host_is_governed_by_what_may_stop_or_mark_a_statement(void **state)
{
	(void)state;
	kit_guarded_rules("{deny: query, host: other.test}", "{deny: request, host: db.test}", DB,
			  "{deny: query}");
	assert_false(is_governed());
	kit_rules(DB);
	kit_add_rules("audit", "{deny: query}");
	assert_false(is_governed());
	kit_guarded_rules("{allow: query, statement: select}", "{ask: query, when: x}", DB);
	assert_true(is_governed());
	kit_guarded_rules(DB, "{label: seen, after: query, table: t}");
	assert_true(is_governed());
}

static void only_the_layer_with_the_rules_opens_a_unix_socket(void **state)
{
	(void)state;
	kit_rules("{allow: connect, socket: /srv/dev/.s.PGSQL.5432, name: dev}", DB);
	kit_add_rules("enforce", "{allow: connect, socket: [/srv, '@*'], name: own}");
	assert_answer("connect /srv/dev/.s.PGSQL.5432", "allow dev");
	assert_answer("connect /srv/prod/.s.PGSQL.5433", "deny " POSTGRES_SOCKET_RULE);
	assert_answer("connect @pg/.s.PGSQL.5432", "deny " POSTGRES_SOCKET_RULE);
	assert_answer("connect /srv/other.sock", "allow own");
	kit_rules("{allow: request, host: db.test}");
	assert_answer("connect /srv/prod/.s.PGSQL.5432", "allow");
}

static void slips_are_errors_with_a_cure(void **state)
{
	(void)state;
	assert_refused("{deny: query, statement: trunkate}", "did you mean 'truncate'");
	assert_refused("{deny: query, url: /a}", "which takes: host, port, statement, table");
	assert_refused("{deny: [request, query], table: t}",
		       "does not fit the operation 'request'");
	assert_refused("{deny: query, table: a.b.c}", "NAME or SCHEMA.NAME");
	assert_refused("{deny: query, table: public.}", "'schema.*'");
	assert_refused("{deny: query, table: '\"Users\"'}", "without quotes");
	assert_refused("{deny: query, table: 'a, b'}", "as a list");
	assert_refused("{deny: query, table: "
		       "a123456789b123456789c123456789d123456789e123456789f123456789g123}",
		       "first 63 bytes");
	assert_refused("{deny: query, except: 'tmp_*'}", "add table: \"*\"");
	assert_refused("{deny: query, table: t, except: 10.0.0.1}", "is a host");
	assert_refused("{deny: query, host: '*.test', table: t, except: a.test}", "is a host");
}

static Rule *sound_rule(void)
{
	kit_rules("{deny: query, host: db.test, statement: drop, table: a.b, except: c}");
	return kit_policy.layers[0]->rules[0];
}

static void the_compiler_trusts_no_client(void **state)
{
	(void)state;
	sound_rule()->statements = 1 << SQL_KIND_COUNT;
	assert_int_equal(kit_compile(), -EOPNOTSUPP);
	sound_rule()->rights |= 1 << RIGHT_REQUEST;
	assert_int_equal(kit_compile(), -EINVAL);
	sound_rule()->rights = POSTGRES_BYPASS;
	assert_int_equal(kit_compile(), -EINVAL);
	sound_rule()->tables[0][0] = '.';
	assert_int_equal(kit_compile(), -EINVAL);
	sound_rule()->table_exceptions[0][0] = '[';
	assert_int_equal(kit_compile(), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(each_effect_is_judged_and_the_strictest_stands),
		POLICY_TEST(a_denial_matches_whatever_the_name_may_mean),
		POLICY_TEST(an_allow_and_an_exception_match_only_what_is_sure),
		POLICY_TEST(an_unknown_table_may_be_any),
		POLICY_TEST(what_cannot_be_told_is_denied_if_anything_is),
		POLICY_TEST(a_limit_counts_a_statement_once),
		POLICY_TEST(a_statement_is_judged_under_each_name),
		POLICY_TEST(requests_and_queries_keep_to_their_own_rules),
		POLICY_TEST(hosts_are_taken_for_their_protocol),
		POLICY_TEST(a_host_is_governed_by_what_may_stop_or_mark_a_statement),
		POLICY_TEST(only_the_layer_with_the_rules_opens_a_unix_socket),
		POLICY_TEST(slips_are_errors_with_a_cure),
		POLICY_TEST(the_compiler_trusts_no_client),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
