#include "scope.h"

#include <inttypes.h>

#include "base/string_list.h"
#include "query/describe.h"
#include "roster.h"

struct scope scope_copy(const struct scope *scope)
{
	return (struct scope){ scope->run, scope->path ? xstrdup(scope->path) : NULL, scope->seq };
}

void scope_free(struct scope *scope)
{
	free(scope->path);
	*scope = (struct scope){ 0 };
}

char *scope_describe(const struct scope *scope)
{
	struct buffer words = { 0 };

	if (scope->path) {
		describe_path(&words, text_of(scope->path), run_info(scope->run));
		buffer_printf(&words, " in ");
	}
	buffer_printf(&words, "the run %08x", scope->run);
	if (scope->seq)
		buffer_printf(&words, " back to before event %" PRIu64, scope->seq);
	return words.bytes;
}

int scope_start_errand(const struct scope *scope, const char *const *words, struct errand *errand)
{
	_cleanup_(strings_free) struct strings argv = { 0 };
	_cleanup_(freep) char *width = xasprintf("%d", pen_at(0).end - pen_at(0).x);

	strings_take(&argv, xstrdup("reins"));
	while (*words)
		strings_take(&argv, xstrdup(*words++));
	if (source.is_copy)
		strings_take(&argv, xasprintf("--state-dir=%s", source.state_dir));
	if (scope->seq)
		strings_take(&argv, xasprintf("--to=%" PRIu64, scope->seq));
	strings_take(&argv, xasprintf("%08x", scope->run));
	if (scope->path)
		strings_take(&argv, xstrdup(scope->path));
	strings_take(&argv, NULL);
	(void)setenv("REINS_COLUMNS", width, true);
	return errand_start(errand, argv.list);
}
