/* One value of `host`, or one entry of a `list`: a name, `*.name`, an address or a block. */
#pragma once

#include "base/text.h"
#include "policy/network.h"

enum {
	MAX_HOST_NAME = 253, /* as in DNS */
};

/* In lower case, with no final dot. A wildcard keeps its "*.". */
struct host_name {
	char text[MAX_HOST_NAME + 1];
};

struct host_pattern {
	bool is_name;
	struct host_name name;
	struct block block;
};

/* Is it meant as a name, rather than an address or a block? It may still be malformed. */
bool host_is_name(const char *text);
int host_pattern_parse(const char *text, struct host_pattern *out);
/* Both are as in struct host_name. */
bool host_name_matches(const char *pattern, const char *name);
/* The name of one host: no wildcard and no address. Sets no cause. */
bool host_name_parse(const char *text, struct host_name *out);
/* The same, but not one that a rule would take for a range of addresses, such as "10.0.0.1-9". */
bool host_name_for_rule(const char *text, struct host_name *out);
