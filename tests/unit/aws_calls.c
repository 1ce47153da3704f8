/* Which action a request calls. tests/host/aws_calls.sh compares ordinary calls with botocore's. */
#include "support/policy_kit.h"

#include "aws/call.h"
#include "gateway/aws/refusal.h"
#include "policy/spelling.h"

#define SIGNED(service) \
	"\nAuthorization: AWS4-HMAC-SHA256 Credential=A/20260101/us-east-1/" service \
	"/aws4_request, SignedHeaders=host, Signature=0"
#define FORM "\nContent-Type: application/x-www-form-urlencoded\n\n"
#define TARGET(name) "\nContent-Type: application/x-amz-json-1.0\nX-Amz-Target: " name
#define EC2 "POST ec2.us-east-1.amazonaws.com /"
#define DYNAMODB "POST dynamodb.us-east-1.amazonaws.com /"
#define CBOR "\nSmithy-Protocol: rpc-v2-cbor\nContent-Type: application/cbor"
#define S3 " s3.amazonaws.com "

/* "METHOD HOST TARGET", lines of headers, an empty line and a body. It lasts until the next. */
static struct http_request request_of(const char *written)
{
	static struct http_header headers[8];
	static char host[256];
	struct text rest = text_of(written), line = text_take_until(&rest, "\n");
	struct http_request request = { .host = host,
					.method = text_take_until(&line, " "),
					.headers = headers };
	struct text name = text_take_until(&line, " ");

	(void)snprintf(host, sizeof(host), "%.*s", (int)name.size, name.bytes);
	request.target = line;
	while ((line = text_take_until(&rest, "\n")).size) {
		name = text_take_until(&line, ":");
		headers[request.header_count++] = (struct http_header){ name, text_trim(line) };
	}
	request.body = rest;
	return request;
}

static void assert_told(const char *written, const char *expected)
{
	const struct http_request request = request_of(written);
	_cleanup_(buffer_free) struct buffer told = { 0 };

	aws_action_tell(&request, &told);
	if (strcmp(told.bytes ?: "", expected) != 0)
		fail_test("%s: expected %s, got %s", written, expected, told.bytes ?: "none");
}

static void assert_unknown(const char *written, const char *cause)
{
	const struct http_request request = request_of(written);
	_cleanup_(aws_call_free) struct aws_call call;

	aws_call_read(&request, &call);
	if (call.action_count || !call.fault || !strstr(call.fault, cause))
		fail_test("%s: expected '%s', got '%s'", written, cause, call.fault ?: "no fault");
}

static void a_host_is_read_from_its_end(void **state)
{
	(void)state;
	assert_told("GET iam.amazonaws.com /?Action=A", "iam:A");
	assert_told("GET sts-fips.us-gov-west-1.amazonaws.com /?Action=A", "sts:A");
	assert_told("GET ec2.eu-west-1.api.aws /?Action=A", "ec2:A");
	assert_told("GET ec2.cn-north-1.amazonaws.com.cn /?Action=A", "ec2:A");
	assert_told("GET vpce-1.ec2.us-east-1.vpce.amazonaws.com /?Action=A", "ec2:A");
	assert_told("GET monitoring.us-east-1.amazonaws.com /?Action=A", "cloudwatch:A");
	assert_told("DELETE ec2.us-east-1.s3.amazonaws.com /", "s3:DeleteBucket");
	assert_told("DELETE b.s3-us-west-2.amazonaws.com /a", "s3:DeleteObject");
	assert_told("DELETE bucket.vpce-1.s3.us-east-1.vpce.amazonaws.com /b", "s3:DeleteBucket");
	assert_unknown("GET ec2.amazonaws.com.a.test /?Action=A", "names a service");
	assert_unknown("GET .amazonaws.com /?Action=A", "protocols");
	assert_unknown(EC2 SIGNED("sts") FORM "Action=A", "different services");
	assert_unknown(EC2 SIGNED("ec2") SIGNED("ec2") FORM "Action=A", "only one");
}

static void every_action_that_a_query_names_counts(void **state)
{
	(void)state;
	assert_told(EC2 SIGNED("ec2") FORM "Action=RunInstances", "ec2:RunInstances");
	assert_told(EC2 FORM "%41ction=Run%49nstances", "ec2:RunInstances");
	assert_told(EC2 "?Action=A" FORM "Action=B&action=C&Operation=D&Action=B",
		    "ec2:A,ec2:B,ec2:C,ec2:D");
	assert_told("POST sqs.us-east-1.amazonaws.com /1/jobs" FORM "Action=A", "sqs:A");
	assert_told("POST a.test /" SIGNED("sts") FORM "Action=A&Version=2011-06-15", "sts:A");
	assert_told("POST a.test /" SIGNED("sts") FORM "Action=A&Version=2016-11-15",
		    "sts:A,ec2:A");
}

static void a_query_that_servers_could_differ_on_is_unknown(void **state)
{
	(void)state;
	assert_unknown(EC2 FORM "Version=1", "names none");
	assert_unknown(EC2 FORM "Action=A%00B", "plain word");
	assert_unknown(EC2 FORM "Action=+A", "plain word");
	assert_unknown(EC2 FORM "Action=", "plain word");
	assert_unknown(EC2 "?Action=A\nContent-Encoding: gzip" FORM "x", "compressed");
	assert_unknown(EC2 "?Action=A\n\n{\"Action\": \"B\"}", "no plain form");
	assert_unknown(EC2 "\nX-Amz-Content-SHA256: STREAMING-A" FORM "Action=A", "no plain form");
	assert_unknown(EC2 TARGET("A.B") "\n\nAction=C", "may not read");
	assert_unknown(EC2 "x" FORM "Action=A", "protocols");
	assert_unknown("PUT ec2.amazonaws.com /?Action=A", "its method");
	assert_unknown("GET lambda.us-east-1.amazonaws.com /?Action=GetFunction", "protocols");
	assert_unknown("GET a.test /?Action=A&Version=1&Version=2" SIGNED("ec2"), "several");
}

static void a_query_is_known_only_with_its_whole_body(void **state)
{
	struct http_request request = request_of(EC2 "?Action=A" FORM);
	struct aws_call call;

	(void)state;
	request.body_state = BODY_UNREAD;
	aws_call_read(&request, &call);
	assert_true(call.needs_body);
	aws_call_free(&call);
	request.body_state = BODY_CUT;
	aws_call_read(&request, &call);
	assert_contains(call.fault, "larger than 1 MiB");
	aws_call_free(&call);
}

static void a_request_names_only_so_many_actions(void **state)
{
	_cleanup_(buffer_free) struct buffer written = { 0 };

	(void)state;
	buffer_add(&written, text_of(EC2 FORM));
	for (int i = 0; i <= MAX_AWS_ACTIONS; i++)
		buffer_printf(&written, "Action=A%d&", i);
	assert_unknown(written.bytes, "too many");
}

static void json_and_cbor_are_told_by_their_head(void **state)
{
	(void)state;
	assert_told(DYNAMODB TARGET("DynamoDB_20120810.Scan"), "dynamodb:Scan");
	assert_told(DYNAMODB "?Action=C" TARGET("D.A") "\nx-amz-target: D.B",
		    "dynamodb:A,dynamodb:B,dynamodb:C");
	assert_told("POST monitoring.amazonaws.com /service/G/operation/A" CBOR, "cloudwatch:A");
	assert_unknown("POST monitoring.amazonaws.com /service/G/operation/A/../B" CBOR, "word");
	assert_unknown(DYNAMODB TARGET("D.DeleteTable.Scan"), "malformed");
	assert_unknown(DYNAMODB TARGET("D.DeleteTable, D.Scan"), "malformed");
	assert_unknown(DYNAMODB TARGET("D.Scan") "\nConnection: X-Amz-Target", "hides");
	assert_unknown(DYNAMODB "\nX-Amz-Target: D.Scan" FORM "Action=A", "Content-Type");
	assert_unknown(DYNAMODB "tables/a" TARGET("D.Scan"), "may not read");
	assert_unknown("POST eks.us-east-1.amazonaws.com /" TARGET("E.List"), "may not read");
}

static void s3_counts_what_its_headers_and_paths_may_do(void **state)
{
	(void)state;
	assert_told("PUT" S3 "/b/k\nx-amz-acl: private", "s3:PutObject");
	assert_told("PUT" S3 "/b/k\nx-amz-acl: public-read", "s3:PutObject,s3:PutObjectAcl");
	assert_told("PUT" S3 "/b?X-Amz-Grant-Read=a", "s3:CreateBucket,s3:PutBucketAcl");
	assert_told("PUT" S3 "/b/k?x-amz-copy-source=a/b", "s3:CopyObject,s3:PutObject");
	assert_told("DELETE" S3 "/b/", "s3:DeleteBucket");
	assert_told("DELETE" S3 "/b/k/..", "s3:DeleteBucket,s3:DeleteObject");
	assert_told("DELETE" S3 "/b/k?x-id=DeleteObject", "s3:DeleteObject");
	assert_told("DELETE 127.0.0.1 /b/k" SIGNED("s3"), "s3:DeleteObject");
	assert_told("DELETE store.a.test /b" SIGNED("s3"), "s3:DeleteBucket,s3:DeleteObject");
}

static void s3_knows_every_key_of_the_query_or_nothing(void **state)
{
	(void)state;
	assert_unknown("DELETE" S3 "/b?new", "no S3 operation");
	assert_unknown("DELETE" S3 "/b?Tagging", "no S3 operation");
	assert_unknown("DELETE" S3 "/b?%74agging", "no S3 operation");
	assert_unknown("DELETE" S3 "/b?acl", "no S3 operation");
	assert_unknown("DELETE" S3 "/b/k?uploadId=", "no S3 operation");
	assert_unknown("PUT" S3 "/b?tagging&policy", "no S3 operation");
	assert_unknown("PUT" S3 "/b?prefix=a;policy", "no S3 operation");
	assert_unknown("delete" S3 "/b", "no S3 operation");
	assert_unknown("DELETE" S3 "/b?x-id=GetObject", "x-id");
	assert_unknown("GET" S3 "/b\nX-HTTP-Method-Override: DELETE", "overrides");
	assert_unknown("GET 1.s3-control.us-east-1.amazonaws.com /v20180820/jobs", "protocols");
	assert_unknown("POST a.test /" SIGNED("s3") FORM "Action=AssumeRole", "another service");
}

static void assert_refusal(const char *written, u16 status, const char *type, const char *part)
{
	const struct http_request request = request_of(written);
	_cleanup_(buffer_free) struct buffer headers = { 0 }, body = { 0 };

	assert_true(aws_refusal_write(&request, status, "<a>\"\x1b\xff\n", &headers, &body));
	assert_contains(headers.bytes, type);
	assert_non_null(memmem(body.bytes, body.size, part, strlen(part)));
	assert_null(strpbrk(body.bytes, "\x1b\xff"));
}

static void a_refusal_has_its_protocol_s_form_and_its_reason_stays_text(void **state)
{
	struct http_request other;
	struct buffer nothing = { 0 };

	(void)state;
	assert_refusal(EC2, 403, "text/xml",
		       "<Errors><Error><Code>UnauthorizedOperation</Code><Message>&#60;a&#62;");
	assert_refusal(EC2, 413, "text/xml", "<Code>InvalidRequest<");
	assert_refusal("GET" S3 "/", 403, "text/xml", "\n<Error><Code>AccessDenied<");
	assert_refusal(DYNAMODB TARGET("D.A"), 403, "x-amz-json-1.0", "\"message\":\"<a>\\\"");
	assert_refusal(DYNAMODB CBOR, 403, "rpc-v2-cbor",
		       "\x15"
		       "AccessDeniedException");
	other = request_of("GET a.test /");
	assert_false(aws_refusal_write(&other, 403, "a", &nothing, &nothing));
	assert_int_equal(nothing.size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_host_is_read_from_its_end),
		cmocka_unit_test(every_action_that_a_query_names_counts),
		cmocka_unit_test(a_query_that_servers_could_differ_on_is_unknown),
		cmocka_unit_test(a_query_is_known_only_with_its_whole_body),
		cmocka_unit_test(a_request_names_only_so_many_actions),
		cmocka_unit_test(json_and_cbor_are_told_by_their_head),
		cmocka_unit_test(s3_counts_what_its_headers_and_paths_may_do),
		cmocka_unit_test(s3_knows_every_key_of_the_query_or_nothing),
		cmocka_unit_test(a_refusal_has_its_protocol_s_form_and_its_reason_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
