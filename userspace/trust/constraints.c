#include "trust/constraints.h"

#include "base/error.h"
#include "policy/host_pattern.h"

DEFINE_CLEANUP(NAME_CONSTRAINTS *, NAME_CONSTRAINTS_free)

static GENERAL_NAME *general_name(int kind, int string_type, struct text value)
{
	GENERAL_NAME *name = xchecked(GENERAL_NAME_new());
	ASN1_STRING *string = xchecked(ASN1_STRING_type_new(string_type));

	GENERAL_NAME_set0_value(name, kind, string);
	return xchecked(ASN1_STRING_set(string, value.bytes, (int)value.size) ? name : NULL);
}

GENERAL_NAME *general_name_of_host(const char *name)
{
	return general_name(GEN_DNS, V_ASN1_IA5STRING, text_of(name));
}

/* IPv4 takes four bytes. */
static struct text bytes_of(const struct address *address, bool is_ipv4)
{
	size_t first = is_ipv4 ? IPV4_PREFIX / 8 : 0;

	return (struct text){ (const char *)address->bytes + first,
			      sizeof(address->bytes) - first };
}

GENERAL_NAME *general_name_of_address(const struct address *address)
{
	return general_name(GEN_IPADD, V_ASN1_OCTET_STRING,
			    bytes_of(address, address_is_ipv4(address)));
}

static GENERAL_NAME *general_name_of_block(const struct block *block)
{
	bool is_ipv4 = address_is_ipv4(&block->address);
	struct text first = bytes_of(&block->address, is_ipv4);
	struct address mask = { 0 };
	char both[2 * sizeof(mask.bytes)];

	for (unsigned bit = 0; bit < block->prefix; bit++)
		mask.bytes[bit / 8] |= 0x80 >> bit % 8;
	memcpy(both, first.bytes, first.size);
	memcpy(both + first.size, bytes_of(&mask, is_ipv4).bytes, first.size);
	return general_name(GEN_IPADD, V_ASN1_OCTET_STRING, (struct text){ both, 2 * first.size });
}

static void add_subtree(STACK_OF(GENERAL_SUBTREE) * *subtrees, GENERAL_NAME *base)
{
	GENERAL_SUBTREE *subtree = xchecked(GENERAL_SUBTREE_new());

	GENERAL_NAME_free(subtree->base);
	subtree->base = base;
	if (!*subtrees)
		*subtrees = xchecked(sk_GENERAL_SUBTREE_new_null());
	xchecked(sk_GENERAL_SUBTREE_push(*subtrees, subtree) > 0 ? subtree : NULL);
}

static bool ends_with(const char *name, const char *suffix)
{
	return strlen(name) >= strlen(suffix) &&
	       strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

/* Does some pattern take a name that ends in `suffix`? */
static bool takes_beneath(const struct host_pattern *patterns, size_t count, const char *suffix)
{
	for (size_t i = 0; i < count; i++) {
		const char *name = patterns[i].name.text;

		if (patterns[i].is_name &&
		    (ends_with(name, suffix) || (*name == '*' && ends_with(suffix, name + 1))))
			return true;
	}
	return false;
}

/*
 * "a.example" covers that name and all beneath it, and ".a.example" only those beneath. An
 * exclusion beats any permission, so it is left out where it would cover a taken name.
 */
static void permit_name(NAME_CONSTRAINTS *constraints, const char *name,
			const struct host_pattern *patterns, size_t count)
{
	_cleanup_(freep) char *beneath = xasprintf(".%s", name);

	add_subtree(&constraints->permittedSubtrees, general_name_of_host(name + (*name == '*')));
	if (*name != '*' && !takes_beneath(patterns, count, beneath))
		add_subtree(&constraints->excludedSubtrees, general_name_of_host(beneath));
}

/* A kind that no constraint mentions would be free. To GnuTLS, IPv4 and IPv6 are two kinds. */
static void exclude_other_kinds(NAME_CONSTRAINTS *constraints, const struct host_pattern *patterns,
				size_t count)
{
	static const struct block all_ipv6 = { .prefix = 0 };
	static const struct block all_ipv4 = { .address.bytes = { [10] = 0xff, [11] = 0xff },
					       .prefix = IPV4_PREFIX };
	bool has_name = false, has_ipv4 = false, has_ipv6 = false;

	for (size_t i = 0; i < count; i++) {
		if (patterns[i].is_name)
			has_name = true;
		else if (address_is_ipv4(&patterns[i].block.address))
			has_ipv4 = true;
		else
			has_ipv6 = true;
	}
	if (!has_name)
		add_subtree(&constraints->excludedSubtrees, general_name_of_host(""));
	if (!has_ipv4)
		add_subtree(&constraints->excludedSubtrees, general_name_of_block(&all_ipv4));
	if (!has_ipv6)
		add_subtree(&constraints->excludedSubtrees, general_name_of_block(&all_ipv6));
}

int constraints_add(X509 *authority, const struct strings *hosts)
{
	_cleanup_(NAME_CONSTRAINTS_freep) NAME_CONSTRAINTS *constraints =
		xchecked(NAME_CONSTRAINTS_new());
	_cleanup_(freep) struct host_pattern *patterns =
		xcalloc(hosts->count + 1, sizeof(*patterns));

	for (size_t i = 0; i < hosts->count; i++) {
		int err = host_pattern_parse(hosts->list[i], &patterns[i]);

		if (err < 0)
			return err;
	}
	for (size_t i = 0; i < hosts->count; i++) {
		if (patterns[i].is_name)
			permit_name(constraints, patterns[i].name.text, patterns, hosts->count);
		else
			add_subtree(&constraints->permittedSubtrees,
				    general_name_of_block(&patterns[i].block));
	}
	exclude_other_kinds(constraints, patterns, hosts->count);
	if (X509_add1_ext_i2d(authority, NID_name_constraints, constraints, true,
			      X509V3_ADD_DEFAULT) != 1)
		return fail(-EINVAL, "OpenSSL cannot limit a CA to the policy's hosts");
	return 0;
}
