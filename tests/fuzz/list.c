/*
 * The input is a `list` file. Either it is refused with the number of a line, or the kernel's
 * matcher denies what its entries cover, and nothing else.
 */
#include "policy/list_file.h"
#include "support/fuzz_policy.h"
#include "support/fuzz_text.h"

enum {
	MAX_PROBED = 16, /* entries */
};

struct reading {
	struct trial trial;
	struct strings entries;
	struct strings doubtful; /* these may be a hosts file's preamble */
};

static void reading_free(struct reading *reading)
{
	free(reading->trial.rules[0].listed.data);
	trial_free(&reading->trial);
	strings_free(&reading->entries);
	strings_free(&reading->doubtful);
}

static bool may_be_preamble(const char *word)
{
	return !strncasecmp(word, "local", 5) || !strncasecmp(word, "ip6-", 4) ||
	       !strcasecmp(word, "broadcasthost") || !strcmp(word, "0.0.0.0");
}

static bool is_one_address(const char *word)
{
	_cleanup_(freep) char *bare = xstrndup(word, strcspn(word, "%"));

	return !strchr(bare, '/') && plain_block(bare, &(struct in6_addr){ 0 }) >= 0;
}

static void read_line(char *line, struct reading *reading)
{
	static const char blanks[] = " \t\f\v";
	char *rest = NULL, *word;
	bool is_mapping;

	line[strcspn(line, "#;")] = 0;
	word = strtok_r(line + (starts_with(line, BOM) ? strlen(BOM) : 0), blanks, &rest);
	is_mapping = word && rest[strspn(rest, blanks)] && is_one_address(word);
	if (is_mapping)
		word = strtok_r(NULL, blanks, &rest);
	for (; word; word = strtok_r(NULL, blanks, &rest))
		strings_take(is_mapping && may_be_preamble(word) ? &reading->doubtful
								 : &reading->entries,
			     xstrdup(word));
}

static bool any_matches(const struct strings *patterns, const struct request *request)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (plain_host_matches(patterns->list[i], request))
			return true;
	return false;
}

static void check(struct request request, void *data)
{
	const struct reading *reading = data;
	bool is_denied = trial_judge(&reading->trial, request) != NULL;

	require(is_denied == any_matches(&reading->entries, &request) ||
		(is_denied && any_matches(&reading->doubtful, &request)));
}

static int load(struct text content, Rule *rule)
{
	static char *names[] = { "list" };

	rule->lists = names;
	rule->n_lists = 1;
	return list_file_read(file_holding(content), names[0], rule, &(struct pattern_total){ 0 });
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(reading_free) struct reading reading = { 0 };
	const struct text input = { (const char *)bytes, size };
	_cleanup_(freep) char *copy = text_to_string(input);

	if (load(input, trial_add(&reading.trial, VERDICT_DENY, RIGHT_CONNECT)) < 0) {
		require(starts_with(failure(), "list:") &&
			strtoul(failure() + strlen("list:"), NULL, 10) > 0);
		return 0;
	}
	require(strlen(copy) == size);
	for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));)
		read_line(line, &reading);
	require(trial_compile(&reading.trial, NULL) == 0);
	for (size_t i = 0; i < reading.entries.count; i += 1 + reading.entries.count / MAX_PROBED)
		visit_hosts_near(reading.entries.list[i], check, &reading);
	visit_hosts_near("127.0.0.1", check, &reading);
	visit_hosts_near("0.0.0.0", check, &reading);
	return 0;
}
