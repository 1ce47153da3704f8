#include "policy/request_inquiry.h"

#include <sys/param.h>

#include "aws/call.h"
#include "base/error.h"
#include "policy/media.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"

struct url {
	bool is_tls;
	char *endpoint; /* with its port */
	struct text target;
};

static int url_split(const char *written, struct url *out)
{
	struct text rest = text_of(written), scheme = text_take_until(&rest, ":");
	_cleanup_(freep) char *authority = NULL, *host = NULL;
	const char *start, *user;
	size_t length;
	int port = -1;

	out->is_tls = text_is_word(scheme, "https") || text_is_word(scheme, "wss");
	if (!text_starts_with(rest, "//") ||
	    !(out->is_tls || text_is_word(scheme, "http") || text_is_word(scheme, "ws")))
		return fail(-EINVAL,
			    "expected a URL such as https://example.com/path, not '%.256s'",
			    written);
	start = rest.bytes + strlen("//");
	length = strcspn(start, "/?#");
	authority = xstrndup(start, length);
	user = strrchr(authority, '@');
	host = endpoint_split(user ? user + 1 : authority, &port);
	if (!host || !*host || !port || (strchr(host, ':') && *host != '['))
		return fail(
			-EINVAL,
			"the URL needs a host and perhaps a port, as in example.com or [::1]:8443");
	out->endpoint = xasprintf("%s:%d", host, port > 0 ? port : out->is_tls ? 443 : 80);
	/* No client sends the fragment. */
	out->target = (struct text){ start + length, strcspn(start + length, "#") };
	return 0;
}

static void add_header(struct request_inquiry *inquiry, struct text name, struct text value)
{
	array_push(inquiry->headers, inquiry->request.header_count,
		   (struct http_header){ name, value });
	inquiry->request.headers = inquiry->headers;
}

static int add_headers(struct request_inquiry *inquiry, const struct worded_request *worded)
{
	struct text value;

	for (size_t i = 0; i < worded->headers.count; i++) {
		struct text name;

		value = text_of(worded->headers.list[i]);
		name = text_take_until(&value, ":");
		if (!name.size || text_holds(name, ' ') || !strchr(worded->headers.list[i], ':'))
			return fail(-EINVAL, "write a header as 'Name: value'");
		add_header(inquiry, name, text_trim(value));
	}
	if (worded->body.size && !header_find(&inquiry->request, "content-length", &value) &&
	    !header_find(&inquiry->request, "transfer-encoding", &value)) {
		inquiry->length = xasprintf("%zu", worded->body.size);
		add_header(inquiry, text_of("Content-Length"), text_of(inquiry->length));
	}
	return 0;
}

/* A name has an address here only if /etc/hosts gives it one. */
static void add_credentials(const struct compiled_policy *policy, bool is_tls,
			    struct request_inquiry *inquiry)
{
	const struct http_request *request = &inquiry->request;
	const struct address *address = request->has_address ? &request->address : NULL;
	bool is_protected = is_tls || (address && address_is_loopback(address));

	for (size_t i = 0; i < policy->layer_count; i++) {
		for (size_t j = 0; j < policy->layers[i]->n_credentials; j++) {
			const Credential *credential = policy->layers[i]->credentials[j];

			if (credential_binding(credential, request->host, address, request->port))
				array_push(inquiry->credentials, inquiry->credential_count,
					   (struct bound_credential){ credential, !is_protected });
		}
	}
}

static void add_call(struct request_inquiry *inquiry)
{
	_cleanup_(aws_call_free) struct aws_call call;

	aws_call_read(&inquiry->request, &call);
	inquiry->is_for_aws = call.protocol != AWS_NONE;
	inquiry->action_fault = call.fault;
	aws_action_tell(&inquiry->request, &inquiry->actions);
}

static int carry_request(const struct compiled_policy *policy, const struct worded_request *worded,
			 const struct url *url, struct inquiry *inquiry)
{
	const struct request *connection = inquiry->question.requests;
	struct request_inquiry *http = inquiry->http = xcalloc(1, sizeof(*http));
	int err;

	http->target = xasprintf("%s%.*s", *url->target.bytes == '/' ? "" : "/",
				 (int)url->target.size, url->target.bytes);
	http->request = (struct http_request){
		.host = connection->hosts.count ? connection->hosts.list[0] : "",
		.address = connection->address,
		.has_address = connection->has_address,
		.port = connection->port,
		.method = text_of(worded->method),
		.target = text_of(http->target),
		.body_state = worded->body.size > MAX_JUDGED_BODY ? BODY_CUT : BODY_WHOLE,
		.body = { worded->body.bytes, MIN(worded->body.size, MAX_JUDGED_BODY) },
	};
	inquiry->right = RIGHT_REQUEST;
	inquiry->question.http = &http->request;
	inquiry->question.is_tls = url->is_tls;
	add_credentials(policy, url->is_tls, http);
	err = add_headers(http, worded);
	add_call(http);
	return err;
}

int inquiries_make_request(const struct compiled_policy *policy,
			   const struct worded_request *worded, struct inquiries *out)
{
	_cleanup_(freep) char *method = method_in_upper_case(text_of(worded->method));
	struct url url = { 0 };
	int err;

	if (method_validate(method) < 0)
		return fail(-EINVAL, "expected a method such as GET, not '%.64s'", worded->method);
	err = url_split(worded->url, &url);
	if (err < 0)
		return err;
	err = inquiries_make(policy, RIGHT_CONNECT, &url.endpoint, 1, out);
	for (size_t i = 0; !err && i < out->count; i++)
		err = carry_request(policy, worded, &url, &out->list[i]);
	free(url.endpoint);
	return err;
}

void worded_request_free(struct worded_request *worded)
{
	strings_free(&worded->headers);
	buffer_free(&worded->body);
	buffer_free(&worded->made_url);
}

void request_inquiry_free(struct request_inquiry *inquiry)
{
	if (!inquiry)
		return;
	free(inquiry->credentials);
	buffer_free(&inquiry->actions);
	free(inquiry->headers);
	free(inquiry->target);
	free(inquiry->length);
	free(inquiry);
}
