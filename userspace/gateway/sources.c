#include "gateway/sources.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/message.h"
#include "gateway/link.h"

/* In seconds. An agent can cause a 401 at will, so rereads are paid for with time. */
enum {
	REREAD_COST = 1,
	IDLE_REREAD_COST = 5, /* of one that brought nothing new */
	MAX_REREAD_DEBT = 30,
	LONGEST_REST = 30, /* after failures; the first is of one second */
};

struct source *sources[MAX_CREDENTIALS];
size_t source_count;

static u64 now(void)
{
	return clock_ns(CLOCK_BOOTTIME); /* a token also ages while the machine sleeps */
}

static struct source *source_hold(struct source *source)
{
	source->holders++;
	return source;
}

static void source_release(struct source *source)
{
	if (--source->holders)
		return;
	value_release(source->value);
	message_free(source->credential);
	free(source->error);
	free(source);
}

/* Wherever their files have them. */
static bool is_same_credential(const Credential *one, const Credential *other)
{
	_cleanup_(buffer_free) struct buffer packed = { 0 }, other_packed = { 0 };
	Credential moved = *other;

	moved.source = one->source;
	message_append(&packed, one);
	message_append(&other_packed, &moved);
	return text_equal(buffer_text(&packed), buffer_text(&other_packed));
}

static bool is_fresh(const struct source *source)
{
	return source->value && now() < source->fresh_until;
}

/* A failed reread leaves a fresh value in use, or a 401 could take it from other requests. */
static void settle(struct claim *claim)
{
	const struct source *source = claim->source;

	if (source->is_withdrawn)
		claim->error = xasprintf("a reload has changed or removed the credential %s; "
					 "send the request again",
					 source->credential->env);
	else if (source->error && !is_fresh(source))
		claim->error = xstrdup(source->error);
	else
		claim->value = value_hold(source->value);
}

static void stop_waiting(struct claim *claim)
{
	if (claim->is_waiting)
		LIST_REMOVE(claim, waiters);
	claim->is_waiting = false;
}

static void settle_waiters(struct source *source)
{
	while (!LIST_EMPTY(&source->waiters)) {
		struct claim *claim = LIST_FIRST(&source->waiters);

		stop_waiting(claim);
		settle(claim);
		claim->settled(claim);
	}
}

static bool may_reread(const struct source *source)
{
	return now() >= source->resting_until &&
	       source->reread_debt < now() + MAX_REREAD_DEBT * NS_PER_SECOND;
}

static bool wants_reread(const struct source *source)
{
	return source->is_doubted && may_reread(source);
}

static void charge(struct source *source, u64 seconds)
{
	if (source->reread_debt < now())
		source->reread_debt = now();
	source->reread_debt += seconds * NS_PER_SECOND;
}

static void note_failure(struct source *source, const char *cause)
{
	const char *env = source->credential->env;
	u64 rest = source->failures < 5 ? 1U << source->failures++ : LONGEST_REST;

	source->resting_until = now() + rest * NS_PER_SECOND;
	free(source->error);
	source->error =
		strstr(cause, env) ? xstrdup(cause) : xasprintf("cannot get %s: %s", env, cause);
}

static void note_value(struct source *source, struct value *value, u32 fresh_for)
{
	if (value != source->value || source->fetch.is_reread)
		source->is_doubted = false;
	value_release(source->value);
	source->value = value;
	source->fresh_until = source->fetch.is_outdated ? 0 : now() + fresh_for * NS_PER_MS;
	free(take_ptr(&source->error));
	source->failures = 0;
}

static int learn(const Credential *credential, const Supply *supply, struct value **out)
{
	struct text bytes = { (const char *)supply->value.data, supply->value.len };
	struct text token = { (const char *)supply->token.data, supply->token.len };

	if (credential->type == CREDENTIAL_POSTGRES)
		return value_learn_password(credential->env, bytes, out);
	if (credential->type == CREDENTIAL_AWS)
		return value_learn_key((struct key_parts){ text_of(supply->key_id), bytes, token },
				       out);
	return value_learn(credential->env, bytes, out);
}

static void take_supply(struct source *source, const Supply *supply)
{
	bool is_news = false;
	struct value *value;

	if (*supply->error) {
		note_failure(source, supply->error);
	} else if (learn(source->credential, supply, &value) < 0) {
		note_failure(source, failure());
	} else {
		is_news = value != source->value;
		note_value(source, value, supply->fresh_for);
	}
	if (source->fetch.is_reread)
		charge(source, is_news ? REREAD_COST : IDLE_REREAD_COST);
}

static void fetched(void *data, const Supply *supply);

static void begin_fetch(struct source *source)
{
	source->fetch = (struct fetch){ .is_under_way = true, .is_reread = wants_reread(source) };
	link_fetch(source->number, source->fetch.is_reread, fetched, source_hold(source));
}

static void fetched(void *data, const Supply *supply)
{
	struct source *source = data;
	/* The daemon refuses a number that is of an earlier policy. */
	bool is_crossed = source->fetch.is_outdated && *supply->error;

	source->fetch.is_under_way = false;
	if (!is_crossed)
		take_supply(source, supply);
	/* A 401 may have come while the daemon was fetching what it had kept. */
	if (!LIST_EMPTY(&source->waiters) && (is_crossed || wants_reread(source)))
		begin_fetch(source);
	else
		settle_waiters(source);
	source_release(source);
}

void claim_begin(struct claim *claim, struct source *source)
{
	claim->source = source_hold(source);
}

static void claim_clear(struct claim *claim)
{
	stop_waiting(claim);
	value_release(take_ptr(&claim->value));
	free(take_ptr(&claim->error));
}

static bool needs_fetch(const struct source *source)
{
	return is_fresh(source) ? wants_reread(source) : now() >= source->resting_until;
}

/* During a fetch all wait, since to issue a token may be to revoke the one before. */
bool claim_renew(struct claim *claim)
{
	struct source *source = claim->source;

	claim_clear(claim);
	if (source->is_withdrawn || !(source->fetch.is_under_way || needs_fetch(source))) {
		settle(claim);
		return true;
	}
	claim->is_waiting = true;
	LIST_INSERT_HEAD(&source->waiters, claim, waiters);
	if (!source->fetch.is_under_way)
		begin_fetch(source);
	return false;
}

bool claim_reject(struct claim *claim)
{
	struct source *source = claim->source;

	if (source->is_withdrawn || !claim->value)
		return false;
	if (claim->value != source->value)
		return true;
	source->is_doubted = true;
	return source->fetch.is_under_way || needs_fetch(source);
}

void claim_end(struct claim *claim)
{
	claim_clear(claim);
	source_release(claim->source);
}

/* Takes it out of `sources`, if it is there. */
static struct source *source_for(const Credential *credential, bool is_hosts)
{
	struct source *source;

	for (size_t i = 0; i < source_count; i++)
		if (sources[i] && sources[i]->is_hosts == is_hosts &&
		    is_same_credential(sources[i]->credential, credential))
			return take_ptr(&sources[i]);
	source = xcalloc(1, sizeof(*source));
	source->is_hosts = is_hosts;
	return source_hold(source);
}

/* A reload may come with another environment, or with a cure: nothing is taken for granted. */
static void source_renew(struct source *source, const Credential *credential, u32 number)
{
	if (source->credential)
		message_free(source->credential);
	source->credential = message_copy(credential);
	source->number = number;
	source->fresh_until = source->resting_until = 0;
	source->failures = 0;
	source->fetch.is_outdated = true;
}

void sources_renew(void)
{
	const Reins__Internal__LivePolicy *policy = gateway.brief->policy;
	struct source *renewed[MAX_CREDENTIALS];
	u32 count = 0;

	for (size_t i = 0; i < policy->n_layers; i++) {
		const Layer *layer = policy->layers[i];

		for (size_t k = 0; k < layer->n_credentials && count < MAX_CREDENTIALS; k++) {
			renewed[count] =
				source_for(layer->credentials[k], layer->kind == LAYER_HOST);
			source_renew(renewed[count], layer->credentials[k], count);
			count++;
		}
	}
	for (size_t i = 0; i < source_count; i++) {
		if (!sources[i])
			continue;
		sources[i]->is_withdrawn = true;
		settle_waiters(sources[i]);
		source_release(sources[i]);
	}
	for (source_count = 0; source_count < count; source_count++)
		sources[source_count] = renewed[source_count];
}
