#include "aws/s3_operations.h"

#include "base/memory.h"

// clang-format off
#define ON(level, method, selector, name, permission) \
	{ S3_##level, method, selector, name, permission, NULL }
/* A setting that is read and written. IAM may have another `word` for it. */
#define SETTING(level, selector, name, word) \
	ON(level, "GET", selector, "Get" name, "Get" word), \
	ON(level, "PUT", selector, "Put" name, "Put" word)
/* To IAM, removing most settings is writing them. */
#define REMOVABLE(selector, name, word, verb) \
	SETTING(BUCKET, selector, name, word), \
	ON(BUCKET, "DELETE", selector, "Delete" name, verb word)
/* One of which a bucket has many, each with an id. */
#define LISTED(selector, word) \
	{ S3_BUCKET, "GET", selector, "GetBucket" word, "Get" word, "id" }, \
	ON(BUCKET, "GET", selector, "ListBucket" word "s", "Get" word), \
	ON(BUCKET, "PUT", selector, "PutBucket" word, "Put" word), \
	ON(BUCKET, "DELETE", selector, "DeleteBucket" word, "Put" word)

const struct s3_operation s3_operations[] = {
	{ S3_OBJECT, "PUT", "", "CopyObject", "PutObject", "x-amz-copy-source" },
	{ S3_OBJECT, "PUT", "uploadId", "UploadPartCopy", "PutObject", "x-amz-copy-source" },
	ON(OBJECT, "GET", "", "GetObject", NULL),
	ON(OBJECT, "HEAD", "", "HeadObject", "GetObject"),
	ON(OBJECT, "PUT", "", "PutObject", NULL),
	ON(OBJECT, "DELETE", "", "DeleteObject", NULL),
	ON(OBJECT, "POST", "uploads", "CreateMultipartUpload", "PutObject"),
	ON(OBJECT, "PUT", "uploadId", "UploadPart", "PutObject"),
	ON(OBJECT, "POST", "uploadId", "CompleteMultipartUpload", "PutObject"),
	ON(OBJECT, "DELETE", "uploadId", "AbortMultipartUpload", NULL),
	ON(OBJECT, "GET", "uploadId", "ListParts", "ListMultipartUploadParts"),
	ON(OBJECT, "GET", "attributes", "GetObjectAttributes", NULL),
	ON(OBJECT, "PUT", "encryption", "UpdateObjectEncryption", NULL),
	ON(OBJECT, "PUT", "renameObject", "RenameObject", "PutObject"),
	ON(OBJECT, "POST", "restore", "RestoreObject", NULL),
	ON(OBJECT, "POST", "select", "SelectObjectContent", "GetObject"),
	ON(OBJECT, "GET", "torrent", "GetObjectTorrent", "GetObject"),
	ON(OBJECT, "DELETE", "tagging", "DeleteObjectTagging", NULL),
	SETTING(OBJECT, "tagging", "ObjectTagging", "ObjectTagging"),
	SETTING(OBJECT, "acl", "ObjectAcl", "ObjectAcl"),
	SETTING(OBJECT, "legal-hold", "ObjectLegalHold", "ObjectLegalHold"),
	SETTING(OBJECT, "retention", "ObjectRetention", "ObjectRetention"),

	ON(SERVICE, "GET", "", "ListBuckets", "ListAllMyBuckets"),

	ON(BUCKET, "GET", "list-type", "ListObjectsV2", "ListBucket"),
	ON(BUCKET, "GET", "", "ListObjects", "ListBucket"),
	ON(BUCKET, "HEAD", "", "HeadBucket", "ListBucket"),
	ON(BUCKET, "PUT", "", "CreateBucket", NULL),
	ON(BUCKET, "DELETE", "", "DeleteBucket", NULL),
	ON(BUCKET, "POST", "", "PostObject", "PutObject"),
	ON(BUCKET, "POST", "delete", "DeleteObjects", "DeleteObject"),
	ON(BUCKET, "GET", "versions", "ListObjectVersions", "ListBucketVersions"),
	ON(BUCKET, "GET", "uploads", "ListMultipartUploads", "ListBucketMultipartUploads"),
	ON(BUCKET, "GET", "location", "GetBucketLocation", NULL),
	ON(BUCKET, "GET", "policyStatus", "GetBucketPolicyStatus", NULL),
	ON(BUCKET, "GET", "session", "CreateSession", NULL),
	SETTING(BUCKET, "abac", "BucketAbac", "BucketAbac"),
	SETTING(BUCKET, "accelerate", "BucketAccelerateConfiguration", "AccelerateConfiguration"),
	SETTING(BUCKET, "acl", "BucketAcl", "BucketAcl"),
	SETTING(BUCKET, "logging", "BucketLogging", "BucketLogging"),
	SETTING(BUCKET, "notification", "BucketNotificationConfiguration", "BucketNotification"),
	SETTING(BUCKET, "object-lock", "ObjectLockConfiguration", "BucketObjectLockConfiguration"),
	SETTING(BUCKET, "requestPayment", "BucketRequestPayment", "BucketRequestPayment"),
	SETTING(BUCKET, "versioning", "BucketVersioning", "BucketVersioning"),
	SETTING(BUCKET, "lifecycle", "BucketLifecycleConfiguration", "LifecycleConfiguration"),
	ON(BUCKET, "DELETE", "lifecycle", "DeleteBucketLifecycle", "PutLifecycleConfiguration"),
	REMOVABLE("cors", "BucketCors", "BucketCORS", "Put"),
	REMOVABLE("encryption", "BucketEncryption", "EncryptionConfiguration", "Put"),
	REMOVABLE("ownershipControls", "BucketOwnershipControls", "BucketOwnershipControls", "Put"),
	REMOVABLE("policy", "BucketPolicy", "BucketPolicy", "Delete"),
	REMOVABLE("publicAccessBlock", "PublicAccessBlock", "BucketPublicAccessBlock", "Put"),
	REMOVABLE("replication", "BucketReplication", "ReplicationConfiguration", "Put"),
	REMOVABLE("tagging", "BucketTagging", "BucketTagging", "Put"),
	REMOVABLE("website", "BucketWebsite", "BucketWebsite", "Delete"),
	LISTED("analytics", "AnalyticsConfiguration"),
	LISTED("intelligent-tiering", "IntelligentTieringConfiguration"),
	LISTED("inventory", "InventoryConfiguration"),
	LISTED("metrics", "MetricsConfiguration"),
	ON(BUCKET, "GET", "metadataTable", "GetBucketMetadataTableConfiguration", NULL),
	ON(BUCKET, "POST", "metadataTable", "CreateBucketMetadataTableConfiguration", NULL),
	ON(BUCKET, "DELETE", "metadataTable", "DeleteBucketMetadataTableConfiguration", NULL),
	ON(BUCKET, "GET", "metadataConfiguration", "GetBucketMetadataConfiguration",
	   "GetBucketMetadataTableConfiguration"),
	ON(BUCKET, "POST", "metadataConfiguration", "CreateBucketMetadataConfiguration",
	   "CreateBucketMetadataTableConfiguration"),
	ON(BUCKET, "DELETE", "metadataConfiguration", "DeleteBucketMetadataConfiguration",
	   "DeleteBucketMetadataTableConfiguration"),
	ON(BUCKET, "PUT", "metadataInventoryTable",
	   "UpdateBucketMetadataInventoryTableConfiguration", NULL),
	ON(BUCKET, "PUT", "metadataJournalTable", "UpdateBucketMetadataJournalTableConfiguration",
	   NULL),
};
// clang-format on
const size_t s3_operation_count = ARRAY_SIZE(s3_operations);
