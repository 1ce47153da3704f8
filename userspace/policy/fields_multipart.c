/* Servers mend broken forms in different ways, so only what clients really send is read. */
#include "base/error.h"
#include "policy/fields.h"
#include "policy/media.h"
#include "policy/spelling.h"

enum {
	MAX_BOUNDARY = 70, /* as in RFC 2046 */
};

struct part {
	struct text name;
	bool is_file;
};

static int malformed(const char *fault)
{
	return fail(-EBADMSG, "its multipart form %s; send it as RFC 7578 has it", fault);
}

/* Takes off the text up to the mark, and the mark. With no mark, the result's bytes are NULL. */
static struct text take_before(struct text *text, struct text mark)
{
	const char *at = text->size ? memmem(text->bytes, text->size, mark.bytes, mark.size) : NULL;
	struct text taken = { at ? text->bytes : NULL, at ? (size_t)(at - text->bytes) : 0 };

	if (at)
		*text = text_after(*text, taken.size + mark.size);
	return taken;
}

static int find_boundary(struct text content_type, struct buffer *out)
{
	struct parameter parameter;
	int more;

	(void)text_take_until(&content_type, ";");
	while ((more = parameter_take(&content_type, &parameter)) > 0) {
		struct text value = parameter.value;

		if (text_is_word(parameter.name, "charset"))
			continue;
		if (!text_is_word(parameter.name, "boundary") || out->size || !value.size ||
		    value.size > MAX_BOUNDARY ||
		    text_take_until(&parameter.value, ",;\\").size < value.size)
			return malformed("has no one plain boundary");
		buffer_append(out, "--", 2);
		buffer_add(out, value);
	}
	return more < 0 || out->size ? more : malformed("has no boundary");
}

static int read_disposition(struct text value, struct part *part)
{
	struct parameter parameter;
	int more;

	if (part->name.bytes || !text_is_word(text_trim(text_take_until(&value, ";")), "form-data"))
		return malformed("has a part that is not one field");
	while ((more = parameter_take(&value, &parameter)) > 0) {
		bool is_file = text_is_word(parameter.name, "filename") ||
			       text_is_word(parameter.name, "filename*");

		if (take_before(&(struct text){ parameter.value.bytes, parameter.value.size },
				text_of("name="))
			    .bytes ||
		    (!is_file &&
		     (part->name.bytes || !text_is_word(parameter.name, "name") ||
		      text_holds(parameter.value, '\\') || text_holds(parameter.value, '\''))))
			return malformed("has a part with no one plain name");
		part->is_file |= is_file;
		if (!is_file)
			part->name = parameter.value;
	}
	return more;
}

static int read_header(struct text line, struct part *part)
{
	struct text value = line, name = text_take_until(&value, ":");

	if (text_trim(name).size != name.size || name.size == line.size || text_holds(line, '\n') ||
	    text_holds(line, '\r'))
		return malformed("has a broken header");
	value = text_trim(value);
	if (text_is_word(name, "content-disposition"))
		return read_disposition(value, part);
	if (text_is_word(name, "content-type"))
		return charset_check(value);
	if (text_is_word(name, "content-transfer-encoding") && !text_is_word(value, "binary") &&
	    !text_is_word(value, "8bit") && !text_is_word(value, "7bit"))
		return malformed("has an encoded part");
	return 0;
}

static int add_part(struct fields *fields, struct text content)
{
	struct buffer decoded = { 0 };
	struct part part = { 0 };
	struct text line;

	while ((line = take_before(&content, text_of("\r\n"))).size) {
		int err = read_header(line, &part);

		if (err < 0)
			return err;
	}
	if (!line.bytes || !part.name.bytes)
		return malformed("has a part with no name, or no end to its headers");
	if (text_is_word(part.name, "_charset_") && !text_is_word(content, "utf-8"))
		return malformed("is not in UTF-8");
	fields_push(fields, part.name, content, part.is_file ? KIND_FILE : KIND_FORM);
	if (text_holds(part.name, '%')) {
		escapes_decode(part.name, &decoded);
		fields_push(fields, fields_keep(fields, &decoded), content, KIND_GUESS);
	}
	return 0;
}

int fields_add_multipart(struct fields *fields, struct text content_type, struct text body)
{
	_cleanup_(buffer_free) struct buffer boundary = { 0 };
	int err = find_boundary(content_type, &boundary);
	struct text part;

	if (err < 0)
		return err;
	part = take_before(&body, buffer_text(&boundary));
	if (!part.bytes || text_trim(part).size)
		return malformed("does not start with its boundary");
	while (!err && !text_is_word(text_trim(body), "--")) {
		part = take_before(&body, buffer_text(&boundary));
		if (part.size < 4 || !text_starts_with(part, "\r\n") ||
		    !text_starts_with(text_after(part, part.size - 2), "\r\n"))
			return malformed(
				"has a boundary that is not on a line of its own, or lacks the last");
		err = add_part(fields, (struct text){ part.bytes + 2, part.size - 4 });
	}
	return err;
}
