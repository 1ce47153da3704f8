/* The key `aws`, and the actions under `except`: patterns such as "ec2:Describe*". */
#pragma once

#include "aws/call.h"
#include "policy/rule.h"

/* As a pattern, it matches no action that can be told. */
#define UNKNOWN_ACTION "<unknown>"

/* Is this value of `except` meant as actions, rather than as a host or a path? */
bool looks_like_action(const char *text);
/* Of one pattern with no braces. */
int action_validate(const char *pattern);
/* `total` is of the layer so far. */
int action_read(const char *text, struct pattern_total *total, Rule *rule);
int action_exception_read(const char *text, struct pattern_total *total, Rule *rule);
int aws_rule_validate(const Rule *rule, struct pattern_total *total);

bool rule_covers_action(const Rule *rule, const struct aws_action *action);
/* Does `wide` surely take every call that `narrow` would, as far as `aws` goes? */
bool actions_subsume(const Rule *wide, const Rule *narrow);
void lint_actions(const Rule *rule, struct warnings *warnings);
