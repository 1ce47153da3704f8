/* The certificates that the gateway shows to clients. */
#pragma once

#include <openssl/ssl.h>

#include "gateway/gateway.h"

/* Takes in the CA of gateway.brief. */
int certificates_renew(void);
/* For the name, or for the address if that is empty. */
int certificates_use(SSL *tls, const char *name, const struct address *address);
