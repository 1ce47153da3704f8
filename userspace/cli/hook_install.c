#include "cli/hook_install.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/hook_settings.h"
#include "cli/user.h"
#include "policy/resolve.h"

enum {
	MAX_SETTINGS_SIZE = 16 << 20,
	MAX_EVENTS = 3,
};

struct agent {
	const char *name;
	const char *variable, *folder; /* the first replaces the second, which is in the home */
	const char *file;
	const char *events[MAX_EVENTS + 1]; /* with none, the file is pi's extension */
	const char *next_step;
};

static const struct agent agents[] = {
	{ "claude",
	  "CLAUDE_CONFIG_DIR",
	  ".claude",
	  "settings.json",
	  { "PreToolUse", "PostToolUse", "PostToolUseFailure" },
	  "" },
	{ "codex",
	  "CODEX_HOME",
	  ".codex",
	  "hooks.json",
	  { "PreToolUse", "PostToolUse" },
	  " If Codex asks, trust it in /hooks." },
	{ "gemini",
	  "GEMINI_CLI_HOME",
	  ".",
	  ".gemini/settings.json",
	  { "BeforeTool", "AfterTool" },
	  "" },
	{ "pi", "PI_CODING_AGENT_DIR", ".pi/agent", "extensions/reins.js", { 0 }, "" },
};

/* The file itself, so that a symlink to it stays one. */
static int find_file(const struct agent *agent, const char *home, char **out)
{
	const char *chosen = getenv(agent->variable);
	_cleanup_(freep) char *path = NULL;

	if (chosen && starts_with(chosen, "~/"))
		path = xasprintf("%s/%s/%s", home, chosen + 2, agent->file);
	else if (chosen && *chosen)
		path = xasprintf("%s/%s", chosen, agent->file);
	else
		path = xasprintf("%s/%s/%s", home, agent->folder, agent->file);
	if (*path != '/' || *home != '/')
		return fail(-EINVAL, "$HOME and $%s must be absolute paths", agent->variable);
	return path_resolve("/", path, NULL, NULL, out);
}

static int make_folders_above(const char *path)
{
	int err = 0;

	for (const char *slash = path; !err && (slash = strchr(slash + 1, '/'));) {
		_cleanup_(freep) char *folder = xstrndup(path, (size_t)(slash - path));

		err = directory_ensure(folder, 0700);
	}
	return err;
}

static bool takes_rights_of(int fd, const char *path)
{
	struct stat old;

	if (stat(path, &old) < 0)
		return errno == ENOENT;
	return access(path, W_OK) == 0 && fchown(fd, old.st_uid, old.st_gid) == 0 &&
	       fchmod(fd, old.st_mode & ALLPERMS) == 0;
}

/* Unlike file_replace(), it keeps the owner and the mode, and takes no name that a user may have.
 */
static int save(const char *path, struct text content)
{
	_cleanup_(freep) char *temporary = xasprintf("%s.XXXXXX", path);
	_cleanup_(closep) int fd = -1;
	int err = make_folders_above(path);

	if (err < 0)
		return err;
	fd = mkstemp(temporary);
	if (fd < 0 || !takes_rights_of(fd, path) ||
	    write_all(fd, content.bytes, content.size) < 0 || fsync(fd) < 0 ||
	    rename(temporary, path) < 0)
		err = fail_errno("cannot write %s", path);
	if (err < 0 && fd >= 0)
		unlink(temporary);
	return err;
}

static int update(const struct agent *agent, const char *path, const char *program)
{
	_cleanup_(buffer_free) struct buffer old = { 0 }, new = { 0 };
	_cleanup_(freep) char *shown = escape(text_of(path));
	int err = file_read(path, MAX_SETTINGS_SIZE, &old);

	if (err < 0 && err != -ENOENT)
		return err;
	err = *agent->events ? hook_settings_merge(buffer_text(&old), agent->events, program, &new)
			     : hook_extension_make(buffer_text(&old), program, &new);
	if (err < 0)
		return fail(err, "%s is left as it was: %s", path, failure());
	if (text_equal(buffer_text(&old), buffer_text(&new))) {
		printf("%s has the hook already.\n", shown);
		return 0;
	}
	err = save(path, buffer_text(&new));
	if (!err)
		printf("Put the hook in %s.%s\n", shown, agent->next_step);
	return err;
}

static int install(const struct agent *agent)
{
	_cleanup_(freep) char *program = realpath("/proc/self/exe", NULL), *path = NULL;
	_cleanup_(user_free) struct user user = { 0 };
	int err = program ? user_find(NULL, &user) : fail_errno("cannot find reins' own program");

	if (!err)
		err = user_become(&user);
	if (err < 0)
		return err;
	if (access(program, X_OK) < 0 || !text_is_utf8(text_of(program)))
		return fail(-EACCES,
			    "%s's agent could not run %s; copy reins to a folder such as "
			    "/usr/local/bin",
			    *user.name ? user.name : "this user", program);
	err = find_file(agent, user.home, &path);
	return err < 0 ? err : update(agent, path, program);
}

int hook_install(const char *agent)
{
	for (size_t i = 0; i < ARRAY_SIZE(agents); i++)
		if (strcmp(agents[i].name, agent) == 0)
			return install(&agents[i]);
	return usage_error("name one agent: claude, codex, gemini or pi");
}
