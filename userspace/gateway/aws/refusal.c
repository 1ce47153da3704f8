#include "gateway/aws/refusal.h"

#include <llhttp.h>

#include "aws/call.h"
#include "base/escape.h"
#include "policy/media.h"

#define XML_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define REQUEST_ID "reins"

/* The SDKs retry by a list of codes, which has none of these, and for a status of 500 or more. */
static const char *code_of(enum aws_protocol protocol, u16 status)
{
	if (status >= HTTP_STATUS_INTERNAL_SERVER_ERROR)
		return "GatewayError";
	if (status != HTTP_STATUS_FORBIDDEN)
		return "InvalidRequest";
	if (protocol == AWS_EC2)
		return "UnauthorizedOperation";
	return protocol == AWS_QUERY || protocol == AWS_S3 || protocol == AWS_REST_XML
		       ? "AccessDenied"
		       : "AccessDeniedException";
}

/* XML has no spelling for control characters, nor for U+FFFE and U+FFFF. */
static void add_xml_text(struct text text, struct buffer *out)
{
	while (text.size) {
		if (text_starts_with(text, "\xef\xbf\xbe") ||
		    text_starts_with(text, "\xef\xbf\xbf"))
			buffer_append(out, "?", text_take(&text, 3).size != 0);
		else if (is_one_of(*text.bytes, "<>&"))
			buffer_printf(out, "&#%d;", *text_take(&text, 1).bytes);
		else
			buffer_add(out, text_take(&text, 1));
	}
}

static void add_xml(enum aws_protocol protocol, const char *code, const char *message,
		    struct buffer *out)
{
	const char *start = "<ErrorResponse><Error><Type>Sender</Type>";
	const char *end = "</Error><RequestId>" REQUEST_ID "</RequestId></ErrorResponse>";

	if (protocol == AWS_EC2) {
		start = "<Response><Errors><Error>";
		end = "</Error></Errors><RequestID>" REQUEST_ID "</RequestID></Response>";
	} else if (protocol == AWS_S3) {
		start = "<Error>";
		end = "<RequestId>" REQUEST_ID "</RequestId></Error>";
	}
	buffer_printf(out, XML_START "%s<Code>%s</Code><Message>", start, code);
	add_xml_text(text_of(message), out);
	buffer_printf(out, "</Message>%s\n", end);
}

static void add_json(const char *code, const char *message, struct buffer *out)
{
	json_t *error = xchecked(json_pack("{ssss}", "__type", code, "message", message));
	_cleanup_(freep) char *text = xchecked(json_dumps(error, JSON_COMPACT));

	buffer_printf(out, "%s\n", text);
	json_decref(error);
}

/* RFC 8949: a text string whose length takes four bytes. */
static void add_cbor_text(const char *text, struct buffer *out)
{
	const u32 size = htobe32((u32)strlen(text));

	buffer_append(out, "\x7a", 1);
	buffer_add(out, text_of_value(&size));
	buffer_add(out, text_of(text));
}

static void add_cbor(const char *code, const char *message, struct buffer *out)
{
	buffer_append(out, "\xa2", 1); /* a map of two */
	add_cbor_text("__type", out);
	add_cbor_text(code, out);
	add_cbor_text("message", out);
	add_cbor_text(message, out);
}

/* A client of JSON expects the very type that it sent. */
static const char *type_of(const struct http_request *request, enum aws_protocol protocol)
{
	static const char *const types[] = { "application/x-amz-json-1.0",
					     "application/x-amz-cbor-1.1" };
	struct text type;

	(void)header_find(request, "content-type", &type);
	for (size_t i = 0; protocol == AWS_JSON && i < ARRAY_SIZE(types); i++)
		if (text_starts_with(type, types[i]))
			return types[i];
	if (protocol == AWS_JSON)
		return "application/x-amz-json-1.1";
	if (protocol == AWS_CBOR)
		return "application/cbor";
	return protocol == AWS_REST ? "application/json" : "text/xml";
}

bool aws_refusal_write(const struct http_request *request, u16 status, const char *reason,
		       struct buffer *headers, struct buffer *body)
{
	enum aws_protocol protocol = aws_protocol_of(request);
	const char *code = code_of(protocol, status), *type = type_of(request, protocol);
	_cleanup_(freep) char *message = NULL;

	if (protocol == AWS_NONE)
		return false;
	message = escape(text_trim(text_of(reason)));
	buffer_printf(headers,
		      "Content-Type: %s\r\nX-Amzn-ErrorType: %s\r\nX-Amzn-RequestId: " REQUEST_ID
		      "\r\n",
		      type, code);
	if (protocol == AWS_CBOR)
		buffer_printf(headers, "Smithy-Protocol: rpc-v2-cbor\r\n");
	if (strstr(type, "xml"))
		add_xml(protocol, code, message, body);
	else
		(strstr(type, "cbor") ? add_cbor : add_json)(code, message, body);
	return true;
}
