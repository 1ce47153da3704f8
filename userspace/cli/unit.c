#include "cli/unit.h"

#include <libgen.h>

#include "base/error.h"
#include "base/file.h"
#include "cli/capture.h"
#include "cli/command.h"
#include "cli/layers.h"
#include "kernel/cgroup.h"
#include "policy/context.h"
#include "policy/resolve.h"

#define SERVICE ".service"

enum {
	/* Any other status of an ExecCondition skips the start, and does not fail it. */
	EXIT_UNIT_FAILS = 255,
};

/* The first line with this key, or "". */
static char *property(const char *lines, const char *key)
{
	_cleanup_(freep) char *start = xasprintf("\n%s=", key);
	const char *value = strstr(lines, start);

	value = value ? value + strlen(start) : "";
	return xstrndup(value, strcspn(value, "\n"));
}

int unit_find(const char *name, struct unit *out)
{
	char *argv[] = { "systemctl",
			 "show",
			 "--property=Id,LoadState,ControlGroup,ExecCondition,ExecStopPost",
			 "--",
			 (char *)name,
			 NULL };
	_cleanup_(buffer_free) struct buffer lines = { 0 };
	_cleanup_(freep) char *condition = NULL;

	if (strpbrk(name, "*?["))
		return fail(-EINVAL, "name one unit, not the pattern '%s'", name);
	buffer_append(&lines, "\n", 1);
	if (capture(argv, &lines) < 0)
		return fail(-EIO, "cannot ask systemd about %s: %s", name, failure());
	condition = property(lines.bytes, "ExecCondition");
	*out = (struct unit){
		.name = property(lines.bytes, "Id"),
		.cgroup = property(lines.bytes, "ControlGroup"),
		.is_loaded = strstr(lines.bytes, "\nLoadState=loaded\n"),
		.starts_with_hook = strstr(condition, " unit-hook "),
		.has_stop_post = strstr(lines.bytes, "\nExecStopPost={"),
	};
	return *out->name ? 0 : fail(-ENOENT, "systemd has no unit named %s", name);
}

void unit_free(struct unit *unit)
{
	free(unit->name);
	free(unit->cgroup);
}

static bool is_service(const char *name)
{
	return strcmp(strrchr(name, '.') ?: "", SERVICE) == 0;
}

char *unit_agent_name(const char *name)
{
	return xstrndup(name, strlen(name) - (is_service(name) ? strlen(SERVICE) : 0));
}

/* Drop-ins apply in the order of their names, and a later one could reset the hook. */
static char *drop_in_path(const struct unit *unit)
{
	return xasprintf("/etc/systemd/system/%s.d/zz-reins.conf", unit->name);
}

static int reload_systemd(void)
{
	_cleanup_(buffer_free) struct buffer ignored = { 0 };

	return capture((char *[]){ "systemctl", "daemon-reload", NULL }, &ignored);
}

/* In the quoting of systemd.syntax(7). */
static void add_word(struct buffer *line, const char *prefix, const char *word)
{
	buffer_printf(line, " \"%s", prefix);
	for (const unsigned char *at = (const unsigned char *)word; *at; at++)
		if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
			buffer_printf(line, "\\x%02x", *at);
		else
			buffer_printf(line, *at == '%' ? "%%%c" : "%c", *at);
	buffer_printf(line, "\"");
}

static int add_folder(struct buffer *line, const char *option, const char *here, const char *path)
{
	_cleanup_(freep) char *whole = NULL;
	int err = path ? path_resolve(*path == '/' ? "/" : here, path, NULL, NULL, &whole) : 0;

	if (whole)
		add_word(line, option, whole);
	return err;
}

static void warn_of_variables(const struct layers *layers)
{
	for (size_t i = 0; i < layers->count; i++)
		for (size_t k = 0; k < layers->list[i]->n_credentials; k++)
			if (*layers->list[i]->credentials[k]->from_env)
				say("warning: %s: each later start takes %s from the unit's own "
				    "environment; keep the secret in a file instead",
				    layers->list[i]->credentials[k]->source,
				    layers->list[i]->credentials[k]->from_env);
}

/* The policies are read here too, so that a faulty one is found now and not at the next boot. */
static int write_hook(struct buffer *line, const struct attachment *attachment)
{
	_cleanup_(context_free) struct policy_context context = { 0 };
	_cleanup_(freep) char *self = realpath("/proc/self/exe", NULL);
	_cleanup_(layers_free) struct layers layers = { 0 };
	int err = self ? context_find(NULL, &context) : fail_errno("cannot find reins itself");

	if (!err)
		err = layers_load(attachment->policies.list, attachment->policies.count, &context,
				  &layers);
	if (err < 0)
		return err;
	if (attachment->name && (!*attachment->name || strlen(attachment->name) > MAX_AGENT_NAME))
		return fail(-EINVAL, "a run's name has 1 to %d bytes", MAX_AGENT_NAME);
	warn_of_variables(&layers);
	add_word(line, "+:", self); /* with all of root's rights, and no variables expanded */
	add_word(line, "", "unit-hook");
	for (size_t i = 0; i < layers.count; i++)
		add_word(line, "--policy=", layers.list[i]->source);
	if (attachment->name)
		add_word(line, "--name=", attachment->name);
	if (attachment->audit)
		add_word(line, "", "--audit");
	err = add_folder(line, "--workspace=", context.workspace, attachment->workspace);
	return err < 0 ? err : add_folder(line, "--home=", context.workspace, attachment->home);
}

static int check_hook(const struct unit *before)
{
	_cleanup_(unit_free) struct unit unit = { 0 };
	int err = reload_systemd();

	if (!err)
		err = unit_find(before->name, &unit);
	if (!err && !(unit.is_loaded && unit.starts_with_hook))
		return fail(-EINVAL,
			    "%s has an ExecCondition that would run ungoverned, or a drop-in that "
			    "removes reins'; make it an ExecStartPre",
			    unit.name);
	if (unit.has_stop_post)
		say("warning: when reins fails a start of %s, systemd still runs its ExecStopPost, "
		    "ungoverned",
		    unit.name);
	return err;
}

int unit_add_hook(const struct unit *unit, const struct attachment *attachment)
{
	_cleanup_(freep) char *path = drop_in_path(unit), *folder = xstrdup(path), *cause = NULL;
	_cleanup_(buffer_free) struct buffer text = { 0 };
	int err;

	if (!unit->is_loaded || !is_service(unit->name))
		return fail(-EINVAL, "--always needs a service that systemd can load; %s is none",
			    unit->name);
	buffer_printf(&text,
		      "# Written by `reins attach --always`; `reins detach --unit` removes it.\n"
		      "[Unit]\nWants=reinsd.service\nAfter=reinsd.service\n\n"
		      "[Service]\nExecCondition=");
	err = write_hook(&text, attachment);
	buffer_printf(&text, "\n");
	if (!err)
		err = directory_ensure(dirname(folder), 0755);
	if (!err)
		err = file_replace(path, buffer_text(&text), 0644);
	if (err < 0)
		return err;
	err = check_hook(unit);
	/* A unit that had the hook keeps one, so that no start goes ungoverned. */
	if (!err || unit->starts_with_hook)
		return err;
	cause = xstrdup(failure());
	(void)unit_remove_hook(unit);
	return fail(err, "%s", cause);
}

int unit_remove_hook(const struct unit *unit)
{
	_cleanup_(freep) char *path = drop_in_path(unit);

	if (unlink(path) < 0)
		return errno == ENOENT ? false : fail_errno("cannot remove %s", path);
	rmdir(dirname(path));
	return reload_systemd() ?: true;
}

static int run_hook(int argc, char **argv)
{
	_cleanup_(attachment_free) struct attachment attachment = { 0 };
	char *name;
	uint32_t id;
	int err;

	attachment_parse(&attachment, argc, argv);
	err = optind < argc ? usage_error("unexpected '%s'", argv[optind])
			    : cgroup_of_process(getpid(), &attachment.cgroup);
	if (err < 0)
		return err;
	/* With Delegate=, systemd may run this beneath the unit's own cgroup. */
	name = strrchr(attachment.cgroup, '/');
	if (name && strcmp(name, "/.control") == 0) {
		*name = 0;
		name = strrchr(attachment.cgroup, '/');
	}
	if (!name || !is_service(name))
		return fail(-EINVAL, "this is for systemd to run; see `reins attach --help`");
	attachment.fallback_name = unit_agent_name(name + 1);
	err = attach(&attachment, &id);
	if (err == -EACCES && strcmp(failure(), INSIDE_A_RUN) == 0)
		return fail(err,
			    "the unit's cgroup is in a run already; if processes are left from "
			    "its last start, end them with `reins kill`");
	return err;
}

const struct command command_unit_hook = {
	.name = "unit-hook",
	.summary = "what systemd runs first in a unit that is attached with --always",
	.help = "Usage: reins unit-hook [OPTION]...\n\n"
		"Attaches the service that runs it, as an ExecCondition. `reins attach --always`\n"
		"sets that up. After an error the exit status is 255, which fails the start.\n\n" ATTACHMENT_HELP,
	.run = run_hook,
	.error_status = EXIT_UNIT_FAILS,
};
