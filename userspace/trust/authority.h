/* A run's CA, and the certificates that it gives its gateway. */
#pragma once

#include <openssl/x509.h>

#include "base/buffer.h"
#include "base/string_list.h"
#include "match.h"

struct authority;

/* Keys and certificates are in PEM. */
int authority_make_key(struct buffer *key);
/*
 * The CA can vouch only for `hosts`, which are written as in a rule. Certificates with one key and
 * run can stand in for each other.
 */
int authority_certify(struct text key, u32 run, const struct strings *hosts,
		      struct buffer *certificate);

int authority_load(struct text certificate, struct text key, struct authority **out);
void authority_free(struct authority *authority);
/* For the name, or for the address if that is empty. The caller frees both results. */
int authority_issue(struct authority *authority, const char *name, const struct address *address,
		    X509 **certificate, EVP_PKEY **key);
