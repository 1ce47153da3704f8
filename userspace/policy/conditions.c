#include "policy/conditions.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/message.h"
#include "portable.h"

int label_validate(const char *name)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789-_.";
	size_t length = strspn(name, letters);

	if (name[length] || length > MAX_LABEL_NAME || !isalnum((unsigned char)*name))
		return fail(
			-EINVAL,
			"'%.80s' is no label's name: use up to %d letters, digits, '-', '_' and "
			"'.', starting with a letter or a digit",
			name, MAX_LABEL_NAME);
	return 0;
}

static int validate_all(char *const *names, size_t count)
{
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = label_validate(names[i]);
	return err;
}

int rule_validate_conditions(const Rule *rule)
{
	int err = rule_sets_label(rule) ? label_validate(rule->label) : 0;

	if (!err)
		err = validate_all(rule->when, rule->n_when);
	if (!err)
		err = validate_all(rule->unless, rule->n_unless);
	if (err < 0)
		return err;
	if (rule_sets_label(rule) ? rule->verdict != VERDICT_ALLOW : rule->carry)
		return fail(-EINVAL, "a rule either sets a label or has a verdict");
	if (rule->limit && (rule->verdict != VERDICT_ALLOW || rule_sets_label(rule)))
		return fail(-EINVAL, "only an 'allow' takes a 'limit'");
	if (rule->limit > MAX_LIMIT || rule->period > PERIOD_DAY)
		return fail(-E2BIG, "a limit is at most %d a day", MAX_LIMIT);
	return 0;
}

int label_number(const struct label_names *labels, const char *name)
{
	for (u32 i = 0; i < labels->count; i++)
		if (strcmp(labels->list[i], name) == 0)
			return (int)i;
	return -1;
}

static u64 digest_text(u64 digest, struct text text)
{
	for (size_t i = 0; i < text.size; i++)
		digest = hash_mix(digest, (u8)text.bytes[i]);
	return digest_mix(digest, text.size);
}

static u64 tool_key(char *const *patterns, size_t count)
{
	u64 key = count;

	for (size_t i = 0; i < count; i++)
		key = digest_text(key, text_of(patterns[i]));
	return key;
}

int tool_number(const struct tool_keys *tools, char *const *patterns, size_t count)
{
	u64 key = tool_key(patterns, count);

	for (u32 i = 0; count && i < tools->count; i++)
		if (tools->list[i] == key)
			return (int)i;
	return -1;
}

static int add_labels(struct label_names *labels, char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (label_number(labels, names[i]) >= 0)
			continue;
		if (labels->count == MAX_POLICY_LABELS)
			return fail(-E2BIG, "a run's policies name at most %d labels; use fewer",
				    MAX_POLICY_LABELS);
		labels->list[labels->count++] = names[i];
	}
	return 0;
}

static int add_tool(struct tool_keys *tools, char *const *patterns, size_t count)
{
	if (!count || tool_number(tools, patterns, count) >= 0)
		return 0;
	if (tools->count == MAX_TOOLS)
		return fail(
			-E2BIG,
			"a run takes at most %d different values of 'by' and 'under', those of "
			"its earlier policies included; join some in a list, or start a new run",
			MAX_TOOLS);
	tools->list[tools->count++] = tool_key(patterns, count);
	return 0;
}

int conditions_add(struct conditions *conditions, const Rule *rule)
{
	struct label_names *labels = &conditions->labels;
	int err = add_labels(labels, &rule->label, rule_sets_label(rule));

	if (!err && rule->carry && rule_sets_label(rule))
		labels->carried |= 1U << (unsigned)label_number(labels, rule->label);
	if (!err)
		err = add_labels(labels, rule->when, rule->n_when);
	if (!err)
		err = add_labels(labels, rule->unless, rule->n_unless);
	if (!err)
		err = add_tool(&conditions->tools, rule->by, rule->n_by);
	if (!err)
		err = add_tool(&conditions->tools, rule->under, rule->n_under);
	return err;
}

int conditions_list(Layer *const *layers, size_t count, struct conditions *out)
{
	*out = (struct conditions){ 0 };
	if (count && layers[0]->kind == LAYER_GUARD)
		for (size_t i = 0; i < MIN(layers[0]->n_earlier_tools, MAX_TOOLS); i++)
			out->tools.list[out->tools.count++] = layers[0]->earlier_tools[i];
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < layers[i]->n_rules; j++) {
			const Rule *rule = layers[i]->rules[j];
			int err = conditions_add(out, rule);

			if (err < 0)
				return fail(err, "%.1024s: %s", rule->source, failure());
		}
	}
	return 0;
}

static u64 label_set(const struct label_names *labels, char *const *names, size_t count)
{
	u64 set = 0;

	for (size_t i = 0; i < count; i++)
		set |= 1ULL << (unsigned)label_number(labels, names[i]) % MAX_LABELS;
	return set;
}

/* Where a rule stands, its reason and its lists' entries can change without making it another. */
static u32 key_of(const Rule *rule)
{
	_cleanup_(buffer_free) struct buffer bytes = { 0 };
	Rule core = *rule;

	if (strcmp(rule->name, rule->source) == 0)
		core.name = "";
	core.source = core.because = "";
	core.listed = (ProtobufCBinaryData){ 0 };
	core.listed_count = core.column = 0;
	message_append(&bytes, &core);
	return (u32)(digest_text(0, buffer_text(&bytes)) >> 32) ?: 1;
}

void conditions_compile(const struct conditions *conditions, const Rule *rule,
			struct table_rule *row)
{
	row->label = (u8)(label_number(&conditions->labels, rule->label) + 1);
	row->carries = rule->carry != 0;
	row->when = label_set(&conditions->labels, rule->when, rule->n_when);
	row->unless = label_set(&conditions->labels, rule->unless, rule->n_unless);
	row->by = (u8)(tool_number(&conditions->tools, rule->by, rule->n_by) + 1);
	row->under = (u8)(tool_number(&conditions->tools, rule->under, rule->n_under) + 1);
	row->limit = rule->limit;
	row->period = (u8)rule->period;
	if (rule->limit || rule->verdict == VERDICT_ASK)
		row->key = key_of(rule);
}

static u64 renumber(u64 set, const u8 numbers[MAX_POLICY_LABELS])
{
	u64 result = 0;

	for (; set; set &= set - 1)
		result |= 1ULL << numbers[__builtin_ctzll(set)];
	return result;
}

void tables_renumber_labels(struct tables *tables, const u8 numbers[MAX_POLICY_LABELS])
{
	const struct tables_header *header = table_header(tables);
	struct table_rule *rows = (struct table_rule *)(tables->words + header->rules);

	for (u32 i = 0; header->has_labels && i < header->rule_count; i++) {
		rows[i].when = renumber(rows[i].when, numbers);
		rows[i].unless = renumber(rows[i].unless, numbers);
		if (rows[i].label)
			rows[i].label = (u8)(numbers[rows[i].label - 1] + 1);
	}
}
