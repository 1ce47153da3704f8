#include "policy/aws_rule.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/error.h"
#include "policy/lint.h"
#include "policy/pattern.h"
#include "policy/spelling.h"

#define WILDCARDS "*?"

/* Not "localhost:80", "fd00:ec2::254" or "/a:b". */
bool looks_like_action(const char *text)
{
	const char *colon = strchr(text, ':');

	if (strcmp(text, UNKNOWN_ACTION) == 0)
		return true;
	return colon && !strpbrk(text, "./[") && !isdigit((unsigned char)colon[1]) &&
	       block_parse(text, &(struct block){ 0 }) < 0;
}

static bool is_word_pattern(struct text text, const char *others)
{
	for (size_t i = 0; i < text.size; i++)
		if (!isalnum((unsigned char)text.bytes[i]) && !is_one_of(text.bytes[i], others))
			return false;
	return text.size;
}

/* The aws command writes RunInstances as run-instances. */
static int fail_for_dashes(struct text service, struct text operation)
{
	_cleanup_(buffer_free) struct buffer joined = { 0 };

	while (operation.size) {
		struct text word = text_take_until(&operation, "-_");

		if (word.size)
			buffer_printf(&joined, "%c%.*s", toupper((unsigned char)*word.bytes),
				      (int)word.size - 1, word.bytes + 1);
	}
	return fail(-EINVAL, "an action is one word; did you mean '%.*s:%.128s'?",
		    (int)service.size, service.bytes, joined.bytes ?: "*");
}

static int pattern_validate(const char *pattern)
{
	struct text operation = text_of(pattern), service = text_take_until(&operation, ":");

	if (strcmp(pattern, "*") == 0 || strcmp(pattern, UNKNOWN_ACTION) == 0)
		return 0;
	if (!is_word_pattern(service, WILDCARDS "-") || !is_word_pattern(operation, WILDCARDS "-_"))
		return fail(-EINVAL,
			    "'%.128s' is no AWS action; write a service and an action, as in "
			    "ec2:RunInstances, 's3:*' or '*:Delete*'",
			    pattern);
	return is_word_pattern(operation, WILDCARDS) ? 0 : fail_for_dashes(service, operation);
}

/* The caller frees it. NULL if it has a wildcard, or if the pattern names none. */
static char *service_of(const char *pattern)
{
	size_t size = strcspn(pattern, ":" WILDCARDS);

	return pattern[size] == ':' ? xstrndup(pattern, size) : NULL;
}

/* A slip would leave a denial with nothing to deny. */
static int service_validate(const char *pattern)
{
	_cleanup_(freep) char *service = service_of(pattern);
	const char *nearest = service ? aws_service_nearest(service) : NULL;

	if (!service || (nearest && strcasecmp(service, nearest) == 0))
		return 0;
	if (nearest && aws_service_named(text_of(service)))
		return fail(-EINVAL, "IAM's name for '%s' is '%s'; write that", service, nearest);
	if (nearest)
		return fail(-EINVAL, "unknown AWS service '%.64s'; did you mean '%s'?", service,
			    nearest);
	return fail(-EINVAL, "reins cannot tell the actions of '%.64s'; name it by its 'host'",
		    service);
}

int action_validate(const char *pattern)
{
	int err = pattern_validate(pattern);

	return err < 0 ? err : service_validate(pattern);
}

static int patterns_validate(char *const *patterns, size_t count, struct pattern_total *total)
{
	int err = pattern_total_add(total, patterns, count);

	for (size_t i = 0; !err && i < count; i++)
		err = pattern_validate(patterns[i]);
	return err;
}

static int patterns_read(const char *text, bool permits, struct pattern_total *total, char ***list,
			 size_t *count)
{
	struct strings patterns = { *list, *count };
	size_t first = *count;
	int err = pattern_expand(text, &patterns);

	*list = patterns.list;
	*count = patterns.count;
	if (!err && permits && strcmp(text, UNKNOWN_ACTION) == 0)
		return fail(-EINVAL, "such a call could be anything; to let some through, allow "
				     "them by 'host', 'method' and 'url', with no 'aws'");
	if (!err)
		err = patterns_validate(*list + first, *count - first, total);
	for (size_t i = first; !err && i < *count; i++)
		err = service_validate((*list)[i]);
	return err;
}

int action_read(const char *text, struct pattern_total *total, Rule *rule)
{
	return patterns_read(text, rule->verdict == VERDICT_ALLOW, total, &rule->actions,
			     &rule->n_actions);
}

int action_exception_read(const char *text, struct pattern_total *total, Rule *rule)
{
	if (!rule->n_actions)
		return fail(-EINVAL, "for 'except' to name AWS actions, add aws: \"*\"");
	return patterns_read(text, true, total, &rule->action_exceptions,
			     &rule->n_action_exceptions);
}

int aws_rule_validate(const Rule *rule, struct pattern_total *total)
{
	int err = patterns_validate(rule->actions, rule->n_actions, total);

	if (!err && rule->n_action_exceptions && !rule->n_actions)
		return fail(-EINVAL, "the rule excepts AWS actions, but names none");
	return err < 0 ? err
		       : patterns_validate(rule->action_exceptions, rule->n_action_exceptions,
					   total);
}

static bool any_matches(char *const *patterns, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static bool any_names(char *const *patterns, size_t count, const struct aws_action *action)
{
	const char *names[] = { action->operation, action->aliases[0], action->aliases[1] };
	char name[2 * MAX_AWS_OPERATION];

	for (size_t i = 0; count && i < ARRAY_SIZE(names); i++) {
		if (!names[i])
			continue;
		stpcpy(stpcpy(stpcpy(name, action->service), ":"), names[i]);
		if (any_matches(patterns, count, name))
			return true;
	}
	return false;
}

bool rule_covers_action(const Rule *rule, const struct aws_action *action)
{
	return any_names(rule->actions, rule->n_actions, action) &&
	       !any_names(rule->action_exceptions, rule->n_action_exceptions, action);
}

/* Any rule but a refusal leaves the calls that cannot be told to the later ones. */
bool actions_subsume(const Rule *wide, const Rule *narrow)
{
	if (!wide->n_actions)
		return true;
	if (!narrow->n_actions || wide->n_action_exceptions ||
	    (!wide->n_targets &&
	     (narrow->n_targets || rule_permits(wide) > rule_permits(narrow))) ||
	    (wide->verdict < VERDICT_DENY && !rule_permits(narrow)))
		return false;
	for (size_t i = 0; i < narrow->n_actions; i++)
		if (!strings_contain(wide->actions, wide->n_actions, narrow->actions[i]) &&
		    (strchr(narrow->actions[i], '*') || strchr(narrow->actions[i], '?')
			     ? !strings_contain(wide->actions, wide->n_actions, "*")
			     : !any_matches(wide->actions, wide->n_actions, narrow->actions[i])))
			return false;
	return true;
}

static void warn_of_paths(const Rule *rule, char *const *patterns, size_t count,
			  struct warnings *warnings)
{
	for (size_t i = 0; i < count; i++) {
		_cleanup_(freep) char *name = service_of(patterns[i]);
		const struct aws_service *service = name ? aws_service_named(text_of(name)) : NULL;

		if (service && service->speaks >= SPEAKS_REST) {
			warnings_add(warnings,
				     "%s: reins cannot tell the actions of %s, so '%s' picks none "
				     "out; use 'host', 'method' and 'url', with no 'aws'",
				     rule->source, name, patterns[i]);
			return;
		}
	}
}

static void warn_of_s3_fields(const Rule *rule, struct warnings *warnings)
{
	bool names_s3 = false;

	for (size_t i = 0; i < rule->n_actions; i++)
		names_s3 |= strncasecmp(rule->actions[i], "s3:", strlen("s3:")) == 0;
	for (size_t i = 0; names_s3 && i < rule->n_params; i++)
		if (strcasecmp(rule->params[i]->name, "bucket") == 0 ||
		    strcasecmp(rule->params[i]->name, "key") == 0)
			warnings_add(
				warnings,
				"%s: S3 has its '%s' in the URL, where 'params' never sees it; "
				"use 'host' and 'url'",
				rule->source, rule->params[i]->name);
}

void lint_actions(const Rule *rule, struct warnings *warnings)
{
	warn_of_s3_fields(rule, warnings);
	warn_of_paths(rule, rule->actions, rule->n_actions, warnings);
	warn_of_paths(rule, rule->action_exceptions, rule->n_action_exceptions, warnings);
}
