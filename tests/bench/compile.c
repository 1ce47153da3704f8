/* Prints how long policies take to load and compile, or to be refused. */
#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "policy/policy.h"
#include "portable.h"

enum {
	RULES = 10000,
	LISTED = 1000000,
	ROUNDS = 5,
	LIMIT_MS = 1000,
};

static const struct workload {
	const char *title;
	unsigned rules;
	const char *suffix;
} workloads[] = {
	{ "default pack", 0, "" },
	{ "10,000 paths", RULES, "/secret.txt" },
	{ "10,000 paths ending in `*.key`", RULES, "/*.key" },
};

static bool is_over_limit;

static int write_policy(const char *path, const struct workload *workload)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "version: 1\nrules:\n");
	for (unsigned i = 0; i < workload->rules; i++)
		buffer_printf(&text, "  - %s: read\n    path: /srv/team%u/%08x%s\n",
			      i % 3 ? "deny" : "allow", i % 97, (unsigned)hash_mix(1, i),
			      workload->suffix);
	buffer_printf(&text, "  - include: default\n");
	return file_replace(path, buffer_text(&text), 0600);
}

static int measure(const char *path, const char *title, bool has_limit)
{
	const struct policy_context context = { .home = "/home/dev",
						.workspace = "/home/dev/project" };
	uint64_t best = UINT64_MAX;
	size_t words = 0;
	int err = 0;

	for (int round = 0; !err && round < ROUNDS; round++) {
		_cleanup_(tables_free) struct tables tables = { 0 };
		_cleanup_(layer_freep) Layer *layer = NULL;
		uint64_t start = clock_ns(CLOCK_MONOTONIC), taken;

		err = layer_load(path, &context, &layer, NULL);
		if (!err)
			err = tables_compile(&layer, 1, NULL, &tables);
		taken = clock_ns(CLOCK_MONOTONIC) - start;
		best = taken < best ? taken : best;
		words = tables.count;
	}
	if (err < 0)
		return err;
	printf("| %s | %.1f ms | %zu KiB | ", title, (double)best / 1e6,
	       words * sizeof(u32) / 1024);
	if (has_limit)
		printf("%d ms", LIMIT_MS);
	if (has_limit && best / 1000000 >= LIMIT_MS) {
		printf(", **missed**");
		is_over_limit = true;
	}
	printf(" |\n");
	return 0;
}

static int measure_list(const char *path, bool of_names)
{
	_cleanup_(freep) char *list = xasprintf("%s.list", path);
	_cleanup_(freep) char *policy =
		xasprintf("version: 1\nrules: [{deny: connect, list: %s}, include: default]", list);
	_cleanup_(buffer_free) struct buffer text = { 0 };
	int err;

	for (unsigned i = 0; i < LISTED; i++) {
		unsigned number = (unsigned)hash_mix(1, i);

		if (of_names)
			buffer_printf(&text, "0.0.0.0 ads%u.tracker-%08x.example\r\n", i % 97,
				      number);
		else if (i % 4)
			buffer_printf(&text, "%u.%u.%u.0/%u\n", number >> 24, number >> 16 & 255,
				      number >> 8 & 255, 24 + i % 9);
		else
			buffer_printf(&text, "fd00:%x:%x::/48\n", number >> 16, number & 0xffff);
	}
	err = file_replace(list, buffer_text(&text), 0600);
	if (!err)
		err = file_replace(path, text_of(policy), 0600);
	if (!err)
		err = measure(path,
			      of_names ? "a list of 1,000,000 names" : "a list of 1,000,000 blocks",
			      false);
	unlink(list);
	return err;
}

/* Its automaton would have a state for each choice of the last 31 letters. */
static int measure_refusal(const char *path)
{
	static const char policy[] =
		"version: 1\n"
		"rules: [{deny: read, path: '*a??????????????????????????????z'}]";
	const struct policy_context context = { .home = "/home/dev",
						.workspace = "/home/dev/project" };
	_cleanup_(tables_free) struct tables tables = { 0 };
	_cleanup_(layer_freep) Layer *layer = NULL;
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	int err = file_replace(path, text_of(policy), 0600);

	if (!err)
		err = layer_load(path, &context, &layer, NULL);
	if (err < 0)
		return err;
	if (tables_compile(&layer, 1, NULL, &tables) != -E2BIG)
		return fail(-EINVAL, "a pattern that needs 2^31 states was not refused");
	printf("| a pattern that blows up, until it is refused | %.1f ms | | |\n",
	       (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e6);
	return 0;
}

int main(void)
{
	char path[] = "/tmp/reins-bench-XXXXXX";
	_cleanup_(closep) int fd = mkstemp(path);
	int err = fd < 0 ? fail_errno("cannot make %s", path) : 0;

	printf("| loading and compiling | time | tables | target |\n|---|---|---|---|\n");
	for (size_t i = 0; !err && i < ARRAY_SIZE(workloads); i++) {
		err = write_policy(path, &workloads[i]);
		if (!err)
			err = measure(path, workloads[i].title, workloads[i].rules > 0);
	}
	if (!err)
		err = measure_list(path, true);
	if (!err)
		err = measure_list(path, false);
	if (!err)
		err = measure_refusal(path);
	unlink(path);
	if (err < 0)
		say("%s", failure());
	return err < 0 || is_over_limit;
}
