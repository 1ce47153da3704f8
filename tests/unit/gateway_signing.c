/* The signatures that are spelled out here are those of the examples in S3's API reference. */
#include "gateway/aws/canonical.h"
#include "gateway/aws/signed_head.h"
#include "gateway/aws/stale_key.h"
#include "gateway/bounds.h"
#include "support/chunk_kit.h"
#include "support/policy_kit.h"
#include "support/scrub_kit.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
#define SIGNER(name) _cleanup_(signer_wipe) struct signer name = example_signer()

#define SECRET "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"
#define BLANK "0000000000000000000000000000000000000000000000000000000000000000"
#define LINE(size) size ";chunk-signature=" BLANK "\r\n"
#define LAST_TRAILER "x-amz-trailer-signature:" BLANK "\r\n"

enum {
	MAY_24_2013 = 1369353600,
};

static struct signer example_signer(void)
{
	struct signer signer = { 0 };

	signer_begin(&signer, text_of(SECRET), MAY_24_2013, text_of("us-east-1"), text_of("s3"));
	return signer;
}

static void sign_upload(struct signer *signer, const char *payload, const char *header,
			struct buffer *out)
{
	const struct signing_terms terms = { { .id = text_of("ID") }, payload, true, true };
	BUFFER(head);

	buffer_printf(&head,
		      "PUT /examplebucket/chunkObject.txt HTTP/1.1\r\nHost: s3.amazonaws.com\r\n"
		      "X-Amz-Storage-Class: REDUCED_REDUNDANCY\r\nAuthorization: mine\r\n"
		      "x-amz-date: mine\r\nX-Amz-Security-Token: mine\r\nUser-Agent: me\r\n"
		      "Content-Encoding: aws-chunked\r\nx-amz-decoded-content-length: 66560\r\n"
		      "%s\r\n\r\n",
		      header);
	signed_head_write(buffer_text(&head), &terms, signer, out);
}

static void add_chunk(size_t size, const char *signature, struct buffer *out)
{
	buffer_printf(out, "%zx;chunk-signature=%s\r\n", size, signature);
	memset(buffer_reserve(out, size), 'a', size);
	buffer_commit(out, size);
	buffer_append(out, "\r\n", size ? 2 : 0);
}

static void add_upload(const char *const signatures[3], const char *end, struct buffer *out)
{
	add_chunk(65536, signatures[0], out);
	add_chunk(1024, signatures[1], out);
	add_chunk(0, signatures[2], out);
	buffer_add(out, text_of(end));
}

static void assert_upload(const struct signer *seeded, const char *const signatures[3],
			  const char *end, const char *signed_end)
{
	static const size_t steps[] = { 1, 7, 4096, SIZE_MAX };
	BUFFER(expected);
	BUFFER(body);

	add_upload((const char *[]){ BLANK, BLANK, BLANK }, end, &body);
	add_upload(signatures, signed_end, &expected);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct signer signer = *seeded;
		struct chunks chunks = { .signer = &signer, .has_trailers = strchr(end, ':') };
		BUFFER(out);

		assert_int_equal(sign_in_pieces(&chunks, buffer_text(&body), steps[i], &out), 0);
		assert_true(text_equal(buffer_text(&out), buffer_text(&expected)));
	}
}

static void an_upload_in_chunks_gets_the_published_signatures(void **state)
{
	static const char *const signatures[] = {
		"ad80c730a21e5b8d04586a2213dd63b9a0e99e0e2307b0ade35a65485a288648",
		"0055627c9e194cb4542bae2aa5492e3c1575bbb81b612b7d234b86a503ef5497",
		"b6c6ea8a5354eaf15b3cb7646744f4275b71ea724fed81ceb9323e279d449df9",
	};
	SIGNER(signer);
	BUFFER(head);

	(void)state;
	sign_upload(&signer, "STREAMING-AWS4-HMAC-SHA256-PAYLOAD", "Content-Length: 66824", &head);
	assert_contains(
		head.bytes,
		"\r\nAuthorization: AWS4-HMAC-SHA256 Credential=ID/20130524/us-east-1/s3/aws4_request, "
		"SignedHeaders=content-encoding;content-length;host;x-amz-content-sha256;x-amz-date;"
		"x-amz-decoded-content-length;x-amz-storage-class, "
		"Signature=4f232c4386841ef735655705268965c44a0e4690baa4adea153f7db9fa80a0a9\r\n\r\n");
	assert_null(strstr(head.bytes, "mine"));
	assert_upload(&signer, signatures, "\r\n", "\r\n");
}

static void trailers_get_theirs_however_their_lines_end(void **state)
{
	static const char *const signatures[] = {
		"b474d8862b1487a5145d686f57f013e54db672cee1c953b3010fb58501ef5aa2",
		"1c1344b170168f8e65b41376b44b20fe354e373826ccbbe2c1d40a8cae51e5c7",
		"2ca2aba2005185cf7159c6277faf83795951dd77a3a99e6e65d5c9f85863f992",
	};
	static const char *const checksums[] = { "x-amz-checksum-crc32c:sOO8/Q==\r\n",
						 "x-amz-checksum-crc32c:sOO8/Q==\n\r\n",
						 "\r\nX-Amz-Checksum-Crc32c: sOO8/Q==\r\n" };
	SIGNER(signer);
	BUFFER(head);

	(void)state;
	sign_upload(&signer, "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER",
		    "X-Amz-Trailer: x-amz-checksum-crc32c", &head);
	for (size_t i = 0; i < ARRAY_SIZE(checksums); i++) {
		BUFFER(signed_end);
		BUFFER(end);

		buffer_printf(&end, "%s" LAST_TRAILER "\r\n", checksums[i]);
		buffer_printf(&signed_end, "%sx-amz-trailer-signature:%s\r\n\r\n", checksums[i],
			      "d81f82fc3505edab99d459891051a732e8730629a2e4a59689829ca17fe2e435");
		assert_upload(&signer, signatures, end.bytes, signed_end.bytes);
	}
}

static const char *fault_of(const char *body, bool has_trailers)
{
	SIGNER(signer);
	struct chunks chunks = { .signer = &signer, .has_trailers = has_trailers };
	BUFFER(out);

	return sign_in_pieces(&chunks, text_of(body), 5, &out) < 0 ? failure() : "none";
}

static void malformed_chunks_are_refused_with_their_cause(void **state)
{
	(void)state;
	assert_contains(fault_of(LINE("2") "ab\r\n" LINE("0") "\r\n", false), "none");
	assert_contains(fault_of("2\r\nab\r\n0\r\n\r\n", false), "its size and signature");
	assert_contains(fault_of(LINE("-2"), false), "its size and signature");
	assert_contains(fault_of(LINE("00000000000000002"), false), "too long");
	assert_contains(fault_of(LINE("1") "ab\r\n", false), "where its size says");
	assert_contains(fault_of(LINE("2") "ab\r\n", false), "ends within");
	assert_contains(fault_of(LINE("0") "\r\nmore", false), "follows the last");
	assert_contains(fault_of(LINE("0") LAST_TRAILER, false), "follows the last");
	assert_contains(fault_of(LINE("0") "\r\n", true), "ends within");
	assert_contains(fault_of(LINE("0") "x-amz-acl:public-read\r\n" LAST_TRAILER, true),
			"not checksums");
}

static void chunks_keep_to_their_bounds_and_give_back_their_room(void **state)
{
	const unsigned all = bounds.held_bytes;

	(void)state;
	assert_contains(fault_of(LINE("800000"), false), "ends within");
	assert_contains(fault_of(LINE("800001"), false), "over 8 MiB");
	assert_contains(fault_of(LINE("ffffffffffffffff"), false), "over 8 MiB");
	assert_true(bounds_claim(all - 2, true));
	assert_contains(fault_of(LINE("2") "ab\r\n" LINE("2") "cd\r\n" LINE("0") "\r\n", false),
			"none");
	assert_contains(fault_of(LINE("3"), false), "no room");
	bounds_release(all - 2);
}

static void only_s3_takes_a_path_as_it_is(void **state)
{
	static const char *const paths[][2] = {
		{ "/", "/" },		{ "/a/b/..", "/a" },
		{ "//a//b/", "/a/b/" }, { "/a/./b/../c", "/a/c" },
		{ "/a/../../..", "/" }, { "/a%20b:~", "/a%2520b%3A~" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		BUFFER(other);
		BUFFER(s3);

		canonical_path(text_of(paths[i][0]), true, &s3);
		canonical_path(text_of(paths[i][0]), false, &other);
		assert_string_equal(s3.bytes, paths[i][0]);
		assert_string_equal(other.bytes, paths[i][1]);
	}
}

static void a_query_keeps_its_order_and_loses_its_signature(void **state)
{
	BUFFER(canonical);
	BUFFER(sent);

	(void)state;
	query_respell(text_of("b=%7e+;%&&X-Amz-%53ignature=1&a-b&a=2&x-amz-acl=/&a=1=1"), &sent);
	assert_string_equal(sent.bytes, "b=~%20%3B%25&a-b&a=2&x-amz-acl=%2F&a=1%3D1");
	canonical_query(buffer_text(&sent), &canonical);
	assert_string_equal(canonical.bytes, "a=1%3D1&a=2&a-b=&b=~%20%3B%25&x-amz-acl=%2F");
}

static enum staleness staleness(const char *method, const char *response)
{
	_cleanup_(head_free) struct head head = { 0 };
	BUFFER(whole);
	struct text input;

	buffer_printf(&whole, "HTTP/1.1 %s", response);
	input = buffer_text(&whole);
	assert_int_equal(head_read(&head, HEAD_RESPONSE, &input), 1);
	return staleness_of(&head, text_of(method), input);
}

static void a_stale_key_is_told_by_the_code_of_an_error(void **state)
{
	static const struct {
		const char *method, *response;
		enum staleness expected;
	} cases[] = {
		{ "GET", "400 \r\nContent-Length: 19\r\n\r\n<Code>ExpiredToken<", STALE_KEY },
		{ "GET", "200 \r\nContent-Length: 19\r\n\r\n<Code>ExpiredToken<", STALE_NOT },
		{ "GET", "403 \r\nContent-Length: 19\r\n\r\n<Code>AccessDenied<", STALE_NOT },
		{ "GET", "400 \r\nContent-Length: 19\r\n\r\n<Code>Expi", STALE_UNTOLD },
		{ "GET",
		  "400 \r\nTransfer-Encoding: chunked\r\n\r\n5\r\n>Expi\r\n9\r\nredToken<\r\n0\r\n\r\n",
		  STALE_KEY },
		{ "POST", "403 \r\nx-amzn-ErrorType: ExpiredTokenException:http://x/\r\n\r\n",
		  STALE_KEY },
		{ "POST", "403 \r\nx-amzn-ErrorType: AccessDeniedException\r\n\r\n", STALE_NOT },
		{ "HEAD", "400 \r\n\r\n", STALE_KEY },
		{ "HEAD", "403 \r\n\r\n", STALE_NOT },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (staleness(cases[i].method, cases[i].response) != cases[i].expected)
			fail_test("wrong for %s", cases[i].response);
}

static void an_echo_loses_the_key_and_the_signature_in_any_split(void **state)
{
	const struct key_parts key = { text_of("ID"), text_of(SECRET), text_of("IQo/+token=") };
	const char *echo = "<a>" SECRET "<b>IQo/+token=<c>IQo%2F%2Btoken%3D<d>3a 49 51 6f 2f 2b 74 "
			   "6f 6b 65 6e 3d 0a<e>0123456789abcdef<";
	struct value *value, *signature = value_of_signature(text_of("0123456789abcdef"));

	(void)state;
	assert_int_equal(value_learn_key(key, &value), 0);
	for (u64 seed = 1; seed <= 32; seed++) {
		BUFFER(out);

		assert_int_equal(scrub_in_pieces(SCRUB_FREE, text_of(echo), seed, seed, &out), 0);
		assert_string_equal(out.bytes, "<a>reins-placeholder-AWS_SECRET_ACCESS_KEY"
					       "<b>reins-placeholder-AWS_SESSION_TOKEN"
					       "<c>reins-placeholder-AWS_SESSION_TOKEN"
					       "<d>3a reins-placeholder-AWS_SESSION_TOKEN 0a"
					       "<e>reins-placeholder-SIGNATURE<");
	}
	value_release(signature);
	value_release(value);
	assert_int_equal(values_find(text_of("0123456789abcdef")).size, 0);
	assert_int_equal(values_find(key.token).size, key.token.size);
	values_forget();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_upload_in_chunks_gets_the_published_signatures),
		cmocka_unit_test(trailers_get_theirs_however_their_lines_end),
		cmocka_unit_test(malformed_chunks_are_refused_with_their_cause),
		cmocka_unit_test(chunks_keep_to_their_bounds_and_give_back_their_room),
		cmocka_unit_test(only_s3_takes_a_path_as_it_is),
		cmocka_unit_test(a_query_keeps_its_order_and_loses_its_signature),
		cmocka_unit_test(a_stale_key_is_told_by_the_code_of_an_error),
		cmocka_unit_test(an_echo_loses_the_key_and_the_signature_in_any_split),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
