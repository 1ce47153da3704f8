/* AWS's services: what they are called, and which protocols name their actions. */
#pragma once

#include "base/text.h"

enum {
	SPEAKS_QUERY = 1 << 0,
	SPEAKS_JSON = 1 << 1, /* or the same calls in CBOR */
	SPEAKS_S3 = 1 << 2,
	/* In these the path names the action, and reins does not know the paths. */
	SPEAKS_REST = 1 << 3,
	SPEAKS_REST_XML = 1 << 4,
};

struct aws_service {
	const char *prefix; /* as IAM spells it */
	unsigned speaks;
	const char *version; /* of its query protocol */
};

extern const struct aws_service aws_services[];
extern const size_t aws_service_count;

/* By its prefix, its name in a signature or its label in a host, in any letter case; or NULL. */
const struct aws_service *aws_service_named(struct text name);
/* The prefix that `typed` is most likely a slip for, or NULL. */
const char *aws_service_nearest(const char *typed);

/* A name in one of AWS's domains, as in "bucket.s3.us-east-1.amazonaws.com". */
struct aws_host {
	const struct aws_service *service; /* or NULL */
	struct text front;		   /* the labels before the service's: "bucket" */
};

/* Returns whether the name is in such a domain, and only then fills `out`. */
bool aws_host_read(const char *name, struct aws_host *out);
/* Takes the last label off a name. */
struct text label_take_last(struct text *name);
