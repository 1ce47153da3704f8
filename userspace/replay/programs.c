/* The start of a program or a script, as bpf/exec.c judges it. */
#include "query/describe.h"
#include "replay/blanks.h"
#include "replay/hearing.h"

enum {
	WORD_SET_SIZE = MAX_WORD_PATTERNS / 64,
};

static void mark_words(struct hearing *hearing, u32 state)
{
	static const struct chunk end;

	words_feed(hearing->tables, hearing->matcher, state, &end);
}

static void show_word(struct hearing *hearing, struct text word)
{
	mark_words(hearing,
		   state_after_text(hearing->tables, table_header(hearing->tables)->word_start,
				    word.bytes, word.size));
}

static void show_masked_word(struct hearing *hearing, struct text word)
{
	_cleanup_(dictionary_free) struct dictionary states = { 0 };

	states_after_blanks(hearing->tables, table_header(hearing->tables)->word_start, word, 0,
			    &states);
	for (uint32_t i = 1; i <= states.count; i++)
		mark_words(hearing, state_numbered(&states, i));
}

/* With `may_be`, also all that the masked ones may match. */
static void show_arguments(struct hearing *hearing, bool may_be)
{
	const struct event *event = hearing->event;
	struct text rest = event->argv, word;

	words_begin(hearing->tables, hearing->matcher);
	if (!table_header(hearing->tables)->word_count || !argv_next(&rest, &word))
		return;
	while (argv_next(&rest, &word)) {
		if (may_be && text_has_blank(word))
			show_masked_word(hearing, word);
		else if (rest.size || !event->truncated)
			show_word(hearing, word);
	}
}

static void judge_file(struct hearing *hearing, struct text path, struct text called_as)
{
	struct position position;
	struct path_text name;

	path_text_set(&name, called_as);
	position_of_call(hearing->tables, &hearing->matcher->called_as, &name);
	position_of_path(hearing->tables, &position, path, false);
	hearing_judge(hearing, &position, RIGHT_EXEC);
}

/* `supposed` is a list of `args` patterns that are taken as seen, or 0. */
static void judge_start(struct hearing *hearing, u32 supposed)
{
	const struct event *event = hearing->event;
	struct matcher *matcher = hearing_begin(hearing);

	show_arguments(hearing, false);
	for (const u32 *word = hearing->tables->words + supposed; supposed && *word != LIST_END;
	     word++)
		matcher->words[*word / 64] |= 1ULL << *word % 64;
	matcher->unplaced = event->anonymous;
	judge_file(hearing, event->path, event->called_as);
	if (!event->interpreter.size || matcher->decision.verdict >= VERDICT_DENY)
		return;
	matcher->unplaced = false;
	show_word(hearing, event->called_as);
	judge_file(hearing, event->interpreter, event->interpreter);
}

static bool are_all_in(const u32 *words, const u64 *set)
{
	for (; *words != LIST_END; words++)
		if (!(set[*words / 64] >> *words % 64 & 1))
			return false;
	return true;
}

/* If some arguments would make a rule decide, the fewest that it needs do. */
static void suppose_arguments(struct hearing *hearing)
{
	const struct tables *tables = hearing->tables;
	bool is_cut = hearing->event->truncated;
	u64 possible[WORD_SET_SIZE];

	show_arguments(hearing, true);
	memcpy(possible, hearing->matcher->words, sizeof(possible));
	for (u32 i = 0; i < table_header(tables)->rule_count; i++) {
		u32 words = rows_of(tables)[i].words;

		if (!words || !(is_cut || are_all_in(tables->words + words, possible)))
			continue;
		judge_start(hearing, words);
		hearing_consider(hearing, is_cut ? "the arguments were shortened"
						 : "an argument was masked");
	}
}

/* The event has the interpreter's file, but neither its name nor its argument on the #! line. */
static bool may_turn_on_first_line(const Rule *rule, const struct event *event)
{
	bool names_another = false;

	for (size_t i = 0; i < rule->n_targets; i++) {
		if (text_equal(last_name(event->path), last_name(text_of(rule->targets[i]))))
			return false;
		names_another |= !strchr(rule->targets[i], '/');
	}
	return names_another || event->verdict == REINS__V1__VERDICT__VERDICT_KILL;
}

void hear_program(struct hearing *hearing)
{
	const struct event *event = hearing->event;
	const Rule *namesake;

	judge_start(hearing, 0);
	hearing_consider(hearing, NULL);
	if (event->masked || event->truncated)
		suppose_arguments(hearing);
	namesake = event->interpreter.size ? hearing_namesake(hearing, RIGHT_EXEC) : NULL;
	if (namesake && may_turn_on_first_line(namesake, event))
		hearing_give_up(hearing, namesake, "the record lacks the script's first line");
}
