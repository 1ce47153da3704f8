#include "learn/draft.h"

#include "base/escape.h"
#include "query/rule_writer.h"

enum {
	LINE_WIDTH = 88,
	LONGEST_COMMENT = 200,
};

static const char *const titles[SECTION_COUNT] = {
	[SECTION_DENIALS] = "Denied in the run, and inside what is allowed below.",
	[SECTION_BASE] = "Installed software, certificates, locales and terminals.",
	[SECTION_FOLDERS] = "These folders themselves, and nothing in them.",
	[SECTION_WRITES] = "Files. A folder covers all beneath it.",
	[SECTION_PROGRAMS] = "Programs, with any arguments.",
	[SECTION_SERVERS] = "The network, and Unix sockets.",
	[SECTION_REQUESTS] = "HTTP requests, with any query and body.",
	[SECTION_STATEMENTS] = "SQL statements.",
	[SECTION_REST] = "Everything else.",
};

/* A section with no title shares the next one. */
static const char *title_of(enum section section)
{
	while (!titles[section])
		section++;
	return titles[section];
}

void draft_add(struct draft *draft, enum section section, const char *head, const char *key,
	       const char *value)
{
	_cleanup_(freep) char *rule = xasprintf("%d %s %s", section, key ?: "", head);
	uint32_t number = dictionary_add(&draft->heads, text_of(rule)), known = draft->values.count;
	_cleanup_(freep) char *entry = xasprintf("%u %s", number, value ?: "");

	if (number > draft->count)
		array_push(draft->rules, draft->count,
			   (struct draft_rule){ section, xstrdup(head), key, { 0 } });
	if (value && dictionary_add(&draft->values, text_of(entry)) > known)
		strings_take(&draft->rules[number - 1].values, xstrdup(value));
}

void draft_merge(struct draft *draft, const struct draft *other)
{
	for (size_t i = 0; i < other->count; i++) {
		const struct draft_rule *rule = &other->rules[i];

		draft_add(draft, rule->section, rule->head, rule->key, NULL);
		for (size_t j = 0; j < rule->values.count; j++)
			draft_add(draft, rule->section, rule->head, rule->key,
				  rule->values.list[j]);
	}
}

static int compare_strings(const void *one, const void *other)
{
	return strverscmp(*(char *const *)one, *(char *const *)other);
}

void strings_sort(struct strings *strings)
{
	if (strings->count)
		qsort((void *)strings->list, strings->count, sizeof(char *), compare_strings);
}

void draft_put(struct buffer *head, const char *key, struct strings *values)
{
	size_t start = head->size;
	bool is_list = values->count > 1;

	strings_sort(values);
	buffer_printf(head, "\n%s: %s", key, is_list ? "[" : "");
	for (size_t i = 0; i < values->count; i++) {
		buffer_printf(head, "%s", i ? ", " : "");
		rule_writer_spell(values->list[i], head);
	}
	buffer_printf(head, "%s", is_list ? "]" : "");
	if (!is_list || head->size - start <= LINE_WIDTH - strlen("   "))
		return;
	head->size = start;
	buffer_printf(head, "\n%s:", key);
	for (size_t i = 0; i < values->count; i++) {
		buffer_printf(head, "\n  - ");
		rule_writer_spell(values->list[i], head);
	}
}

void draft_put_one(struct buffer *head, const char *key, const char *value)
{
	draft_put(head, key, &(struct strings){ (char *[]){ (char *)value }, 1 });
}

static void put_all_beneath(struct buffer *lines, const struct strings *folders)
{
	_cleanup_(strings_free) struct strings beneath = { 0 };

	for (size_t i = 0; i < folders->count; i++)
		strings_take(&beneath,
			     xasprintf("%s/*",
				       strcmp(folders->list[i], "/") != 0 ? folders->list[i] : ""));
	draft_put(lines, "except", &beneath);
}

/* A line of the head that starts with '#' only tells it from another rule's. */
static void print_rule(struct draft_rule *rule, struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer lines = { 0 };
	const char *lead = "  - ";
	struct text rest, line;

	buffer_add(&lines, text_of(rule->head));
	if (rule->key)
		draft_put(&lines, rule->key, &rule->values);
	if (rule->section == SECTION_LISTINGS || rule->section == SECTION_FOLDERS)
		put_all_beneath(&lines, &rule->values);
	for (rest = buffer_text(&lines); text_next_part(&rest, '\n', &line);) {
		if (text_starts_with(line, "#"))
			continue;
		buffer_printf(out, "%s%.*s\n", lead, (int)line.size, line.bytes);
		lead = "    ";
	}
}

void draft_print(const struct draft *draft, struct buffer *out)
{
	const char *title = NULL;

	for (enum section section = 0; section < SECTION_COUNT; section++) {
		for (size_t i = 0; i < draft->count; i++) {
			if (draft->rules[i].section != section)
				continue;
			if (title != title_of(section)) {
				title = title_of(section);
				buffer_printf(out, "\n  # %s\n", title);
			}
			print_rule(&draft->rules[i], out);
		}
	}
}

/* In ASCII, since YAML has more line breaks than the newline, and forbids some characters. */
void draft_comment(struct buffer *out, const char *lead, struct text text)
{
	_cleanup_(freep) char *escaped = escape(text_take(&text, LONGEST_COMMENT));

	buffer_printf(out, "#%s", lead);
	for (const char *at = escaped; *at; at++) {
		if ((unsigned char)*at > '~')
			buffer_printf(out, "\\x%02x", (unsigned char)*at);
		else
			buffer_append(out, at, 1);
	}
	buffer_printf(out, "%s\n", text.size ? "..." : "");
}

void draft_free(struct draft *draft)
{
	for (size_t i = 0; i < draft->count; i++) {
		free(draft->rules[i].head);
		strings_free(&draft->rules[i].values);
	}
	free(draft->rules);
	dictionary_free(&draft->heads);
	dictionary_free(&draft->values);
	*draft = (struct draft){ 0 };
}
