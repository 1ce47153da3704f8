/*
 * The input is what a credential's file or command gives, or a file of certificates. A value is one
 * line of the input, a key can stand in a header, and no cause quotes either. A BOM and CRLF change
 * nothing. Roots hold only certificates, and each of them once.
 */
#include <jansson.h>

#include "export/header.h"
#include "support/fuzz_text.h"
#include "trust/reading.h"
#include "trust/roots.h"

#define SECRET "wJalrXUt"

enum {
	NOW = 1800000000,
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	json_object_seed(1);
	return 0;
}

static bool is_taken(int err)
{
	require(!err || (*failure() && !strstr(failure(), SECRET)));
	failure_set("%s", "");
	return !err;
}

/* These give NULL for a refusal. */
static char *as_value(struct text input, Reins__Internal__Credential__Type type)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };
	Reading reading = { 0 };

	buffer_add(&text, input);
	if (!is_taken(reading_take(&(Credential){ .type = type }, &text, &reading)))
		return NULL;
	require(*reading.value && text_has(input, reading.value));
	return xstrdup(reading.value);
}

static char *as_token(struct text input)
{
	return as_value(input, CREDENTIAL_HTTP);
}

static char *as_password(struct text input)
{
	return as_value(input, CREDENTIAL_POSTGRES);
}

static char *as_header(struct text input)
{
	char *value = NULL;

	(void)is_taken(header_value(
		&(struct header){ "A", HEADER_FILE, (char *)file_holding(input) }, &value));
	return value;
}

static char *as_key(struct text input)
{
	_cleanup_(aws_key_free) struct aws_key key = { 0 };
	uint32_t fresh;

	if (!is_taken(aws_key_parse(input, NOW, &key)))
		return NULL;
	require(*key.id && *key.secret && !strpbrk(key.id, "/, "));
	fresh = aws_key_fresh_for(&key, NOW, MAX_REFRESH_SECONDS);
	require(fresh && (!key.expiry || NOW + fresh / 1000 < key.expiry));
	return xasprintf("%s %s %s %ld", key.id, key.secret, key.token, key.expiry);
}

static void try_roots(struct text input)
{
	_cleanup_(roots_free) struct roots roots = { 0 }, again = { 0 };

	roots_add(&roots, input);
	require(!text_has(buffer_text(&roots.pem), "KEY-----"));
	roots_add(&again, buffer_text(&roots.pem));
	roots_add(&again, input);
	require(text_equal(buffer_text(&roots.pem), buffer_text(&again.pem)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static char *(*const readers[])(struct text) = { as_token, as_password, as_header, as_key };
	const struct text input = { (const char *)bytes, size };
	_cleanup_(buffer_free) struct buffer variant = { 0 };
	bool has_variant = save_as_on_windows(input, &variant);

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		_cleanup_(freep) char *value = readers[i](input);
		_cleanup_(freep) char *other =
			has_variant ? readers[i](buffer_text(&variant)) : NULL;

		require(header_value_is_safe(text_of(value)));
		require(!has_variant || text_equal(text_of(value), text_of(other)));
	}
	try_roots(input);
	return 0;
}
