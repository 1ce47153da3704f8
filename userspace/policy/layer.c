/* From a policy's files to one layer. */
#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "policy/approver.h"
#include "policy/credential_reader.h"
#include "policy/lint.h"
#include "policy/packs.h"
#include "policy/pattern.h"
#include "policy/query_rule.h"
#include "policy/resolve.h"
#include "policy/rule_reader.h"

enum {
	MAX_INCLUDE_DEPTH = 32,
	MAX_INCLUDES = 4096,
	MAX_LISTS = 1024,
};

enum top_key {
	TOP_VERSION,
	TOP_MODE,
	TOP_RULES,
	TOP_ASK_TIMEOUT,
	TOP_APPROVER,
	TOP_CREDENTIALS,
	TOP_COUNT,
};

static const char *const top_words[] = { "version",	"mode",	    "rules",
					 "ask_timeout", "approver", "credentials" };
static const struct vocabulary top_keys = { "key", top_words, ARRAY_SIZE(top_words), TOP_COUNT };
static const char *const mode_words[] = { [false] = "enforce", [true] = "audit" };
static const struct vocabulary modes = { "mode", mode_words, 2, 2 };

/* A file or pack that is being read. */
struct source {
	char *shown;	/* as the user wrote it */
	char *identity; /* a file's absolute path, or a pack's name */
	struct document document;
	node_t *rules;
	size_t next_rule;
	node_t *includes; /* the value of the latest `include` */
	size_t next_include;
};

struct loader {
	const struct policy_context *context;
	struct warnings *warnings;
	Layer *layer;
	struct pattern_total total;
	struct conditions conditions;
	struct excesses excesses;
	size_t includes, lists;
	struct strings named_files;		/* by commands and by `ca` */
	struct source stack[MAX_INCLUDE_DEPTH]; /* each includes the next */
	size_t depth;
};

static void source_free(struct source *source)
{
	free(source->shown);
	free(source->identity);
	document_free(&source->document);
	*source = (struct source){ 0 };
}

static void loader_free(struct loader *loader)
{
	while (loader->depth)
		source_free(&loader->stack[--loader->depth]);
	strings_free(&loader->named_files);
	excesses_free(&loader->excesses);
	layer_free(loader->layer);
}

static char *beside(const char *file, const char *name)
{
	const char *slash = strrchr(file, '/');

	if (*name == '/' || !slash)
		return xstrdup(name);
	return xasprintf("%.*s/%s", (int)(slash - file), file,
			 starts_with(name, "./") ? name + 2 : name);
}

static char *path_of(const struct loader *loader, const char *name)
{
	_cleanup_(freep) char *here = NULL;

	if (starts_with(name, "~/"))
		return xasprintf("%s%s", loader->context->home, name + 1);
	if (loader->depth)
		return beside(loader->stack[loader->depth - 1].identity, name);
	here = *name == '/' ? NULL : realpath(".", NULL);
	return here ? xasprintf("%s/%s", here, name) : xstrdup(name);
}

/* Those of /proc and /dev, as in /dev/stdin, lead to what the caller has open. */
static bool note_link(const struct link *link, void *data)
{
	Layer *layer = data;

	if (path_beneath(link->path, "/proc"))
		return false;
	if (!path_beneath(link->path, "/dev") || path_beneath(link->path, "/dev/shm"))
		if (!strings_contain(layer->links, layer->n_links, link->path))
			array_push(layer->links, layer->n_links, xstrdup(link->path));
	return true;
}

static int locate_file(const struct loader *loader, const char *name, char **identity, char **shown)
{
	const struct source *parent = loader->depth ? &loader->stack[loader->depth - 1] : NULL;
	_cleanup_(freep) char *path = path_of(loader, name), *resolved = NULL;

	*shown = parent && *name != '~' ? beside(parent->shown, name) : xstrdup(name);
	if (access(path, F_OK) < 0)
		return fail_errno("cannot read %s", *shown);
	(void)path_resolve("/", path, note_link, loader->layer, &resolved);
	/* A pipe, as from `-p <(...)`, has no real path. */
	*identity = realpath(path, NULL);
	if (!*identity)
		*identity = take_ptr(&path);
	return 0;
}

/* A pack's name never means a file, so that no file in the workspace can pose as one. */
static int locate(const struct loader *loader, const char *name, struct source *source)
{
	int err;

	if (pack_find(name)) {
		source->shown = xstrdup(name);
		source->identity = xstrdup(name);
		return 0;
	}
	err = locate_file(loader, name, &source->identity, &source->shown);
	if (err == -ENOENT && !strpbrk(name, "./"))
		(void)vocabulary_find(&pack_names, name);
	return err;
}

static int find_list(void *data, const char *name, char **path, char **shown)
{
	struct loader *loader = data;
	Layer *layer = loader->layer;
	int err = locate_file(loader, name, path, shown);

	if (err < 0)
		return err;
	if (++loader->lists > MAX_LISTS)
		return fail(-E2BIG, "more than %d lists; join some", MAX_LISTS);
	if (!strings_contain(layer->files, layer->n_files, *path))
		array_push(layer->files, layer->n_files, xstrdup(*path));
	return 0;
}

static int read_mode(struct loader *loader, const struct source *source, node_t *node)
{
	int audit = document_word(&source->document, node, &modes);

	if (audit < 0)
		return audit;
	if (source == loader->stack)
		loader->layer->audit = audit;
	else if (audit != loader->layer->audit)
		warnings_add(loader->warnings,
			     "%s:%zu: 'mode' has no effect in an included file; its rules take the "
			     "layer's mode, '%s'",
			     source->shown, node->start_mark.line + 1, mode_words[!audit]);
	return 0;
}

static struct command_reader reader_of(struct loader *loader, struct source *source)
{
	return (struct command_reader){
		&source->document,     source->identity,
		loader->context->home, loader->warnings,
		&loader->named_files,  loader->context->owner_home ?: loader->context->home
	};
}

static int read_asking(struct loader *loader, struct source *source, const struct entry *entries)
{
	node_t *timeout = entries[TOP_ASK_TIMEOUT].value, *approver = entries[TOP_APPROVER].value;
	struct command_reader reader = reader_of(loader, source);
	int err = 0;

	for (enum top_key key = TOP_ASK_TIMEOUT; key <= TOP_APPROVER; key++)
		if (entries[key].key && source != loader->stack)
			warnings_add(
				loader->warnings,
				"%s:%zu: '%s' has no effect in an included file; move it to %s",
				source->shown, entries[key].key->start_mark.line + 1,
				top_words[key], loader->stack->shown);
	if (source != loader->stack)
		return 0;
	if (timeout)
		err = patience_read(&source->document, timeout, &loader->layer->ask_timeout);
	return err < 0 || !approver ? err
				    : approver_read(&reader, approver, &loader->layer->approver);
}

/* They come last, since a file that the layer has already is not included again. */
static void note_named_files(struct loader *loader)
{
	Layer *layer = loader->layer;

	for (size_t i = 0; i < loader->named_files.count; i++) {
		char *path;

		if (path_resolve("/", loader->named_files.list[i], note_link, layer, &path) == 0)
			array_push(layer->files, layer->n_files, path);
	}
}

static int read_top(struct loader *loader, struct source *source)
{
	struct document *document = &source->document;
	struct command_reader reader = reader_of(loader, source);
	struct entry entries[TOP_COUNT] = { 0 };
	node_t *rules;
	int err = 0;

	if (document->root)
		err = document_mapping(document, document->root, &top_keys, entries);
	if (err < 0)
		return err;
	if (!entries[TOP_VERSION].key)
		return document_fail(document, document->root, "a policy needs 'version: 1'");
	err = document_version(document, entries[TOP_VERSION].value);
	if (!err && entries[TOP_MODE].key)
		err = read_mode(loader, source, entries[TOP_MODE].value);
	if (!err)
		err = read_asking(loader, source, entries);
	if (!err && entries[TOP_CREDENTIALS].key)
		err = credentials_read(&reader, entries[TOP_CREDENTIALS].value, &loader->total,
				       loader->layer);
	rules = entries[TOP_RULES].value;
	if (err < 0 || !rules || document_is_null(rules))
		return err;
	if (rules->type != YAML_SEQUENCE_NODE)
		return document_fail(document, rules,
				     "'rules' is a list; start each rule with '-'");
	source->rules = rules;
	return 0;
}

/* Returns whether it is new to the layer: a second copy of its rules could never match. */
static int note_source(struct loader *loader, const char *identity)
{
	Layer *layer = loader->layer;
	bool is_pack = pack_find(identity);
	char ***list = is_pack ? &layer->packs : &layer->files;
	size_t *count = is_pack ? &layer->n_packs : &layer->n_files;

	for (size_t i = 0; i < loader->depth; i++)
		if (strcmp(loader->stack[i].identity, identity) == 0)
			return fail(-ELOOP, "the includes form a cycle: %s includes itself",
				    loader->stack[i].shown);
	if (loader->depth == MAX_INCLUDE_DEPTH || ++loader->includes > MAX_INCLUDES)
		return fail(-E2BIG, "more than %d includes, or %d within each other", MAX_INCLUDES,
			    MAX_INCLUDE_DEPTH);
	if (strings_contain(*list, *count, identity))
		return false;
	array_push(*list, *count, xstrdup(identity));
	return true;
}

/* Starts on a file or pack. `node` is where the latest one names it, if there is one. */
static int enter(struct loader *loader, const char *name, node_t *node)
{
	_cleanup_(source_free) struct source source = { 0 };
	_cleanup_(buffer_free) struct buffer content = { 0 };
	const struct tree *pack = pack_tree(name);
	int err = locate(loader, name, &source);

	if (!err)
		err = note_source(loader, source.identity);
	if (!err)
		return 0;
	if (err > 0 && !pack)
		err = file_read(source.identity, MAX_DOCUMENT_SIZE, &content);
	if (err < 0)
		return node ? document_blame(&loader->stack[loader->depth - 1].document, node, err)
			    : err;
	if (pack)
		document_from_tree(&source.document, source.shown, pack);
	else
		err = document_parse(&source.document, source.shown, buffer_text(&content));
	if (err < 0)
		return err;
	loader->stack[loader->depth] = source;
	source = (struct source){ 0 };
	return read_top(loader, &loader->stack[loader->depth++]);
}

static int read_include(struct loader *loader, struct source *source)
{
	node_t *node = document_item(&source->document, source->includes, source->next_include++);
	const char *name;
	int err = document_text(&source->document, node, &name);

	return err < 0 ? err : enter(loader, name, node);
}

static int read_rule(struct loader *loader, struct source *source)
{
	struct rule_reader reader = {
		&source->document, loader->context, &loader->total, &loader->conditions,
		&loader->excesses, find_list,	    loader
	};
	node_t *node = document_item(&source->document, source->rules, source->next_rule++);
	Layer *layer = loader->layer;
	Rule *rule = NULL;
	int err;

	source->includes = NULL;
	source->next_include = 0;
	err = rule_read(&reader, node, &rule, &source->includes);
	if (source->includes && !document_count(source->includes))
		return document_fail(&source->document, source->includes, "the list is empty");
	if (!rule)
		return err;
	array_push(layer->rules, layer->n_rules, rule);
	if (layer->n_rules > MAX_RULES)
		return document_fail(&source->document, node, "more than %d rules", MAX_RULES);
	return 0;
}

static int read_next(struct loader *loader)
{
	struct source *source = &loader->stack[loader->depth - 1];

	if (source->includes && source->next_include < document_count(source->includes))
		return read_include(loader, source);
	if (source->rules && source->next_rule < document_count(source->rules))
		return read_rule(loader, source);
	source_free(source);
	loader->depth--;
	return 0;
}

/* They then apply wherever they stand, though the first rule that decides ends the search. */
static void put_labels_first(Layer *layer)
{
	_cleanup_(freep) Rule **others = xcalloc(layer->n_rules + 1, sizeof(Rule *));
	size_t labels = 0, count = 0;

	for (size_t i = 0; i < layer->n_rules; i++)
		*(rule_sets_label(layer->rules[i]) ? &layer->rules[labels++] : &others[count++]) =
			layer->rules[i];
	for (size_t i = 0; i < count; i++)
		layer->rules[labels + i] = others[i];
}

int layer_load(const char *policy, const struct policy_context *context, Layer **out,
	       struct warnings *warnings)
{
	_cleanup_(sightings_free) struct sightings sightings = { 0 };
	struct policy_context with_sightings = *context;
	_cleanup_(loader_free) struct loader loader = {
		.context = &with_sightings,
		.warnings = warnings,
		.layer = xcalloc(1, sizeof(Layer)),
	};
	int err;

	with_sightings.sightings = &sightings;
	reins__internal__layer__init(loader.layer);
	if (!*policy)
		return fail(-EINVAL, "the policy's name is empty");
	err = enter(&loader, policy, NULL);
	if (err < 0)
		return err;
	loader.layer->source = xstrdup(loader.stack[0].identity);
	while (!err && loader.depth)
		err = read_next(&loader);
	if (!err)
		err = excesses_check(&loader.excesses);
	if (err < 0)
		return err;
	note_named_files(&loader);
	layer_close_postgres_sockets(loader.layer);
	put_labels_first(loader.layer);
	if (warnings)
		lint_for_launch(loader.layer, warnings);
	*out = take_ptr(&loader.layer);
	return 0;
}

void layer_free(Layer *layer)
{
	if (layer)
		reins__internal__layer__free_unpacked(layer, NULL);
}

bool layer_includes_pack(const Layer *layer, const char *pack)
{
	return strings_contain(layer->packs, layer->n_packs, pack);
}

void layer_visit_named_files(const Layer *layer, void (*visit)(const char *path, void *data),
			     void *data)
{
	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];

		if (rule_permits(rule) || rule_is_for_hosts(rule))
			continue;
		for (size_t j = 0; j < rule->n_targets; j++) {
			_cleanup_(buffer_free) struct buffer path = { 0 };

			if (!*pattern_literal_part(rule->targets[j], &path) && path.bytes[0] == '/')
				visit(path.bytes, data);
		}
	}
}
