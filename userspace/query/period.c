#include "query/period.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

enum {
	MINUTE = 60,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR,
	YEAR_BASE = 1900,
};

struct spelling {
	const char *rest;
	struct tm parts;
	uint64_t fraction; /* of a second, in nanoseconds */
	uint64_t length;   /* of the last unit that was written, or 0 for a day */
	bool zoned;
	int zone; /* seconds east of UTC */
};

static bool take(struct spelling *spelling, const char *choices)
{
	bool found = *spelling->rest && strchr(choices, *spelling->rest);

	spelling->rest += found;
	return found;
}

static bool take_number(struct spelling *spelling, int digits, int highest, int *out)
{
	for (*out = 0; digits--; spelling->rest++) {
		if (!isdigit((unsigned char)*spelling->rest))
			return false;
		*out = 10 * *out + *spelling->rest - '0';
	}
	return *out <= highest;
}

static bool take_date(struct spelling *spelling)
{
	struct tm *parts = &spelling->parts, normal;
	int year, month;

	if (!take_number(spelling, 4, 9999, &year) || !take(spelling, "-") ||
	    !take_number(spelling, 2, 12, &month) || !take(spelling, "-") ||
	    !take_number(spelling, 2, 31, &parts->tm_mday))
		return false;
	parts->tm_year = year - YEAR_BASE;
	parts->tm_mon = month - 1;
	/* The 30th of February would become a day in March. */
	normal = *parts;
	(void)timegm(&normal);
	return normal.tm_mon == parts->tm_mon;
}

static bool take_clock(struct spelling *spelling)
{
	spelling->length = MINUTE * NS_PER_SECOND;
	if (!take_number(spelling, 2, 23, &spelling->parts.tm_hour) || !take(spelling, ":") ||
	    !take_number(spelling, 2, 59, &spelling->parts.tm_min))
		return false;
	if (!take(spelling, ":"))
		return true;
	spelling->length = NS_PER_SECOND;
	if (!take_number(spelling, 2, 60, &spelling->parts.tm_sec))
		return false;
	if (!take(spelling, "."))
		return true;
	for (int digit; spelling->length > 1 && take_number(spelling, 1, 9, &digit);) {
		spelling->length /= 10;
		spelling->fraction += (uint64_t)digit * spelling->length;
	}
	return spelling->length < NS_PER_SECOND;
}

static bool take_zone(struct spelling *spelling)
{
	int sign = *spelling->rest == '-' ? -1 : 1, hours, minutes;

	spelling->zoned = *spelling->rest;
	if (!spelling->zoned || take(spelling, "Zz"))
		return true;
	if (!take(spelling, "+-") || !take_number(spelling, 2, 23, &hours))
		return false;
	(void)take(spelling, ":");
	if (!take_number(spelling, 2, 59, &minutes))
		return false;
	spelling->zone = sign * (hours * HOUR + minutes * MINUTE);
	return true;
}

static bool take_calendar_time(struct spelling *spelling)
{
	bool yesterday = strcmp(spelling->rest, "yesterday") == 0;

	if (yesterday || strcmp(spelling->rest, "today") == 0) {
		spelling->parts.tm_mday -= yesterday;
		return true;
	}
	if (strcspn(spelling->rest, ":") != 2) {
		if (!take_date(spelling))
			return false;
		if (!take(spelling, "Tt "))
			return !*spelling->rest;
	}
	return take_clock(spelling) && take_zone(spelling) && !*spelling->rest;
}

/* A time that the journal cannot hold becomes the nearest that it can. */
static uint64_t start_of(const struct spelling *spelling, int days_later)
{
	const time_t latest = (time_t)(UINT64_MAX / NS_PER_SECOND) - DAY;
	struct tm parts = spelling->parts;
	time_t seconds;

	parts.tm_mday += days_later;
	seconds = spelling->zoned ? timegm(&parts) - spelling->zone : mktime(&parts);
	if (seconds < 0)
		return 0;
	return (uint64_t)(seconds < latest ? seconds : latest) * NS_PER_SECOND + spelling->fraction;
}

static bool parse_calendar_time(const char *text, uint64_t now, struct period *out)
{
	struct spelling spelling = { .rest = text };
	time_t seconds = (time_t)(now / NS_PER_SECOND);
	uint64_t first, next;

	localtime_r(&seconds, &spelling.parts);
	spelling.parts.tm_hour = spelling.parts.tm_min = spelling.parts.tm_sec = 0;
	spelling.parts.tm_isdst = -1;
	if (!take_calendar_time(&spelling))
		return false;
	first = start_of(&spelling, 0);
	next = spelling.length ? first + spelling.length : start_of(&spelling, 1);
	*out = (struct period){ first, next > first ? next - 1 : first };
	return true;
}

static bool parse_age(const char *text, uint64_t now, struct period *out)
{
	static const char units[] = "smhdw";
	static const uint64_t seconds[] = { 1, MINUTE, HOUR, DAY, 7 * DAY };
	char *end;
	uint64_t count = strtoull(text, &end, 10), length;
	const char *unit = *end ? strchr(units, *end) : NULL;

	if (!isdigit((unsigned char)*text) || !unit || (end[1] && strcmp(end + 1, " ago") != 0))
		return false;
	length = seconds[unit - units] * NS_PER_SECOND;
	out->first = out->last = count > now / length ? 0 : now - count * length;
	return true;
}

int period_parse(const char *text, uint64_t now, struct period *out)
{
	if (parse_age(strcmp(text, "now") == 0 ? "0s" : text, now, out) ||
	    parse_calendar_time(text, now, out))
		return 0;
	return fail(-EINVAL,
		    "'%s' is not a time; write 10m, 2h, 14:30, today, 2026-01-05 or "
		    "2026-01-05T14:30:00Z",
		    text);
}
