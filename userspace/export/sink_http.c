/* One POST for each parcel. */
#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/curl.h"
#include "base/error.h"
#include "base/message.h"
#include "base/places.h"
#include "export/header.h"
#include "export/sink.h"
#include "reins/internal/otlp_answer.pb-c.h"

#define PROTOBUF_TYPE "application/x-protobuf"

enum {
	MAX_ANSWER = 256 << 10, /* headers and body together */
	SHORTEST_SECRET = 5,
	GZIP_WINDOW_BITS = 15 + 16,
	GZIP_MEMORY_LEVEL = 8,
};

struct http {
	struct sink sink;
	const struct dialect *dialect;
	CURL *curl;
	struct buffer request, packed, answer;
	size_t heard;
	struct strings values; /* of the settings' headers, as last sent */
	char error[CURL_ERROR_SIZE];
};

DEFINE_CLEANUP(struct curl_slist *, curl_slist_free_all)

static size_t hear_header(char *bytes, size_t one, size_t size, void *context)
{
	struct http *http = context;

	(void)bytes;
	http->heard += one * size;
	return http->heard > MAX_ANSWER ? 0 : size;
}

static size_t hear_body(char *bytes, size_t one, size_t size, void *context)
{
	size = hear_header(bytes, one, size, context);
	buffer_append(&((struct http *)context)->answer, bytes, size);
	return size;
}

static void gzip(struct buffer *out, struct text plain)
{
	z_stream stream = { .next_in = (const Bytef *)plain.bytes, .avail_in = (uInt)plain.size };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		xchecked(NULL);
	stream.avail_out = (uInt)deflateBound(&stream, plain.size);
	stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
	deflate(&stream, Z_FINISH);
	buffer_commit(out, stream.total_out);
	deflateEnd(&stream);
}

static struct text make_body(struct http *http, struct text records)
{
	if (http->dialect->format != FORMAT_OTLP)
		return records;
	http->request.size = http->packed.size = 0;
	format_otlp_request(&http->request, http->dialect, records);
	gzip(&http->packed, buffer_text(&http->request));
	return buffer_text(&http->packed);
}

static void add_header(struct curl_slist **list, const char *name, const char *value)
{
	_cleanup_(freep) char *line = xasprintf("%s: %s", name, value);

	*list = xchecked(curl_slist_append(*list, line));
}

static int make_headers(struct http *http, struct curl_slist **list)
{
	static const char *const types[] = {
		[FORMAT_PROTOBUF] = "application/octet-stream",
		[FORMAT_JSON] = "application/x-ndjson",
		[FORMAT_OCSF] = "application/x-ndjson",
		[FORMAT_OTLP] = PROTOBUF_TYPE,
	};
	const struct destination *destination = http->sink.destination;
	bool has_type = false;

	strings_free(&http->values);
	for (size_t i = 0; i < destination->header_count; i++) {
		const struct header *header = &destination->headers[i];
		char *value;
		int err = header_value(header, &value);

		if (err < 0)
			return err;
		strings_take(&http->values, value);
		add_header(list, header->name, value);
		has_type |= strcasecmp(header->name, "Content-Type") == 0;
	}
	if (!has_type)
		add_header(list, "Content-Type", types[destination->format]);
	if (destination->format == FORMAT_OTLP)
		add_header(list, "Content-Encoding", "gzip");
	add_header(list, "Expect", ""); /* which takes libcurl's own away */
	return 0;
}

/* Any longer part of the address that the exporter's name leaves out may be a secret. */
static bool quotes_address(const struct destination *destination, const char *message)
{
	static const char separators[] = ":/@?&=";

	for (const char *part = destination->address; *part; part += strspn(part, separators)) {
		size_t size = strcspn(part, separators);

		if (size >= SHORTEST_SECRET && memmem(message, strlen(message), part, size) &&
		    !memmem(destination->name, strlen(destination->name), part, size))
			return true;
		part += size;
	}
	return false;
}

/* A receiver may quote what it was sent. The secret of "Bearer TOKEN" is its last word. */
static const char *without_secrets(const struct http *http, const char *message)
{
	for (size_t i = 0; i < http->values.count; i++) {
		const char *space = strrchr(http->values.list[i], ' ');

		if (strstr(message, space ? space + 1 : http->values.list[i]))
			return "(its message quotes a header)";
	}
	if (quotes_address(http->sink.destination, message))
		return "(its message quotes the address)";
	return *message ? message : "no reason given";
}

static int read_otlp_answer(struct http *http, size_t count, struct receipt *receipt)
{
	_cleanup_(message_freep) Reins__Internal__OtlpAnswer *answer =
		reins__internal__otlp_answer__unpack(NULL, http->answer.size,
						     (const uint8_t *)http->answer.bytes);
	const Reins__Internal__OtlpPartialSuccess *partial =
		answer ? answer->partial_success : NULL;
	const char *type = NULL;

	curl_easy_getinfo(http->curl, CURLINFO_CONTENT_TYPE, &type);
	/* Some receivers say "OK" in their own way, but a page is a sign-in form or the like. */
	if (http->answer.size && !(answer && type && starts_with(type, PROTOBUF_TYPE)) &&
	    !(type && (starts_with(type, "application/json") || starts_with(type, "text/plain"))))
		return fail(-EPROTO, "the receiver's answer is not OTLP");
	if (partial && partial->rejected_log_records > 0) {
		uint64_t rejected = (uint64_t)partial->rejected_log_records;

		receipt->rejected = rejected < count ? rejected : count;
		failure_set("the receiver rejected %" PRIu64 " of %zu events: %s",
			    receipt->rejected, count,
			    without_secrets(http, partial->error_message));
	}
	return 0;
}

static const char *advice_for(long status)
{
	if (status / 100 == 3)
		return "; reins follows no redirect, so set 'to' to its target";
	switch (status) {
	case 401:
	case 403:
		return "; check 'headers'";
	case 404:
	case 405:
		return "; check the path in 'to'";
	case 400:
	case 415:
	case 422:
		return "; check 'format'";
	default:
		return "";
	}
}

static int read_answer(struct http *http, size_t count, struct receipt *receipt)
{
	curl_off_t seconds = 0;
	long status = 0;

	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
	if (status / 100 == 2)
		return http->dialect->format == FORMAT_OTLP ? read_otlp_answer(http, count, receipt)
							    : 0;
	curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &seconds);
	receipt->retry_after = seconds > 0 ? (uint64_t)seconds : 0;
	return fail(status == 400 || status == 413 || status == 422 ? -EMSGSIZE : -EREMOTEIO,
		    "the receiver answered HTTP %ld%s", status, advice_for(status));
}

static int http_send(struct sink *sink, struct parcel parcel, struct receipt *receipt)
{
	_cleanup_(curl_slist_free_allp) struct curl_slist *headers = NULL;
	struct http *http = (struct http *)sink;
	int err = make_headers(http, &headers);
	struct text body;
	CURLcode code;

	if (err < 0)
		return err;
	body = make_body(http, parcel.bytes);
	http->heard = http->answer.size = 0;
	code = curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, headers)
		       ?: curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE, (long)body.size)
		       ?: curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, body.bytes)
		       ?: curl_easy_perform(http->curl);
	if (http->heard > MAX_ANSWER)
		return fail(-EPROTO, "the receiver's answer is longer than %d bytes", MAX_ANSWER);
	if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
		return fail(-EPROTO, "the receiver's answer is not HTTP");
	if (code != CURLE_OK)
		return fail(-EIO, "%s", *http->error ? http->error : curl_easy_strerror(code));
	return read_answer(http, parcel.count, receipt);
}

static void http_close(struct sink *sink)
{
	struct http *http = (struct http *)sink;

	curl_easy_cleanup(http->curl);
	buffer_free(&http->request);
	buffer_free(&http->packed);
	buffer_free(&http->answer);
	strings_free(&http->values);
	free(http);
}

/* By default libcurl verifies the chain and the name, and follows no redirect. */
static bool set_options(struct http *http)
{
	const struct destination *destination = http->sink.destination;
	const struct tls_settings *tls = &destination->tls;
	CURL *curl = http->curl;

	if (tls->ca && (curl_easy_setopt(curl, CURLOPT_CAINFO, tls->ca) ||
			curl_easy_setopt(curl, CURLOPT_CAPATH, NULL)))
		return false;
	return !(curl_easy_setopt(curl, CURLOPT_URL, destination->address) ||
		 /* Whoever starts the daemon must not divert events through a variable. */
		 curl_easy_setopt(curl, CURLOPT_PROXY, "") ||
		 curl_easy_setopt(curl, CURLOPT_USERAGENT, "reins/" REINS_VERSION) ||
		 curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)destination->timeout) ||
		 curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) ||
		 curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L) ||
		 curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) ||
		 curl_easy_setopt(curl, CURLOPT_SSLCERT, tls->cert) ||
		 curl_easy_setopt(curl, CURLOPT_SSLKEY, tls->key) ||
		 curl_easy_setopt(curl, CURLOPT_KEYPASSWD, "") ||
		 curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->error) ||
		 curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, hear_header) ||
		 curl_easy_setopt(curl, CURLOPT_HEADERDATA, http) ||
		 curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, hear_body) ||
		 curl_easy_setopt(curl, CURLOPT_WRITEDATA, http));
}

int http_sink_open(const struct destination *destination, const struct dialect *dialect,
		   struct sink **out)
{
	static const struct sink_type type = { .send = http_send, .close = http_close };
	struct http *http = xcalloc(1, sizeof(*http));

	http->sink = (struct sink){ &type, destination, -1 };
	http->dialect = dialect;
	http->curl = curl_easy_init();
	if (!http->curl || !set_options(http)) {
		http_close(&http->sink);
		return fail(-ENOTSUP, "this libcurl lacks something that HTTP export needs");
	}
	*out = &http->sink;
	return 0;
}
