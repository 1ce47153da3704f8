/* An access key, and the JSON in which a credential_process prints one. No cause quotes it. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/text.h"

/* It owns its strings. Zeroed is empty. */
struct aws_key {
	char *id, *secret;
	char *token;   /* empty unless the key is temporary */
	time_t expiry; /* 0 for never */
};

/* The parts as a source gives them. Each may be NULL. */
struct aws_key_parts {
	const char *id, *secret, *token, *expiry;
};

/* These refuse a key that has expired by `now`. */
int aws_key_make(struct aws_key_parts parts, time_t now, struct aws_key *out);
int aws_key_parse(struct text json, time_t now, struct aws_key *out);
/* For how many milliseconds from `now` it may sign. At most `refresh` seconds, and never 0. */
uint32_t aws_key_fresh_for(const struct aws_key *key, time_t now, uint32_t refresh);
/* Also fits _cleanup_. */
void aws_key_free(struct aws_key *key);
