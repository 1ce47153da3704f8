#include "policy/rate.h"

#include <ctype.h>
#include <strings.h>

#include "policy/repository.h"
#include "policy/rule_reader.h"

static const char *const period_words[][5] = {
	[PERIOD_SECOND] = { "second", "seconds", "s", "sec", "secs" },
	[PERIOD_MINUTE] = { "minute", "minutes", "m", "min", "mins" },
	[PERIOD_HOUR] = { "hour", "hours", "h", "hr", "hrs" },
	[PERIOD_DAY] = { "day", "days", "d" },
};

static int find_period(const char *word)
{
	const char *names[ARRAY_SIZE(period_words)];

	for (size_t period = 0; period < ARRAY_SIZE(period_words); period++) {
		const char *const *words = period_words[period];

		names[period] = words[0];
		/* An 'M' may stand for a month. */
		for (size_t i = 0; i < ARRAY_SIZE(*period_words) && words[i]; i++)
			if (strcasecmp(word, words[i]) == 0 && strcmp(word, "M") != 0)
				return (int)period;
	}
	if (isdigit((unsigned char)*word))
		return fail(-EINVAL,
			    "a limit's period is one second, minute, hour or day, with no number "
			    "of its own; scale the count instead, as in 30/hour for 5/10m");
	return vocabulary_find(
		&(struct vocabulary){ "period", names, ARRAY_SIZE(names), ARRAY_SIZE(names) },
		word);
}

static const char *after_spaces(const char *text)
{
	return text + strspn(text, " ");
}

int rate_parse(const char *text, Rule *rule)
{
	unsigned long count = strtoul(text, NULL, 10);
	const char *rest = after_spaces(text + strspn(text, "0123456789"));
	size_t divider = starts_with(rest, "per ") ? strlen("per ") : *rest == '/';
	int period;

	if (!isdigit((unsigned char)*text) || !divider || !rest[divider])
		return fail(-EINVAL,
			    "expected a whole number and a period, as in 5/hour, not '%.64s'",
			    text);
	if (!count)
		return fail(-EINVAL, "a limit of 0 never matches; remove the rule");
	if (count > MAX_LIMIT)
		return fail(-E2BIG, "a limit is at most %d; use a shorter period", MAX_LIMIT);
	period = find_period(after_spaces(rest + divider));
	if (period < 0)
		return period;
	rule->limit = (u32)count;
	rule->period = (u32)period;
	return 0;
}

char *rate_format(const Rule *rule)
{
	return xasprintf("%u/%s", rule->limit, period_words[rule->period][0]);
}

static bool is_wild(char character)
{
	return character && strchr("*?[\\", character);
}

/* False only if the two patterns part ways before any wildcard. */
static bool paths_may_meet(const char *one, const char *other)
{
	if (*one != '/' || *other != '/' || !one[1] || !other[1] || starts_with(one, NOWHERE) ||
	    starts_with(other, NOWHERE))
		return true;
	while (*one && *one == *other && !is_wild(*one))
		one++, other++;
	return is_wild(*one) || is_wild(*other) || (strchr("/", *one) && strchr("/", *other));
}

/* Programs and hosts go by several names, so nothing is sure of those. */
static bool targets_may_meet(const Rule *one, const Rule *other)
{
	if (one->sockets != other->sockets)
		return false;
	if (!rights_within(one->rights, PATH_RIGHTS) || !one->n_targets || !other->n_targets)
		return true;
	for (size_t i = 0; i < one->n_targets; i++)
		for (size_t j = 0; j < other->n_targets; j++)
			if (paths_may_meet(one->targets[i], other->targets[j]))
				return true;
	return false;
}

void excesses_open(struct excesses *excesses, const Rule *rule, char *place)
{
	array_push(excesses->list, excesses->count, (struct excess){ rule, rule->rights, place });
}

void excesses_catch(struct excesses *excesses, const Rule *later)
{
	const u32 changes = 1 << RIGHT_WRITE | 1 << RIGHT_DELETE;
	u32 caught = later->rights | (later->rights & changes ? changes : 0);
	size_t left = 0;

	if (later->verdict == VERDICT_ALLOW)
		return;
	for (size_t i = 0; i < excesses->count; i++) {
		struct excess excess = excesses->list[i];

		if (excess.rights & caught && targets_may_meet(excess.rule, later))
			excess.rights &= ~caught;
		if (excess.rights)
			excesses->list[left++] = excess;
		else
			free(excess.place);
	}
	excesses->count = left;
}

int excesses_check(const struct excesses *excesses)
{
	const struct excess *first = excesses->list;
	const char *operation;

	if (!excesses->count)
		return 0;
	operation = operation_word((enum right)__builtin_ctz(first->rights));
	return fail(-EINVAL,
		    "%s: past this limit, '%s' would still be allowed; catch the excess with a "
		    "later rule for the same %s, such as 'deny: %s' or 'ask: %s'",
		    first->place, operation, first->rule->sockets ? "'socket'" : "targets",
		    operation, operation);
}

void excesses_free(struct excesses *excesses)
{
	for (size_t i = 0; i < excesses->count; i++)
		free(excesses->list[i].place);
	free(excesses->list);
	*excesses = (struct excesses){ 0 };
}
