/* What a rule may hold, for the parser and for the compiler, which cannot trust the parser. */
#pragma once

#include <string.h>

#include "policy/conditions.h"
#include "policy/host_pattern.h"

typedef Reins__Internal__Rule__Argument Argument;

#define TYPE_ANY REINS__INTERNAL__RULE__FILE_TYPE__ANY
#define TYPE_FILE REINS__INTERNAL__RULE__FILE_TYPE__FILE
#define TYPE_DIRECTORY REINS__INTERNAL__RULE__FILE_TYPE__DIRECTORY

/* The rights that share one kind of target. */
enum {
	PATH_RIGHTS = 1 << RIGHT_READ | 1 << RIGHT_WRITE | 1 << RIGHT_DELETE,
	PROGRAM_RIGHTS = 1 << RIGHT_EXEC,
	NETWORK_RIGHTS = 1 << RIGHT_CONNECT | 1 << RIGHT_LISTEN,
	/* The kernel refuses no request, and the gateway sees no Unix socket. */
	RELAYED_RIGHTS = 1 << RIGHT_REQUEST | 1 << RIGHT_QUERY,
	GATEWAY_RIGHTS = RELAYED_RIGHTS | 1 << RIGHT_BYPASS,
	HOST_RIGHTS = NETWORK_RIGHTS | GATEWAY_RIGHTS,
};

enum {
	MAX_RULE_TEXT = 8192, /* bytes of a name or a reason */
	/* Over all the `list` files of a run, which must fit in one request to the daemon. */
	MAX_LISTED = 2000000,
	MAX_LISTED_BYTES = 48 << 20,
};

/* How many patterns some rules have, and how many bytes those take. */
struct pattern_total {
	size_t count;
	size_t bytes;
	size_t listed, listed_bytes; /* the same for the entries of lists */
};

/* Counts the patterns in, and fails past the limits. */
int pattern_total_add(struct pattern_total *total, char *const *patterns, size_t count);
int listed_total_add(struct pattern_total *total, size_t count, size_t bytes);
/* Checks all but the syntax of the patterns. The cause does not name the rule. */
int rule_validate(const Rule *rule, struct pattern_total *total);

int ports_validate(const u32 *ports, size_t count, struct pattern_total *total);

/* Reads one of the rule's hosts, and refuses a name where the rule cannot have one. */
int rule_parse_host(const Rule *rule, const char *text, struct host_pattern *out);
/* The entry of its lists that follows `entry`, or the first for NULL. NULL after the last. */
const char *rule_next_listed(const Rule *rule, const char *entry);
/* Does any rule or credential name a host by name? The layers need not be valid. */
bool layers_have_names(Layer *const *layers, size_t count);

/* Its patterns then match only what cannot be forged. A rule with a label matches as denials do. */
static inline bool rule_permits(const Rule *rule)
{
	return rule->verdict == VERDICT_ALLOW && !rule_sets_label(rule);
}

/* Without, it covers every target. An empty list is a target that matches nothing. */
static inline bool rule_has_targets(const Rule *rule)
{
	return rule->n_targets || rule->n_lists;
}

/* Are its targets and exceptions names, addresses and blocks? */
static inline bool rule_is_for_hosts(const Rule *rule)
{
	return rule->rights & HOST_RIGHTS && !rule->sockets;
}

static inline bool rule_is_for_requests(const Rule *rule)
{
	return rule->rights >> RIGHT_REQUEST & 1;
}

static inline bool rule_is_for_queries(const Rule *rule)
{
	return rule->rights >> RIGHT_QUERY & 1 && !(rule->rights >> RIGHT_BYPASS & 1);
}

/* As its candidates have them. The matcher's `request_fits` tells requests from queries. */
static inline u32 compiled_rights(const Rule *rule)
{
	return (rule->rights & CANDIDATE_RIGHTS) | (rule->rights >> RIGHT_QUERY & 1)
							   << RIGHT_REQUEST;
}

static inline bool is_abstract_socket(const Rule *rule, const char *pattern)
{
	return rule->sockets && *pattern == '@';
}

static inline bool rights_within(u32 rights, u32 allowed)
{
	return !(rights & ~allowed);
}

static inline bool rights_share_targets(u32 rights)
{
	return rights_within(rights, PATH_RIGHTS) || rights_within(rights, PROGRAM_RIGHTS) ||
	       rights_within(rights, HOST_RIGHTS);
}

/* Is this pattern a program's file name, rather than a path? */
static inline bool is_bare_program(const Rule *rule, const char *pattern)
{
	return rule->rights == PROGRAM_RIGHTS && !strchr(pattern, '/');
}
