#include "cli/report.h"

#include "journal/json.h"
#include "query/describe.h"

static json_t *command_to_json(const struct overview *overview, size_t index)
{
	return json_pack("{so sI}", "command", text_to_json(tally_key(&overview->commands, index)),
			 "count", (json_int_t)overview->commands.items[index].count);
}

static json_t *file_to_json(const struct overview *overview, size_t index)
{
	return json_pack("{so ss}", "path", text_to_json(tally_key(&overview->files, index)),
			 "change", change_name(overview->files.items[index].file.change));
}

static json_t *host_to_json(const struct overview *overview, size_t index)
{
	const struct item *item = &overview->hosts.items[index];

	return json_pack("{so sI sI sI}", "host", text_to_json(tally_key(&overview->hosts, index)),
			 "count", (json_int_t)item->count, "sent", (json_int_t)item->host.sent,
			 "received", (json_int_t)item->host.received);
}

static json_t *socket_to_json(const struct overview *overview, size_t index)
{
	return json_pack("{so sI}", "socket", text_to_json(tally_key(&overview->sockets, index)),
			 "count", (json_int_t)overview->sockets.items[index].count);
}

static json_t *pair_to_json(const struct tally *tally, size_t index, const char *first,
			    const char *second)
{
	const struct item *item = &tally->items[index];
	struct pair pair = pair_of(tally, index);

	return json_pack("{so so sI}", first, text_to_json(pair.first), second,
			 text_to_json(pair.second), "count", (json_int_t)item->count);
}

static json_t *outcomes_to_json(const struct tally *tally, size_t index, const char *first,
				const char *second)
{
	json_t *object = pair_to_json(tally, index, first, second);

	json_object_set_new(object, "failed",
			    json_integer((json_int_t)tally->items[index].requests.failed));
	return object;
}

static json_t *requests_to_json(const struct overview *overview, size_t index)
{
	return outcomes_to_json(&overview->requests, index, "host", "method");
}

static json_t *aws_action_to_json(const struct overview *overview, size_t index)
{
	return outcomes_to_json(&overview->aws_actions, index, "host", "aws");
}

static json_t *statements_to_json(const struct overview *overview, size_t index)
{
	return pair_to_json(&overview->statements, index, "database", "statement");
}

static json_t *table_to_json(const struct overview *overview, size_t index)
{
	return pair_to_json(&overview->tables, index, "database", "table");
}

static json_t *credential_to_json(const struct overview *overview, size_t index)
{
	return outcomes_to_json(&overview->credentials, index, "credential", "host");
}

static json_t *denial_to_json(const struct overview *overview, size_t index)
{
	const struct item *item = &overview->denials.items[index];
	const struct reason *reason = &overview->reasons[item->denial.reason];

	return json_pack("{ss so sI ss so so}", "op", event_op_name(item->denial.op), "target",
			 text_to_json(denial_target(overview, index)), "count",
			 (json_int_t)item->count, reason->audited ? "would" : "verdict",
			 reason->kills ? "kill" : "deny", "rule",
			 text_to_json(text_of(reason->rule)), "because",
			 text_to_json(text_of(reason->because)));
}

static json_t *release_to_json(const struct overview *overview, size_t index)
{
	const struct event *release = overview->releases[index].release;
	const struct event *label = overview->releases[index].label;

	return json_pack("{so sI ss so so*}", "label", text_to_json(release->label), "seq",
			 (json_int_t)release->seq, "time", format_rfc3339(release->time).text, "by",
			 text_to_json(release->by), "set", label ? label_to_json(label) : NULL);
}

static json_t *question_to_json(const struct overview *overview, size_t index)
{
	const struct question *question = &overview->questions[index];
	const struct event *held = question->held, *answer = question->answer;
	_cleanup_(buffer_free) struct buffer target = { 0 };

	describe_target(&target, held, NULL);
	return json_pack("{sI ss so sI so ss* so* so*}", "id", (json_int_t)held->seq, "op",
			 event_op_name(held->op), "target", text_to_json(buffer_text(&target)),
			 "count", (json_int_t)question->calls, "rule", text_to_json(held->rule),
			 "verdict", answer ? event_verdict_name(answer->verdict) : NULL, "by",
			 answer ? text_to_json(answer->by) : NULL, "because",
			 answer && answer->because.size ? text_to_json(answer->because) : NULL);
}

static json_t *list_to_json(const struct overview *overview, size_t count,
			    json_t *(*item_to_json)(const struct overview *overview, size_t index))
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, item_to_json(overview, i));
	return list;
}

json_t *report_to_json(const RunInfo *run, const struct overview *overview)
{
	bool complete = !overview->lost && !overview->lost_uncounted && !overview->expired &&
			!overview->damaged && !overview->commands.unlisted &&
			!overview->files.unlisted && !overview->hosts.unlisted &&
			!overview->sockets.unlisted && !overview->denials.unlisted &&
			!overview->requests.unlisted && !overview->credentials.unlisted &&
			!overview->aws_actions.unlisted && !overview->statements.unlisted &&
			!overview->tables.unlisted && overview->asked == overview->question_count;

	return json_pack(
		"{so so so ss ss* sb ss sI sI sb so so so so so so so so so so so so so sb}", "run",
		run_id_to_json(run->id), "agent", text_to_json(text_of(run->agent)), "workspace",
		text_to_json(text_of(run->workspace)), "started", format_rfc3339(run->started).text,
		"ended", run->ended ? format_rfc3339(run->ended).text : NULL, "audit",
		run_mode(run) == RUN_AUDITED, "mode", run_mode_name(run_mode(run)), "events",
		(json_int_t)overview->events, "lost", (json_int_t)overview->lost, "complete",
		complete, "commands",
		list_to_json(overview, tally_size(&overview->commands), command_to_json), "files",
		list_to_json(overview, tally_size(&overview->files), file_to_json), "hosts",
		list_to_json(overview, tally_size(&overview->hosts), host_to_json), "sockets",
		list_to_json(overview, tally_size(&overview->sockets), socket_to_json), "denials",
		list_to_json(overview, tally_size(&overview->denials), denial_to_json), "labels",
		run_labels_to_json(run), "releases",
		list_to_json(overview, overview->release_count, release_to_json), "questions",
		list_to_json(overview, overview->question_count, question_to_json), "requests",
		list_to_json(overview, tally_size(&overview->requests), requests_to_json),
		"credentials",
		list_to_json(overview, tally_size(&overview->credentials), credential_to_json),
		"aws_actions",
		list_to_json(overview, tally_size(&overview->aws_actions), aws_action_to_json),
		"statements",
		list_to_json(overview, tally_size(&overview->statements), statements_to_json),
		"tables", list_to_json(overview, tally_size(&overview->tables), table_to_json),
		"undo", run->has_undo);
}
