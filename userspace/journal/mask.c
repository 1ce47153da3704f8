/*
 * One pass over the words of all arguments. A word that announces a secret, or is one, hides a
 * stretch of text; the rest is copied. An argument may be a shell's script, so quotes and
 * separators count inside one. A request's body is read in the same way, and its URL by its parts.
 */
#include "journal/mask.h"

#include <ctype.h>

#include "journal/secret.h"

#define BLANKS " \t"
#define QUOTES "\"'"
#define ENDS_SHELL_WORD " \t\r\n;&|<>()`" QUOTES
#define ENDS_PATH "?#=," ENDS_SHELL_WORD

enum {
	LONGEST_USER_NAME = 19, /* a longer one is a token */
	TOKEN_DISTANCE = 4,	/* in segments of a path, from the one that announces it */
	ESCAPE_SIZE = sizeof("%20") - 1,
};

struct scan {
	const char *end;
	const char *copied; /* all before this is in `out` */
	struct buffer *out;
	bool masked;

	const char *argument; /* the start of the present one */
	bool in_script;	      /* it follows -c */
	bool in_body;	      /* which is prose or a form, and no argument */
	char password_option; /* of the present command */
};

/* The end of the text reads as the end of an argument. */
static char at(const struct scan *scan, const char *place)
{
	return place < scan->end ? *place : '\0';
}

static bool is_at(const struct scan *scan, const char *place, const char *set)
{
	return at(scan, place) && strchr(set, *place);
}

static bool text_is_at(const struct scan *scan, const char *place, const char *text)
{
	size_t size = strlen(text);

	return (size_t)(scan->end - place) >= size && letters_equal(place, text, size);
}

static const char *skip(const struct scan *scan, const char *place, const char *set)
{
	while (is_at(scan, place, set))
		place++;
	return place;
}

/* Stops at the end of the argument too. */
static const char *find(const struct scan *scan, const char *place, const char *set)
{
	while (at(scan, place) && !strchr(set, *place))
		place++;
	return place;
}

static bool is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '.';
}

static struct text word_at(const struct scan *scan, const char *start)
{
	const char *end = start;

	while (end < scan->end && is_word_byte(*end))
		end++;
	return (struct text){ start, (size_t)(end - start) };
}

/* In a script, "$TOKEN" and "$(cat file)" only say where the secret is. */
static bool is_reference(const struct scan *scan, const char *value)
{
	return scan->in_script && is_at(scan, value, "$`") && value[-1] != '\'';
}

static void hide(struct scan *scan, const char *start, const char *end)
{
	if (start >= end || start < scan->copied || is_reference(scan, start) ||
	    is_placeholder((struct text){ start, (size_t)(end - start) }))
		return;
	buffer_append(scan->out, scan->copied, (size_t)(start - scan->copied));
	buffer_append(scan->out, MASK, strlen(MASK));
	scan->copied = end;
	scan->masked = true;
}

static const char *closing_quote(const struct scan *scan, const char *place, char quote)
{
	for (; at(scan, place) && *place != quote; place++)
		if (*place == '\\' && quote == '"' && at(scan, place + 1))
			place++;
	return place;
}

/* A value inside an argument: in quotes, in escaped quotes, or bare. */
static struct text inner_value(const struct scan *scan, const char *start)
{
	const char *end;

	if (text_is_at(scan, start, "\\\"")) {
		start += 2;
		end = find(scan, start, "\"");
		end -= end > start && end[-1] == '\\';
	} else if (is_at(scan, start, QUOTES)) {
		start++;
		end = closing_quote(scan, start, start[-1]);
	} else {
		for (end = start; at(scan, end) && !strchr(ENDS_SHELL_WORD, *end); end++)
			end += *end == '\\' && is_at(scan, end + 1, " ;&|<>()");
	}
	return (struct text){ start, (size_t)(end - start) };
}

/* The value that starts at `start` and belongs to the word `name`. */
static struct text value_of(const struct scan *scan, struct text name, const char *start)
{
	if (name.bytes == scan->argument && !scan->in_script && !scan->in_body)
		return (struct text){ start, (size_t)(find(scan, start, "") - start) };
	return inner_value(scan, start);
}

/* The word after an option: the next argument, or the next word in this one. */
static struct text value_after(const struct scan *scan, struct text option)
{
	const char *end = option.bytes + option.size, *start = skip(scan, end, BLANKS);
	struct text none = { end, 0 };

	if (start > end)
		return at(scan, start) == '-' ? none : inner_value(scan, start);
	if (end == scan->end || *end || option.bytes != scan->argument || at(scan, end + 1) == '-')
		return none;
	return value_of(scan, option, end + 1);
}

static void hide_text(struct scan *scan, struct text text)
{
	hide(scan, text.bytes, text.bytes + text.size);
}

static bool starts_line_of_body(const struct scan *scan, struct text word)
{
	return scan->in_body && (word.bytes == scan->argument || word.bytes[-1] == '\n');
}

static void mask_assignment(struct scan *scan, struct text name, const char *value)
{
	bool in_query = (name.bytes > scan->argument && strchr("?&", name.bytes[-1])) ||
			starts_line_of_body(scan, name);

	if (at(scan, value) == '=') /* a comparison */
		return;
	if (in_query && names_secret_parameter(name) && !is_at(scan, value, QUOTES))
		hide(scan, value, find(scan, value, "#\\" ENDS_SHELL_WORD));
	else if (names_secret(name))
		hide_text(scan, value_of(scan, name, value));
}

static void mask_header(struct scan *scan, const char *value)
{
	static const char *const schemes[] = { "Bearer ", "Basic ", "Token " };
	const char *end;

	value = skip(scan, value, BLANKS);
	value += is_at(scan, value, QUOTES);
	for (size_t i = 0; i < ARRAY_SIZE(schemes); i++)
		if (text_is_at(scan, value, schemes[i]))
			value = skip(scan, value + strlen(schemes[i]), BLANKS);
	end = find(scan, value, "\r\n\\" QUOTES);
	hide(scan, value, end);
}

/* "name": "value" */
static void mask_member(struct scan *scan, struct text name, const char *after)
{
	const char *colon = skip(scan, after + 1 + (*after == '\\'), BLANKS), *value;

	if (at(scan, colon) != ':' || !(names_secret(name) || names_secret_header(name)))
		return;
	value = skip(scan, colon + 1, BLANKS);
	if (is_at(scan, value, "\\" QUOTES))
		hide_text(scan, inner_value(scan, value));
}

static void mask_userinfo(struct scan *scan, const char *start)
{
	const char *end = find(scan, start, "/?# \t\r\n" QUOTES);
	const char *sign = memrchr(start, '@', (size_t)(end - start)), *colon;
	struct text user;

	if (!sign)
		return;
	colon = memchr(start, ':', (size_t)(sign - start));
	user = (struct text){ start, (size_t)((colon ?: sign) - start) };
	if (user.size > LONGEST_USER_NAME && !is_placeholder(user))
		hide(scan, start, sign);
	else if (colon)
		hide(scan, colon + 1, sign);
}

/* -pSECRET or -p SECRET; curl's value is USER:SECRET. */
static void mask_password_option(struct scan *scan, struct text option, const char *attached)
{
	struct text value = attached ? value_of(scan, option, attached) : value_after(scan, option);
	const char *colon = memchr(value.bytes, ':', value.size);

	if (scan->password_option != 'u')
		hide_text(scan, value);
	else if (colon)
		hide(scan, colon + 1, value.bytes + value.size);
	/* What follows may be another program's, as in `sshpass -p X ssh -p 22`. */
	scan->password_option = 0;
}

static void mask_option(struct scan *scan, struct text option)
{
	const char *end = option.bytes + option.size;

	if (option.size >= 2 && option.bytes[1] == scan->password_option)
		mask_password_option(scan, option,
				     is_at(scan, option.bytes + 2, BLANKS) ||
						     !at(scan, option.bytes + 2)
					     ? NULL
					     : option.bytes + 2);
	else if (scan->password_option == 'u' && text_equal(option, text_of("--user")))
		mask_password_option(scan, option, at(scan, end) == '=' ? end + 1 : NULL);
	else if (at(scan, end) == '=')
		mask_assignment(scan, option, end + 1);
	else if (names_secret(option))
		hide_text(scan, value_after(scan, option));
}

static void mask_private_key(struct scan *scan, const char *label)
{
	const char *end = find(scan, label, "-");

	if (end - label < 4 || memcmp(end - 4, " KEY", 4) != 0 ||
	    !memmem(label, (size_t)(end - label), "PRIVATE", strlen("PRIVATE")))
		return;
	label = skip(scan, end, "-");
	for (end = label; at(scan, end) && !text_is_at(scan, end, "-----END");)
		end++;
	hide(scan, label, end);
}

/* In a part of a URL: tokens of a known shape, and the passwords of URLs inside it. */
static void mask_tokens(struct scan *scan, const char *place, const char *end)
{
	while (place < end) {
		struct text word = word_at(scan, place);
		size_t prefix = token_prefix_size(word);

		if (prefix)
			hide(scan, place + prefix, place + word.size);
		else if (word.size && place + word.size < end &&
			 text_is_at(scan, place + word.size, "://"))
			mask_userinfo(scan, place + word.size + strlen("://"));
		if (word.size)
			place += word.size;
		else
			place += *place == '%' && end - place >= ESCAPE_SIZE ? ESCAPE_SIZE : 1;
	}
}

/* The tokens of webhooks and bots, which only their place in a URL's path gives away. */
static void mask_path(struct scan *scan, const char *place, const char *limit)
{
	for (unsigned near = 0; place < limit;) {
		const char *slash = memchr(place, '/', (size_t)(limit - place));
		struct text segment = word_at(scan, place);
		struct text next = word_at(scan, slash ? slash + 1 : limit);
		const char *end = place + segment.size;

		if (near && is_path_token(segment))
			hide_text(scan, segment);
		else if (names_bot(segment) && at(scan, end) == ':')
			hide_text(scan, word_at(scan, end + 1));
		else if (names_bot(segment) && text_is_at(scan, end, "%3A"))
			hide_text(scan, word_at(scan, end + ESCAPE_SIZE));
		mask_tokens(scan, place, slash ?: limit);
		near = announces_path_token(segment, next) ? TOKEN_DISTANCE : near - (near > 0);
		place = next.bytes;
	}
}

/* A URL inside it is left for its own turn, so that no byte is read over and over. */
static const char *path_end(const struct scan *scan, const char *place)
{
	while (at(scan, place) && !strchr(ENDS_PATH, *place) && !text_is_at(scan, place, "://"))
		place++;
	return place;
}

static void mask_authority_and_path(struct scan *scan, const char *start)
{
	mask_userinfo(scan, start);
	mask_path(scan, start, path_end(scan, start));
}

static void note_program(struct scan *scan, struct text word)
{
	char option =
		password_option_of(word, word.bytes > scan->argument && word.bytes[-1] == '/');

	if (option)
		scan->password_option = option;
}

static void mask_word(struct scan *scan, struct text word)
{
	const char *end = word.bytes + word.size;
	size_t prefix = token_prefix_size(word);

	if (is_placeholder(word))
		return;
	if (prefix)
		hide(scan, word.bytes + prefix, end);
	else if (text_equal(word, text_of("-----BEGIN")))
		mask_private_key(scan, end);
	else if (word.bytes[0] == '-')
		mask_option(scan, word);
	else if (at(scan, end) == '=')
		mask_assignment(scan, word, end + 1);
	else if (text_is_at(scan, end, "://"))
		mask_authority_and_path(scan, end + strlen("://"));
	else if (at(scan, end) == ':' && (names_secret_header(word) ||
					  (starts_line_of_body(scan, word) && names_secret(word))))
		mask_header(scan, end + 1);
	else if (is_at(scan, end, QUOTES) || text_is_at(scan, end, "\\\""))
		mask_member(scan, word, end);
	else
		note_program(scan, word);
}

/* -c, -lc, -ec and the like, among which a shell's script comes next. */
static bool announces_script(const char *argument, const char *end)
{
	return end - argument >= 2 && argument[0] == '-' && argument[1] != '-' && end[-1] == 'c' &&
	       end - argument <= 5;
}

static bool ends_command(const struct scan *scan, const char *place)
{
	/* A script is never the first argument, so there is a byte before it. */
	if (scan->in_script && (strchr(";|", *place) || (*place == '\n' && place[-1] != '\\')))
		return true;
	return text_is_at(scan, place, "&&");
}

static void pass_separator(struct scan *scan, const char *place)
{
	if (!*place) {
		/* `bash -c -l SCRIPT` has options in between. */
		scan->in_script = announces_script(scan->argument, place) ||
				  (scan->in_script && *scan->argument == '-');
		scan->argument = place + 1;
	} else if (ends_command(scan, place)) {
		scan->password_option = 0;
	}
}

static void mask_words(struct scan *scan)
{
	for (const char *place = scan->argument; place < scan->end;) {
		if (place < scan->copied && *place) {
			place++;
		} else if (!is_word_byte(*place)) {
			pass_separator(scan, place++);
		} else {
			struct text word = word_at(scan, place);

			mask_word(scan, word);
			place += word.size;
		}
	}
}

static void mask_prose(struct scan *scan)
{
	scan->in_body = true;
	mask_words(scan);
}

/* "user[password]" is named by what is in its brackets. */
static struct text parameter_name(const struct scan *scan, const char *start, const char *end)
{
	if (end > start && end[-1] == ']')
		end--;
	else if (end - start >= ESCAPE_SIZE && text_is_at(scan, end - ESCAPE_SIZE, "%5D"))
		end -= ESCAPE_SIZE;
	return (struct text){ start, (size_t)(end - start) };
}

/* No shell reads this, so a value goes on to the next parameter. */
static void mask_target(struct scan *scan)
{
	const char *end = find(scan, scan->argument, "?");

	mask_path(scan, scan->argument, end);
	while (end < scan->end) {
		const char *place = end + 1, *sign = find(scan, place, "=&");

		end = find(scan, sign, "&");
		if (sign < end && names_secret_parameter(parameter_name(scan, place, sign)))
			hide(scan, sign + 1, end);
		else
			mask_tokens(scan, place, end);
	}
}

static bool mask(struct text text, struct buffer *out, void (*pass)(struct scan *scan))
{
	struct scan scan = { .copied = text.bytes, .out = out, .argument = text.bytes };

	if (!text.size)
		return false;
	scan.end = text.bytes + text.size;
	pass(&scan);
	buffer_append(out, scan.copied, (size_t)(scan.end - scan.copied));
	return scan.masked;
}

bool mask_arguments(struct text argv, struct buffer *out)
{
	return mask(argv, out, mask_words);
}

bool mask_url(struct text url, struct buffer *out)
{
	return mask(url, out, mask_target);
}

bool mask_body(struct text body, struct buffer *out)
{
	return mask(body, out, mask_prose);
}

/* Each line is a field, and an open quote in one must not hide the next. */
static bool mask_summary(struct text summary, struct buffer *out)
{
	bool masked = false;

	for (struct text rest = summary, line; text_next_part(&rest, '\n', &line);) {
		masked |= mask_body(line, out);
		buffer_append(out, "\n", line.bytes + line.size < summary.bytes + summary.size);
	}
	return masked;
}

void mask_event(struct event *event, struct buffer *store)
{
	size_t url, body;

	store->size = 0;
	if (!event_may_hold_secrets(event))
		return;
	event->masked |= mask_arguments(event->argv, store);
	url = store->size;
	event->masked |= mask_url(event->url, store);
	body = store->size;
	event->masked |= mask_summary(event->body, store);
	event->argv = (struct text){ store->bytes, url };
	event->url = (struct text){ store->bytes + url, body - url };
	event->body = (struct text){ store->bytes + body, store->size - body };
}
