#include "policy/network.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/error.h"
#include "base/text.h"

static bool read_address(struct text text, struct address *out)
{
	struct address address = { .bytes = { [10] = 0xff, [11] = 0xff } };
	bool bracketed = text.size > 1 && text.bytes[0] == '[' && text.bytes[text.size - 1] == ']';
	size_t size = bracketed ? text.size - 2 : text.size;
	struct address_text bare;

	if (size >= sizeof(bare.text))
		return false;
	memcpy(bare.text, text.bytes + bracketed, size);
	bare.text[size] = 0;
	if ((bracketed || inet_pton(AF_INET, bare.text, address.bytes + IPV4_PREFIX / 8) != 1) &&
	    inet_pton(AF_INET6, bare.text, address.bytes) != 1)
		return false;
	*out = address;
	return true;
}

bool address_parse(const char *text, struct address *out)
{
	return read_address((struct text){ text, strlen(text) }, out);
}

bool address_parse_scoped(const char *text, struct address *out)
{
	return read_address((struct text){ text, strcspn(text, strchr(text, ':') ? "%" : "") },
			    out);
}

bool address_is_loopback(const struct address *address)
{
	static const u8 ipv4[] = { [10] = 0xff, 0xff, 127 }, ipv6[] = { [15] = 1 };

	return memcmp(address->bytes, ipv4, sizeof(ipv4)) == 0 ||
	       memcmp(address->bytes, ipv6, sizeof(ipv6)) == 0;
}

bool address_is_unspecified(const struct address *address)
{
	static const u8 zeroes[sizeof(address->bytes)];
	size_t first = address_is_ipv4(address) ? IPV4_PREFIX / 8 : 0;

	return memcmp(address->bytes + first, zeroes, sizeof(zeroes) - first) == 0;
}

void address_resolve_unspecified(struct address *address)
{
	if (address_is_unspecified(address))
		(void)address_parse(address_is_ipv4(address) ? "127.0.0.1" : "::1", address);
}

struct address_text address_format(const struct address *address)
{
	bool is_ipv4 = address_is_ipv4(address);
	struct address_text out;

	(void)inet_ntop(is_ipv4 ? AF_INET : AF_INET6,
			address->bytes + (is_ipv4 ? IPV4_PREFIX / 8 : 0), out.text,
			sizeof(out.text));
	return out;
}

/* Reads decimal digits, and returns what follows, or NULL. */
static const char *read_number(const char *text, unsigned most, unsigned *out)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || number > most)
		return NULL;
	*out = (unsigned)number;
	return end;
}

char *endpoint_split(const char *text, int *port)
{
	struct address address;
	const char *colon = address_parse(text, &address) ? NULL : strrchr(text, ':');
	unsigned number = 0;
	const char *end = colon ? read_number(colon + 1, UINT16_MAX, &number) : "";

	if (!end || *end)
		return NULL;
	*port = colon ? (int)number : -1;
	return colon ? xstrndup(text, (size_t)(colon - text)) : xstrdup(text);
}

static int refuse_host(const char *text)
{
	const char *colon = strrchr(text, ':');

	if (strstr(text, "://"))
		return fail(-EINVAL, "'%.64s' is a URL; give only its host, such as example.com",
			    text);
	if (colon && colon > text && (colon == strchr(text, ':') || colon[-1] == ']'))
		return fail(-EINVAL, "'%.64s' is not a host; a port goes under 'port'", text);
	if (*text == '/' || starts_with(text, "./") || starts_with(text, "~/"))
		return fail(-EINVAL,
			    "'%.64s' is not a host; a Unix socket goes under 'socket', and a file "
			    "of hosts under 'list'",
			    text);
	return fail(-EINVAL,
		    "'%.64s' is not a name, an address or a CIDR block, such as example.com, "
		    "10.0.0.1, 10.0.0.0/8 or fd00::/8",
		    text);
}

static bool has_host_bits(const struct block *block)
{
	for (unsigned bit = block->prefix; bit < ADDRESS_BITS; bit++)
		if (block->address.bytes[bit / 8] & 0x80 >> bit % 8)
			return true;
	return false;
}

int block_parse(const char *text, struct block *out)
{
	const char *slash = strchrnul(text, '/');
	struct text address = { text, (size_t)(slash - text) };
	unsigned implied = memchr(text, ':', address.size) ? 0 : IPV4_PREFIX;
	struct block block = { .prefix = ADDRESS_BITS };

	if (!read_address(address, &block.address))
		return refuse_host(text);
	if (*slash) {
		const char *end = read_number(slash + 1, ADDRESS_BITS - implied, &block.prefix);

		if (!end || *end)
			return fail(-EINVAL, "expected a prefix length from 0 to %u after '%.*s/'",
				    ADDRESS_BITS - implied, (int)address.size, text);
		block.prefix += implied;
	}
	if (has_host_bits(&block))
		return fail(-EINVAL,
			    "'%s' has bits set past its prefix; write the block's first address, "
			    "or drop '%s'",
			    text, slash);
	*out = block;
	return 0;
}

bool block_holds(const struct block *block, const struct address *address)
{
	/* As in the tables, where ::/0 holds no IPv4 address. */
	if (address_is_ipv4(&block->address) != address_is_ipv4(address))
		return false;
	for (unsigned bit = 0; bit < block->prefix; bit += 8) {
		unsigned kept = block->prefix - bit < 8 ? block->prefix - bit : 8;

		if ((block->address.bytes[bit / 8] ^ address->bytes[bit / 8]) >> (8 - kept))
			return false;
	}
	return true;
}

void block_pattern(const struct block *block, char *pattern)
{
	unsigned bits = block->prefix - (address_is_ipv4(&block->address) ? IPV4_PREFIX : 0);
	char *rest = pattern + 1 + bits / 4;

	address_spell(&block->address, pattern);
	if (bits % 4)
		(void)snprintf(rest, sizeof("[a-p]*"), "[%c-%c]*", *rest, *rest + (15 >> bits % 4));
	else if (*rest)
		memcpy(rest, "*", sizeof("*"));
}

int port_range_parse(const char *text, u32 *out)
{
	unsigned low = 0, high;
	const char *end = read_number(text, UINT16_MAX, &low);

	high = low;
	if (end && *end == '-')
		end = read_number(end + 1, UINT16_MAX, &high);
	if (!end || *end || low > high)
		return fail(
			-EINVAL,
			"expected a port up to 65535, or a range such as 8000-8999, not '%.64s'",
			text);
	*out = low << 16 | high;
	return 0;
}
