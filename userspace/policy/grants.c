#include "policy/grants.h"

#include <glob.h>
#include <sys/stat.h>

#include "policy/inquiry.h"
#include "policy/lint.h"
#include "policy/pattern.h"
#include "policy/rule.h"

enum {
	MAX_TRIED = 4096, /* files of one pattern */
};

/* Without their versions. */
static char *const interpreters[] = {
	"sh",	    "ash",    "bash",	      "rbash",	"csh",	  "dash",  "fish",
	"ksh",	    "mksh",   "nu",	      "pwsh",	"tcsh",	  "zsh",   "busybox",
	"toybox",   "awk",    "gawk",	      "mawk",	"nawk",	  "bun",   "deno",
	"node",	    "nodejs", "qjs",	      "dotnet", "expect", "guile", "java",
	"julia",    "lua",    "luajit",	      "mono",	"perl",	  "php",   "pypy",
	"python",   "R",      "Rscript",      "ruby",	"tclsh",  "wish",  "wasmer",
	"wasmtime", "ld.so",  "ld-linux-x86",
};

/* One value of `by` or `under`. */
struct grant {
	const struct compiled_policy *policy;
	uid_t user;
	struct warnings *warnings;
	const Rule *rule;
	const char *key;
	char *const *patterns;
	size_t count;
	u64 bit;
};

/* A pattern is taken up to its first wildcard. */
static bool is_interpreter(const char *path)
{
	const char *name = basename(path);

	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++) {
		const char *rest = name + strnlen(name, strlen(interpreters[i]));

		if (!starts_with(name, interpreters[i]))
			continue;
		rest += strspn(rest, "0123456789.-");
		if (strchr("*?[", *rest) || starts_with(rest, "so."))
			return true;
	}
	return false;
}

static bool covers(const struct grant *grant, const char *file)
{
	return tools_named(&grant->policy->tables, file) & grant->bit;
}

static void add_matches(const char *pattern, struct strings *out)
{
	_cleanup_(globfree) glob_t found = { 0 };

	(void)glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && i < MAX_TRIED; i++)
		strings_take(out, xstrdup(found.gl_pathv[i]));
}

static void add_matches_on_path(const char *name, struct strings *out)
{
	_cleanup_(freep) char *folders = xasprintf("%s:/usr/bin:/bin", getenv("PATH") ?: "");

	for (char *rest = folders; rest;) {
		_cleanup_(buffer_free) struct buffer pattern = { 0 };
		const char *folder = strsep(&rest, ":");

		if (*folder != '/')
			continue;
		pattern_escape(&pattern, folder);
		buffer_printf(&pattern, "/%s", name);
		add_matches(pattern.bytes, out);
	}
}

/* The files that a pattern names, as far as they are easy to find. Some may not exist. */
static void add_files(const char *pattern, struct strings *out)
{
	_cleanup_(freep) char *within = xasprintf("%s/*", pattern);
	_cleanup_(buffer_free) struct buffer literal = { 0 };
	size_t before = out->count;

	if (*pattern != '/') {
		add_matches_on_path(basename(pattern), out);
		return;
	}
	add_matches(within, out);
	add_matches(pattern, out);
	if (out->count == before && !*pattern_literal_part(pattern, &literal))
		strings_take(out, take_ptr(&literal.bytes));
}

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static char *find_interpreter(const struct grant *grant, const struct strings *files)
{
	for (size_t i = 0; i < files->count; i++) {
		_cleanup_(freep) char *file = realpath(files->list[i], NULL);

		if (file && (is_interpreter(file) || is_interpreter(files->list[i])) &&
		    access(file, X_OK) == 0 && !is_folder(file) && covers(grant, file))
			return take_ptr(&file);
	}
	for (size_t i = 0; i < grant->count; i++)
		if (is_interpreter(grant->patterns[i]) &&
		    !(*grant->patterns[i] == '/' && is_folder(grant->patterns[i])))
			return xstrdup(grant->patterns[i]);
	return NULL;
}

static void warn_of_interpreter(const struct grant *grant, const struct strings *files)
{
	_cleanup_(freep) char *interpreter = find_interpreter(grant, files);

	if (interpreter)
		warnings_add(grant->warnings,
			     "%s: '%s' grants this to %s, a shell or interpreter, which runs any "
			     "code that the agent gives it; name a program with one job instead",
			     grant->rule->source, grant->key, interpreter);
}

/* Returns whether it warned. */
static bool warn_of_file(const struct grant *grant, const char *path)
{
	_cleanup_(tool_free) struct tool tool = { 0 };
	bool is_granted = false;

	if (is_folder(path) || !covers(grant, path) ||
	    tool_find(grant->policy, path, grant->user, &tool) < 0)
		return false;
	for (size_t i = 0; i < tool.names.count; i++)
		is_granted |= covers(grant, tool.names.list[i]);
	if (!is_granted && grant->count == 1 && !strpbrk(*grant->patterns, "*?[") &&
	    strcmp(basename(*grant->patterns), basename(path)) == 0)
		warnings_add(grant->warnings,
			     "%s: %s is a symlink, and a grant goes only to the resolved file; "
			     "name %s in '%s'",
			     grant->rule->source, path, tool.names.list[0], grant->key);
	else if (is_granted && tool.is_writable)
		warnings_add(grant->warnings,
			     "%s: %s could write %s, and '%s' grants nothing to such a file; deny "
			     "'write' on it, here or in another layer%s",
			     grant->rule->source, grant->user ? "the run" : "a run as root",
			     tool.names.list[0], grant->key,
			     grant->user ? ", or install it where only root can write" : "");
	else
		return false;
	return true;
}

/* Many rules may share one value, which is looked at once. */
static void lint_grant(struct grant grant, const struct tool_keys *tools, u64 *seen)
{
	int number = tool_number(tools, grant.patterns, grant.count);
	_cleanup_(strings_free) struct strings files = { 0 };

	if (number < 0 || *seen >> number & 1)
		return;
	grant.bit = 1ULL << number;
	*seen |= grant.bit;
	for (size_t i = 0; i < grant.count && files.count < MAX_TRIED; i++)
		add_files(grant.patterns[i], &files);
	for (size_t i = 0; i < files.count; i++)
		if (warn_of_file(&grant, files.list[i]))
			break;
	/* These may lie deep in a folder that a pattern covers. */
	add_matches_on_path("*", &files);
	warn_of_interpreter(&grant, &files);
}

void lint_grants(const struct compiled_policy *policy, uid_t user, struct warnings *warnings)
{
	struct conditions conditions;
	u64 seen = 0;

	if (conditions_list(policy->layers, policy->layer_count, &conditions) < 0)
		return;
	for (size_t i = 0; i < policy->layer_count; i++) {
		for (size_t j = 0; j < policy->layers[i]->n_rules; j++) {
			const Rule *rule = policy->layers[i]->rules[j];

			if (!rule_permits(rule))
				continue;
			lint_grant((struct grant){ policy, user, warnings, rule, "by", rule->by,
						   rule->n_by, 0 },
				   &conditions.tools, &seen);
			lint_grant((struct grant){ policy, user, warnings, rule, "under",
						   rule->under, rule->n_under, 0 },
				   &conditions.tools, &seen);
		}
	}
}
