/* Mail (RFC 5322) and its parts (RFC 2045 to 2047), read leniently and only to be shown. */
#pragma once

#include "base/buffer.h"
#include "policy/http_request.h"

/*
 * Takes the next header, with its folded lines. A line that is none has an empty name, since a
 * server may read on past it. After the last, `rest` is the body.
 */
bool mime_take_header(struct text *rest, struct http_header *out);
/* Of a value such as `multipart/mixed; boundary="b"`. Empty if it has none. */
struct text mime_parameter(struct text value, const char *name);
/* That value's start, up to the first ';'. */
struct text mime_type(struct text value);
/* Takes what comes before the next line with the boundary, or else all. */
struct text mime_take_part(struct text *rest, struct text boundary);

/* Returns false, with nothing added, for an encoding that changes nothing or is damaged. */
bool mime_decode_body(struct text encoding, struct text body, struct buffer *out);
/* Decodes each "=?charset?B?...?=" and "=?charset?Q?...?=", whatever the charset. */
void mime_decode_words(struct text value, struct buffer *out);
