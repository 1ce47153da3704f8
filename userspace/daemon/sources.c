#include "daemon/sources.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/string_list.h"
#include "journal/mask.h"
#include "policy/aws_profile.h"

enum {
	FILE_SECONDS = 10,
	COMMAND_SECONDS = 30,
	TURN_SECONDS = 45,
	MAX_FILE_SIZE = 3 * MAX_SECRET_SIZE,
	MAX_READINGS = 2 * MAX_CREDENTIALS, /* a policy's, and its successor's */
};

uid_t rights_of(const struct run *run, uid_t author)
{
	return run->state->unprivileged ? run->info->owner : author;
}

const Credential *credential_at(struct reader *reader, size_t number)
{
	const LivePolicy *policy = reader->run->policy->live;

	reader->author = (struct principal){ policy->author, policy->author_groups,
					     policy->n_author_groups };
	for (size_t i = 0; i < policy->n_layers; number -= policy->layers[i++]->n_credentials) {
		reader->is_host = policy->layers[i]->kind == LAYER_HOST;
		if (number < policy->layers[i]->n_credentials)
			return policy->layers[i]->credentials[number];
	}
	return NULL;
}

bool has_credential(const struct run *run, Reins__Internal__Credential__Type type)
{
	struct reader reader = { .run = run };
	const Credential *credential;

	for (size_t i = 0; (credential = credential_at(&reader, i)); i++)
		if (credential->type == type)
			return true;
	return false;
}

/* Under sudo, a file is root's to read, but a command such as `gh auth token` is the user's. */
static struct principal principal_for(const struct reader *reader, const Credential *credential)
{
	struct principal who = reader->author;

	if (reader->is_host)
		return (struct principal){ 0 };
	who.uid = credential_may_run(credential) ? reader->run->info->owner
						 : rights_of(reader->run, who.uid);
	return who;
}

/* A user who reloads a run that root began gets nothing of root's. The list is not a copy. */
static struct strings environment_for(const struct reader *reader)
{
	uid_t rights = rights_of(reader->run, reader->author.uid);

	if (reader->is_host)
		return (struct strings){ environ, variables_count(environ) };
	if (rights && rights != reader->vault->supplier)
		return (struct strings){ 0 };
	return (struct strings){ reader->vault->environment, reader->vault->n_environment };
}

static bool is_under_sudo(const struct reader *reader)
{
	return !reader->is_host && !reader->vault->supplier && reader->run->info->owner &&
	       !reader->run->state->unprivileged;
}

static const char *find_variable(const struct reader *reader, const char *name)
{
	struct strings environment = environment_for(reader);

	return variables_find(environment.list, environment.count, text_of(name));
}

static int read_key_variables(const struct reader *reader, const struct strings *names,
			      Reading *out)
{
	const char *old_token = find_variable(reader, names->list[SOURCE_OLD_TOKEN]);
	struct aws_key_parts parts = {
		find_variable(reader, names->list[SOURCE_VALUE]),
		find_variable(reader, names->list[SOURCE_SECRET]),
		old_token && *old_token ? old_token
					: find_variable(reader, names->list[SOURCE_TOKEN]),
		find_variable(reader, names->list[SOURCE_EXPIRY]),
	};

	if (!parts.secret || !*parts.secret)
		return fail(-ENOENT, "%s is not set beside it%s", names->list[SOURCE_SECRET],
			    is_under_sudo(reader) ? "; add that to sudo's --preserve-env" : "");
	return reading_take_key(parts, out);
}

static int read_variable(const struct reader *reader, const Credential *credential, Reading *out)
{
	const char *value = find_variable(reader, credential->from_env);
	struct strings names = source_variables(credential);
	struct buffer text = { 0 }, all = { 0 };

	if (value && credential->type == CREDENTIAL_AWS)
		return read_key_variables(reader, &names, out);
	if (value) {
		buffer_printf(&text, "%s", value);
		return reading_take(credential, &text, out);
	}
	for (size_t i = 0; i < names.count && i <= SOURCE_TOKEN; i++)
		buffer_printf(&all, "%s%s", i ? "," : "", names.list[i]);
	if (reader->is_host)
		return fail(-ENOENT, "it is not set for reinsd; set it there, or use a file");
	if (reader->answers_root && reader->run->state->unprivileged)
		return fail(
			-ENOENT,
			"a user's run gets nothing of root's environment; reload it as that user");
	if (is_under_sudo(reader))
		return fail(-ENOENT,
			    "it is not set, and sudo drops most variables; use "
			    "sudo --preserve-env=%s reins ...",
			    all.bytes);
	return fail(-ENOENT, "it is not set; export it before you run reins");
}

static int print_file(const void *path)
{
	struct buffer content = { 0 };
	int err = file_read_regular(path, MAX_FILE_SIZE, &content, NULL);

	if (err == -EFBIG)
		return fail(err, "it is too large; a secret has up to %d bytes", MAX_SECRET_SIZE);
	if (err == -EINVAL)
		return fail(err, "%s; for a program's output, use {command: [...]}", failure());
	return err < 0 ? err : write_all(STDOUT_FILENO, content.bytes, content.size);
}

static int print_profile(const void *credential)
{
	struct buffer packed = { 0 };
	Profile *profile;
	int err = aws_profile_read(credential, getuid(), &profile);

	if (err < 0)
		return err;
	message_append(&packed, profile);
	return write_all(STDOUT_FILENO, packed.bytes, packed.size);
}

/* What sudo set for root gives way to the user's own, and their session holds their keyring. */
static struct strings environment_of_command(const struct reader *reader)
{
	static char *const personal[] = { "HOME", "USER", "LOGNAME", "MAIL", "XDG_RUNTIME_DIR" };
	struct strings all = environment_for(reader), kept = { 0 };
	char *session = xasprintf("XDG_RUNTIME_DIR=/run/user/%u", reader->run->info->owner);

	if (!is_under_sudo(reader))
		return all;
	for (size_t i = 0; i < all.count; i++)
		if (!variables_find(personal, ARRAY_SIZE(personal), variable_name(all.list[i])))
			strings_take(&kept, all.list[i]);
	if (access(variable_value(session), F_OK) == 0)
		strings_take(&kept, session);
	return kept;
}

static bool quotes(const char *remark, const char *secret)
{
	return secret && *secret && strstr(remark, secret);
}

/* A password may be short, and a word of JSON is within quotes. */
static bool quotes_a_secret(const char *remark, const struct reader *reader,
			    const Credential *failed, char *output)
{
	size_t least = failed->type == CREDENTIAL_POSTGRES ? 1 : MIN_SECRET_SIZE;
	const char *between = failed->type == CREDENTIAL_AWS ? " \t\r\n\"" : " \t\r\n";
	struct reader other = *reader;
	const Credential *credential;

	for (char *word; (word = strsep(&output, between));)
		if (strlen(word) >= least && quotes(remark, word))
			return true;
	for (size_t i = 0; i < reader->vault->n_readings; i++)
		if (quotes(remark, reader->vault->readings[i]->value) ||
		    quotes(remark, reader->vault->readings[i]->token))
			return true;
	for (size_t i = 0; (credential = credential_at(&other, i)); i++) {
		struct strings names = source_variables(credential);

		for (size_t k = 0; k < names.count; k++)
			if (quotes(remark, find_variable(reader, names.list[k])))
				return true;
	}
	return false;
}

static int check_command(const struct reader *reader, const Credential *credential,
			 struct errand *errand)
{
	const char *remark = errand_last_words(errand);
	struct buffer masked = { 0 };

	if (!errand->status)
		return 0;
	if (quotes_a_secret(remark, reader, credential, errand->output.bytes))
		remark = "(its message is left out, as it may hold a secret)";
	(void)mask_body(text_of(remark), &masked);
	return errand_check(errand, masked.bytes ?: "");
}

/* `errand` has its command, folder and variables. */
static int fetch_by_command(const struct reader *reader, const Credential *credential,
			    struct errand *errand, Reading *out)
{
	int err;

	errand->user = principal_for(reader, credential);
	errand->seconds = COMMAND_SECONDS;
	err = errand_run(errand) ?: check_command(reader, credential, errand);
	out->time = clock_ns(CLOCK_BOOTTIME);
	return err < 0 ? err : reading_take(credential, &errand->output, out);
}

/* Runs `print` with the rights of the credential's reader. */
static int fetch_printed(const struct reader *reader, const Credential *credential,
			 int (*print)(const void *data), const void *data, struct buffer *out)
{
	struct errand errand = { .user = principal_for(reader, credential),
				 .seconds = FILE_SECONDS,
				 .work = print,
				 .data = data };
	int err = errand_run(&errand) ?: errand_check(&errand, errand_last_words(&errand));

	*out = errand.output;
	return err;
}

/* The command must see the files that the guard protects, whatever the caller's variables say. */
static int fetch_by_process(const struct reader *reader, const Credential *credential,
			    const Profile *profile, Reading *out)
{
	struct strings inherited = environment_of_command(reader), all = { 0 };
	struct errand errand = { .command = profile->command,
				 .word_count = profile->n_command,
				 .folder = PROFILE_FOLDER };
	int err;

	for (size_t i = 0; i < inherited.count; i++)
		strings_take(&all, inherited.list[i]);
	strings_take(&all, xasprintf("HOME=%s", credential->folder));
	strings_take(&all, xasprintf("AWS_SHARED_CREDENTIALS_FILE=%s",
				     *credential->keys_file ? credential->keys_file : "/dev/null"));
	strings_take(&all,
		     xasprintf("AWS_CONFIG_FILE=%s",
			       *credential->config_file ? credential->config_file : "/dev/null"));
	errand.variables = all.list;
	errand.variable_count = all.count;
	err = fetch_by_command(reader, credential, &errand, out);
	if (!err)
		return 0;
	if (!profile->is_exported)
		return fail(err, "its credential_process: %s", failure());
	return fail(err, "`%s configure export-credentials`%s: %s", profile->command[0],
		    strstr(errand.errors.bytes ?: "", "nvalid choice")
			    ? ", which needs version 2.9 of the AWS CLI"
			    : "",
		    failure());
}

static int fetch_profile(const struct reader *reader, const Credential *credential, Reading *out)
{
	struct buffer packed;
	Profile *profile;
	int err = fetch_printed(reader, credential, print_profile, credential, &packed);

	if (err < 0)
		return err;
	profile = message_parse(&reins__internal__profile__descriptor, buffer_text(&packed));
	if (!profile)
		return fail(-EBADMSG, "the process that read it failed; try again");
	out->region = profile->region;
	out->settings = profile->settings;
	if (profile->n_command)
		return fetch_by_process(reader, credential, profile, out);
	return reading_take_key(
		(struct aws_key_parts){ profile->key_id, profile->secret, profile->token, NULL },
		out);
}

static int fetch(const struct reader *reader, const Credential *credential, Reading *out)
{
	struct strings environment = environment_of_command(reader);
	struct errand errand = { .command = credential->from_command,
				 .word_count = credential->n_from_command,
				 .folder = credential->folder,
				 .variables = environment.list,
				 .variable_count = environment.count };
	struct buffer content;

	out->time = clock_ns(CLOCK_BOOTTIME);
	if (credential->n_from_command)
		return fetch_by_command(reader, credential, &errand, out);
	if (*credential->from_profile)
		return fetch_profile(reader, credential, out);
	return fetch_printed(reader, credential, print_file, credential->from_file, &content)
		       ?: reading_take(credential, &content, out);
}

static ProtobufCBinaryData source_of(const struct reader *reader, const Credential *credential)
{
	return reading_source(credential, principal_for(reader, credential).uid, reader->is_host);
}

const Reading *source_latest(const struct reader *reader, const Credential *credential)
{
	return reading_find(reader->vault, source_of(reader, credential));
}

static bool find_fresh(const Vault *vault, const Credential *credential, uint64_t since,
		       Reading *wanted)
{
	const Reading *kept = reading_find(vault, wanted->source);

	if (!kept || kept->time < since ||
	    clock_ns(CLOCK_BOOTTIME) >= reading_stale_at(credential, kept))
		return false;
	*wanted = *kept;
	return true;
}

static int keep(Vault *vault, const void *reading)
{
	Reading **kept = NULL;
	const Reading *earlier = reading_find(vault, ((const Reading *)reading)->source);
	size_t count = 0;

	for (size_t i = vault->n_readings >= MAX_READINGS; i < vault->n_readings; i++)
		if (vault->readings[i] != earlier)
			array_push(kept, count, vault->readings[i]);
	array_push(kept, count, (Reading *)reading);
	vault->readings = kept;
	vault->n_readings = count;
	return 0;
}

/* A refresh token may be good only once, so a user's runs take turns at one source. */
static int read_in_turn(const struct reader *reader, const Credential *credential, uint64_t since,
			Reading *out)
{
	uid_t user = principal_for(reader, credential).uid;
	uint32_t run = reader->run->info->id, number;
	_cleanup_(closep) int turn = -1;
	Vault *vault;
	int err;

	out->source = source_of(reader, credential);
	if (find_fresh(reader->vault, credential, since, out))
		return 0;
	memcpy(&number, out->source.data, sizeof(number));
	turn = vault_take_turn(user, number, TURN_SECONDS);
	if (turn == -EINTR)
		return fail(-EBUSY, "other runs kept it busy for %d seconds", TURN_SECONDS);
	err = turn < 0 ? turn : vault_read(run, &vault);
	if (err < 0 || find_fresh(vault, credential, since, out))
		return err;
	err = fetch(reader, credential, out);
	return err < 0 ? err : vault_change(run, keep, out, NULL);
}

static int explain(int err, const struct reader *reader, const Credential *credential)
{
	const char *kind = credential->n_from_command  ? "command"
			   : *credential->from_file    ? "file"
			   : *credential->from_profile ? "profile"
						       : "variable";
	const char *name = credential->n_from_command  ? credential->from_command[0]
			   : *credential->from_file    ? credential->from_file
			   : *credential->from_profile ? credential->from_profile
						       : credential->from_env;

	failure_set("%.400s: cannot get %.128s from the %s %.400s: %s", credential->source,
		    credential->env, kind, name, failure());
	if (!reader->is_host || reader->answers_root)
		return err;
	say("the run %08x: %s", reader->run->info->id, failure());
	return fail(-EIO,
		    "cannot get %.128s, a credential of the host's policy; root can see why in "
		    "the daemon's log",
		    credential->env);
}

int source_read(const struct reader *reader, const Credential *credential, uint64_t since,
		Reading *out)
{
	const LiveState *state = reader->run->state;
	int err;

	reins__internal__vault__reading__init(out);
	out->time = clock_ns(CLOCK_BOOTTIME);
	if (*credential->from_env)
		err = read_variable(reader, credential, out);
	else if (!reader->is_host && rights_of(reader->run, reader->author.uid) &&
		 (!state->view || view_is_foreign(state->view)))
		err = fail(-EPERM, "it would be read outside this container; without root, use "
				   "{env: NAME}");
	else
		err = read_in_turn(reader, credential, since, out);
	return err < 0 ? explain(err, reader, credential) : 0;
}
