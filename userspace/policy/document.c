#include "policy/document.h"

#include <stdint.h>

#include "base/buffer.h"
#include "policy/nearest.h"
#include "policy/pasted.h"

/* libyaml's time grows with the square of the first two. */
enum {
	MAX_DEPTH = 32,
	MAX_ANCHORS = 4096,
	MAX_NODES = 1 << 20,
	MAX_MERGED = 1 << 20,
};

static const char quote_advice[] = "put a value in quotes if it starts with one of * { [ ! & @ % :";

static int blame_mark(const char *name, yaml_mark_t mark, int error)
{
	return fail(error, "%s:%zu:%zu: %s", name, mark.line + 1, mark.column + 1, failure());
}

int document_blame(const struct document *document, node_t *node, int error)
{
	return blame_mark(document->name, node ? node->start_mark : (yaml_mark_t){ 0 }, error);
}

char *document_place(const struct document *document, node_t *node)
{
	return xasprintf("%s:%zu:%zu", document->name, node->start_mark.line + 1,
			 node->start_mark.column + 1);
}

static yaml_mark_t mark_at(struct text content, size_t offset)
{
	yaml_mark_t mark = { 0 };

	for (size_t i = 0; i < offset && i < content.size; i++) {
		if (content.bytes[i] == '\n')
			mark = (yaml_mark_t){ .line = mark.line + 1 };
		else if ((content.bytes[i] & 0xc0) != 0x80)
			mark.column++;
	}
	return mark;
}

static int syntax_error(const char *name, const yaml_parser_t *parser, struct text content)
{
	const char *problem = parser->problem ? parser->problem : "out of memory";
	const char *context = parser->context ? parser->context : "";
	const char *pasted = pasted_cause(content, parser->problem_mark.line);

	if (parser->error == YAML_READER_ERROR) {
		failure_set("%s; save the file as UTF-8 text", problem);
		return blame_mark(name, mark_at(content, parser->problem_offset), -EINVAL);
	}
	if (strstr(problem, "Unicode character escape")) {
		failure_set("%s", problem);
		return blame_mark(name, parser->problem_mark, -EILSEQ);
	}
	if (pasted)
		failure_set("%s; %s", problem, pasted);
	else if (strstr(problem, "cannot start any token"))
		failure_set("%s; indent with spaces, not tabs, and %s", problem, quote_advice);
	else if (strstr(problem, "alias") || strstr(context, "alias") || strstr(context, "node"))
		failure_set("%s%s%s; %s", problem, *context ? " " : "", context, quote_advice);
	else if (*context)
		failure_set("%s %s that starts on line %zu", problem, context,
			    parser->context_mark.line + 1);
	else
		failure_set("%s", problem);
	return blame_mark(name, parser->problem_mark, -EINVAL);
}

struct census {
	size_t depth, anchors, nodes, documents;
};

static int count_node(struct census *census, const yaml_char_t *anchor, const yaml_char_t *tag)
{
	if (tag && !starts_with((const char *)tag, "tag:yaml.org,2002:"))
		return fail(-EINVAL, "unknown tag '%s'; %s", tag, quote_advice);
	if (census->documents > 1)
		return fail(-EINVAL, "a second YAML document would be ignored; remove the '---'");
	if (census->depth > MAX_DEPTH)
		return fail(-E2BIG, "nested more than %d levels deep", MAX_DEPTH);
	if (anchor && ++census->anchors > MAX_ANCHORS)
		return fail(-E2BIG, "more than %d anchors", MAX_ANCHORS);
	if (++census->nodes > MAX_NODES)
		return fail(-E2BIG, "more than %d values", MAX_NODES);
	return 0;
}

static int count_event(struct census *census, const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_DOCUMENT_START_EVENT:
		census->documents++;
		return 0;
	case YAML_SEQUENCE_START_EVENT:
		census->depth++;
		return count_node(census, event->data.sequence_start.anchor,
				  event->data.sequence_start.tag);
	case YAML_MAPPING_START_EVENT:
		census->depth++;
		return count_node(census, event->data.mapping_start.anchor,
				  event->data.mapping_start.tag);
	case YAML_SEQUENCE_END_EVENT:
	case YAML_MAPPING_END_EVENT:
		census->depth--;
		return 0;
	case YAML_ALIAS_EVENT:
		return count_node(census, NULL, NULL);
	case YAML_SCALAR_EVENT:
		/* A final `---` starts a document of one empty value, which loses nothing. */
		if (!census->depth && !event->data.scalar.length)
			return 0;
		return count_node(census, event->data.scalar.anchor, event->data.scalar.tag);
	default:
		return 0;
	}
}

static void parser_start(yaml_parser_t *parser, struct text content)
{
	if (!yaml_parser_initialize(parser))
		abort();
	yaml_parser_set_input_string(
		parser, (const yaml_char_t *)(content.size ? content.bytes : ""), content.size);
}

/* Refuses what the loader would choke on, or drop without a word. */
static int survey(const char *name, struct text content)
{
	_cleanup_(yaml_parser_delete) yaml_parser_t parser;
	struct census census = { 0 };

	parser_start(&parser, content);
	for (;;) {
		_cleanup_(yaml_event_delete) yaml_event_t event = { 0 };
		int err;

		if (!yaml_parser_parse(&parser, &event))
			return syntax_error(name, &parser, content);
		if (event.type == YAML_STREAM_END_EVENT)
			return 0;
		err = count_event(&census, &event);
		if (err < 0)
			return blame_mark(name, event.start_mark, err);
	}
}

int document_parse(struct document *document, const char *name, struct text content)
{
	_cleanup_(buffer_free) struct buffer joined = { 0 };
	_cleanup_(yaml_parser_delete) yaml_parser_t parser;
	int err = survey(name, content);

	if (err == -EILSEQ) {
		join_surrogates(content, &joined);
		content = buffer_text(&joined);
		err = survey(name, content);
	}
	parser_start(&parser, content);
	*document = (struct document){ .name = name };
	if (err < 0)
		return err;
	if (!yaml_parser_load(&parser, &document->yaml))
		return syntax_error(name, &parser, content);
	document->root = yaml_document_get_root_node(&document->yaml);
	if (document->root && document_is_null(document->root))
		document->root = NULL;
	return 0;
}

void document_from_tree(struct document *document, const char *name, const struct tree *tree)
{
	yaml_node_t *nodes = xcalloc(tree->node_count, sizeof(*nodes));
	yaml_char_t *scalar = (yaml_char_t *)tree->scalars;
	int *head = (int *)tree->numbers;

	for (yaml_node_t *node = nodes; node < nodes + tree->node_count; node++) {
		int *first = head + 4, *end = first + head[3];

		node->type = (yaml_node_type_t)head[0];
		node->start_mark = (yaml_mark_t){ .line = head[1], .column = head[2] };
		if (node->type == YAML_SCALAR_NODE) {
			node->data.scalar.value = scalar;
			node->data.scalar.length = first[0];
			node->data.scalar.style = (yaml_scalar_style_t)first[1];
			scalar += first[0] + 1;
		} else if (node->type == YAML_SEQUENCE_NODE) {
			node->data.sequence.items.start = first;
			node->data.sequence.items.top = end;
		} else {
			node->data.mapping.pairs.start = (yaml_node_pair_t *)first;
			node->data.mapping.pairs.top = (yaml_node_pair_t *)end;
		}
		head = end;
	}
	*document = (struct document){
		.name = name,
		.root = nodes,
		.yaml.nodes = { .start = nodes, .top = nodes + tree->node_count },
		.is_from_tree = true,
	};
}

void document_free(struct document *document)
{
	if (document->is_from_tree)
		free(take_ptr(&document->yaml.nodes.start));
	else
		yaml_document_delete(&document->yaml);
}

static node_t *node_at(const struct document *document, int index)
{
	return document->yaml.nodes.start + index - 1;
}

static bool is_plain(node_t *node, const char *text)
{
	return node->type == YAML_SCALAR_NODE &&
	       node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	       strcasecmp((const char *)node->data.scalar.value, text) == 0;
}

/* `~` is null to YAML, but the home folder to whoever writes a policy. */
bool document_is_null(node_t *node)
{
	return is_plain(node, "") || is_plain(node, "null");
}

size_t document_count(node_t *node)
{
	if (node->type != YAML_SEQUENCE_NODE)
		return 1;
	return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
}

node_t *document_item(const struct document *document, node_t *node, size_t index)
{
	if (node->type != YAML_SEQUENCE_NODE)
		return node;
	return node_at(document, node->data.sequence.items.start[index]);
}

struct entry document_pair(const struct document *document, node_t *mapping, size_t index)
{
	const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start + index;

	if (pair >= mapping->data.mapping.pairs.top)
		return (struct entry){ 0 };
	return (struct entry){ node_at(document, pair->key), node_at(document, pair->value) };
}

int document_text(const struct document *document, node_t *node, const char **out)
{
	if (node->type != YAML_SCALAR_NODE)
		return document_fail(document, node, "expected a single value, not a %s; %s",
				     node->type == YAML_MAPPING_NODE ? "mapping" : "list",
				     quote_advice);
	if (!node->data.scalar.length || document_is_null(node))
		return document_fail(document, node, "the value is empty");
	if (memchr(node->data.scalar.value, 0, node->data.scalar.length))
		return document_fail(document, node, "the value holds a NUL byte");
	*out = (const char *)node->data.scalar.value;
	return 0;
}

int vocabulary_find(const struct vocabulary *vocabulary, const char *word)
{
	_cleanup_(buffer_free) struct buffer choices = { 0 };
	const char *nearest;

	for (size_t i = 0; i < vocabulary->count; i++) {
		if (strcmp(word, vocabulary->words[i]) != 0)
			continue;
		if (i < vocabulary->supported)
			return (int)i;
		return fail(-EOPNOTSUPP, "this version of reins cannot enforce the %s '%s'",
			    vocabulary->noun, word);
	}
	nearest = nearest_word(word, vocabulary->words, vocabulary->count);
	if (nearest)
		return fail(-EINVAL, "unknown %s '%.64s'; did you mean '%s'?", vocabulary->noun,
			    word, nearest);
	for (size_t i = 0; i < vocabulary->supported; i++)
		buffer_printf(&choices, "%s%s", i ? ", " : "", vocabulary->words[i]);
	return fail(-EINVAL, "unknown %s '%.64s'; expected one of: %s", vocabulary->noun, word,
		    choices.bytes);
}

int document_word(const struct document *document, node_t *node, const struct vocabulary *words)
{
	_cleanup_(freep) char *start = NULL;
	const char *word;
	int index = document_text(document, node, &word);

	if (index < 0)
		return index;
	if (document->may_hold_secrets && strpbrk(word, " :="))
		start = xasprintf("%.*s ...", (int)strcspn(word, " :="), word);
	index = vocabulary_find(words, start ?: word);
	return index < 0 ? document_blame(document, node, index) : index;
}

int document_version(const struct document *document, node_t *node)
{
	const char *version;
	int err = document_text(document, node, &version);

	if (!err && strcmp(version, "1") != 0)
		return document_fail(document, node,
				     "unknown version '%.64s'; this reins reads 'version: 1'",
				     version);
	return err;
}

/* Fills the entries that are still free, and finds the value of `<<`. */
static int read_pairs(const struct document *document, node_t *node, const struct vocabulary *keys,
		      struct entry *entries, node_t **merge)
{
	uint64_t seen = 0;

	if (node->type != YAML_MAPPING_NODE)
		return document_fail(document, node, "expected 'key: value' pairs");
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		struct entry entry = { node_at(document, pair->key),
				       node_at(document, pair->value) };
		int index;

		if (is_plain(entry.key, "<<")) {
			if (*merge)
				return document_fail(document, entry.key,
						     "repeated key '<<'; write '<<: [*a, *b]'");
			*merge = entry.value;
			continue;
		}
		index = document_word(document, entry.key, keys);
		if (index < 0)
			return index;
		if (seen >> index & 1)
			return document_fail(document, entry.key, "repeated key '%s'",
					     keys->words[index]);
		seen |= 1ULL << index;
		if (!entries[index].key)
			entries[index] = entry;
	}
	return 0;
}

int document_mapping(struct document *document, node_t *node, const struct vocabulary *keys,
		     struct entry *entries)
{
	/* Depth first, since the first mapping that has a key gives its value. */
	struct {
		node_t *mappings;
		size_t next;
	} stack[MAX_DEPTH];
	size_t depth = 0;

	for (node_t *mapping = node;;) {
		node_t *merge = NULL;
		int err = read_pairs(document, mapping, keys, entries, &merge);

		if (err < 0)
			return err;
		if (merge) {
			document->merged += document_count(merge);
			if (depth == MAX_DEPTH || document->merged > MAX_MERGED)
				return document_fail(document, node,
						     "'<<' merges itself, or too many mappings");
			stack[depth].mappings = merge;
			stack[depth++].next = 0;
		}
		while (depth && stack[depth - 1].next == document_count(stack[depth - 1].mappings))
			depth--;
		if (!depth)
			return 0;
		mapping =
			document_item(document, stack[depth - 1].mappings, stack[depth - 1].next++);
	}
}
