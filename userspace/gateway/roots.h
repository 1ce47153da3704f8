/* Who may vouch for a server. */
#pragma once

#include <openssl/x509_vfy.h>

#include "gateway/gateway.h"

/* After gateway.brief has changed. */
void roots_renew(void);
/* It changes with each renewal, after which an earlier verification counts no more. */
u64 roots_generation(void);
/*
 * Verifies the chain by the context's own parameters. Returns X509_V_OK, or why not. Where no name
 * is checked, only a credential's `ca` may vouch: a public root would vouch for anyone.
 */
int roots_verify(X509_STORE_CTX *chain, const struct origin *origin, const char *name,
		 bool by_ca_alone);
