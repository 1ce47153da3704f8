#include "daemon/sources.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/string_list.h"
#include "journal/mask.h"

enum {
	FILE_SECONDS = 10,
	COMMAND_SECONDS = 30,
	TURN_SECONDS = 45,
	MAX_FILE_SIZE = 2 * MAX_SECRET_SIZE,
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

/* Under sudo, a file is root's to read, but a command such as `gh auth token` is the user's. */
static struct principal principal_for(const struct reader *reader, const Credential *credential)
{
	struct principal who = reader->author;

	if (reader->is_host)
		return (struct principal){ 0 };
	who.uid = credential->n_from_command ? reader->run->info->owner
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

static int take_value(struct buffer *text, char **out)
{
	bool has_nul = strlen(text->bytes) != text->size;
	char *value = trim(text->bytes + (starts_with(text->bytes, BOM) ? strlen(BOM) : 0));
	size_t size = strlen(value);

	if (has_nul)
		return fail(-EINVAL, "its value has a NUL byte; is it binary, or UTF-16?");
	if (!size)
		return fail(-EINVAL, "its value is empty");
	for (const unsigned char *at = (const unsigned char *)value; *at; at++)
		if (*at < ' ' || *at == 0x7f)
			return fail(-EINVAL, "its value has %s; give the secret alone",
				    *at == '\n' || *at == '\r' ? "more than one line"
							       : "a control character");
	if (size < MIN_SECRET_SIZE || size > MAX_SECRET_SIZE)
		return fail(-EINVAL, "its value is too %s; a secret has %d to %d bytes",
			    size < MIN_SECRET_SIZE ? "short" : "long", MIN_SECRET_SIZE,
			    MAX_SECRET_SIZE);
	if (starts_with(value, PLACEHOLDER_PREFIX))
		return fail(-EINVAL, "its value is a placeholder; give reins the real one");
	*out = value;
	return 0;
}

static int read_variable(const struct reader *reader, const char *name, char **out)
{
	struct strings environment = environment_for(reader);
	const char *value = variables_find(environment.list, environment.count, text_of(name));
	struct buffer text = { 0 };

	if (value) {
		buffer_printf(&text, "%s", value);
		return take_value(&text, out);
	}
	if (reader->is_host)
		return fail(-ENOENT, "it is not set for reinsd; set it there, or use a file");
	if (reader->answers_root && reader->run->state->unprivileged)
		return fail(
			-ENOENT,
			"a user's run gets nothing of root's environment; reload it as that user");
	if (is_under_sudo(reader))
		return fail(-ENOENT,
			    "it is not set, and sudo drops most variables; use "
			    "sudo --preserve-env=%.128s reins ...",
			    name);
	return fail(-ENOENT, "it is not set; export it before you run reins");
}

/* This process is a copy of the daemon, of which /proc/self would tell. */
static int print_file(const void *path)
{
	struct open_how how = { .flags = O_PATH, .resolve = RESOLVE_NO_MAGICLINKS };
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
	struct buffer content = { 0 };
	struct statfs system;
	struct stat file;
	int err;

	if (fd < 0 || fstat(fd, &file) < 0 || fstatfs(fd, &system) < 0)
		return fail(-errno, "%s", strerror(errno));
	if (!S_ISREG(file.st_mode) || system.f_type == PROC_SUPER_MAGIC)
		return fail(-EINVAL, "it is not a regular file; for a program's output, use "
				     "{command: [...]}");
	err = file_read(xasprintf("/proc/self/fd/%d", fd), MAX_FILE_SIZE, &content);
	if (err == -EFBIG)
		return fail(err, "it is too large; a secret has up to %d bytes", MAX_SECRET_SIZE);
	if (!err)
		err = write_all(STDOUT_FILENO, content.bytes, content.size);
	return err < 0 ? fail(err, "%s", strerror(-err)) : 0;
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
	return strlen(secret) >= MIN_SECRET_SIZE && strstr(remark, secret);
}

static bool quotes_a_secret(const char *remark, const struct reader *reader, char *output)
{
	struct strings environment = environment_for(reader);
	struct reader other = *reader;
	const Credential *credential;

	for (char *word; (word = strsep(&output, " \t\r\n"));)
		if (quotes(remark, word))
			return true;
	for (size_t i = 0; i < reader->vault->n_readings; i++)
		if (quotes(remark, reader->vault->readings[i]->value))
			return true;
	for (size_t i = 0; (credential = credential_at(&other, i)); i++)
		if (quotes(remark, variables_find(environment.list, environment.count,
						  text_of(credential->from_env))
					   ?: ""))
			return true;
	return false;
}

static int check_command(const struct reader *reader, struct errand *errand)
{
	const char *remark = errand_last_words(errand);
	struct buffer masked = { 0 };

	if (!errand->status)
		return 0;
	if (quotes_a_secret(remark, reader, errand->output.bytes))
		remark = "(its message is left out, as it may hold a secret)";
	(void)mask_body(text_of(remark), &masked);
	return errand_check(errand, masked.bytes ?: "");
}

static int fetch(const struct reader *reader, const Credential *credential, char **out)
{
	struct strings environment = environment_of_command(reader);
	bool is_command = credential->n_from_command;
	struct errand errand = {
		.user = principal_for(reader, credential),
		.seconds = is_command ? COMMAND_SECONDS : FILE_SECONDS,
		.command = credential->from_command,
		.word_count = credential->n_from_command,
		.folder = credential->folder,
		.variables = environment.list,
		.variable_count = environment.count,
		.work = is_command ? NULL : print_file,
		.data = credential->from_file,
	};
	int err = errand_run(&errand);

	if (!err)
		err = is_command ? check_command(reader, &errand)
				 : errand_check(&errand, errand_last_words(&errand));
	return err < 0 ? err : take_value(&errand.output, out);
}

static ProtobufCBinaryData digest_source(const Credential *credential, uid_t user, bool is_host)
{
	uint8_t *digest = xcalloc(1, SHA256_DIGEST_LENGTH);
	struct buffer text = { 0 };

	buffer_printf(&text, "%u %d %s%c%s%c", user, is_host, credential->from_file, 0,
		      credential->folder, 0);
	for (size_t i = 0; i < credential->n_from_command; i++)
		buffer_printf(&text, "%s%c", credential->from_command[i], 0);
	SHA256((const uint8_t *)text.bytes, text.size, digest);
	return (ProtobufCBinaryData){ SHA256_DIGEST_LENGTH, digest };
}

static bool have_one_source(const Reading *one, const Reading *other)
{
	return text_equal(text_of_bytes(one->source), text_of_bytes(other->source));
}

static bool find_fresh(const Vault *vault, const Credential *credential, uint64_t since,
		       Reading *wanted)
{
	for (size_t i = 0; i < vault->n_readings; i++) {
		const Reading *kept = vault->readings[i];

		if (have_one_source(kept, wanted) && kept->time >= since &&
		    clock_ns(CLOCK_BOOTTIME) - kept->time < credential->refresh * NS_PER_SECOND) {
			*wanted = *kept;
			return true;
		}
	}
	return false;
}

static int keep(Vault *vault, const void *reading)
{
	Reading **kept = NULL;
	size_t count = 0;

	for (size_t i = vault->n_readings >= MAX_READINGS; i < vault->n_readings; i++)
		if (!have_one_source(vault->readings[i], reading))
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

	out->source = digest_source(credential, user, reader->is_host);
	if (find_fresh(reader->vault, credential, since, out))
		return 0;
	memcpy(&number, out->source.data, sizeof(number));
	turn = vault_take_turn(user, number, TURN_SECONDS);
	if (turn == -EINTR)
		return fail(-EBUSY, "other runs kept it busy for %d seconds", TURN_SECONDS);
	err = turn < 0 ? turn : vault_read(run, &vault);
	if (err < 0 || find_fresh(vault, credential, since, out))
		return err;
	err = fetch(reader, credential, &out->value);
	out->time = clock_ns(CLOCK_BOOTTIME);
	return err < 0 ? err : vault_change(run, keep, out, NULL);
}

static int explain(int err, const struct reader *reader, const Credential *credential)
{
	const char *kind = credential->n_from_command ? "command"
			   : *credential->from_file   ? "file"
						      : "variable";
	const char *name = credential->n_from_command ? credential->from_command[0]
			   : *credential->from_file   ? credential->from_file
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
	if (credential->type == CREDENTIAL_AWS)
		err = fail(-EOPNOTSUPP, "this version of reins cannot read AWS keys");
	else if (!credential->n_from_command && !*credential->from_file)
		err = read_variable(reader, credential->from_env, &out->value);
	else if (!reader->is_host && rights_of(reader->run, reader->author.uid) &&
		 (!state->view || view_is_foreign(state->view)))
		err = fail(-EPERM, "it would be read outside this container; without root, use "
				   "{env: NAME}");
	else
		err = read_in_turn(reader, credential, since, out);
	return err < 0 ? explain(err, reader, credential) : 0;
}
