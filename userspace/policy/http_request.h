/* Judging an HTTP request as its server will read it. The gateway and `reins why` share this. */
#pragma once

#include "base/buffer.h"
#include "policy/evaluate.h"

enum {
	MAX_JUDGED_BODY = 1 << 20,
};

struct http_header {
	struct text name, value;
};

enum body_state {
	BODY_WHOLE, /* also if there is none */
	BODY_UNREAD,
	BODY_CUT, /* it is longer than MAX_JUDGED_BODY */
};

struct http_request {
	const char *host; /* in lower case, with no final dot; empty if only an address is named */
	struct address address;
	bool has_address;
	u16 port;
	struct text method;
	struct text target; /* in origin form, as the server will get it: "/path?query" or "*" */
	const struct http_header *headers;
	size_t header_count;
	enum body_state body_state;
	struct text body; /* without its chunks' framing */
};

enum request_judging {
	REQUEST_JUDGED,	    /* matcher->decision has the result */
	REQUEST_NEEDS_BODY, /* only with BODY_UNREAD: ask again, with a fresh matcher */
};

/*
 * The matcher comes reset, with its situation filled in. Of the policy's rules, only those for
 * requests need be whole. A request that some rule must read but cannot fails, with the cause.
 */
int request_judge(const struct compiled_policy *policy, struct matcher *matcher,
		  const struct http_request *request);
/*
 * The same. If the verdict is that of a method or a path which only some servers would read in the
 * request, it appends that, as in "DELETE /admin". For `ask` it appends all, if there are several.
 */
int request_judge_telling(const struct compiled_policy *policy, struct matcher *matcher,
			  const struct http_request *request, struct buffer *reading);
