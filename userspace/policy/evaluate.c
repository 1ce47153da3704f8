#include "policy/evaluate.h"

#include <sys/param.h>

#include "base/error.h"
#include "hosts.h"
#include "policy/http_request.h"
#include "policy/sql_query.h"
#include "policy/taken.h"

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

const Rule *rule_numbered(const struct compiled_policy *policy, size_t number)
{
	for (size_t i = 0; number != NO_RULE && i < policy->layer_count; i++) {
		if (number < policy->layers[i]->n_rules)
			return policy->layers[i]->rules[number];
		number -= policy->layers[i]->n_rules;
	}
	return NULL;
}

const struct table_rule *rows_of(const struct tables *tables)
{
	return (const struct table_rule *)(tables->words + table_header(tables)->rules);
}

static u64 labels_of(const struct compiled_policy *policy, const struct strings *names)
{
	struct conditions conditions;
	u64 labels = 0;

	if (!names->count || conditions_list(policy->layers, policy->layer_count, &conditions) < 0)
		return 0;
	for (size_t i = 0; i < names->count; i++) {
		int number = label_number(&conditions.labels, names->list[i]);

		labels |= number < 0 ? 0 : 1ULL << number;
	}
	return labels;
}

u64 tools_named(const struct tables *tables, const char *name)
{
	struct tool_search search = { 0 };
	struct path_text text;

	(void)set_text(&text, name);
	tools_find(tables, &search, &text);
	return search.found;
}

static u64 tools_of_file(const struct tables *tables, const struct tool *tool)
{
	u64 found = 0;

	for (size_t i = 0; i < tool->names.count; i++)
		found |= tools_named(tables, tool->names.list[i]);
	return found;
}

static struct tools tools_in_role(const struct tool *tool, u64 found)
{
	return (struct tools){ .by = tool->acts ? found : 0, .under = found };
}

static struct tools named_by(const struct tables *tables, const struct tool *tool)
{
	return tools_in_role(tool,
			     tools_of_file(tables, tool) | tools_named(tables, tool->called_as));
}

static void tools_join(struct tools *tools, struct tools more)
{
	tools->by |= more.by;
	tools->under |= more.under;
}

static struct situation situation_of(const struct compiled_policy *policy,
				     const struct circumstances *circumstances)
{
	struct situation situation = { .labels = labels_of(policy, &circumstances->labels),
				       .supposition = (u8)circumstances->supposition };

	for (size_t i = 0; i < circumstances->tool_count; i++) {
		const struct tool *tool = &circumstances->tools[i];

		tools_join(&situation.named, named_by(&policy->tables, tool));
		if (!tool->is_writable)
			tools_join(&situation.granted,
				   tools_in_role(tool, tools_of_file(&policy->tables, tool)));
	}
	return situation;
}

static struct withheld find_withheld(const struct compiled_policy *policy,
				     const struct circumstances *circumstances,
				     const struct situation *situation)
{
	const struct tables *tables = &policy->tables;

	for (size_t i = 0; situation->withheld && i < circumstances->tool_count; i++) {
		const struct table_rule *row = &rows_of(tables)[situation->withheld - 1];
		const struct tool *tool = &circumstances->tools[i];
		struct tools named = named_by(tables, tool);
		u64 lacking = (bit_of(row->by) & named.by & ~situation->granted.by) |
			      (bit_of(row->under) & named.under & ~situation->granted.under);

		if (lacking)
			return (struct withheld){ rule_numbered(policy, situation->withheld - 1U),
						  tool, lacking & ~tools_of_file(tables, tool) };
	}
	return (struct withheld){ 0 };
}

/* What the action would leave behind in its run. */
static void add_traces(const struct compiled_policy *policy, const struct situation *situation,
		       struct answer *answer)
{
	for (u64 set = situation->gain.by_rule & ~situation->labels; set; set &= set - 1)
		answer->labellers[answer->label_count++] =
			rule_numbered(policy, situation->gain.rules[__builtin_ctzll(set)]);
	for (u32 i = 0; i < situation->tallies.count; i++) {
		size_t index = 0;

		while (rows_of(&policy->tables)[index].key != situation->tallies.taken[i].key)
			index++;
		answer->limits[answer->limit_count++] = rule_numbered(policy, index);
	}
}

/* What one hook makes of the requests that it sees together. */
static struct answer decide(const struct compiled_policy *policy, struct matcher *matcher,
			    const struct request *requests, size_t count)
{
	struct decision *decision = &matcher->decision;
	u32 unjudged = 0;

	matcher_reset(matcher);
	matcher->situation.gain.labels = matcher->situation.gain.by_rule = 0;
	for (size_t i = 0; i < count; i++)
		if (!judge_request(&policy->tables, matcher, &requests[i]))
			unjudged |= 1U << requests[i].right;
	if (decision->verdict < VERDICT_DENY && unjudged & table_header(&policy->tables)->denied)
		return (struct answer){ .verdict = VERDICT_DENY, .unjudgeable = true };
	/* A DNS question passes, since asking happens at connect. */
	if (requests->any_port && decision->verdict == VERDICT_ASK)
		decision->verdict = VERDICT_ALLOW;
	if (requests->any_port && decision->would == VERDICT_ASK)
		decision->would = VERDICT_ALLOW;
	return (struct answer){
		.verdict = decision->verdict,
		.would = decision->would,
		.rule = rule_numbered(policy, decision_rule(decision)),
		.unjudgeable = unjudged,
		.is_for_resolver = request_is_for_resolver(&policy->tables, requests),
	};
}

static struct answer decide_all(const struct compiled_policy *policy, struct matcher *matcher,
				const struct question *question)
{
	size_t first = question->preliminary;
	struct answer answer, asked = { 0 };

	for (size_t i = 0; i < first; i++) {
		answer = decide(policy, matcher, &question->requests[i], 1);
		if (answer.verdict > VERDICT_ASK)
			return answer;
		if (answer.verdict > asked.verdict)
			asked = answer;
	}
	answer = decide(policy, matcher, question->requests + first, question->count - first);
	/* By now the call can neither fail nor wait. */
	if (first && answer.verdict > asked.verdict)
		answer.verdict = VERDICT_KILL;
	return answer.verdict < asked.verdict ? asked : answer;
}

/* The kernel diverts by address, and only a TLS name gets a connection past the gateway again. */
static enum route route_of(const struct tables *tables, const struct question *question)
{
	const struct http_request *http = question->http;
	const struct address *address = http->has_address ? &http->address : NULL;
	struct host known = { .address = http->address };

	if (host_is_taken(tables, http->host, address, http->port))
		return ROUTE_GATEWAY;
	if (!address || (question->is_tls && *http->host))
		return ROUTE_DIRECT;
	for (u32 i = 0; host_take_known_name(tables, &known, i); i++)
		if (host_is_taken(tables, known.names.bytes, address, http->port))
			return ROUTE_GATEWAY;
	return ROUTE_DIRECT;
}

static struct answer own_refusal(const char *cause)
{
	struct answer answer = { .verdict = VERDICT_DENY };

	(void)snprintf(answer.fault, sizeof(answer.fault), "%s", cause);
	return answer;
}

/* Adds the gateway's decision to the connection's answer. */
static void join_decision(const struct compiled_policy *policy, const struct decision *decision,
			  struct answer *answer)
{
	if (decision->verdict > answer->verdict ||
	    (decision->verdict == answer->verdict &&
	     (decision->verdict || decision->would >= answer->would)))
		answer->rule = rule_numbered(policy, decision_rule(decision));
	answer->verdict = MAX(answer->verdict, decision->verdict);
	answer->would = MAX(answer->would, decision->would);
}

/* The request comes after its connection, and so with the labels that that has set. */
static struct answer decide_http(const struct compiled_policy *policy, struct matcher *matcher,
				 const struct question *question, struct answer answer)
{
	const struct http_request *http = question->http;
	const struct tables *tables = &policy->tables;
	_cleanup_(buffer_free) struct buffer reading = { 0 };
	u64 labels = matcher->situation.labels;
	int err;

	answer.route = answer.verdict >= VERDICT_DENY ? ROUTE_REFUSED : route_of(tables, question);
	if (answer.route != ROUTE_GATEWAY)
		return answer;
	if (!*http->host && !host_is_taken(tables, "", &http->address, http->port))
		return own_refusal("The gateway takes a name at this address; connect by name.");
	matcher_reset(matcher);
	matcher->situation.labels |= matcher->situation.gain.labels;
	err = request_judge_telling(policy, matcher, http, &reading);
	matcher->situation.labels = labels;
	if (err < 0)
		return own_refusal(failure());
	join_decision(policy, &matcher->decision, &answer);
	(void)snprintf(answer.reading, sizeof(answer.reading), "%s", reading.bytes ?: "");
	return answer;
}

static struct answer decide_query(const struct compiled_policy *policy, struct matcher *matcher,
				  const struct sql_query *query, struct answer answer)
{
	u64 labels = matcher->situation.labels;
	int err;

	if (answer.verdict >= VERDICT_DENY || !query->host_count) {
		answer.route = answer.verdict >= VERDICT_DENY ? ROUTE_REFUSED : ROUTE_DIRECT;
		return answer;
	}
	if (query->statement->misreading && queries_are_governed(policy, query))
		return own_refusal(query->statement->misreading);
	matcher_reset(matcher);
	matcher->situation.labels |= matcher->situation.gain.labels;
	err = query_judge(policy, matcher, query);
	matcher->situation.labels = labels;
	if (err < 0)
		return own_refusal(failure());
	join_decision(policy, &matcher->decision, &answer);
	return answer;
}

struct answer evaluate_in(const struct compiled_policy *policy, const struct question *question,
			  const struct circumstances *circumstances)
{
	struct matcher matcher = { .situation = situation_of(policy, circumstances) };
	struct answer answer = { 0 };

	if (question->count)
		answer = decide_all(policy, &matcher, question);
	if (question->query)
		answer = decide_query(policy, &matcher, question->query, answer);
	if (question->http)
		answer = decide_http(policy, &matcher, question, answer);
	if (answer.verdict < VERDICT_DENY)
		add_traces(policy, &matcher.situation, &answer);
	answer.withheld = find_withheld(policy, circumstances, &matcher.situation);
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
	free(question->requests);
	*question = (struct question){ 0 };
}

void tool_free(struct tool *tool)
{
	free(tool->called_as);
	strings_free(&tool->names);
}

void circumstances_free(struct circumstances *circumstances)
{
	for (size_t i = 0; i < circumstances->tool_count; i++)
		tool_free(&circumstances->tools[i]);
	free(circumstances->tools);
	strings_free(&circumstances->labels);
	*circumstances = (struct circumstances){ 0 };
}
