#include "gateway/request.h"

#include <llhttp.h>

#include "base/error.h"

static bool read_port(const char *digits, int *out)
{
	size_t count = strspn(digits, "0123456789");

	*out = (int)strtol(digits, NULL, 10);
	return count && count <= 5 && !digits[count] && *out <= UINT16_MAX;
}

static bool read_site(struct text text, struct site *out)
{
	char host[MAX_HOST_NAME + sizeof(".:65535")], *colon;

	*out = (struct site){ .port = -1 };
	if (!text.size || text.size >= sizeof(host))
		return false;
	memcpy(host, text.bytes, text.size);
	host[text.size] = 0;
	colon = strchr(*host == '[' ? strchrnul(host, ']') : host, ':');
	if (colon) {
		*colon = 0;
		if (!read_port(colon + 1, &out->port))
			return false;
	}
	if (host_name_parse(host, &out->name))
		return true;
	out->name = (struct host_name){ 0 };
	return address_parse(host, &out->address);
}

static bool is_same_site(const struct site *one, const struct site *other, int usual_port)
{
	return !strcmp(one->name.text, other->name.text) &&
	       address_equal(&one->address, &other->address) &&
	       (one->port < 0 ? usual_port : one->port) ==
		       (other->port < 0 ? usual_port : other->port);
}

static u16 read_host(struct parsed_request *request)
{
	struct text value;
	size_t count = head_find(&request->head, "host", &value);

	if (count != 1)
		return fail(HTTP_STATUS_BAD_REQUEST, "the request has %s Host header; send one",
			    count ? "more than one" : "no");
	if (!read_site(value, &request->site))
		return fail(HTTP_STATUS_BAD_REQUEST, "the Host header is no host name or address");
	return 0;
}

static u16 read_absolute_target(struct parsed_request *request, bool is_tls)
{
	struct text *target = &request->head.target, rest = *target;
	struct text scheme = text_of(is_tls ? "https://" : "http://"), authority;
	struct site site;

	if (rest.size < scheme.size || strncasecmp(rest.bytes, scheme.bytes, scheme.size) != 0)
		return fail(HTTP_STATUS_BAD_REQUEST, "the target must start with / or %s",
			    scheme.bytes);
	text_skip(&rest, scheme.size);
	authority = (struct text){ rest.bytes, strcspn(rest.bytes, "/? ") };
	if (!read_site(authority, &site) || !is_same_site(&site, &request->site, is_tls ? 443 : 80))
		return fail(HTTP_STATUS_BAD_REQUEST,
			    "the target names another host than the Host header");
	text_skip(&rest, authority.size);
	if (!text_starts_with(rest, "/")) {
		request->rooted_target = xasprintf("/%.*s", (int)rest.size, rest.bytes);
		rest = text_of(request->rooted_target);
	}
	*target = rest;
	return 0;
}

static u16 read_target(struct parsed_request *request, bool is_tls)
{
	const struct head *head = &request->head;

	if (is_word(head->method, "CONNECT"))
		return fail(
			HTTP_STATUS_METHOD_NOT_ALLOWED,
			"CONNECT would hide requests from the rules; connect to the host itself, with no proxy");
	if (memchr(head->target.bytes, '#', head->target.size))
		return fail(HTTP_STATUS_BAD_REQUEST,
			    "the target holds a #, which servers read differently; write %%23");
	if (text_starts_with(head->target, "/") ||
	    (is_word(head->target, "*") && is_word(head->method, "OPTIONS")))
		return 0;
	return read_absolute_target(request, is_tls);
}

static u16 read_framing(struct parsed_request *request)
{
	struct text method = request->head.method, value;

	/* CGI and its heirs cannot tell these from the real ones. */
	if (head_find(&request->head, "content_length", &value) ||
	    head_find(&request->head, "transfer_encoding", &value))
		return fail(
			HTTP_STATUS_BAD_REQUEST,
			"the request cannot be read: its framing is ambiguous (a _ in place of a -)");
	if (body_begin(&request->body, &request->head, FRAMING_NONE) < 0)
		return fail(HTTP_STATUS_BAD_REQUEST, "the request cannot be read: %s", failure());
	request->has_odd_body = !request->body.is_done && !is_word(method, "POST") &&
				!is_word(method, "PUT") && !is_word(method, "PATCH");
	return 0;
}

static u16 read_expectation(struct parsed_request *request)
{
	struct text value;
	size_t count = head_find(&request->head, "expect", &value);

	if (count > 1 || (count && !is_word(value, "100-continue")))
		return fail(HTTP_STATUS_EXPECTATION_FAILED, "Expect can only be 100-continue");
	request->expects_continue = count && !request->head.is_old;
	return 0;
}

static u16 read_upgrade(struct parsed_request *request)
{
	const struct head *head = &request->head;
	struct text value;

	if (!head_find(head, "upgrade", &value) || head->is_old ||
	    !head_lists(head, "connection", text_of("upgrade")))
		return 0;
	if (head_lists(head, "upgrade", text_of("websocket"))) {
		if (!is_word(head->method, "GET") || !request->body.is_done)
			return fail(HTTP_STATUS_BAD_REQUEST,
				    "a WebSocket must be opened by a GET with no body");
		request->wants_websocket = true;
		return 0;
	}
	/* These are mere offers: their clients go on in HTTP/1.1. */
	if (is_word(value, "h2c") || text_starts_with(value, "TLS/1."))
		return 0;
	return fail(
		HTTP_STATUS_NOT_IMPLEMENTED,
		"the gateway carries no upgrade but to WebSocket, since it could not judge what follows");
}

u16 request_interpret(struct parsed_request *request, bool is_tls)
{
	u16 status = read_host(request);

	status = status ?: read_target(request, is_tls);
	status = status ?: read_framing(request);
	status = status ?: read_expectation(request);
	status = status ?: read_upgrade(request);
	request->keeps_alive = !status && head_keeps_alive(&request->head);
	/* Before the gate sees them, or Connection could take away a header that it went by. */
	head_drop_hop_headers(&request->head);
	return status;
}

void request_release(struct parsed_request *request)
{
	head_free(&request->head);
	body_free(&request->body);
	free(request->rooted_target);
}
