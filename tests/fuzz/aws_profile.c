/*
 * The input is AWS' credentials file and, after a form feed, its config. The profile is the same
 * with a BOM and CRLF, and no cause quotes the files. The settings that an agent gets are one
 * section with no line of a key, and a command's words come back the same from quotes.
 */
#include "policy/aws_profile.h"
#include "base/message.h"
#include "policy/aws_ini.h"
#include "support/fuzz_root.h"
#include "support/fuzz_text.h"

#define SECRET "wJalrXUt"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	root_setup();
	kit_write("keys", "");
	kit_write("config", "");
	kit_program("usr/bin/aws", "");
	kit_program("home/helper", "");
	return 0;
}

static Profile *read_profile(struct text keys, struct text config, Credential *credential)
{
	Profile *profile = NULL;

	root_write(credential->keys_file, keys);
	root_write(credential->config_file, config);
	failure_set("%s", "");
	if (aws_profile_read(credential, getuid(), &profile) < 0)
		require(*failure() && !strstr(failure(), SECRET));
	return profile;
}

static void check_settings(const char *settings)
{
	_cleanup_(freep) char *file = xasprintf("[default]\n%s", settings);
	_cleanup_(ini_free) struct ini ini = { 0 };

	require(ini_parse("config", text_of(file), &ini) == 0);
	for (size_t i = 1; i < ini.count; i++)
		require(*ini.entries[i].key && !strcmp(ini.entries[i].section, "default"));
	for (const char *line = file; (line = strchr(line, '\n'));) {
		line += strspn(line, "\n ");
		require(!starts_with(line, "aws_") && !starts_with(line, "credential_process"));
	}
}

static void check_command(const Profile *profile, const struct strings *named)
{
	_cleanup_(strings_free) struct strings words = { 0 };
	_cleanup_(buffer_free) struct buffer line = { 0 };

	/* The guard must know of what will run. */
	require(strings_contain(named->list, named->count, profile->command[0]));
	for (size_t i = 0; i < profile->n_command; i++) {
		buffer_printf(&line, " \"");
		for (const char *at = profile->command[i]; *at; at++)
			buffer_printf(&line, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
		buffer_printf(&line, "\"");
	}
	require(words_split(line.bytes, &words) && words.count == profile->n_command);
	for (size_t i = 0; i < words.count; i++)
		require(!strcmp(words.list[i], profile->command[i]));
}

static void check_profile(const Profile *profile, Credential *credential)
{
	_cleanup_(strings_free) struct strings named = { 0 };

	check_settings(profile->settings);
	if (!profile->n_command)
		return;
	aws_profile_name_files(credential, &named);
	strings_free(&(struct strings){ credential->token_files, credential->n_token_files });
	check_command(profile, &named);
}

static void require_same(const Profile *one, const Profile *other)
{
	_cleanup_(buffer_free) struct buffer first = { 0 }, second = { 0 };

	require(!one == !other);
	if (!one)
		return;
	message_append(&first, one);
	message_append(&second, other);
	require(text_equal(buffer_text(&first), buffer_text(&second)));
}

static void try(struct text config)
{
	_cleanup_(buffer_free) struct buffer other_keys = { 0 }, other_config = { 0 };
	_cleanup_(message_freep) Profile *profile = NULL, *other = NULL;
	Credential credential = REINS__INTERNAL__CREDENTIAL__INIT;
	struct text keys = { 0 };

	credential.from_profile = "dev";
	credential.folder = "/home";
	credential.keys_file = "/keys";
	credential.config_file = "/config";
	(void)text_next_part(&config, '\f', &keys);
	profile = read_profile(keys, config, &credential);
	if (profile)
		check_profile(profile, &credential);
	/* The AWS CLI cannot read a BOM, so there it is refused. */
	if ((profile && profile->is_exported) || !save_as_on_windows(keys, &other_keys) ||
	    !save_as_on_windows(config, &other_config))
		return;
	other = read_profile(buffer_text(&other_keys), buffer_text(&other_config), &credential);
	require_same(profile, other);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return root_try(try, bytes, size);
}
