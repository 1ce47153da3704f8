/* From one rule to its row, and to its patterns in the trie for each kind of text. */
#include "base/error.h"
#include "policy/compiler.h"
#include "policy/query_rule.h"
#include "policy/request_rule.h"

enum {
	ANY_FILE_RIGHT = PATH_RIGHTS | PROGRAM_RIGHTS,
};

static u32 path_labels(const Rule *rule, const char *pattern, bool is_target)
{
	if (is_bare_program(rule, pattern) || (is_target && rule->type == TYPE_FILE))
		return ACCEPT_FINAL;
	if (is_target && rule->type == TYPE_DIRECTORY)
		return ACCEPT_DIRECTORY;
	return ACCEPT_FINAL | ACCEPT_DIRECTORY;
}

static int add_path(struct compiler *compiler, u32 index, const char *pattern, bool is_target)
{
	struct compiled_rule *rule = &compiler->rules[index];
	struct trie *trie = &compiler->paths;
	u32 accept = path_labels(rule->source, pattern, is_target), first = trie->tokens.count;
	u32 rights = rule->source->sockets ? rule->rights : rule->rights & ANY_FILE_RIGHT;
	int err = tokens_of_path(pattern, accept & ACCEPT_DIRECTORY, &trie->sets, &trie->tokens);

	if (err < 0)
		return err;
	if (tokens_float(numbers_from(&trie->tokens, first)))
		rule->row.floats |= is_target;
	else
		accept |= ACCEPT_ANCHORED;
	if (is_target)
		rule->moved_rights = rights & MOVED_RIGHTS;
	trie_add(trie, first, accept | candidate_make(index, is_target, rights));
	return 0;
}

static int add_word(struct trie *trie, const char *pattern, u32 entry)
{
	u32 first = trie->tokens.count;
	int err = tokens_of_word(pattern, &trie->sets, &trie->tokens);

	trie_add(trie, first, ACCEPT_FINAL | entry);
	return err;
}

static int add_host(struct compiler *compiler, u32 index, const char *text, u32 candidate)
{
	char pattern[BLOCK_PATTERN_SIZE];
	struct host_pattern host;
	int err = rule_parse_host(compiler->rules[index].source, text, &host);

	if (err < 0)
		return err;
	if (host.is_name) {
		host_table_add(&compiler->hosts, &host, candidate);
		if (candidate & CANDIDATE_TARGET && candidate >> RIGHT_BYPASS & 1)
			numbers_push(&compiler->taken_names, candidate);
		return 0;
	}
	block_pattern(&host.block, pattern);
	return add_word(&compiler->addresses, pattern, candidate);
}

/* Their blocks go to the hash table too: the automaton would need some states for each. */
static int add_listed(struct compiler *compiler, u32 index)
{
	const Rule *rule = compiler->rules[index].source;

	for (const char *entry = NULL; (entry = rule_next_listed(rule, entry));) {
		struct host_pattern host;
		int err = rule_parse_host(rule, entry, &host);

		if (err < 0)
			return err;
		host_table_add(&compiler->hosts, &host, candidate_make(index, true, rule->rights));
	}
	return 0;
}

/* Listening on 0.0.0.0 accepts on every IPv4 address, and on :: on every address. */
static int add_wildcards(struct compiler *compiler, u32 index)
{
	const Rule *rule = compiler->rules[index].source;
	u32 candidate = candidate_make(index, true, 1 << RIGHT_LISTEN);
	struct block block;

	for (size_t i = 0; i < rule->n_targets; i++) {
		if (block_parse(rule->targets[i], &block) == 0 && address_is_ipv4(&block.address)) {
			(void)add_host(compiler, index, "0.0.0.0", candidate);
			break;
		}
	}
	return add_host(compiler, index, "::", candidate);
}

static int add_patterns(struct compiler *compiler, u32 index, char *const *patterns, size_t count,
			bool is_target)
{
	const Rule *rule = compiler->rules[index].source;
	u32 candidate = candidate_make(index, is_target, compiled_rights(rule));
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		if (rule_is_for_hosts(rule))
			err = add_host(compiler, index, patterns[i], candidate);
		else if (is_abstract_socket(rule, patterns[i]))
			err = add_word(&compiler->abstracts, patterns[i] + 1, candidate);
		else
			err = add_path(compiler, index, patterns[i], is_target);
	}
	return err;
}

static int add_every_target(struct compiler *compiler, u32 index)
{
	const Rule *rule = compiler->rules[index].source;
	u32 candidate = candidate_make(index, true, compiled_rights(rule) & HOST_RIGHTS);
	int err = 0;

	if (rule->rights & ANY_FILE_RIGHT)
		err = add_path(compiler, index, rule->type == TYPE_FILE ? "/**" : "/", true);
	if (err < 0 || !(rule->rights & HOST_RIGHTS))
		return err;
	numbers_push(&compiler->anywhere, candidate);
	return add_word(&compiler->addresses, "*", candidate);
}

static int add_targets(struct compiler *compiler, u32 index)
{
	const Rule *rule = compiler->rules[index].source;
	bool refuses_listen = rule->rights >> RIGHT_LISTEN & 1 && !rule_permits(rule);
	int err;

	if (!rule_has_targets(rule))
		return add_every_target(compiler, index);
	err = add_patterns(compiler, index, rule->targets, rule->n_targets, true);
	if (!err && refuses_listen && !rule->sockets)
		err = add_wildcards(compiler, index);
	return err < 0 ? err : add_listed(compiler, index);
}

/* Returns the number of the argument's pattern, which equal ones share. */
static int add_argument(struct compiler *compiler, u32 index, const Argument *argument)
{
	_cleanup_(numbers_free) struct numbers spelling = { 0 };
	int err = 0;
	u32 number;

	for (size_t i = 0; i < argument->n_patterns; i++)
		for (size_t j = 0, length = strlen(argument->patterns[i]); j <= length; j++)
			numbers_push(&spelling, (u8)argument->patterns[i][j]);
	number = pool_add(&compiler->arguments, numbers_from(&spelling, 0));
	if (number < compiler->argument_owners.count)
		return (int)number;
	if (number >= MAX_WORD_PATTERNS)
		return fail(-E2BIG, "the policy has more than %d different 'args' patterns",
			    MAX_WORD_PATTERNS);
	numbers_push(&compiler->argument_owners, index);
	for (size_t i = 0; !err && i < argument->n_patterns; i++)
		err = add_word(&compiler->words, argument->patterns[i], number);
	return err < 0 ? err : (int)number;
}

/* `number` is as a row has it. */
static int add_tool(struct compiler *compiler, u32 index, u8 number, char *const *patterns,
		    size_t count)
{
	struct trie *trie = &compiler->tools;
	int err = 0;

	if (number && rule_permits(compiler->rules[index].source))
		compiler->header.granted_tools |= 1ULL << (number - 1);
	if (!number || compiler->tool_owners[number - 1])
		return 0;
	compiler->tool_owners[number - 1] = index + 1;
	for (size_t i = 0; !err && i < count; i++) {
		u32 accept = ACCEPT_FINAL | (strchr(patterns[i], '/') ? ACCEPT_DIRECTORY : 0);
		u32 first = trie->tokens.count;

		err = tokens_of_path(patterns[i], accept & ACCEPT_DIRECTORY, &trie->sets,
				     &trie->tokens);
		trie_add(trie, first, accept | (number - 1U));
	}
	return err;
}

static int add_situation(struct compiler *compiler, u32 index)
{
	struct table_rule *row = &compiler->rules[index].row;
	const Rule *rule = compiler->rules[index].source;
	int err;

	conditions_compile(&compiler->conditions, rule, row);
	/* No rule stands in for an `ask`: each has its own approver and standing approvals. */
	row->firm &= !rule_is_conditional(row) && !row->label && row->verdict != VERDICT_ASK;
	compiler->header.has_limits |= rule->limit && rule->rights >> RIGHT_CONNECT & 1;
	err = add_tool(compiler, index, row->by, rule->by, rule->n_by);
	return err < 0 ? err : add_tool(compiler, index, row->under, rule->under, rule->n_under);
}

static int add_details(struct compiler *compiler, u32 index)
{
	_cleanup_(numbers_free) struct numbers entries = { 0 };
	struct table_rule *row = &compiler->rules[index].row;
	const Rule *rule = compiler->rules[index].source;

	for (size_t i = 0; i < rule->n_ports; i++)
		numbers_push(&entries, rule->ports[i] - port_range_low(rule->ports[i]));
	row->ports = automata_add_list(&compiler->automata, &entries);
	for (size_t i = 0; i < rule->n_arguments; i++) {
		int number = add_argument(compiler, index, rule->arguments[i]);

		if (number < 0)
			return number;
		numbers_push(&entries, (u32)number);
	}
	row->words = automata_add_list(&compiler->automata, &entries);
	row->firm = !rule->n_exceptions && !row->ports && !row->words &&
		    !(rule->rights & RELAYED_RIGHTS);
	if (rule->n_tables)
		return query_rule_compile(rule, index, &compiler->requests);
	return request_rule_compile(rule, index, &compiler->requests);
}

int compiler_add_rule(struct compiler *compiler, const Rule *rule, bool audit, u32 next_layer)
{
	u32 index = compiler->rule_count++;
	u32 rights = compiled_rights(rule) | (rule->rights >> RIGHT_WRITE & 1) << RIGHT_DELETE;
	int err;

	compiler->rules[index] = (struct compiled_rule){
		.source = rule,
		.row = { .verdict = (u8)rule->verdict,
			 .audit = audit,
			 .quiet = rule->quiet,
			 .next_layer = (u16)next_layer },
		.rights = rights,
	};
	/* What cannot be judged might also have set a label. */
	if (!audit && !rule_permits(rule)) {
		compiler->header.denied |= rights;
		compiler->header.denies_network |=
			rule_is_for_hosts(rule) && rights & ~(1U << RIGHT_REQUEST);
		compiler->header.asked |=
			rule->verdict == VERDICT_ASK ? rights & ~GATEWAY_RIGHTS : 0;
	}
	err = add_targets(compiler, index);
	if (!err)
		err = add_patterns(compiler, index, rule->exceptions, rule->n_exceptions, false);
	if (!err)
		err = add_details(compiler, index);
	return err < 0 ? err : add_situation(compiler, index);
}
