#include "aws/service.h"

#include <ctype.h>

#include "policy/nearest.h"
#include "policy/spelling.h"

// clang-format off
#define JSON(prefix) { prefix, SPEAKS_JSON, NULL }
#define REST(prefix) { prefix, SPEAKS_REST, NULL }

/*
 * A service with paths ignores an Action or an X-Amz-Target, so those are believed only for the
 * ones that are known to read them. The commonest of the rest are here so that a policy can name
 * them.
 */
const struct aws_service aws_services[] = {
	{ "s3", SPEAKS_S3, NULL },
	{ "ec2", SPEAKS_QUERY, "2016-11-15" },
	{ "sts", SPEAKS_QUERY, "2011-06-15" },
	{ "iam", SPEAKS_QUERY, "2010-05-08" },
	{ "autoscaling", SPEAKS_QUERY, "2011-01-01" },
	{ "cloudformation", SPEAKS_QUERY | SPEAKS_JSON, "2010-05-15" },
	{ "cloudsearch", SPEAKS_QUERY, "2013-01-01" },
	{ "cloudwatch", SPEAKS_QUERY | SPEAKS_JSON, "2010-08-01" },
	{ "elasticache", SPEAKS_QUERY, "2015-02-02" },
	{ "elasticbeanstalk", SPEAKS_QUERY, "2010-12-01" },
	{ "elasticloadbalancing", SPEAKS_QUERY, "2015-12-01" },
	{ "importexport", SPEAKS_QUERY, "2010-06-01" },
	{ "rds", SPEAKS_QUERY, "2014-10-31" },
	{ "redshift", SPEAKS_QUERY, "2012-12-01" },
	{ "sdb", SPEAKS_QUERY, "2009-04-15" },
	{ "ses", SPEAKS_QUERY | SPEAKS_JSON, "2010-12-01" },
	{ "sns", SPEAKS_QUERY, "2010-03-31" },
	{ "sqs", SPEAKS_QUERY | SPEAKS_JSON, "2012-11-05" },
	{ "cloudfront", SPEAKS_REST_XML, NULL },
	{ "route53", SPEAKS_REST_XML, NULL },

	JSON("a4b"), JSON("acm"), JSON("acm-pca"), JSON("aco-automation"),
	JSON("airflow-serverless"), JSON("aoss"), JSON("application-autoscaling"),
	JSON("applicationinsights"), JSON("apprunner"), JSON("appstream"),
	JSON("arc-region-switch"), JSON("athena"), JSON("autoscaling-plans"),
	JSON("aws-marketplace"), JSON("b2bi"), JSON("backup-gateway"), JSON("bcm-dashboards"),
	JSON("bcm-data-exports"), JSON("bcm-pricing-calculator"), JSON("bcm-recommended-actions"),
	JSON("bedrock"), JSON("billing"), JSON("budgets"), JSON("cassandra"), JSON("ce"),
	JSON("cloud9"), JSON("cloudhsm"), JSON("cloudtrail"), JSON("codebuild"), JSON("codecommit"),
	JSON("codeconnections"), JSON("codedeploy"), JSON("codepipeline"), JSON("codestar"),
	JSON("codestar-connections"), JSON("cognito-identity"), JSON("cognito-idp"),
	JSON("comprehend"), JSON("comprehendmedical"), JSON("compute-optimizer"), JSON("config"),
	JSON("cost-optimization-hub"), JSON("cur"), JSON("datapipeline"), JSON("datasync"),
	JSON("dax"), JSON("devicefarm"), JSON("directconnect"), JSON("discovery"), JSON("dms"),
	JSON("ds"), JSON("dynamodb"), JSON("ec2-instance-connect"), JSON("ecr"), JSON("ecr-public"),
	JSON("ecs"), JSON("elasticmapreduce"), JSON("events"), JSON("evs"), JSON("firehose"),
	JSON("fms"), JSON("forecast"), JSON("frauddetector"), JSON("freetier"), JSON("fsx"),
	JSON("gamelift"), JSON("globalaccelerator"), JSON("glue"), JSON("health"),
	JSON("healthlake"), JSON("identitystore"), JSON("inspector"), JSON("interconnect"),
	JSON("invoicing"), JSON("iot"), JSON("iotfleetwise"), JSON("iotthingsgraph"),
	JSON("kendra"), JSON("kendra-ranking"), JSON("kinesis"), JSON("kinesisanalytics"),
	JSON("kms"), JSON("license-manager"), JSON("lightsail"), JSON("logs"),
	JSON("lookoutequipment"), JSON("machinelearning"), JSON("macie"),
	JSON("marketplacecommerceanalytics"), JSON("mechanicalturk"), JSON("mediastore"),
	JSON("memorydb"), JSON("mgh"), JSON("network-firewall"), JSON("odb"), JSON("opsworks"),
	JSON("opsworks-cm"), JSON("organizations"), JSON("partnercentral"),
	JSON("payment-cryptography"), JSON("pcs"), JSON("personalize"), JSON("pi"), JSON("pricing"),
	JSON("proton"), JSON("qldb"), JSON("redshift-data"), JSON("redshift-serverless"),
	JSON("rekognition"), JSON("route53-recovery-cluster"), JSON("route53domains"),
	JSON("route53resolver"), JSON("sagemaker"), JSON("secretsmanager"), JSON("servicecatalog"),
	JSON("servicediscovery"), JSON("servicequotas"), JSON("shield"), JSON("sms"),
	JSON("sms-voice"), JSON("snowball"), JSON("ssm"), JSON("ssm-contacts"), JSON("sso"),
	JSON("states"), JSON("storagegateway"), JSON("support"), JSON("swf"), JSON("tag"),
	JSON("textract"), JSON("timestream"), JSON("timestream-influxdb"), JSON("transcribe"),
	JSON("transfer"), JSON("translate"), JSON("verifiedpermissions"), JSON("voiceid"),
	JSON("waf"), JSON("waf-regional"), JSON("wafv2"), JSON("workmail"), JSON("workspaces"),
	JSON("workspaces-instances"),

	REST("access-analyzer"), REST("account"), REST("amplify"), REST("apigateway"),
	REST("appconfig"), REST("appmesh"), REST("appsync"), REST("aps"), REST("backup"),
	REST("batch"), REST("chime"), REST("codeartifact"), REST("connect"),
	REST("controltower"), REST("detective"), REST("dlm"), REST("dsql"), REST("ebs"),
	REST("eks"), REST("eks-auth"), REST("elasticfilesystem"), REST("emr-containers"),
	REST("emr-serverless"), REST("es"), REST("execute-api"), REST("fis"), REST("glacier"),
	REST("grafana"), REST("guardduty"), REST("imagebuilder"), REST("inspector2"), REST("kafka"),
	REST("lakeformation"), REST("lambda"), REST("lex"), REST("macie2"), REST("mediaconvert"),
	REST("mq"), REST("pipes"), REST("polly"), REST("quicksight"), REST("ram"), REST("rds-data"),
	REST("resource-groups"), REST("rolesanywhere"), REST("s3-outposts"),
	REST("s3tables"), REST("s3vectors"), REST("savingsplans"), REST("scheduler"),
	REST("securityhub"), REST("signer"), REST("signin"), REST("sso-oauth"), REST("vpc-lattice"),
	REST("xray"),
};
const size_t aws_service_count = ARRAY_SIZE(aws_services);

/* Where a signature or a host has another name than IAM. */
static const struct {
	const char *name, *prefix;
} other_names[] = {
	{ "agreement-marketplace", "aws-marketplace" },
	{ "appstream2", "appstream" },
	{ "bedrock-data-automation-runtime", "bedrock" },
	{ "cassandra-streams", "cassandra" },
	{ "cloudcontrolapi", "cloudformation" },
	{ "cloudhsmv2", "cloudhsm" },
	{ "data-servicediscovery", "servicediscovery" },
	{ "ddb", "dynamodb" },
	{ "email", "ses" },
	{ "forecastquery", "forecast" },
	{ "iotsecuredtunneling", "iot" },
	{ "mail-manager", "ses" },
	{ "marketplace", "aws-marketplace" },
	{ "memory-db", "memorydb" },
	{ "migrationhub-config", "mgh" },
	{ "monitoring", "cloudwatch" },
	{ "mturk-requester", "mechanicalturk" },
	{ "partnercentral-account", "partnercentral" },
	{ "partnercentral-benefits", "partnercentral" },
	{ "partnercentral-channel", "partnercentral" },
	{ "partnercentral-selling", "partnercentral" },
	{ "queue", "sqs" },
	{ "s3-object-lambda", "s3" },
	{ "s3express", "s3" },
	{ "stream-logs", "logs" },
	{ "streaming-logs", "logs" },
	{ "sync-states", "states" },
	{ "tagging", "tag" },
};
// clang-format on

const struct aws_service *aws_service_named(struct text name)
{
	for (size_t i = 0; i < aws_service_count; i++)
		if (text_is_word(name, aws_services[i].prefix))
			return &aws_services[i];
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		if (text_is_word(name, other_names[i].name))
			return aws_service_named(text_of(other_names[i].prefix));
	return NULL;
}

const char *aws_service_nearest(const char *typed)
{
	const struct aws_service *same = aws_service_named(text_of(typed));
	const char *prefixes[ARRAY_SIZE(aws_services)];

	for (size_t i = 0; i < aws_service_count; i++)
		prefixes[i] = aws_services[i].prefix;
	return same ? same->prefix : nearest_word(typed, prefixes, aws_service_count);
}

struct text label_take_last(struct text *name)
{
	const char *dot = name->size ? memrchr(name->bytes, '.', name->size) : NULL;
	struct text label = text_after(*name, dot ? (size_t)(dot + 1 - name->bytes) : 0);

	name->size -= label.size + (dot != NULL);
	return label;
}

static bool take_ending(struct text *text, const char *ending)
{
	size_t size = strlen(ending);
	bool ends =
		text->size >= size && text_is_word(text_after(*text, text->size - size), ending);

	text->size -= ends ? size : 0;
	return ends;
}

/* As in "us-east-1" and "us-gov-west-1", but not "s3-us-west-2". */
static bool is_region(struct text label)
{
	size_t dashes = 0;

	for (size_t i = 0; i + 1 < label.size; i++) {
		if (isdigit((unsigned char)label.bytes[i]))
			return false;
		dashes += label.bytes[i] == '-';
	}
	return dashes >= 2 && isdigit((unsigned char)label.bytes[label.size - 1]);
}

static bool names_no_service(struct text label)
{
	return is_region(label) || text_is_word(label, "dualstack") ||
	       text_is_word(label, "fips") || text_is_word(label, "vpce") ||
	       text_is_word(label, "global") || text_is_word(label, "us-gov");
}

static const struct aws_service *service_of_label(struct text label)
{
	if (text_starts_with(label, "s3-control") || text_starts_with(label, "s3-outposts"))
		return NULL;
	if (text_starts_with(label, "s3-") || text_starts_with(label, "s3express-"))
		return aws_service_named(text_of("s3"));
	(void)take_ending(&label, "-fips");
	return aws_service_named(text_after(label, text_starts_with(label, "fips-") ? 5 : 0));
}

/* The name is read from its end, since whoever makes a bucket chooses its start. */
bool aws_host_read(const char *name, struct aws_host *out)
{
	static const char *const domains[] = {
		".amazonaws.com",    ".api.aws",
		".amazonaws.com.cn", ".api.amazonwebservices.com.cn",
		".amazonaws.eu",     ".api.amazonwebservices.eu",
	};
	struct text rest = text_of(name), label;
	size_t i = 0;

	while (!take_ending(&rest, domains[i]))
		if (++i == ARRAY_SIZE(domains))
			return false;
	do
		label = label_take_last(&rest);
	while (names_no_service(label));
	*out = (struct aws_host){ service_of_label(label), rest };
	return true;
}
