#include "journal/mask.h"
#include "learn/endpoints.h"
#include "learn/names.h"
#include "learn/relayed.h"
#include "policy/aws_rule.h"
#include "policy/pattern.h"
#include "policy/request_lint.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"
#include "policy/url_path.h"

enum {
	MAX_URLS = 12, /* in one rule; more are cut to their first names */
	DEEPEST_CUT = 4,
};

/* Would `reins check` warn of it? */
static bool looks_mistyped(Rule rule)
{
	_cleanup_(warnings_free) struct warnings warnings = { 0 };

	rule.source = "";
	lint_request_slips(&rule, &warnings);
	return warnings.count;
}

static bool put_method(struct buffer *head, const struct event *event)
{
	_cleanup_(freep) char *method = method_in_upper_case(event->method);

	if (method_validate(method) < 0 ||
	    looks_mistyped((Rule){ .methods = &method, .n_methods = 1 }))
		return false;
	draft_put_one(head, "method", method);
	return true;
}

static void spell_segment(struct text name, struct buffer *out)
{
	for (size_t i = 0; i < name.size; i++) {
		unsigned char byte = (unsigned char)name.bytes[i];
		bool is_slash =
			text_starts_with((struct text){ name.bytes + i, name.size - i }, "%2f");

		if (is_slash || (byte > ' ' && byte <= '~' && !strchr("*?[]{}<\\#%", byte) &&
				 (i || byte != ':')))
			buffer_append(out, &byte, 1);
		else
			buffer_printf(out, "%%%02X", byte);
	}
}

/* Returns whether a rule can hold the pattern. */
static bool spell_url(const struct event *event, bool generalises, struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer path = { 0 };
	struct text rest, name;

	path_present(event_url_path(event), &path);
	for (rest = buffer_text(&path); text_next_part(&rest, '/', &name);) {
		if (text_equal(name, text_of("..")))
			return false;
		if (!name.size)
			continue;
		buffer_printf(out, "/");
		if ((generalises && name_is_id(name)) ||
		    (event->masked && memmem(name.bytes, name.size, MASK, strlen(MASK))))
			buffer_printf(out, "*");
		else
			spell_segment(name, out);
	}
	buffer_append(out, "/", !out->size);
	return out->size <= MAX_PATTERN / 2;
}

static bool add_actions(const struct event *event, enum section section, const char *head,
			struct draft *draft)
{
	_cleanup_(freep) char *listed = text_to_string(event->aws);
	Rule rule = { .verdict = VERDICT_ALLOW };
	bool is_exact = !strpbrk(listed, "*?{[<");

	for (char *rest = listed; is_exact && rest;)
		is_exact =
			action_read(strsep(&rest, ","), &(struct pattern_total){ 0 }, &rule) == 0;
	is_exact = is_exact && !looks_mistyped(rule);
	for (size_t i = 0; is_exact && i < rule.n_actions; i++)
		draft_add(draft, section, head, "aws", rule.actions[i]);
	strings_free(&(struct strings){ rule.actions, rule.n_actions });
	return is_exact;
}

void request_learn(const struct event *event, struct draft *notes)
{
	_cleanup_(buffer_free) struct buffer head = { 0 }, url = { 0 };
	_cleanup_(freep) char *host = text_to_string(event->host);

	buffer_printf(&head, "allow: request");
	endpoint_put(&head, event);
	if (event->aws.size) {
		(void)add_actions(event, SECTION_ACTIONS, head.bytes, notes);
		return;
	}
	if (!put_method(&head, event) || !spell_url(event, true, &url))
		return;
	/* Most of AWS's calls go to "/", so that would open the whole service. */
	if (url.size > strlen("/") || !aws_host_read(host, &(struct aws_host){ 0 }))
		draft_add(notes, SECTION_REQUESTS, head.bytes, "url", url.bytes);
}

/* Adds each URL, with a wildcard for all that follows its first names. */
static void add_cut(const struct draft_rule *rule, size_t depth, struct draft *draft)
{
	for (size_t i = 0; i < rule->values.count; i++) {
		const char *url = rule->values.list[i], *end = url;
		_cleanup_(freep) char *cut = NULL;

		for (size_t names = 0; end && names < depth; names++)
			end = strchr(end + 1, '/');
		if (end)
			cut = xasprintf("%.*s/**", (int)(end - url), url);
		draft_add(draft, rule->section, rule->head, rule->key, cut ?: url);
	}
}

static bool is_short_enough(const struct draft_rule *rule, size_t depth)
{
	_cleanup_(draft_free) struct draft trial = { 0 };

	add_cut(rule, depth, &trial);
	return trial.values.count <= MAX_URLS;
}

void requests_write(const struct draft *notes, struct draft *draft)
{
	for (size_t i = 0; i < notes->count; i++) {
		const struct draft_rule *rule = &notes->rules[i];
		size_t depth = rule->values.count > MAX_URLS ? DEEPEST_CUT : SIZE_MAX;

		while (depth > 1 && !is_short_enough(rule, depth))
			depth--;
		add_cut(rule, depth, draft);
	}
}

/* What cannot be spelled is left out, which denies more. */
void request_deny(const struct event *event, struct draft *draft)
{
	_cleanup_(buffer_free) struct buffer head = { 0 }, url = { 0 };

	buffer_printf(&head, "deny: request\n" DENIED_BEFORE);
	endpoint_put(&head, event);
	if (event->aws.size && add_actions(event, SECTION_NARROW_DENIALS, head.bytes, draft))
		return;
	(void)put_method(&head, event);
	if (spell_url(event, false, &url))
		draft_put_one(&head, "url", url.bytes);
	draft_add(draft, SECTION_NARROW_DENIALS, head.bytes, NULL, NULL);
}
