#include "gateway/record.h"

#include <sys/param.h>

#include "aws/call.h"
#include "gateway/ledger.h"
#include "gateway/link.h"

static struct buffer bytes, worked_out;

void record_mark_truncated(void)
{
	((struct record *)bytes.bytes)->flags |= RECORD_TRUNCATED;
}

void record_add(enum field field, struct text value)
{
	const struct field_header header = { field, (u16)MIN(value.size, MAX_PATH) };

	if (!value.size)
		return;
	if (header.size < value.size)
		record_mark_truncated();
	buffer_append(&bytes, &header, sizeof(header));
	buffer_append(&bytes, value.bytes, header.size);
}

static void add_request(const struct http_request *request)
{
	record_add(FIELD_METHOD, request->method);
	record_add(FIELD_URL, request->target);
	worked_out.size = 0;
	aws_action_tell(request, &worked_out);
	record_add(FIELD_AWS, buffer_text(&worked_out));
}

static void add_query(const struct sql_query *query)
{
	const struct sql_statement *statement = query->statement;

	record_add(FIELD_DATABASE, text_of(query->database));
	if (!statement)
		return;
	worked_out.size = 0;
	sql_statement_tables(statement, &worked_out);
	if (!statement->fault)
		record_add(FIELD_STATEMENT, text_of(sql_kind_names[statement->kind]));
	record_add(FIELD_TABLES, buffer_text(&worked_out));
	record_add(FIELD_SQL, text_of(statement->sql));
}

void record_begin(const struct origin *origin, struct subject subject,
		  const struct judgement *judgement, const char *remark)
{
	const struct decision *decision = &judgement->decision;
	struct record head = { .actor = origin->actor,
			       .policy = judgement->policy,
			       .rule = decision_rule(decision),
			       .op = subject.query ? OP_QUERY : OP_REQUEST,
			       .flags = RECORD_JUDGED,
			       .verdict = decision->verdict,
			       .would = decision->would };

	if (judgement->withheld && decision->verdict != VERDICT_ALLOW) {
		head.remark = REMARK_WITHHELD;
		head.remark_rule = judgement->withheld - 1;
	}
	bytes.size = 0;
	buffer_append(&bytes, &head, sizeof(head));
	record_add(FIELD_ENDPOINT, text_of_value(&origin->destination));
	record_add(FIELD_HOST, text_of(subject_host(subject)));
	if (subject.query)
		add_query(subject.query);
	else
		add_request(subject.request);
	record_add(FIELD_REMARK, text_of(remark));
	if (judgement->labels)
		record_add(FIELD_LABELS, text_of_value(&judgement->labels));
	if (judgement->question)
		record_add(FIELD_QUESTION, text_of_value(&judgement->question));
	if (judgement->gain.labels)
		record_add(FIELD_GAIN, text_of_value(&judgement->gain));
}

struct text record_bytes(void)
{
	return buffer_text(&bytes);
}

void judgement_take(struct judgement *judgement, const struct matcher *matcher)
{
	judgement->policy = gateway.brief->policy->id;
	judgement->decision = matcher->decision;
	judgement->labels = matcher->situation.labels;
	judgement->withheld = matcher->situation.withheld;
}

void record_send(enum note_type type, u64 id, u16 status)
{
	ledger_note_request();
	link_note((struct note_head){ .id = id, .type = type, .number = status }, record_bytes());
}
