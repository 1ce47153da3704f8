/* The real values of the run's credentials, and their way into a request. */
#pragma once

#include "base/buffer.h"
#include "gateway/gateway.h"
#include "gateway/values.h"
#include "policy/http_request.h"

/* Takes in gateway.brief: at the start, and after each reload. Uses in progress go on. */
void credentials_renew(void);

/* Which roots may vouch for a server. */
struct server_trust {
	struct buffer extra; /* in PEM: the `ca` of those bound to it; of the host's, if any is */
	bool has_own_roots;  /* not if one of those is the host's */
};

void credentials_trust(const struct origin *origin, const char *name, struct server_trust *out);
/* Is some credential bound to it? Its responses are then scrubbed, whatever the request held. */
bool credentials_cover(const struct origin *origin, const char *name);

/* The credentials whose placeholders one request holds, of those bound to its destination. */
struct credential_use;

/*
 * Leaves NULL if no credential is bound there. A request with no placeholder gets a use too, with
 * no names: the scrubber must first learn the values that the server could send back. Fails, with
 * the cause, if one would travel unprotected. `is_tls` promises that the request goes only to a
 * server that was verified for its host.
 */
int credential_use_begin(const struct origin *origin, const struct http_request *request,
			 bool is_tls, struct credential_use **out);
/* Is an AWS key bound there? `use` may be NULL. */
bool credential_use_may_sign(const struct credential_use *use);
/* Is nothing else? */
bool credential_use_only_signs(const struct credential_use *use);
/* The request is to be signed with that key. It takes what the use began with, and fails alike. */
int credential_use_add_key(struct credential_use *use, const struct origin *origin,
			   const char *name, bool is_tls);
/*
 * Returns 1 if the values are at hand. With 0, `done` is called later, unless the use has ended;
 * its `error` is NULL, or says why a source failed.
 */
int credential_use_prepare(struct credential_use *use, void (*done)(void *data, const char *error),
			   void *data);
/* These append the target, or a header's value, with the real values in it. `use` may be NULL. */
void credential_use_write_target(const struct credential_use *use, struct text target,
				 struct buffer *out);
void credential_use_write_value(const struct credential_use *use, const struct http_header *header,
				struct buffer *out);
struct key_parts credential_use_key(const struct credential_use *use);
/* For the event. Empty if there are none, as with NULL. */
const char *credential_use_names(const struct credential_use *use);
/* After a 401, or its like: the next prepare reads the sources again. Returns whether that could
 * help. */
bool credential_use_reject(struct credential_use *use);
/* After that prepare: is some value another than was sent? */
bool credential_use_has_changed(const struct credential_use *use);
/* Takes NULL too. */
void credential_use_end(struct credential_use *use);
