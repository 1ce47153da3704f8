#include "query/overview.h"

#include "base/error.h"
#include "query/describe.h"
#include "query/describe_query.h"
#include "query/filter.h"

enum {
	/* An agent decides how many different things it does, but not how much memory that takes.
	 */
	MAX_ITEMS = 1 << 20,
	MAX_KEY_BYTES = 64 << 20,
	MAX_QUESTION_BYTES = 64 << 20,
};

/* A denial's key is this, and then its target. */
struct denial_key {
	uint32_t reason;
	uint32_t op;
};

struct reader {
	const RunInfo *run;
	struct overview_options options;
	struct overview overview;
	struct buffer key;
	size_t question_bytes;
	struct dictionary label_names;
	struct event **labels; /* by the numbers of their names; NULL once released */
};

/* Returns the key's item, whose count is 1 if it is new, or NULL if there is no room. */
static struct item *count_item(struct tally *tally, struct text key)
{
	size_t size = tally_size(tally);
	bool full = size >= MAX_ITEMS || tally->keys.bytes.size >= MAX_KEY_BYTES;
	uint32_t number =
		full ? dictionary_find(&tally->keys, key) : dictionary_add(&tally->keys, key);

	tally->total++;
	if (!number) {
		tally->unlisted++;
		return NULL;
	}
	if (number > size)
		array_push(tally->items, size, (struct item){ 0 });
	tally->items[number - 1].count++;
	return &tally->items[number - 1];
}

static void add_target_to_key(struct reader *reader, const struct event *event)
{
	describe_target(&reader->key, event, reader->options.short_paths ? reader->run : NULL);
}

static struct text target_of(struct reader *reader, const struct event *event)
{
	reader->key.size = 0;
	add_target_to_key(reader, event);
	return buffer_text(&reader->key);
}

static uint32_t reason_index(struct reader *reader, const struct event *event)
{
	struct overview *overview = &reader->overview;
	bool audited = !verdict_refuses(event->verdict);
	Verdict verdict = audited ? event->would : event->verdict;
	size_t count = overview->reason_keys.count;
	uint32_t number;

	reader->key.size = 0;
	buffer_printf(&reader->key, "%d %d %zu ", audited, verdict, event->rule.size);
	buffer_append(&reader->key, event->rule.bytes, event->rule.size);
	buffer_append(&reader->key, event->because.bytes, event->because.size);
	number = dictionary_add(&overview->reason_keys, buffer_text(&reader->key));
	if (number > count)
		array_push(overview->reasons, count,
			   (struct reason){
				   .rule = text_to_string(event->rule),
				   .because = text_to_string(event->because),
				   .verdict = describe_verdict(event),
				   .audited = audited,
				   .kills = verdict == REINS__V1__VERDICT__VERDICT_KILL,
			   });
	return number - 1;
}

static void add_denial(struct reader *reader, const struct event *event)
{
	struct denial_key key = { reason_index(reader, event), event->op };
	struct reason *reason = &reader->overview.reasons[key.reason];
	struct item *item;

	reader->overview.audited += reason->audited;
	reader->key.size = 0;
	buffer_append(&reader->key, &key, sizeof(key));
	add_target_to_key(reader, event);
	item = count_item(&reader->overview.denials, buffer_text(&reader->key));
	if (item && item->count == 1) {
		item->denial.op = event->op;
		item->denial.reason = key.reason;
		reason->items++;
	}
}

struct text denial_target(const struct overview *overview, size_t index)
{
	struct text key = tally_key(&overview->denials, index);

	return (struct text){ key.bytes + sizeof(struct denial_key),
			      key.size - sizeof(struct denial_key) };
}

static void add_changes(struct overview *overview, const struct event *event)
{
	struct file_change changes[2];
	size_t count = event_changes(event, changes);

	for (size_t i = 0; i < count; i++) {
		struct item *item = count_item(&overview->files, changes[i].path);

		if (item)
			fate_add(&item->file, changes[i].change);
	}
}

static struct tally *peers_of(struct overview *overview, const struct event *event)
{
	return event_has_address(event) ? &overview->hosts : &overview->sockets;
}

static void add_traffic(struct reader *reader, const struct event *event)
{
	struct tally *peers = peers_of(&reader->overview, event);
	struct event connection = *event;
	uint32_t number;

	connection.op = REINS__V1__OP__OP_CONNECT;
	number = dictionary_find(&peers->keys, target_of(reader, &connection));
	/* Otherwise the connection was accepted, not made. */
	if (number) {
		peers->items[number - 1].host.sent += event->sent;
		peers->items[number - 1].host.received += event->received;
	}
}

static void count_pair(struct reader *reader, struct tally *tally, struct pair pair, bool failed)
{
	struct item *item;

	reader->key.size = 0;
	buffer_add(&reader->key, pair.first);
	buffer_append(&reader->key, "", 1);
	buffer_add(&reader->key, pair.second);
	item = count_item(tally, buffer_text(&reader->key));
	if (item) {
		item->requests.first_size = pair.first.size;
		item->requests.failed += failed;
	}
}

struct pair pair_of(const struct tally *tally, size_t index)
{
	struct text key = tally_key(tally, index);
	size_t size = tally->items[index].requests.first_size;

	return (struct pair){ { key.bytes, size }, { key.bytes + size + 1, key.size - size - 1 } };
}

static void add_credentials(struct reader *reader, const struct event *event, bool failed)
{
	_cleanup_(buffer_free) struct buffer server = { 0 };
	struct text names = event->credential;

	describe_server(&server, event);
	for (struct text name; text_next_part(&names, ',', &name);)
		count_pair(reader, &reader->overview.credentials,
			   (struct pair){ name, buffer_text(&server) }, failed);
}

static void add_request(struct reader *reader, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer server = { 0 };
	struct overview *overview = &reader->overview;
	bool failed = request_failed(event);

	describe_server(&server, event);
	count_pair(reader, &overview->requests,
		   (struct pair){ buffer_text(&server), event->method }, failed);
	if (event->aws.size)
		count_pair(reader, &overview->aws_actions,
			   (struct pair){ buffer_text(&server), event->aws }, failed);
	add_credentials(reader, event, failed);
}

static void add_query(struct reader *reader, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer database = { 0 };
	struct overview *overview = &reader->overview;
	struct text tables = event->tables;

	describe_database(&database, event);
	count_pair(reader, &overview->statements,
		   (struct pair){ buffer_text(&database), statement_name(event) }, false);
	for (struct text table; argv_next(&tables, &table);)
		count_pair(reader, &overview->tables,
			   (struct pair){ buffer_text(&database), table }, false);
	add_credentials(reader, event, false);
}

static void add_action(struct reader *reader, const struct event *event)
{
	struct overview *overview = &reader->overview;

	switch (event->op) {
	case REINS__V1__OP__OP_EXEC:
		(void)count_item(&overview->commands, target_of(reader, event));
		break;
	case REINS__V1__OP__OP_CONNECT:
		(void)count_item(peers_of(overview, event), target_of(reader, event));
		break;
	case REINS__V1__OP__OP_CLOSE:
		add_traffic(reader, event);
		break;
	case REINS__V1__OP__OP_REQUEST:
		add_request(reader, event);
		break;
	case REINS__V1__OP__OP_QUERY:
		add_query(reader, event);
		break;
	default:
		add_changes(overview, event);
	}
}

static void add_question(struct reader *reader, const struct event *event)
{
	struct overview *overview = &reader->overview;

	overview->asked++;
	if (reader->question_bytes < MAX_QUESTION_BYTES)
		array_push(
			overview->questions, overview->question_count,
			(struct question){ event_copy(event, &reader->question_bytes), NULL, 1 });
}

static int compare_ids(const void *id, const void *question)
{
	uint64_t one = *(const uint64_t *)id,
		 other = ((const struct question *)question)->held->seq;

	return (one > other) - (one < other);
}

/* A call that joins a question, or its answer. */
static void add_to_question(struct reader *reader, const struct event *event)
{
	struct overview *overview = &reader->overview;
	struct question *question = overview->questions ? bsearch(&event->ask, overview->questions,
								  overview->question_count,
								  sizeof(*question), compare_ids)
							: NULL;

	if (event->op == REINS__V1__OP__OP_ANSWER)
		++*(event_went_ahead(event) ? &overview->approved : &overview->rejected);
	if (question && event_is_held(event))
		question->calls++;
	else if (question && !question->answer)
		question->answer = event_copy(event, &reader->question_bytes);
}

static void add_label_change(struct reader *reader, const struct event *event)
{
	struct overview *overview = &reader->overview;
	size_t count = reader->label_names.count;
	uint32_t number = dictionary_add(&reader->label_names, event->label);
	struct event **label;

	if (!number)
		return;
	if (number > count)
		array_push(reader->labels, count, NULL);
	label = &reader->labels[number - 1];
	if (event->op == REINS__V1__OP__OP_RELEASE)
		array_push(overview->releases, overview->release_count,
			   (struct release){ event_copy(event, &(size_t){ 0 }), take_ptr(label) });
	else if (!*label)
		*label = event_copy(event, &(size_t){ 0 });
}

static void add_event(struct reader *reader, const struct event *event)
{
	reader->overview.events++;
	if (event_is_denial(event))
		add_denial(reader, event);
	if (reader->options.only_denials)
		return;
	if (event_is_question(event))
		add_question(reader, event);
	else if (event_is_held(event) || event->op == REINS__V1__OP__OP_ANSWER)
		add_to_question(reader, event);
	else if (event->op == REINS__V1__OP__OP_LABEL || event->op == REINS__V1__OP__OP_RELEASE)
		add_label_change(reader, event);
	else if (event_went_ahead(event))
		add_action(reader, event);
}

static int read_events(struct reader *reader, const char *state_dir)
{
	_cleanup_(filter_free) struct filter filter = FILTER_ALL;
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	struct overview *overview = &reader->overview;
	const struct event *event;
	int got;

	filter.run = reader->run;
	got = filter_open_cursor(&filter, state_dir, &cursor);
	if (got < 0)
		return got;
	while ((got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG) {
		if (got < 0) {
			if (!overview->damaged++)
				overview->first_damage = xstrdup(failure());
			continue;
		}
		if (filter_suffers_loss(&filter, event)) {
			overview->lost += event->lost;
			overview->lost_uncounted |= !event->lost;
		}
		if (filter_accepts(&filter, event))
			add_event(reader, event);
	}
	overview->expired = cursor_missed(cursor) > 0;
	return got;
}

int overview_read(const char *state_dir, const RunInfo *run, struct overview_options options,
		  struct overview *out)
{
	struct reader reader = { .run = run, .options = options };
	int err = read_events(&reader, state_dir);

	buffer_free(&reader.key);
	for (size_t i = 0; i < reader.label_names.count; i++)
		free(reader.labels[i]);
	free((void *)reader.labels);
	dictionary_free(&reader.label_names);
	if (err < 0)
		overview_free(&reader.overview);
	else
		*out = reader.overview;
	return err;
}

static void tally_free(struct tally *tally)
{
	dictionary_free(&tally->keys);
	free(tally->items);
}

void overview_free(struct overview *overview)
{
	tally_free(&overview->commands);
	tally_free(&overview->files);
	tally_free(&overview->hosts);
	tally_free(&overview->sockets);
	tally_free(&overview->requests);
	tally_free(&overview->aws_actions);
	tally_free(&overview->statements);
	tally_free(&overview->tables);
	tally_free(&overview->credentials);
	tally_free(&overview->denials);
	for (size_t i = 0; i < overview->reason_keys.count; i++) {
		free(overview->reasons[i].rule);
		free(overview->reasons[i].because);
	}
	dictionary_free(&overview->reason_keys);
	free(overview->reasons);
	for (size_t i = 0; i < overview->question_count; i++) {
		free(overview->questions[i].held);
		free(overview->questions[i].answer);
	}
	free(overview->questions);
	for (size_t i = 0; i < overview->release_count; i++) {
		free(overview->releases[i].release);
		free(overview->releases[i].label);
	}
	free(overview->releases);
	free(overview->first_damage);
	*overview = (struct overview){ 0 };
}
