#include "cli/user.h"

#include <grp.h>
#include <pwd.h>

#include "base/error.h"

static const char *sudo_uid(void)
{
	return geteuid() == 0 ? getenv("SUDO_UID") : NULL;
}

uid_t invoking_uid(void)
{
	const char *number = sudo_uid();

	return number ? (uid_t)strtoul(number, NULL, 10) : getuid();
}

static const struct passwd *look_up(const char *name)
{
	const struct passwd *entry = getpwnam(name);
	char *end;
	unsigned long uid = strtoul(name, &end, 10);

	return entry || !*name || *end || uid != (uid_t)uid ? entry : getpwuid((uid_t)uid);
}

int user_find(const char *name, struct user *out)
{
	const char *wanted = name ?: sudo_uid(), *home = getenv("HOME");
	bool has_home = home && *home == '/';
	/* The user database may be a server's, so it is asked only if it has something to tell. */
	const struct passwd *entry = wanted	? look_up(wanted)
				     : has_home ? NULL
						: getpwuid(getuid());
	bool is_caller = !wanted || (entry && entry->pw_uid == getuid());

	if (!entry && wanted)
		return fail(-ENOENT, "no user is named '%s'; choose one with --user", wanted);
	if (entry && (!is_caller || !has_home))
		home = entry->pw_dir;
	*out = (struct user){
		.uid = entry ? entry->pw_uid : getuid(),
		.gid = entry ? entry->pw_gid : getgid(),
		.name = xstrdup(entry ? entry->pw_name : ""),
		.home = xstrdup(home ?: ""),
		.is_caller = is_caller,
	};
	return 0;
}

int user_become(const struct user *user)
{
	if (user->is_caller)
		return 0;
	if (initgroups(user->name, user->gid) < 0 || setgid(user->gid) < 0 || setuid(user->uid) < 0)
		return fail_errno("cannot become the user %s", user->name);
	if (setenv("HOME", user->home, true) < 0 || setenv("USER", user->name, true) < 0 ||
	    setenv("LOGNAME", user->name, true) < 0)
		return fail_errno("cannot set the environment");
	return 0;
}

void user_free(struct user *user)
{
	free(user->name);
	free(user->home);
	*user = (struct user){ 0 };
}
