#include "search.h"

#include <ctype.h>

#include "base/error.h"
#include "base/message.h"
#include "phrase.h"
#include "roster.h"

/* Takes the first word off `*text`. Quotes hold spaces in it. */
static int take_word(const char **text, struct buffer *word)
{
	char quote = 0;

	word->size = 0;
	buffer_append(word, "", 0);
	for (; **text && (quote || **text != ' '); ++*text) {
		if (quote ? **text == quote : **text == '"' || **text == '\'')
			quote ^= **text;
		else
			buffer_append(word, *text, 1);
	}
	*text += strspn(*text, " ");
	return quote ? fail(-EINVAL, "a quote (%c) is not closed", quote) : 0;
}

/* A field is `op=exec`, or as in `reins log`, `--op exec`. A quoted word is never one. */
static int take_term(struct search *search, const char **text)
{
	_cleanup_(buffer_free) struct buffer word = { 0 }, value = { 0 };
	size_t dashes = starts_with(*text, "--") ? 2 : 0;
	size_t name_end = dashes + strspn(*text + dashes, "abcdefghijklmnopqrstuvwxyz-");
	bool has_value = islower((unsigned char)(*text)[dashes]) && (*text)[name_end] == '=';
	int err = take_word(text, &word);

	if (err < 0)
		return err;
	if (!dashes && !has_value) {
		strings_take(&search->words, xstrdup(word.bytes));
		return 0;
	}
	search->has_fields = true;
	if (has_value) {
		word.bytes[name_end] = 0;
		return filter_add(&search->filter, word.bytes + dashes, word.bytes + name_end + 1);
	}
	return take_word(text, &value)
		       ?: filter_add(&search->filter, word.bytes + dashes, value.bytes);
}

int search_new(const char *text, uint32_t run, struct search **out)
{
	_cleanup_(search_freep) struct search *search = xcalloc(1, sizeof(*search));
	int err = 0;

	text += strspn(text, " ");
	search->text = xstrdup(text);
	search->run = run_info(run) ? message_copy(run_info(run)) : NULL;
	search->filter = FILTER_ALL;
	while (*text && !err)
		err = take_term(search, &text);
	if (!err && search->filter.since > search->filter.until)
		err = fail(-EINVAL, "since is later than until");
	if (!err)
		err = filter_finish(&search->filter, search->run);
	if (!err)
		*out = take_ptr(&search);
	return err;
}

void search_free(struct search *search)
{
	filter_free(&search->filter);
	strings_free(&search->words);
	buffer_free(&search->scratch);
	message_free(search->run);
	free(search->text);
	free(search);
}

struct reader search_reader(const struct search *search)
{
	const RunInfo *run = search->run;

	return READER(run && run->first_seq ? run->first_seq : 1,
		      run && run->ended ? run->last_seq : UINT64_MAX);
}

bool search_covers_run(const struct search *search, const struct event *event)
{
	return !search->run || search->run->id == event->actor.run;
}

bool search_finds_words(const struct search *search, const char *text)
{
	for (size_t i = 0; i < search->words.count; i++)
		if (!strcasestr(text, search->words.list[i]))
			return false;
	return true;
}

bool search_accepts(struct search *search, const struct event *event)
{
	const struct text others[] = { event->actor.agent, event->actor.exe, event->rule };

	if (!filter_accepts(&search->filter, event))
		return false;
	if (!search->words.count)
		return true;
	search->scratch.size = 0;
	phrase_action(&search->scratch, event, run_info(event->actor.run));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		buffer_append(&search->scratch, "\n", 1);
		buffer_add(&search->scratch, others[i]);
	}
	return search_finds_words(search, search->scratch.bytes);
}
