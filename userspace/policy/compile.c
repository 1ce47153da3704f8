/* From layers to tables: rules, then a trie and an automaton for each kind of text, then cells. */
#include <sys/param.h>

#include "base/error.h"
#include "policy/compiler.h"
#include "policy/resolver.h"
#include "policy/taken.h"

enum {
	RULE_WORDS = sizeof(struct table_rule) / sizeof(u32),
	RULES_OFFSET = roundup(sizeof(struct tables_header) / sizeof(u32), RULE_WORDS),
};

_Static_assert(RULES_OFFSET == 32, "the tables of earlier releases have zeroes up to here");

static void compiler_free(struct compiler *compiler)
{
	free(compiler->rules);
	trie_free(&compiler->paths);
	trie_free(&compiler->words);
	trie_free(&compiler->addresses);
	trie_free(&compiler->abstracts);
	trie_free(&compiler->tools);
	trie_free(&compiler->requests);
	host_table_free(&compiler->hosts);
	numbers_free(&compiler->anywhere);
	numbers_free(&compiler->taken_names);
	pool_free(&compiler->arguments);
	numbers_free(&compiler->argument_owners);
	automata_free(&compiler->automata);
}

static int blame(const Rule *rule, int error)
{
	if (strcmp(rule->name, rule->source) == 0)
		return fail(error, "%.1024s: %s", rule->source, failure());
	return fail(error, "%.1024s: rule '%.256s': %s", rule->source, rule->name, failure());
}

static void count_overrides(struct compiled_rule *rules, size_t count, unsigned right)
{
	u32 later = 0, later_by_verdict[VERDICT_KILL + 1] = { 0 };
	u32 floating = 0, floating_by_verdict[VERDICT_KILL + 1] = { 0 };

	while (count--) {
		struct compiled_rule *rule = &rules[count];
		u8 verdict = rule->row.verdict;

		if (!(rule->moved_rights >> right & 1))
			continue;
		rule->row.overrides[right] = (u16)(later - later_by_verdict[verdict]);
		rule->row.floating_overrides[right] =
			(u16)(floating - floating_by_verdict[verdict]);
		later++;
		later_by_verdict[verdict]++;
		floating += rule->row.floats;
		floating_by_verdict[verdict] += rule->row.floats;
	}
}

/* `previous` is NULL for the first. */
static int validate_layer(const Layer *layer, const Layer *previous)
{
	if (layer->base.n_unknown_fields || (unsigned)layer->kind > LAYER_GUARD)
		return fail(-EOPNOTSUPP,
			    "%.1024s: this version of reins cannot enforce the policy; is reinsd "
			    "older than reins?",
			    layer->source);
	if (previous && layer->kind != LAYER_OWN && layer->kind >= previous->kind)
		return fail(-EINVAL,
			    "%.1024s: a run has the guard, then the host's policy, then its own",
			    layer->source);
	if (layer->kind == LAYER_GUARD && layer->audit)
		return fail(-EINVAL, "the guard cannot be in audit mode");
	for (size_t i = 0; layer->kind != LAYER_GUARD && i < layer->n_rules; i++)
		if (layer->rules[i]->quiet)
			return blame(layer->rules[i],
				     fail(-EINVAL, "only the guard refuses without an event"));
	for (size_t i = 1; i < layer->n_rules; i++)
		if (rule_sets_label(layer->rules[i]) && !rule_sets_label(layer->rules[i - 1]))
			return blame(layer->rules[i],
				     fail(-EINVAL, "the rules with a label must come first"));
	return 0;
}

static int add_layer(struct compiler *compiler, const Layer *layer, struct pattern_total *total)
{
	u32 first = compiler->rule_count;

	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];
		/* What the guard allows, no other layer sees. */
		bool is_last_word = layer->kind == LAYER_GUARD && rule_permits(rule);
		int err = rule_validate(rule, total);

		if (!err)
			err = compiler_add_rule(compiler, rule, layer->audit,
						is_last_word ? compiler->header.rule_count
							     : first + (u32)layer->n_rules);
		if (err < 0)
			return blame(rule, err);
	}
	for (unsigned right = 0; right < FILE_RIGHTS; right++)
		count_overrides(compiler->rules + first, layer->n_rules, right);
	if (layer->kind != LAYER_OWN)
		compiler->header.first_own_rule = compiler->rule_count;
	return 0;
}

/* Firm rules can stand in for each other if no rule with another verdict comes between them. */
static void find_stand_ins(struct compiler *compiler)
{
	_cleanup_(pool_free) struct pool roles = { 0 };
	_cleanup_(numbers_free) struct numbers firsts = { 0 };

	for (u32 index = 0; index < compiler->rule_count; index++) {
		const struct table_rule *row = &compiler->rules[index].row;
		u32 role[] = {
			row->firm ? NO_RULE : index,
			row->next_layer,
			row->verdict,
			compiler->rules[index].moved_rights,
			row->overrides[RIGHT_READ],
			row->overrides[RIGHT_WRITE],
			row->overrides[RIGHT_DELETE],
			row->overrides[RIGHT_EXEC],
			row->overrides[RIGHT_CONNECT],
		};
		u32 id = pool_add(&roles, (struct span){ role, ARRAY_SIZE(role) });

		if (id >= firsts.count)
			numbers_push(&firsts, index);
		compiler->rules[index].stand_in = firsts.at[id];
	}
}

static u32 rule_of(u32 accept)
{
	return (accept & ACCEPT_ENTRY) >> CANDIDATE_RULE_SHIFT;
}

/* Neither an audited rule nor an `allow` with no refusal behind it changes a verdict. */
static bool is_inert(const struct table_rule *row)
{
	bool overrides = false;

	for (unsigned right = 0; right < FILE_RIGHTS; right++)
		overrides |= row->overrides[right] != 0;
	return !row->label && (row->audit || (row->verdict == VERDICT_ALLOW && !overrides));
}

static u32 with_stand_in(u32 accept, const void *data)
{
	const struct compiled_rule *rules = data;
	u32 index = rule_of(accept);

	if (!rules[index].moved_rights || is_inert(&rules[index].row))
		return 0;
	accept &= ~(u32)(CANDIDATE_RIGHTS & ~MOVED_RIGHTS);
	return accept - ((index - rules[index].stand_in) << CANDIDATE_RULE_SHIFT);
}

static u32 owner_of(const struct compiler *compiler, const struct trie *trie, u32 accept)
{
	if (trie == &compiler->words)
		return compiler->argument_owners.at[accept & ACCEPT_ENTRY];
	if (trie == &compiler->tools)
		return compiler->tool_owners[accept & ACCEPT_ENTRY] - 1;
	return rule_of(accept);
}

static int add_automaton(struct compiler *compiler, struct trie *trie, u32 *start)
{
	u32 culprit = 0;

	if (trie_build(trie, &culprit)) {
		if (trie == &compiler->paths)
			trie_classify(trie, with_stand_in, compiler->rules);
		if (automata_add(&compiler->automata, trie, start, &culprit))
			return 0;
	}
	culprit = owner_of(compiler, trie, culprit);
	failure_set("the policy's patterns need too many states, this rule's above all; use fewer "
		    "wildcards after a '*' or '**', and list patterns like '*word*' in one rule");
	return blame(compiler->rules[culprit].source, -E2BIG);
}

static int lay_out(struct compiler *compiler, const Resolver *resolver, struct tables *out)
{
	_cleanup_(numbers_free) struct numbers words = { 0 }, offsets = { 0 };
	struct tables_header *header = &compiler->header;
	const u32 blank[RULES_OFFSET] = { 0 };
	u32 row[RULE_WORDS];

	numbers_append(&words, (struct span){ blank, RULES_OFFSET });
	for (u32 index = 0; index < compiler->rule_count; index++) {
		memcpy(row, &compiler->rules[index].row, sizeof(row));
		numbers_append(&words, (struct span){ row, RULE_WORDS });
	}
	numbers_append(&words, numbers_from(&compiler->automata.lists.content, 0));
	if (!automata_pack(&compiler->automata, &words, &offsets)) {
		failure_set("with the rules up to this one, the tables outgrow %zu MiB; use fewer "
			    "rules or wildcards",
			    MAX_TABLE_WORDS * sizeof(u32) >> 20);
		return blame(compiler->rules[compiler->rule_count - 1].source, -E2BIG);
	}
	header->path_start = offsets.at[header->path_start];
	header->word_start = offsets.at[header->word_start];
	header->address_start = offsets.at[header->address_start];
	header->abstract_start = offsets.at[header->abstract_start];
	header->tool_start = offsets.at[header->tool_start];
	header->request_start = offsets.at[header->request_start];
	header->has_labels = compiler->conditions.labels.count != 0;
	header->rules = RULES_OFFSET;
	header->word_count = compiler->argument_owners.count;
	host_table_append(&compiler->hosts, resolver, header, &words);
	memcpy(words.at, header, sizeof(*header));
	out->count = words.count;
	out->words = take_ptr(&words.at);
	return 0;
}

int tables_compile(Layer *const *layers, size_t count, const Resolver *resolver, struct tables *out)
{
	_cleanup_(compiler_free) struct compiler compiler = { 0 };
	struct pattern_total total = { 0 };
	size_t rule_count = 0;
	int err = resolver ? resolver_validate(resolver) : 0;

	for (size_t i = 0; !err && i < count; i++) {
		err = validate_layer(layers[i], i ? layers[i - 1] : NULL);
		rule_count += layers[i]->n_rules;
	}
	if (!err)
		err = taken_validate(layers, count, &total);
	if (!err)
		err = conditions_list(layers, count, &compiler.conditions);
	if (err < 0)
		return err;
	if (rule_count > MAX_RULES)
		return fail(-E2BIG, "the policies have %zu rules together; the limit is %d",
			    rule_count, MAX_RULES);
	compiler.rules = xcalloc(rule_count, sizeof(*compiler.rules));
	compiler.header.rule_count = (u32)rule_count;
	compiler.automata.lists_offset = RULES_OFFSET + (u32)rule_count * RULE_WORDS;
	for (size_t i = 0; !err && i < count; i++)
		err = add_layer(&compiler, layers[i], &total);
	if (err < 0)
		return err;
	find_stand_ins(&compiler);
	err = add_automaton(&compiler, &compiler.paths, &compiler.header.path_start);
	if (!err)
		err = add_automaton(&compiler, &compiler.words, &compiler.header.word_start);
	if (!err)
		err = add_automaton(&compiler, &compiler.addresses, &compiler.header.address_start);
	if (!err)
		err = add_automaton(&compiler, &compiler.abstracts,
				    &compiler.header.abstract_start);
	if (!err && compiler.tools.pattern_count)
		err = add_automaton(&compiler, &compiler.tools, &compiler.header.tool_start);
	if (!err && compiler.requests.pattern_count)
		err = add_automaton(&compiler, &compiler.requests, &compiler.header.request_start);
	if (err < 0)
		return err;
	compiler.header.anywhere = automata_add_list(&compiler.automata, &compiler.anywhere);
	compiler.header.taken_names = automata_add_list(&compiler.automata, &compiler.taken_names);
	host_table_build(&compiler.hosts, resolver, &compiler.automata);
	return lay_out(&compiler, resolver, out);
}

void tables_free(struct tables *tables)
{
	free(tables->words);
	*tables = (struct tables){ 0 };
}
