#include "gateway/subject.h"

#include "aws/call.h"

const char *subject_host(struct subject subject)
{
	return subject.query ? subject.query->hosts[0] : subject.request->host;
}

const char *subject_noun(struct subject subject)
{
	if (!subject.query)
		return "request";
	return subject.query->statement ? "statement" : "connection";
}

int subject_judge(struct subject subject, struct matcher *matcher, struct buffer *reading)
{
	if (subject.query)
		return query_judge(&gateway.policy, matcher, subject.query);
	return request_judge_telling(&gateway.policy, matcher, subject.request, reading);
}

static void identify_request(const struct http_request *request, struct buffer *out)
{
	struct text target = request->target, path = { "", 0 };

	text_next_part(&target, '?', &path);
	buffer_printf(out, "%.*s %.*s ", (int)request->method.size, request->method.bytes,
		      (int)path.size, path.bytes);
	aws_action_tell(request, out);
}

static void identify_query(const struct sql_query *query, struct buffer *out)
{
	const struct sql_statement *statement = query->statement;

	buffer_printf(out, "%s%c%s%c", query->database ?: "", 0, statement->sql, 0);
	for (size_t i = 0; i < statement->effect_count; i++)
		buffer_add(out, text_of_value(&statement->effects[i].kinds));
	sql_statement_tables(statement, out);
}

void subject_identify(struct subject subject, struct buffer *out)
{
	if (subject.query)
		identify_query(subject.query, out);
	else
		identify_request(subject.request, out);
}
