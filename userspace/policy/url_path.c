/* Servers take a few steps, in any order and any number of times, so every chain is followed. */
#include "policy/url_path.h"

#include "base/error.h"
#include "policy/spelling.h"

/* Each appends what it makes of a path, which starts with a slash before and after. */
typedef void step(struct text path, struct buffer *out);

static void cut_at(struct text path, const char *stops, struct buffer *out)
{
	buffer_add(out, text_take_until(&path, stops));
}

static void cut_query(struct text path, struct buffer *out)
{
	cut_at(path, "?", out);
}

static void cut_fragment(struct text path, struct buffer *out)
{
	cut_at(path, "#", out);
}

static void cut_parameters(struct text path, struct buffer *out)
{
	cut_at(path, ";", out);
}

static void cut_at_nul(struct text path, struct buffer *out)
{
	buffer_append(out, path.bytes, strnlen(path.bytes, path.size));
}

static void decode_dots(struct text path, struct buffer *out)
{
	for (size_t i = 0; i < path.size; i++) {
		bool is_dot = escape_at(path, i) == '.';

		buffer_append(out, is_dot ? "." : path.bytes + i, 1);
		i += is_dot ? 2 : 0;
	}
}

static void turn_backslashes(struct text path, struct buffer *out)
{
	buffer_add(out, path);
	for (size_t i = 0; i < out->size; i++)
		if (out->bytes[i] == '\\')
			out->bytes[i] = '/';
}

static void merge_slashes(struct text path, struct buffer *out)
{
	for (size_t i = 0; i < path.size; i++)
		if (!i || path.bytes[i] != '/' || path.bytes[i - 1] != '/')
			buffer_append(out, path.bytes + i, 1);
}

/* Takes "/name" off a path, and returns the name. */
static struct text take_name(struct text *path)
{
	const char *slash = memchr(path->bytes + 1, '/', path->size - 1);
	struct text name = { path->bytes + 1,
			     (slash ? (size_t)(slash - path->bytes) : path->size) - 1 };

	*path = text_after(*path, name.size + 1);
	return name;
}

static void add_name(struct buffer *out, struct text name)
{
	buffer_append(out, "/", 1);
	buffer_add(out, name);
}

/* A parser of whole URLs takes "//host/path" to name a host. */
static void drop_authority(struct text path, struct buffer *out)
{
	if (text_starts_with(path, "//")) {
		while (text_starts_with(path, "//"))
			path = text_after(path, 1);
		(void)take_name(&path);
	}
	buffer_add(out, path.size ? path : text_of("/"));
}

static void drop_parameters(struct text path, struct buffer *out)
{
	while (path.size) {
		struct text name = take_name(&path);

		add_name(out, text_take_until(&name, ";"));
	}
}

static void trim_names(struct text path, struct buffer *out)
{
	while (path.size)
		add_name(out, text_trim(take_name(&path)));
}

static void resolve_dots(struct text path, struct buffer *out)
{
	while (path.size) {
		struct text name = take_name(&path);

		if (text_is_word(name, "..")) {
			const char *slash = out->size ? memrchr(out->bytes, '/', out->size) : NULL;

			out->size = slash ? (size_t)(slash - out->bytes) : 0;
		} else if (!text_is_word(name, ".")) {
			add_name(out, name);
			continue;
		}
		if (!path.size)
			buffer_append(out, "/", 1);
	}
}

static step *const steps[] = {
	resolve_dots,	  merge_slashes,   decode_dots,	   escapes_decode,
	turn_backslashes, drop_parameters, cut_parameters, cut_fragment,
	cut_query,	  cut_at_nul,	   trim_names,	   drop_authority,
};

static void present_name(struct text name, struct buffer *out)
{
	char *bytes = buffer_reserve(out, 1 + 3 * name.size), *end = bytes;

	*end++ = '/';
	for (size_t i = 0; i < name.size; i++) {
		int byte = name.bytes[i] == '%' ? escape_at(name, i) : -1;

		if (byte < 0)
			byte = (unsigned char)name.bytes[i];
		else
			i += 2;
		if (byte && byte != '/')
			*end++ = (char)byte;
		else
			end = mempcpy(end, byte ? "%2f" : "%00", 3);
	}
	buffer_commit(out, (size_t)(end - bytes));
}

static void present(struct text path, struct buffer *out)
{
	while (path.size) {
		struct text name = take_name(&path);

		if (name.size && !text_is_word(name, ".") && !text_is_word(name, "%2e"))
			present_name(name, out);
		else if (!path.size)
			buffer_append(out, "/", 1);
	}
}

/* A header may hold a whole URL, or lack the first slash. */
static void add_path_of(struct text target, struct buffer *out)
{
	struct text path = text_take_until(&target, "?"), rest = path;
	struct text scheme = text_take_until(&rest, "/");

	if (scheme.size && scheme.bytes[scheme.size - 1] == ':' && text_starts_with(rest, "/")) {
		drop_authority(text_after(path, scheme.size), out);
		return;
	}
	if (!text_starts_with(path, "/"))
		buffer_append(out, "/", 1);
	buffer_add(out, path);
}

void path_present(struct text target, struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer path = { 0 };

	add_path_of(target, &path);
	present(buffer_text(&path), out);
}

bool path_is_plain(struct text target)
{
	char before = 0;

	for (size_t i = 0; i < target.size && target.bytes[i] != '?'; before = target.bytes[i++]) {
		char byte = target.bytes[i];

		if ((unsigned char)byte <= ' ' || byte == '%' || byte == '\\' || byte == ';' ||
		    byte == '#' || (before == '/' && (byte == '/' || byte == '.')))
			return false;
	}
	return true;
}

/* Takes the path if it is new, and else empties it. */
static void paths_take(struct paths *paths, struct buffer *path)
{
	for (size_t i = 0; i < paths->count; i++) {
		if (text_equal(buffer_text(&paths->list[i]), buffer_text(path))) {
			path->size = 0;
			return;
		}
	}
	array_push(paths->list, paths->count, *path);
	*path = (struct buffer){ 0 };
}

int paths_add_readings(struct paths *paths, struct text target)
{
	_cleanup_(paths_free) struct paths spellings = { 0 };
	_cleanup_(buffer_free) struct buffer next = { 0 };

	add_path_of(target, &next);
	paths_take(&spellings, &next);
	for (size_t done = 0; done < spellings.count; done++) {
		struct text path = buffer_text(&spellings.list[done]);

		present(path, &next);
		paths_take(paths, &next);
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
			steps[i](path, &next);
			paths_take(&spellings, &next);
		}
		if (spellings.count > MAX_PATH_READINGS || paths->count > MAX_PATH_READINGS)
			return fail(-EBADMSG,
				    "servers could read it in more than %d ways; send it with no "
				    "'..', '//', ';' or backslash, and encode it only once",
				    MAX_PATH_READINGS);
	}
	return 0;
}

void paths_free(struct paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		buffer_free(&paths->list[i]);
	free(paths->list);
	*paths = (struct paths){ 0 };
}
