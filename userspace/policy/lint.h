/* Warnings about rules that load, but may not do what their author meant. */
#pragma once

#include "policy/policy.h"

/* `warnings` may be NULL. */
_printf_(2) void warnings_add(struct warnings *warnings, const char *format, ...);

/* Patterns that look mistyped, empty lists, and refused programs whose file other commands share.
 */
void lint_for_launch(const Layer *layer, struct warnings *warnings);
/* Patterns that match more or less than they seem to, but may well be meant so. */
void lint_patterns(const Layer *layer, struct warnings *warnings);
/* Labels that `when` or `unless` names and no rule sets. */
void lint_labels(const Layer *layer, struct warnings *warnings);
