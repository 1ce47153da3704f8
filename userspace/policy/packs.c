#include "policy/packs.h"

#define PACK(name, text) name,
static const char *const names[] = {
#include "packs.inc"
};
#undef PACK

#define PACK(name, text) text,
static const char *const texts[] = {
#include "packs.inc"
};
#undef PACK

static const struct tree trees[ARRAY_SIZE(names)] = {
#include "pack_trees.inc"
};

const struct vocabulary pack_names = { "pack", names, ARRAY_SIZE(names), ARRAY_SIZE(names) };

const char *pack_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(name, names[i]) == 0)
			return texts[i];
	return NULL;
}

const struct tree *pack_tree(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(name, names[i]) == 0)
			return &trees[i];
	return NULL;
}

struct text pack_summary(const char *text)
{
	text += strspn(text, "# ");
	return (struct text){ text, strcspn(text, "\n") };
}
