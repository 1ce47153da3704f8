#include "aws/signature.h"

#include <ctype.h>

#include "base/error.h"
#include "policy/media.h"

enum part {
	PART_CREDENTIAL,
	PART_HEADERS,
	PART_SIGNATURE,
	HEADER_PARTS,
	PART_ALGORITHM = HEADER_PARTS,
	PART_TIME,
	QUERY_PARTS,
};

static const char *const part_names[QUERY_PARTS] = { "credential", "signedheaders", "signature",
						     "algorithm", "date" };

static int malformed(const char *cause)
{
	return fail(-EBADMSG, "its AWS signature %s", cause);
}

static int part_named(struct text name, int count)
{
	for (int i = 0; i < count; i++)
		if (text_is_word(name, part_names[i]))
			return i;
	return -1;
}

static bool take_word(struct text *rest, struct text *out)
{
	*out = text_take_until(rest, "/");
	for (size_t i = 0; i < out->size; i++)
		if (!isalnum((u8)out->bytes[i]) && !is_one_of(out->bytes[i], "-_.+=@"))
			return false;
	return out->size;
}

bool aws_scope_read(struct text credential, struct aws_signature *out)
{
	return take_word(&credential, &out->key_id) && take_word(&credential, &out->date) &&
	       (out->is_4a || take_word(&credential, &out->region)) &&
	       take_word(&credential, &out->service) &&
	       text_equal(credential, text_of("aws4_request"));
}

static int assemble(const struct text parts[QUERY_PARTS], struct aws_signature *out)
{
	out->is_4a = text_equal(parts[PART_ALGORITHM], text_of(AWS_ALGORITHM_4A));
	if (!out->is_4a && !text_equal(parts[PART_ALGORITHM], text_of(AWS_ALGORITHM)))
		return malformed("is not of " AWS_ALGORITHM);
	if (!aws_scope_read(parts[PART_CREDENTIAL], out))
		return malformed("has no Credential of the form "
				 "key/date/region/service/aws4_request");
	if (!parts[PART_HEADERS].size || !parts[PART_SIGNATURE].size)
		return malformed("lacks SignedHeaders or Signature");
	out->signed_headers = parts[PART_HEADERS];
	out->signature = parts[PART_SIGNATURE];
	out->time = parts[PART_TIME];
	return 1;
}

int aws_signature_of_header(struct text authorization, struct aws_signature *out)
{
	struct text rest = text_trim(authorization), parts[QUERY_PARTS] = { 0 };

	if (rest.size < 5 || !text_is_word((struct text){ rest.bytes, 5 }, "aws4-"))
		return 0;
	parts[PART_ALGORITHM] = text_take_until(&rest, " \t");
	while (rest.size) {
		struct text value = text_take_until(&rest, ", \t");
		int part;

		if (!value.size)
			continue;
		part = part_named(text_take_until(&value, "="), HEADER_PARTS);
		if (part < 0 || parts[part].bytes)
			return malformed("has a part that is unknown or repeated");
		parts[part] = value;
	}
	return assemble(parts, out);
}

int aws_signature_of_query(struct text target, struct aws_signature *out)
{
	struct text parts[QUERY_PARTS] = { 0 };

	(void)text_take_until(&target, "?");
	if (!target.size)
		return 0;
	/* Decoding only shortens, so the parts never move. */
	(void)buffer_reserve(&out->decoded, 2 * target.size);
	while (target.size) {
		struct text value = text_take_until(&target, "&"), name;
		size_t start = out->decoded.size;
		int part;

		escapes_decode(text_take_until(&value, "="), &out->decoded);
		name = text_after(buffer_text(&out->decoded), start);
		if (!text_is_word(text_take(&name, 6), "x-amz-"))
			continue;
		part = part_named(name, QUERY_PARTS);
		if (part < 0)
			continue;
		if (parts[part].bytes)
			return malformed("has a parameter that is repeated");
		start = out->decoded.size;
		escapes_decode(value, &out->decoded);
		parts[part] = text_after(buffer_text(&out->decoded), start);
		out->is_presigned |= part == PART_ALGORITHM || part == PART_CREDENTIAL;
	}
	return out->is_presigned ? assemble(parts, out) : 0;
}

int aws_signature_of(const struct http_request *request, struct aws_signature *out)
{
	int found = aws_signature_of_query(request->target, out);
	size_t headers = 0;

	for (size_t i = 0; found >= 0 && i < request->header_count; i++) {
		int result;

		if (!header_is(&request->headers[i], "authorization"))
			continue;
		headers++;
		result = aws_signature_of_header(request->headers[i].value, out);
		found = result < 0 ? result : found + result;
	}
	if (found > 0 && headers + out->is_presigned > 1)
		return malformed("stands beside another authorization; send just one");
	return found;
}

void aws_signature_free(struct aws_signature *signature)
{
	buffer_free(&signature->decoded);
	*signature = (struct aws_signature){ 0 };
}
