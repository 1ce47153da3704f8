#include "settings/url.h"

#include <ctype.h>
#include <sys/un.h>
#include <zlib.h>

#include "base/curl.h"
#include "policy/document.h"

#define OTLP_PATH "/v1/logs"

DEFINE_CLEANUP(CURLU *, curl_url_cleanup)

static const char *const scheme_words[] = {
	[TRANSPORT_TCP] = "tcp",
	[TRANSPORT_TLS] = "tls",
	[TRANSPORT_UNIX] = "unix",
	[TRANSPORT_FILE] = "file",
	[TRANSPORT_SYSLOG_TCP] = "syslog+tcp",
	[TRANSPORT_SYSLOG_TLS] = "syslog+tls",
	[TRANSPORT_HTTP] = "http",
	[TRANSPORT_HTTPS] = "https",
};
static const struct vocabulary schemes = { "transport", scheme_words, ARRAY_SIZE(scheme_words),
					   ARRAY_SIZE(scheme_words) };
static const uint16_t usual_ports[] = {
	[TRANSPORT_SYSLOG_TCP] = 514,
	[TRANSPORT_SYSLOG_TLS] = 6514,
	[TRANSPORT_HTTP] = 80,
	[TRANSPORT_HTTPS] = 443,
};

const char *transport_name(enum transport transport)
{
	return scheme_words[transport];
}

bool port_parse(const char *text, uint16_t *out)
{
	char *end;
	unsigned long port = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || !port || port > UINT16_MAX)
		return false;
	*out = (uint16_t)port;
	return true;
}

/* NULL if the URL lacks it. */
static char *part_of(CURLU *url, CURLUPart which)
{
	char *part = NULL, *copy;

	if (curl_url_get(url, which, &part, 0) != CURLUE_OK)
		return NULL;
	copy = xstrdup(part);
	curl_free(part);
	return copy;
}

static int take_path(const char *path, struct destination *destination)
{
	const char *scheme = transport_name(destination->transport);

	if (*path != '/' || path[strlen(path) - 1] == '/')
		return fail(-EINVAL, "expected the whole path of a file, as in %s:///var/x",
			    scheme);
	if (destination->transport == TRANSPORT_UNIX &&
	    strlen(path) >= sizeof((struct sockaddr_un){ 0 }.sun_path))
		return fail(-EINVAL, "the path is too long for a socket");
	destination->address = xstrdup(path);
	destination->name = xasprintf("%s://%s", scheme, path);
	return 0;
}

/* Some services put a token in the path or the query, so a name has only the path's digest. */
static void take_http(const char *text, const char *origin, const char *path,
		      struct destination *destination)
{
	bool is_otlp = strcmp(path, OTLP_PATH) == 0;

	destination->address = xstrdup(text);
	if (strstr(path, OTLP_PATH))
		destination->format = FORMAT_OTLP;
	if (is_otlp || strcmp(path, "/") == 0)
		destination->name = xasprintf("%s%s", origin, is_otlp ? OTLP_PATH : "");
	else
		destination->name = xasprintf("%s/...%08lx", origin,
					      crc32_z(0, (const Bytef *)path, strlen(path)));
}

static int take_remote(const char *text, CURLU *url, struct destination *destination)
{
	_cleanup_(freep) char *host = part_of(url, CURLUPART_HOST);
	_cleanup_(freep) char *port = part_of(url, CURLUPART_PORT);
	_cleanup_(freep) char *path = part_of(url, CURLUPART_PATH);
	_cleanup_(freep) char *query = part_of(url, CURLUPART_QUERY);
	_cleanup_(freep) char *user = part_of(url, CURLUPART_USER);
	_cleanup_(freep) char *target = xasprintf("%s%s", path ?: "/", query ?: "");
	_cleanup_(freep) char *origin = NULL;
	const char *scheme = transport_name(destination->transport);

	destination->port = usual_ports[destination->transport];
	if (!host || (port ? !port_parse(port, &destination->port) : !destination->port))
		return fail(-EINVAL, "expected a host and a port, as in %s://192.0.2.1:9000",
			    scheme);
	origin = xasprintf("%s://%s:%u", scheme, host, destination->port);
	if (transport_is_http(destination->transport)) {
		take_http(text, origin, path ?: "/", destination);
		return 0;
	}
	if (user || strcmp(target, "/") != 0)
		return fail(-EINVAL, "%s takes a host and a port, and no user or path", scheme);
	destination->address = *host == '[' ? xstrndup(host + 1, strlen(host) - 2) : xstrdup(host);
	destination->name = take_ptr(&origin);
	return 0;
}

int url_parse(const char *text, struct destination *destination)
{
	_cleanup_(curl_url_cleanupp) CURLU *url = xchecked(curl_url());
	_cleanup_(freep) char *scheme = xstrndup(text, strcspn(text, ":"));
	const char *rest = text + strlen(scheme);
	CURLUcode code;
	int transport;

	if (!starts_with(rest, ":/") || !header_value_is_safe(text_of(text)))
		return fail(-EINVAL, "expected an address such as tcp://192.0.2.1:9000, "
				     "https://example.com/v1/logs or file:///var/log/reins.jsonl");
	for (char *letter = scheme; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	transport = vocabulary_find(&schemes, scheme);
	if (transport < 0)
		return transport;
	destination->transport = (enum transport)transport;
	destination->format = FORMAT_JSON;
	if (transport == TRANSPORT_FILE || transport == TRANSPORT_UNIX)
		return take_path(rest + (starts_with(rest, "://") ? 3 : 1), destination);
	code = curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
	if (code != CURLUE_OK)
		return fail(-EINVAL, "this is no address: %s", curl_url_strerror(code));
	return take_remote(text, url, destination);
}

void url_default_to_otlp(struct destination *destination)
{
	_cleanup_(curl_url_cleanupp) CURLU *url = xchecked(curl_url());
	_cleanup_(freep) char *path = NULL;

	if (curl_url_set(url, CURLUPART_URL, destination->address, 0) != CURLUE_OK)
		return;
	path = part_of(url, CURLUPART_PATH);
	if (strcmp(path ?: "/", "/") != 0 ||
	    curl_url_set(url, CURLUPART_PATH, OTLP_PATH, 0) != CURLUE_OK)
		return;
	free(destination->address);
	destination->address = xchecked(part_of(url, CURLUPART_URL));
}
