#include "gateway/postgres/names.h"

#include "base/error.h"
#include "base/format.h"
#include "gateway/bounds.h"

enum {
	NAME_LENGTH = 63, /* the server ignores the rest */
};

struct entry {
	struct meaning meaning;
	size_t weight;
	u64 step;
	TAILQ_ENTRY(entry) link;
	bool is_all;
	char name[NAME_LENGTH + 1];
};

struct sql_statement *unknown_meaning(enum space space)
{
	static const char *const faults[SPACE_COUNT] = {
		[SPACE_STATEMENTS] =
			"reins did not see this statement being prepared; prepare it in this session, outside any function",
		[SPACE_PORTALS] =
			"reins did not see this cursor being opened; use DECLARE, outside any function",
	};
	static struct sql_statement *unknown[SPACE_COUNT];

	if (!unknown[space])
		unknown[space] = sql_statement_unknown("", faults[space]);
	return unknown[space];
}

struct sql_statement *empty_meaning(void)
{
	static struct sql_statement *empty;

	if (!empty)
		empty = sql_statement_unknown("", "it runs an empty statement");
	return empty;
}

size_t statement_weight(const struct sql_statement *statement)
{
	if (!statement)
		return 0;
	return sizeof(*statement) + strlen(statement->sql) + statement_weight(statement->inner) +
	       statement->effect_count * (sizeof(*statement->effects) + 2 * (size_t)NAME_LENGTH);
}

int statement_claim(size_t size)
{
	if (bounds_claim(size, true))
		return 0;
	return fail(
		-ENOBUFS,
		"the run's statements fill the gateway's %s for them; prepare or send fewer at once",
		format_size(bounds.held_bytes).text);
}

static void entry_free(struct names *names, struct entry *entry)
{
	sql_statement_release(entry->meaning.statement);
	bounds_release(entry->weight);
	free(entry);
	names->entry_count--;
}

void names_init(struct names *names)
{
	*names = (struct names){ 0 };
	for (enum space space = 0; space < SPACE_COUNT; space++)
		TAILQ_INIT(&names->spaces[space].changes);
}

void names_free(struct names *names)
{
	names_cancel_from(names, 0);
	for (enum space space = 0; space < SPACE_COUNT; space++) {
		names_forget(names, space, NULL);
		free((void *)names->spaces[space].sorted);
	}
}

int names_change(struct names *names, enum space space, const char *name, u64 step,
		 struct meaning meaning)
{
	size_t weight = sizeof(struct entry) + statement_weight(meaning.statement);
	struct entry *entry;

	if (names->entry_count >= MAX_SESSION_NAMES)
		return fail(
			-ENOBUFS,
			"the session has %d prepared statements and portals, which is its limit; close some",
			MAX_SESSION_NAMES);
	if (statement_claim(weight) < 0)
		return -ENOBUFS;
	entry = xchecked(malloc(sizeof(*entry)));
	*entry = (struct entry){ meaning, weight, step, .is_all = !name };
	if (name)
		memcpy(entry->name, name, strnlen(name, NAME_LENGTH));
	if (meaning.statement)
		sql_statement_hold(meaning.statement);
	TAILQ_INSERT_TAIL(&names->spaces[space].changes, entry, link);
	names->entry_count++;
	return 0;
}

/* Finds its place, or the one that it would have. */
static bool locate(const struct names *names, enum space space, const char *name, size_t *place)
{
	size_t low = 0, high = names->spaces[space].count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		int order = strncmp(name, names->spaces[space].sorted[middle]->name, NAME_LENGTH);

		if (!order) {
			*place = middle;
			return true;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*place = low;
	return false;
}

bool names_find(struct names *names, enum space space, const char *name,
		const struct backlog *backlog, struct meaning **out)
{
	struct entry *entry;
	size_t place;

	TAILQ_FOREACH_REVERSE(entry, &names->spaces[space].changes, changes, link)
	{
		if (entry->is_all || !strncmp(name, entry->name, NAME_LENGTH)) {
			*out = entry->meaning.statement ? &entry->meaning : NULL;
			return entry->step >= backlog->series;
		}
	}
	*out = locate(names, space, name, &place) ? &names->spaces[space].sorted[place]->meaning
						  : NULL;
	/* A portal may be about to end with its transaction. */
	return space != SPACE_PORTALS || !*out || !backlog_owes_ready(backlog);
}

void names_forget(struct names *names, enum space space, const char *name)
{
	struct entry **sorted = names->spaces[space].sorted;
	size_t *count = &names->spaces[space].count, place;

	while (!name && *count)
		entry_free(names, sorted[--*count]);
	if (!name || !locate(names, space, name, &place))
		return;
	entry_free(names, sorted[place]);
	memmove((void *)&sorted[place], (void *)&sorted[place + 1],
		(--*count - place) * sizeof(*sorted));
}

void names_end_transaction(struct names *names)
{
	struct entry **sorted = names->spaces[SPACE_PORTALS].sorted;
	size_t kept = 0;

	for (size_t i = 0; i < names->spaces[SPACE_PORTALS].count; i++) {
		if (sorted[i]->meaning.outlasts_transaction)
			sorted[kept++] = sorted[i];
		else
			entry_free(names, sorted[i]);
	}
	names->spaces[SPACE_PORTALS].count = kept;
}

static void apply(struct names *names, enum space space, struct entry *entry)
{
	struct entry ***sorted = &names->spaces[space].sorted;
	size_t *count = &names->spaces[space].count, place;

	if (!entry->meaning.statement) {
		names_forget(names, space, entry->is_all ? NULL : entry->name);
		entry_free(names, entry);
		return;
	}
	if (locate(names, space, entry->name, &place)) {
		entry_free(names, (*sorted)[place]);
	} else {
		array_push(*sorted, *count, entry);
		memmove((void *)&(*sorted)[place + 1], (void *)&(*sorted)[place],
			(*count - 1 - place) * sizeof(**sorted));
	}
	(*sorted)[place] = entry;
}

enum outcome {
	FAILED,
	DOUBTFUL,
	SUCCEEDED,
};

static void settle_before(struct names *names, u64 step, enum outcome outcome)
{
	for (enum space space = 0; space < SPACE_COUNT; space++) {
		struct changes *changes = &names->spaces[space].changes;

		for (struct entry *entry = TAILQ_FIRST(changes), *next; entry && entry->step < step;
		     entry = next) {
			next = TAILQ_NEXT(entry, link);
			TAILQ_REMOVE(changes, entry, link);
			if (outcome == SUCCEEDED ||
			    (outcome == DOUBTFUL && !entry->meaning.statement))
				apply(names, space, entry);
			else
				entry_free(names, entry);
		}
	}
}

void names_confirm(struct names *names, u64 step)
{
	settle_before(names, step + 1, SUCCEEDED);
}

void names_doubt(struct names *names, u64 step)
{
	settle_before(names, step + 1, DOUBTFUL);
}

void names_cancel_before(struct names *names, u64 step)
{
	settle_before(names, step, FAILED);
}

void names_cancel_from(struct names *names, u64 step)
{
	for (enum space space = 0; space < SPACE_COUNT; space++) {
		struct changes *changes = &names->spaces[space].changes;

		for (struct entry *entry = TAILQ_LAST(changes, changes), *earlier;
		     entry && entry->step >= step; entry = earlier) {
			earlier = TAILQ_PREV(entry, changes, link);
			TAILQ_REMOVE(changes, entry, link);
			entry_free(names, entry);
		}
	}
}
