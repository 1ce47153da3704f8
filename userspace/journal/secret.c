#include "journal/secret.h"

#include <ctype.h>

#include "base/memory.h"
#include "policy/credential.h"

enum {
	SHORTEST_TOKEN = 20,
};

static bool is_word(struct text text, const char *word)
{
	return text.size == strlen(word) && letters_equal(text.bytes, word, text.size);
}

static bool is_any(struct text text, const char *const *words)
{
	for (; *words; words++)
		if (is_word(text, *words))
			return true;
	return false;
}

static bool ends_in_any(struct text text, const char *const *words)
{
	for (; *words; words++) {
		size_t size = strlen(*words);

		if (text.size >= size &&
		    is_word((struct text){ text.bytes + text.size - size, size }, *words))
			return true;
	}
	return false;
}

static bool begins(struct text text, const char *prefix)
{
	return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

/* Takes the last part off a name such as "api_key", "api-key" or "apiKey". */
static struct text take_last_part(struct text *name)
{
	const unsigned char *bytes = (const unsigned char *)name->bytes;
	size_t end = name->size, start = end;

	while (start && isalnum(bytes[start - 1])) {
		start--;
		if (start && isupper(bytes[start]) && islower(bytes[start - 1]))
			break;
	}
	name->size = start - (start && !isalnum(bytes[start - 1]));
	return (struct text){ name->bytes + start, end - start };
}

bool names_secret(struct text name)
{
	static const char *const endings[] = {
		"password", "passwd",	 "passphrase",	    "secret", "token",
		"apikey",   "accesskey", "secret_key_base", "bearer", NULL,
	};
	static const char *const kinds_of_key[] = {
		"api",	   "access", "secret",	   "private",	   "auth",    "account",
		"license", "master", "encryption", "subscription", "signing", NULL,
	};
	struct text rest = name, last = take_last_part(&rest);

	/* These take no value. */
	if (begins(name, "--no-") || begins(name, "--ask-") || begins(name, "--with-"))
		return false;
	if (is_word(last, "key"))
		return begins(last, "KEY") || is_any(take_last_part(&rest), kinds_of_key);
	if (is_word(last, "pwd"))
		return rest.size > 0;
	return ends_in_any(name, endings) || is_word(last, "pass") || is_word(name, "_auth");
}

bool names_secret_parameter(struct text name)
{
	static const char *const endings[] = { "signature", "credential", NULL };
	static const char *const names[] = { "key", "sig", "auth", "pwd", "jwt", NULL };

	return names_secret(name) || ends_in_any(name, endings) || is_any(name, names);
}

bool names_secret_header(struct text name)
{
	static const char *const endings[] = { "authorization", "cookie", "apikey", NULL };

	/* The hyphen tells "X-Auth-Token:" from prose such as "token: handle expiry". */
	return ends_in_any(name, endings) ||
	       (memchr(name.bytes, '-', name.size) && names_secret(name));
}

/* Names in code and files, such as "npm_config_cache", have neither digits nor capitals. */
static bool looks_random(struct text text)
{
	for (size_t i = 0; i < text.size; i++)
		if (isdigit((unsigned char)text.bytes[i]) || isupper((unsigned char)text.bytes[i]))
			return true;
	return false;
}

static struct text longest_run(struct text text)
{
	struct text longest = { text.bytes, 0 };

	for (size_t i = 0, size = 0; i < text.size; i++) {
		size = isalnum((unsigned char)text.bytes[i]) ? size + 1 : 0;
		if (size > longest.size)
			longest = (struct text){ text.bytes + i + 1 - size, size };
	}
	return longest;
}

size_t token_prefix_size(struct text word)
{
	enum {
		SHORTEST_RUN = 10,
	};
	static const char *const prefixes[] = {
		"ghp_",	  "gho_",  "ghu_",	"ghs_",	    "ghr_",	"github_pat_",
		"glpat-", "sk-",   "sk_live_",	"sk_test_", "rk_live_", "whsec_",
		"xoxb-",  "xoxp-", "xoxa-",	"xoxs-",    "xapp-",	"AKIA",
		"ASIA",	  "AIza",  "ya29.",	"npm_",	    "pypi-Ag",	"hf_",
		"gsk_",	  "xai-",  "dckr_pat_", "hvs.",	    "eyJ",
	};

	if (word.size < SHORTEST_TOKEN)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t size = strlen(prefixes[i]);
		struct text run;

		if (!begins(word, prefixes[i]))
			continue;
		run = longest_run((struct text){ word.bytes + size, word.size - size });
		return run.size >= SHORTEST_RUN && looks_random(run) ? size : 0;
	}
	return 0;
}

/* How many of its bytes, from the one at `start`, pass the test. */
static size_t count_bytes(struct text text, size_t start, int (*test)(int))
{
	size_t count = 0;

	for (size_t i = start; i < text.size; i++)
		count += test((unsigned char)text.bytes[i]) != 0;
	return count;
}

static bool is_prefix_then(struct text text, const char *prefix, int (*test)(int))
{
	size_t size = strlen(prefix);

	return text.size > size && begins(text, prefix) &&
	       count_bytes(text, size, test) == text.size - size;
}

static int is_name_byte(int byte)
{
	return isalnum(byte) || byte == '_';
}

static int is_id_byte(int byte)
{
	return isupper(byte) || isdigit(byte);
}

bool is_placeholder(struct text text)
{
	return is_prefix_then(text, PLACEHOLDER_PREFIX, is_name_byte);
}

bool announces_path_token(struct text segment, struct text next)
{
	static const char *const names[] = {
		"hook",		"hooks", "webhook", "webhooks", "IncomingWebhook",
		"interactions", "key",	 "token",   "tokens",	NULL,
	};
	static const char *const of_slack[] = { "services", "workflows", "triggers", NULL };

	return is_any(segment, names) ||
	       (is_prefix_then(next, "T", is_id_byte) && is_any(segment, of_slack));
}

bool is_path_token(struct text segment)
{
	return segment.size >= SHORTEST_TOKEN && !memchr(segment.bytes, '.', segment.size) &&
	       looks_random(segment) && count_bytes(segment, 0, isalpha);
}

bool names_bot(struct text segment)
{
	return is_prefix_then(segment, "bot", isdigit);
}

char password_option_of(struct text program, bool ends_path)
{
	static const struct {
		const char *program;
		char option;
	} options[] = {
		{ "curl", 'u' },    { "mysql", 'p' },	{ "mysqldump", 'p' }, { "mysqladmin", 'p' },
		{ "mariadb", 'p' }, { "sshpass", 'p' }, { "redis-cli", 'a' },
	};

	/* As in `docker login`. */
	if (!ends_path && text_equal(program, text_of("login")))
		return 'p';
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (text_equal(program, text_of(options[i].program)))
			return options[i].option;
	return 0;
}
