/* The name constraints of a CA (RFC 5280, 4.2.1.10). */
#pragma once

#include <openssl/x509v3.h>

#include "base/string_list.h"
#include "match.h"

/* Limits the CA to `hosts`, which are written as in a rule. */
int constraints_add(X509 *authority, const struct strings *hosts);

/* The caller frees these. */
GENERAL_NAME *general_name_of_host(const char *name);
GENERAL_NAME *general_name_of_address(const struct address *address);
