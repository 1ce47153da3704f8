/* Credentials, as policies declare them. They are numbered through the layers, in order. */
#pragma once

#include "base/string_list.h"
#include "policy/rule.h"

typedef Reins__Internal__Credential Credential;

#define CREDENTIAL_HTTP REINS__INTERNAL__CREDENTIAL__TYPE__HTTP
#define CREDENTIAL_POSTGRES REINS__INTERNAL__CREDENTIAL__TYPE__POSTGRES
#define CREDENTIAL_AWS REINS__INTERNAL__CREDENTIAL__TYPE__AWS

#define AWS_ID_VARIABLE "AWS_ACCESS_KEY_ID"
#define AWS_SECRET_VARIABLE "AWS_SECRET_ACCESS_KEY"

/* What an agent signs with. The id has the form of a real one, which some clients check. */
#define AWS_PLACEHOLDER_ID "AKIAREINSPLACEHOLDER"
#define AWS_PLACEHOLDER_SECRET PLACEHOLDER_PREFIX AWS_SECRET_VARIABLE

/* A placeholder is this, then the credential's `env`. It is no secret: only the run's gateway
 * honours it. */
#define PLACEHOLDER_PREFIX "reins-placeholder-"

enum {
	MAX_CREDENTIALS = 64, /* over all layers of a run */
	MAX_CREDENTIAL_NAME = 128,
	MIN_SECRET_SIZE = 8, /* a shorter one would be found in HTTP responses by chance */
	MAX_SECRET_SIZE = 16384,
	DEFAULT_REFRESH_SECONDS = 600,
	MAX_REFRESH_SECONDS = 7 * 24 * 3600,
	MAX_CA_SIZE = 1 << 20,
	MAX_ROLE_CHAIN = 16, /* of AWS profiles, each with the next as its source */
};

/* How a credential is bound to a destination. */
enum binding {
	BOUND_NOT,
	BOUND_BY_NAME,
	BOUND_BY_ADDRESS,
};

/* The variables of `from: {env: NAME}`. Only AWS has more than the first, its key's id. */
enum source_variable {
	SOURCE_VALUE,
	SOURCE_SECRET,
	SOURCE_TOKEN,
	SOURCE_OLD_TOKEN,
	SOURCE_EXPIRY,
};

/* Their names, in that order; none for another source. The caller frees them. */
struct strings source_variables(const Credential *credential);

/* May reading its source run a command? */
static inline bool credential_may_run(const Credential *credential)
{
	return credential->n_from_command || *credential->from_profile;
}

/* `name` is as in struct http_request. `address` is NULL if it is not known. */
enum binding credential_binding(const Credential *credential, const char *name,
				const struct address *address, u16 port);

/* Of `env`, and of the variable in `from`. No cause quotes it, as it may be a pasted secret. */
int variable_validate(const char *name);
/* Of the variable with an AWS key's id, such as DEV_AWS_ACCESS_KEY_ID. */
int key_variable_validate(const char *name);
int profile_validate(const char *name);
int ca_validate(struct text content);
/* Checks what the reader ensures of one credential. The cause does not name it. */
int credential_validate(const Credential *credential, struct pattern_total *total);
/* Fails, with both places, if an agent could not tell the two apart. */
int credentials_differ(const Credential *earlier, const Credential *later);
