/* A run's CA, and the certificates that it gives its gateway. */
#pragma once

#include <openssl/x509.h>

#include "base/text.h"
#include "match.h"

struct authority;

/* Both are in PEM. */
int authority_load(struct text certificate, struct text key, struct authority **out);
void authority_free(struct authority *authority);
/* For the name, or for the address if that is empty. The caller frees both results. */
int authority_issue(struct authority *authority, const char *name, const struct address *address,
		    X509 **certificate, EVP_PKEY **key);
