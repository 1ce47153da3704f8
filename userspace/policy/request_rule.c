#include "policy/request_rule.h"

#include "base/error.h"
#include "policy/aws_rule.h"
#include "policy/spelling.h"
#include "portable.h"

/* It holds no NUL, which is no token. */
struct heading {
	char bytes[4];
};

int method_validate(const char *method)
{
	size_t length = strspn(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");

	if (!length || method[length] || length > MAX_METHOD)
		return fail(
			-EINVAL,
			"'%.64s' is not a method; name one such as POST, or a list such as [PUT, "
			"PATCH], or leave 'method' out for all",
			method);
	return 0;
}

static int url_validate(const char *pattern)
{
	const char *query = strchr(pattern, '?');

	if (*pattern != '/')
		return fail(-EINVAL, "a 'url' is a path that starts with '/', not '%.64s'; %s",
			    pattern,
			    strstr(pattern, "://") ? "its host goes under 'host'"
						   : "for any depth, start it with '/**/'");
	if ((query && strchr(query, '=')) || strchr(pattern, '#'))
		return fail(-EINVAL,
			    "a 'url' has no query or fragment; fields go under 'params', and "
			    "the characters themselves are %%3f and %%23");
	for (struct text rest = text_of(pattern); rest.size;) {
		struct text name = text_take_until(&rest, "/");

		if (text_is_word(name, ".") || text_is_word(name, ".."))
			return fail(
				-EINVAL,
				"a 'url' holds no '.' or '..'; write the path that they lead to");
	}
	return 0;
}

int urls_validate(char *const *patterns, size_t count, struct pattern_total *total)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = url_validate(patterns[i]);
	return err < 0 ? err : pattern_total_add(total, patterns, count);
}

static int name_validate(const char *name)
{
	const char *part = name;

	for (const char *at = name;; at++) {
		if (is_one_of(*at, "*[]{}"))
			return fail(
				-EINVAL,
				"'%.64s' is no field's name: write 'a.b' for a[b] and 'a' for a[], "
				"with no wildcard, or '\\%c' for the character itself",
				name, *at);
		if (((!*at || *at == '.') && at == part) || (*at == '\\' && !at[1]))
			return fail(-EINVAL,
				    "a part of '%.64s' is empty; write '\\.' for a dot in a name",
				    name);
		if (!*at)
			return 0;
		if (*at == '.')
			part = at + 1;
		at += *at == '\\';
	}
}

int param_validate(const Param *param, struct pattern_total *total)
{
	int err = name_validate(param->name);

	if (param->base.n_unknown_fields)
		return fail(-EOPNOTSUPP,
			    "this version of reins cannot enforce the rule's 'params'");
	if (!err && !param->n_patterns)
		return fail(-EINVAL, "the list is empty");
	if (!err)
		err = pattern_total_add(total, &param->name, 1);
	/* An empty value is a pattern too, and weighs as the name does. */
	for (size_t i = 0; !err && i < param->n_patterns; i++)
		err = pattern_total_add(
			total, *param->patterns[i] ? &param->patterns[i] : &param->name, 1);
	return err;
}

int request_limit_validate(const Rule *rule)
{
	if (rule->limit && rule->rights & RELAYED_RIGHTS && rule->rights & ~RELAYED_RIGHTS)
		return fail(-EINVAL,
			    "%s are counted apart from other operations; give '%s' a rule and a "
			    "'limit' of its own",
			    rule_is_for_requests(rule) ? "requests" : "statements",
			    rule_is_for_requests(rule) ? "request" : "query");
	return 0;
}

int request_rule_validate(const Rule *rule, struct pattern_total *total)
{
	int err = request_limit_validate(rule);

	if (rule->n_params > MAX_RULE_PARAMS)
		return fail(-E2BIG, "a rule takes at most %d fields", MAX_RULE_PARAMS);
	for (size_t i = 0; !err && i < rule->n_methods; i++)
		err = method_validate(rule->methods[i]);
	for (size_t i = 0; !err && i < rule->n_params; i++)
		err = param_validate(rule->params[i], total);
	if (!err)
		err = pattern_total_add(total, rule->methods, rule->n_methods);
	if (!err)
		err = aws_rule_validate(rule, total);
	if (!err)
		err = urls_validate(rule->urls, rule->n_urls, total);
	return err < 0 ? err : urls_validate(rule->url_exceptions, rule->n_url_exceptions, total);
}

static struct heading heading_of(u32 index, unsigned part)
{
	return (struct heading){ { (char)(1 + index / 4096), (char)(1 + index / 64 % 64),
				   (char)(1 + index % 64), (char)part } };
}

u32 request_part_start(const struct tables *tables, u32 index, unsigned part)
{
	struct heading heading = heading_of(index, part);

	return state_after_text(tables, table_header(tables)->request_start, heading.bytes,
				sizeof(heading));
}

struct compilation {
	struct trie *trie;
	u32 index;
	bool is_folded;
};

static u32 fold_set(u32 token, struct pool *sets)
{
	struct byte_set set = *token_bytes(token, sets);

	for (unsigned byte = 'A'; byte <= 'Z'; byte++)
		if (byte_set_has(&set, byte))
			byte_set_add(&set, (u8)ascii_lower((char)byte));
	return TOKEN_SET + pool_add(sets, (struct span){ set.bits, ARRAY_SIZE(set.bits) });
}

/* Classes are left to fold_set(), since "[Z-a]" would run backwards. */
static void fold_pattern(const char *pattern, struct buffer *out)
{
	buffer_append(out, "", 0);
	for (const char *end = pattern + strlen(pattern); *pattern;) {
		struct text rest = { pattern, (size_t)(end - pattern) };
		struct piece piece;
		char letter;

		if (*pattern & 0x80 || pattern_next(&pattern, &piece) == PIECE_BYTE) {
			rest = text_after(rest, *rest.bytes == '\\');
			letter = letter_take(&rest);
			pattern_escape(out, (char[]){ letter, 0 });
			pattern = rest.bytes;
		} else {
			buffer_append(out, rest.bytes, (size_t)(pattern - rest.bytes));
		}
	}
}

static int add_pattern(const struct compilation *compilation, unsigned part, const char *pattern)
{
	_cleanup_(buffer_free) struct buffer folded = { 0 };
	struct heading heading = heading_of(compilation->index, part);
	struct trie *trie = compilation->trie;
	struct numbers *tokens = &trie->tokens;
	u32 first = tokens->count;
	int err;

	if (compilation->is_folded) {
		fold_pattern(pattern, &folded);
		pattern = folded.bytes;
	}
	for (size_t i = 0; i < sizeof(heading); i++)
		numbers_push(tokens, (u8)heading.bytes[i]);
	err = part >= PART_PARAM ? tokens_of_word(pattern, &trie->sets, tokens)
				 : tokens_of_path(pattern, false, &trie->sets, tokens);
	for (u32 i = first; compilation->is_folded && i < tokens->count; i++)
		if (tokens->at[i] >= TOKEN_SET && tokens->at[i] < TOKEN_TAIL)
			tokens->at[i] = fold_set(tokens->at[i], &trie->sets);
	trie_add(trie, first, ACCEPT_FINAL | candidate_make(compilation->index, false, 0));
	return err;
}

int request_part_add(struct trie *trie, u32 index, unsigned part, bool is_folded,
		     const char *pattern)
{
	return add_pattern(&(struct compilation){ trie, index, is_folded }, part, pattern);
}

/* As path_present() does for a path. `slash` is what "%2f" becomes. */
static void decode_url(const char *pattern, const char *slash, struct buffer *out)
{
	buffer_append(out, "", 0);
	for (struct text whole = text_of(pattern); *pattern;) {
		int byte = escape_at(whole, (size_t)(pattern - whole.bytes));
		const char *start = pattern;
		struct piece piece;

		if (byte < 0) {
			(void)pattern_next(&pattern, &piece);
			buffer_append(out, start, (size_t)(pattern - start));
			continue;
		}
		pattern_escape(out, byte == '/' ? slash : byte ? (char[]){ (char)byte, 0 } : "%00");
		pattern += 3;
	}
}

static int add_spelling(const struct compilation *compilation, unsigned part, const char *pattern,
			const char *slash)
{
	_cleanup_(buffer_free) struct buffer url = { 0 };

	decode_url(pattern, slash, &url);
	while (url.size > 1 && url.bytes[url.size - 1] == '/' && url.bytes[url.size - 2] != '\\')
		url.bytes[--url.size] = 0;
	/* To many servers "/items/" is the whole collection, which allowing its members must not
	 * open. */
	if (!compilation->is_folded && url.size > 1 &&
	    strcmp(url.bytes + url.size - 2, "/*") == 0) {
		url.size--;
		buffer_append(&url, "?*", 2);
	}
	return add_pattern(compilation, part, url.bytes);
}

/* Where a server takes "%2f" for a slash, so does the pattern. */
static int add_url(const struct compilation *compilation, unsigned part, const char *pattern)
{
	int err = add_spelling(compilation, part, pattern, "%2f");

	if (!err)
		err = add_spelling(compilation, part + 1, pattern, "%2f");
	if (err < 0 || !strcasestr(pattern, "%2f"))
		return err;
	if (compilation->is_folded)
		err = add_spelling(compilation, part, pattern, "/");
	return err < 0 ? err : add_spelling(compilation, part + 1, pattern, "/");
}

int request_rule_compile(const Rule *rule, u32 index, struct trie *trie)
{
	const struct compilation own = { trie, index, part_is_folded(rule, PART_URL) };
	const struct compilation excepted = { trie, index,
					      part_is_folded(rule, PART_URL_EXCEPTION) };
	int err = 0;

	for (size_t i = 0; !err && i < rule->n_urls; i++)
		err = add_url(&own, PART_URL, rule->urls[i]);
	for (size_t i = 0; !err && i < rule->n_url_exceptions; i++)
		err = add_url(&excepted, PART_URL_EXCEPTION, rule->url_exceptions[i]);
	for (unsigned i = 0; i < rule->n_params; i++)
		for (size_t j = 0; !err && j < rule->params[i]->n_patterns; j++)
			err = add_pattern(&own, PART_PARAM + i, rule->params[i]->patterns[j]);
	return err;
}
