#include "aws/key.h"

#include <ctype.h>
#include <jansson.h>
#include <sys/param.h>

#include "base/error.h"
#include "policy/credential.h"

enum {
	MAX_ID_SIZE = 128,
	MARGIN_SECONDS = 60, /* for a request to arrive, and for clocks that differ */
};

/* RFC 3339. As in botocore, the offset's colon may be missing, and 'T' may be a blank. */
static bool parse_time(const char *text, time_t *out)
{
	struct tm parts = { 0 }, zone = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &parts);

	rest = rest && *rest && strchr("Tt ", *rest) ? strptime(rest + 1, "%T", &parts) : NULL;
	if (rest && *rest == '.')
		rest += 1 + strspn(rest + 1, "0123456789");
	if (rest && *rest && strcmp(rest, "UTC") != 0 && strcmp(rest, "z") != 0) {
		rest = strptime(rest, "%z", &zone);
		if (rest && *rest)
			return false;
	}
	*out = timegm(&parts) - zone.tm_gmtoff;
	return rest;
}

static bool is_word(const char *text, size_t limit)
{
	for (const char *at = text; *at; at++)
		if (*at <= ' ' || *at > '~')
			return false;
	return strlen(text) <= limit;
}

/* It goes between the '/' and ',' of a header. */
static bool is_id(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("-_.+=@", *at))
			return false;
	return strlen(text) <= MAX_ID_SIZE;
}

int aws_key_make(struct aws_key_parts parts, time_t now, struct aws_key *out)
{
	const char *token = parts.token ?: "";
	bool expires = parts.expiry && *parts.expiry;
	time_t expiry = 0;

	if (!parts.id || !*parts.id)
		return fail(-EINVAL, "it has no access key id");
	if (!parts.secret || !*parts.secret)
		return fail(-EINVAL, "it has an access key id, but no secret access key");
	if (strcmp(parts.id, AWS_PLACEHOLDER_ID) == 0 ||
	    starts_with(parts.secret, PLACEHOLDER_PREFIX))
		return fail(-EINVAL, "its key is a placeholder; give reins the real one");
	if (!is_id(parts.id))
		return fail(-EINVAL,
			    "its access key id is malformed; give it alone, with no quotes");
	if (!is_word(parts.secret, MAX_SECRET_SIZE) || !is_word(token, MAX_SECRET_SIZE))
		return fail(-EINVAL,
			    "its secret access key or session token is malformed; each is one word "
			    "of up to %d ASCII characters",
			    MAX_SECRET_SIZE);
	if (expires && !parse_time(parts.expiry, &expiry))
		return fail(-EINVAL, "its expiration is not a time such as 2030-01-31T12:00:00Z");
	if (expires && expiry <= now)
		return fail(-EKEYEXPIRED, "its key has expired; log in again, or check the clock");
	*out = (struct aws_key){ xstrdup(parts.id), xstrdup(parts.secret), xstrdup(token), expiry };
	return 0;
}

static int take_string(const json_t *object, const char *name, const char **out)
{
	const json_t *value = json_object_get(object, name);

	*out = json_string_value(value);
	return *out || !value || json_is_null(value)
		       ? 0
		       : fail(-EINVAL, "its %s is not a string", name);
}

int aws_key_parse(struct text json, time_t now, struct aws_key *out)
{
	json_auto_t *object = NULL;
	struct aws_key_parts parts;

	text_take(&json, bom_size(json));
	/* Jansson's own message would quote the text. */
	object = json_loadb(json.bytes ?: "", json.size, 0, NULL);
	if (json_number_value(json_object_get(object, "Version")) != 1)
		return fail(-EINVAL,
			    "expected the JSON of a credential_process, {\"Version\": 1, "
			    "\"AccessKeyId\": ..., \"SecretAccessKey\": ...}, as `aws configure "
			    "export-credentials` prints it%s",
			    text_starts_with(json, "[")
				    ? "; for a file of profiles, use {profile: NAME}"
				    : "");
	return take_string(object, "AccessKeyId", &parts.id)
		       ?: take_string(object, "SecretAccessKey", &parts.secret)
		       ?: take_string(object, "SessionToken", &parts.token)
		       ?: take_string(object, "Expiration", &parts.expiry)
		       ?: aws_key_make(parts, now, out);
}

uint32_t aws_key_fresh_for(const struct aws_key *key, time_t now, uint32_t refresh)
{
	int64_t most = refresh * 1000LL, left = (key->expiry - now) * 1000LL;

	if (key->expiry)
		most = MIN(most, MAX(left - MARGIN_SECONDS * 1000LL, left / 2));
	return (uint32_t)MAX(most, 1);
}

void aws_key_free(struct aws_key *key)
{
	free(key->id);
	free(key->secret);
	free(key->token);
	*key = (struct aws_key){ 0 };
}
