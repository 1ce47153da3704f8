/* What the fuzzers of patterns and lists share: rules that skip YAML, and hosts in plain code. */
#pragma once

#include <arpa/inet.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/error.h"
#include "policy/evaluate.h"
#include "policy/host_pattern.h"
#include "support/fuzz.h"

/* The input's next line, up to its first NUL. The caller frees it. */
static inline char *take_line(struct text *input)
{
	struct text line = { 0 };

	(void)text_next_part(input, '\n', &line);
	return text_to_string(line);
}

/* One layer, which borrows all that its rules hold. A zeroed one is empty. */
struct trial {
	Rule rules[3], *listed[3];
	Layer layer, *layers;
	struct compiled_policy policy;
};

static inline void trial_free(struct trial *trial)
{
	tables_free(&trial->policy.tables);
}

static inline Rule *trial_add(struct trial *trial, enum verdict verdict, enum right right)
{
	size_t index = trial->layer.n_rules;
	Rule *rule = trial->listed[index] = &trial->rules[index];

	reins__internal__layer__init(&trial->layer);
	trial->layer.rules = trial->listed;
	trial->layer.n_rules = index + 1;
	reins__internal__rule__init(rule);
	rule->verdict = verdict;
	rule->rights = 1U << right;
	return rule;
}

static inline int trial_compile(struct trial *trial, const Resolver *resolver)
{
	trial->layers = &trial->layer;
	trial->policy = (struct compiled_policy){ &trial->layers, 1, .resolver = resolver };
	return tables_compile(&trial->layers, 1, resolver, &trial->policy.tables);
}

/* The rule that the kernel's matcher finds, or NULL. */
static inline const Rule *trial_judge(const struct trial *trial, struct request request)
{
	struct answer answer =
		evaluate(&trial->policy, &(struct question){ .requests = &request, .count = 1 });

	require(!answer.unjudgeable);
	require(answer.verdict == (answer.rule ? answer.rule->verdict : VERDICT_ALLOW));
	return answer.rule;
}

/* Reads an address or a block. Returns its prefix's length out of 128, or -1 for a name. */
static inline long plain_block(const char *text, struct in6_addr *out)
{
	const char *start = text + (*text == '['), *slash = strchr(text, '/');
	bool dotted = !strchr(text, ':');
	_cleanup_(freep) char *address =
		xasprintf("%s%.*s", dotted ? "::ffff:" : "", (int)strcspn(start, "]/"), start);

	if ((dotted && !strchr(text, '.')) || inet_pton(AF_INET6, address, out) != 1)
		return -1;
	return slash ? strtol(slash + 1, NULL, 10) + (dotted ? 96 : 0) : 128;
}

/* Does a value of `host`, which must be well formed, cover the request's name or address? */
static inline bool plain_host_matches(const char *pattern, const struct request *request)
{
	const char *name = request->hosts.count ? request->hosts.list[0] : "";
	size_t length = strlen(pattern), size = strlen(name);
	struct in6_addr first, address;
	long prefix = plain_block(pattern, &first);

	if (prefix < 0) {
		length -= pattern[length - 1] == '.';
		if (*pattern != '*')
			return size == length && !strncasecmp(pattern, name, length);
		return size >= length &&
		       !strncasecmp(pattern + 1, name + size - length + 1, length - 1);
	}
	memcpy(&address, &request->address, sizeof(address));
	for (long bit = 0; bit < prefix; bit++)
		if ((first.s6_addr[bit / 8] ^ address.s6_addr[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return request->has_address &&
	       IN6_IS_ADDR_V4MAPPED(&first) == IN6_IS_ADDR_V4MAPPED(&address);
}

/* Visits connections to what a value of `host` names, and to hosts on both sides of its edge. */
static inline void visit_hosts_near(const char *pattern,
				    void (*visit)(struct request request, void *data), void *data)
{
	struct request request = { .right = RIGHT_CONNECT, .port = 443 };
	struct in6_addr first;
	long prefix = plain_block(pattern, &first);
	const char *base = pattern + (starts_with(pattern, "*.") ? 2 : 0);

	request.has_address = true;
	for (long bit = prefix - 1; prefix >= 0 && bit <= prefix + 1; bit++) {
		memcpy(&request.address, &first, sizeof(first));
		if (bit >= 0 && bit < 128)
			request.address.bytes[bit / 8] ^= 0x80 >> bit % 8;
		visit(request, data);
	}
	request.has_address = false;
	for (const char *const *start = (const char *[]){ "", "a", "a.", "a.b.", NULL };
	     prefix < 0 && *start; start++) {
		_cleanup_(freep) char *written = xasprintf("%s%s", *start, base);
		struct host_name name;

		request.hosts = (struct strings){ (char *[]){ name.text }, 1 };
		if (host_name_parse(written, &name))
			visit(request, data);
	}
}
