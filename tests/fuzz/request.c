/*
 * The input is a method, a target, a header's name and value and a Content-Type, a line each, then
 * a body. What a plain server would read as forbidden is never allowed, and a verdict that was
 * reached without the body stands with it.
 */
#include <curl/curl.h>
#include <jansson.h>

#include "support/fuzz_request.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	kit_setup_for_good();
	kit_rules("{deny: request, host: open.test, url: [/admin, '/admin/**']}",
		  "{deny: request, host: open.test, method: DELETE}",
		  "{deny: request, host: open.test, url: /send, params: {to: all}}",
		  "{allow: request, host: closed.test, url: '/public/**'}",
		  "{allow: request, host: closed.test, url: /send, params: {to: ann}}",
		  "{deny: request, host: closed.test}");
	return 0;
}

static bool is_allowed(struct http_request request, const char *host)
{
	int verdict, early;

	request.host = host;
	verdict = verdict_of(&request);
	require(verdict != NEEDS_BODY);
	early = verdict_of_head(request);
	require(early == NEEDS_BODY || (early == VERDICT_ALLOW) == (verdict == VERDICT_ALLOW));
	return verdict == VERDICT_ALLOW;
}

static void decode(struct text text, struct buffer *out)
{
	int size = 0;
	char *decoded =
		text.size ? curl_easy_unescape(NULL, text.bytes, (int)text.size, &size) : NULL;

	buffer_append(out, decoded, (size_t)size);
	curl_free(decoded);
}

/* As nginx does: decoded, then with its slashes merged and its dot segments resolved. */
static void resolve(struct text path, struct buffer *out)
{
	BUFFER(decoded);

	decode(path, &decoded);
	for (path = buffer_text(&decoded); path.size;) {
		struct text name = text_take_until(&path, "/");

		if (text_equal(name, text_of(".."))) {
			const char *slash = out->size ? memrchr(out->bytes, '/', out->size) : NULL;

			out->size = slash ? (size_t)(slash - out->bytes) : 0;
		} else if (name.size && !text_equal(name, text_of("."))) {
			buffer_add(out, text_of("/"));
			buffer_add(out, name);
		}
	}
	buffer_add(out, text_of("/"));
}

static bool form_sends_to_all(struct text form)
{
	while (form.size) {
		struct text pair = text_take_until(&form, "&");
		BUFFER(key);
		BUFFER(value);

		decode(text_take_until(&pair, "="), &key);
		decode(pair, &value);
		if (text_equal(buffer_text(&key), text_of("to")) &&
		    text_equal(buffer_text(&value), text_of("all")))
			return true;
	}
	return false;
}

static bool body_sends_to_all(struct text type, struct text body)
{
	json_t *json = json_loadb(body.bytes ?: "", body.size, 0, NULL);
	bool does =
		text_equal(text_of(json_string_value(json_object_get(json, "to"))), text_of("all"));

	json_decref(json);
	return does ||
	       (text_is_word(type, "application/x-www-form-urlencoded") && form_sends_to_all(body));
}

static bool deletes(const struct http_request *request)
{
	return text_is_word(request->method, "delete") ||
	       (text_is_word(request->headers[0].name, "x-http-method-override") &&
		text_is_word(request->headers[0].value, "delete"));
}

static void check(const struct http_request *request)
{
	struct text target = request->target, query = text_take_until(&target, "#"), path;
	BUFFER(resolved);
	bool mails_all;

	resolve(text_take_until(&query, "?"), &resolved);
	path = buffer_text(&resolved);
	mails_all = text_equal(path, text_of("/send/")) &&
		    (form_sends_to_all(query) ||
		     body_sends_to_all(request->headers[1].value, request->body));
	if (is_allowed(*request, "closed.test"))
		require(text_starts_with(path, "/public/") ||
			(text_equal(path, text_of("/send/")) && !mails_all));
	if (is_allowed(*request, "open.test"))
		require(!text_is_word(text_take(&path, strlen("/admin/")), "/admin/") &&
			!deletes(request) && !mails_all);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct http_request request;

	if (request_of_input(bytes, size, &request))
		check(&request);
	return 0;
}
