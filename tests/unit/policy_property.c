/* Generated policies against a naive matcher. REINS_SEEDS=N tries more of them. */
#include "policy/inquiry.h"
#include "policy/network.h"
#include "policy/rule.h"
#include "policy/shadow.h"
#include "support/policy_kit.h"
#include "support/policy_reference.h"

enum {
	SEEDS = 180,
	QUESTIONS = 250, /* for each seed */
	FIRST_RULE_LINE = 4,
};

struct trial {
	struct sample sample;
	u64 seed;
	size_t tally[VERDICT_KILL + 1];
	size_t labelled, limited, withheld;
};

static void report(const struct trial *trial)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	for (size_t i = 0; i < trial->sample.count; i++)
		sample_write_layer(&trial->sample.layers[i], "", &text);
	(void)fprintf(stderr, "seed %llu:\n%s", (unsigned long long)trial->seed, text.bytes);
}

static void write_list(const struct sample_rule *rule)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	for (size_t i = 0; i < rule->targets.count; i++)
		buffer_printf(&text, "%s%s\n",
			      i % 2 && host_is_name(rule->targets.list[i]) ? "0.0.0.0 " : "",
			      rule->targets.list[i]);
	kit_write(rule->name, text.bytes);
}

static void load_resolver(void)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sample_known); i++)
		buffer_printf(&text, "%s %s %s\n", sample_known[i][0], sample_known[i][1],
			      sample_known[i][2]);
	kit_write("../home/etc/hosts", text.bytes);
	kit_read_resolver();
}

static void load_layer(const struct sample_layer *layer)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	sample_write_layer(layer, "", &text);
	for (size_t i = 0; i < layer->count; i++)
		if (layer->rules[i].listed)
			write_list(&layer->rules[i]);
	kit_layer(text.bytes);
	if (layer->is_hosts) {
		kit_policy.layers[0]->kind = LAYER_HOST;
		assert_int_equal(kit_compile(), 0);
	}
}

/* Returns the trial, for its tally. */
static struct trial for_each_seed(void (*try)(struct trial *trial))
{
	const char *wanted = getenv("REINS_SEEDS");
	u64 seeds = wanted ? strtoull(wanted, NULL, 10) : SEEDS;
	struct trial trial = { 0 };

	load_resolver();
	for (trial.seed = 1; trial.seed <= seeds; trial.seed++) {
		sample_make(&trial.sample, trial.seed, &kit_context);
		if (trial.seed % 3)
			sample_widen(&trial.sample);
		if (trial.seed % 2)
			sample_add_conditions(&trial.sample);
		kit_forget_layers();
		for (size_t i = 0; i < trial.sample.count; i++)
			load_layer(&trial.sample.layers[i]);
		try(&trial);
		sample_free(&trial.sample);
	}
	return trial;
}

static char *some_path(struct sample *sample)
{
	const char *folders[] = { kit_context.workspace, kit_context.workspace, kit_context.home,
				  "/no-such-folder" };

	return sample_path(sample, folders[sample_number(sample, ARRAY_SIZE(folders))]);
}

static void choose_endpoint(struct sample *sample, struct request *request, bool is_plain)
{
	u32 kind = sample_number(sample, request->right == RIGHT_CONNECT ? 9 : 4);

	if (kind == 0) {
		request->abstract = xstrdup(sample_argument(sample));
		return;
	}
	if (kind == 1) {
		strings_take(&request->names, some_path(sample));
		return;
	}
	request->any_port = kind == 4;
	request->port = request->any_port ? 0 : sample_port(sample);
	request->has_address = kind < 4 || (kind > 5 && !is_plain);
	if (request->has_address)
		assert_true(address_parse(sample_address(sample, true), &request->address));
	if (kind >= 4)
		strings_take(&request->hosts, xstrdup(sample_host(sample)));
	while (kind >= 4 && !is_plain && request->hosts.count < 4 && !sample_number(sample, 3))
		strings_take(&request->hosts, xstrdup(sample_host(sample)));
}

/* A plain one has a single name, so that `reins why` could be asked it. */
static struct question some_question(struct sample *sample, bool is_plain)
{
	struct request *request = xcalloc(1, sizeof(*request));

	request->right = (enum right)sample_number(sample, RIGHT_LISTEN + 1);
	if (1U << request->right & NETWORK_RIGHTS) {
		choose_endpoint(sample, request, is_plain);
	} else {
		request->host_only = !is_plain && !sample_number(sample, 4);
		strings_take(&request->names, some_path(sample));
		request->is_directory = request->right != RIGHT_EXEC && !sample_number(sample, 3);
	}
	if (request->right == RIGHT_EXEC) {
		request->called_as = is_plain ? xstrdup(request->names.list[0]) : some_path(sample);
		while (sample_number(sample, 3))
			strings_take(&request->arguments, xstrdup(sample_argument(sample)));
	}
	return (struct question){ .requests = request, .count = 1 };
}

static void report_circumstances(const struct circumstances *circumstances)
{
	for (size_t i = 0; i < circumstances->labels.count; i++)
		(void)fprintf(stderr, "label %s\n", circumstances->labels.list[i]);
	for (size_t i = 0; i < circumstances->tool_count; i++) {
		const struct tool *tool = &circumstances->tools[i];

		(void)fprintf(stderr, "%s %s as %s%s\n", tool->acts ? "by" : "under",
			      tool->names.list[0], tool->called_as,
			      tool->is_writable ? ", writable" : "");
	}
	if (circumstances->supposition == SUPPOSE_SPENT)
		(void)fprintf(stderr, "past every limit\n");
}

/* `request` is the question as the reference gets it. */
static void compare(struct trial *trial, const struct question *question,
		    const struct request *request)
{
	_cleanup_(circumstances_free) struct circumstances circumstances =
		sample_circumstances(&trial->sample);
	struct reference_answer expected = reference_judge(&trial->sample, request, &circumstances);
	struct answer answer = evaluate_in(&kit_policy, question, &circumstances);
	const char *rule = answer.rule ? answer.rule->name : "";
	u32 labels = 0;

	for (size_t i = 0; i < answer.label_count; i++)
		labels |= reference_label_bit(answer.labellers[i]->label);
	trial->tally[answer.verdict]++;
	trial->labelled += answer.label_count;
	trial->limited += answer.limit_count;
	trial->withheld += answer.withheld.rule != NULL;
	if (answer.verdict == expected.verdict && answer.would == expected.would &&
	    strcmp(rule, expected.rule) == 0 && labels == expected.labels && !answer.unjudgeable)
		return;
	report(trial);
	report_circumstances(&circumstances);
	(void)fprintf(stderr, "sets the labels %#x; expected %#x\n", labels, expected.labels);
	for (size_t i = 0; i < request->hosts.count; i++)
		(void)fprintf(stderr, "named %s\n", request->hosts.list[i]);
	fail_test("right %d on %s%s, port %u: got %d/%d from '%s', expected %d/%d from '%s'",
		  request->right,
		  request->names.count ? request->names.list[0]
				       : request->abstract ?: address_format(&request->address).text,
		  request->is_directory ? "/" : "", request->port, answer.verdict, answer.would,
		  rule, expected.verdict, expected.would, expected.rule);
}

static void assert_every_verdict_was_common(struct trial trial)
{
	assert_true(trial.tally[VERDICT_ALLOW] > trial.seed);
	assert_true(trial.tally[VERDICT_DENY] > trial.seed);
	assert_true(trial.tally[VERDICT_KILL] > trial.seed / 4);
	assert_true(trial.tally[VERDICT_ASK] > trial.seed / 4);
	assert_true(trial.labelled > trial.seed / 8);
	assert_true(trial.limited > trial.seed / 8);
	assert_true(trial.withheld > trial.seed / 50);
}

static void try_tables(struct trial *trial)
{
	for (int i = 0; i < QUESTIONS; i++) {
		_cleanup_(question_free) struct question question =
			some_question(&trial->sample, i % 2);

		compare(trial, &question, question.requests);
	}
}

static void the_tables_agree_with_the_reference(void **state)
{
	(void)state;
	assert_every_verdict_was_common(for_each_seed(try_tables));
}

/* The request as someone would put it to `reins why`. */
static void word_request(const struct request *request, struct strings *words)
{
	if (request->abstract)
		strings_take(words, xasprintf("@%s", request->abstract));
	else if (request->any_port)
		strings_take(words, xstrdup(request->hosts.list[0]));
	else if (request->hosts.count)
		strings_take(words, xasprintf("%s:%u", request->hosts.list[0], request->port));
	else if (!request->names.count)
		strings_take(words,
			     xasprintf(address_is_ipv4(&request->address) ? "%s:%u" : "[%s]:%u",
				       address_format(&request->address).text, request->port));
	else
		strings_take(words, xasprintf("%s%s", request->names.list[0],
					      request->is_directory ? "/" : ""));
	for (size_t i = 0; i < request->arguments.count; i++)
		strings_take(words, xstrdup(request->arguments.list[i]));
}

/* Adds the address that the kernel would see. */
static void complete(struct request *request)
{
	struct address_text address = address_format(&request->address);

	if (request->right != RIGHT_CONNECT)
		return;
	if (request->has_address && strcmp(address.text, "0.0.0.0") == 0)
		assert_true(address_parse("127.0.0.1", &request->address));
	if (request->has_address && strcmp(address.text, "::") == 0)
		assert_true(address_parse("::1", &request->address));
	for (size_t i = 0; request->hosts.count && request->port && i < ARRAY_SIZE(sample_known);
	     i++)
		if (strings_contain((char *const *)sample_known[i] + 1, 2, request->hosts.list[0]))
			request->has_address = address_parse(sample_known[i][0], &request->address);
}

static void try_inquiries(struct trial *trial)
{
	for (int i = 0; i < QUESTIONS / 5; i++) {
		_cleanup_(question_free) struct question question =
			some_question(&trial->sample, true);
		_cleanup_(inquiries_free) struct inquiries inquiries = { 0 };
		_cleanup_(strings_free) struct strings words = { 0 };
		struct request *request = question.requests;

		word_request(request, &words);
		assert_int_equal(inquiries_make(&kit_policy, request->right, words.list,
						words.count, &inquiries),
				 0);
		complete(request);
		/* To bind a path is to write it too, and the reference takes one right. */
		if (request->right != RIGHT_LISTEN || !request->names.count)
			compare(trial, &inquiries.list[0].question, request);
	}
}

static void why_agrees_with_the_reference(void **state)
{
	(void)state;
	assert_every_verdict_was_common(for_each_seed(try_inquiries));
}

static struct reference_answer judge_beneath(const struct sample *sample, const char *folder,
					     const char *rest, struct request request,
					     const struct circumstances *circumstances)
{
	_cleanup_(freep) char *path = xasprintf("%s%s", folder, rest);

	request.names = (struct strings){ &path, 1 };
	return reference_judge(sample, &request, circumstances);
}

static void try_move(struct trial *trial, const char *from, const char *to)
{
	struct sample *sample = &trial->sample;

	for (int i = 0; i < 3 * FILE_RIGHTS; i++) {
		_cleanup_(circumstances_free) struct circumstances circumstances =
			sample_circumstances(sample);
		_cleanup_(freep) char *rest = sample_path(sample, "");
		struct request request = { .right = (enum right)(i % FILE_RIGHTS) };
		struct reference_answer before, after;

		request.is_directory = request.right < RIGHT_EXEC && i % 3 == 0;
		before = judge_beneath(sample, from, rest, request, &circumstances);
		after = judge_beneath(sample, to, rest, request, &circumstances);
		trial->labelled += before.labels != 0;
		if (before.verdict == after.verdict && before.labels == after.labels)
			continue;
		report(trial);
		report_circumstances(&circumstances);
		fail_test("%s may move to %s, but right %d on %s changes", from, to, request.right,
			  rest);
	}
}

static void try_moves(struct trial *trial)
{
	for (int i = 0; i < QUESTIONS / 5; i++) {
		_cleanup_(freep) char *from = some_path(&trial->sample);
		_cleanup_(freep) char *to = some_path(&trial->sample);
		bool moves = kit_same_beneath(&kit_policy.tables, from, to);

		trial->tally[moves ? VERDICT_ALLOW : VERDICT_DENY]++;
		if (moves)
			try_move(trial, from, to);
	}
}

static void a_folder_that_may_move_keeps_every_verdict_and_label_beneath_it(void **state)
{
	struct trial trial = for_each_seed(try_moves);

	(void)state;
	assert_true(trial.tally[VERDICT_ALLOW] > trial.seed);
	assert_true(trial.tally[VERDICT_DENY] > trial.seed);
	assert_true(trial.labelled > trial.seed / 4);
}

/* An audited layer's labels are real, so its rules that set them do stop moves. */
static void try_audited_moves(struct trial *trial)
{
	_cleanup_(tables_free) struct tables enforced = { 0 };
	Layer copies[SAMPLE_LAYERS], *layers[SAMPLE_LAYERS];
	size_t count = kit_policy.layer_count;
	bool audits = false;

	for (size_t i = 0; i < count; i++) {
		Layer *layer = layers[i] = &copies[i];

		*layer = *kit_policy.layers[i];
		audits |= layer->audit;
		while (layer->audit && layer->n_rules &&
		       !rule_sets_label(layer->rules[layer->n_rules - 1]))
			layer->n_rules--;
	}
	assert_int_equal(tables_compile(layers, count, NULL, &enforced), 0);
	for (int i = 0; audits && i < QUESTIONS; i++) {
		_cleanup_(freep) char *from = some_path(&trial->sample);
		_cleanup_(freep) char *to = some_path(&trial->sample);

		if (!kit_same_beneath(&enforced, from, to))
			continue;
		trial->tally[VERDICT_ALLOW]++;
		if (kit_same_beneath(&kit_policy.tables, from, to))
			continue;
		report(trial);
		fail_test("an audited layer keeps %s from moving to %s", from, to);
	}
}

static void an_audited_layer_stops_no_move(void **state)
{
	struct trial trial = for_each_seed(try_audited_moves);

	(void)state;
	assert_true(trial.tally[VERDICT_ALLOW] > trial.seed);
}

/* A hidden rule can still meet a DNS question, which has no port, or a program's other name. */
static bool is_direct(const struct request *request)
{
	return !request->any_port &&
	       (!request->called_as || strcmp(request->called_as, request->names.list[0]) == 0);
}

static void try_dead_rules(struct trial *trial)
{
	_cleanup_(warnings_free) struct warnings warnings = { 0 };
	_cleanup_(tables_free) struct tables tables = { 0 };
	const struct sample_layer *layer = &trial->sample.layers[0];

	assert_int_equal(tables_compile(kit_policy.layers, 1, NULL, &tables), 0);
	lint_dead_rules(kit_policy.layers[0], &tables, &warnings);
	trial->tally[VERDICT_DENY] += warnings.count;
	for (int i = 0; warnings.count && i < QUESTIONS; i++) {
		_cleanup_(question_free) struct question question =
			some_question(&trial->sample, i % 2);
		_cleanup_(circumstances_free) struct circumstances circumstances =
			sample_circumstances(&trial->sample);

		for (size_t j = 0; is_direct(question.requests) && j < warnings.count; j++) {
			long line = strtol(warnings.list[j] + strlen("p.yaml:"), NULL, 10);

			if (!reference_takes_effect(&trial->sample, layer,
						    &layer->rules[line - FIRST_RULE_LINE],
						    question.requests, &circumstances))
				continue;
			report(trial);
			fail_test("the rule does match: %s", warnings.list[j]);
		}
	}
}

static void a_rule_that_is_called_dead_never_matches(void **state)
{
	struct trial trial = for_each_seed(try_dead_rules);

	(void)state;
	assert_true(trial.tally[VERDICT_DENY] > trial.seed / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(the_tables_agree_with_the_reference),
		POLICY_TEST(why_agrees_with_the_reference),
		POLICY_TEST(a_folder_that_may_move_keeps_every_verdict_and_label_beneath_it),
		POLICY_TEST(an_audited_layer_stops_no_move),
		POLICY_TEST(a_rule_that_is_called_dead_never_matches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
