#include "settings/destinations.h"

#include "policy/quantity.h"
#include "settings/headers.h"
#include "settings/url.h"

enum {
	MAX_DESTINATIONS = 32,
	MAX_NAME = 128,
	MAX_TIMEOUT = 3600,
	MAX_KEEP = 1000,
	MAX_WORDS = 64,
};

enum key {
	KEY_TO,
	KEY_NAME,
	KEY_FORMAT,
	KEY_FRAMING,
	KEY_ONLY,
	KEY_START,
	KEY_TIMEOUT,
	KEY_RESEND,
	KEY_ROTATE,
	KEY_TLS,
	KEY_HEADERS,
	KEY_COUNT,
};

static const char *const key_words[] = { "to",	   "name",  "format",  "framing",
					 "only",   "start", "timeout", "resend",
					 "rotate", "tls",   "headers" };
static const char *const format_words[] = { [FORMAT_PROTOBUF] = "protobuf",
					    [FORMAT_JSON] = "json",
					    [FORMAT_OCSF] = "ocsf",
					    [FORMAT_OTLP] = "otlp" };
static const char *const framing_words[] = { [FRAMING_VARINT] = "varint", [FRAMING_BE32] = "be32" };
static const char *const start_words[] = { [false] = "oldest", [true] = "now" };
static const char *const only_words[] = { "verdict", "op", "agent" };
static const char *const rotate_words[] = { "size", "keep" };
static const char *const tls_words[] = { "ca", "cert", "key" };

#define WORDS(noun, words) \
	(&(const struct vocabulary){ noun, words, ARRAY_SIZE(words), ARRAY_SIZE(words) })

static int read_to(struct document *document, node_t *node, struct destination *destination)
{
	const char *text;
	int err = document_text(document, node, &text);

	if (err < 0)
		return err;
	return url_parse(text, destination) < 0 ? document_blame(document, node, -EINVAL) : 0;
}

static int read_name(struct document *document, node_t *node, struct destination *destination)
{
	const char *text;
	int err = document_text(document, node, &text);

	if (err < 0)
		return err;
	if (strlen(text) > MAX_NAME || !header_value_is_safe(text_of(text)))
		return document_fail(document, node, "a name is one line of up to %d bytes",
				     MAX_NAME);
	free(destination->name);
	destination->name = xstrdup(text);
	return 0;
}

static int read_format(struct document *document, node_t *node, struct destination *destination)
{
	int format = document_word(document, node, WORDS("format", format_words));

	if (format < 0)
		return format;
	if (format == FORMAT_OTLP && !transport_is_http(destination->transport))
		return document_fail(document, node, "otlp goes over http or https only");
	if (format == FORMAT_PROTOBUF && transport_is_syslog(destination->transport))
		return document_fail(document, node, "syslog carries text; choose json or ocsf");
	destination->format = (enum format)format;
	if (format == FORMAT_OTLP)
		url_default_to_otlp(destination);
	return 0;
}

static int read_framing(struct document *document, node_t *node, struct destination *destination)
{
	int framing = document_word(document, node, WORDS("framing", framing_words));

	if (framing < 0)
		return framing;
	if (destination->format != FORMAT_PROTOBUF)
		return document_fail(document, node, "'framing' needs 'format: protobuf'");
	destination->framing = (enum framing)framing;
	return 0;
}

static const char *verdict_word(unsigned value)
{
	return event_verdict_name((Verdict)value);
}

static const char *op_word(unsigned value)
{
	return event_op_name((Op)value);
}

/* Sets the bit of each value that the list names. */
static int read_set(const struct document *document, node_t *node, const char *noun,
		    const char *(*word)(unsigned value), uint64_t *set)
{
	const char *words[MAX_WORDS];
	size_t count = 0;

	while (count < MAX_WORDS - 1 && strcmp(word((unsigned)count + 1), "unknown") != 0) {
		words[count] = word((unsigned)count + 1);
		count++;
	}
	for (size_t i = 0; i < document_count(node); i++) {
		int index = document_word(document, document_item(document, node, i),
					  &(struct vocabulary){ noun, words, count, count });

		if (index < 0)
			return index;
		*set |= 2ULL << index;
	}
	return 0;
}

static int read_agents(const struct document *document, node_t *node, struct strings *agents)
{
	for (size_t i = 0; i < document_count(node); i++) {
		const char *name;
		int err = document_text(document, document_item(document, node, i), &name);

		if (err < 0)
			return err;
		strings_take(agents, xstrdup(name));
	}
	return 0;
}

static int read_only(struct document *document, node_t *node, struct destination *destination)
{
	struct entry entries[ARRAY_SIZE(only_words)] = { 0 };
	const struct entry *verdict = &entries[0], *op = &entries[1], *agent = &entries[2];
	struct only *only = &destination->only;
	int err = document_mapping(document, node, WORDS("setting", only_words), entries);

	for (size_t i = 0; !err && i < ARRAY_SIZE(entries); i++)
		if (entries[i].key && !document_count(entries[i].value))
			err = document_fail(document, entries[i].value,
					    "an empty list would let no event pass");
	if (!err && verdict->key)
		err = read_set(document, verdict->value, "verdict", verdict_word, &only->verdicts);
	if (!err && op->key)
		err = read_set(document, op->value, "op", op_word, &only->ops);
	if (!err && agent->key)
		err = read_agents(document, agent->value, &only->agents);
	/* As in a rule, `write` stands for every change to a file. */
	if (only->ops >> REINS__V1__OP__OP_WRITE & 1)
		for (unsigned each = 0; each < MAX_WORDS; each++)
			only->ops |= (uint64_t)op_changes_file((Op)each) << each;
	return err;
}

static int read_start(struct document *document, node_t *node, struct destination *destination)
{
	int choice = document_word(document, node, WORDS("start", start_words));

	destination->starts_at_end = choice > 0;
	return choice < 0 ? choice : 0;
}

static int read_timeout(struct document *document, node_t *node, struct destination *destination)
{
	int err = quantity_read(document, node, &measure_time, &destination->timeout);

	if (!err && destination->timeout > MAX_TIMEOUT)
		return document_fail(document, node, "the longest timeout is 1h");
	return err;
}

static int read_resend(struct document *document, node_t *node, struct destination *destination)
{
	return quantity_read(document, node, &measure_size, &destination->resend);
}

static int read_rotate(struct document *document, node_t *node, struct destination *destination)
{
	struct entry entries[ARRAY_SIZE(rotate_words)] = { 0 };
	const struct entry *size = &entries[0], *keep = &entries[1];
	int err = document_mapping(document, node, WORDS("setting", rotate_words), entries);

	if (!err && size->key)
		err = quantity_read(document, size->value, &measure_size,
				    &destination->rotate_size);
	if (!err && keep->key)
		err = quantity_read(document, keep->value, &measure_count,
				    &destination->rotate_keep);
	if (!err && destination->rotate_keep > MAX_KEEP)
		return document_fail(document, keep->value, "keep at most %d files", MAX_KEEP);
	return err;
}

static int read_path(const struct document *document, node_t *node, char **out)
{
	const char *path;
	int err = document_text(document, node, &path);

	if (err < 0)
		return err;
	if (*path != '/')
		return document_fail(document, node, "expected a path that starts with /");
	*out = xstrdup(path);
	return 0;
}

static int read_tls(struct document *document, node_t *node, struct destination *destination)
{
	struct entry entries[ARRAY_SIZE(tls_words)] = { 0 };
	struct tls_settings *tls = &destination->tls;
	char **paths[] = { &tls->ca, &tls->cert, &tls->key };
	int err = document_mapping(document, node, WORDS("setting", tls_words), entries);

	for (size_t i = 0; !err && i < ARRAY_SIZE(entries); i++)
		if (entries[i].key)
			err = read_path(document, entries[i].value, paths[i]);
	if (!err && !tls->cert != !tls->key)
		return document_fail(document, node,
				     "a client certificate needs both 'cert' and 'key'");
	return err;
}

static bool is_file(enum transport transport)
{
	return transport == TRANSPORT_FILE;
}

static bool is_not_file(enum transport transport)
{
	return !is_file(transport);
}

static bool is_stream(enum transport transport)
{
	return !is_file(transport) && !transport_is_http(transport);
}

/* In the order of their reading: each may rely on those before it. */
static const struct {
	int (*read)(struct document *document, node_t *node, struct destination *destination);
	bool (*suits)(enum transport transport); /* NULL if it suits all */
} readers[KEY_COUNT] = {
	[KEY_TO] = { read_to, NULL },
	[KEY_NAME] = { read_name, NULL },
	[KEY_FORMAT] = { read_format, NULL },
	[KEY_FRAMING] = { read_framing, NULL },
	[KEY_ONLY] = { read_only, NULL },
	[KEY_START] = { read_start, NULL },
	[KEY_TIMEOUT] = { read_timeout, is_not_file },
	[KEY_RESEND] = { read_resend, is_stream },
	[KEY_ROTATE] = { read_rotate, is_file },
	[KEY_TLS] = { read_tls, transport_has_tls },
	[KEY_HEADERS] = { headers_read, transport_is_http },
};

static int read_destination(struct document *document, node_t *node,
			    struct destination *destination)
{
	struct entry entries[KEY_COUNT] = { 0 };
	int err = document_mapping(document, node, WORDS("setting", key_words), entries);

	if (!err && !is_set(entries[KEY_TO]))
		return document_fail(document, node, "an exporter needs 'to', its address");
	for (size_t i = 0; !err && i < KEY_COUNT; i++) {
		if (!is_set(entries[i]))
			continue;
		if (readers[i].suits && !readers[i].suits(destination->transport))
			return document_fail(document, entries[i].key,
					     "'%s' does not apply to %s://", key_words[i],
					     transport_name(destination->transport));
		err = readers[i].read(document, entries[i].value, destination);
	}
	return err;
}

static int check_last_is_unique(const struct document *document, node_t *node,
				const struct settings *settings)
{
	const struct destination *last = &settings->destinations[settings->destination_count - 1];

	for (const struct destination *other = settings->destinations; other < last; other++) {
		if (is_file(last->transport) && is_file(other->transport) &&
		    strcmp(last->address, other->address) == 0)
			return document_fail(document, node, "another exporter writes this file");
		if (strcmp(last->name, other->name) == 0)
			return document_fail(document, node,
					     "another exporter is named '%s'; set 'name'",
					     last->name);
	}
	return 0;
}

int destinations_read(struct document *document, node_t *node, struct settings *settings)
{
	static const struct destination defaults = {
		.timeout = 30,
		.resend = 16 << 20,
		.rotate_size = 100 << 20,
		.rotate_keep = 5,
	};
	int err = 0;

	if (document_count(node) > MAX_DESTINATIONS)
		return document_fail(document, node, "more than %d exporters", MAX_DESTINATIONS);
	for (size_t i = 0; !err && i < document_count(node); i++) {
		node_t *item = document_item(document, node, i);

		array_push(settings->destinations, settings->destination_count, defaults);
		err = read_destination(document, item, &settings->destinations[i])
			      ?: check_last_is_unique(document, item, settings);
	}
	return err;
}
