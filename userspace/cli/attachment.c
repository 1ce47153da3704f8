#include "cli/attachment.h"

#include <pwd.h>

#include "base/error.h"
#include "base/message.h"
#include "cli/command.h"
#include "cli/equip.h"
#include "kernel/cgroup.h"
#include "kernel/task.h"
#include "kernel/view.h"
#include "policy/context.h"
#include "policy/credential.h"
#include "policy/resolve.h"

enum {
	MAX_PASSWD_SIZE = 16 << 20,
};

bool attachment_take_option(struct attachment *attachment, int option)
{
	if (option == 'p')
		strings_take(&attachment->policies, xstrdup(optarg));
	else if (option == 'n')
		attachment->name = optarg;
	else if (option == 'w')
		attachment->workspace = optarg;
	else if (option == 'H')
		attachment->home = optarg;
	else if (option == 'a')
		attachment->audit = true;
	else
		return false;
	return true;
}

void attachment_parse(struct attachment *attachment, int argc, char **argv)
{
	static const struct option options[] = { ATTACHMENT_OPTIONS, { 0 } };

	while (attachment_take_option(attachment, next_option(argc, argv, "+p:", options)))
		;
}

void attachment_free(struct attachment *attachment)
{
	strings_free(&attachment->policies);
	free(attachment->cgroup);
	free(attachment->root);
	free(attachment->fallback_name);
}

int cgroup_describe(const char *path, Cgroup *out, char **folder)
{
	_cleanup_(freep) char *tree = NULL, *whole = NULL;
	int err = cgroup_find_root(&tree);

	if (err < 0)
		return err;
	whole = xasprintf("%s%s", tree, path);
	reins__internal__cgroup__init(out);
	out->path = (char *)path;
	err = cgroup_id(whole, &out->id);
	if (!err && folder)
		*folder = take_ptr(&whole);
	return err;
}

char *home_beneath(const char *root, uid_t uid)
{
	_cleanup_(closep) int top = root_open(root), found = open_beneath(top, "/etc/passwd");
	_cleanup_(freep) char *link = xasprintf("/proc/self/fd/%d", found);
	_cleanup_(fclosep) FILE *users = NULL;
	const struct passwd *user;
	struct stat file;

	/* An image could have a pipe or a device there. */
	if (found >= 0 && fstat(found, &file) == 0 && S_ISREG(file.st_mode) &&
	    file.st_size <= MAX_PASSWD_SIZE)
		users = fopen(link, "re");
	while (users && (user = fgetpwent(users)))
		if (user->pw_uid == uid && *user->pw_dir == '/')
			return xstrdup(user->pw_dir);
	return NULL;
}

static int find_home(pid_t pid, const char *root, char **out)
{
	_cleanup_(freep) char *variable = task_variable(pid, "HOME");
	const struct passwd *user = NULL;
	struct task task;
	int err = task_read(pid, &task);

	if (err < 0)
		return err;
	*out = variable && *variable == '/' ? take_ptr(&variable) : home_beneath(root, task.uid);
	if (!*out)
		user = getpwuid(task.uid);
	if (user)
		*out = xstrdup(user->pw_dir);
	return *out ? 0 : fail(-ENOENT, "process %d has no home folder; name one with --home", pid);
}

/* A relative path starts at the caller's folder. */
static int resolve(const char *root, const char *path, const char **out)
{
	_cleanup_(freep) char *here = *path == '/' ? xstrdup("/") : realpath(".", NULL);

	if (!here)
		return fail_errno("cannot find the current folder");
	return path_resolve_in((struct terrain){ .root = root }, here, path, NULL, NULL,
			       (char **)out);
}

static int find_context(const struct attachment *attachment, pid_t pid,
			struct policy_context *context)
{
	_cleanup_(freep) char *workspace = NULL, *home = NULL;
	int err = attachment->workspace ? 0 : task_folder(pid, &workspace);

	/* A profile's command runs as the caller, so the adopted process must not choose it. */
	context->owner_home = context_home_of(invoking_uid());
	if (err >= 0 && !attachment->home)
		err = find_home(pid, context->root, &home);
	if (err >= 0)
		err = resolve(context->root, attachment->workspace ?: workspace,
			      &context->workspace);
	if (err >= 0)
		err = resolve(context->root, attachment->home ?: home, &context->home);
	return err;
}

static int equip_or_detach(int connection, Response *granted, const struct layers *layers)
{
	int err = equip(connection, granted, layers, NULL);
	_cleanup_(freep) char *cause = err < 0 ? xstrdup(failure()) : NULL;

	if (!err && granted->has_gateway)
		say("the run's processes need its placeholders and its CA: start them with `reins "
		    "env -- COMMAND`, or give them what `reins env %08x` prints",
		    granted->id);
	if (!err)
		return 0;
	/* A unit's hook is inside by now, and cannot; but the unit then fails, which ends the run.
	 */
	if (client_call(&REQUEST(DETACH, .id = granted->id), NULL) < 0)
		return fail(err, "the cgroup is attached, but %s", cause);
	return fail(err, "%s", cause);
}

static int ask(const struct attachment *attachment, Cgroup *cgroup,
	       const struct policy_context *context, const struct layers *layers, uint32_t *id)
{
	_cleanup_(freep) char *fallback = xstrndup(
		attachment->fallback_name ?: strrchr(cgroup->path, '/') + 1, MAX_AGENT_NAME);
	RunInfo run = REINS__INTERNAL__RUN_INFO__INIT;
	const Request request =
		REQUEST(ATTACH, .run = &run, .cgroup = cgroup, .root = attachment->root,
			.layers = layers->list, .n_layers = layers->count);
	_cleanup_(message_freep) Response *response = NULL;
	_cleanup_(closep) int connection = -1;

	run.agent = (char *)attachment->name ?: *fallback ? fallback : "root";
	run.owner = invoking_uid();
	run.pid = (uint32_t)attachment->pid;
	run.audit = attachment->audit;
	run.workspace = (char *)context->workspace;
	run.home = (char *)context->home;
	connection = (attachment->may_start_daemon ? client_open_or_start : client_open)(&request,
											 &response);
	if (connection < 0)
		return connection;
	*id = response->id;
	return equip_or_detach(connection, response, layers);
}

/* reins cannot take a value from a process that has it already. */
static void warn_of_real_values(pid_t pid, const struct layers *layers)
{
	for (size_t i = 0; i < layers->count; i++) {
		for (size_t k = 0; k < layers->list[i]->n_credentials; k++) {
			const Credential *credential = layers->list[i]->credentials[k];
			_cleanup_(strings_free) struct strings sources =
				source_variables(credential);
			bool is_aws = credential->type == CREDENTIAL_AWS;
			const char *name =
				sources.count ? sources.list[is_aws ? SOURCE_SECRET : SOURCE_VALUE]
				: is_aws      ? AWS_SECRET_VARIABLE
					      : credential->env;
			_cleanup_(freep) char *value = task_variable(pid, name);

			if (value && *value && !starts_with(value, PLACEHOLDER_PREFIX))
				say("warning: %s: process %d has %s in its own environment, where "
				    "the agent can read it; keep the secret in a file instead",
				    credential->source, pid, name);
		}
	}
}

int attach(const struct attachment *attachment, uint32_t *id)
{
	_cleanup_(context_free) struct policy_context context = { 0 };
	_cleanup_(layers_free) struct layers layers = { 0 };
	_cleanup_(freep) char *folder = NULL, *root = NULL;
	Cgroup cgroup;
	pid_t pid;
	int err = !caller_is_root() ? fail(-EPERM, "only root can attach a cgroup; use sudo")
				    : cgroup_describe(attachment->cgroup, &cgroup, &folder);

	if (err < 0)
		return err;
	if (!cgroup_level(cgroup.path))
		return fail(-EINVAL, ROOT_IS_NO_RUN);
	/* An empty cgroup takes its bearings from the caller. */
	pid = attachment->pid ?: cgroup_first_process(folder) ?: getpid();
	root = xasprintf("/proc/%d/root%s", pid, attachment->root ?: "");
	context.root = root;
	err = find_context(attachment, pid, &context);
	if (!err)
		err = layers_load(attachment->policies.list, attachment->policies.count, &context,
				  &layers);
	/* A unit's hook has the unit's environment. */
	if (!err && (attachment->pid || cgroup_first_process(folder)))
		warn_of_real_values(pid, &layers);
	if (!err)
		err = ask(attachment, &cgroup, &context, &layers, id);
	if (!err)
		warn_without_default(&layers);
	return err;
}
