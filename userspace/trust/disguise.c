#include "trust/disguise.h"

#include "base/buffer.h"
#include "base/environment.h"
#include "policy/credential.h"

enum {
	LONGEST_WORD = 15,
};

char *disguise_everywhere(const char *text, const char *secret, const char *placeholder)
{
	struct buffer result = { 0 };

	for (const char *found; (found = strstr(text, secret)); text = found + strlen(secret))
		buffer_printf(&result, "%.*s%s", (int)(found - text), text, placeholder);
	buffer_printf(&result, "%s", text);
	return result.bytes;
}

static bool is_common(const char *password)
{
	size_t size = strlen(password);

	return size < MIN_SECRET_SIZE ||
	       (size <= LONGEST_WORD && strspn(password, "abcdefghijklmnopqrstuvwxyz_") == size);
}

/* How many bytes at `text` spell `byte`: itself, percent-encoded or after a backslash. */
static size_t spells(const char *text, unsigned char byte)
{
	char encoded[sizeof("%00")];

	(void)snprintf(encoded, sizeof(encoded), "%%%02x", byte);
	if (strncasecmp(text, encoded, strlen(encoded)) == 0)
		return strlen(encoded);
	if (*text == '\\' && (unsigned char)text[1] == byte && strchr("\\' ", byte))
		return 2;
	return (unsigned char)*text == byte;
}

/* The size of the password's spelling at `text`, if one of `ends` or the text's end follows it. */
static size_t spelled_size(const char *text, const char *password, const char *ends)
{
	size_t size = 0, step = 1;

	if (starts_with(text, password) && strchr(ends, text[strlen(password)]))
		return strlen(password);
	for (; *password && step; password++, size += step)
		step = spells(text + size, (unsigned char)*password);
	return step && strchr(ends, text[size]) ? size : 0;
}

static bool ends_in(const char *start, const char *end, const char *word)
{
	return (size_t)(end - start) >= strlen(word) &&
	       strncasecmp(end - strlen(word), word, strlen(word)) == 0;
}

/* What would end a password at `at`, or NULL if none stands there. */
static const char *ends_at(const char *value, const char *at)
{
	const char *start = at - (at > value);

	if (ends_in(value, at, "password="))
		return " \t&;";
	if (ends_in(value, at, "password='"))
		return "'";
	if (at == value || *start != ':')
		return NULL;
	while (start > value && start[-1] != '/')
		start--;
	return ends_in(value, start, "://") && strchr(start, ':') == at - 1 ? "@" : NULL;
}

static bool is_for_a_password(struct text name)
{
	_cleanup_(freep) char *text = text_to_string(name);

	return strcasestr(text, "PASS") || strcasestr(text, "SECRET") || strcasestr(text, "_PWD");
}

char *disguise_password(const char *variable, const char *password, const char *placeholder)
{
	const char *value = variable_value(variable);
	_cleanup_(buffer_free) struct buffer result = { 0 };

	if (strcmp(value, password) == 0 && is_for_a_password(variable_name(variable)))
		return xstrdup(placeholder);
	for (const char *at = value; *at;) {
		const char *ends = ends_at(value, at);
		size_t size = ends ? spelled_size(at, password, ends) : 0;

		/* Without an '@', it is a port. */
		if (size && *ends == '@' && !at[size])
			size = 0;
		buffer_add(&result, size ? text_of(placeholder) : (struct text){ at, 1 });
		at += size ?: 1;
	}
	return is_common(password) ? xstrdup(result.bytes ?: "")
				   : disguise_everywhere(result.bytes ?: "", password, placeholder);
}
