/*
 * Every field that some server could take for the named one counts against a request. Only one that
 * has the very name can make an `allow` match.
 */
#include "policy/params.h"

#include "policy/request_rule.h"
#include "policy/spelling.h"

/* Where a field stands, seen from the name. */
enum relation {
	APART,
	ABOVE,
	AT,
	BENEATH,
};

/* How far the keys down to a field have followed the name. */
struct progress {
	struct text rest;
	bool has_begun, is_exact;
};

/* The last key that was followed from an object. An array's elements share it, however long. */
struct turn {
	const char *key;
	enum relation relation;
	struct progress progress;
};

struct way {
	struct progress progress;
	struct turn last;
};

struct test {
	const struct tables *tables;
	const struct fields *fields;
	u32 start; /* the state that reads a value */
	struct buffer scratch;
};

/* Returns the next letter, or 0 at the end. Protobuf's JSON takes dry_run and dryRun alike. */
static char take_loosely(struct text *text, bool is_first, bool has_escapes)
{
	while (text->size) {
		char letter;

		if (has_escapes && *text->bytes == '\\')
			*text = text_after(*text, 1);
		letter = letter_take(text);
		if (is_first || !is_one_of(letter, "_- "))
			return letter;
	}
	return 0;
}

static bool are_alike(struct text part, struct text key)
{
	for (bool is_first = true;; is_first = false) {
		char letter = take_loosely(&part, is_first, true);

		if (letter != take_loosely(&key, is_first, false))
			return false;
		if (!letter)
			return true;
	}
}

/* Moves on by one part of the name, if the key could be that. */
static bool take_part(struct progress *progress, struct text key)
{
	struct text rest = progress->rest, part = { rest.bytes, 0 };
	bool is_same = true;
	size_t length = 0;

	for (; part.size < rest.size && rest.bytes[part.size] != '.'; part.size++, length++) {
		part.size += rest.bytes[part.size] == '\\';
		is_same =
			is_same && length < key.size && key.bytes[length] == rest.bytes[part.size];
	}
	is_same = is_same && length == key.size;
	if (!is_same && !are_alike(part, text_trim(key)))
		return false;
	*progress = (struct progress){ text_after(rest, part.size + (part.size < rest.size)), true,
				       progress->is_exact && is_same };
	return true;
}

/* As in "to[]" and "to[0]". */
static bool is_index(struct text part)
{
	for (size_t i = 0; i < part.size; i++)
		if (part.bytes[i] < '0' || part.bytes[i] > '9')
			return false;
	return true;
}

static enum relation follow(const struct request_field *field, struct progress *progress)
{
	struct text key = field->key;

	if (!key.bytes)
		return ABOVE;
	if (take_part(progress, key))
		return progress->rest.size ? ABOVE : AT;
	progress->is_exact &= field->kind < KIND_SCALAR;
	while (key.size) {
		struct text part = text_take_until(&key, ".[]");

		if (progress->rest.size && take_part(progress, part))
			continue;
		if (part.size && !(progress->has_begun && is_index(part)))
			return progress->rest.size ? APART : BENEATH;
	}
	if (!progress->has_begun)
		return APART;
	return progress->rest.size ? ABOVE : AT;
}

static const struct turn *turn_to(const struct request_field *field, struct way *from)
{
	struct turn *turn = &from->last;

	if (field->kind < KIND_SCALAR || !turn->key || turn->key != field->key.bytes) {
		*turn = (struct turn){ .key = field->key.bytes, .progress = from->progress };
		turn->relation = follow(field, &turn->progress);
	}
	return turn;
}

static bool reads(const struct test *test, struct text value)
{
	return state_is_final(test->tables,
			      state_after_text(test->tables, test->start, value.bytes, value.size));
}

static struct text before_nul(struct text value)
{
	return (struct text){ value.bytes, value.size ? strnlen(value.bytes, value.size) : 0 };
}

static bool surely_matches(const struct test *test, struct text value)
{
	return reads(test, value) && (!text_holds(value, 0) || reads(test, before_nul(value)));
}

static bool may_match(struct test *test, struct text value)
{
	struct text bare;

	test->scratch.size = 0;
	letters_fold(value, &test->scratch);
	value = buffer_text(&test->scratch);
	bare = text_trim(before_nul(value));
	return reads(test, value) || (bare.size != value.size && reads(test, bare));
}

static bool any_may_match(struct test *test, size_t index)
{
	const struct request_field *list = test->fields->list;

	for (size_t i = index; i < list[index].end; i++)
		if (may_match(test, list[i].value))
			return true;
	return false;
}

/* An element of an array that lacks the field does not match. */
static bool leads_on(const struct fields *fields, size_t index, struct progress above)
{
	struct way way = { .progress = above };

	for (size_t i = index + 1; i < fields->list[index].end; i = fields->list[i].end) {
		const struct turn *turn = turn_to(&fields->list[i], &way);

		if (turn->relation != APART && turn->progress.is_exact)
			return true;
	}
	return false;
}

static enum param_result weigh_for_allow(const struct test *test, size_t index,
					 enum relation relation, struct progress progress)
{
	const struct request_field *field = &test->fields->list[index];
	bool is_certain = progress.is_exact && field->kind != KIND_GUESS;

	if (relation == ABOVE)
		return is_certain && !leads_on(test->fields, index, progress) ? PARAM_BROKEN
									      : PARAM_UNMET;
	if (!surely_matches(test, relation == AT ? field->value : text_of(OBJECT_VALUE)))
		return PARAM_BROKEN;
	return is_certain ? PARAM_MET : PARAM_UNMET;
}

enum param_result param_match(const struct tables *tables, const Rule *rule, u32 index,
			      unsigned place, const struct fields *fields)
{
	/* By `parent`: the first is the request's own. */
	_cleanup_(freep) struct way *ways = xcalloc(fields->count + 1, sizeof(*ways));
	struct test test = {
		tables, fields, request_part_start(tables, index, PART_PARAM + place), { 0 }
	};
	enum param_result result = PARAM_UNMET,
			  last = rule_permits(rule) ? PARAM_BROKEN : PARAM_MET;

	ways[0].progress = (struct progress){ text_of(rule->params[place]->name), false, true };
	for (size_t i = 0; result != last && i < fields->count;) {
		const struct request_field *field = &fields->list[i];
		const struct turn *turn = turn_to(field, &ways[field->parent]);
		enum relation relation = turn->relation;
		enum param_result found = PARAM_UNMET;

		ways[i + 1].progress = turn->progress;
		if (relation != APART && rule_permits(rule))
			found = weigh_for_allow(&test, i, relation, turn->progress);
		else if (relation >= AT && any_may_match(&test, i))
			found = PARAM_MET;
		result = found > result ? found : result;
		i = relation == ABOVE ? i + 1 : field->end;
	}
	buffer_free(&test.scratch);
	return result;
}
