#include "export/ocsf.h"

#include <syslog.h>

#include "base/clock.h"
#include "base/places.h"
#include "export/format.h"
#include "journal/json.h"
#include "query/describe.h"

#define OCSF_VERSION "1.8.0"

/* Each member is written with a comma after it, and json_close() takes back the last. */
#define KEY(name) "\"" name "\":"
#define OPEN(name) KEY(name) "{"
/* A number, and its caption. */
#define PAIR(name, id, caption) KEY(name "_id") #id "," KEY(name) "\"" caption "\","

enum file_type {
	FILE_UNKNOWN = 0,
	FILE_FOLDER = 2,
	FILE_SYMLINK = 7,
};

struct record {
	struct buffer *out;
	const struct event *event;
	const struct fields *fields;
	uint64_t mapped; /* the fields that can be read back exactly from what has been written */
};

static bool has(const struct record *record, enum event_field field)
{
	return record->fields->present & field_bit(field);
}

static void close_object(struct record *record)
{
	json_close(record->out, '}');
	json_put(record->out, ",");
}

static void put_text(struct record *record, const char *key, struct text text)
{
	json_put(record->out, key);
	json_put_string(record->out, text);
	json_put(record->out, ",");
}

static void put_number(struct record *record, const char *key, uint64_t number)
{
	json_put_number(record->out, key, number);
	json_put(record->out, ",");
}

/* Writes the field, if the event has it. */
static void map(struct record *record, const char *key, enum event_field field)
{
	if (!has(record, field))
		return;
	record->mapped |= field_bit(field);
	json_put(record->out, key);
	json_put_value(record->out, record->fields, field);
	json_put(record->out, ",");
}

static struct text name_in(const struct record *record, enum event_field path)
{
	return has(record, path) ? last_name(record->fields->values[path].text) : text_of("");
}

static void put_file(struct record *record, const char *opening, enum event_field path,
		     enum file_type type)
{
	json_put(record->out, opening);
	put_text(record, KEY("name"), name_in(record, path));
	map(record, KEY("path"), path);
	put_number(record, KEY("type_id"), type);
	close_object(record);
}

/* The members that name the host. The schema wants at least one. */
static void put_host(struct record *record)
{
	map(record, KEY("hostname"), FIELD_hostname);
	map(record, KEY("uid"), FIELD_host_id);
	if (!has(record, FIELD_hostname) && !has(record, FIELD_host_id))
		put_text(record, KEY("name"), text_of("unknown"));
}

static void put_uid(struct record *record)
{
	const struct value *host_id = &record->fields->values[FIELD_host_id];

	json_put(record->out, KEY("uid"));
	json_put_string(record->out, has(record, FIELD_host_id) ? host_id->text : text_of(""));
	record->out->size--; /* the string goes on */
	json_put_number(record->out, has(record, FIELD_host_id) ? ":" : "", record->event->seq);
	json_put(record->out, "\",");
}

static void put_parent(struct record *record, const char *opening)
{
	if (!has(record, FIELD_ppid))
		return;
	json_put(record->out, opening);
	map(record, KEY("pid"), FIELD_ppid);
	map(record, KEY("uid"), FIELD_parent);
	close_object(record);
}

/* Leaves the object open. */
static void open_process(struct record *record, enum event_field program)
{
	json_put(record->out, OPEN("process"));
	put_number(record, KEY("pid"), record->event->actor.process.pid);
	record->mapped |= field_bit(FIELD_pid);
	map(record, KEY("uid"), FIELD_process);
	if (has(record, program)) {
		put_text(record, KEY("name"), name_in(record, program));
		put_file(record, OPEN("file"), program, FILE_UNKNOWN);
	}
	put_parent(record, OPEN("parent_process"));
}

static void put_actor(struct record *record)
{
	json_put(record->out, OPEN("actor"));
	map(record, KEY("app_name"), FIELD_agent);
	if (has(record, FIELD_run)) {
		json_put(record->out, OPEN("session"));
		map(record, KEY("uid"), FIELD_run);
		close_object(record);
	}
	if (!has(record, FIELD_pid)) {
		put_text(record, KEY("app_uid"), text_of("reins"));
		close_object(record);
		return;
	}
	json_put_number(record->out, OPEN("user") KEY("uid") "\"", record->event->actor.uid);
	json_put(record->out, "\"},");
	record->mapped |= field_bit(FIELD_uid);
	/* A fork is the new process's event to reins, and its parent's deed to OCSF. */
	if (record->event->op == REINS__V1__OP__OP_FORK) {
		put_parent(record, OPEN("process"));
	} else {
		open_process(record, FIELD_exe);
		close_object(record);
	}
	close_object(record);
}

static void put_file_activity(struct record *record)
{
	Op op = record->event->op;

	if (op == REINS__V1__OP__OP_SYMLINK) {
		put_file(record, OPEN("file"), FIELD_path, FILE_SYMLINK);
		return;
	}
	put_file(record, OPEN("file"), FIELD_path,
		 op == REINS__V1__OP__OP_MKDIR ? FILE_FOLDER : FILE_UNKNOWN);
	if (has(record, FIELD_to))
		put_file(record, OPEN("file_result"), FIELD_to, FILE_UNKNOWN);
}

static void put_fork(struct record *record)
{
	json_put(record->out, PAIR("launch_type", 2, "Fork"));
	open_process(record, FIELD_exe);
	close_object(record);
}

static void put_exec(struct record *record)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };

	json_put(record->out, PAIR("launch_type", 3, "Exec"));
	open_process(record, FIELD_path);
	describe_arguments(&line, record->event->argv);
	put_text(record, KEY("cmd_line"), buffer_text(&line));
	map(record, KEY("working_directory"), FIELD_cwd);
	close_object(record);
}

static void put_exit(struct record *record)
{
	open_process(record, FIELD_exe);
	close_object(record);
	map(record, KEY("exit_code"), FIELD_exit_code);
}

static void put_own_endpoint(struct record *record, const char *opening)
{
	json_put(record->out, opening);
	put_host(record);
	close_object(record);
}

static void put_endpoint(struct record *record, const char *opening)
{
	json_put(record->out, opening);
	map(record, KEY("ip"), FIELD_addr);
	map(record, KEY("port"), FIELD_port);
	map(record, KEY("hostname"), FIELD_host);
	map(record, KEY("name"), FIELD_path);
	if (!has(record, FIELD_addr) && !has(record, FIELD_host) && !has(record, FIELD_path))
		put_text(record, KEY("name"), text_of("unknown"));
	close_object(record);
}

static const char *direction_of(const struct event *event)
{
	if (event->protocol == REINS__V1__PROTOCOL__PROTOCOL_UNIX)
		return PAIR("direction", 4, "Local");
	if (event->op == REINS__V1__OP__OP_CONNECT || event->op == REINS__V1__OP__OP_REQUEST)
		return PAIR("direction", 2, "Outbound");
	if (event->op == REINS__V1__OP__OP_CLOSE)
		return PAIR("direction", 0, "Unknown");
	return PAIR("direction", 1, "Inbound");
}

static void put_network_activity(struct record *record)
{
	const struct event *event = record->event;
	bool accepted = event->op == REINS__V1__OP__OP_ACCEPT;

	put_endpoint(record, accepted ? OPEN("src_endpoint") : OPEN("dst_endpoint"));
	if (event->op != REINS__V1__OP__OP_LISTEN)
		put_own_endpoint(record, accepted ? OPEN("dst_endpoint") : OPEN("src_endpoint"));
	json_put(record->out, OPEN("connection_info"));
	json_put(record->out, direction_of(event));
	map(record, KEY("protocol_name"), FIELD_proto);
	close_object(record);
	if (event->op != REINS__V1__OP__OP_CLOSE)
		return;
	/* The event does not say who began the connection. */
	json_put(record->out, KEY("is_src_dst_assignment_known") "false," OPEN("traffic"));
	map(record, KEY("bytes_out"), FIELD_sent);
	map(record, KEY("bytes_in"), FIELD_received);
	close_object(record);
}

/* By their activity ids. The schema allows no other `http_method`. */
static const struct {
	const char *method, *caption;
} http_methods[] = {
	[1] = { "CONNECT", "Connect" },
	{ "DELETE", "Delete" },
	{ "GET", "Get" },
	{ "HEAD", "Head" },
	{ "OPTIONS", "Options" },
	{ "POST", "Post" },
	{ "PUT", "Put" },
	{ "TRACE", "Trace" },
	{ "PATCH", "Patch" },
};

static unsigned http_method_id(struct text method)
{
	for (unsigned id = 1; id < ARRAY_SIZE(http_methods); id++)
		if (text_equal(method, text_of(http_methods[id].method)))
			return id;
	return 0;
}

static void put_url(struct record *record)
{
	struct text url = record->event->url, path = event_url_path(record->event);

	json_put(record->out, OPEN("url"));
	map(record, KEY("hostname"), FIELD_host);
	map(record, KEY("port"), FIELD_port);
	put_text(record, KEY("path"), path);
	if (path.size < url.size)
		put_text(record, KEY("query_string"),
			 (struct text){ url.bytes + path.size + 1, url.size - path.size - 1 });
	close_object(record);
	record->mapped |= field_bit(FIELD_url);
}

static void put_http_activity(struct record *record)
{
	put_network_activity(record);
	/* Even an empty one, since the class needs it or a response. */
	json_put(record->out, OPEN("http_request"));
	if (http_method_id(record->event->method))
		map(record, KEY("http_method"), FIELD_method);
	if (has(record, FIELD_url))
		put_url(record);
	close_object(record);
	if (!has(record, FIELD_status))
		return;
	json_put(record->out, OPEN("http_response"));
	map(record, KEY("code"), FIELD_status);
	close_object(record);
}

static void put_dns_activity(struct record *record)
{
	struct text addrs = record->event->addrs;

	put_own_endpoint(record, OPEN("src_endpoint"));
	json_put(record->out, OPEN("query"));
	put_text(record, KEY("hostname"), record->event->host);
	close_object(record);
	record->mapped |= field_bit(FIELD_host) | field_bit(FIELD_addrs);
	if (!addrs.size)
		return;
	json_put(record->out, KEY("answers") "[");
	for (struct formatted address; addrs_next(&addrs, &address); close_object(record))
		put_text(record, "{" KEY("rdata"), text_of(address.text));
	json_close(record->out, ']');
	json_put(record->out, ",");
}

static void put_detection_finding(struct record *record)
{
	json_put(record->out, OPEN("finding_info"));
	put_uid(record);
	map(record, KEY("title"), FIELD_what);
	close_object(record);
	if (!has(record, FIELD_path) && !has(record, FIELD_proto))
		return;
	json_put(record->out, KEY("evidences") "[{");
	if (has(record, FIELD_proto))
		put_endpoint(record, OPEN("dst_endpoint"));
	else
		put_file(record, OPEN("file"), FIELD_path, FILE_UNKNOWN);
	json_close(record->out, '}');
	json_put(record->out, "],");
}

static void put_application(struct record *record)
{
	json_put(record->out, OPEN("app"));
	put_text(record, KEY("name"),
		 has(record, FIELD_agent) ? record->event->actor.agent : text_of("reins"));
	map(record, KEY("uid"), FIELD_run);
	close_object(record);
}

struct class
{
	unsigned uid; /* its category's, and three digits */
	const char *name, *category;
};

static const struct class base_event = { 0, "Base Event", "Uncategorized" },
			  file_activity = { 1001, "File System Activity", "System Activity" },
			  process_activity = { 1007, "Process Activity", "System Activity" },
			  detection_finding = { 2004, "Detection Finding", "Findings" },
			  network_activity = { 4001, "Network Activity", "Network Activity" },
			  http_activity = { 4002, "HTTP Activity", "Network Activity" },
			  dns_activity = { 4003, "DNS Activity", "Network Activity" },
			  application_lifecycle = { 6002, "Application Lifecycle",
						    "Application Activity" },
			  application_error = { 6008, "Application Error", "Application Activity" };

struct activity {
	const struct class *class;
	unsigned id;
	const char *name;
	void (*put)(struct record *record); /* what the class has of its own, if anything */
};

static struct activity activity_of_request(struct text method)
{
	unsigned id = http_method_id(method);

	if (id)
		return (struct activity){ &http_activity, id, http_methods[id].caption,
					  put_http_activity };
	return (struct activity){ &http_activity, method.size ? 99 : 0,
				  method.size ? "Other" : "Unknown", put_http_activity };
}

static struct activity activity_of(const struct event *event)
{
	static const struct activity activities[] = {
		[REINS__V1__OP__OP_READ] = { &file_activity, 2, "Read", put_file_activity },
		[REINS__V1__OP__OP_WRITE] = { &file_activity, 3, "Update", put_file_activity },
		[REINS__V1__OP__OP_CREATE] = { &file_activity, 1, "Create", put_file_activity },
		[REINS__V1__OP__OP_MKDIR] = { &file_activity, 1, "Create", put_file_activity },
		[REINS__V1__OP__OP_DELETE] = { &file_activity, 4, "Delete", put_file_activity },
		[REINS__V1__OP__OP_TRUNCATE] = { &file_activity, 3, "Update", put_file_activity },
		[REINS__V1__OP__OP_SETATTR] = { &file_activity, 6, "Set Attributes",
						put_file_activity },
		[REINS__V1__OP__OP_RENAME] = { &file_activity, 5, "Rename", put_file_activity },
		[REINS__V1__OP__OP_LINK] = { &file_activity, 1, "Create", put_file_activity },
		[REINS__V1__OP__OP_SYMLINK] = { &file_activity, 1, "Create", put_file_activity },
		[REINS__V1__OP__OP_FORK] = { &process_activity, 1, "Launch", put_fork },
		[REINS__V1__OP__OP_EXEC] = { &process_activity, 1, "Launch", put_exec },
		[REINS__V1__OP__OP_EXIT] = { &process_activity, 2, "Terminate", put_exit },
		[REINS__V1__OP__OP_CONNECT] = { &network_activity, 1, "Open",
						put_network_activity },
		[REINS__V1__OP__OP_LISTEN] = { &network_activity, 7, "Listen",
					       put_network_activity },
		[REINS__V1__OP__OP_ACCEPT] = { &network_activity, 1, "Open", put_network_activity },
		[REINS__V1__OP__OP_CLOSE] = { &network_activity, 2, "Close", put_network_activity },
		[REINS__V1__OP__OP_DNS] = { &dns_activity, 1, "Query", put_dns_activity },
		[REINS__V1__OP__OP_GUARD] = { &detection_finding, 1, "Create",
					      put_detection_finding },
		[REINS__V1__OP__OP_START] = { &application_lifecycle, 3, "Start", put_application },
		[REINS__V1__OP__OP_END] = { &application_lifecycle, 4, "Stop", put_application },
		[REINS__V1__OP__OP_POLICY] = { &application_lifecycle, 8, "Update",
					       put_application },
		[REINS__V1__OP__OP_LOSS] = { &application_error, 1, "General Error", NULL },
		[REINS__V1__OP__OP_LABEL] = { &application_lifecycle, 8, "Update",
					      put_application },
		[REINS__V1__OP__OP_RELEASE] = { &application_lifecycle, 8, "Update",
						put_application },
		[REINS__V1__OP__OP_ANSWER] = { &application_lifecycle, 99, "Answer",
					       put_application },
	};

	if (event->op == REINS__V1__OP__OP_REQUEST)
		return activity_of_request(event->method);
	if (event->op == REINS__V1__OP__OP_DNS && event->addrs.size)
		return (struct activity){ &dns_activity, 2, "Response", put_dns_activity };
	if ((size_t)event->op < ARRAY_SIZE(activities) && activities[event->op].class)
		return activities[event->op];
	return (struct activity){ &base_event, 99, event_op_name(event->op), NULL };
}

static void put_classification(struct record *record, const struct activity *activity)
{
	const struct class *class = activity->class;

	put_number(record, KEY("category_uid"), class->uid / 1000);
	put_text(record, KEY("category_name"), text_of(class->category));
	put_number(record, KEY("class_uid"), class->uid);
	put_text(record, KEY("class_name"), text_of(class->name));
	put_number(record, KEY("activity_id"), activity->id);
	put_text(record, KEY("activity_name"), text_of(activity->name));
	put_number(record, KEY("type_uid"), class->uid * 100 + activity->id);
}

static void put_metadata(struct record *record)
{
	json_put(record->out, OPEN("metadata"));
	put_uid(record);
	map(record, KEY("is_truncated"), FIELD_truncated);
	map(record, KEY("labels"), FIELD_labels);
	map(record, KEY("correlation_uid"), FIELD_tool_call);
	json_put(record->out, "\"version\":\"" OCSF_VERSION "\","
			      "\"profiles\":[\"host\",\"security_control\"],"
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

static void put_judgement(struct record *record)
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
	struct record record = { .out = out, .event = event, .fields = fields };
	struct activity activity = activity_of(event);

	put_number(&record, "{" KEY("time"), event->time / NS_PER_MS);
	put_classification(&record, &activity);
	describe_event(&message, event);
	put_text(&record, KEY("message"), buffer_text(&message));
	put_judgement(&record);
	put_metadata(&record);
	json_put(out, OPEN("device") KEY("type_id") "0,");
	put_host(&record);
	close_object(&record);
	put_actor(&record);
	if (activity.put)
		activity.put(&record);

	fields->present &= ~record.mapped;
	json_put(out, KEY("unmapped"));
	json_put_object(out, fields);
	json_put(out, "}");
}
