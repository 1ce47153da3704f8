#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "base/table.h"
#include "cli/command.h"
#include "client/client.h"
#include "journal/json.h"

typedef Reins__Internal__Status Status;
typedef Reins__Internal__ExporterStatus ExporterStatus;

static const char *state_of(const ExporterStatus *exporter)
{
	return exporter->crashed ? "crashed" : *exporter->problem ? "failing" : "ok";
}

static size_t count_failing(const Status *status)
{
	size_t count = 0;

	for (size_t i = 0; i < status->n_exporters; i++)
		count += *status->exporters[i]->problem != 0;
	return count;
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (*text)
		json_object_set_new(object, key, text_to_json(text_of(text)));
}

static json_t *exporter_to_json(const ExporterStatus *exporter)
{
	json_t *object = json_pack(
		"{so ss sI sI sI sI sI}", "name", text_to_json(text_of(exporter->name)), "state",
		state_of(exporter), "lag", (json_int_t)exporter->lag, "sent",
		(json_int_t)exporter->sent, "dropped", (json_int_t)exporter->dropped, "failures",
		(json_int_t)exporter->failures, "crashes", (json_int_t)exporter->crashes);

	if (exporter->last_success)
		set_text(object, "last_success", format_rfc3339(exporter->last_success).text);
	set_text(object, "problem", exporter->problem);
	set_text(object, "last_drop", exporter->last_drop);
	return object;
}

static void set_exporters(json_t *object, const Status *status)
{
	json_t *list = json_array();

	for (size_t i = 0; i < status->n_exporters; i++)
		json_array_append_new(list, exporter_to_json(status->exporters[i]));
	json_object_set_new(object, "exporters_ok", json_boolean(!count_failing(status)));
	json_object_set_new(object, "exporters", list);
}

static void set_gateway_problems(json_t *object, const Status *status)
{
	json_t *list = json_array();

	for (size_t i = 0; i < status->n_gateway_problems; i++)
		json_array_append_new(list, text_to_json(text_of(status->gateway_problems[i])));
	json_object_set_new(object, "gateway_problems", list);
}

static void print_json(const Status *status)
{
	json_t *object = json_pack("{sb}", "healthy", !*status->problem);

	set_text(object, "problem", status->problem);
	if (status->pid)
		json_object_update_new(
			object,
			json_pack("{sI so sI sI sI sI so}", "pid", (json_int_t)status->pid,
				  "version", text_to_json(text_of(status->version)), "runs",
				  (json_int_t)status->runs, "events", (json_int_t)status->events,
				  "lost", (json_int_t)status->lost, "evicted_names",
				  (json_int_t)status->evicted_names, "state_dir",
				  text_to_json(text_of(status->state_dir))));
	set_text(object, "hostname", status->hostname);
	set_text(object, "host_id", status->host_id);
	set_text(object, "settings_problem", status->settings_problem);
	set_text(object, "metrics_problem", status->metrics_problem);
	if (status->n_gateway_problems)
		set_gateway_problems(object, status);
	if (status->n_exporters)
		set_exporters(object, status);
	print_json_line(object, stdout);
}

static void add_line(struct table *table, const char *name, const char *value)
{
	table_add(table, text_of(name));
	table_add(table, text_of(value));
}

static void print_daemon(const Status *status)
{
	static const struct column columns[2] = { 0 };
	_cleanup_(table_free) struct table table = { .columns = columns,
						     .column_count = ARRAY_SIZE(columns) };

	table_add(&table, text_of("daemon"));
	table_addf(&table, "%s, version %s, pid %u", *status->problem ? "unhealthy" : "healthy",
		   status->version, status->pid);
	if (*status->host_id) {
		add_line(&table, "host", status->hostname);
		add_line(&table, "host id", status->host_id);
	}
	add_line(&table, "runs", format_count(status->runs).text);
	add_line(&table, "events", format_count(status->events).text);
	add_line(&table, "lost", format_count(status->lost).text);
	add_line(&table, "evicted", format_plural(status->evicted_names, "name").text);
	add_line(&table, "state", status->state_dir);
	if (count_failing(status)) {
		table_add(&table, text_of("export"));
		table_addf(&table, "%zu of %zu FAILING", count_failing(status),
			   status->n_exporters);
	}
	table_print(&table, stdout);
}

static void print_exporters(const Status *status)
{
	static const struct column columns[] = {
		{ .title = "EXPORTER", .cut = CUT_START }, { .title = "STATE" },
		{ .title = "LAG", .right = true },	   { .title = "LAST SUCCESS" },
		{ .title = "DROPPED", .right = true },	   { .title = "CRASHES", .right = true },
	};
	_cleanup_(table_free) struct table table = { .columns = columns,
						     .column_count = ARRAY_SIZE(columns),
						     .width = screen_width(stdout) };
	uint64_t now = clock_ns(CLOCK_REALTIME);

	for (size_t i = 0; i < status->n_exporters; i++) {
		const ExporterStatus *exporter = status->exporters[i];
		uint64_t success = exporter->last_success;

		add_line(&table, exporter->name, state_of(exporter));
		table_addf(&table, "%s", format_count(exporter->lag).text);
		table_addf(&table, "%s", success ? format_age(success, now).text : "none yet");
		table_addf(&table, "%s", format_count(exporter->dropped).text);
		table_addf(&table, "%s", format_count(exporter->crashes).text);
	}
	putchar('\n');
	table_print(&table, stdout);
}

static void print_problem(const char *subject, const char *problem)
{
	_cleanup_(freep) char *text = xasprintf("%s%s%s", subject, *subject ? ": " : "", problem);

	if (!*problem)
		return;
	putchar('\n');
	print_wrapped(stdout, text_of(text), 0, screen_width(stdout));
}

static void print_text(const Status *status)
{
	if (!status->pid) {
		print_wrapped(stdout, text_of(status->problem), 0, screen_width(stdout));
		return;
	}
	print_daemon(status);
	print_problem("", status->problem);
	print_problem("the settings stay as they were", status->settings_problem);
	print_problem("no metrics", status->metrics_problem);
	for (size_t i = 0; i < status->n_gateway_problems; i++)
		print_problem("", status->gateway_problems[i]);
	if (status->n_exporters)
		print_exporters(status);
	for (size_t i = 0; i < status->n_exporters; i++) {
		print_problem(status->exporters[i]->name, status->exporters[i]->problem);
		print_problem(status->exporters[i]->name, status->exporters[i]->last_drop);
	}
}

/* A user is told the counts of their own runs. */
static int ask_for_status(Response **out)
{
	_cleanup_(catalog_free) struct catalog own = { 0 };
	int err = client_call(&REQUEST(STATUS), out);

	if (err < 0 || state_dir() || !(*out)->status)
		return err;
	client_flush_if_running();
	err = client_load_catalog(NULL, &own);
	for (size_t i = 0; i < own.count; i++) {
		(*out)->status->events += own.runs[i]->events;
		(*out)->status->lost += own.runs[i]->lost;
	}
	return err;
}

static int run_status(int argc, char **argv)
{
	_cleanup_(message_freep) Response *response = NULL;
	Status absent = REINS__INTERNAL__STATUS__INIT;
	const Status *status = &absent;
	int json = json_option_only(argc, argv);
	int err = json < 0 ? json : ask_for_status(&response);

	if (err == -ECONNREFUSED || err == -ETIMEDOUT)
		absent.problem = (char *)failure();
	else if (err < 0)
		return err;
	else if (response->status)
		status = response->status;
	else
		return fail(-EBADMSG, "the daemon's answer is malformed; restart it");
	(json ? print_json : print_text)(status);
	return *status->problem ? EXIT_NO : EXIT_YES;
}

const struct command command_status = {
	.name = "status",
	.summary = "show the daemon's health, and how many events it recorded and lost",
	.help = "Usage: reins status [--json]\n\n"
		"Shows the daemon's health, its live runs, and the events recorded and lost.\n"
		"Without root, those are of your own runs. Root also sees each exporter.\n\n"
		"Exit status: 0 if it is healthy, 1 if it is not or none is running.\n"
		"A failing exporter does not count; test `exporters_ok` of --json for that.\n",
	.run = run_status,
};
