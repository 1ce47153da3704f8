#include "policy/host_pattern.h"

#include "base/error.h"

enum {
	MAX_LABEL = 63,
};

bool host_is_name(const char *text)
{
	return text[strspn(text, "0123456789.")] && !strpbrk(text, ":/");
}

static const char *fault_of_byte(char byte)
{
	if ((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '-' ||
	    byte == '_')
		return NULL;
	if ((u8)byte >= 0x80)
		return "it is not ASCII; write an international name in its xn-- form";
	if (byte == '*')
		return "a wildcard stands only at the start, as in '*.example.com'; for every "
		       "host, name none";
	if (byte == ' ' || byte == ',' || byte == '{')
		return "for several, write a list such as [a, b]";
	return "a name holds only letters, digits, '-', '_' and dots";
}

/* Returns what is wrong with it, or NULL. */
static const char *read_name(const char *text, struct host_name *out)
{
	size_t length = strlen(text), label = starts_with(text, "*.") && text[2] ? 2 : 0;

	length -= length && text[length - 1] == '.';
	if (length > MAX_HOST_NAME)
		return "it is longer than 253 bytes";
	if (*text == '.')
		return "for the names beneath a domain, write '*.example.com'";
	memcpy(out->text, text, length);
	out->text[length] = 0;
	for (size_t at = label;; at++) {
		char *byte = &out->text[at];
		const char *fault;

		if (!*byte || *byte == '.') {
			if (at == label || at - label > MAX_LABEL)
				return "each part between its dots takes 1 to 63 bytes";
			if (!*byte)
				break;
			label = at + 1;
			continue;
		}
		if (*byte >= 'A' && *byte <= 'Z')
			*byte += 'a' - 'A';
		fault = fault_of_byte(*byte);
		if (fault)
			return fault;
	}
	if (!out->text[label + strspn(out->text + label, "0123456789")])
		return "it ends in a number; write addresses as in 10.0.0.1 or 10.0.0.0/8";
	return NULL;
}

/* 10.0.* and 10.0.0.1-9 are attempts at a block. */
static bool is_meant_as_name(const char *text)
{
	return host_is_name(text) && (*text == '*' || text[strspn(text, "0123456789.*- ")]);
}

int host_pattern_parse(const char *text, struct host_pattern *out)
{
	const char *fault;

	out->is_name = is_meant_as_name(text);
	if (!out->is_name)
		return block_parse(text, &out->block);
	fault = read_name(text, &out->name);
	return fault ? fail(-EINVAL, "'%.80s' is not a host name: %s", text, fault) : 0;
}

bool host_name_parse(const char *text, struct host_name *out)
{
	return *text != '*' && !read_name(text, out);
}

bool host_name_for_rule(const char *text, struct host_name *out)
{
	return is_meant_as_name(text) && host_name_parse(text, out);
}

bool host_name_matches(const char *pattern, const char *name)
{
	size_t length = strlen(name), least = strlen(pattern);

	if (*pattern != '*')
		return strcmp(pattern, name) == 0;
	return length >= least && strcmp(pattern + 1, name + length - least + 1) == 0;
}
