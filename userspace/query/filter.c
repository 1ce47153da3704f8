#include "query/filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/clock.h"
#include "base/error.h"
#include "policy/context.h"
#include "query/describe_query.h"
#include "query/period.h"
#include "sql/kind.h"

enum {
	SET_BITS = 64,
};

/* The words for the values from 1 to `last` of an enum. */
struct vocabulary {
	const char *noun;
	const char *(*name)(unsigned value);
	unsigned last;
};

static const char *op_name(unsigned value)
{
	return event_op_name((Op)value);
}

static const char *verdict_name(unsigned value)
{
	return event_verdict_name((Verdict)value);
}

static const char *kind_name(unsigned value)
{
	return sql_kind_names[value - 1] ?: "unknown";
}

static const struct vocabulary kinds = { "a kind of statement", kind_name, SQL_KIND_COUNT + 1 };

static int add_word(const struct vocabulary *vocabulary, struct text word, uint64_t *set)
{
	_cleanup_(buffer_free) struct buffer known = { 0 };

	for (unsigned value = 1; value <= vocabulary->last; value++) {
		if (text_equal(word, text_of(vocabulary->name(value)))) {
			*set |= 1ULL << value;
			return 0;
		}
		buffer_printf(&known, "%s%s", known.size ? ", " : "", vocabulary->name(value));
	}
	return fail(-EINVAL, "'%.*s' is not %s; choose among %s", (int)word.size, word.bytes,
		    vocabulary->noun, known.bytes);
}

static int add_words(const struct vocabulary *vocabulary, const char *words, uint64_t *set)
{
	for (;;) {
		struct text word = { words, strcspn(words, ",") };
		int err = add_word(vocabulary, word, set);

		if (err < 0 || !words[word.size])
			return err;
		words += word.size + 1;
	}
}

static bool set_has(uint64_t set, unsigned value)
{
	return value < SET_BITS && set >> value & 1;
}

static int add_ops(struct filter *filter, const char *words)
{
	/* The values are numbered from 0, without a gap. */
	const struct vocabulary ops = { "an operation", op_name,
					reins__v1__op__descriptor.n_values - 1 };
	int err = add_words(&ops, words, &filter->ops);

	for (unsigned op = 1; op <= ops.last; op++)
		if (set_has(filter->ops, REINS__V1__OP__OP_WRITE) && op_changes_file((Op)op))
			filter->ops |= 1ULL << op;
	return err;
}

static int add_verdicts(struct filter *filter, const char *words)
{
	const struct vocabulary verdicts = { "a verdict", verdict_name,
					     reins__v1__verdict__descriptor.n_values - 1 };

	return add_words(&verdicts, words, &filter->verdicts);
}

static int add_statements(struct filter *filter, const char *words)
{
	return add_words(&kinds, words, &filter->statements);
}

static int add_table(struct filter *filter, const char *pattern)
{
	strings_take(&filter->tables, xstrdup(pattern));
	return *pattern ? 0 : fail(-EINVAL, "name a table, as in orders or 'sales.*'");
}

static int add_aws_action(struct filter *filter, const char *pattern)
{
	strings_take(&filter->aws_actions, xstrdup(pattern));
	return *pattern ? 0 : fail(-EINVAL, "name an action, as in 'ec2:Run*'");
}

_Static_assert(sizeof(struct process_id) == 16, "it has no padding, so equal ids have equal bytes");

static int add_process(struct filter *filter, const char *id)
{
	struct process_id process;
	char *end;
	unsigned long long pid = strtoull(id, &end, 10);

	if (process_id_parse(id, &process) && process.pid)
		dictionary_add(&filter->processes, text_of_value(&process));
	else if (isdigit((unsigned char)*id) && !*end && pid && pid <= UINT32_MAX)
		dictionary_add(&filter->pids, text_of_value(&(uint32_t){ (uint32_t)pid }));
	else
		return fail(-EINVAL, "'%s' is neither a pid nor the \"process\" of an event", id);
	return 0;
}

static int add_path(struct filter *filter, const char *pattern)
{
	strings_take(&filter->patterns, xstrdup(pattern));
	return 0;
}

static int add_label(struct filter *filter, const char *name)
{
	return dictionary_add(&filter->labels, text_of(name)) ? 0 : fail(-EINVAL, "name a label");
}

static int add_tool_call(struct filter *filter, const char *id)
{
	return dictionary_add(&filter->tool_calls, text_of(id))
		       ? 0
		       : fail(-EINVAL, "name the \"tool_call\" of an event");
}

static int set_since(struct filter *filter, const char *time)
{
	struct period period;
	int err = period_parse(time, clock_ns(CLOCK_REALTIME), &period);

	if (!err)
		filter->since = period.first;
	return err;
}

static int set_until(struct filter *filter, const char *time)
{
	struct period period;
	int err = period_parse(time, clock_ns(CLOCK_REALTIME), &period);

	if (!err)
		filter->until = period.last;
	return err;
}

static int set_from(struct filter *filter, const char *seq)
{
	char *end;

	errno = 0;
	filter->from = strtoull(seq, &end, 10);
	if (!isdigit((unsigned char)*seq) || *end || errno)
		return fail(-EINVAL, "--from takes an event's seq, not '%s'", seq);
	return 0;
}

int filter_add(struct filter *filter, const char *field, const char *value)
{
	static const struct {
		const char *name;
		int (*add)(struct filter *filter, const char *value);
	} fields[] = {
		{ "op", add_ops },
		{ "verdict", add_verdicts },
		{ "path", add_path },
		{ "process", add_process },
		{ "since", set_since },
		{ "until", set_until },
		{ "from", set_from },
		{ "label", add_label },
		{ "tool-call", add_tool_call },
		{ "statement", add_statements },
		{ "table", add_table },
		{ "aws", add_aws_action },
	};
	_cleanup_(buffer_free) struct buffer known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (strcmp(field, fields[i].name) == 0)
			return fields[i].add(filter, value);
		buffer_printf(&known, "%s%s", i ? ", " : "", fields[i].name);
	}
	return fail(-EINVAL, "'%s' is not a field; choose among %s", field, known.bytes);
}

int filter_finish(struct filter *filter, const RunInfo *run)
{
	_cleanup_(context_free) struct policy_context own = { 0 };
	const struct strings *patterns = &filter->patterns;
	int err;

	filter->run = run;
	if (!patterns->count)
		return 0;
	err = run ? 0 : context_find(NULL, &own);
	if (err < 0)
		return err;
	return path_test_new(patterns->list, patterns->count, run ? run->home : own.home,
			     run ? run->workspace : own.workspace, &filter->paths);
}

void filter_free(struct filter *filter)
{
	path_test_free(take_ptr(&filter->paths));
	strings_free(&filter->patterns);
	strings_free(&filter->tables);
	strings_free(&filter->aws_actions);
	dictionary_free(&filter->labels);
	dictionary_free(&filter->tool_calls);
	dictionary_free(&filter->pids);
	dictionary_free(&filter->processes);
}

bool filter_follows_processes(const struct filter *filter)
{
	return filter->pids.count || filter->processes.count;
}

int filter_open_cursor(const struct filter *filter, const char *state_dir, struct cursor **out)
{
	/* The forks that tell who is a descendant may come before the first event that is wanted.
	 */
	uint64_t from = filter_follows_processes(filter) ? 0 : filter->from;
	const RunInfo *run = filter->run;
	int err = cursor_open(state_dir, run && run->first_seq > from ? run->first_seq : from, out);

	if (err < 0)
		return err;
	if (!filter_follows_processes(filter))
		cursor_set_times(*out, filter->since, filter->until);
	if (run && run->ended)
		cursor_set_last(*out, run->last_seq);
	return 0;
}

static bool is_chosen(const struct filter *filter, const struct process_id *process)
{
	return dictionary_find(&filter->processes, text_of_value(process)) ||
	       dictionary_find(&filter->pids, text_of_value(&process->pid));
}

/* It remembers each one, since an orphan gets another parent. */
static bool is_in_family(struct filter *filter, const struct actor *actor)
{
	if (is_chosen(filter, &actor->process))
		return true;
	if (!actor->process.pid || !is_chosen(filter, &actor->parent))
		return false;
	dictionary_add(&filter->processes, text_of_value(&actor->process));
	return true;
}

static bool is_in_range(const struct filter *filter, const struct event *event)
{
	return event->seq >= filter->from && event->time >= filter->since &&
	       event->time <= filter->until;
}

static bool has_verdict(uint64_t verdicts, const struct event *event)
{
	return set_has(verdicts, event->verdict) ||
	       (event->would != REINS__V1__VERDICT__VERDICT_ALLOW &&
		set_has(verdicts, event->would));
}

static bool has_label(const struct dictionary *wanted, const struct event *event)
{
	struct text labels = event->labels;

	for (struct text label; argv_next(&labels, &label);)
		if (dictionary_find(wanted, label))
			return true;
	return dictionary_find(wanted, event->label);
}

/* Only with --op request, since whoever asks about /api or '*.json' otherwise means files. */
static bool has_request_path(const struct filter *filter, const struct event *event)
{
	return set_has(filter->ops, REINS__V1__OP__OP_REQUEST) &&
	       text_starts_with(event->url, "/") &&
	       path_test_covers(filter->paths, event_url_path(event));
}

static bool has_statement(uint64_t wanted, const struct event *event)
{
	for (unsigned kind = 1; event->sql.size && kind <= kinds.last; kind++)
		if (set_has(wanted, kind) &&
		    text_equal(statement_name(event), text_of(kind_name(kind))))
			return true;
	return false;
}

static bool matches_any(const struct strings *patterns, struct text text)
{
	_cleanup_(freep) char *name = text.size ? text_to_string(text) : NULL;

	for (size_t i = 0; name && i < patterns->count; i++)
		if (fnmatch(patterns->list[i], name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

/* With its schema, or without. */
static bool has_table(const struct strings *patterns, const struct event *event)
{
	struct text tables = event->tables;

	for (struct text table, schema; argv_next(&tables, &table);)
		if (matches_any(patterns, table) ||
		    (text_next_part(&table, '.', &schema) && matches_any(patterns, table)))
			return true;
	return false;
}

bool filter_accepts(struct filter *filter, const struct event *event)
{
	if (filter->run && event->actor.run != filter->run->id)
		return false;
	if (filter_follows_processes(filter) && !is_in_family(filter, &event->actor))
		return false;
	if (!is_in_range(filter, event) || (filter->ops && !set_has(filter->ops, event->op)) ||
	    (filter->verdicts && !has_verdict(filter->verdicts, event)))
		return false;
	if ((filter->labels.count && !has_label(&filter->labels, event)) ||
	    (filter->tool_calls.count && !dictionary_find(&filter->tool_calls, event->tool_call)))
		return false;
	if ((filter->statements && !has_statement(filter->statements, event)) ||
	    (filter->tables.count && !has_table(&filter->tables, event)) ||
	    (filter->aws_actions.count && !matches_any(&filter->aws_actions, event->aws)))
		return false;
	/* Its `path` is the home folder, to which it does nothing. */
	if (event->op == REINS__V1__OP__OP_START)
		return !filter->paths;
	return !filter->paths || path_test_covers(filter->paths, event->path) ||
	       path_test_covers(filter->paths, event->to) || has_request_path(filter, event);
}

bool filter_hides(const struct filter *filter, const struct event *event)
{
	return event->op == REINS__V1__OP__OP_CHECKPOINT && !set_has(filter->ops, event->op);
}

bool filter_suffers_loss(const struct filter *filter, const struct event *event)
{
	return event->op == REINS__V1__OP__OP_LOSS && is_in_range(filter, event) &&
	       (!filter->run || !event->actor.run || event->actor.run == filter->run->id);
}
