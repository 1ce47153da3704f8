/* What comes before the gate: an HTTP request, or a SQL statement. */
#pragma once

#include "gateway/gateway.h"
#include "policy/http_request.h"
#include "policy/sql_query.h"

/* It has one of the two. */
struct subject {
	const struct http_request *request;
	const struct sql_query *query; /* with no statement, it stands for its connection */
};

/* As in struct http_request. */
const char *subject_host(struct subject subject);
const char *subject_noun(struct subject subject);
/* As request_judge_telling(). */
int subject_judge(struct subject subject, struct matcher *matcher, struct buffer *reading);
/* Appends what makes two subjects the same, for a standing approval. */
void subject_identify(struct subject subject, struct buffer *out);
