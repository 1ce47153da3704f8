/*
 * The input is three patterns and then paths, a line each: what a rule allows, what the next one
 * denies, and that one's exception. The kernel's matcher finds the rule that the plain code here
 * finds, and the same holds for the second pattern as one of `args`.
 */
#include "policy/pattern.h"
#include "policy/rule.h"
#include "policy/target.h"
#include "support/fuzz_policy.h"

enum {
	PATTERNS = 3,
	MAX_TEXT = 255,	    /* of a path, so that each name could be a file's */
	MAX_WILDCARDS = 12, /* more can take seconds to refuse; policy_limits.c tests that */
};

/* With no such root, no symlink is found. */
static const struct policy_context context = { .home = "/h",
					       .workspace = "/h/w",
					       .root = "/dev/null" };

/* The offsets in a text up to which the pattern so far can match. */
struct reach {
	bool at[MAX_TEXT + 1];
};

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static const char *take_member(const char *at, u8 *member)
{
	at += *at == '\\';
	*member = (u8)*at;
	return at + 1;
}

/* Returns the end of a character, an escape or a class, and whether that takes this byte. */
static const char *take_piece(const char *at, u8 byte, bool *takes)
{
	bool negated = *at == '[' && (at[1] == '!' || at[1] == '^'), is_listed = false;
	u8 low, high;

	if (*at != '[') {
		const char *end = take_member(at, &low);

		*takes = *at == '?' ? !continues_character((char)byte) : low == byte;
		return end;
	}
	at += 1 + negated;
	do {
		at = take_member(at, &low);
		high = low;
		if (*at == '-' && at[1] != ']')
			at = take_member(at + 1, &high);
		is_listed |= low <= byte && byte <= high;
	} while (*at != ']');
	*takes = is_listed != negated && !continues_character((char)byte);
	return at + 1;
}

static const char *piece_end(const char *at)
{
	return take_piece(at, 0, &(bool){ false });
}

/* The first of `stops` outside any braces that open from here on. */
static const char *find_outside(const char *at, const char *stops)
{
	while (!strchr(stops, *at))
		at = *at == '{' ? find_outside(at + 1, "}") + 1 : piece_end(at);
	return at;
}

static void expand(const char *pattern, struct strings *out)
{
	const char *open = pattern, *close;

	while (*open && (*open != '{' || *find_outside(open + 1, ",}") != ','))
		open = piece_end(open);
	if (!*open) {
		strings_take(out, xstrdup(pattern));
		return;
	}
	close = find_outside(open + 1, "}");
	for (const char *choice = open + 1; choice <= close;) {
		const char *end = find_outside(choice, ",}");
		_cleanup_(freep) char *chosen =
			xasprintf("%.*s%.*s%s", (int)(open - pattern), pattern, (int)(end - choice),
				  choice, close + 1);

		expand(chosen, out);
		choice = end + 1;
	}
}

/* Only `**` and the character itself match the `barrier`. */
static void advance(struct reach *reach, const char *pattern, const char *text, char barrier)
{
	while (*pattern) {
		size_t stars = strspn(pattern, "*");
		struct reach next = { 0 };
		bool is_wild = *pattern == '?' || *pattern == '[', takes;
		bool is_whole = *pattern == '?' || (is_wild && strchr("!^", pattern[1]));

		for (size_t i = 0; stars && text[i]; i++)
			reach->at[i + 1] |= reach->at[i] && (stars > 1 || text[i] != barrier);
		for (size_t i = 0; !stars && text[i]; i++) {
			(void)take_piece(pattern, (u8)text[i], &takes);
			next.at[i + 1] = reach->at[i] && takes && !(is_wild && text[i] == barrier);
			next.at[i + 1] |= is_whole && next.at[i] && continues_character(text[i]);
		}
		if (!stars)
			*reach = next;
		pattern = stars ? pattern + stars : piece_end(pattern);
	}
}

static bool word_matches(const char *pattern, const char *word)
{
	struct reach reach = { { true } };

	advance(&reach, pattern, word, 0);
	return reach.at[strlen(word)];
}

/* Gives "/name" for each name that is neither empty nor ".". The caller frees it. */
static char *anchor(const char *pattern)
{
	bool is_relative = strchr("~.", *pattern) && (!pattern[1] || pattern[1] == '/');
	const char *folder = *pattern == '~' ? context.home : context.workspace;
	_cleanup_(freep) char *whole =
		xasprintf("%s/%s", is_relative ? folder : (*pattern == '/' ? "" : "**"),
			  pattern + is_relative);
	struct buffer out = { 0 };

	buffer_append(&out, "", 0);
	for (char *rest = whole, *name; (name = strsep(&rest, "/"));)
		if (*name && strcmp(name, ".") != 0)
			buffer_printf(&out, "/%s", name);
	return out.bytes;
}

/* Does it match the path, or a folder above it? */
static bool path_matches(const char *pattern, const char *path)
{
	_cleanup_(freep) char *anchored = anchor(pattern);
	struct reach reach = { { true } };

	for (char *rest = *anchored ? anchored + 1 : NULL, *name; (name = strsep(&rest, "/"));) {
		struct reach before = reach;

		advance(&reach, "/", path, '/');
		advance(&reach, name, path, '/');
		/* Between two slashes, `**` may also stand for no level at all. */
		if (rest && strlen(name) > 1 && !name[strspn(name, "*")])
			for (size_t i = 0; path[i]; i++)
				reach.at[i] |= before.at[i];
	}
	for (size_t i = 0; i <= strlen(path); i++)
		if (reach.at[i] && (!path[i] || path[i] == '/'))
			return true;
	return false;
}

static bool any_matches(const struct strings *choices, const char *text,
			bool (*matches)(const char *pattern, const char *text))
{
	for (size_t i = 0; i < choices->count; i++)
		if (matches(choices->list[i], text))
			return true;
	return false;
}

struct patterns {
	struct strings loaded[PATTERNS], words; /* by reins */
	struct strings choices[PATTERNS];	/* by the code above */
	bool is_plain; /* no slash stands in a class or after a backslash */
};

static void patterns_free(struct patterns *patterns)
{
	for (size_t i = 0; i < PATTERNS; i++) {
		strings_free(&patterns->loaded[i]);
		strings_free(&patterns->choices[i]);
	}
	strings_free(&patterns->words);
}

static bool read_patterns(struct text *input, struct patterns *out)
{
	size_t wildcards = 0;

	out->is_plain = true;
	for (size_t i = 0; i < PATTERNS; i++) {
		_cleanup_(freep) char *line = take_line(input);

		for (const char *at = line; (at = strpbrk(at, "*?[,")); at++)
			wildcards++;
		/* <git-dir> and its like are looked up on the disk. */
		if (wildcards > MAX_WILDCARDS || strchr(line, '<') || (i == 1 && !*line))
			return false;
		if (!*line)
			continue;
		if (target_expand(line, &context, i != 1, &out->loaded[i]) < 0) {
			require(*failure());
			return false;
		}
		require(i != 1 || pattern_expand(line, &out->words) == 0);
		expand(line, &out->choices[i]);
		for (const char *at = line; *at; at = piece_end(at))
			out->is_plain &= !memchr(at + 1, '/', (size_t)(piece_end(at) - at - 1));
	}
	return true;
}

static void check(const struct trial *trial, const struct patterns *patterns, char *word)
{
	_cleanup_(freep) char *path = *word ? anchor(word) : NULL;
	const struct strings *choices = patterns->choices;
	const Rule *rule, *expected = NULL;

	if (!path || !*path || strlen(path) > MAX_TEXT || strlen(word) > MAX_TEXT)
		return;
	rule = trial_judge(trial, (struct request){ .right = RIGHT_EXEC,
						    .names = { &path, 1 },
						    .called_as = path,
						    .arguments = { &word, 1 } });
	require((rule != NULL) == any_matches(&choices[1], word, word_matches));
	rule = trial_judge(trial, (struct request){ .right = RIGHT_READ, .names = { &path, 1 } });
	if (!patterns->is_plain)
		return;
	if (any_matches(&choices[0], path, path_matches))
		expected = &trial->rules[1];
	else if (any_matches(&choices[1], path, path_matches) &&
		 !any_matches(&choices[2], path, path_matches))
		expected = &trial->rules[trial->layer.n_rules - 1];
	require(rule == expected);
}

static void set_targets(Rule *rule, const struct strings *targets, const struct strings *exceptions)
{
	rule->targets = targets->list;
	rule->n_targets = targets->count;
	rule->exceptions = exceptions->list;
	rule->n_exceptions = exceptions->count;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(patterns_free) struct patterns patterns = { 0 };
	_cleanup_(trial_free) struct trial trial = { 0 };
	Argument argument = REINS__INTERNAL__RULE__ARGUMENT__INIT, *arguments = &argument;
	struct text input = { (const char *)bytes, size };
	Rule *rule = trial_add(&trial, VERDICT_DENY, RIGHT_EXEC);

	if (!read_patterns(&input, &patterns))
		return 0;
	argument.patterns = patterns.words.list;
	argument.n_patterns = patterns.words.count;
	rule->arguments = &arguments;
	rule->n_arguments = 1;
	if (patterns.loaded[0].count)
		set_targets(trial_add(&trial, VERDICT_ALLOW, RIGHT_READ), &patterns.loaded[0],
			    &(struct strings){ 0 });
	set_targets(trial_add(&trial, VERDICT_DENY, RIGHT_READ), &patterns.loaded[1],
		    &patterns.loaded[2]);
	if (trial_compile(&trial, NULL) < 0) {
		require(!patterns.is_plain || strstr(failure(), "too many states"));
		return 0;
	}
	/* Most patterns match their own text, or nearly. */
	for (size_t i = 0; i < PATTERNS; i++)
		if (patterns.choices[i].count)
			check(&trial, &patterns, patterns.choices[i].list[0]);
	for (size_t count = 0; input.size && count < 8; count++) {
		_cleanup_(freep) char *path = take_line(&input);

		check(&trial, &patterns, path);
	}
	return 0;
}
