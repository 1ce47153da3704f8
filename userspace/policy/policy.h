/* From policy files to tables. Nothing here needs privileges. */
#pragma once

#include <sys/types.h>

#include "base/memory.h"
#include "match.h"
#include "reins/internal/policy.pb-c.h"

typedef Reins__Internal__Layer Layer;
typedef Reins__Internal__Rule Rule;
typedef Reins__Internal__Approver Approver;
typedef Reins__Internal__Resolver Resolver;

#define LAYER_OWN REINS__INTERNAL__LAYER__KIND__OWN
#define LAYER_HOST REINS__INTERNAL__LAYER__KIND__HOST
#define LAYER_GUARD REINS__INTERNAL__LAYER__KIND__GUARD

/* What `~` and `.` stand for. Both are absolute, with no symlink. */
struct policy_context {
	const char *home;
	const char *workspace;
	const char *root; /* where to look for symlinks, as in /proc/PID/root; NULL for our own */
	const char *owner_home; /* of whoever the credentials are read as; NULL if that is `home` */
	struct sightings *sightings; /* the loader's */
};

struct warnings {
	char **list;
	size_t count;
};

void warnings_free(struct warnings *warnings);

/* Reads a file or a pack, with all that it includes. `warnings` may be NULL. */
int layer_load(const char *policy, const struct policy_context *context, Layer **out,
	       struct warnings *warnings);
void layer_free(Layer *layer);
DEFINE_CLEANUP(Layer *, layer_free)
bool layer_includes_pack(const Layer *layer, const char *pack);

/* Rules are numbered through the layers, in order. It trusts nothing; `resolver` may be NULL. */
int tables_compile(Layer *const *layers, size_t count, const Resolver *resolver,
		   struct tables *out);
void tables_free(struct tables *tables);
/* What hosts are hashed with. It is chosen at the first call, so later children share it. */
uint64_t tables_seed(void);

/* Visits each path, without wildcards, that a rule which refuses a file right names outright. */
void layer_visit_named_files(const Layer *layer, void (*visit)(const char *path, void *data),
			     void *data);
