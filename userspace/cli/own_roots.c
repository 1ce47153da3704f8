#include "cli/own_roots.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/places.h"
#include "cli/capture.h"
#include "policy/command.h"
#include "trust/roots.h"
#include "trust/variables.h"

typedef Reins__Internal__Equipment__Roots NamedRoots;

enum {
	GIT_SECONDS = 10,
};

/* The trust variables beat these settings. Each is a line of the form KEY = FILE. */
static const struct {
	const char *variable; /* that can name another file */
	const char *file, *key;
} settings[] = {
	{ "NPM_CONFIG_USERCONFIG", "~/.npmrc", "cafile" },
	{ "NPM_CONFIG_GLOBALCONFIG", "/usr/local/etc/npmrc", "cafile" },
	{ NULL, "/usr/etc/npmrc", "cafile" },
	{ NULL, "/etc/npmrc", "cafile" },
	{ "PIP_CONFIG_FILE", "/etc/pip.conf", "cert" },
	{ NULL, "~/.config/pip/pip.conf", "cert" },
	{ NULL, "~/.pip/pip.conf", "cert" },
	{ NULL, "~/.cargo/config.toml", "cainfo" },
	{ "AWS_CONFIG_FILE", "~/.aws/config", "ca_bundle" },
};

/* These stay as they are, but the gateway must trust what they name too. */
static const char *const folder_variables[] = { "SSL_CERT_DIR", "GIT_SSL_CAPATH" };

/* One of reins' own files, which a unit's settings may name, is nobody's choice. */
static bool add_file(struct roots *roots, const char *path, const char *setting)
{
	if (!*path || path_beneath(path, TRUST_DIR))
		return false;
	if (roots_add_file(roots, path) == 0)
		return true;
	say("warning: %s is passed over: %s", setting, failure());
	return false;
}

/* OpenSSL finds only the files that `openssl rehash` has named. */
static void add_folders(struct roots *roots, const char *paths)
{
	_cleanup_(freep) char *copy = xstrdup(paths);

	for (char *rest = copy, *path; (path = strsep(&rest, ":"));) {
		_cleanup_(closedirp) DIR *folder = opendir(path);

		for (const struct dirent *entry; folder && (entry = readdir(folder));) {
			_cleanup_(freep) char *file = xasprintf("%s/%s", path, entry->d_name);

			if (fnmatch("????????.[0-9]*", entry->d_name, 0) == 0)
				(void)roots_add_file(roots, file);
		}
	}
}

static char *locate(const struct settings_place *place, const char *path)
{
	if (starts_with(path, "~/") || starts_with(path, "${HOME}/"))
		return xasprintf("%s%s", place->user->home, strchr(path, '/'));
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", place->workspace, path);
}

/* Cuts blanks and quotes off both ends. */
static char *unquote(char *text)
{
	static const char around[] = " \t\r\"'";
	size_t size = strlen(text);

	while (size && strchr(around, text[size - 1]))
		text[--size] = 0;
	return text + strspn(text, around);
}

/* npm's `ca` holds a certificate itself, with \n for each line's end. */
static void add_inline(struct roots *roots, char *value)
{
	char *out = value;

	for (const char *in = value; *in; in += starts_with(in, "\\n") ? 2 : 1)
		*out++ = starts_with(in, "\\n") ? '\n' : *in;
	roots_add(roots, (struct text){ value, (size_t)(out - value) });
}

static void add_setting(struct roots *roots, const struct settings_place *place, const char *file,
			const char *key)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	_cleanup_(freep) char *path = locate(place, file);
	struct stat status;
	char *rest;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    file_read(path, MAX_ROOTS_SIZE, &content) < 0)
		return;
	rest = content.bytes + bom_size(buffer_text(&content));
	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *name = unquote(strsep(&line, "="));
		_cleanup_(freep) char *named = NULL;

		if (line && (!strcmp(name, "ca") || !strcmp(name, "ca[]")))
			add_inline(roots, unquote(line));
		if (!line || strcmp(name, key) != 0 || !*unquote(line))
			continue;
		named = locate(place, unquote(line));
		add_file(roots, named, path);
	}
}

/* An earlier run may have written the settings, or put a `git` in the caller's PATH. */
static int prepare_git(const void *data)
{
	const struct settings_place *place = data;
	int err = user_become(place->user);

	alarm(GIT_SECONDS);
	if (!err && (setenv("PATH", COMMAND_PATH, true) < 0 || chdir(place->workspace) < 0 ||
		     !freopen("/dev/null", "w", stderr)))
		return -errno;
	return err;
}

static void add_git_settings(struct roots *roots, const struct settings_place *place)
{
	char *argv[] = { "git",	   "config",	   "--null",
			 "--path", "--get-regexp", "^http\\.(.*\\.)?sslca(info|path)$",
			 NULL };
	_cleanup_(buffer_free) struct buffer found = { 0 };
	struct text entries;

	/* It fails if there is no such setting, or no git. */
	if (capture_prepared(argv, prepare_git, place, &found) < 0)
		return;
	entries = buffer_text(&found);
	for (struct text entry; argv_next(&entries, &entry);) {
		const char *value = strchr(entry.bytes, '\n');
		_cleanup_(freep) char *path = value && value[1] ? locate(place, value + 1) : NULL;

		if (path && strstr(entry.bytes, "sslcapath\n"))
			add_folders(roots, path);
		else if (path)
			add_file(roots, path, "git's http.sslCAInfo");
	}
}

static void hand_over(Equipment *equipment, const char *variable, const struct roots *roots,
		      bool is_of_project)
{
	NamedRoots named = REINS__INTERNAL__EQUIPMENT__ROOTS__INIT;

	named.is_of_project = is_of_project;
	named.variable = (char *)variable;
	named.certificates = (ProtobufCBinaryData){ roots->pem.size, (uint8_t *)roots->pem.bytes };
	if (roots->pem.size)
		array_push(equipment->roots, equipment->n_roots,
			   (NamedRoots *)message_copy(&named));
}

/* npm takes either spelling. */
static bool is_npms(const char *variable)
{
	return strcasecmp(variable, "npm_config_cafile") == 0;
}

static const char *file_named_by(const char *variable)
{
	const char *either = getenv("npm_config_cafile") ?: getenv("NPM_CONFIG_CAFILE");

	return (is_npms(variable) ? either : getenv(variable)) ?: "";
}

static bool add_libpq_roots(struct roots *roots, const struct settings_place *place)
{
	const char *chosen = getenv(LIBPQ_ROOTS);
	_cleanup_(freep) char *usual = place ? locate(place, "~/.postgresql/root.crt") : NULL;

	if (chosen && *chosen)
		return strcmp(chosen, LIBPQ_SYSTEM_ROOTS) != 0 &&
		       add_file(roots, chosen, LIBPQ_ROOTS);
	return usual && access(usual, F_OK) == 0 && add_file(roots, usual, usual);
}

void own_roots_gather(const struct settings_place *place, Equipment *equipment)
{
	_cleanup_(roots_free) struct roots others = { 0 };

	for (const struct trust_variable *one = trust_variables; one->name; one++) {
		_cleanup_(roots_free) struct roots roots = { 0 };
		bool is_set = !strcmp(one->name, LIBPQ_ROOTS)
				      ? add_libpq_roots(&roots, place)
				      : add_file(&roots, file_named_by(one->name), one->name);

		/* A repository can bring this file along, and must not choose whom the gateway
		 * trusts. */
		if (!is_set && place && is_npms(one->name))
			add_setting(&roots, place, ".npmrc", "cafile");
		hand_over(equipment, one->name, &roots, !is_set);
	}
	for (size_t i = 0; i < ARRAY_SIZE(folder_variables); i++)
		add_folders(&others, getenv(folder_variables[i]) ?: "");
	for (size_t i = 0; place && i < ARRAY_SIZE(settings); i++) {
		const char *chosen = settings[i].variable ? getenv(settings[i].variable) : NULL;

		add_setting(&others, place, chosen ?: settings[i].file, settings[i].key);
	}
	if (place)
		add_git_settings(&others, place);
	hand_over(equipment, "", &others, false);
}
