/* The rules of a learned policy, and their layout. */
#pragma once

#include "base/string_list.h"
#include "journal/dictionary.h"

#define DENIED_BEFORE "because: An earlier run was denied this. Ask the user."

/* In the order of the policy, in which no rule hides a later one. */
enum section {
	SECTION_NARROW_DENIALS,
	SECTION_DENIALS,
	SECTION_BASE,
	SECTION_LISTINGS,
	SECTION_FOLDERS,
	SECTION_READS,
	SECTION_WRITES,
	SECTION_PROGRAMS,
	SECTION_HOSTS,
	SECTION_SOCKETS,
	SECTION_SERVERS,
	SECTION_ACTIONS,
	SECTION_REQUESTS,
	SECTION_UNBOUNDED,
	SECTION_BOUNDED_ONLY,
	SECTION_TABLES,
	SECTION_OTHER_TABLES,
	SECTION_STATEMENTS,
	SECTION_REST,
	SECTION_COUNT,
};

struct draft_rule {
	enum section section;
	char *head;
	const char *key;
	struct strings values;
};

/* A zeroed one is empty. */
struct draft {
	struct draft_rule *rules;
	size_t count;
	struct dictionary heads, values;
};

/*
 * Adds a value to the list `key` of the rule that starts with the lines of `head`, which are YAML.
 * The value is any UTF-8. With a NULL `key`, the head is the whole rule. In the sections for
 * listings and folders, the rule leaves out what is beneath its paths.
 */
void draft_add(struct draft *draft, enum section section, const char *head, const char *key,
	       const char *value);
void draft_merge(struct draft *draft, const struct draft *other);
/* Appends the rules, to stand under `rules:`. */
void draft_print(const struct draft *draft, struct buffer *out);
/* Also fits _cleanup_. */
void draft_free(struct draft *draft);

/* For a head: appends a line with the key and its values, which it sorts. */
void draft_put(struct buffer *head, const char *key, struct strings *values);
void draft_put_one(struct buffer *head, const char *key, const char *value);
/* Appends a line that stays a comment, whatever the text. */
void draft_comment(struct buffer *out, const char *lead, struct text text);
/* By their bytes, but numbers by their values. */
void strings_sort(struct strings *strings);
