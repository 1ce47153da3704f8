#include "daemon/metrics.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/message.h"
#include "daemon/denials.h"
#include "daemon/exporters.h"
#include "daemon/recorder.h"
#include "daemon/status.h"

struct metric {
	const char *name; /* of a counter if it ends in _total, and otherwise of a gauge */
	const char *help;
	uint64_t value;
};

/* Those that went ahead are first, by the first digit of their status. */
static const char *const outcomes[] = {
	"none", "1xx", "2xx", "3xx", "4xx", "5xx", "other", "denied"
};
static uint64_t requests[ARRAY_SIZE(outcomes)];
static struct {
	uint64_t allowed, denied;
} queries;

enum {
	OUTCOME_OTHER = ARRAY_SIZE(outcomes) - 2,
	OUTCOME_DENIED,
};

void metrics_count_request(const struct event *event)
{
	unsigned class = event->status / 100U;

	if (verdict_refuses(event->verdict))
		requests[OUTCOME_DENIED]++;
	else if (!event_is_held(event))
		requests[class < OUTCOME_OTHER ? class : OUTCOME_OTHER]++;
}

void metrics_count_query(const struct event *event)
{
	queries.allowed += event_went_ahead(event);
	queries.denied += verdict_refuses(event->verdict);
}

static void write_heading(struct buffer *out, const struct metric *metric)
{
	buffer_printf(out, "# HELP reins_%s %s\n# TYPE reins_%s %s\n", metric->name, metric->help,
		      metric->name, strstr(metric->name, "_total") ? "counter" : "gauge");
}

/* The label's value is what a terminal would be shown, so it is UTF-8 and has no newline. */
static void write_labelled(struct buffer *out, const struct metric *metric, const char *label,
			   const char *text)
{
	_cleanup_(freep) char *printable = escape(text_of(text));

	buffer_printf(out, "reins_%s{%s=\"", metric->name, label);
	for (const char *at = printable; *at; at++) {
		if (*at == '"' || *at == '\\')
			buffer_append(out, "\\", 1);
		buffer_append(out, at, 1);
	}
	buffer_printf(out, "\"} %" PRIu64 "\n", metric->value);
}

static void write_daemon(struct buffer *out, const Status *status)
{
	const struct metric info = { "build_info", "The daemon's version.", 1 };
	const struct metric metrics[] = {
		{ "healthy", "Whether the daemon can enforce and record.", !*status->problem },
		{ "settings_ok", "Whether the latest reading of the settings succeeded.",
		  !*status->settings_problem },
		{ "runs", "Live runs.", status->runs },
		{ "events_total", "Events recorded in the journal.", status->events },
		{ "lost_events_total", "Events that could not be recorded.", status->lost },
		{ "evicted_names_total", "Bindings of a name to an address that were evicted.",
		  status->evicted_names },
		{ "ring_used_bytes", "Records in the kernel's buffer that the journal lacks.",
		  recorder_backlog() },
		{ "ring_size_bytes", "The size of the kernel's buffer.", RING_SIZE },
	};

	write_heading(out, &info);
	write_labelled(out, &info, "version", status->version);
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		write_heading(out, &metrics[i]);
		buffer_printf(out, "reins_%s %" PRIu64 "\n", metrics[i].name, metrics[i].value);
	}
}

static void write_denials(struct buffer *out, struct metric metric, bool audited)
{
	size_t count;
	const struct denials *rules = denials_list(&count);

	write_heading(out, &metric);
	for (size_t i = 0; i < count; i++) {
		metric.value = audited ? rules[i].audited : rules[i].enforced;
		write_labelled(out, &metric, "rule", rules[i].rule);
	}
}

static void write_requests(struct buffer *out)
{
	struct metric metric = { .name = "requests_total",
				 .help = "HTTP requests at the gateways." };

	write_heading(out, &metric);
	for (size_t i = 0; i < ARRAY_SIZE(outcomes); i++) {
		metric.value = requests[i];
		write_labelled(out, &metric, "outcome", outcomes[i]);
	}
}

static void write_queries(struct buffer *out)
{
	struct metric metric = { "queries_total", "SQL statements at the gateways.",
				 queries.allowed };

	write_heading(out, &metric);
	write_labelled(out, &metric, "outcome", "allowed");
	metric.value = queries.denied;
	write_labelled(out, &metric, "outcome", "denied");
}

/* Returns false past the last. */
static bool exporter_metric(const ExporterStatus *exporter, size_t index, struct metric *out)
{
	const struct metric metrics[] = {
		{ "exporter_up", "Whether the exporter has no problem.", !*exporter->problem },
		{ "exporter_lag_events", "Events that the exporter has yet to hand over.",
		  exporter->lag },
		{ "exporter_sent_events_total", "Events handed over, repeats included.",
		  exporter->sent },
		{ "exporter_dropped_events_total", "Events that the receiver will never get.",
		  exporter->dropped },
		{ "exporter_failures_total", "Attempts to send that failed.", exporter->failures },
		{ "exporter_crashes_total", "Ends of the exporter's process that nobody asked for.",
		  exporter->crashes },
		{ "exporter_last_success_timestamp_seconds", "When it last sent something, or 0.",
		  exporter->last_success / NS_PER_SECOND },
	};

	if (index < ARRAY_SIZE(metrics))
		*out = metrics[index];
	return index < ARRAY_SIZE(metrics);
}

/* The format wants each metric's lines together. */
static void write_exporters(struct buffer *out, ExporterStatus *const *exporters, size_t count)
{
	struct metric metric;

	for (size_t index = 0; count && exporter_metric(exporters[0], index, &metric); index++) {
		write_heading(out, &metric);
		for (size_t i = 0; i < count; i++)
			if (exporter_metric(exporters[i], index, &metric))
				write_labelled(out, &metric, "exporter", exporters[i]->name);
	}
}

void metrics_write(struct buffer *out)
{
	_cleanup_(message_freep) Status *status = status_for(0);

	write_daemon(out, status);
	write_denials(
		out,
		(struct metric){ .name = "denials_total", .help = "Actions denied or killed." },
		false);
	write_denials(out,
		      (struct metric){ .name = "audited_denials_total",
				       .help = "Actions that only an audited layer refused." },
		      true);
	write_requests(out);
	write_queries(out);
	write_exporters(out, status->exporters, status->n_exporters);
}
