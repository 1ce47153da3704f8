#include "policy/evaluate.h"

#include "hosts.h"
#include "policy/rule.h"

enum {
	DNS_PORT = 53,
};

/* Returns whether the text fits. */
static bool set_text(struct path_text *out, const char *text)
{
	size_t length = strnlen(text, MAX_PATH + 1);

	memset(out, 0, sizeof(*out));
	if (length <= MAX_PATH)
		memcpy(out->bytes, text, length);
	return length <= MAX_PATH;
}

static void show_arguments(tables_ref tables, struct matcher *matcher,
			   const struct strings *arguments)
{
	u32 state = (u32)words_begin(tables, matcher);

	for (size_t i = 0; i < arguments->count; i++) {
		const char *word = arguments->list[i];

		for (size_t done = 0, length = strlen(word); done <= length; done += CHUNK_SIZE) {
			struct chunk chunk = { 0 };

			memcpy(chunk.bytes, word + done, strnlen(word + done, CHUNK_SIZE));
			state = (u32)words_feed(tables, matcher, state, &chunk);
		}
	}
}

static bool request_is_for_resolver(tables_ref tables, const struct request *request)
{
	return request->right == RIGHT_CONNECT && request->has_address &&
	       request->port == DNS_PORT && address_is_resolver(tables, &request->address);
}

/* Returns whether they fit. */
static bool set_names(struct host_names *out, const struct strings *names)
{
	size_t size = 0;

	for (size_t i = 0; i < names->count; i++) {
		size_t length = strlen(names->list[i]);

		if (i > MAX_ALIASES || size + length >= HOST_NAMES_SIZE)
			return false;
		memcpy(out->bytes + size, names->list[i], length);
		size += length + 1;
	}
	return true;
}

/* These return whether all of the request could be judged. */
static bool judge_known_names(tables_ref tables, struct matcher *matcher, struct host *host)
{
	const struct decision before = matcher->decision;
	struct decision mildest = before;
	bool whole = true;
	u32 count;

	for (count = 0; host_take_known_name(tables, host, count); count++) {
		matcher->decision = before;
		whole &= host_judge(tables, matcher, host, RIGHT_CONNECT) != 0;
		if (!count || decision_is_milder(&matcher->decision, &mildest))
			mildest = matcher->decision;
	}
	matcher->decision = mildest;
	return count ? whole : host_judge(tables, matcher, host, RIGHT_CONNECT);
}

static bool judge_host(tables_ref tables, struct matcher *matcher, const struct request *request)
{
	struct host host = { .address = request->address, .has_address = request->has_address };
	bool whole = set_names(&host.names, &request->hosts);

	matcher->port = request->port;
	matcher->any_port = request->any_port;
	if (request_is_for_resolver(tables, request))
		return true;
	if (request->right == RIGHT_CONNECT && request->has_address && !request->hosts.count)
		return judge_known_names(tables, matcher, &host);
	return host_judge(tables, matcher, &host, request->right) && whole;
}

static bool judge_abstract(tables_ref tables, struct matcher *matcher,
			   const struct request *request)
{
	struct position position;
	struct chunk name = { 0 };

	memcpy(name.bytes, request->abstract, strnlen(request->abstract, MAX_NAME));
	position_of_abstract(tables, &position, &name);
	judge(tables, matcher, &position, request->right);
	return !position.overflowed;
}

static bool judge_file(tables_ref tables, struct matcher *matcher, const struct request *request)
{
	struct position position;
	struct path_text text;
	bool whole = true;

	if (request->right == RIGHT_EXEC) {
		show_arguments(tables, matcher, &request->arguments);
		whole = set_text(&text, request->called_as);
		position_of_call(tables, &matcher->called_as, &text);
	}
	for (size_t i = 0; i < request->names.count; i++) {
		if (!set_text(&text, request->names.list[i])) {
			whole = false;
			continue;
		}
		position_at_root(tables, &position);
		position_descend(tables, &position, &text, 0, request->is_directory);
		position.host_only = request->host_only;
		judge(tables, matcher, &position, request->right);
		whole &= !position.overflowed;
	}
	return whole;
}

static bool judge_request(tables_ref tables, struct matcher *matcher, const struct request *request)
{
	if (request->abstract)
		return judge_abstract(tables, matcher, request);
	return (request->names.count ? judge_file : judge_host)(tables, matcher, request);
}

static const Rule *rule_numbered(const struct compiled_policy *policy, size_t number)
{
	for (size_t i = 0; number != NO_RULE && i < policy->layer_count; i++) {
		if (number < policy->layers[i]->n_rules)
			return policy->layers[i]->rules[number];
		number -= policy->layers[i]->n_rules;
	}
	return NULL;
}

static u64 labels_of(const struct compiled_policy *policy, const struct question *question)
{
	struct conditions conditions;
	u64 labels = 0;

	if (!question->labels.count ||
	    conditions_list(policy->layers, policy->layer_count, &conditions) < 0)
		return 0;
	for (size_t i = 0; i < question->labels.count; i++) {
		int number = label_number(&conditions.labels, question->labels.list[i]);

		labels |= number < 0 ? 0 : 1ULL << number;
	}
	return labels;
}

/* What one hook makes of the requests that it sees together. */
static struct answer decide(const struct compiled_policy *policy, u64 labels,
			    const struct request *requests, size_t count)
{
	const struct tables_header *header = (const struct tables_header *)policy->tables.words;
	struct matcher matcher = { 0 };
	u32 unjudged = 0;

	matcher_reset(&matcher);
	situation_reset(&matcher.situation, labels);
	for (size_t i = 0; i < count; i++)
		if (!judge_request(&policy->tables, &matcher, &requests[i]))
			unjudged |= 1U << requests[i].right;
	if (matcher.decision.verdict == VERDICT_ALLOW && unjudged & header->denied)
		return (struct answer){ .verdict = VERDICT_DENY, .unjudgeable = true };
	return (struct answer){
		.verdict = matcher.decision.verdict,
		.would = matcher.decision.would,
		.rule = rule_numbered(policy, decision_rule(&matcher.decision)),
		.unjudgeable = unjudged,
		.is_for_resolver = request_is_for_resolver(&policy->tables, requests),
	};
}

struct answer evaluate(const struct compiled_policy *policy, const struct question *question)
{
	size_t first = question->preliminary;
	u64 labels = labels_of(policy, question);
	struct answer answer;

	for (size_t i = 0; i < first; i++) {
		answer = decide(policy, labels, &question->requests[i], 1);
		if (answer.verdict != VERDICT_ALLOW)
			return answer;
	}
	answer = decide(policy, labels, question->requests + first, question->count - first);
	if (first && answer.verdict != VERDICT_ALLOW)
		answer.verdict = VERDICT_KILL;
	return answer;
}

void question_free(struct question *question)
{
	for (size_t i = 0; i < question->count; i++) {
		strings_free(&question->requests[i].names);
		strings_free(&question->requests[i].arguments);
		strings_free(&question->requests[i].hosts);
		free(question->requests[i].called_as);
		free(question->requests[i].abstract);
	}
	strings_free(&question->labels);
	free(question->requests);
	*question = (struct question){ 0 };
}
