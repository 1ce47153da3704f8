/* S3's operations, by what tells them apart in a request. */
#pragma once

#include <stddef.h>

/* What a request's host and path name. */
enum s3_level {
	S3_SERVICE,
	S3_BUCKET,
	S3_OBJECT,
	S3_LEVELS,
};

struct s3_operation {
	enum s3_level level;
	const char *method;
	const char *selector; /* the query's key that chooses it, or "" */
	const char *name;
	const char *permission; /* the action that IAM asks for, if that has another name */
	const char *variant;	/* a key or header that it needs too. Those with one come first */
};

extern const struct s3_operation s3_operations[];
extern const size_t s3_operation_count;
