#include "trust/variables.h"

const struct trust_variable trust_variables[] = {
	{ "SSL_CERT_FILE", false },
	{ "CURL_CA_BUNDLE", false },
	{ "GIT_SSL_CAINFO", false },
	{ "REQUESTS_CA_BUNDLE", false },
	{ "PIP_CERT", false },
	{ "HTTPLIB2_CA_CERTS", false },
	{ "NODE_EXTRA_CA_CERTS", true },
	{ "NPM_CONFIG_CAFILE", false },
	{ "npm_config_cafile", false },
	{ "DENO_CERT", true },
	{ "CARGO_HTTP_CAINFO", false },
	{ "AWS_CA_BUNDLE", false },
	{ "NIX_SSL_CERT_FILE", false },
	{ LIBPQ_ROOTS, false },
	{ 0 },
};
