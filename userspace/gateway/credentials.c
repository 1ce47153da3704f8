#include "gateway/credentials.h"

#include <event2/event.h>

#include "base/error.h"
#include "gateway/gate.h"
#include "gateway/placeholders.h"
#include "gateway/sources.h"

enum {
	MAX_PLACEHOLDERS = 16, /* in one request, whose head grows by a value for each */
};

/* One of the run's credentials. Those that are not bound count too, since names may overlap. */
struct need {
	struct claim claim;
	bool is_bound;
	bool is_sent; /* if it is bound and not sent, only the scrubber needs it */
	struct value *rejected;
};

struct credential_use {
	struct buffer names;
	struct need *key; /* AWS's, if one is bound */
	struct event *completion;
	void (*done)(void *data, const char *error);
	void *data;

	size_t count;
	struct need needs[]; /* those that are bound come first */
};

void credentials_renew(void)
{
	sources_renew();
}

static enum binding binding_of(const struct source *source, const struct origin *origin,
			       const char *name)
{
	return credential_binding(source->credential, name, &origin->destination.address,
				  origin->destination.port);
}

void credentials_trust(const struct origin *origin, const char *name, struct server_trust *out)
{
	bool has_hosts = false;

	for (size_t i = 0; i < source_count; i++)
		has_hosts |= sources[i]->is_hosts && binding_of(sources[i], origin, name);
	*out = (struct server_trust){ .has_own_roots = !has_hosts };
	for (size_t i = 0; i < source_count; i++) {
		const ProtobufCBinaryData *ca = &sources[i]->credential->ca;

		/* A run's own `ca` could vouch for a server that then gets the host's secret. */
		if (!ca->len || sources[i]->is_hosts != has_hosts ||
		    !binding_of(sources[i], origin, name))
			continue;
		buffer_append(&out->extra, ca->data, ca->len);
		buffer_append(&out->extra, "\n", 1);
	}
}

/* No request gets a database's password, or makes the gateway read it. */
static bool serves_requests(const struct source *source, const struct origin *origin,
			    const char *name)
{
	return source->credential->type != CREDENTIAL_POSTGRES && binding_of(source, origin, name);
}

bool credentials_cover(const struct origin *origin, const char *name)
{
	for (size_t i = 0; i < source_count; i++)
		if (serves_requests(sources[i], origin, name))
			return true;
	return false;
}

static int check_plain(const struct source *source, const struct origin *origin, const char *name)
{
	const char *env = source->credential->env;

	if (!address_is_loopback(&origin->destination.address))
		return fail(-EPERM,
			    "the credential %s goes in plain HTTP only to loopback; use https",
			    env);
	/* The agent chooses Host, and may itself listen on loopback. */
	if (binding_of(source, origin, name) == BOUND_BY_NAME && !gate_is_listed_name(origin, name))
		return fail(
			-EPERM,
			"the credential %s goes in plain HTTP only to an address that /etc/hosts "
			"gives for %s; use https, list the name there, or bind it to the address",
			env, name);
	return 0;
}

static bool is_substituted(const struct need *need)
{
	return need->claim.source->credential->type == CREDENTIAL_HTTP;
}

/* `room` takes MAX_CREDENTIALS. */
static struct substitutions substitutions_of(const struct credential_use *use,
					     struct substitution *room)
{
	size_t count = use ? use->count : 0;

	for (size_t i = 0; i < count; i++)
		room[i] = (struct substitution){
			.env = use->needs[i].claim.source->credential->env,
			.value = use->needs[i].is_sent && is_substituted(&use->needs[i])
					 ? use->needs[i].claim.value
					 : NULL,
		};
	return (struct substitutions){ room, count };
}

static bool is_waiting(const struct credential_use *use)
{
	for (size_t i = 0; i < use->count; i++)
		if (use->needs[i].claim.is_waiting)
			return true;
	return false;
}

/* For the scrubber alone, the last value will do if the source fails. */
static const char *error_of(const struct credential_use *use)
{
	for (const struct need *need = use->needs; need < use->needs + use->count; need++)
		if (need->claim.error && (need->is_sent || !need->claim.source->value))
			return need->claim.error;
	return NULL;
}

static void complete(evutil_socket_t fd, short what, void *data)
{
	struct credential_use *use = data;
	/* `done` may end the use. */
	_cleanup_(freep) char *error = error_of(use) ? xstrdup(error_of(use)) : NULL;

	(void)fd, (void)what;
	use->done(use->data, error);
}

static void complete_if_settled(struct credential_use *use)
{
	if (is_waiting(use))
		return;
	if (!use->completion)
		use->completion = xchecked(event_new(gateway.loop, -1, 0, complete, use));
	event_active(use->completion, EV_TIMEOUT, 0);
}

static void claim_settled(struct claim *claim)
{
	complete_if_settled(claim->data);
}

static void add_needs(struct credential_use *use, const struct origin *origin, const char *name,
		      bool are_bound)
{
	for (size_t i = 0; i < source_count; i++) {
		struct need *need = &use->needs[use->count];

		if (serves_requests(sources[i], origin, name) != are_bound)
			continue;
		*need = (struct need){ .claim = { .settled = claim_settled, .data = use },
				       .is_bound = are_bound };
		claim_begin(&need->claim, sources[i]);
		if (are_bound && !use->key && sources[i]->credential->type == CREDENTIAL_AWS)
			use->key = need;
		use->count++;
	}
}

static int send_along(struct credential_use *use, struct need *need, const struct origin *origin,
		      const char *name, bool is_tls)
{
	if (!is_tls && check_plain(need->claim.source, origin, name) < 0)
		return -EPERM;
	need->is_sent = true;
	buffer_printf(&use->names, "%s%s", use->names.size ? "," : "",
		      need->claim.source->credential->env);
	return 0;
}

static int find_placeholders(struct credential_use *use, const struct origin *origin,
			     const struct http_request *request, bool is_tls)
{
	struct substitution room[MAX_CREDENTIALS];
	struct substitutions found = substitutions_of(use, room);
	size_t total = 0;

	substitute_in_target(found, request->target, NULL);
	for (size_t i = 0; i < request->header_count; i++)
		substitute_in_header(found, &request->headers[i], NULL);
	for (size_t i = 0; i < found.count && use->needs[i].is_bound; i++) {
		if (!room[i].count || !is_substituted(&use->needs[i]))
			continue;
		if (send_along(use, &use->needs[i], origin, request->host, is_tls) < 0)
			return -EPERM;
		total += room[i].count;
	}
	if (total > MAX_PLACEHOLDERS)
		return fail(-E2BIG, "the request holds %zu placeholders; send at most %d", total,
			    MAX_PLACEHOLDERS);
	return 0;
}

int credential_use_begin(const struct origin *origin, const struct http_request *request,
			 bool is_tls, struct credential_use **out)
{
	struct credential_use *use;
	int err;

	if (!credentials_cover(origin, request->host)) {
		*out = NULL;
		return 0;
	}
	use = xcalloc(1, sizeof(*use) + source_count * sizeof(use->needs[0]));
	add_needs(use, origin, request->host, true);
	add_needs(use, origin, request->host, false);
	err = find_placeholders(use, origin, request, is_tls);
	if (err < 0) {
		credential_use_end(use);
		return err;
	}
	*out = use;
	return 0;
}

bool credential_use_may_sign(const struct credential_use *use)
{
	return use && use->key;
}

bool credential_use_only_signs(const struct credential_use *use)
{
	return use && use->key == use->needs && (use->count == 1 || !use->needs[1].is_bound);
}

int credential_use_add_key(struct credential_use *use, const struct origin *origin,
			   const char *name, bool is_tls)
{
	return send_along(use, use->key, origin, name, is_tls);
}

struct key_parts credential_use_key(const struct credential_use *use)
{
	return value_key(use->key->claim.value);
}

int credential_use_prepare(struct credential_use *use, void (*done)(void *data, const char *error),
			   void *data)
{
	if (!use)
		return 1;
	use->done = done;
	use->data = data;
	for (size_t i = 0; i < use->count && use->needs[i].is_bound; i++)
		claim_renew(&use->needs[i].claim);
	if (!is_waiting(use) && !error_of(use))
		return 1;
	complete_if_settled(use);
	return 0;
}

void credential_use_write_target(const struct credential_use *use, struct text target,
				 struct buffer *out)
{
	struct substitution room[MAX_CREDENTIALS];

	if (use && use->names.size)
		substitute_in_target(substitutions_of(use, room), target, out);
	else
		buffer_add(out, target);
}

void credential_use_write_value(const struct credential_use *use, const struct http_header *header,
				struct buffer *out)
{
	struct substitution room[MAX_CREDENTIALS];

	if (use && use->names.size)
		substitute_in_header(substitutions_of(use, room), header, out);
	else
		buffer_add(out, header->value);
}

const char *credential_use_names(const struct credential_use *use)
{
	return use && use->names.size ? use->names.bytes : "";
}

bool credential_use_reject(struct credential_use *use)
{
	bool may_help = false;

	for (size_t i = 0; use && i < use->count; i++) {
		struct need *need = &use->needs[i];

		if (!need->is_sent || !need->claim.value)
			continue;
		value_release(need->rejected);
		need->rejected = value_hold(need->claim.value);
		may_help |= claim_reject(&need->claim);
	}
	return may_help;
}

bool credential_use_has_changed(const struct credential_use *use)
{
	for (const struct need *need = use->needs; need < use->needs + use->count; need++)
		if (need->rejected && need->claim.value && need->claim.value != need->rejected)
			return true;
	return false;
}

void credential_use_end(struct credential_use *use)
{
	if (!use)
		return;
	for (size_t i = 0; i < use->count; i++) {
		claim_end(&use->needs[i].claim);
		value_release(use->needs[i].rejected);
	}
	if (use->completion)
		event_free(use->completion);
	buffer_free(&use->names);
	free(use);
}
