/* Turning a map's key or value from one build's layout into another's. Fields go by their names. */
#pragma once

#include <bpf/btf.h>
#include <stdbool.h>

#include "types.h"

/* A type in some build. The id 0 stands for none. */
struct layout {
	const struct btf *types;
	u32 id;
};

struct move {
	u32 from, to, size;
	u32 sign_size; /* the bytes after these that a widened number fills with its sign */
};

struct conversion {
	struct move *moves;
	size_t count;
};

/* Equal for types whose fields have the same names, places, sizes and signs. */
u64 layout_digest(struct layout layout);

/*
 * Fields may be added, moved, widened or dropped, and arrays may grow. What might lose a value is
 * -ENOTSUP, with a cause that names the field, starting from `name`.
 */
int conversion_plan(struct layout old, struct layout new, const char *name, bool is_key,
		    struct conversion *out);
/* For equal layouts. */
struct conversion conversion_verbatim(u32 size);
/* Leaves the added fields as they are. */
void conversion_apply(const struct conversion *conversion, const void *old, void *new);
void conversion_free(struct conversion *conversion);
