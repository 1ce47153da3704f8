#include "trust/reading.h"

#include <openssl/sha.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"

/* Blanks are part of a password. */
static char *trim_line(char *text)
{
	size_t size = strlen(text);

	while (size && strchr("\r\n", text[size - 1]))
		text[--size] = 0;
	return text;
}

static int take_value(struct buffer *text, bool is_password, char **out)
{
	bool has_nul = strlen(text->bytes) != text->size;
	char *start = text->bytes + bom_size(buffer_text(text));
	char *value = is_password ? trim_line(start) : string_trim(start);
	size_t size = strlen(value), least = is_password ? 1 : MIN_SECRET_SIZE;

	if (has_nul)
		return fail(-EINVAL, "its value has a NUL byte; is it binary, or UTF-16?");
	if (!size)
		return fail(-EINVAL, "its value is empty");
	for (const unsigned char *at = (const unsigned char *)value; *at; at++)
		if ((*at < ' ' || *at == 0x7f) && !(is_password && *at == '\t'))
			return fail(-EINVAL, "its value has %s; give the secret alone",
				    *at == '\n' || *at == '\r' ? "more than one line"
							       : "a control character");
	if (size < least || size > MAX_SECRET_SIZE)
		return fail(-EINVAL, "its value is too %s; a secret has %zu to %d bytes",
			    size < least ? "short" : "long", least, MAX_SECRET_SIZE);
	if (starts_with(value, PLACEHOLDER_PREFIX))
		return fail(-EINVAL, "its value is a placeholder; give reins the real one");
	if (is_password &&
	    (starts_with(value, "postgres://") || starts_with(value, "postgresql://")))
		return fail(-EINVAL, "its value is a URL; give the password alone, and reins will "
				     "put the placeholder into the URL");
	*out = value;
	return 0;
}

static void keep_key(const struct aws_key *key, time_t now, Reading *out)
{
	out->key_id = key->id;
	out->value = key->secret;
	out->token = key->token;
	if (key->expiry)
		out->expiry =
			out->time + aws_key_fresh_for(key, now, MAX_REFRESH_SECONDS) * NS_PER_MS;
}

int reading_take(const Credential *credential, struct buffer *text, Reading *out)
{
	time_t now = time(NULL);
	struct aws_key key;
	int err;

	if (credential->type != CREDENTIAL_AWS)
		return take_value(text, credential->type == CREDENTIAL_POSTGRES, &out->value);
	err = aws_key_parse(buffer_text(text), now, &key);
	if (!err)
		keep_key(&key, now, out);
	return err;
}

int reading_take_key(struct aws_key_parts parts, Reading *out)
{
	time_t now = time(NULL);
	struct aws_key key;
	int err = aws_key_make(parts, now, &key);

	if (!err)
		keep_key(&key, now, out);
	return err;
}

uint64_t reading_stale_at(const Credential *credential, const Reading *reading)
{
	return MIN(reading->time + credential->refresh * NS_PER_SECOND,
		   reading->expiry ?: UINT64_MAX);
}

ProtobufCBinaryData reading_source(const Credential *credential, uid_t user, bool is_host)
{
	uint8_t *digest = xcalloc(1, SHA256_DIGEST_LENGTH);
	_cleanup_(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%u %d %s%c%s%c", user, is_host, credential->from_file, 0,
		      credential->folder, 0);
	for (size_t i = 0; i < credential->n_from_command; i++)
		buffer_printf(&text, "%s%c", credential->from_command[i], 0);
	/* Vaults hold digests of HTTP credentials that have no more than the above. */
	if (credential->type != CREDENTIAL_HTTP)
		buffer_printf(&text, "%d%c%s%c%s%c%s", credential->type, 0,
			      credential->from_profile, 0, credential->keys_file, 0,
			      credential->config_file);
	SHA256((const uint8_t *)text.bytes, text.size, digest);
	return (ProtobufCBinaryData){ SHA256_DIGEST_LENGTH, digest };
}

const Reading *reading_find(const Reins__Internal__Vault *vault, ProtobufCBinaryData source)
{
	for (size_t i = 0; i < vault->n_readings; i++) {
		ProtobufCBinaryData kept = vault->readings[i]->source;

		if (kept.len == source.len && memcmp(kept.data, source.data, source.len) == 0)
			return vault->readings[i];
	}
	return NULL;
}
