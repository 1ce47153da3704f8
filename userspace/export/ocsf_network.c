#include "export/ocsf_network.h"

#include "export/ocsf_objects.h"

static const struct ocsf_class http_activity = { 4002, "HTTP Activity", "Network Activity" },
			       datastore_activity = { 6005, "Datastore Activity",
						      "Application Activity" };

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

void ocsf_put_network_activity(struct ocsf_record *record)
{
	const struct event *event = record->event;
	bool accepted = event->op == REINS__V1__OP__OP_ACCEPT;

	ocsf_put_endpoint(record, accepted ? OPEN("src_endpoint") : OPEN("dst_endpoint"));
	if (event->op != REINS__V1__OP__OP_LISTEN)
		ocsf_put_own_endpoint(record,
				      accepted ? OPEN("dst_endpoint") : OPEN("src_endpoint"));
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

static void put_url(struct ocsf_record *record)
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

bool ocsf_is_cloud_call(const struct event *event)
{
	return event->op == REINS__V1__OP__OP_REQUEST && event->aws.size;
}

static void put_cloud_call(struct ocsf_record *record)
{
	struct text action = record->event->aws;
	const char *colon = memchr(action.bytes, ':', action.size);

	json_put(record->out, OPEN("cloud") KEY("provider") "\"AWS\"}," OPEN("api"));
	if (colon) {
		struct text service = { action.bytes, (size_t)(colon - action.bytes) };

		put_text(record, OPEN("service") KEY("name"), service);
		close_object(record);
		text_take(&action, service.size + 1);
	}
	put_text(record, KEY("operation"), action);
	close_object(record);
	record->mapped |= field_bit(FIELD_aws);
}

static void put_http_activity(struct ocsf_record *record)
{
	ocsf_put_network_activity(record);
	if (ocsf_is_cloud_call(record->event))
		put_cloud_call(record);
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

void ocsf_put_dns_activity(struct ocsf_record *record)
{
	struct text addrs = record->event->addrs;

	ocsf_put_own_endpoint(record, OPEN("src_endpoint"));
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

struct activity ocsf_activity_of_request(const struct event *event)
{
	struct text method = event->method;
	unsigned id = http_method_id(method);

	if (id)
		return (struct activity){ &http_activity, id, http_methods[id].caption,
					  put_http_activity };
	return (struct activity){ &http_activity, method.size ? 99 : 0,
				  method.size ? "Other" : "Unknown", put_http_activity };
}

static void put_datastore_activity(struct ocsf_record *record)
{
	struct text tables = record->event->tables, table;

	ocsf_put_own_endpoint(record, OPEN("src_endpoint"));
	ocsf_put_endpoint(record, OPEN("dst_endpoint"));
	json_put(record->out,
		 PAIR("type", 1, "Database") OPEN("database") PAIR("type", 1, "Relational"));
	map(record, KEY("name"), FIELD_database);
	if (!has(record, FIELD_database))
		put_text(record, KEY("uid"), text_of("unknown"));
	close_object(record);
	/* The class has room for one, so the list stays unmapped. */
	if (argv_next(&tables, &table)) {
		put_text(record, OPEN("table") KEY("name"), table);
		close_object(record);
	}
	if (!has(record, FIELD_sql))
		return;
	json_put(record->out, OPEN("query_info"));
	ocsf_put_uid(record);
	map(record, KEY("query_string"), FIELD_sql);
	close_object(record);
}

static struct activity on_datastore(unsigned id, const char *name)
{
	return (struct activity){ &datastore_activity, id, name, put_datastore_activity };
}

struct activity ocsf_activity_of_query(const struct event *event)
{
	static const struct {
		const char *statement;
		unsigned id;
		const char *name;
	} activities[] = {
		{ "", 0, "Unknown" },	   { "select", 4, "Query" }, { "insert", 5, "Write" },
		{ "update", 2, "Update" }, { "alter", 2, "Update" }, { "create", 6, "Create" },
		{ "delete", 7, "Delete" }, { "drop", 7, "Delete" },  { "truncate", 7, "Delete" },
	};

	if (!event->sql.size)
		return on_datastore(3, "Connect");
	for (size_t i = 0; i < ARRAY_SIZE(activities); i++)
		if (text_equal(event->statement, text_of(activities[i].statement)))
			return on_datastore(activities[i].id, activities[i].name);
	return on_datastore(99, "Other");
}
