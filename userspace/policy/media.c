#include "policy/media.h"

#include "base/error.h"

size_t header_find(const struct http_request *request, const char *name, struct text *out)
{
	size_t count = 0;

	*out = text_of("");
	for (size_t i = 0; i < request->header_count; i++) {
		if (header_is(&request->headers[i], name)) {
			*out = text_trim(request->headers[i].value);
			count++;
		}
	}
	return count;
}

static bool ends_in(struct text text, const char *word)
{
	return text.size >= strlen(word) &&
	       text_is_word(text_after(text, text.size - strlen(word)), word);
}

enum media media_of(struct text content_type)
{
	struct text type = text_take_until(&content_type, ";, \t");

	if (!type.size)
		return MEDIA_UNSAID;
	if (text_is_word(type, "text/plain"))
		return MEDIA_PLAIN;
	if (text_is_word(type, "application/x-www-form-urlencoded"))
		return MEDIA_FORM;
	if (text_is_word(type, "multipart/form-data"))
		return MEDIA_MULTIPART;
	return ends_in(type, "/json") || ends_in(type, "+json") ? MEDIA_JSON : MEDIA_OTHER;
}

int parameter_take(struct text *rest, struct parameter *out)
{
	*rest = text_trim(*rest);
	if (!rest->size)
		return false;
	out->name = text_trim(text_take_until(rest, "="));
	*rest = text_trim(*rest);
	if (text_starts_with(*rest, "\"")) {
		*rest = text_after(*rest, 1);
		if (!text_holds(*rest, '"'))
			return fail(-EBADMSG, "a quote in a header is not closed; close it");
		out->value = text_take_until(rest, "\"");
		if (text_trim(text_take_until(rest, ";")).size)
			return fail(-EBADMSG,
				    "text follows a quoted value in a header; write a quote "
				    "within one as %%22");
	} else {
		out->value = text_trim(text_take_until(rest, ";"));
	}
	if (text_holds(out->name, ';') || text_holds(out->value, '"') || ends_in(out->value, "\\"))
		return fail(-EBADMSG,
			    "servers would divide a header's parameters in different ways; "
			    "write each as name=\"value\", with no quote or backslash inside");
	return true;
}

int charset_check(struct text content_type)
{
	struct parameter parameter;
	int more;

	if (text_holds(text_take_until(&content_type, ";"), ','))
		return fail(-EBADMSG, "it has several types; send one Content-Type");
	while ((more = parameter_take(&content_type, &parameter)) > 0) {
		struct text name = text_take_until(&parameter.name, "*"), set = parameter.value;

		if (text_is_word(name, "charset") && !text_is_word(set, "utf-8") &&
		    !text_is_word(set, "utf8") && !text_is_word(set, "us-ascii") &&
		    !text_is_word(set, "iso-8859-1"))
			return fail(-EBADMSG, "its charset is not UTF-8; send it in UTF-8");
	}
	return more;
}
