#include "gateway/aws/signed_head.h"

#include "aws/signature.h"
#include "gateway/aws/canonical.h"
#include "gateway/head.h"
#include "policy/media.h"

#define SECRET(name) _cleanup_(buffer_wipe) struct buffer name = { 0 }

static const char *const replaced[] = { "authorization", "x-amz-date", "x-amz-security-token",
					"x-amz-content-sha256", NULL };
/* They do not change what a call does, and a balancer before the service may change them. */
static const char *const left_unsigned[] = {
	"accept-encoding",   "connection",	"expect",
	"transfer-encoding", "upgrade",		"user-agent",
	"x-amzn-trace-id",   "x-forwarded-for", NULL,
};

static bool is_among(const struct http_header *header, const char *const *names)
{
	while (*names && !header_is(header, *names))
		names++;
	return *names;
}

static bool take_header(struct text *lines, struct http_header *out)
{
	struct text line = text_take_until(lines, "\r");

	text_skip(lines, lines->size > 0);
	out->name = text_take_until(&line, ":");
	out->value = text_trim(line);
	return out->name.size;
}

static void add_header(struct text name, struct text value, struct buffer *out)
{
	buffer_add(out, name);
	buffer_add(out, text_of(": "));
	buffer_add(out, value);
	buffer_add(out, text_of("\r\n"));
}

static void write_request_line(struct text line, bool is_s3, struct buffer *out,
			       struct buffer *canonical)
{
	struct text method = text_take_until(&line, " "), target = text_take_until(&line, " ");
	struct text path = text_take_until(&target, "?");
	SECRET(query);

	query_respell(target, &query);
	buffer_printf(out, "%.*s %.*s%s", (int)method.size, method.bytes, (int)path.size,
		      path.bytes, query.size ? "?" : "");
	buffer_add(out, buffer_text(&query));
	buffer_add(out, text_of(" HTTP/1.1\r\n"));

	buffer_printf(canonical, "%.*s\n", (int)method.size, method.bytes);
	canonical_path(path, is_s3, canonical);
	buffer_append(canonical, "\n", 1);
	canonical_query(buffer_text(&query), canonical);
	buffer_append(canonical, "\n", 1);
}

static void write_headers(struct text lines, const struct signing_terms *terms, const char *time,
			  struct buffer *out)
{
	struct http_header header;

	while (take_header(&lines, &header))
		if (!is_among(&header, replaced))
			add_header(header.name, header.value, out);
	add_header(text_of("X-Amz-Date"), text_of(time), out);
	if (terms->states_payload)
		add_header(text_of("X-Amz-Content-SHA256"), text_of(terms->payload), out);
	if (terms->key.token.size)
		add_header(text_of("X-Amz-Security-Token"), terms->key.token, out);
}

/* Whatever the client chose to sign. Proxies drop a length of 0. */
static void add_canonical_headers(struct text lines, struct buffer *canonical, struct buffer *names)
{
	_cleanup_(freep) struct http_header *headers = NULL;
	struct http_header header;
	size_t count = 0;

	while (take_header(&lines, &header))
		if (!is_among(&header, left_unsigned) &&
		    !(header_is(&header, "content-length") && is_word(header.value, "0")))
			array_push(headers, count, header);
	canonical_headers(headers, count, canonical, names);
}

void signed_head_write(struct text head, const struct signing_terms *terms, struct signer *signer,
		       struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer names = { 0 };
	SECRET(canonical);
	size_t start;

	write_request_line(text_take_until(&head, "\n"), terms->is_s3, out, &canonical);
	start = out->size;
	write_headers(head, terms, signer->time, out);
	add_canonical_headers(text_after(buffer_text(out), start), &canonical, &names);
	buffer_printf(&canonical, "\n%s\n%s", names.bytes, terms->payload);
	signer_sign_request(signer, buffer_text(&canonical));
	buffer_printf(out,
		      "Authorization: " AWS_ALGORITHM
		      " Credential=%.*s/%s, SignedHeaders=%s, Signature=%s\r\n\r\n",
		      (int)terms->key.id.size, terms->key.id.bytes, signer->scope.bytes,
		      names.bytes, signer->signature.text);
}
