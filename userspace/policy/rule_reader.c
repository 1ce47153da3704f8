#include "policy/rule_reader.h"

#include <ctype.h>
#include <strings.h>

#include "policy/aws_rule.h"
#include "policy/list_file.h"
#include "policy/pattern.h"
#include "policy/query_rule.h"
#include "policy/request_reader.h"
#include "policy/rule_keys.h"
#include "policy/target.h"

static const char *const operation_words[] = { "read",	  "write",  "delete",  "exec",
					       "connect", "listen", "request", "query" };
static const struct vocabulary operations = { "operation", operation_words,
					      ARRAY_SIZE(operation_words),
					      ARRAY_SIZE(operation_words) };

static const char *const type_words[] = { "file", "dir" };
static const struct vocabulary types = { "type", type_words, 2, 2 };

/* RIGHT_BYPASS has no word. */
int operation_find(const char *word)
{
	int index = vocabulary_find(&operations, word);

	return index > RIGHT_REQUEST ? RIGHT_QUERY : index;
}

const char *operation_word(enum right right)
{
	return operation_words[right - (right == RIGHT_QUERY)];
}

/* A rule while it is read. */
struct draft {
	const struct rule_reader *reader;
	Rule *rule;
	bool permits;
};

/* Each takes one value of its key. */
typedef int take_value(struct draft *draft, const char *text);

static int take_operation(struct draft *draft, const char *text)
{
	int right = operation_find(text);

	if (right < 0)
		return right;
	draft->rule->rights |= 1U << right;
	return 0;
}

static int take_text(const char *text, char **out)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	if (!length)
		return fail(-EINVAL, "the value is empty");
	if (length > MAX_RULE_TEXT)
		return fail(-E2BIG, "the text is longer than %d bytes", MAX_RULE_TEXT);
	*out = xstrndup(text, length);
	return 0;
}

static int take_name(struct draft *draft, const char *text)
{
	return take_text(text, &draft->rule->name);
}

static int take_because(struct draft *draft, const char *text)
{
	return take_text(text, &draft->rule->because);
}

static int add_model_apis(const struct draft *draft, struct strings *hosts)
{
	_cleanup_(layer_freep) Layer *pack = NULL;
	int err = layer_load("model-apis", draft->reader->context, &pack, NULL);

	if (err < 0)
		return err;
	if (draft->rule->rights >> RIGHT_LISTEN & 1)
		return fail(
			-EINVAL,
			"<model-apis> stands for names, which only 'connect' and 'request' take");
	for (size_t i = 0; i < pack->n_rules; i++)
		for (size_t j = 0; j < pack->rules[i]->n_targets; j++)
			strings_take(hosts, xstrdup(pack->rules[i]->targets[j]));
	return 0;
}

static int take_pattern(struct draft *draft, const char *text, bool permits, char ***list,
			size_t *count)
{
	struct strings patterns = { *list, *count };
	size_t first = *count;
	struct host_pattern host;
	int err;

	if (rule_is_for_hosts(draft->rule) && strcmp(text, "<model-apis>") == 0) {
		err = add_model_apis(draft, &patterns);
	} else if (rule_is_for_hosts(draft->rule)) {
		err = rule_parse_host(draft->rule, text, &host);
		strings_take(&patterns, xstrdup(!err && host.is_name ? host.name.text : text));
	} else if (draft->rule->sockets) {
		err = target_expand_socket(text, draft->reader->context, permits, &patterns);
	} else {
		err = target_expand(text, draft->reader->context, permits, &patterns);
	}
	*list = patterns.list;
	*count = patterns.count;
	if (err < 0)
		return err;
	return pattern_total_add(draft->reader->total, *list + first, *count - first);
}

static int take_target(struct draft *draft, const char *text)
{
	Rule *rule = draft->rule;

	return take_pattern(draft, text, draft->permits, &rule->targets, &rule->n_targets);
}

static int take_socket(struct draft *draft, const char *text)
{
	Rule *rule = draft->rule;

	if (!rule->sockets && (rule_has_targets(rule) || rule->n_ports))
		return fail(-EINVAL, "a rule with 'host', 'port' or 'list' never matches a Unix "
				     "socket; give 'socket' a rule of its own");
	rule->sockets = true;
	return take_target(draft, text);
}

static int take_list(struct draft *draft, const char *text)
{
	const struct rule_reader *reader = draft->reader;
	_cleanup_(freep) char *path = NULL, *shown = NULL;
	Rule *rule = draft->rule;
	int err;

	/* All keys must match, but whoever writes both means either. */
	if (rule->n_targets)
		return fail(-EINVAL, "a rule takes 'host' or 'list', not both; give each a rule");
	err = reader->find_file(reader->data, text, &path, &shown);
	if (err < 0)
		return err;
	array_push(rule->lists, rule->n_lists, xstrdup(shown));
	return list_file_read(path, shown, rule, reader->total);
}

static int take_method(struct draft *draft, const char *text)
{
	return method_read(text, draft->reader->total, draft->rule);
}

static int take_url(struct draft *draft, const char *text)
{
	return url_read(text, draft->reader->total, &draft->rule->urls, &draft->rule->n_urls);
}

static int take_action(struct draft *draft, const char *text)
{
	return action_read(text, draft->reader->total, draft->rule);
}

static int take_statement(struct draft *draft, const char *text)
{
	return statement_read(text, draft->rule);
}

static int take_table(struct draft *draft, const char *text)
{
	return table_read(text, draft->reader->total, &draft->rule->tables, &draft->rule->n_tables);
}

static int take_exception(struct draft *draft, const char *text)
{
	Rule *rule = draft->rule;

	if (rule->n_tables)
		return table_exception_read(text, draft->reader->total, rule);
	if (rule->rights == 1 << RIGHT_QUERY &&
	    host_pattern_parse(text, &(struct host_pattern){ 0 }) < 0)
		return fail(-EINVAL, "%s. For 'except' to name tables, add table: \"*\"",
			    failure());
	if (rule->rights == 1 << RIGHT_REQUEST && looks_like_action(text))
		return action_exception_read(text, draft->reader->total, rule);
	if (rule->rights == 1 << RIGHT_REQUEST && text[strspn(text, "{")] == '/')
		return url_read(text, draft->reader->total, &rule->url_exceptions,
				&rule->n_url_exceptions);
	return take_pattern(draft, text, true, &rule->exceptions, &rule->n_exceptions);
}

static int take_argument(struct draft *draft, const char *text)
{
	struct strings patterns = { 0 };
	Rule *rule = draft->rule;
	Argument *argument;
	int err;

	if (rule->n_arguments == MAX_RULE_WORDS)
		return fail(-E2BIG, "a rule takes at most %d 'args' patterns", MAX_RULE_WORDS);
	err = pattern_expand(text, &patterns);
	argument = xcalloc(1, sizeof(*argument));
	reins__internal__rule__argument__init(argument);
	argument->patterns = patterns.list;
	argument->n_patterns = patterns.count;
	array_push(rule->arguments, rule->n_arguments, argument);
	if (err < 0)
		return err;
	return pattern_total_add(draft->reader->total, patterns.list, patterns.count);
}

static int take_port(struct draft *draft, const char *text)
{
	Rule *rule = draft->rule;
	u32 range;
	int err = port_range_parse(text, &range);

	if (err < 0)
		return err;
	if (rule->n_ports == MAX_RULE_PORTS)
		return fail(-E2BIG, "a rule takes at most %d ports and ranges", MAX_RULE_PORTS);
	array_push(rule->ports, rule->n_ports, range);
	return pattern_total_add(draft->reader->total, (char *const *)&text, 1);
}

static int take_type(struct draft *draft, const char *text)
{
	int index = vocabulary_find(&types, text);

	if (index < 0)
		return index;
	draft->rule->type = index ? TYPE_DIRECTORY : TYPE_FILE;
	return 0;
}

static int take_label(struct draft *draft, const char *text)
{
	draft->rule->label = xstrdup(text);
	return label_validate(text);
}

static int take_carry(struct draft *draft, const char *text)
{
	/* As YAML 1.1 has them. */
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "n", "y" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasecmp(text, words[i]) == 0) {
			draft->rule->carry = i % 2;
			return 0;
		}
	}
	return fail(-EINVAL, "'carry' is true or false, not '%.64s'", text);
}

static int take_condition(const char *text, char ***list, size_t *count)
{
	if (*text == '!' || starts_with(text, "not "))
		return fail(-EINVAL, "a label cannot be negated; 'when' lists those that the run "
				     "must have, and 'unless' those that it must not");
	if (strpbrk(text, ", "))
		return fail(-EINVAL,
			    "'%.80s' is one name; for several, write a list such as [a, b]", text);
	if (!strings_contain(*list, *count, text))
		array_push(*list, *count, xstrdup(text));
	if (*count > MAX_POLICY_LABELS)
		return fail(-E2BIG, "a rule names at most %d labels", MAX_POLICY_LABELS);
	return label_validate(text);
}

static int take_when(struct draft *draft, const char *text)
{
	return take_condition(text, &draft->rule->when, &draft->rule->n_when);
}

static int take_unless(struct draft *draft, const char *text)
{
	Rule *rule = draft->rule;

	if (strings_contain(rule->when, rule->n_when, text))
		return fail(-EINVAL,
			    "'%s' is in both 'when' and 'unless', so the rule could never match; "
			    "remove one",
			    text);
	return take_condition(text, &rule->unless, &rule->n_unless);
}

static int take_tool(struct draft *draft, const char *text, char ***list, size_t *count)
{
	struct strings patterns = { *list, *count };
	size_t first = *count;
	int err = target_expand(text, draft->reader->context, draft->permits, &patterns);

	*list = patterns.list;
	*count = patterns.count;
	if (err < 0)
		return err;
	return pattern_total_add(draft->reader->total, *list + first, *count - first);
}

static int take_by(struct draft *draft, const char *text)
{
	return take_tool(draft, text, &draft->rule->by, &draft->rule->n_by);
}

static int take_under(struct draft *draft, const char *text)
{
	return take_tool(draft, text, &draft->rule->under, &draft->rule->n_under);
}

static int take_limit(struct draft *draft, const char *text)
{
	int err = rate_parse(text, draft->rule);

	return err < 0 ? err : request_limit_validate(draft->rule);
}

static const struct {
	take_value *take;
	u32 rights; /* the operations that it fits */
	bool is_list;
} meanings[KEY_COUNT] = {
	[KEY_ALLOW] = { take_operation, ~0U, true },
	[KEY_DENY] = { take_operation, ~0U, true },
	[KEY_KILL] = { take_operation, ~0U, true },
	[KEY_ASK] = { take_operation, ~0U, true },
	[KEY_AFTER] = { take_operation, ~0U, true },
	[KEY_NAME] = { take_name, ~0U, false },
	[KEY_BECAUSE] = { take_because, ~0U, false },
	[KEY_PATH] = { take_target, PATH_RIGHTS, true },
	[KEY_PROGRAM] = { take_target, PROGRAM_RIGHTS, true },
	[KEY_ARGS] = { take_argument, PROGRAM_RIGHTS, true },
	[KEY_HOST] = { take_target, HOST_RIGHTS, true },
	[KEY_PORT] = { take_port, HOST_RIGHTS, true },
	[KEY_LIST] = { take_list, 1 << RIGHT_CONNECT, true },
	[KEY_SOCKET] = { take_socket, NETWORK_RIGHTS, true },
	[KEY_METHOD] = { take_method, 1 << RIGHT_REQUEST, true },
	[KEY_URL] = { take_url, 1 << RIGHT_REQUEST, true },
	[KEY_AWS] = { take_action, 1 << RIGHT_REQUEST, true },
	[KEY_PARAMS] = { NULL, 1 << RIGHT_REQUEST, false }, /* a mapping */
	[KEY_STATEMENT] = { take_statement, 1 << RIGHT_QUERY, true },
	[KEY_TABLE] = { take_table, 1 << RIGHT_QUERY, true },
	[KEY_EXCEPT] = { take_exception, ~0U, true },
	[KEY_TYPE] = { take_type, PATH_RIGHTS, false },
	[KEY_LABEL] = { take_label, ~0U, false },
	[KEY_CARRY] = { take_carry, ~0U, false },
	[KEY_WHEN] = { take_when, ~0U, true },
	[KEY_UNLESS] = { take_unless, ~0U, true },
	[KEY_BY] = { take_by, ~0U, true },
	[KEY_UNDER] = { take_under, ~0U, true },
	[KEY_LIMIT] = { take_limit, ~0U, false },
};

static int check_fit(enum key key, u32 rights)
{
	u32 unfit = rights & ~meanings[key].rights;
	_cleanup_(buffer_free) struct buffer fitting = { 0 };
	int right;

	if (key == KEY_EXCEPT && !rights_share_targets(rights))
		return fail(-EINVAL, "'except' needs operations with one kind of target; split "
				     "the rule");
	if (!unfit)
		return 0;
	right = __builtin_ctz(unfit);
	for (enum key other = KEY_PATH; other < KEY_LABEL; other++)
		if (meanings[other].rights >> right & 1)
			buffer_printf(&fitting, "%s%s", fitting.size ? ", " : "", key_words[other]);
	return fail(-EINVAL, "'%s' does not fit the operation '%s', which takes: %s",
		    key_words[key], operation_word((enum right)right), fitting.bytes);
}

static int read_key(struct draft *draft, enum key key, struct entry entry)
{
	const struct document *document = draft->reader->document;
	size_t count = meanings[key].is_list ? document_count(entry.value) : 1;
	int err = check_fit(key, draft->rule->rights);

	if (err < 0)
		return document_blame(document, entry.key, err);
	if (key == KEY_PARAMS)
		return params_read(document, entry.value, draft->reader->total, draft->rule);
	if (!count)
		return document_fail(document, entry.value, "the list is empty");
	for (size_t i = 0; i < count; i++) {
		node_t *item = meanings[key].is_list ? document_item(document, entry.value, i)
						     : entry.value;
		const char *text;

		err = document_text(document, item, &text);
		if (err < 0)
			return err;
		err = meanings[key].take(draft, text);
		if (err < 0)
			return document_blame(document, item, err);
	}
	return 0;
}

static void rule_free(Rule *rule)
{
	reins__internal__rule__free_unpacked(rule, NULL);
}
DEFINE_CLEANUP(Rule *, rule_free)

static int read_keys(const struct rule_reader *reader, node_t *node, enum key kind,
		     const struct entry *entries, Rule **out)
{
	static const enum verdict verdicts[] = { VERDICT_ALLOW, VERDICT_DENY, VERDICT_KILL,
						 VERDICT_ASK, VERDICT_ALLOW };
	_cleanup_(rule_freep) Rule *rule = xcalloc(1, sizeof(*rule));
	struct draft draft = { reader, rule, kind == KEY_ALLOW };

	reins__internal__rule__init(rule);
	rule->verdict = verdicts[kind];
	rule->source = xasprintf("%s:%zu", reader->document->name, node->start_mark.line + 1);
	/* The operations come first, and the other keys depend on them. */
	for (enum key key = kind; key < KEY_COUNT; key++) {
		int err = entries[key].key ? read_key(&draft, key, entries[key]) : 0;

		if (err < 0)
			return err;
	}
	if (conditions_add(reader->conditions, rule) < 0)
		return document_blame(reader->document, node, -E2BIG);
	excesses_catch(reader->excesses, rule);
	if (rule->limit)
		excesses_open(reader->excesses, rule,
			      document_place(reader->document, entries[KEY_LIMIT].key));
	if (rule->rights & RELAYED_RIGHTS)
		rule->column = (u32)node->start_mark.column + 1;
	if (!entries[KEY_NAME].key)
		rule->name = xstrdup(rule->source);
	*out = take_ptr(&rule);
	return 0;
}

int rule_read(const struct rule_reader *reader, node_t *node, Rule **rule, node_t **included)
{
	struct entry entries[KEY_COUNT] = { 0 };
	int kind = rule_keys_read(reader->document, node, entries);

	if (kind < 0)
		return kind;
	if (kind != KEY_INCLUDE)
		return read_keys(reader, node, (enum key)kind, entries, rule);
	*included = entries[KEY_INCLUDE].value;
	return 0;
}
