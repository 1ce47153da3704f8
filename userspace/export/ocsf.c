#include "export/ocsf.h"

#include <syslog.h>

#include "base/clock.h"
#include "base/places.h"
#include "export/format.h"
#include "export/ocsf_network.h"
#include "export/ocsf_objects.h"
#include "query/describe.h"

#define OCSF_VERSION "1.8.0"

static void put_classification(struct ocsf_record *record, const struct activity *activity)
{
	const struct ocsf_class *class = activity->class;

	put_number(record, KEY("category_uid"), class->uid / 1000);
	put_text(record, KEY("category_name"), text_of(class->category));
	put_number(record, KEY("class_uid"), class->uid);
	put_text(record, KEY("class_name"), text_of(class->name));
	put_number(record, KEY("activity_id"), activity->id);
	put_text(record, KEY("activity_name"), text_of(activity->name));
	put_number(record, KEY("type_uid"), class->uid * 100 + activity->id);
}

static void put_metadata(struct ocsf_record *record)
{
	json_put(record->out, OPEN("metadata"));
	ocsf_put_uid(record);
	map(record, KEY("is_truncated"), FIELD_truncated);
	map(record, KEY("labels"), FIELD_labels);
	map(record, KEY("correlation_uid"), FIELD_tool_call);
	json_put(record->out, "\"version\":\"" OCSF_VERSION "\",\"profiles\":[");
	if (ocsf_is_cloud_call(record->event))
		json_put(record->out, "\"cloud\",");
	json_put(record->out, "\"host\",\"security_control\"],"
			      "\"product\":{\"name\":\"reins\",\"vendor_name\":\"reins\","
			      "\"version\":\"" REINS_VERSION "\"}},");
}

static const char *outcome_of(const struct event *event)
{
	if (event->op == REINS__V1__OP__OP_ANSWER)
		return event->verdict == REINS__V1__VERDICT__VERDICT_ALLOW
			       ? PAIR("action", 3, "Observed") PAIR("disposition", 8, "Approved")
			       : PAIR("action", 3, "Observed") PAIR("disposition", 25, "Rejected");
	if (verdict_refuses(event->verdict))
		return PAIR("action", 2, "Denied") PAIR("disposition", 2, "Blocked");
	if (event_is_held(event))
		return PAIR("action", 99, "Asked") PAIR("disposition", 14, "Delayed");
	if (verdict_refuses(event->would))
		return PAIR("action", 1, "Allowed") PAIR("disposition", 15, "Detected");
	if (event->verdict == REINS__V1__VERDICT__VERDICT_ALLOW)
		return PAIR("action", 1, "Allowed") PAIR("disposition", 1, "Allowed");
	return PAIR("action", 3, "Observed") PAIR("disposition", 17, "Logged");
}

static void put_judgement(struct ocsf_record *record)
{
	static const char *const severities[] = {
		[LOG_ERR] = PAIR("severity", 4, "High"),
		[LOG_WARNING] = PAIR("severity", 3, "Medium"),
		[LOG_NOTICE] = PAIR("severity", 2, "Low"),
		[LOG_INFO] = PAIR("severity", 1, "Informational"),
	};

	json_put(record->out, severities[event_severity(record->event)]);
	json_put(record->out, outcome_of(record->event));
	if (event_is_denial(record->event))
		json_put(record->out, KEY("is_alert") "true,");
	if (!has(record, FIELD_rule))
		return;
	json_put(record->out, OPEN("policy"));
	map(record, KEY("name"), FIELD_rule);
	map(record, KEY("desc"), FIELD_because);
	close_object(record);
}

void ocsf_append(struct buffer *out, struct fields *fields, const struct event *event)
{
	_cleanup_(buffer_free) struct buffer message = { 0 };
	struct ocsf_record record = { .out = out, .event = event, .fields = fields };
	struct activity activity = ocsf_activity_of(event);

	put_number(&record, "{" KEY("time"), event->time / NS_PER_MS);
	put_classification(&record, &activity);
	describe_event(&message, event);
	put_text(&record, KEY("message"), buffer_text(&message));
	put_judgement(&record);
	put_metadata(&record);
	json_put(out, OPEN("device") KEY("type_id") "0,");
	ocsf_put_host(&record);
	close_object(&record);
	ocsf_put_actor(&record);
	if (activity.put)
		activity.put(&record);

	fields->present &= ~record.mapped;
	json_put(out, KEY("unmapped"));
	json_put_object(out, fields);
	json_put(out, "}");
}
