#include "policy/lint.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "policy/nearest.h"
#include "policy/pasted.h"
#include "policy/pattern.h"
#include "policy/program.h"
#include "policy/request_lint.h"
#include "policy/rule.h"

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	va_list arguments;
	char text[2048];

	if (!warnings)
		return;
	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	array_push(warnings->list, warnings->count, xstrdup(text));
}

void warnings_free(struct warnings *warnings)
{
	strings_free(&(struct strings){ warnings->list, warnings->count });
	*warnings = (struct warnings){ 0 };
}

/* The one file on this host that a `program` pattern names, or NULL. */
static char *named_program(const Rule *rule, const char *pattern)
{
	_cleanup_(buffer_free) struct buffer literal = { 0 };

	if (rule->rights != PROGRAM_RIGHTS || *pattern_literal_part(pattern, &literal))
		return NULL;
	if (is_bare_program(rule, pattern))
		return program_search(literal.bytes);
	return *pattern == '/' ? take_ptr(&literal.bytes) : NULL;
}

/* Where a symlink leads, if that is a file of another name; otherwise NULL. */
static char *renamed_target(const char *path)
{
	_cleanup_(freep) char *target = path ? realpath(path, NULL) : NULL;
	struct stat status;

	if (!target || strcmp(basename(target), basename(path)) == 0 || stat(target, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return NULL;
	return take_ptr(&target);
}

/* The first by name of the other commands beside `neighbour` that are the file `target`. */
static char *find_sharer(const char *neighbour, const char *link, const char *target)
{
	_cleanup_(freep) char *folder =
		xasprintf("%.*s.", (int)(basename(neighbour) - neighbour), neighbour);
	_cleanup_(closedirp) DIR *entries = opendir(folder);
	struct stat wanted, status;
	int fd = entries ? dirfd(entries) : -1;
	char *sharer = NULL;

	if (fd < 0 || stat(target, &wanted) < 0)
		return NULL;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		const char *name = entry->d_name;

		if ((entry->d_type == DT_REG && wanted.st_nlink == 1) ||
		    strcmp(name, basename(link)) == 0 || strcmp(name, basename(target)) == 0 ||
		    (sharer && strcmp(name, sharer) > 0))
			continue;
		if (fstatat(fd, name, &status, 0) == 0 && status.st_ino == wanted.st_ino &&
		    status.st_dev == wanted.st_dev) {
			free(sharer);
			sharer = xstrdup(name);
		}
	}
	return sharer;
}

static bool warn_of_sharing(const Rule *rule, const char *pattern, struct warnings *warnings)
{
	_cleanup_(freep) char *link = named_program(rule, pattern);
	_cleanup_(freep) char *target = renamed_target(link);
	_cleanup_(freep) char *sharer = target ? find_sharer(link, link, target) : NULL;

	if (target && !sharer)
		sharer = find_sharer(target, link, target);
	if (!sharer)
		return false;
	warnings_add(
		warnings, "%s: %s is a symlink to %s, which other commands share, such as %s; %s",
		rule->source, link, target, sharer,
		is_bare_program(rule, pattern)
			? "the rule stops only this name"
			: "the rule stops them all (a name with no slash would stop just one)");
	return true;
}

static void warn_of_pasted(const Rule *rule, char *const *patterns, size_t count,
			   struct warnings *warnings)
{
	for (size_t i = 0; i < count; i++) {
		const char *slip = pasted_in_pattern(patterns[i]);

		if (slip) {
			warnings_add(warnings, "%s: '%s' %s", rule->source, patterns[i], slip);
			return;
		}
	}
}

static void warn_of_slips(const Rule *rule, struct warnings *warnings)
{
	warn_of_pasted(rule, rule->targets, rule->n_targets, warnings);
	warn_of_pasted(rule, rule->by, rule->n_by, warnings);
	warn_of_pasted(rule, rule->under, rule->n_under, warnings);
	warn_of_pasted(rule, rule->urls, rule->n_urls, warnings);
	lint_request_slips(rule, warnings);
	for (size_t i = 0; i < rule->n_arguments; i++)
		if (strstr(rule->arguments[i]->patterns[0], " -"))
			warnings_add(
				warnings,
				"%s: '%s' matches one argument with a space in it; for several, "
				"write a list such as [push, -f]",
				rule->source, rule->arguments[i]->patterns[0]);
}

/* A pack names programs for every host, and its user cannot act on what this host makes of them. */
static bool is_pack_s_program_rule(const Layer *layer, const Rule *rule)
{
	_cleanup_(freep) char *source = xstrndup(rule->source, strcspn(rule->source, ":"));

	return rule->rights == PROGRAM_RIGHTS && layer_includes_pack(layer, source);
}

void lint_for_launch(const Layer *layer, struct warnings *warnings)
{
	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];

		if (is_pack_s_program_rule(layer, rule))
			continue;
		warn_of_slips(rule, warnings);
		if (rule->n_lists && !rule->listed_count)
			warnings_add(warnings, "%s: %s has no entries, so the rule matches nothing",
				     rule->source, rule->lists[0]);
		for (size_t j = 0; rule->verdict != VERDICT_ALLOW && j < rule->n_targets; j++)
			if (warn_of_sharing(rule, rule->targets[j], warnings))
				break;
	}
}

/* Each of these returns whether it warned. */
static bool warn_of_floating(const Rule *rule, const char *pattern, struct warnings *warnings)
{
	const char *rest = starts_with(pattern, "**/") ? pattern + 3 : pattern;

	if (*pattern == '/' || is_bare_program(rule, pattern) || is_abstract_socket(rule, pattern))
		return false;
	warnings_add(warnings,
		     "%s: this allows '%s' at any depth, anywhere on the host; for the "
		     "workspace's own, write './%s'",
		     rule->source, rest, rest);
	return true;
}

static bool warn_of_symlink(const Rule *rule, const char *pattern, struct warnings *warnings)
{
	_cleanup_(freep) char *link = named_program(rule, pattern);
	_cleanup_(freep) char *target = renamed_target(link);

	if (!target || strings_contain(rule->targets, rule->n_targets, target) ||
	    strings_contain(rule->targets, rule->n_targets, basename(target)))
		return false;
	warnings_add(warnings,
		     "%s: %s is a symlink, and 'allow' matches only the resolved file; name %s too",
		     rule->source, link, target);
	return true;
}

static bool warn_of_script(const Rule *rule, const char *pattern, struct warnings *warnings)
{
	_cleanup_(freep) char *script = named_program(rule, pattern), *argument = NULL;
	_cleanup_(freep) char *interpreter = script ? program_interpreter(script, &argument) : NULL;

	if (interpreter)
		warnings_add(warnings,
			     "%s: %s is a script, which its interpreter can still be given, as in "
			     "`sh SCRIPT`; to stop that, deny 'read' on it too",
			     rule->source, script);
	return interpreter != NULL;
}

static bool warn_of_target(const Rule *rule, const char *pattern, struct warnings *warnings)
{
	if (rule->verdict != VERDICT_ALLOW)
		return warn_of_script(rule, pattern, warnings);
	return warn_of_floating(rule, pattern, warnings) ||
	       warn_of_symlink(rule, pattern, warnings);
}

void lint_patterns(const Layer *layer, struct warnings *warnings)
{
	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];

		if (is_pack_s_program_rule(layer, rule) || rule_sets_label(rule))
			continue;
		for (size_t j = 0; !rule_is_for_hosts(rule) && j < rule->n_targets; j++)
			if (warn_of_target(rule, rule->targets[j], warnings))
				break;
	}
}

/* Adds the label to `known`, so that it earns one warning. */
static void warn_of_unset(const Rule *rule, const char *label, struct strings *known,
			  size_t set_count, struct warnings *warnings)
{
	_cleanup_(freep) char *hint = NULL;
	const char *nearest;

	if (strings_contain(known->list, known->count, label))
		return;
	nearest = nearest_word(label, (const char *const *)known->list, set_count);
	if (nearest)
		hint = xasprintf("; did you mean '%s'?", nearest);
	warnings_add(warnings,
		     "%s: no rule of this policy sets the label '%s', so a run gets it only from "
		     "another layer, or by 'carry' from another run%s",
		     rule->source, label, hint ?: "");
	strings_take(known, xstrdup(label));
}

void lint_labels(const Layer *layer, struct warnings *warnings)
{
	_cleanup_(strings_free) struct strings known = { 0 };
	size_t set_count;

	for (size_t i = 0; i < layer->n_rules && rule_sets_label(layer->rules[i]); i++)
		if (!strings_contain(known.list, known.count, layer->rules[i]->label))
			strings_take(&known, xstrdup(layer->rules[i]->label));
	set_count = known.count;
	for (size_t i = 0; i < layer->n_rules; i++) {
		const Rule *rule = layer->rules[i];

		for (size_t j = 0; j < rule->n_when; j++)
			warn_of_unset(rule, rule->when[j], &known, set_count, warnings);
		for (size_t j = 0; j < rule->n_unless; j++)
			warn_of_unset(rule, rule->unless[j], &known, set_count, warnings);
	}
}
