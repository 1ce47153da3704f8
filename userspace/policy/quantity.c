#include "policy/quantity.h"

#include <ctype.h>

struct unit {
	const char *suffix;
	uint64_t factor;
};

struct measure {
	const char *expected;
	struct unit units[16]; /* up to a NULL suffix */
};

const struct measure measure_size = {
	"a size such as 500M or 2G",
	{
		{ "", 1 },
		{ "K", 1ULL << 10 },
		{ "KB", 1ULL << 10 },
		{ "KiB", 1ULL << 10 },
		{ "M", 1ULL << 20 },
		{ "MB", 1ULL << 20 },
		{ "MiB", 1ULL << 20 },
		{ "G", 1ULL << 30 },
		{ "GB", 1ULL << 30 },
		{ "GiB", 1ULL << 30 },
		{ "T", 1ULL << 40 },
		{ "TB", 1ULL << 40 },
		{ "TiB", 1ULL << 40 },
	},
};

const struct measure measure_time = {
	"a time such as 90s, 15m, 12h, 30d or 4w",
	{ { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 }, { "w", 604800 } },
};

const struct measure measure_count = { "a number from 1 up", { { "", 1 } } };

int quantity_read(const struct document *document, node_t *node, const struct measure *measure,
		  uint64_t *out)
{
	const char *text;
	uint64_t number;
	char *suffix;
	int err = document_text(document, node, &text);

	if (err < 0)
		return err;
	number = strtoull(text, &suffix, 10);
	suffix += strspn(suffix, " ");
	for (const struct unit *unit = measure->units; unit->suffix; unit++) {
		if (isdigit((unsigned char)*text) && strcmp(suffix, unit->suffix) == 0 && number &&
		    number <= INT64_MAX / unit->factor) {
			*out = number * unit->factor;
			return 0;
		}
	}
	return document_fail(document, node, "expected %s, not '%.64s'", measure->expected, text);
}
