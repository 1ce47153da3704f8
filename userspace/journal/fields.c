#include "journal/fields.h"

#define AS_KIND(name, type) { #name, VALUE_##type },
const struct field_kind field_kinds[EVENT_FIELD_COUNT] = { EVENT_FIELDS(AS_KIND) };

static void set_number(struct fields *fields, enum event_field field, uint64_t number)
{
	fields->present |= field_bit(field);
	fields->values[field] = (struct value){ .number = number };
}

/* The rest leave out what is empty, false or unspecified. */
static void set_text(struct fields *fields, enum event_field field, struct text text)
{
	if (!text.size)
		return;
	fields->present |= field_bit(field);
	fields->values[field] = (struct value){ .text = text };
}

static void set_flag(struct fields *fields, enum event_field field, bool flag)
{
	if (flag)
		set_number(fields, field, true);
}

static void set_enum(struct fields *fields, enum event_field field, unsigned number,
		     const char *word)
{
	set_text(fields, field, text_of(word));
	fields->values[field].number = number;
}

/* printf() would be a third of the work, and most events follow one of the same process. */
static struct spelled_ids spell_ids(const struct actor *actor)
{
	static _Thread_local struct actor last;
	static _Thread_local struct spelled_ids ids;

	if (actor->run != last.run)
		ids.run = run_id_format(actor->run);
	if (!process_id_equal(actor->process, last.process))
		ids.process = process_id_format(actor->process);
	if (!process_id_equal(actor->parent, last.parent))
		ids.parent = process_id_format(actor->parent);
	last = *actor;
	return ids;
}

static void set_actor(struct fields *fields, const struct actor *actor)
{
	set_text(fields, FIELD_agent, actor->agent);
	fields->ids = spell_ids(actor);
	if (actor->run)
		set_text(fields, FIELD_run, text_of(fields->ids.run.text));
	if (!actor->process.pid)
		return;
	set_number(fields, FIELD_pid, actor->process.pid);
	set_number(fields, FIELD_ppid, actor->parent.pid);
	set_number(fields, FIELD_uid, actor->uid);
	set_text(fields, FIELD_exe, actor->exe);
	set_text(fields, FIELD_process, text_of(fields->ids.process.text));
	if (actor->parent.pid)
		set_text(fields, FIELD_parent, text_of(fields->ids.parent.text));
}

static void set_program(struct fields *fields, const struct event *event)
{
	/* Even with no arguments. */
	if (event->op == REINS__V1__OP__OP_EXEC)
		set_number(fields, FIELD_argv, 0);
	set_text(fields, FIELD_argv, event->argv);
	set_text(fields, FIELD_cwd, event->cwd);
	set_text(fields, FIELD_called_as, event->called_as);
	set_text(fields, FIELD_interpreter, event->interpreter);
	set_flag(fields, FIELD_anonymous, event->anonymous);
	if (event->signal)
		set_number(fields, FIELD_signal, event->signal);
	else if (event->op == REINS__V1__OP__OP_EXIT)
		set_number(fields, FIELD_exit_code, event->exit_code);
}

static void set_socket(struct fields *fields, const struct event *event)
{
	set_enum(fields, FIELD_proto, event->protocol, event_protocol_name(event->protocol));
	set_text(fields, FIELD_host, event->host);
	set_text(fields, FIELD_addrs, event->addrs);
	if (event_has_address(event)) {
		fields->addr = event_address(event);
		set_text(fields, FIELD_addr, text_of(fields->addr.text));
	}
	if (event_has_port(event))
		set_number(fields, FIELD_port, event->port);
	if (event->op == REINS__V1__OP__OP_CLOSE) {
		set_number(fields, FIELD_sent, event->sent);
		set_number(fields, FIELD_received, event->received);
	}
}

static void set_request(struct fields *fields, const struct event *event)
{
	set_text(fields, FIELD_method, event->method);
	set_text(fields, FIELD_url, event->url);
	if (event->status)
		set_number(fields, FIELD_status, event->status);
	set_text(fields, FIELD_credential, event->credential);
	set_text(fields, FIELD_body, event->body);
	set_text(fields, FIELD_aws, event->aws);
}

static void set_query(struct fields *fields, const struct event *event)
{
	set_text(fields, FIELD_database, event->database);
	set_text(fields, FIELD_statement, event->statement);
	set_text(fields, FIELD_tables, event->tables);
	set_text(fields, FIELD_sql, event->sql);
}

static void set_checkpoint(struct fields *fields, const struct event *event)
{
	set_text(fields, FIELD_signer, event->signer);
	set_text(fields, FIELD_chain, event->chain);
	set_number(fields, FIELD_oldest, event->oldest);
	set_text(fields, FIELD_key, event->key);
	set_text(fields, FIELD_signature, event->signature);
}

static void set_context(struct fields *fields, const struct event *event)
{
	set_text(fields, FIELD_label, event->label);
	set_text(fields, FIELD_labels, event->labels);
	set_text(fields, FIELD_by, event->by);
	set_text(fields, FIELD_tool_call, event->tool_call);
	if (event->cause)
		set_number(fields, FIELD_cause, event->cause);
	if (event->ask)
		set_number(fields, FIELD_ask, event->ask);
}

static void set_outcome(struct fields *fields, const struct event *event)
{
	set_enum(fields, FIELD_verdict, event->verdict, event_verdict_name(event->verdict));
	set_enum(fields, FIELD_would, event->would, event_verdict_name(event->would));
	set_text(fields, FIELD_rule, event->rule);
	set_text(fields, FIELD_because, event->because);
}

void fields_of_event(struct fields *out, const struct event *event)
{
	out->present = 0;
	set_number(out, FIELD_seq, event->seq);
	set_number(out, FIELD_time, event->time);
	set_actor(out, &event->actor);
	set_enum(out, FIELD_op, event->op, event_op_name(event->op));
	set_text(out, FIELD_path, event->path);
	set_text(out, FIELD_to, event->to);
	set_program(out, event);
	set_socket(out, event);
	set_request(out, event);
	set_query(out, event);
	set_text(out, FIELD_what, event->what);
	set_text(out, FIELD_cgroup, event->cgroup);
	set_text(out, FIELD_digest, event->digest);
	if (event->op == REINS__V1__OP__OP_LOSS)
		set_number(out, FIELD_lost, event->lost);
	if (event->op == REINS__V1__OP__OP_CHECKPOINT)
		set_checkpoint(out, event);
	set_outcome(out, event);
	set_context(out, event);
	set_flag(out, FIELD_truncated, event->truncated);
	set_flag(out, FIELD_masked, event->masked);
}

void fields_add_host(struct fields *fields, const char *name, const char *id)
{
	set_text(fields, FIELD_hostname, text_of(name));
	set_text(fields, FIELD_host_id, text_of(id));
}
