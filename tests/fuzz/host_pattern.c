/*
 * Each line of the input is a value of `host`: the first is allowed, the second is an exception,
 * and the others are denied. On both sides of each value's edge, the kernel's matcher finds the
 * rule that plain code finds.
 */
#include "support/fuzz_policy.h"

enum {
	MAX_LINES = 12,
};

static bool any_matches(char *const *patterns, size_t count, const struct request *request)
{
	for (size_t i = 0; i < count; i++)
		if (plain_host_matches(patterns[i], request))
			return true;
	return false;
}

static void check(struct request request, void *data)
{
	const struct trial *trial = data;
	const Rule *expected = NULL;

	for (const Rule *rule = trial->rules; !expected && rule < trial->rules + 2; rule++)
		if (any_matches(rule->targets, rule->n_targets, &request) &&
		    !any_matches(rule->exceptions, rule->n_exceptions, &request))
			expected = rule;
	require(trial_judge(trial, request) == expected);
}

/* A name and an address are judged together. */
static void check_with_name(struct request request, void *data)
{
	check(request, data);
	request.hosts = (struct strings){ (char *[]){ "a.example.com" }, 1 };
	check(request, data);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(strings_free) struct strings hosts = { 0 };
	_cleanup_(trial_free) struct trial trial = { 0 };
	Rule *allow = trial_add(&trial, VERDICT_ALLOW, RIGHT_CONNECT);
	Rule *deny = trial_add(&trial, VERDICT_DENY, RIGHT_CONNECT);
	struct text input = { (const char *)bytes, size };

	for (size_t count = 0; input.size && count < MAX_LINES; count++) {
		_cleanup_(freep) char *line = take_line(&input);
		struct host_pattern pattern;

		if (host_pattern_parse(line, &pattern) < 0)
			continue;
		require(pattern.is_name == (plain_block(line, &(struct in6_addr){ 0 }) < 0));
		strings_take(&hosts, take_ptr(&line));
	}
	if (hosts.count < 3)
		return 0;
	allow->targets = hosts.list;
	deny->exceptions = hosts.list + 1;
	allow->n_targets = deny->n_exceptions = 1;
	deny->targets = hosts.list + 2;
	deny->n_targets = hosts.count - 2;
	require(trial_compile(&trial, NULL) == 0);
	for (size_t i = 0; i < hosts.count; i++)
		visit_hosts_near(hosts.list[i], check_with_name, &trial);
	return 0;
}
