#include "undo/elsewhere.h"

#include "base/table.h"
#include "journal/dictionary.h"
#include "journal/json.h"
#include "query/change.h"
#include "query/describe.h"
#include "query/describe_query.h"
#include "undo/lookup.h"

enum {
	/* An agent decides how much it does, but not how much memory that takes. */
	MAX_KEYS = 1 << 22,
	MAX_KEY_BYTES = 256 << 20,
	LINES_OF_A_KIND = 8,
	DNS_PORT = 53,
};

struct item {
	uint64_t count;
	struct fate fate;
	size_t deed; /* of a file: its number from 1, once it is listed */
};

struct items {
	struct dictionary keys;
	struct item *list; /* as many as keys */
};

struct gatherer {
	struct elsewhere result;
	struct items items[DEED_KIND_COUNT]; /* by path, or by action, a NUL and target */
	struct dictionary inspected;	   /* the servers whose requests or queries are recorded */
	struct dictionary folders, mounts; /* that have been looked up, and are left out */
	struct buffer key;
};

static struct gatherer *gatherer_of(struct elsewhere *elsewhere)
{
	return (struct gatherer *)elsewhere;
}

struct elsewhere *elsewhere_new(void)
{
	struct gatherer *gatherer = xcalloc(1, sizeof(*gatherer));

	return &gatherer->result;
}

static struct item *count_item(struct gatherer *gatherer, enum deed_kind kind, struct text key)
{
	struct items *items = &gatherer->items[kind];
	size_t count = items->keys.count;
	bool is_full = count >= MAX_KEYS || items->keys.bytes.size >= MAX_KEY_BYTES;
	uint32_t number =
		is_full ? dictionary_find(&items->keys, key) : dictionary_add(&items->keys, key);

	if (!number) {
		gatherer->result.unlisted++;
		return NULL;
	}
	if (number > count)
		array_push(items->list, count, (struct item){ 0 });
	items->list[number - 1].count++;
	return &items->list[number - 1];
}

static bool starts_with_any(struct text text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (text_starts_with(text, *prefixes))
			return true;
	return false;
}

static bool is_any(struct text text, const char *const *words)
{
	for (; *words; words++)
		if (text_equal(text, text_of(*words)))
			return true;
	return false;
}

/* The kernel names a file of O_TMPFILE by its inode, as in "#1234". */
static bool is_unnamed(struct text path)
{
	struct text name = last_name(path);

	for (size_t i = 1; i < name.size; i++)
		if (name.bytes[i] < '0' || name.bytes[i] > '9')
			return false;
	return name.size > 1 && name.bytes[0] == '#';
}

static bool keeps_nothing(struct text path)
{
	static const char *const devices[] = { "/dev/null", "/dev/full", "/dev/random",
					       "/dev/urandom", NULL };
	static const char *const places[] = { "/proc/self/", "/memfd:", "/dev/pts/", NULL };

	return !text_starts_with(path, "/") || is_any(path, devices) ||
	       starts_with_any(path, places) || is_unnamed(path);
}

static void add_file_changes(struct gatherer *gatherer, const struct event *event)
{
	struct file_change changes[2];
	size_t count = event_changes(event, changes);

	for (size_t i = 0; i < count; i++) {
		struct item *item = keeps_nothing(changes[i].path)
					    ? NULL
					    : count_item(gatherer, DEED_FILE, changes[i].path);

		if (item)
			fate_add(&item->fate, changes[i].change);
	}
}

static bool only_reads(const struct event *request)
{
	static const char *const methods[] = {
		"GET", "HEAD", "OPTIONS", "TRACE", "PROPFIND", NULL
	};
	static const char *const verbs[] = { "Get",	 "List",   "Describe", "Head",
					     "BatchGet", "Scan",   "Search",   "Query",
					     "Lookup",	 "Select", NULL };
	struct text action = request->aws, service;

	if (!text_next_part(&action, ':', &service))
		return is_any(request->method, methods);
	return starts_with_any(action, verbs);
}

static bool was_turned_down(const struct event *request)
{
	return request->status >= 400 && request->status < 500;
}

static void count_deed(struct gatherer *gatherer, enum deed_kind kind, struct text action,
		       void (*describe)(struct buffer *, const struct event *),
		       const struct event *event)
{
	gatherer->key.size = 0;
	buffer_printf(&gatherer->key, "%.*s", (int)action.size, action.size ? action.bytes : "");
	buffer_append(&gatherer->key, "", 1);
	describe(&gatherer->key, event);
	(void)count_item(gatherer, kind, buffer_text(&gatherer->key));
}

static void describe_peer(struct buffer *out, const struct event *event)
{
	struct event connection = *event;

	connection.op = REINS__V1__OP__OP_CONNECT;
	if (event_is_gateways(event))
		connection.protocol = REINS__V1__PROTOCOL__PROTOCOL_TCP;
	describe_endpoint(out, &connection, NULL);
}

void elsewhere_add(struct elsewhere *elsewhere, const struct event *event)
{
	static const char *const harmless[] = { "select", "other", NULL };
	struct gatherer *gatherer = gatherer_of(elsewhere);

	if (event_is_gateways(event) && gatherer->inspected.count < MAX_KEYS) {
		gatherer->key.size = 0;
		describe_peer(&gatherer->key, event);
		(void)dictionary_add(&gatherer->inspected, buffer_text(&gatherer->key));
	}
	if (!event_went_ahead(event))
		return;
	if (event->op == REINS__V1__OP__OP_REQUEST && !only_reads(event) && !was_turned_down(event))
		count_deed(gatherer, DEED_REQUEST, event->aws.size ? event->aws : event->method,
			   describe_server, event);
	else if (event->op == REINS__V1__OP__OP_QUERY && !is_any(event->statement, harmless))
		count_deed(gatherer, DEED_STATEMENT, statement_name(event), describe_database,
			   event);
	else if (event->op == REINS__V1__OP__OP_CONNECT && event_has_address(event) &&
		 event->port != DNS_PORT)
		count_deed(gatherer, DEED_CONNECTION, text_of("connect"), describe_peer, event);
	else
		add_file_changes(gatherer, event);
}

static void add_deed(struct elsewhere *elsewhere, enum deed_kind kind, struct text action,
		     struct text target, uint64_t count)
{
	array_push(elsewhere->deeds, elsewhere->count,
		   (struct deed){ kind, text_to_string(action), text_to_string(target), count });
}

/* Steps to the next folder down the path. `above` starts with no size. */
static bool next_ancestor(struct text path, struct text *above)
{
	const char *slash = memchr(path.bytes + above->size + 1, '/', path.size - above->size - 1);

	*above = (struct text){ path.bytes, slash ? (size_t)(slash - path.bytes) : 0 };
	return slash;
}

/* Returns 1 if the snapshots have the path: it is in their folders, and beneath no mount. */
static int is_covered(struct gatherer *gatherer, struct store *store, const Timeline *timeline,
		      struct text path)
{
	_cleanup_(freep) char *whole = text_to_string(path);

	if (!folders_contain(timeline, whole))
		return false;
	for (struct text above = { 0 }; next_ancestor(path, &above);) {
		size_t known = gatherer->folders.count;
		struct entry entry = { 0 };
		int err = 0;

		if (dictionary_add(&gatherer->folders, above) > known)
			err = lookup_path(store, timeline, timeline->n_snapshots - 1, above,
					  &entry);
		if (err < 0)
			return err;
		if (entry.kind == ENTRY_LEFT_OUT)
			(void)dictionary_add(&gatherer->mounts, above);
		if (dictionary_find(&gatherer->mounts, above))
			return false;
	}
	return true;
}

/* A new folder stands for all that is in it, and takes that along when it goes. */
static const struct item *find_new_folder(const struct items *files, struct text path)
{
	for (struct text above = { 0 }; next_ancestor(path, &above);) {
		uint32_t number = dictionary_find(&files->keys, above);

		if (number && files->list[number - 1].fate.is_new)
			return &files->list[number - 1];
	}
	return NULL;
}

static void list_file(struct gatherer *gatherer, struct item *file, struct text path)
{
	const struct item *folder = find_new_folder(&gatherer->items[DEED_FILE], path);

	if (folder && folder->fate.change == CHANGE_TEMPORARY)
		return;
	if (folder && folder->deed) {
		gatherer->result.deeds[folder->deed - 1].count++;
		return;
	}
	add_deed(&gatherer->result, DEED_FILE, text_of(change_name(file->fate.change)), path, 1);
	file->deed = gatherer->result.count;
}

static void list_pairs(struct gatherer *gatherer, enum deed_kind kind)
{
	const struct items *items = &gatherer->items[kind];

	for (uint32_t i = 0; i < items->keys.count; i++) {
		struct text target = dictionary_text(&items->keys, i + 1), action = { 0 };

		(void)text_next_part(&target, 0, &action);
		if (kind != DEED_CONNECTION || !dictionary_find(&gatherer->inspected, target))
			add_deed(&gatherer->result, kind, action, target, items->list[i].count);
	}
}

int elsewhere_finish(struct elsewhere *elsewhere, struct store *store, const Timeline *timeline)
{
	struct gatherer *gatherer = gatherer_of(elsewhere);
	struct items *files = &gatherer->items[DEED_FILE];

	for (uint32_t i = 0; i < files->keys.count; i++) {
		struct text path = dictionary_text(&files->keys, i + 1);
		int covered;

		if (files->list[i].fate.change == CHANGE_TEMPORARY)
			continue;
		covered = is_covered(gatherer, store, timeline, path);
		if (covered < 0)
			return covered;
		if (!covered)
			list_file(gatherer, &files->list[i], path);
	}
	for (enum deed_kind kind = DEED_REQUEST; kind < DEED_KIND_COUNT; kind++)
		list_pairs(gatherer, kind);
	return 0;
}

void elsewhere_free(struct elsewhere *elsewhere)
{
	struct gatherer *gatherer = gatherer_of(elsewhere);

	if (!elsewhere)
		return;
	for (size_t i = 0; i < elsewhere->count; i++) {
		free(elsewhere->deeds[i].action);
		free(elsewhere->deeds[i].target);
	}
	free(elsewhere->deeds);
	for (size_t kind = 0; kind < DEED_KIND_COUNT; kind++) {
		dictionary_free(&gatherer->items[kind].keys);
		free(gatherer->items[kind].list);
	}
	dictionary_free(&gatherer->inspected);
	dictionary_free(&gatherer->folders);
	dictionary_free(&gatherer->mounts);
	buffer_free(&gatherer->key);
	free(gatherer);
}

static const struct {
	const char *name, *heading;
} kinds[DEED_KIND_COUNT] = {
	[DEED_FILE] = { "file", "Files outside the snapshot" },
	[DEED_REQUEST] = { "request", "Requests" },
	[DEED_STATEMENT] = { "statement", "SQL statements" },
	[DEED_CONNECTION] = { "connection", "Connections whose content is not recorded" },
};

static void add_row(struct table *table, const struct deed *deed, const RunInfo *run)
{
	_cleanup_(buffer_free) struct buffer target = { 0 };

	describe_path(&target, text_of(deed->target), deed->kind == DEED_FILE ? run : NULL);
	if (deed->count > 1 && deed->kind == DEED_FILE)
		buffer_printf(&target, "  (and %s in it)", format_count(deed->count - 1).text);
	else if (deed->count > 1)
		buffer_printf(&target, "  (%s times)", format_count(deed->count).text);
	table_add(table, text_of(deed->action));
	table_add(table, buffer_text(&target));
}

static void print_kind(const struct elsewhere *elsewhere, enum deed_kind kind, const RunInfo *run,
		       FILE *out)
{
	static const struct column columns[2];
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = 4 };
	size_t count = 0;

	for (size_t i = 0; i < elsewhere->count; i++)
		if (elsewhere->deeds[i].kind == kind && count++ < LINES_OF_A_KIND)
			add_row(&table, &elsewhere->deeds[i], run);
	if (!count)
		return;
	(void)fprintf(out, "  %s\n", kinds[kind].heading);
	table_print(&table, out);
	if (count > LINES_OF_A_KIND)
		(void)fprintf(out, "    and %s more; `reins diff %s --stat --json` lists them\n",
			      format_count(count - LINES_OF_A_KIND).text,
			      run_id_format(run->id).text);
}

void elsewhere_print(const struct elsewhere *elsewhere, const RunInfo *run, FILE *out)
{
	if (!elsewhere->count && !elsewhere->unlisted)
		return;
	(void)fputs("Undo cannot take back:\n", out);
	for (enum deed_kind kind = 0; kind < DEED_KIND_COUNT; kind++)
		print_kind(elsewhere, kind, run, out);
	if (elsewhere->unlisted)
		(void)fprintf(out, "  There was no room to judge %s.\n",
			      format_plural(elsewhere->unlisted, "event").text);
}

json_t *elsewhere_to_json(const struct elsewhere *elsewhere)
{
	json_t *list = json_array();

	for (size_t i = 0; i < elsewhere->count; i++) {
		const struct deed *deed = &elsewhere->deeds[i];

		json_array_append_new(list,
				      json_pack("{ss so so sI}", "kind", kinds[deed->kind].name,
						"action", text_to_json(text_of(deed->action)),
						"target", text_to_json(text_of(deed->target)),
						"count", (json_int_t)deed->count));
	}
	return list;
}
