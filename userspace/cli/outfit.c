#include "cli/outfit.h"

#include "base/buffer.h"
#include "base/environment.h"
#include "base/error.h"
#include "trust/variables.h"

static bool has_proxy(void)
{
	static const char *const names[] = { "http_proxy",  "HTTP_PROXY", "https_proxy",
					     "HTTPS_PROXY", "all_proxy",  "ALL_PROXY" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (*(getenv(names[i]) ?: ""))
			return true;
	return false;
}

static bool is_listed(const char *list, const char *host)
{
	_cleanup_(freep) char *all = xasprintf(",%s,", list), *one = xasprintf(",%s,", host);

	return strstr(all, one);
}

/* Through a proxy, a request would miss the gateway, and keep its placeholder. */
static char *spare_from_proxy(const Outfit *outfit, const char *name, const char *other_name)
{
	_cleanup_(buffer_free) struct buffer list = { 0 };

	buffer_printf(&list, "%s", getenv(name) ?: getenv(other_name) ?: "");
	/* A star means every host only while it stands alone. */
	for (size_t i = 0; i < outfit->n_hosts && strcmp(list.bytes, "*") != 0; i++) {
		const char *host = outfit->hosts[i] + (*outfit->hosts[i] == '*');

		if (!is_listed(list.bytes, host))
			buffer_printf(&list, "%s%s", list.size ? "," : "", host);
	}
	return xasprintf("%s=%s", name, list.bytes);
}

/* Some SDKs know one of the names, and some the other. */
static void add_region(const char *region, struct strings *out)
{
	const char *newer = getenv("AWS_REGION") ?: "", *older = getenv("AWS_DEFAULT_REGION") ?: "";

	strings_take(out, xasprintf("AWS_REGION=%s", *newer ? newer : *older ? older : region));
	strings_take(out, xasprintf("AWS_DEFAULT_REGION=%s", *older   ? older
							     : *newer ? newer
								      : region));
}

/* That value finds the run's CA too, and makes verify-full the default, which must stay so. */
static bool is_kept(const char *variable)
{
	return starts_with(variable, LIBPQ_ROOTS "=") &&
	       strcmp(getenv(LIBPQ_ROOTS) ?: "", LIBPQ_SYSTEM_ROOTS) == 0;
}

void outfit_list(const Outfit *outfit, struct strings *out)
{
	for (size_t i = 0; outfit && i < outfit->n_variables; i++)
		if (!is_kept(outfit->variables[i]))
			strings_take(out, xstrdup(outfit->variables[i]));
	if (outfit && *outfit->aws_region)
		add_region(outfit->aws_region, out);
	if (outfit && outfit->n_hosts && has_proxy()) {
		strings_take(out, spare_from_proxy(outfit, "no_proxy", "NO_PROXY"));
		strings_take(out, spare_from_proxy(outfit, "NO_PROXY", "no_proxy"));
	}
}

int outfit_put_on(const Outfit *outfit)
{
	_cleanup_(strings_free) struct strings variables = { 0 };

	outfit_list(outfit, &variables);
	for (size_t i = 0; outfit && i < outfit->n_unwanted; i++)
		if (unsetenv(outfit->unwanted[i]) < 0)
			return fail_errno("cannot unset %s", outfit->unwanted[i]);
	for (size_t i = 0; i < variables.count; i++) {
		_cleanup_(freep) char *name = text_to_string(variable_name(variables.list[i]));

		/* An environment can have a name twice, and setenv() replaces only the first. */
		if (unsetenv(name) < 0 || setenv(name, variable_value(variables.list[i]), true) < 0)
			return fail_errno("cannot set %s", name);
	}
	return 0;
}
