#include "support/policy_sample.h"

#include "policy/rule.h"

#define PICK(sample, choices) (choices)[sample_number(sample, ARRAY_SIZE(choices))]

static const char *const names[] = { "a", "a", "b", "b", "ab", "a.c", ".b", "é", "c" };
static const char *const name_patterns[] = {
	"a",  "a",  "b",   "b",	    "ab",   "c",  ".b",	   "é",	       "*",	 "**",	 "?",
	"a*", "*b", "*.c", "[a-b]", "[!a]", "?b", "{a,c}", "{ab,b/a}", "a{,.c}", "a**b", "\\a",
};
static const char *const arguments[] = { "push", "-f", "--force", "--force=a/b", "é", "", "x y" };
static const char *const argument_patterns[] = { "push", "-f",	"{-f,--force*}", "-*", "?",
						 "*",	 "*/b", "[p-x]*",	 "x y" };
static const char *const local_addresses[] = { "127.0.0.1",   "127.0.0.2",   "127.0.0.130",
					       "127.1.255.1", "127.128.0.1", "127.127.0.9",
					       "::1" };
static const char *const other_addresses[] = { "0.0.0.0", "::",	       "192.0.2.1",
					       "fd00::1", "fd80:1::2", "::ffff:127.0.0.2" };
static const char *const blocks[] = {
	"127.0.0.1",	 "127.0.0.0/8", "127.0.0.0/25", "127.0.0.2/31",
	"127.128.0.0/9", "127.0.0.0/9", "127.0.0.0/15", "::ffff:127.0.0.0/126",
	"0.0.0.0/0",	 "0.0.0.0",	"::1",		"::/0",
	"fd00::/8",	 "fd00::/9",	"::/127",
};
static const char *const hosts[] = { "a.test",	   "b.test",  "a.a.test", "b.a.test",
				     "a.b.a.test", "aa.test", "test",	  "a.example" };
static const char *const host_patterns[] = { "a.test",	 "A.Test.",   "b.test", "b.a.test",
					     "*.a.test", "*.A.TEST.", "*.test", "*.b.a.test",
					     "test",	 "a.example" };
const char *const sample_known[2][3] = { { "127.0.0.2", "a.test", "b.a.test" },
					 { "::1", "b.test", "a.example" } };
static const char *const port_ranges[] = { "8000", "8001", "8000-8002", "8002-65535", "1-8000" };
const char *const sample_labels[SAMPLE_LABELS] = { "x", "y", "z" };
static const char *const tools[] = { "/bin/a", "/bin/b", "/bin/ab", "/opt/a", "/opt/b/c" };
static const char *const tool_patterns[] = { "a",    "b",     "a*",	  "/bin/a",
					     "/opt", "/*/?b", "/opt/b/*", "bin/{a,b}" };

/* SplitMix64, which is the same on every host. */
u32 sample_number(struct sample *sample, u32 limit)
{
	u64 mixed = sample->random += 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return (u32)((mixed ^ mixed >> 31) % limit);
}

static bool one_in(struct sample *sample, u32 odds)
{
	return sample_number(sample, odds) == 0;
}

static char *make_path_pattern(struct sample *sample)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };
	const char *starts[] = { "", "", "", ".", ".", ".", "~", sample->context.workspace };
	const char *start = PICK(sample, starts);
	u32 levels = *start && one_in(sample, 12) ? 0 : 1 + sample_number(sample, 3);

	buffer_printf(&pattern, "%s", start);
	while (levels--)
		buffer_printf(&pattern, "%s%s", pattern.size ? "/" : "",
			      PICK(sample, name_patterns));
	return take_ptr(&pattern.bytes);
}

static void add_targets(struct sample *sample, u32 rights, u32 count, struct strings *out)
{
	while (count--)
		strings_take(out, rights & NETWORK_RIGHTS ? xstrdup(PICK(sample, blocks))
							  : make_path_pattern(sample));
}

static void make_rule(struct sample *sample, struct sample_rule *rule)
{
	static const enum verdict verdicts[] = { VERDICT_ALLOW, VERDICT_ALLOW, VERDICT_DENY,
						 VERDICT_DENY,	VERDICT_DENY,  VERDICT_KILL };
	static const u32 kinds[] = { PATH_RIGHTS, PATH_RIGHTS, PROGRAM_RIGHTS, NETWORK_RIGHTS };
	u32 kind = PICK(sample, kinds);

	rule->verdict = PICK(sample, verdicts);
	while (!rule->rights)
		rule->rights = kind & sample_number(sample, 1 << (RIGHT_LISTEN + 1));
	if (!one_in(sample, 12))
		add_targets(sample, kind, 1 + sample_number(sample, 3), &rule->targets);
	if (one_in(sample, 4))
		add_targets(sample, kind, 1 + sample_number(sample, 2), &rule->exceptions);
	if (kind == PATH_RIGHTS && one_in(sample, 4))
		rule->type = one_in(sample, 2) ? "file" : "dir";
	while (kind == PROGRAM_RIGHTS && one_in(sample, 3))
		strings_take(&rule->arguments, xstrdup(PICK(sample, argument_patterns)));
	while (kind == NETWORK_RIGHTS && one_in(sample, 3))
		strings_take(&rule->ports, xstrdup(PICK(sample, port_ranges)));
}

void sample_make(struct sample *sample, u64 seed, const struct policy_context *context)
{
	*sample = (struct sample){ .random = seed, .context = *context };
	sample->count = 1 + sample_number(sample, SAMPLE_LAYERS);
	for (size_t i = 0; i < sample->count; i++) {
		struct sample_layer *layer = &sample->layers[i];

		layer->audit = i && one_in(sample, 3);
		layer->count = 1 + sample_number(sample, SAMPLE_RULES);
		for (size_t j = 0; j < layer->count; j++) {
			struct sample_rule *rule = &layer->rules[j];

			(void)snprintf(rule->name, sizeof(rule->name), "rule-%zu-%zu", i, j);
			make_rule(sample, rule);
		}
	}
}

static void turn_to_sockets(struct sample *sample, struct sample_rule *rule)
{
	rule->sockets = true;
	rule->type = NULL;
	rule->rights = (1 + sample_number(sample, 3)) << RIGHT_CONNECT;
	while (!rule->targets.count || one_in(sample, 3))
		strings_take(one_in(sample, 3) ? &rule->exceptions : &rule->targets,
			     xasprintf("@%s", PICK(sample, argument_patterns)));
}

static void add_names(struct sample *sample, struct sample_rule *rule)
{
	rule->rights = 1 << RIGHT_CONNECT;
	if (one_in(sample, 2))
		strings_free(&rule->targets);
	while (!one_in(sample, 3))
		strings_take(one_in(sample, 4) ? &rule->exceptions : &rule->targets,
			     xstrdup(PICK(sample, host_patterns)));
	rule->listed = rule->targets.count && one_in(sample, 2);
}

void sample_widen(struct sample *sample)
{
	sample->layers[0].is_hosts = one_in(sample, 2);
	for (size_t i = 0; i < sample->count; i++) {
		for (size_t j = 0; j < sample->layers[i].count; j++) {
			struct sample_rule *rule = &sample->layers[i].rules[j];

			if (rule->rights & NETWORK_RIGHTS && !one_in(sample, 3))
				add_names(sample, rule);
			else if (rule->rights & PATH_RIGHTS && one_in(sample, 4))
				turn_to_sockets(sample, rule);
		}
	}
}

static void add_conditions(struct sample *sample, struct sample_rule *rule)
{
	for (size_t i = 0; i < SAMPLE_LABELS; i++)
		if (one_in(sample, 4))
			strings_take(one_in(sample, 3) ? &rule->unless : &rule->when,
				     xstrdup(sample_labels[i]));
	while (one_in(sample, 3))
		strings_take(one_in(sample, 2) ? &rule->by : &rule->under,
			     xstrdup(PICK(sample, tool_patterns)));
}

static void rule_free(struct sample_rule *rule)
{
	struct strings *lists[] = { &rule->targets, &rule->exceptions, &rule->arguments,
				    &rule->ports,   &rule->when,       &rule->unless,
				    &rule->by,	    &rule->under };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		strings_free(lists[i]);
}

/* A limit needs a later rule that catches its excess. */
static void turn_to_limit(struct sample *sample, struct sample_rule *rule,
			  const struct sample_rule *catcher)
{
	rule_free(rule);
	rule->verdict = VERDICT_ALLOW;
	rule->rights = catcher->rights;
	rule->sockets = catcher->sockets;
	rule->type = NULL;
	rule->listed = false;
	rule->limit = 1 + sample_number(sample, 9);
	if (catcher->targets.count)
		strings_take(&rule->targets, xstrdup(catcher->targets.list[0]));
}

void sample_add_conditions(struct sample *sample)
{
	for (size_t i = 0; i < sample->count; i++) {
		const struct sample_rule *catcher = NULL;

		for (size_t j = sample->layers[i].count; j-- > 0;) {
			struct sample_rule *rule = &sample->layers[i].rules[j];

			if (catcher && one_in(sample, 8))
				turn_to_limit(sample, rule, catcher);
			else if (one_in(sample, 4))
				rule->label = PICK(sample, sample_labels);
			else if (one_in(sample, 4))
				rule->verdict = VERDICT_ASK;
			if (one_in(sample, 2))
				add_conditions(sample, rule);
			if (!rule->label && rule->verdict != VERDICT_ALLOW)
				catcher = rule;
		}
	}
}

struct circumstances sample_circumstances(struct sample *sample)
{
	struct circumstances made = { .supposition =
					      one_in(sample, 3) ? SUPPOSE_SPENT : SUPPOSE_NOTHING };

	for (size_t i = 0; i < SAMPLE_LABELS; i++)
		if (one_in(sample, 2))
			strings_take(&made.labels, xstrdup(sample_labels[i]));
	for (u32 count = sample_number(sample, 4); count; count--) {
		struct tool tool = { .acts = !made.tool_count, .is_writable = one_in(sample, 4) };
		const char *file = PICK(sample, tools);

		strings_take(&tool.names, xstrdup(file));
		tool.called_as = xstrdup(one_in(sample, 3) ? PICK(sample, tools) : file);
		array_push(made.tools, made.tool_count, tool);
	}
	return made;
}

void sample_free(struct sample *sample)
{
	for (size_t i = 0; i < sample->count; i++)
		for (size_t j = 0; j < sample->layers[i].count; j++)
			rule_free(&sample->layers[i].rules[j]);
}

static void write_list(struct buffer *out, const char *key, const struct strings *values)
{
	if (!values->count)
		return;
	buffer_printf(out, ", %s: [", key);
	for (size_t i = 0; i < values->count; i++)
		buffer_printf(out, "%s'%s'", i ? ", " : "", values->list[i]);
	buffer_printf(out, "]");
}

static void write_rule(const struct sample_rule *rule, struct buffer *out)
{
	static const char *const verdicts[] = { "allow", "ask", "deny", "kill" };
	static const char *const rights[] = {
		"read", "write", "delete", "exec", "connect", "listen"
	};
	const char *target = rule->rights & PATH_RIGHTS ? "path" : "host";

	if (rule->rights == PROGRAM_RIGHTS || rule->sockets)
		target = rule->sockets ? "socket" : "program";
	buffer_printf(out, "  - {name: %s, %s: [", rule->name,
		      rule->label ? "after" : verdicts[rule->verdict]);
	for (size_t right = 0; right < ARRAY_SIZE(rights); right++)
		if (rule->rights >> right & 1)
			buffer_printf(out, "%s%s", rights[right],
				      rule->rights >> right > 1 ? ", " : "]");
	if (rule->listed)
		buffer_printf(out, ", list: %s", rule->name);
	else
		write_list(out, target, &rule->targets);
	write_list(out, "except", &rule->exceptions);
	write_list(out, "args", &rule->arguments);
	write_list(out, "port", &rule->ports);
	write_list(out, "when", &rule->when);
	write_list(out, "unless", &rule->unless);
	write_list(out, "by", &rule->by);
	write_list(out, "under", &rule->under);
	if (rule->label)
		buffer_printf(out, ", label: %s", rule->label);
	if (rule->limit)
		buffer_printf(out, ", limit: %u/hour", rule->limit);
	if (rule->type)
		buffer_printf(out, ", type: %s", rule->type);
	buffer_printf(out, "}\n");
}

void sample_write_layer(const struct sample_layer *layer, const char *first_rules,
			struct buffer *out)
{
	buffer_printf(out, "version: 1\nmode: %s\nrules:\n%s", layer->audit ? "audit" : "enforce",
		      first_rules);
	for (size_t i = 0; i < layer->count; i++)
		write_rule(&layer->rules[i], out);
}

char *sample_path(struct sample *sample, const char *folder)
{
	_cleanup_(buffer_free) struct buffer path = { 0 };

	buffer_printf(&path, "%s", folder);
	for (u32 levels = 1 + sample_number(sample, 4); levels; levels--)
		buffer_printf(&path, "/%s", PICK(sample, names));
	return take_ptr(&path.bytes);
}

const char *sample_argument(struct sample *sample)
{
	return PICK(sample, arguments);
}

const char *sample_address(struct sample *sample, bool anywhere)
{
	if (anywhere && one_in(sample, 2))
		return PICK(sample, other_addresses);
	return PICK(sample, local_addresses);
}

const char *sample_host(struct sample *sample)
{
	return PICK(sample, hosts);
}

u16 sample_port(struct sample *sample)
{
	return (u16)(7999 + sample_number(sample, 5));
}
