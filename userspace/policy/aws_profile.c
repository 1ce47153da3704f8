#include "policy/aws_profile.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/aws_ini.h"
#include "policy/command.h"

enum {
	MAX_FILE_SIZE = 4 << 20,
	MAX_SETTING_SIZE = 1024,
};

/* In the order in which they count. */
enum file {
	KEYS,
	CONFIG,
	FILE_COUNT,
};

struct files {
	const Credential *credential;
	struct ini inis[FILE_COUNT];
	struct stat status[FILE_COUNT];
};

/* These say how to call AWS, and not as whom. */
static const char *const harmless_settings[] = {
	"region",
	"output",
	"endpoint_url",
	"ignore_configured_endpoint_urls",
	"use_dualstack_endpoint",
	"use_fips_endpoint",
	"sts_regional_endpoints",
	"defaults_mode",
	"retry_mode",
	"max_attempts",
	"parameter_validation",
	"request_checksum_calculation",
	"response_checksum_validation",
	"cli_binary_format",
	"cli_timestamp_format",
	"s3",
};

/* Empty for one such as /dev/null, which the guard must not lock. */
static char *locate(const char *home, const char *variable, const char *name)
{
	const char *chosen = getenv(variable);
	_cleanup_(freep) char *here = realpath(".", NULL), *path = NULL;
	struct stat status;

	/* A unit's settings may name reins' own. */
	if (!chosen || !*chosen || path_beneath(chosen, TRUST_DIR))
		path = xasprintf("%s/.aws/%s", home, name);
	else if (starts_with(chosen, "~/"))
		path = xasprintf("%s%s", home, chosen + 1);
	else
		path = *chosen == '/' ? xstrdup(chosen) : xasprintf("%s/%s", here ?: home, chosen);
	return stat(path, &status) == 0 && !S_ISREG(status.st_mode) ? xstrdup("") : take_ptr(&path);
}

void aws_profile_locate(Credential *credential, const char *home)
{
	credential->folder = xstrdup(home);
	credential->keys_file = locate(home, "AWS_SHARED_CREDENTIALS_FILE", "credentials");
	credential->config_file = locate(home, "AWS_CONFIG_FILE", "config");
}

static const char *path_of(const struct files *files, enum file file)
{
	const char *path =
		file == KEYS ? files->credential->keys_file : files->credential->config_file;

	return *path ? path : "/dev/null";
}

/* In the config, [profile NAME] becomes [NAME], and other sections get names of no profile. */
static void rename_section(char **section)
{
	_cleanup_(strings_free) struct strings words = { 0 };
	bool is_profile = words_split(*section, &words) && words.count == 2 &&
			  strcmp(words.list[0], "profile") == 0;

	if (!strcmp(*section, "default") || !strcmp(*section, "DEFAULT"))
		return;
	free(*section);
	*section = xstrdup(is_profile ? words.list[1] : "\n");
}

static int read_file(struct files *files, enum file file)
{
	_cleanup_(buffer_wipe) struct buffer content = { 0 };
	const char *path = path_of(files, file);
	int err = strcmp(path, "/dev/null") != 0
			  ? file_read_regular(path, MAX_FILE_SIZE, &content, &files->status[file])
			  : 0;

	if (err < 0)
		return err == -ENOENT ? 0 : fail(err, "cannot read %s: %s", path, failure());
	return ini_parse(path, buffer_text(&content), &files->inis[file]);
}

static int files_read(struct files *files)
{
	int err = read_file(files, KEYS) ?: read_file(files, CONFIG);

	for (size_t i = 0; i < files->inis[CONFIG].count; i++)
		rename_section(&files->inis[CONFIG].entries[i].section);
	return err;
}

static void files_free(struct files *files)
{
	ini_free(&files->inis[KEYS]);
	ini_free(&files->inis[CONFIG]);
}

static const char *find(const struct files *files, const char *profile, const char *key)
{
	return ini_find(&files->inis[KEYS], profile, key)
		       ?: ini_find(&files->inis[CONFIG], profile, key);
}

/* Other SDKs than botocore take a comment after a value, and these values hold no blank. */
static char *without_comment(const char *value)
{
	size_t size = value ? strcspn(value, " \t") : 0;
	const char *rest = value ? value + size + strspn(value + size, " \t") : "";

	return value && (*rest == '#' || *rest == ';') ? xstrndup(value, size)
						       : xstrdup(value ?: "");
}

static bool take_key(const struct ini *ini, const char *name, Profile *out)
{
	const char *id = ini_find(ini, name, "aws_access_key_id");

	if (!id)
		return false;
	out->key_id = without_comment(id);
	out->secret = without_comment(ini_find(ini, name, "aws_secret_access_key"));
	out->token = without_comment(ini_find(ini, name, "aws_security_token")
					     ?: ini_find(ini, name, "aws_session_token"));
	return true;
}

/* A URL can hold a password, and a key's line that is indented too far continues the one before. */
static bool may_hold_secret(const char *value)
{
	return strchr(value, '@') || strcasestr(value, "\naws_") ||
	       strcasestr(value, "\ncredential_process");
}

static void take_settings(const struct files *files, Profile *out)
{
	const char *name = files->credential->from_profile;
	struct buffer settings = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(harmless_settings); i++) {
		const char *found = find(files, name, harmless_settings[i]);
		_cleanup_(freep) char *value = without_comment(found);

		if (!*value || may_hold_secret(value) || strlen(value) > MAX_SETTING_SIZE)
			continue;
		buffer_printf(&settings, "%s =%s", harmless_settings[i], *value == '\n' ? "" : " ");
		for (const char *at = value; *at; at++)
			buffer_printf(&settings, *at == '\n' ? "%c  " : "%c", *at);
		buffer_printf(&settings, "\n");
		if (!strcmp(harmless_settings[i], "region") && !strchr(value, '\n'))
			out->region = take_ptr(&value);
	}
	out->settings = settings.bytes ?: xstrdup("");
}

/* A relative name would start at PROFILE_FOLDER. */
static bool split_command(const struct files *files, const char *line, struct strings *words)
{
	char *program;

	if (!words_split(line, words) || !words->count)
		return false;
	for (size_t i = 0; i < words->count; i++) {
		char *word = words->list[i];

		if (!starts_with(word, "~/"))
			continue;
		words->list[i] = xasprintf("%s%s", files->credential->folder, word + 1);
		free(word);
	}
	program = command_find_program("", words->list[0]);
	free(words->list[0]);
	words->list[0] = program;
	return true;
}

static int take_process(const struct files *files, const char *line, Profile *out)
{
	struct strings words = { 0 };
	bool is_split = split_command(files, line, &words);

	out->command = words.list;
	out->n_command = words.count;
	if (!is_split)
		return fail(-EINVAL, "its credential_process is empty, or leaves a quote open");
	if (access(words.list[0], X_OK) < 0)
		return fail(-ENOENT,
			    "its credential_process names no program that you can run; unless "
			    "that is in " COMMAND_PATH ", write its whole path");
	return 0;
}

static int take_export(const struct files *files, const char *reason, Profile *out)
{
	const char *name = files->credential->from_profile;
	const char *const words[] = { "configure", "export-credentials", "--format",
				      "process",   "--profile",		 name };

	array_push(out->command, out->n_command, command_find_program("", "aws"));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		array_push(out->command, out->n_command, xstrdup(words[i]));
	out->is_exported = true;
	if (access(out->command[0], X_OK) < 0)
		return fail(-ENOENT,
			    "it has %s, which takes `aws configure export-credentials`, and there "
			    "is no aws in " COMMAND_PATH "; install version 2 of the AWS CLI there",
			    reason);
	for (enum file file = 0; file < FILE_COUNT; file++)
		if (files->inis[file].has_bom)
			return fail(-EINVAL,
				    "it has %s, which takes the AWS CLI, and that cannot read %s, "
				    "as it begins with a BOM; save it as UTF-8 without one",
				    reason, path_of(files, file));
	return 0;
}

static int take_source(const struct files *files, Profile *out)
{
	static const char *const before_keys[] = { "role_arn", "web_identity_token_file",
						   "sso_role_name", "sso_account_id" };
	const char *name = files->credential->from_profile;
	const char *process = find(files, name, "credential_process");

	if (!find(files, name, ""))
		return fail(-ENOENT, "there is no [%s] in %s, and no [profile %s] in %s", name,
			    path_of(files, KEYS), name, path_of(files, CONFIG));
	for (size_t i = 0; i < ARRAY_SIZE(before_keys); i++)
		if (find(files, name, before_keys[i]))
			return take_export(files, before_keys[i], out);
	if (take_key(&files->inis[KEYS], name, out))
		return 0;
	if (find(files, name, "login_session"))
		return take_export(files, "login_session", out);
	if (process)
		return take_process(files, process, out);
	if (take_key(&files->inis[CONFIG], name, out))
		return 0;
	return fail(-ENOENT, "it has no key, role, SSO account or credential_process; give it one "
			     "with `aws configure`");
}

static int check_writers(const struct files *files, uid_t user)
{
	for (enum file file = 0; file < FILE_COUNT; file++) {
		const struct stat *status = &files->status[file];

		if ((status->st_uid && status->st_uid != user) || status->st_mode & S_IWOTH)
			return fail(-EPERM,
				    "it runs a command as the user %u, but another user can write "
				    "%s; change the file's owner or mode",
				    user, path_of(files, file));
	}
	return 0;
}

/* NULL at the chain's end. A role may take its own profile's key. */
static const char *source_of(const struct files *files, const char *name)
{
	const char *next = find(files, name, "source_profile");

	return next && strcmp(next, name) != 0 ? next : NULL;
}

/* The guard follows a chain only so far. */
static int check_chain(const struct files *files)
{
	const char *name = files->credential->from_profile;

	for (size_t i = 0; name && i < MAX_ROLE_CHAIN; i++)
		name = source_of(files, name);
	return name ? fail(-ELOOP,
			   "its source_profile leads in a circle, or through more than %d profiles",
			   MAX_ROLE_CHAIN)
		    : 0;
}

int aws_profile_read(const Credential *credential, uid_t user, Profile **out)
{
	_cleanup_(files_free) struct files files = { .credential = credential };
	_cleanup_(message_freep) Profile *profile = xcalloc(1, sizeof(*profile));
	int err;

	reins__internal__profile__init(profile);
	err = files_read(&files) ?: take_source(&files, profile);
	if (!err && profile->n_command)
		err = check_writers(&files, user) ?: check_chain(&files);
	if (err < 0)
		return err;
	take_settings(&files, profile);
	*out = take_ptr(&profile);
	return 0;
}

static void name_command(const struct files *files, const char *line, struct strings *named)
{
	_cleanup_(strings_free) struct strings words = { 0 };

	if (!line || !split_command(files, line, &words))
		return;
	strings_take(named, xstrdup(words.list[0]));
	/* A word that is no path may be a secret, and anyone who may ask `reins why` sees these. */
	for (size_t i = 1; i < words.count; i++) {
		const char *equals = *words.list[i] == '-' ? strchr(words.list[i], '=') : NULL;
		const char *path = equals ? equals + 1 : words.list[i];
		struct stat status;

		if (*path == '/' && (stat(path, &status) < 0 || S_ISREG(status.st_mode)))
			strings_take(named, xstrdup(path));
	}
}

static void name_token(Credential *credential, const char *path)
{
	if (path && *path)
		array_push(credential->token_files, credential->n_token_files,
			   xasprintf("%s%s", *path == '/' ? "" : PROFILE_FOLDER, path));
}

void aws_profile_name_files(Credential *credential, struct strings *named)
{
	_cleanup_(files_free) struct files files = { .credential = credential };
	_cleanup_(message_freep) Profile *profile = xcalloc(1, sizeof(*profile));
	const char *name = credential->from_profile;

	reins__internal__profile__init(profile);
	/* No run starts with files that cannot be read. */
	if (files_read(&files) < 0)
		return;
	if (take_source(&files, profile) == 0 && profile->is_exported)
		strings_take(named, xstrdup(profile->command[0]));
	for (size_t i = 0; name && i < MAX_ROLE_CHAIN; i++) {
		name_command(&files, find(&files, name, "credential_process"), named);
		name_token(credential, find(&files, name, "web_identity_token_file"));
		name = source_of(&files, name);
	}
}
