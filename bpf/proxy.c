// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "proxy.h"

enum {
	HTTP_PORT = 80,
	HTTPS_PORT = 443,
	LAST_PORT = 65535,
	IPV4_PARTS = 4,
	IPV6_GROUPS = 8,
};

/* What is being read. */
enum step {
	STEP_METHOD,
	STEP_SCHEME,
	STEP_SLASHES,
	STEP_HOST,
	STEP_IPV6,
	STEP_PORT,
	STEP_VERSION, /* after a host that cannot be read: is this HTTP at all? */
};

/* Text as `recent` holds it. */
#define TEXT_CONNECT 0x636f6e6e656374ULL /* "connect" */
#define TEXT_HTTPS 0x6874747073ULL	 /* "https" */
#define TEXT_WSS 0x777373ULL		 /* "wss" */
#define TEXT_HTTP_1 0x687474702f312eULL	 /* "http/1." */

static inline bool is_digit(u32 byte)
{
	return byte - '0' <= 9;
}

static inline bool is_letter(u32 byte)
{
	return byte - 'a' <= 'z' - 'a';
}

static inline void end_ipv4_part(struct proxy_host *host)
{
	/* Only plain decimal counts: resolvers take 010 for 8, and 1.2 for 1.0.0.2. */
	u32 usual_digits = 1 + (host->number > 9) + (host->number > 99);

	host->parts += host->number <= 255 && host->digits == usual_digits ? 1 : IPV4_PARTS + 1;
	host->ipv4 = host->ipv4 << 8 | host->number;
	host->is_hex = false;
	host->number = host->digits = 0;
}

VERIFIED_ONCE int proxy_take_name(struct proxy_host *host, u32 byte)
{
	u64 length;

	if (!host)
		return 0;
	length = host->length++;
	barrier_var(length);
	if (length > MAX_HOST_NAME) {
		host->is_odd = true;
		return 0;
	}
	host->name.bytes[length] = (char)byte;
	if (byte == '.') {
		end_ipv4_part(host);
	} else if (is_digit(byte)) {
		host->number = host->number * 10 + byte - '0';
		host->digits++;
	} else if (is_letter(byte) || byte == '-' || byte == '_') {
		/* "0x7f.1" is an address to a resolver. */
		bool is_prefix = byte == 'x' && host->digits == 1 && !host->number;

		host->has_letter |= !is_prefix && !(host->is_hex && byte - 'a' < 6);
		host->is_hex |= is_prefix;
		host->parts = IPV4_PARTS + 1;
	} else {
		host->is_odd = true;
	}
	return 0;
}

static inline void end_ipv6_group(struct proxy_host *host)
{
	u64 index = 2ULL * host->parts++;

	barrier_var(index);
	if (host->has_gap) {
		host->tail[0] = host->tail[0] << 16 | host->tail[1] >> 48;
		host->tail[1] = host->tail[1] << 16 | host->number;
	} else if (index < sizeof(host->address) - 1) {
		host->address.bytes[index] = (u8)(host->number >> 8);
		host->address.bytes[index + 1] = (u8)host->number;
	}
	host->is_odd |= host->digits > 4;
	host->number = host->digits = 0;
}

VERIFIED_ONCE int proxy_take_ipv6(struct proxy_host *host, u32 byte)
{
	if (!host)
		return 0;
	if (is_digit(byte) || byte - 'a' < 6) {
		host->number = host->number << 4 | (is_digit(byte) ? byte - '0' : byte - 'a' + 10);
		host->digits++;
	} else if (byte != ':' && byte != ']') {
		host->is_odd = true;
	} else if (host->digits) {
		end_ipv6_group(host);
	} else if (byte == ':') {
		host->has_gap = true;
	}
	return 0;
}

/* Returns whether the host could be read. */
VERIFIED_ONCE int proxy_end_host(struct proxy_host *host)
{
	u64 halves[2], last;

	if (!host || host->is_odd || host->port > LAST_PORT)
		return false;
	last = host->length - 1;
	barrier_var(last);
	if (host->has_letter) {
		if (last < CHUNK_SIZE && host->name.bytes[last] == '.')
			host->name.bytes[last] = 0;
		return true;
	}
	if (!host->is_bracketed) {
		end_ipv4_part(host);
		host->tail[1] = 0xffffULL << 32 | host->ipv4;
		host->name.bytes[0] = 0;
	}
	__builtin_memcpy(halves, host->address.bytes, sizeof(halves));
	for (int i = 0; i < 2; i++)
		halves[i] |= __builtin_bswap64(host->tail[i]);
	__builtin_memcpy(host->address.bytes, halves, sizeof(halves));
	if (!host->is_bracketed)
		return host->parts == IPV4_PARTS;
	return host->has_gap ? host->parts < IPV6_GROUPS : host->parts == IPV6_GROUPS;
}

static inline bool is_blank(u32 byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

VERIFIED_ONCE int proxy_take_authority(struct proxy_request *request, u32 byte)
{
	struct proxy_host *host;

	if (!request)
		return 0;
	host = &request->host;
	if (is_blank(byte) || byte == '/' || byte == '?' || byte == '#') {
		host->port = host->port ?: request->default_port;
		if (request->step != STEP_IPV6 && proxy_end_host(host))
			request->result = PROXY_HOST;
		else if (byte == '\n')
			request->result = PROXY_NONE;
		request->step = STEP_VERSION;
	} else if (byte == '@') { /* all before it was a user's name */
		__builtin_memset(host, 0, sizeof(*host));
		request->step = STEP_HOST;
	} else if (request->step == STEP_IPV6) {
		proxy_take_ipv6(host, byte);
		request->step = byte == ']' ? STEP_HOST : STEP_IPV6;
	} else if (request->step == STEP_PORT) {
		host->is_odd |= !is_digit(byte) || host->port > LAST_PORT;
		host->port = host->port * 10 + byte - '0';
	} else if (byte == ':') {
		request->step = STEP_PORT;
	} else if (host->is_bracketed) {
		host->is_odd = true;
	} else if (byte == '[' && !host->length) {
		host->is_bracketed = true;
		request->step = STEP_IPV6;
	} else {
		proxy_take_name(host, byte);
	}
	return 0;
}

static inline void start_word(struct proxy_request *request, enum step step, u32 default_port)
{
	request->step = step;
	request->default_port = default_port;
	request->recent = 0;
}

/* The method and the scheme. Servers pass over blanks before each. */
VERIFIED_ONCE int proxy_take_start(struct proxy_request *request, u32 byte)
{
	u64 word;

	if (!request)
		return 0;
	word = request->recent;
	if (is_letter(byte) || byte == '-')
		request->recent = word << 8 | byte;
	else if (request->step == STEP_METHOD && word && (byte == ' ' || byte == '\t'))
		start_word(request, word == TEXT_CONNECT ? STEP_SLASHES : STEP_SCHEME, HTTPS_PORT);
	else if (request->step == STEP_SCHEME && byte == ':')
		start_word(request, STEP_SLASHES,
			   word == TEXT_HTTPS || word == TEXT_WSS ? HTTPS_PORT : HTTP_PORT);
	else if (word || !is_blank(byte))
		request->result = PROXY_NONE;
	return 0;
}

struct proxy_loop {
	struct proxy_request *request;
	const struct packet *packet;
};

static long proxy_step(u32 turn, struct proxy_loop *loop)
{
	struct proxy_request *request = loop->request;
	u32 byte = packet_byte(loop->packet, turn);

	byte += byte - 'A' <= 'Z' - 'A' ? 'a' - 'A' : 0;
	if (request->step == STEP_SLASHES && byte != '/' && byte != ' ' && byte != '\t')
		request->step = STEP_HOST;
	if (request->step < STEP_SLASHES) {
		proxy_take_start(request, byte);
	} else if (request->step == STEP_VERSION) {
		request->recent = request->recent << 8 | byte;
		if (byte == '\n')
			request->result = PROXY_NONE;
		else if (request->recent << 8 == TEXT_HTTP_1 << 8)
			request->result = PROXY_MALFORMED;
	} else if (request->step != STEP_SLASHES) {
		proxy_take_authority(request, byte);
	}
	return stop_if(request->result != PROXY_PENDING);
}

__noinline int proxy_feed(struct proxy_request *request, const struct packet *packet)
{
	struct proxy_loop loop = { request, packet };

	if (!request || !packet)
		return PROXY_MALFORMED;
	if (request->result == PROXY_PENDING)
		repeat(packet->size, proxy_step, &loop);
	return (int)request->result;
}
