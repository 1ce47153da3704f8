#include "export/ocsf_objects.h"

#include "query/describe.h"

static struct text name_in(const struct ocsf_record *record, enum event_field path)
{
	return has(record, path) ? last_name(record->fields->values[path].text) : text_of("");
}

void ocsf_put_file(struct ocsf_record *record, const char *opening, enum event_field path,
		   enum file_type type)
{
	json_put(record->out, opening);
	put_text(record, KEY("name"), name_in(record, path));
	map(record, KEY("path"), path);
	put_number(record, KEY("type_id"), type);
	close_object(record);
}

void ocsf_put_host(struct ocsf_record *record)
{
	map(record, KEY("hostname"), FIELD_hostname);
	map(record, KEY("uid"), FIELD_host_id);
	if (!has(record, FIELD_hostname) && !has(record, FIELD_host_id))
		put_text(record, KEY("name"), text_of("unknown"));
}

void ocsf_put_uid(struct ocsf_record *record)
{
	const struct value *host_id = &record->fields->values[FIELD_host_id];

	json_put(record->out, KEY("uid"));
	json_put_string(record->out, has(record, FIELD_host_id) ? host_id->text : text_of(""));
	record->out->size--; /* the string goes on */
	json_put_number(record->out, has(record, FIELD_host_id) ? ":" : "", record->event->seq);
	json_put(record->out, "\",");
}

static void put_parent(struct ocsf_record *record, const char *opening)
{
	if (!has(record, FIELD_ppid))
		return;
	json_put(record->out, opening);
	map(record, KEY("pid"), FIELD_ppid);
	map(record, KEY("uid"), FIELD_parent);
	close_object(record);
}

void ocsf_open_process(struct ocsf_record *record, enum event_field program)
{
	json_put(record->out, OPEN("process"));
	put_number(record, KEY("pid"), record->event->actor.process.pid);
	record->mapped |= field_bit(FIELD_pid);
	map(record, KEY("uid"), FIELD_process);
	if (has(record, program)) {
		put_text(record, KEY("name"), name_in(record, program));
		ocsf_put_file(record, OPEN("file"), program, FILE_UNKNOWN);
	}
	put_parent(record, OPEN("parent_process"));
}

void ocsf_put_actor(struct ocsf_record *record)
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
		ocsf_open_process(record, FIELD_exe);
		close_object(record);
	}
	close_object(record);
}

void ocsf_put_own_endpoint(struct ocsf_record *record, const char *opening)
{
	json_put(record->out, opening);
	ocsf_put_host(record);
	close_object(record);
}

void ocsf_put_endpoint(struct ocsf_record *record, const char *opening)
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
