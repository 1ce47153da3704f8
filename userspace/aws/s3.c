/*
 * A server passes over a key of the query that it does not know, and `DELETE /bucket?new` is then
 * the end of the bucket. So every key must be a known one, spelled as the SDKs spell it.
 */
#include "aws/s3.h"

#include "aws/s3_operations.h"
#include "policy/media.h"
#include "policy/url_path.h"

#define UNKNOWN_OPERATION "its method and its query are those of no S3 operation that reins knows"

struct reading {
	const struct http_request *request;
	const struct aws_service *s3;
	const char *selector;
	struct aws_call *call;
};

static bool is_exactly(struct text text, const char *word)
{
	return text_equal(text, text_of(word));
}

static struct text query_of(const struct http_request *request)
{
	struct text query = request->target;

	(void)text_take_until(&query, "?");
	return query;
}

/* Counts the values in the query, and gives the last as it was sent. */
static size_t key_find(const struct http_request *request, const char *lower, struct text *out)
{
	size_t count = 0;

	for (struct text rest = query_of(request); rest.size;) {
		struct text value = text_take_until(&rest, "&");

		if (text_is_word(text_take_until(&value, "="), lower)) {
			*out = value;
			count++;
		}
	}
	return count;
}

/* S3 takes its headers in the query too. */
static size_t option_find(const struct http_request *request, const char *lower, struct text *out)
{
	size_t headers = header_find(request, lower, out);

	return headers + key_find(request, lower, out);
}

static bool has_option(const struct http_request *request, const char *lower)
{
	return option_find(request, lower, &(struct text){ 0 });
}

/* Does it choose no operation? */
static bool is_plain_key(struct text key)
{
	static const char *const keys[] = {
		"AWSAccessKeyId",
		"Expires",
		"Signature",
		"bucket-region",
		"content-md5",
		"content-type",
		"continuation-token",
		"delimiter",
		"encoding-type",
		"fetch-owner",
		"id",
		"key-marker",
		"marker",
		"max-buckets",
		"max-directory-buckets",
		"max-keys",
		"max-parts",
		"max-uploads",
		"part-number-marker",
		"partNumber",
		"prefix",
		"select-type",
		"start-after",
		"upload-id-marker",
		"version-id-marker",
		"versionId",
		"x-id",
	};
	struct text start = key;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (is_exactly(key, keys[i]))
			return true;
	return !text_holds(key, '%') &&
	       (text_starts_with(key, "response-") || text_is_word(text_take(&start, 6), "x-amz-"));
}

static const char *selector_named(struct text key)
{
	for (size_t i = 0; i < s3_operation_count; i++)
		if (is_exactly(key, s3_operations[i].selector))
			return s3_operations[i].selector;
	return NULL;
}

/* Returns "" for none, and NULL if servers could differ on it. */
static const char *selector_of(const struct http_request *request)
{
	struct text rest = query_of(request);
	const char *selector = "";

	if (text_holds(rest, ';') || text_holds(request->target, '#'))
		return NULL;
	while (selector && rest.size) {
		struct text value = text_take_until(&rest, "&"), key = text_take_until(&value, "=");

		if (!key.size || is_plain_key(key))
			continue;
		if (*selector || (is_exactly(key, "uploadId") && !value.size))
			return NULL;
		selector = selector_named(key);
	}
	return selector;
}

static bool is_s3_label(struct text label)
{
	return is_exactly(label, "s3") || text_starts_with(label, "s3-");
}

/* How many buckets the host may name, with a bit for 0 and one for 1. */
enum style {
	STYLE_PATH = 1 << 0,
	STYLE_VIRTUAL = 1 << 1,
};

/* A VPC endpoint is "bucket.vpce-ID.s3...", with that very word. */
static enum style style_at_aws(const char *name, struct text front)
{
	if (strstr(name + front.size, ".vpce.")) {
		(void)label_take_last(&front);
		(void)label_take_last(&front);
	}
	return front.size ? STYLE_VIRTUAL : STYLE_PATH;
}

/* Only the server knows whether "a.example.com" is itself, or its bucket "a". */
static unsigned styles_elsewhere(const char *name)
{
	struct text rest = text_of(name), first = text_take_until(&rest, ".");

	if (!text_holds(rest, '.') && !is_exactly(rest, "localhost"))
		return STYLE_PATH;
	while (rest.size)
		if (is_s3_label(text_take_until(&rest, ".")))
			return STYLE_VIRTUAL;
	return is_exactly(first, "s3") ? STYLE_PATH : STYLE_PATH | STYLE_VIRTUAL;
}

static unsigned levels_of_path(struct text path, unsigned styles)
{
	unsigned in_path, levels = 0;

	(void)text_take_until(&path, "/");
	in_path = !path.size ? S3_SERVICE : S3_BUCKET;
	(void)text_take_until(&path, "/");
	if (styles & STYLE_PATH)
		levels |= 1U << (path.size ? S3_OBJECT : in_path);
	if (styles & STYLE_VIRTUAL)
		levels |= 1U << (in_path + 1);
	return levels;
}

/* With a bit for each. S3 takes "/bucket/x/.." for an object, and others for the bucket. */
static unsigned levels_of(const struct http_request *request, unsigned styles)
{
	_cleanup_(paths_free) struct paths paths = { 0 };
	struct text target = request->target;
	unsigned levels = levels_of_path(text_take_until(&target, "?"), styles);

	if (paths_add_readings(&paths, request->target) < 0)
		return (1U << S3_LEVELS) - 1;
	for (size_t i = 0; i < paths.count; i++)
		levels |= levels_of_path(buffer_text(&paths.list[i]), styles);
	return levels;
}

static const struct s3_operation *operation_at(const struct http_request *request,
					       enum s3_level level, const char *selector,
					       bool takes_variant)
{
	for (const struct s3_operation *operation = s3_operations;
	     operation < s3_operations + s3_operation_count; operation++)
		if (operation->level == level && is_exactly(request->method, operation->method) &&
		    strcmp(operation->selector, selector) == 0 &&
		    (!operation->variant ||
		     (takes_variant && has_option(request, operation->variant))))
			return operation;
	return NULL;
}

static void add(const struct reading *reading, const char *name, const char *alias,
		const char *other_alias)
{
	aws_call_add(reading->call, reading->s3, text_of(name), alias, other_alias);
}

/* Any but these lets others in. */
static bool grants_access(const struct http_request *request)
{
	struct text acl;
	size_t count = option_find(request, "x-amz-acl", &acl);

	return count > 1 ||
	       (count && !is_exactly(acl, "private") && !is_exactly(acl, "bucket-owner-read") &&
		!is_exactly(acl, "bucket-owner-full-control")) ||
	       has_option(request, "x-amz-grant-read") ||
	       has_option(request, "x-amz-grant-write") ||
	       has_option(request, "x-amz-grant-read-acp") ||
	       has_option(request, "x-amz-grant-write-acp") ||
	       has_option(request, "x-amz-grant-full-control");
}

/* IAM asks for these too, when a request's headers do their work. */
static void add_of_headers(const struct reading *reading, enum s3_level level)
{
	static const struct {
		const char *option, *action;
	} extras[] = {
		{ "x-amz-tagging", "PutObjectTagging" },
		{ "x-amz-object-lock-mode", "PutObjectRetention" },
		{ "x-amz-object-lock-legal-hold", "PutObjectLegalHold" },
		{ "x-amz-bypass-governance-retention", "BypassGovernanceRetention" },
	};

	if (grants_access(reading->request))
		add(reading, level == S3_OBJECT ? "PutObjectAcl" : "PutBucketAcl", NULL, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
		if (has_option(reading->request, extras[i].option))
			add(reading, extras[i].action, NULL, NULL);
}

static const char *name_for_version(const char *action)
{
	static const char *const names[][2] = {
		{ "GetObject", "GetObjectVersion" },
		{ "DeleteObject", "DeleteObjectVersion" },
		{ "GetObjectAcl", "GetObjectVersionAcl" },
		{ "PutObjectAcl", "PutObjectVersionAcl" },
		{ "GetObjectAttributes", "GetObjectVersionAttributes" },
		{ "GetObjectTagging", "GetObjectVersionTagging" },
		{ "PutObjectTagging", "PutObjectVersionTagging" },
		{ "DeleteObjectTagging", "DeleteObjectVersionTagging" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(action, names[i][0]) == 0)
			return names[i][1];
	return NULL;
}

/* What else an operation does, or may do by a body that is not read. */
static void add_side_effects(const struct reading *reading, const struct s3_operation *operation)
{
	static const struct {
		const char *name, *alias, *other_alias;
	} effects[] = {
		{ "CopyObject", "GetObject", "GetObjectVersion" },
		{ "CopyObject", "GetObject", NULL },
		{ "UploadPartCopy", "GetObject", "GetObjectVersion" },
		{ "UploadPartCopy", "GetObject", NULL },
		{ "RenameObject", "DeleteObject", NULL },
		{ "DeleteObjects", "DeleteObject", "DeleteObjectVersion" },
		{ "PostObject", "PutObject", "PutObjectAcl" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(effects); i++)
		if (strcmp(operation->name, effects[i].name) == 0)
			add(reading, operation->name, effects[i].alias, effects[i].other_alias);
}

static void add_operation(const struct reading *reading, const struct s3_operation *operation)
{
	const struct http_request *request = reading->request;
	const char *versioned = name_for_version(operation->permission ?: operation->name);
	struct text version;
	size_t versions = key_find(request, "versionid", &version);

	if (versions != 1 || !version.size || !versioned)
		add(reading, operation->name, operation->permission, NULL);
	if (versions && versioned)
		add(reading, operation->name, operation->permission, versioned);
	add_side_effects(reading, operation);
	if (!is_exactly(request->method, "GET") && !is_exactly(request->method, "HEAD"))
		add_of_headers(reading, operation->level);
}

/* Some servers take a copy's source only from a header that is not empty. */
static bool may_be_no_copy(const struct http_request *request)
{
	struct text source;

	return is_exactly(request->method, "PUT") &&
	       (header_find(request, "x-amz-copy-source", &source) != 1 || !source.size);
}

/* Returns whether the selector has a meaning at that level. If not, a server may pass over it. */
static bool add_level(const struct reading *reading, enum s3_level level)
{
	const struct http_request *request = reading->request;
	const struct s3_operation *exact = operation_at(request, level, reading->selector, true);
	const struct s3_operation *operation = exact ?: operation_at(request, level, "", true);

	if (operation)
		add_operation(reading, operation);
	if (operation && operation->variant && may_be_no_copy(request))
		add_operation(reading, operation_at(request, level, operation->selector, false));
	return exact;
}

/* Some SDKs add the operation's name. S3 ignores it, but another server might not. */
static bool agrees_with_id(const struct reading *reading)
{
	struct text id;
	size_t count = key_find(reading->request, "x-id", &id);

	for (size_t i = 0; count == 1 && i < reading->call->action_count; i++)
		if (is_exactly(id, reading->call->actions[i].operation) ||
		    (is_exactly(id, "ListDirectoryBuckets") &&
		     strcmp(reading->call->actions[i].operation, "ListBuckets") == 0))
			return true;
	return !count;
}

/* S3 Control signs as S3 does, and a server of S3 may play other services at its root. */
static bool may_be_for_another(const struct http_request *request, bool is_at_aws)
{
	struct text type, target = request->target, path = text_take_until(&target, "?");

	if (has_option(request, "x-amz-target") || has_option(request, "smithy-protocol"))
		return true;
	return !is_at_aws &&
	       (has_option(request, "x-amz-account-id") || text_starts_with(path, "/v20180820/") ||
		(is_exactly(request->method, "POST") && is_exactly(path, "/") &&
		 (header_find(request, "content-type", &type) > 1 ||
		  media_of(type) == MEDIA_FORM)));
}

void s3_read(const struct http_request *request, const struct aws_host *host, struct aws_call *call)
{
	const struct reading reading = { request, aws_service_named(text_of("s3")),
					 selector_of(request), call };
	unsigned levels = levels_of(request, host ? style_at_aws(request->host, host->front)
						  : styles_elsewhere(request->host));
	bool is_known = false;

	if (may_be_for_another(request, host))
		aws_call_fail(call, "it may be for S3, or for another service");
	for (enum s3_level level = 0; reading.selector && level < S3_LEVELS; level++)
		if (levels >> level & 1)
			is_known |= add_level(&reading, level);
	if (!is_known)
		aws_call_fail(call, UNKNOWN_OPERATION);
	else if (!agrees_with_id(&reading))
		aws_call_fail(call, "its x-id names another operation");
}
