/*
 * The input is the daemon's settings file. It is refused with a line and a column, or its numbers
 * are in range and its headers cannot break a request. With a BOM and CRLF it means the same. No
 * exporter's name holds the password of its URL.
 */
#include "settings/settings.h"
#include "support/fuzz_text.h"

static bool load(struct text content, struct settings *out)
{
	int err = settings_load(file_holding(content), true, out);

	require(!err || failure_has_place());
	return !err;
}

static bool is_amount(uint64_t number)
{
	return number && number <= INT64_MAX;
}

/* From the colon to the '@' of http://user:password@host. The caller frees it. */
static char *password_of(const char *url)
{
	const char *start = strchr(url, ':') + 1;

	start += strspn(start, "/");
	start += strcspn(start, ":/?#");
	return *start == ':' && start[strcspn(start, "@/?#")] == '@'
		       ? xstrndup(start, strcspn(start, "@") + 1)
		       : NULL;
}

static void check_destination(const struct destination *destination, struct text input)
{
	bool is_local = destination->transport == TRANSPORT_FILE ||
			destination->transport == TRANSPORT_UNIX;
	_cleanup_(freep) char *password = transport_is_http(destination->transport)
						  ? password_of(destination->address)
						  : NULL;

	require(*destination->name && header_value_is_safe(text_of(destination->name)));
	require(is_local ? *destination->address == '/'
			 : *destination->address && destination->port);
	require(!password || !strstr(destination->name, password) || text_has(input, "name"));
	require(is_amount(destination->timeout) && is_amount(destination->resend) &&
		is_amount(destination->rotate_size) && is_amount(destination->rotate_keep));
	for (size_t i = 0; i < destination->header_count; i++) {
		const struct header *header = &destination->headers[i];

		require(*header->name && !strpbrk(header->name, ": \t\r\n"));
		require(!strpbrk(header->value, "\r\n"));
	}
}

static void require_same(const struct settings *one, const struct settings *other)
{
	require(one->retention_size == other->retention_size &&
		one->retention_age == other->retention_age && one->user_runs == other->user_runs &&
		one->undo.size == other->undo.size &&
		one->undo.largest_file == other->undo.largest_file &&
		one->wait_on_overflow == other->wait_on_overflow &&
		!strcmp(one->metrics.text, other->metrics.text) &&
		one->destination_count == other->destination_count);
	for (size_t i = 0; i < one->destination_count; i++)
		require(destination_equal(&one->destinations[i], &other->destinations[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(settings_free) struct settings settings = { 0 }, other = { 0 };
	_cleanup_(buffer_free) struct buffer variant = { 0 };
	const struct text input = { (const char *)bytes, size };

	if (!load(input, &settings))
		return 0;
	require(is_amount(settings.retention_size) && is_amount(settings.retention_age) &&
		is_amount(settings.user_runs) && is_amount(settings.undo.size) &&
		is_amount(settings.undo.largest_file));
	require(!settings.metrics.size || settings.metrics.v4.sin_port);
	for (size_t i = 0; i < settings.destination_count; i++)
		check_destination(&settings.destinations[i], input);
	if (save_as_on_windows(input, &variant)) {
		require(load(buffer_text(&variant), &other));
		require_same(&settings, &other);
	}
	return 0;
}
