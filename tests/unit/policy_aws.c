/* The key `aws`. */
#include "support/policy_kit.h"

#include "aws/s3_operations.h"
#include "policy/lint.h"
#include "policy/shadow.h"

#define AT_AWS "host: '*.amazonaws.com'"
#define ELSE_DENY "{name: else, deny: request, " AT_AWS "}"
#define EC2 "request POST https://ec2.us-east-1.amazonaws.com/"
#define FORM "\nContent-Type: application/x-www-form-urlencoded\n\n"
#define UNKNOWN "request POST https://lambda.us-east-1.amazonaws.com/2015-03-31/functions"
#define LAUNCH "request ec2:RunInstances "

static void patterns_match_in_any_case_but_for_their_exceptions(void **state)
{
	(void)state;
	kit_guarded_rules("{name: r, deny: request, " AT_AWS
			  ", aws: ['EC2:run*', '*:{Delete,Pu?}*'],"
			  " except: ['sqs:*', iam.us-east-1.amazonaws.com]}");
	assert_answer(LAUNCH "MaxCount=1", "deny r");
	assert_answer("request dynamodb:deletetable", "deny r");
	assert_answer("request s3:PutObject", "deny r");
	assert_answer("request ec2:DescribeInstances", "allow");
	assert_answer("request ecs:RunTask", "allow");
	assert_answer("request sqs:DeleteQueue", "allow");
	assert_answer("request iam:DeleteUser", "allow direct");
}

static void every_action_of_a_request_must_be_allowed(void **state)
{
	(void)state;
	kit_guarded_rules("{name: r, allow: request, aws: ['ec2:Describe*', s3:GetObject]}",
			  ELSE_DENY);
	assert_answer(EC2 "?Action=DescribeVpcs" FORM "Action=DescribeTags", "allow r");
	assert_answer(EC2 "?Action=DescribeVpcs" FORM "Action=DeleteVpc", "deny else");
	assert_answer(EC2 "?Action=DeleteVpc" FORM "Action=DescribeVpcs", "deny else");
	assert_answer("request s3:HeadObject", "allow r");
	assert_answer("request s3:CopyObject", "deny else");
}

static void s3_answers_to_iam_s_names_too(void **state)
{
	(void)state;
	kit_guarded_rules("{name: r, deny: request, " AT_AWS
			  ", aws: ['s3:{GetObject,ListBucket,DeleteObjectVersion}']}");
	assert_answer("request s3:CopyObject", "deny r");
	assert_answer("request s3:ListObjectsV2", "deny r");
	assert_answer("request s3:DeleteObject versionId=1", "deny r");
	assert_answer("request s3:DeleteObjects", "deny r");
	assert_answer("request s3:DeleteObject", "allow");
	assert_answer("request s3:ListBuckets", "allow");
}

static void every_operation_of_s3_can_be_asked_about(void **state)
{
	(void)state;
	for (size_t i = 0; i < s3_operation_count; i++) {
		const char *name = s3_operations[i].name;
		_cleanup_(freep) char *question = xasprintf("request s3:%s", name);
		_cleanup_(freep) char *rule =
			xasprintf("{name: r, allow: request, aws: 's3:%s'}", name);

		kit_guarded_rules(rule, ELSE_DENY);
		assert_answer(question, "allow r");
	}
}

static void an_unknown_call_is_denied_wherever_a_rule_denies(void **state)
{
	(void)state;
	kit_guarded_rules("{allow: request, aws: '*'}", "{ask: request, aws: 'sqs:*'}",
			  "{name: r, kill: request, " AT_AWS ", aws: ec2:A, params: {B: c}}");
	assert_answer(UNKNOWN, "deny r");
	assert_answer(EC2 FORM "Action=A%00", "deny r");
	assert_answer("request ec2:A B=c", "allow p.yaml:3");
	kit_guarded_rules("{name: q, ask: request, " AT_AWS ", aws: ec2:A}",
			  "{label: seen, after: request, aws: ec2:B}");
	assert_answer(UNKNOWN, "ask q +seen");
	kit_guarded_rules("{name: r, allow: request, " AT_AWS ", aws: '*'}");
	assert_answer(UNKNOWN, "allow");
}

static void an_unknown_call_passes_where_no_denial_reaches(void **state)
{
	(void)state;
	kit_guarded_rules(
		"{name: l, allow: request, host: lambda.us-east-1.amazonaws.com, method: GET}",
		"{name: w, deny: request, aws: ec2:A, when: private}",
		"{deny: request, host: ec2.us-east-1.amazonaws.com, aws: ec2:A}",
		"{name: o, allow: request, host: a.test}");
	assert_answer(UNKNOWN, "allow");
	assert_answer("label=private " UNKNOWN, "deny w");
	assert_answer("label=private request GET https://lambda.us-east-1.amazonaws.com/",
		      "allow l");
	assert_answer("label=private request POST https://a.test/", "allow o");
	assert_answer("label=private request POST https://a.test/\nX-Amz-Target: A.B", "deny w");
	kit_forget_layers();
	kit_add_rules("audit", "{name: r, deny: request, " AT_AWS ", aws: ec2:A}");
	kit_guard();
	assert_answer(UNKNOWN, "allow r would deny");
}

static void a_request_dressed_as_a_call_is_not_allowed_as_one(void **state)
{
	(void)state;
	kit_guarded_rules("{name: r, allow: request, aws: 's3:Get*'}",
			  "{name: else, deny: request, host: [a.test, '*.amazonaws.com']}");
	assert_answer("request GET https://s3.amazonaws.com/b/k", "allow r");
	assert_answer("request GET https://a.test/b/k\nAuthorization: AWS a:b", "deny else");
}

static void params_match_a_call_s_fields(void **state)
{
	(void)state;
	kit_guarded_rules(
		"{name: small, allow: request, aws: ec2:RunInstances, params: {InstanceType: 't3.*', MaxCount: [1, 2]}}",
		"{name: prod, deny: request, aws: 'dynamodb:*', params: {TableName: 'prod*'}}",
		"{name: all, deny: request, aws: ses:SendEmail, params: {Destination.ToAddresses: 'all@*'}}",
		"{name: rest, allow: request, aws: ['dynamodb:*', 'ses:*']}",
		"{name: else, deny: request, host: '*.amazonaws.com'}");
	assert_answer(LAUNCH "InstanceType=t3.micro MaxCount=2", "allow small");
	assert_answer(LAUNCH "InstanceType=t3.micro MaxCount=100", "deny else");
	assert_answer(LAUNCH "InstanceType=p4d.24xlarge MaxCount=1", "deny else");
	assert_answer(LAUNCH "InstanceType=t3.micro MaxCount=1 MaxCount=100", "deny else");
	assert_answer(LAUNCH "MaxCount=1", "deny else");
	assert_answer(EC2 "?InstanceType=t3.micro" FORM "Action=RunInstances&MaxCount=1",
		      "deny else");
	assert_answer("request dynamodb:Scan TableName=production", "deny prod");
	assert_answer("request dynamodb:Scan TableName=test", "allow rest");
	assert_answer("request ses:SendEmail Destination.ToAddresses=all@a", "deny all");
	assert_answer("request POST https://email.us-east-1.amazonaws.com/" FORM
		      "Action=SendEmail&Destination.ToAddresses.member.2=all%40a",
		      "deny all");
	assert_answer("request ses:SendEmail Destination.ToAddresses=ann@a", "allow rest");
}

static void limits_questions_and_labels_go_by_the_action(void **state)
{
	(void)state;
	kit_guarded_rules("{label: private, after: request, aws: s3:GetObject}",
			  "{name: few, allow: request, aws: ec2:RunInstances, limit: 2/hour}",
			  "{name: more, ask: request, " AT_AWS ", aws: ec2:RunInstances}");
	assert_answer(LAUNCH "A=b", "allow few");
	assert_answer("spent " LAUNCH "A=b", "ask more");
	assert_answer("spent request ec2:DescribeInstances", "allow");
	assert_answer("request s3:GetObject", "allow +private");
	assert_answer("request s3:ListBuckets", "allow");
}

static void each_fault_has_its_cause(void **state)
{
	static const char *const faults[][2] = {
		{ "deny: request, aws: RunInstances", "'RunInstances' is no AWS action" },
		{ "deny: request, aws: 'ec2:'", "'ec2:' is no AWS action" },
		{ "deny: request, aws: ec2:run-instances", "did you mean 'ec2:RunInstances'?" },
		{ "deny: request, aws: dynamdb:Scan", "did you mean 'dynamodb'?" },
		{ "deny: request, aws: 'monitoring:*'", "is 'cloudwatch'" },
		{ "deny: request, except: ec2:A", "add aws: \"*\"" },
		{ "allow: request, aws: <unknown>", "could be anything" },
		{ "deny: connect, aws: ec2:A", "'aws' does not fit" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		_cleanup_(freep) char *text =
			xasprintf("version: 1\nrules:\n  - {host: a.test, %s}", faults[i][0]);

		assert_int_equal(kit_try_layer(text), -EINVAL);
		assert_contains(failure(), "p.yaml:3:");
		assert_contains(failure(), faults[i][1]);
	}
}

static void a_call_that_is_worded_badly_gets_its_cause(void **state)
{
	(void)state;
	kit_guarded_rules(ELSE_DENY);
	assert_contains(kit_ask("request ec2:Run*"), "not a pattern");
	assert_contains(kit_ask("request *:A"), "not a pattern");
	assert_contains(kit_ask("request lambda:Invoke"), "give a method and a URL");
	assert_contains(kit_ask("request s3:Nothing"), "unknown S3 operation");
	assert_contains(kit_ask("request ec2:A --json"), "expected a field");
	assert_contains(kit_ask("request kms:A B=1 B.C=2"), "both a value and fields");
}

static void assert_warning(const char *first, const char *second, const char *part)
{
	_cleanup_(warnings_free) struct warnings warnings = { 0 };

	kit_rules(first, second);
	lint_for_launch(kit_policy.layers[0], &warnings);
	lint_patterns(kit_policy.layers[0], &warnings);
	lint_dead_rules(kit_policy.layers[0], &kit_policy.tables, &warnings);
	assert_int_equal(warnings.count, part != NULL);
	if (part)
		assert_contains(warnings.list[0], part);
}

static void rules_that_pick_nothing_out_are_warned_of(void **state)
{
	(void)state;
	assert_warning("{deny: request, " AT_AWS ", aws: 'ec2:*'}",
		       "{allow: request, " AT_AWS ", aws: ec2:A}", "never match");
	assert_warning("{allow: request, " AT_AWS ", aws: ec2:A}",
		       "{deny: request, " AT_AWS ", aws: 'ec2:*'}", NULL);
	assert_warning("{deny: request, aws: lambda:Invoke}", ELSE_DENY, "actions of lambda");
	assert_warning("{deny: request, aws: 's3:*', params: {Bucket: a}}", ELSE_DENY,
		       "'host' and 'url'");
	assert_warning("{deny: request, aws: 's3:*', params: {prefix: a}}", ELSE_DENY, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(patterns_match_in_any_case_but_for_their_exceptions),
		POLICY_TEST(every_action_of_a_request_must_be_allowed),
		POLICY_TEST(s3_answers_to_iam_s_names_too),
		POLICY_TEST(every_operation_of_s3_can_be_asked_about),
		POLICY_TEST(an_unknown_call_is_denied_wherever_a_rule_denies),
		POLICY_TEST(an_unknown_call_passes_where_no_denial_reaches),
		POLICY_TEST(a_request_dressed_as_a_call_is_not_allowed_as_one),
		POLICY_TEST(params_match_a_call_s_fields),
		POLICY_TEST(limits_questions_and_labels_go_by_the_action),
		POLICY_TEST(each_fault_has_its_cause),
		POLICY_TEST(a_call_that_is_worded_badly_gets_its_cause),
		POLICY_TEST(rules_that_pick_nothing_out_are_warned_of),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
