#include "policy/request_reader.h"

#include "policy/fields.h"
#include "policy/spelling.h"

int method_read(const char *text, struct pattern_total *total, Rule *rule)
{
	char *method = method_in_upper_case(text_of(text));
	int err = method_validate(method);

	array_push(rule->methods, rule->n_methods, method);
	return err < 0 ? err : pattern_total_add(total, &method, 1);
}

int url_read(const char *text, struct pattern_total *total, char ***list, size_t *count)
{
	struct strings patterns = { *list, *count };
	size_t first = *count;
	int err = pattern_expand(text, &patterns);

	*list = patterns.list;
	*count = patterns.count;
	return err < 0 ? err : urls_validate(*list + first, *count - first, total);
}

/* YAML's False and 1.50 also stand for JSON's false and 1.5. */
static void add_json_spelling(const char *pattern, struct strings *patterns)
{
	_cleanup_(buffer_free) struct buffer spelling = { 0 };
	struct text text = text_of(pattern);

	if (text_is_word(text, "true") || text_is_word(text, "false"))
		letters_fold(text, &spelling);
	else if (!number_respell(pattern, &spelling))
		return;
	if (!text_equal(text, buffer_text(&spelling)))
		strings_take(patterns, take_ptr(&spelling.bytes));
}

static int read_value(const struct document *document, node_t *node, struct strings *patterns)
{
	const char *text = "";
	bool is_quoted_nothing = node->type == YAML_SCALAR_NODE && !node->data.scalar.length &&
				 !document_is_null(node);
	int err = is_quoted_nothing ? 0 : document_text(document, node, &text);

	if (err < 0)
		return err;
	err = pattern_expand(text, patterns);
	add_json_spelling(text, patterns);
	if (!err && patterns->count > MAX_ALTERNATIVES)
		err = fail(-E2BIG, "a field takes at most %d patterns", MAX_ALTERNATIVES);
	return err < 0 ? document_blame(document, node, err) : 0;
}

static int read_name(const struct document *document, node_t *node, const Rule *rule,
		     const char **out)
{
	int err = document_text(document, node, out);

	if (err < 0)
		return err;
	if (strcmp(*out, "<<") == 0)
		return document_fail(document, node, "'params' takes no '<<'; name each field");
	if (rule->n_params == MAX_RULE_PARAMS)
		return document_fail(document, node, "a rule takes at most %d fields",
				     MAX_RULE_PARAMS);
	for (size_t i = 0; i < rule->n_params; i++)
		if (strcmp(rule->params[i]->name, *out) == 0)
			return document_fail(
				document, node,
				"repeated key '%.64s'; for several values, write a list", *out);
	return 0;
}

static int read_param(const struct document *document, struct entry entry,
		      struct pattern_total *total, Rule *rule)
{
	_cleanup_(strings_free) struct strings patterns = { 0 };
	const char *name;
	Param *param;
	int err = read_name(document, entry.key, rule, &name);

	if (!err && entry.value->type == YAML_MAPPING_NODE)
		return document_fail(document, entry.value,
				     "name a nested field with dots, as in '%.64s.name', and put a "
				     "pattern in quotes if it starts with '{'",
				     name);
	for (size_t i = 0; !err && i < document_count(entry.value); i++)
		err = read_value(document, document_item(document, entry.value, i), &patterns);
	if (err < 0)
		return err;
	param = xcalloc(1, sizeof(*param));
	reins__internal__rule__param__init(param);
	param->name = xstrdup(name);
	param->n_patterns = patterns.count;
	param->patterns = patterns.list;
	patterns = (struct strings){ 0 };
	array_push(rule->params, rule->n_params, param);
	err = param_validate(param, total);
	return err < 0 ? document_blame(document, entry.key, err) : 0;
}

int params_read(const struct document *document, node_t *node, struct pattern_total *total,
		Rule *rule)
{
	struct entry entry;
	int err = 0;

	if (node->type != YAML_MAPPING_NODE || !document_pair(document, node, 0).key)
		return document_fail(
			document, node,
			"'params' maps fields to patterns, as in {to: \"*@example.com\"}; "
			"all must match, so give each choice a rule");
	for (size_t i = 0; !err && (entry = document_pair(document, node, i)).key; i++)
		err = read_param(document, entry, total, rule);
	return err;
}
