#include "settings/settings.h"

#include <arpa/inet.h>

#include "base/file.h"
#include "policy/quantity.h"
#include "settings/destinations.h"
#include "settings/url.h"

enum setting {
	SETTING_VERSION,
	SETTING_RETENTION,
	SETTING_ON_OVERFLOW,
	SETTING_METRICS,
	SETTING_EXPORT,
	SETTING_UNDO,
	SETTING_COUNT,
};

enum retention {
	RETENTION_SIZE,
	RETENTION_AGE,
	RETENTION_USER_RUNS,
	RETENTION_COUNT,
};

enum undo {
	UNDO_SIZE,
	UNDO_LARGEST_FILE,
	UNDO_COUNT,
};

static const char *const setting_words[] = { "version", "retention", "on_overflow",
					     "metrics", "export",    "undo" };
static const struct vocabulary setting_keys = { "setting", setting_words, ARRAY_SIZE(setting_words),
						SETTING_COUNT };
static const char *const retention_words[] = { "size", "age", "user_runs" };
static const struct vocabulary retention_keys = { "setting", retention_words, RETENTION_COUNT,
						  RETENTION_COUNT };
static const char *const undo_words[] = { "size", "largest_file" };
static const struct vocabulary undo_keys = { "setting", undo_words, UNDO_COUNT, UNDO_COUNT };
static const char *const overflow_words[] = { [false] = "count", [true] = "wait" };
static const struct vocabulary overflow_choices = { "choice", overflow_words, 2, 2 };

static int read_retention(struct document *document, node_t *node, struct settings *settings)
{
	struct entry entries[RETENTION_COUNT] = { 0 };
	int err = document_is_null(node)
			  ? 0
			  : document_mapping(document, node, &retention_keys, entries);

	if (!err && entries[RETENTION_SIZE].key)
		err = quantity_read(document, entries[RETENTION_SIZE].value, &measure_size,
				    &settings->retention_size);
	if (!err && entries[RETENTION_AGE].key)
		err = quantity_read(document, entries[RETENTION_AGE].value, &measure_time,
				    &settings->retention_age);
	if (!err && entries[RETENTION_USER_RUNS].key)
		err = quantity_read(document, entries[RETENTION_USER_RUNS].value, &measure_count,
				    &settings->user_runs);
	return err;
}

static int read_undo(struct document *document, node_t *node, struct undo_limits *out)
{
	uint64_t *const sizes[] = {
		[UNDO_SIZE] = &out->size, [UNDO_LARGEST_FILE] = &out->largest_file
	};
	struct entry entries[UNDO_COUNT] = { 0 };
	int err = document_mapping(document, node, &undo_keys, entries);

	for (size_t i = 0; !err && i < UNDO_COUNT; i++)
		if (entries[i].key)
			err = quantity_read(document, entries[i].value, &measure_size, sizes[i]);
	return err;
}

static bool parse_listen_address(const char *text, struct listen_address *out)
{
	const char *colon = strrchr(text, ':');
	_cleanup_(freep) char *host = NULL;
	uint16_t port;

	if (!colon || !port_parse(colon + 1, &port) || strlen(text) >= sizeof(out->text))
		return false;
	memcpy(out->text, text, strlen(text) + 1);
	if (*text == '[' && colon[-1] == ']') {
		host = xstrndup(text + 1, (size_t)(colon - text) - 2);
		out->v6 =
			(struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(port) };
		out->size = sizeof(out->v6);
		return inet_pton(AF_INET6, host, &out->v6.sin6_addr) == 1;
	}
	host = xstrndup(text, (size_t)(colon - text));
	out->v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
	out->size = sizeof(out->v4);
	return !*host || inet_pton(AF_INET, strcmp(host, "localhost") == 0 ? "127.0.0.1" : host,
				   &out->v4.sin_addr) == 1;
}

static int read_metrics(const struct document *document, node_t *node, struct listen_address *out)
{
	const char *text;
	int err = document_text(document, node, &text);

	if (err < 0 || strcmp(text, "off") == 0 || strcmp(text, "false") == 0 ||
	    parse_listen_address(text, out))
		return err;
	return document_fail(
		document, node,
		"expected an address and a port, such as 127.0.0.1:9464 or '[::1]:9464', not '%.64s'",
		text);
}

static int read_settings(struct document *document, struct settings *settings)
{
	struct entry entries[SETTING_COUNT] = { 0 };
	int err = document_mapping(document, document->root, &setting_keys, entries);

	if (!err && entries[SETTING_VERSION].key)
		err = document_version(document, entries[SETTING_VERSION].value);
	if (!err && entries[SETTING_RETENTION].key)
		err = read_retention(document, entries[SETTING_RETENTION].value, settings);
	if (!err && is_set(entries[SETTING_UNDO]))
		err = read_undo(document, entries[SETTING_UNDO].value, &settings->undo);
	if (!err && is_set(entries[SETTING_METRICS]))
		err = read_metrics(document, entries[SETTING_METRICS].value, &settings->metrics);
	if (!err && is_set(entries[SETTING_EXPORT]))
		err = destinations_read(document, entries[SETTING_EXPORT].value, settings);
	if (err < 0 || !entries[SETTING_ON_OVERFLOW].key)
		return err;
	err = document_word(document, entries[SETTING_ON_OVERFLOW].value, &overflow_choices);
	settings->wait_on_overflow = err > 0;
	return err < 0 ? err : 0;
}

int settings_load(const char *path, bool must_exist, struct settings *out)
{
	struct settings settings = { .retention_size = 2ULL << 30,
				     .retention_age = 30 * 86400ULL,
				     .user_runs = 100000,
				     .undo = DEFAULT_UNDO_LIMITS };
	_cleanup_(document_free) struct document document = { 0 };
	_cleanup_(buffer_free) struct buffer content = { 0 };
	int err = file_read(path, MAX_DOCUMENT_SIZE, &content);

	if (err < 0 && (err != -ENOENT || must_exist))
		return err;
	err = document_parse(&document, path, buffer_text(&content));
	document.may_hold_secrets = true;
	if (!err && document.root)
		err = read_settings(&document, &settings);
	if (err < 0)
		settings_free(&settings);
	else
		*out = settings;
	return err;
}

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < settings->destination_count; i++)
		destination_free(&settings->destinations[i]);
	free(take_ptr(&settings->destinations));
	settings->destination_count = 0;
}
