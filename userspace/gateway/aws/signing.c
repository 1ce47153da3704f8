#include "gateway/aws/signing.h"

#include <llhttp.h>

#include "base/error.h"
#include "gateway/aws/signed_head.h"
#include "gateway/head.h"
#include "policy/credential.h"
#include "policy/media.h"

#define UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
#define SIGNED_CHUNKS "STREAMING-" AWS_ALGORITHM "-PAYLOAD"

enum {
	MAX_PRESIGNED_SECONDS = 7 * 24 * 3600,
};

/* What x-amz-content-sha256 may say. */
struct payload_kind {
	const char *word;
	bool is_in_chunks, are_chunks_signed, has_trailers;
};

static const struct payload_kind hashed, unsaid;
static const struct payload_kind worded[] = {
	{ .word = UNSIGNED_PAYLOAD },
	{ "STREAMING-" UNSIGNED_PAYLOAD "-TRAILER", .is_in_chunks = true },
	{ SIGNED_CHUNKS, .is_in_chunks = true, .are_chunks_signed = true },
	{ SIGNED_CHUNKS "-TRAILER", .is_in_chunks = true, .are_chunks_signed = true,
	  .has_trailers = true },
};

static bool is_s3(struct text service)
{
	static const char *const names[] = { "s3", "s3-object-lambda", "s3-outposts", "s3express" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (text_equal(service, text_of(names[i])))
			return true;
	return false;
}

/* The server would only say that it does not know the key. */
static u16 refuse_other_schemes(const struct http_request *request, bool is_malformed)
{
	bool is_named = text_has(request->target, "AWSAccessKeyId=" AWS_PLACEHOLDER_ID) ||
			text_has(request->target, "Credential=" AWS_PLACEHOLDER_ID);

	for (size_t i = 0; i < request->header_count; i++)
		is_named |= (header_is(&request->headers[i], "authorization") ||
			     header_is(&request->headers[i], "x-amzn-authorization")) &&
			    text_has(request->headers[i].value, AWS_PLACEHOLDER_ID);
	if (!is_named)
		return 0;
	if (is_malformed)
		return fail(HTTP_STATUS_BAD_REQUEST, "the request cannot be signed: %s", failure());
	return fail(HTTP_STATUS_FORBIDDEN,
		    "the gateway signs only with Signature Version 4; have the client use that "
		    "(for S3 in boto3, signature_version=\"s3v4\")");
}

/* The server cannot: what it gets is signed anew. */
static u16 check_expiry(struct text target, struct text time_given)
{
	_cleanup_(freep) char *stamp = text_to_string(time_given), *digits = NULL;
	struct tm parts = { 0 };
	const char *end = strptime(stamp, AWS_TIME_FORMAT, &parts);
	long seconds;

	(void)text_take_until(&target, "?");
	while (target.size && !digits) {
		struct text value = text_take_until(&target, "&");

		if (is_word(text_take_until(&value, "="), "x-amz-expires"))
			digits = text_to_string(value);
	}
	seconds = digits ? strtol(digits, NULL, 10) : MAX_PRESIGNED_SECONDS;
	if (!end || *end || seconds < 0 || seconds > MAX_PRESIGNED_SECONDS)
		return fail(
			HTTP_STATUS_BAD_REQUEST,
			"the presigned URL needs an X-Amz-Date, and an X-Amz-Expires of at most a week");
	if (timegm(&parts) + seconds < time(NULL))
		return fail(HTTP_STATUS_FORBIDDEN, "the presigned URL has expired; make a new one");
	return 0;
}

static const struct payload_kind *kind_of(struct text word)
{
	u8 hash[SHA256_DIGEST_LENGTH];

	for (size_t i = 0; i < ARRAY_SIZE(worded); i++)
		if (text_equal(word, text_of(worded[i].word)))
			return &worded[i];
	return hex_decode(hash, sizeof(hash), word) ? &hashed : NULL;
}

static u16 read_payload(struct signing *signing, const struct http_request *request)
{
	struct text word, type;
	size_t count = header_find(request, "x-amz-content-sha256", &word);

	(void)header_find(request, "content-type", &type);
	if (text_equal(word, text_of("STREAMING-" AWS_ALGORITHM "-EVENTS")) ||
	    (!signing->is_s3 && text_starts_with(type, "application/vnd.amazon.eventstream")))
		return fail(
			HTTP_STATUS_FORBIDDEN,
			"the gateway does not sign a stream of events; use a call that takes its input whole");
	signing->kind = count ? kind_of(word) : &unsaid;
	if (count > 1 || !signing->kind)
		return fail(
			HTTP_STATUS_BAD_REQUEST,
			"x-amz-content-sha256 must be one SHA-256 in lower case, " UNSIGNED_PAYLOAD
			", or one of S3's forms of streaming");
	if (signing->kind->is_in_chunks && !signing->is_s3)
		return fail(
			HTTP_STATUS_FORBIDDEN,
			"the gateway signs a payload in chunks only for S3; send the body whole");
	if (count)
		memcpy(signing->payload.text, word.bytes, word.size);
	signing->states_payload = count || signing->is_s3;
	if (!signing->kind->is_in_chunks)
		signing->body_limit = signing->is_s3 ? MAX_JUDGED_BODY : MAX_HASHED_BODY;
	return 0;
}

static u16 examine(struct signing *signing, const struct http_request *request)
{
	const struct aws_signature *given = &signing->given;
	u16 status = 0;

	if (given->is_4a)
		return fail(
			HTTP_STATUS_FORBIDDEN,
			"the gateway does not sign for several regions (SigV4a); call an endpoint of one region");
	if (given->is_presigned)
		status = check_expiry(request->target, given->time);
	signing->is_s3 = is_s3(given->service);
	return status ?: read_payload(signing, request);
}

u16 signing_begin(const struct http_request *request, struct signing **out)
{
	struct signing *signing = xcalloc(1, sizeof(*signing));
	int found = aws_signature_of(request, &signing->given);
	u16 status = found > 0 ? 0 : refuse_other_schemes(request, found < 0);

	*out = NULL;
	if (found > 0 && text_equal(signing->given.key_id, text_of(AWS_PLACEHOLDER_ID))) {
		status = examine(signing, request);
		if (!status)
			*out = take_ptr(&signing);
	}
	signing_end(signing);
	return status;
}

/*
 * With the client's word for a body that a rule may have read, the signature would be good for
 * another. No rule has read one that is over the limit, and its length is signed.
 */
u16 signing_settle_payload(struct signing *signing, const struct text *body)
{
	struct hex hash;

	if (signing->kind->is_in_chunks || (!body && signing->kind == &hashed))
		return 0;
	if (!body && !signing->is_s3)
		return fail(
			HTTP_STATUS_PAYLOAD_TOO_LARGE,
			"the gateway signs a body of at most %d MiB; put it into S3, and name it there",
			MAX_HASHED_BODY >> 20);
	hash = body ? sha256_of(*body) : (struct hex){ UNSIGNED_PAYLOAD };
	if (signing->kind == &hashed && strcmp(hash.text, signing->payload.text) != 0)
		return fail(HTTP_STATUS_BAD_REQUEST,
			    "x-amz-content-sha256 is not the hash of the body");
	signing->payload = hash;
	return 0;
}

void signing_write_head(struct signing *signing, struct text head, struct key_parts key,
			struct buffer *out)
{
	const struct signing_terms terms = { key, signing->payload.text, signing->is_s3,
					     signing->states_payload };
	struct signer *signer = &signing->signer;

	signer_begin(signer, key.secret, time(NULL), signing->given.region, signing->given.service);
	signed_head_write(head, &terms, signer, out);
	value_release(signing->echo);
	signing->echo = value_of_signature(text_of(signer->signature.text));
	chunks_free(&signing->chunks);
	if (signing->kind->are_chunks_signed)
		signing->chunks = (struct chunks){ .signer = signer,
						   .has_trailers = signing->kind->has_trailers };
}

void signing_end(struct signing *signing)
{
	if (!signing)
		return;
	aws_signature_free(&signing->given);
	chunks_free(&signing->chunks);
	signer_wipe(&signing->signer);
	value_release(signing->echo);
	free(signing);
}
