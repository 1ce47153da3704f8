/*
 * One request and its response. exchange.c takes the request through the gate, forward.c to the
 * server, and response.c brings back the answer. A bool result is that of a phase's step.
 */
#pragma once

#include "gateway/aws/signing.h"
#include "gateway/connection.h"
#include "gateway/gate.h"
#include "gateway/request.h"

struct response {
	struct head head;
	struct body body;
	enum {
		RESPONSE_AWAITED,
		RESPONSE_COLLECTED,
		RESPONSE_STREAMED,
		RESPONSE_DONE
	} stage;
	enum framing framing;	 /* towards the client */
	struct buffer collected; /* it has claimed the body's length */
	bool has_head;		 /* a final one, which is not yet accepted */
	bool has_begun;		 /* the server has sent something */
	bool keeps_alive;
};

struct exchange {
	struct connection *connection;
	struct parsed_request request;
	struct http_request judged;
	struct passage passage;
	bool has_departed, has_ended; /* the passage */
	struct credential_use *use;
	struct signing *signing; /* NULL unless it is signed again for AWS */
	bool was_refreshed;

	/* The start of the body, which was taken from the client to be judged, hashed or resent. */
	struct buffer held;
	bool has_let_go; /* of some of the body, so the request cannot be sent again */

	/* Of the present attempt to send it. */
	size_t held_sent;
	bool is_sent, has_passed_end, is_server_reused;
	u64 server_position;

	struct response response;
};

/* Ends the passage, unless it has ended. */
void exchange_record(struct exchange *exchange, u16 status);
/* The gateway's own answer, with the cause in failure(). Too late for that, it breaks off. */
bool exchange_fail(struct exchange *exchange, u16 status);
/* The same, for a request that cannot be read to its end. */
bool exchange_fail_to_read(struct exchange *exchange, int err);
/* Goes on to the next request, or ends the connection. */
bool exchange_finish(struct exchange *exchange);

/* Moves content from the client into `held`, if there is room. */
bool exchange_hold(struct exchange *exchange, struct text content, bool is_needed);
void exchange_let_go(struct exchange *exchange);

/* Has the client send its body, if it waits to be told. */
void exchange_invite_body(struct exchange *exchange);

/* For a request that the gate has let through. */
bool forward_begin(struct exchange *exchange);
/* For one that is to be signed: reads what must be hashed, and goes on with forward_prepare(). */
bool payload_begin(struct exchange *exchange);
bool forward_prepare(struct exchange *exchange);
/* For a refused credential, and a server that ended with no response. They may send it again. */
bool forward_refresh(struct exchange *exchange);
bool forward_recover(struct exchange *exchange);
/* Goes on in both directions. */
bool forward_resume(struct exchange *exchange);

bool response_step(struct exchange *exchange);
/* Passes on the final head that was read. */
bool response_accept(struct exchange *exchange);
/* Leaves it zeroed. */
void response_free(struct exchange *exchange);
