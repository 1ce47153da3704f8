#include "support/policy_reference.h"

#include <arpa/inet.h>
#include <ctype.h>

static const char *next_character(const char *text)
{
	do
		text++;
	while ((*text & 0xc0) == 0x80);
	return text;
}

static bool class_holds(const char *members, char character)
{
	bool negated = *members == '!';

	for (members += negated; *members != ']'; members++) {
		char low = *members;

		if (members[1] == '-')
			members += 2;
		if (character >= low && character <= *members)
			return !negated;
	}
	return negated;
}

/* Only `**` matches the `barrier`. */
static bool glob(const char *pattern, const char *text, char barrier)
{
	if (barrier && starts_with(pattern, "/**/") && glob(pattern + 3, text, barrier))
		return true;
	if (*pattern == '*') {
		size_t stars = strspn(pattern, "*");

		return glob(pattern + stars, text, barrier) ||
		       (*text && (stars > 1 || *text != barrier) &&
			glob(pattern, text + 1, barrier));
	}
	if (!*pattern || !*text)
		return *pattern == *text;
	if (*pattern == '?')
		return *text != barrier && glob(pattern + 1, next_character(text), barrier);
	if (*pattern == '[')
		return *text != barrier && class_holds(pattern + 1, *text) &&
		       glob(strchr(pattern, ']') + 1, next_character(text), barrier);
	pattern += *pattern == '\\';
	return *pattern == *text && glob(pattern + 1, text + 1, barrier);
}

/* Samples nest no braces. */
static void expand(const char *pattern, struct strings *out)
{
	const char *open = strchr(pattern, '{'), *close = strchr(pattern, '}');

	if (!open) {
		strings_take(out, xstrdup(pattern));
		return;
	}
	for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, ",}") + 1) {
		_cleanup_(freep) char *chosen =
			xasprintf("%.*s%.*s%s", (int)(open - pattern), pattern,
				  (int)strcspn(choice, ",}"), choice, close + 1);

		expand(chosen, out);
	}
}

static char *anchor(const struct policy_context *context, const char *pattern)
{
	if (*pattern == '/')
		return xstrdup(pattern);
	if (strchr("~.", *pattern) && (!pattern[1] || pattern[1] == '/'))
		return xasprintf("%s%s", *pattern == '~' ? context->home : context->workspace,
				 pattern + 1);
	return xasprintf("/**/%s", pattern);
}

static bool path_matches(const struct sample *sample, const char *pattern, const char *type,
			 const char *path, const struct request *request)
{
	_cleanup_(freep) char *anchored = anchor(&sample->context, pattern);
	_cleanup_(freep) char *above = xstrdup(path);
	bool is_file_name = request->right == RIGHT_EXEC && !strchr(anchored + 4, '/') &&
			    starts_with(anchored, "/**/");
	bool files_only = is_file_name || (type && strcmp(type, "file") == 0);
	bool folders_only = type && strcmp(type, "dir") == 0;

	if (!(request->is_directory ? files_only : folders_only) && glob(anchored, path, '/'))
		return true;
	for (char *slash; !files_only && (slash = strrchr(above, '/'));) {
		*slash = 0;
		if (glob(anchored, above, '/'))
			return true;
	}
	return false;
}

static bool any_path_matches(const struct sample *sample, const struct strings *patterns,
			     const char *type, const char *path, const struct request *request)
{
	_cleanup_(strings_free) struct strings choices = { 0 };

	for (size_t i = 0; i < patterns->count; i++)
		expand(patterns->list[i], &choices);
	for (size_t i = 0; i < choices.count; i++)
		if (*choices.list[i] != '@' &&
		    path_matches(sample, choices.list[i], type, path, request))
			return true;
	return false;
}

static bool has_argument(const char *pattern, const struct strings *arguments)
{
	_cleanup_(strings_free) struct strings choices = { 0 };

	expand(pattern, &choices);
	for (size_t i = 0; i < choices.count; i++)
		for (size_t j = 0; j < arguments->count; j++)
			if (glob(choices.list[i], arguments->list[j], 0))
				return true;
	return false;
}

static bool permits(const struct sample_rule *rule)
{
	return !rule->label && rule->verdict == VERDICT_ALLOW;
}

/* A DNS question passes if some port and program would be allowed or asked about. */
static bool may_let_pass(const struct sample_rule *rule)
{
	return !rule->label && rule->verdict <= VERDICT_ASK;
}

static bool file_matches(const struct sample *sample, const struct sample_rule *rule,
			 const struct request *request)
{
	const char *path = request->names.list[0], *called_as = request->called_as;

	for (size_t i = 0; i < rule->arguments.count; i++)
		if (!has_argument(rule->arguments.list[i], &request->arguments))
			return false;
	if (any_path_matches(sample, &rule->exceptions, NULL, path, request))
		return false;
	/* With no pattern, every file is beneath a folder that matches. */
	if (!rule->targets.count)
		return !(rule->type && strcmp(rule->type, "file") == 0 && request->is_directory);
	if (any_path_matches(sample, &rule->targets, rule->type, path, request))
		return true;
	return called_as && !permits(rule) &&
	       any_path_matches(sample, &rule->targets, NULL, called_as, request) &&
	       !any_path_matches(sample, &rule->exceptions, NULL, called_as, request);
}

static bool any_abstract_matches(const struct strings *patterns, char *name)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (*patterns->list[i] == '@' &&
		    has_argument(patterns->list[i] + 1, &(struct strings){ &name, 1 }))
			return true;
	return false;
}

static bool is_name(const char *pattern)
{
	return !strchr(pattern, ':') && !isdigit((unsigned char)*pattern);
}

static bool any_name_matches(const struct strings *patterns, const char *name)
{
	for (size_t i = 0; name && i < patterns->count; i++) {
		_cleanup_(freep) char *pattern = xstrdup(patterns->list[i]);

		for (char *at = pattern; *at; at++)
			*at = (char)(*at == '.' && !at[1] ? 0 : tolower((unsigned char)*at));
		if (is_name(pattern) && glob(pattern, name, 0))
			return true;
	}
	return false;
}

/* Returns the length of the prefix. */
static long read_block(const char *block, struct in6_addr *out)
{
	bool dotted = !strchr(block, ':');
	_cleanup_(freep) char *text =
		xasprintf("%s%.*s", dotted ? "::ffff:" : "", (int)strcspn(block, "/"), block);
	const char *slash = strchr(block, '/');

	if (inet_pton(AF_INET6, text, out) != 1)
		abort();
	return slash ? strtol(slash + 1, NULL, 10) + (dotted ? 96 : 0) : 128;
}

static bool any_block_holds(const struct strings *blocks, const struct in6_addr *address,
			    bool whole_family)
{
	for (size_t i = 0; i < blocks->count; i++) {
		struct in6_addr first;
		long prefix;
		bool holds;

		if (is_name(blocks->list[i]))
			continue;
		prefix = read_block(blocks->list[i], &first);
		holds = IN6_IS_ADDR_V4MAPPED(&first) == IN6_IS_ADDR_V4MAPPED(address);
		for (long bit = 0; !whole_family && bit < prefix; bit++)
			holds &= !((first.s6_addr[bit / 8] ^ address->s6_addr[bit / 8]) &
				   0x80 >> bit % 8);
		if (holds)
			return true;
	}
	return false;
}

static bool port_fits(const struct sample_rule *rule, const struct request *request)
{
	bool fits = false;

	if (!rule->ports.count || request->any_port)
		return !rule->ports.count || may_let_pass(rule);
	for (size_t i = 0; i < rule->ports.count; i++) {
		char *rest;
		long low = strtol(rule->ports.list[i], &rest, 10);

		fits |= request->port >= low &&
			request->port <= (*rest ? strtol(rest + 1, NULL, 10) : low);
	}
	return fits;
}

/* `which` of the request's names: 0 is the one that goes with the address. */
static bool host_matches(const struct sample_rule *rule, const struct request *request,
			 size_t which)
{
	const char *name = request->hosts.count ? request->hosts.list[which] : NULL;
	bool refuses_listen = request->right == RIGHT_LISTEN && !permits(rule);
	bool has_address = request->has_address && !which;
	struct in6_addr address;

	memcpy(&address, &request->address, sizeof(address));
	if (!port_fits(rule, request) || any_name_matches(&rule->exceptions, name) ||
	    (has_address && any_block_holds(&rule->exceptions, &address, false)))
		return false;
	if (!rule->targets.count)
		return !which;
	if (any_name_matches(&rule->targets, name) ||
	    (refuses_listen && IN6_IS_ADDR_UNSPECIFIED(&address)))
		return true;
	return has_address && any_block_holds(&rule->targets, &address,
					      refuses_listen && IN6_IS_ADDR_V4MAPPED(&address) &&
						      !address.s6_addr32[3]);
}

static bool target_matches(const struct sample *sample, const struct sample_rule *rule,
			   const struct request *request, size_t which)
{
	if (request->abstract)
		return any_abstract_matches(&rule->targets, request->abstract) &&
		       !any_abstract_matches(&rule->exceptions, request->abstract);
	if (!request->names.count)
		return !rule->sockets && host_matches(rule, request, which);
	return rule->sockets == (request->right >= RIGHT_CONNECT) &&
	       file_matches(sample, rule, request);
}

static bool any_tool_matches(const struct sample *sample, const struct sample_rule *rule,
			     const struct strings *patterns,
			     const struct circumstances *circumstances)
{
	const struct request program = { .right = RIGHT_EXEC };

	for (size_t i = 0; i < circumstances->tool_count; i++) {
		const struct tool *tool = &circumstances->tools[i];

		if ((patterns == &rule->by && !tool->acts) || (permits(rule) && tool->is_writable))
			continue;
		if (any_path_matches(sample, patterns, NULL, tool->names.list[0], &program) ||
		    (!permits(rule) &&
		     any_path_matches(sample, patterns, NULL, tool->called_as, &program)))
			return true;
	}
	return !patterns->count;
}

static bool conditions_hold(const struct sample *sample, const struct sample_rule *rule,
			    const struct request *request,
			    const struct circumstances *circumstances)
{
	const struct strings *labels = &circumstances->labels;

	for (size_t i = 0; i < rule->when.count; i++)
		if (!strings_contain(labels->list, labels->count, rule->when.list[i]))
			return false;
	for (size_t i = 0; i < rule->unless.count; i++)
		if (strings_contain(labels->list, labels->count, rule->unless.list[i]))
			return false;
	if (request->any_port)
		return !rule->label &&
		       (may_let_pass(rule) || !(rule->by.count + rule->under.count));
	return !(rule->limit && circumstances->supposition == SUPPOSE_SPENT) &&
	       any_tool_matches(sample, rule, &rule->by, circumstances) &&
	       any_tool_matches(sample, rule, &rule->under, circumstances);
}

/* One request, under one of its host's names. */
struct matter {
	const struct sample *sample;
	const struct request *request;
	const struct circumstances *circumstances;
	size_t which;
};

static bool rule_matches(const struct matter *matter, const struct sample_rule *rule)
{
	const struct request *request = matter->request;
	u32 rights = 1U << request->right | (request->right == RIGHT_DELETE) << RIGHT_WRITE;

	return rule->rights & rights &&
	       conditions_hold(matter->sample, rule, request, matter->circumstances) &&
	       target_matches(matter->sample, rule, request, matter->which);
}

static const struct sample_rule *first_match(const struct matter *matter,
					     const struct sample_layer *layer)
{
	for (size_t i = 0; i < layer->count; i++)
		if (!layer->rules[i].label && rule_matches(matter, &layer->rules[i]))
			return &layer->rules[i];
	return NULL;
}

bool reference_takes_effect(const struct sample *sample, const struct sample_layer *layer,
			    const struct sample_rule *rule, const struct request *request,
			    const struct circumstances *circumstances)
{
	const struct matter matter = { sample, request, circumstances, 0 };

	return rule->label ? rule_matches(&matter, rule) : first_match(&matter, layer) == rule;
}

u32 reference_label_bit(const char *label)
{
	for (size_t i = 0; i < SAMPLE_LABELS; i++)
		if (strcmp(sample_labels[i], label) == 0)
			return 1U << i;
	abort();
}

/* `strictest` is by whether the rule is audited. Returns the labels of the rules that match. */
static u32 keep_strictest(const struct matter *matter, const struct sample_layer *layer,
			  const struct sample_rule **strictest)
{
	const struct sample_rule *rule = first_match(matter, layer);
	const struct sample_rule **kept = &strictest[layer->audit];
	u32 labels = 0;

	if (rule && (!*kept || rule->verdict > (*kept)->verdict))
		*kept = rule;
	for (size_t i = 0; i < layer->count; i++)
		if (layer->rules[i].label && rule_matches(matter, &layer->rules[i]))
			labels |= reference_label_bit(layer->rules[i].label);
	return labels;
}

static enum verdict verdict_of(const struct sample_rule *rule, const struct request *request)
{
	return !rule || (request->any_port && may_let_pass(rule)) ? VERDICT_ALLOW : rule->verdict;
}

static struct reference_answer judge_as_named(struct matter matter)
{
	const struct sample_rule *strictest[2] = { NULL }, *named;
	const struct request *request = matter.request;
	struct reference_answer answer = { 0 };

	for (; !matter.which || matter.which < request->hosts.count; matter.which++)
		for (size_t i = 0; i < matter.sample->count; i++)
			if (matter.sample->layers[i].is_hosts || !request->host_only)
				answer.labels |= keep_strictest(&matter, &matter.sample->layers[i],
								strictest);
	answer.verdict = verdict_of(strictest[false], request);
	answer.would = verdict_of(strictest[true], request);
	named = strictest[!strictest[false] || (!answer.verdict && answer.would)];
	answer.rule = named ? named->name : "";
	return answer;
}

static struct reference_answer judge_as(struct matter matter, const char *name)
{
	struct request request = *matter.request;

	request.hosts = (struct strings){ (char **)&name, 1 };
	matter.request = &request;
	return judge_as_named(matter);
}

/* An address with several names gets the mildest verdict, and the labels of all. */
static struct reference_answer judge_as_known(struct matter matter)
{
	const struct request *request = matter.request;
	bool is_nameless =
		request->right == RIGHT_CONNECT && request->has_address && !request->hosts.count;

	for (size_t i = 0; is_nameless && i < ARRAY_SIZE(sample_known); i++) {
		struct reference_answer first, second;
		struct in6_addr known;

		(void)read_block(sample_known[i][0], &known);
		if (memcmp(known.s6_addr, request->address.bytes, sizeof(known)) != 0)
			continue;
		first = judge_as(matter, sample_known[i][1]);
		second = judge_as(matter, sample_known[i][2]);
		first.labels = second.labels = first.labels | second.labels;
		if (second.verdict != first.verdict)
			return second.verdict < first.verdict ? second : first;
		return second.would < first.would ? second : first;
	}
	return judge_as_named(matter);
}

struct reference_answer reference_judge(const struct sample *sample, const struct request *request,
					const struct circumstances *circumstances)
{
	struct reference_answer answer =
		judge_as_known((struct matter){ sample, request, circumstances, 0 });

	for (size_t i = 0; i < circumstances->labels.count; i++)
		answer.labels &= ~reference_label_bit(circumstances->labels.list[i]);
	if (answer.verdict > VERDICT_ASK)
		answer.labels = 0;
	return answer;
}
