/* What a request's head means, if it can mean only one thing. */
#pragma once

#include "gateway/body.h"
#include "policy/host_pattern.h"

/* What a Host header says. */
struct site {
	struct host_name name; /* empty if it is an address */
	struct address address;
	int port; /* -1 if it has none */
};

/* It starts zeroed. */
struct parsed_request {
	struct head head; /* without the headers for one hop, and with its target in origin form */
	struct body body;
	struct site site;
	bool keeps_alive, expects_continue, wants_websocket;
	/* Some servers ignore such a body, and would read it as a request that was never judged. */
	bool has_odd_body;

	/* Private. */
	char *rooted_target;
};

/* Follows head_read(). Returns 0, or the status that refuses it, with the cause in failure(). */
u16 request_interpret(struct parsed_request *request, bool is_tls);
void request_release(struct parsed_request *request);
