/* The policies of rules/, which are built in. */
#pragma once

#include "policy/document.h"

/* The YAML text of a pack, or NULL. */
const char *pack_find(const char *name);
/* The same, parsed. */
const struct tree *pack_tree(const char *name);
/* What a pack is for: the comment on the first line of its text. */
struct text pack_summary(const char *text);

extern const struct vocabulary pack_names;
