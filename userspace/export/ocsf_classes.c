#include "export/ocsf_classes.h"

#include "export/ocsf_network.h"
#include "export/ocsf_objects.h"
#include "query/describe.h"

static const struct ocsf_class base_event = { 0, "Base Event", "Uncategorized" },
			       file_activity = { 1001, "File System Activity", "System Activity" },
			       process_activity = { 1007, "Process Activity", "System Activity" },
			       detection_finding = { 2004, "Detection Finding", "Findings" },
			       network_activity = { 4001, "Network Activity", "Network Activity" },
			       dns_activity = { 4003, "DNS Activity", "Network Activity" },
			       application_lifecycle = { 6002, "Application Lifecycle",
							 "Application Activity" },
			       application_error = { 6008, "Application Error",
						     "Application Activity" };

static void put_file_activity(struct ocsf_record *record)
{
	Op op = record->event->op;

	if (op == REINS__V1__OP__OP_SYMLINK) {
		ocsf_put_file(record, OPEN("file"), FIELD_path, FILE_SYMLINK);
		return;
	}
	ocsf_put_file(record, OPEN("file"), FIELD_path,
		      op == REINS__V1__OP__OP_MKDIR ? FILE_FOLDER : FILE_UNKNOWN);
	if (has(record, FIELD_to))
		ocsf_put_file(record, OPEN("file_result"), FIELD_to, FILE_UNKNOWN);
}

static void put_fork(struct ocsf_record *record)
{
	json_put(record->out, PAIR("launch_type", 2, "Fork"));
	ocsf_open_process(record, FIELD_exe);
	close_object(record);
}

static void put_exec(struct ocsf_record *record)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };

	json_put(record->out, PAIR("launch_type", 3, "Exec"));
	ocsf_open_process(record, FIELD_path);
	describe_arguments(&line, record->event->argv);
	put_text(record, KEY("cmd_line"), buffer_text(&line));
	map(record, KEY("working_directory"), FIELD_cwd);
	close_object(record);
}

static void put_exit(struct ocsf_record *record)
{
	ocsf_open_process(record, FIELD_exe);
	close_object(record);
	map(record, KEY("exit_code"), FIELD_exit_code);
}

static void put_detection_finding(struct ocsf_record *record)
{
	json_put(record->out, OPEN("finding_info"));
	ocsf_put_uid(record);
	map(record, KEY("title"), FIELD_what);
	close_object(record);
	if (!has(record, FIELD_path) && !has(record, FIELD_proto))
		return;
	json_put(record->out, KEY("evidences") "[{");
	if (has(record, FIELD_proto))
		ocsf_put_endpoint(record, OPEN("dst_endpoint"));
	else
		ocsf_put_file(record, OPEN("file"), FIELD_path, FILE_UNKNOWN);
	json_close(record->out, '}');
	json_put(record->out, "],");
}

static void put_application(struct ocsf_record *record)
{
	json_put(record->out, OPEN("app"));
	put_text(record, KEY("name"),
		 has(record, FIELD_agent) ? record->event->actor.agent : text_of("reins"));
	map(record, KEY("uid"), FIELD_run);
	close_object(record);
}

struct activity ocsf_activity_of(const struct event *event)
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
						ocsf_put_network_activity },
		[REINS__V1__OP__OP_LISTEN] = { &network_activity, 7, "Listen",
					       ocsf_put_network_activity },
		[REINS__V1__OP__OP_ACCEPT] = { &network_activity, 1, "Open",
					       ocsf_put_network_activity },
		[REINS__V1__OP__OP_CLOSE] = { &network_activity, 2, "Close",
					      ocsf_put_network_activity },
		[REINS__V1__OP__OP_DNS] = { &dns_activity, 1, "Query", ocsf_put_dns_activity },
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
		return ocsf_activity_of_request(event);
	if (event->op == REINS__V1__OP__OP_QUERY)
		return ocsf_activity_of_query(event);
	if (event->op == REINS__V1__OP__OP_DNS && event->addrs.size)
		return (struct activity){ &dns_activity, 2, "Response", ocsf_put_dns_activity };
	if ((size_t)event->op < ARRAY_SIZE(activities) && activities[event->op].class)
		return activities[event->op];
	return (struct activity){ &base_event, 99, event_op_name(event->op), NULL };
}
