/* A rule's `limit`: how it is written, and which later rule catches its excess. */
#pragma once

#include "policy/policy.h"

/* Sets the rule's limit and period from a text such as "5/hour". */
int rate_parse(const char *text, Rule *rule);
/* The caller frees it. */
char *rate_format(const Rule *rule);

/* The rules with a limit whose excess no rule has caught so far, while a layer is read. */
struct excesses {
	struct excess {
		const Rule *rule;
		u32 rights;
		char *place; /* file:line:column */
	} *list;
	size_t count;
};

/* Takes `place`. */
void excesses_open(struct excesses *excesses, const Rule *rule, char *place);
void excesses_catch(struct excesses *excesses, const Rule *later);
/* Fails if one is left. */
int excesses_check(const struct excesses *excesses);
void excesses_free(struct excesses *excesses);
