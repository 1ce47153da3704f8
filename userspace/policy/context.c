#include "policy/context.h"

#include <pwd.h>

#include "base/error.h"
#include "policy/resolve.h"

static const char *sudo_invoker(void)
{
	return geteuid() == 0 ? getenv("SUDO_UID") : NULL;
}

uid_t context_user(void)
{
	const char *invoker = sudo_invoker();

	return invoker ? (uid_t)strtoul(invoker, NULL, 10) : getuid();
}

static const char *home_of_caller(void)
{
	const char *variable = getenv("HOME");
	const struct passwd *user;

	if (!sudo_invoker() && variable && *variable == '/')
		return variable;
	user = getpwuid(context_user());
	return user ? user->pw_dir : variable;
}

char *context_home_of(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);

	return xstrdup(user && *user->pw_dir == '/' ? user->pw_dir : "/nonexistent");
}

int context_find(const char *home, struct policy_context *out)
{
	_cleanup_(freep) char *workspace = realpath(".", NULL);
	char *resolved;
	int err;

	if (!workspace)
		return fail_errno("cannot find the current folder");
	if (!home)
		home = home_of_caller();
	if (!home || *home != '/')
		return fail(-ENOENT,
			    "cannot tell what '~' stands for; set HOME to an absolute path");
	err = path_resolve("/", home, NULL, NULL, &resolved);
	if (!err)
		*out = (struct policy_context){ .home = resolved,
						.workspace = take_ptr(&workspace) };
	return err;
}

void context_free(struct policy_context *context)
{
	free((void *)context->home);
	free((void *)context->workspace);
	free((void *)context->owner_home);
	*context = (struct policy_context){ 0 };
}
