#include "policy/credential_reader.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "policy/aws_profile.h"
#include "policy/quantity.h"
#include "policy/taken.h"

enum key {
	KEY_TYPE,
	KEY_ENV,
	KEY_FROM,
	KEY_HOST,
	KEY_PORT,
	KEY_CA,
	KEY_REFRESH,
	KEY_SSLMODE,
	KEY_COUNT,
};

enum origin {
	FROM_ENV,
	FROM_FILE,
	FROM_COMMAND,
	FROM_PROFILE,
	FROM_COUNT,
};

static const char *const key_words[] = { "type", "env", "from",	   "host",
					 "port", "ca",	"refresh", "sslmode" };
static const struct vocabulary keys = { "key", key_words, KEY_COUNT, KEY_COUNT };
static const char *const from_words[] = { "env", "file", "command", "profile" };
static const struct vocabulary sources = { "source", from_words, FROM_COUNT, FROM_COUNT };
static const char *const type_words[] = { "http", "postgres", "aws" };
static const struct vocabulary types = { "type of credential", type_words, ARRAY_SIZE(type_words),
					 ARRAY_SIZE(type_words) };
/* In the order of their enum, after UNSET. */
static const char *const mode_words[] = { "disable", "require", "verify-ca", "verify-full" };
static const struct vocabulary modes = { "sslmode", mode_words, ARRAY_SIZE(mode_words),
					 ARRAY_SIZE(mode_words) };

/* A credential while it is read. */
struct draft {
	const struct command_reader *reader;
	Credential *credential;
};

/* Each takes one value. */
typedef int take_value(const struct draft *draft, const char *text);

static int take_one(const struct draft *draft, node_t *node, take_value *take)
{
	const char *text;
	int err = document_text(draft->reader->document, node, &text);

	if (err < 0)
		return err;
	err = take(draft, text);
	return err < 0 ? document_blame(draft->reader->document, node, err) : 0;
}

static int take_all(const struct draft *draft, node_t *node, take_value *take)
{
	const struct document *document = draft->reader->document;
	int err = document_count(node) ? 0 : document_fail(document, node, "the list is empty");

	for (size_t i = 0; !err && i < document_count(node); i++)
		err = take_one(draft, document_item(document, node, i), take);
	return err;
}

static int take_type(const struct draft *draft, const char *text)
{
	int type = vocabulary_find(&types, text);

	if (type >= 0)
		draft->credential->type = (Reins__Internal__Credential__Type)type;
	return type;
}

static int take_sslmode(const struct draft *draft, const char *text)
{
	int mode = vocabulary_find(&modes, text);

	if (draft->credential->type != CREDENTIAL_POSTGRES)
		return fail(-EINVAL, "'sslmode' is only for 'type: postgres'");
	if (mode >= 0)
		draft->credential->sslmode = (Reins__Internal__Credential__SslMode)(mode + 1);
	return mode;
}

static int take_env(const struct draft *draft, const char *text)
{
	if (draft->credential->type == CREDENTIAL_AWS)
		return fail(-EINVAL,
			    "an 'aws' credential has the usual AWS variables; leave 'env' out");
	draft->credential->env = xstrdup(text);
	return variable_validate(text);
}

/* Either half of an AWS key names the whole. */
static char *key_variable_beside(const char *name)
{
	const char *end = strstr(name, "SECRET_ACCESS_KEY");

	if (!end || strcmp(end, "SECRET_ACCESS_KEY") != 0)
		return xstrdup(name);
	return xasprintf("%.*sACCESS_KEY_ID", (int)(end - name), name);
}

static int take_from_env(const struct draft *draft, const char *text)
{
	Credential *credential = draft->credential;

	if (credential->type != CREDENTIAL_AWS) {
		credential->from_env = xstrdup(text);
		return variable_validate(text);
	}
	credential->from_env = key_variable_beside(text);
	return key_variable_validate(credential->from_env);
}

static int take_profile(const struct draft *draft, const char *text)
{
	Credential *credential = draft->credential;
	int err = credential->type == CREDENTIAL_AWS
			  ? profile_validate(text)
			  : fail(-EINVAL, "a profile is only for 'type: aws'");

	if (err < 0)
		return err;
	credential->from_profile = xstrdup(text);
	aws_profile_locate(credential, draft->reader->owner_home);
	aws_profile_name_files(credential, draft->reader->named);
	return 0;
}

static char *path_of(const struct command_reader *reader, const char *name)
{
	if (*name == '/')
		return xstrdup(name);
	if (starts_with(name, "~/"))
		return xasprintf("%s%s", reader->home, name + 1);
	return xasprintf("%.*s%s", (int)(basename(reader->file) - reader->file), reader->file,
			 starts_with(name, "./") ? name + 2 : name);
}

static int take_from_file(const struct draft *draft, const char *text)
{
	char *path = draft->credential->from_file = path_of(draft->reader, text);
	struct stat status;

	if (*text == '$')
		return fail(-EINVAL, "variables are not expanded; write '~' for the home folder");
	if (strlen(path) >= PATH_MAX)
		return fail(-ENAMETOOLONG, "a path has less than %d bytes", PATH_MAX);
	/* Those of /proc and /dev, as in /dev/stdin, lead elsewhere for each process. */
	if (path_beneath(path, "/proc") ||
	    (path_beneath(path, "/dev") && !path_beneath(path, "/dev/shm")) ||
	    (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
		return fail(-EINVAL,
			    "%.256s is not a regular file, which reins could read again and "
			    "keep from the run; name one, or a 'command'",
			    path);
	return 0;
}

static int take_host(const struct draft *draft, const char *text)
{
	Credential *credential = draft->credential;
	struct host_pattern host;
	int err = host_pattern_parse(text, &host);

	if (!err)
		array_push(credential->hosts, credential->n_hosts,
			   xstrdup(host.is_name ? host.name.text : text));
	return err;
}

static int take_port(const struct draft *draft, const char *text)
{
	u32 range;
	int err = port_range_parse(text, &range);

	if (!err)
		array_push(draft->credential->ports, draft->credential->n_ports, range);
	return err;
}

static bool certificates_parse(struct text content)
{
	BIO *in = xchecked(BIO_new_mem_buf(content.bytes, (int)content.size));
	STACK_OF(X509_INFO) *all = PEM_X509_INFO_read_bio(in, NULL, NULL, "");
	bool parses = sk_X509_INFO_num(all) > 0;

	sk_X509_INFO_pop_free(all, X509_INFO_free);
	BIO_free(in);
	ERR_clear_error();
	return parses;
}

static int take_ca(const struct draft *draft, const char *text)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	_cleanup_(freep) char *path = path_of(draft->reader, text);
	int err = file_read(path, MAX_CA_SIZE, &content);

	if (!err)
		err = ca_validate(buffer_text(&content));
	if (err < 0)
		return err;
	if (!certificates_parse(buffer_text(&content)))
		return fail(-EINVAL, "a certificate in %.256s is damaged; copy it again", path);
	draft->credential->ca.len = content.size;
	draft->credential->ca.data = (u8 *)take_ptr(&content.bytes);
	strings_take(draft->reader->named, take_ptr(&path));
	return 0;
}

static int read_command(const struct draft *draft, struct entry entry)
{
	static const struct command_role role = { "credential", "a credential", "[gh, auth, token]",
						  "no run will start" };
	struct command_line line = { 0 };
	int err = command_read(draft->reader, &role, entry.key, entry.value, &line);

	draft->credential->from_command = line.words.list;
	draft->credential->n_from_command = line.words.count;
	draft->credential->folder = line.folder;
	return err;
}

static int read_from(const struct draft *draft, node_t *node)
{
	struct document *document = draft->reader->document;
	struct entry entries[FROM_COUNT] = { 0 };
	int err = node->type == YAML_MAPPING_NODE
			  ? document_mapping(document, node, &sources, entries)
			  : 0;

	size_t named = 0;

	if (err < 0)
		return err;
	for (enum origin origin = 0; origin < FROM_COUNT; origin++)
		named += !!entries[origin].key;
	if (named != 1)
		return document_fail(
			document, node,
			"'from' names one source: {env: NAME}, {file: PATH}, "
			"{command: [PROGRAM, ...]} or, for AWS, {profile: NAME}; a policy never holds the secret itself");
	if (entries[FROM_ENV].key)
		return take_one(draft, entries[FROM_ENV].value, take_from_env);
	if (entries[FROM_FILE].key)
		return take_one(draft, entries[FROM_FILE].value, take_from_file);
	if (entries[FROM_PROFILE].key)
		return take_one(draft, entries[FROM_PROFILE].value, take_profile);
	return read_command(draft, entries[FROM_COMMAND]);
}

static int read_refresh(const struct draft *draft, node_t *node)
{
	const struct document *document = draft->reader->document;
	uint64_t seconds;
	int err = quantity_read(document, node, &measure_time, &seconds);

	if (err < 0)
		return err;
	if (seconds > MAX_REFRESH_SECONDS)
		return document_fail(document, node, "'refresh' is 7d at most");
	draft->credential->refresh = (u32)seconds;
	return 0;
}

static int read_key(const struct draft *draft, enum key key, node_t *value)
{
	switch (key) {
	case KEY_TYPE:
		return take_one(draft, value, take_type);
	case KEY_ENV:
		return take_one(draft, value, take_env);
	case KEY_FROM:
		return read_from(draft, value);
	case KEY_HOST:
		return take_all(draft, value, take_host);
	case KEY_PORT:
		return take_all(draft, value, take_port);
	case KEY_CA:
		return take_one(draft, value, take_ca);
	case KEY_SSLMODE:
		return take_one(draft, value, take_sslmode);
	default:
		return read_refresh(draft, value);
	}
}

/* NULL if the type has no default for the key. */
static const char *default_for(const Credential *credential, enum key key)
{
	if (credential->type == CREDENTIAL_POSTGRES)
		return key == KEY_ENV ? "PGPASSWORD" : key == KEY_PORT ? "5432" : NULL;
	if (credential->type == CREDENTIAL_AWS)
		return key == KEY_ENV	 ? AWS_ID_VARIABLE
		       : key == KEY_HOST ? "*.amazonaws.com"
					 : NULL;
	return NULL;
}

static int read_default(const struct draft *draft, enum key key, node_t *node)
{
	static const char *const needs[KEY_COUNT] = {
		[KEY_ENV] = "the variable in which the agent finds the placeholder",
		[KEY_FROM] = "such as {env: NAME}, {file: PATH} or {command: [PROGRAM, ...]}",
		[KEY_HOST] = "where alone the secret may go",
	};
	Credential *credential = draft->credential;
	const char *text = default_for(credential, key);

	if (!text && needs[key])
		return document_fail(draft->reader->document, node, "a credential needs '%s', %s",
				     key_words[key], needs[key]);
	if (key == KEY_ENV)
		credential->env = xstrdup(text);
	else if (text)
		return key == KEY_HOST ? take_host(draft, text) : take_port(draft, text);
	for (size_t i = 0; key == KEY_PORT && i < ARRAY_SIZE(web_ports); i++)
		array_push(credential->ports, credential->n_ports, web_ports[i]);
	return 0;
}

/* The type comes first, as the other keys depend on it. */
static int read_credential(const struct draft *draft, node_t *node)
{
	struct document *document = draft->reader->document;
	struct entry entries[KEY_COUNT] = { 0 };
	int err = document_mapping(document, node, &keys, entries);

	for (enum key key = 0; !err && key < KEY_COUNT; key++)
		err = entries[key].key ? read_key(draft, key, entries[key].value)
				       : read_default(draft, key, node);
	return err;
}

static int add_credential(const struct command_reader *reader, node_t *node,
			  struct pattern_total *total, Layer *layer)
{
	Credential *credential = xcalloc(1, sizeof(*credential));
	int err;

	reins__internal__credential__init(credential);
	credential->source = xasprintf("%s:%zu", reader->document->name, node->start_mark.line + 1);
	credential->refresh = DEFAULT_REFRESH_SECONDS;
	array_push(layer->credentials, layer->n_credentials, credential);
	if (layer->n_credentials > MAX_CREDENTIALS)
		return document_fail(reader->document, node, "more than %d credentials",
				     MAX_CREDENTIALS);
	err = read_credential(&(struct draft){ reader, credential }, node);
	if (err < 0)
		return err;
	err = credential_validate(credential, total);
	for (size_t i = 0; !err && i + 1 < layer->n_credentials; i++)
		err = credentials_differ(layer->credentials[i], credential);
	return err < 0 ? document_blame(reader->document, node, err) : 0;
}

int credentials_read(const struct command_reader *reader, node_t *node, struct pattern_total *total,
		     Layer *layer)
{
	int err = 0;

	reader->document->may_hold_secrets = true;
	for (size_t i = 0; !err && !document_is_null(node) && i < document_count(node); i++)
		err = add_credential(reader, document_item(reader->document, node, i), total,
				     layer);
	reader->document->may_hold_secrets = false;
	return err;
}
