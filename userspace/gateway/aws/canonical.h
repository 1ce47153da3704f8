/* The parts of a request in the one spelling in which AWS signs them. Each function appends. */
#pragma once

#include "policy/http_request.h"

/* S3 takes a path as it is. Other services resolve its dots, and encode it once more. */
void canonical_path(struct text path, bool is_s3, struct buffer *out);
/*
 * The query as it is to be sent: in its order, with no parameter of a signature, and with just
 * those escapes that AWS would write, so that no server computes another canonical form.
 */
void query_respell(struct text query, struct buffer *out);
/* Of a query that is respelled. */
void canonical_query(struct text query, struct buffer *out);
/* Sorts the headers. `names` gets their list, as in SignedHeaders. */
void canonical_headers(struct http_header *headers, size_t count, struct buffer *out,
		       struct buffer *names);
