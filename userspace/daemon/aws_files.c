#include "daemon/aws_files.h"

#include "base/file.h"
#include "daemon/sources.h"

#define KEYS \
	"aws_access_key_id = " AWS_PLACEHOLDER_ID \
	"\naws_secret_access_key = " AWS_PLACEHOLDER_SECRET "\n"

/* The run's profiles, with the default first. That is the last, as a run's own beats the host's. */
struct profiles {
	const char *names[MAX_CREDENTIALS + 1];
	const Reading *readings[MAX_CREDENTIALS + 1]; /* NULL until it has been read */
	size_t count;
};

static struct profiles find_profiles(const struct run *run, const Vault *vault)
{
	struct profiles found = { .names = { "default" } };
	struct reader reader = { .run = run, .vault = vault };
	const Credential *credential;

	for (size_t i = 0; i < MAX_CREDENTIALS && (credential = credential_at(&reader, i)); i++) {
		size_t place = 0;

		if (!*credential->from_profile)
			continue;
		found.count = found.count ?: 1;
		while (place < found.count &&
		       strcmp(found.names[place], credential->from_profile) != 0)
			place++;
		found.count += place == found.count;
		found.names[place] = credential->from_profile;
		found.readings[0] = found.readings[place] =
			vault ? source_latest(&reader, credential) : NULL;
	}
	return found;
}

int aws_files_write(const struct run *run, const Vault *vault, const char *folder)
{
	struct profiles profiles = find_profiles(run, vault);
	struct buffer keys = { 0 }, config = { 0 };

	if (!has_credential(run, CREDENTIAL_AWS))
		return 0;
	for (size_t i = 0; i < (profiles.count ?: 1); i++) {
		const char *name = profiles.names[i], *quote = strchr(name, ' ') ? "\"" : "";

		buffer_printf(&keys, "[%s]\n" KEYS, name);
		buffer_printf(&config, "[%s%s%s%s]\n%s", i ? "profile " : "", quote, name, quote,
			      profiles.readings[i] ? profiles.readings[i]->settings : "");
	}
	return file_replace(xasprintf("%s/aws-credentials", folder), buffer_text(&keys), 0644)
		       ?: file_replace(xasprintf("%s/aws-config", folder), buffer_text(&config),
				       0644);
}

void aws_files_list(const struct run *run, const char *folder, struct strings *variables)
{
	if (has_credential(run, CREDENTIAL_AWS))
		strings_take(variables,
			     xasprintf("AWS_SHARED_CREDENTIALS_FILE=%s/aws-credentials", folder));
	/* With no profile, the guard does not hide the owner's. */
	if (find_profiles(run, NULL).count)
		strings_take(variables, xasprintf("AWS_CONFIG_FILE=%s/aws-config", folder));
}

char *aws_files_region(const struct run *run, const Vault *vault)
{
	const Reading *reading = find_profiles(run, vault).readings[0];

	return reading ? reading->region : "";
}
