/* What a request's headers say of its body. */
#pragma once

#include "policy/http_request.h"
#include "policy/spelling.h"

enum media {
	MEDIA_UNSAID,
	MEDIA_PLAIN,
	MEDIA_FORM,
	MEDIA_MULTIPART,
	MEDIA_JSON,
	MEDIA_OTHER,
};

/* `name` is in lower case. Behind CGI, '_' is the same as '-'. */
static inline bool header_is(const struct http_header *header, const char *name)
{
	if (header->name.size != strlen(name))
		return false;
	for (size_t i = 0; name[i]; i++) {
		char byte = ascii_lower(header->name.bytes[i]);

		if ((byte == '_' ? '-' : byte) != name[i])
			return false;
	}
	return true;
}

/* Returns how many there are, and the value of the last in `out`, or an empty one. */
size_t header_find(const struct http_request *request, const char *name, struct text *out);

enum media media_of(struct text content_type);
/* Fails unless ASCII is itself in the character set that a Content-Type names. */
int charset_check(struct text content_type);

/* One "; name=value" of a header. */
struct parameter {
	struct text name, value;
};

/* Takes the next off what follows a ';'. Returns whether there was one, or fails. */
int parameter_take(struct text *rest, struct parameter *out);
