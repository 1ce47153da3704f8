/* Heads and trailers, written anew from their parsed fields, so that they mean what was judged. */
#pragma once

#include "gateway/credentials.h"
#include "gateway/request.h"

/* `use` may be NULL. A response that is to be scrubbed is asked for without compression. */
void compose_request(const struct parsed_request *request, const struct credential_use *use,
		     bool is_scrubbed, struct buffer *out);
/* The last chunk, and the trailers that may pass. */
void compose_request_end(const struct body *body, struct buffer *out);

/* The status line and the server's headers, but those of framing. The head is not ended. */
void compose_response(const struct head *head, bool is_scrubbed, struct buffer *out);
/* The start of the gateway's own response. Its Content-Type must follow. */
void compose_own_response(u16 status, struct buffer *out);
void compose_framing(enum framing framing, u64 length, struct buffer *out);
/* These end a head. */
void compose_persistence(const struct parsed_request *request, struct buffer *out);
void compose_upgrade(struct buffer *out);
void compose_response_end(const struct body *body, bool is_scrubbed, struct buffer *out);

/* All that a client of HTTP/2 is told. */
void compose_goaway(const char *cause, struct buffer *out);
