/* Policies and actions made up from a seed, out of so few names that they often meet. */
#pragma once

#include "base/buffer.h"
#include "policy/evaluate.h"

enum {
	SAMPLE_LAYERS = 3,
	SAMPLE_RULES = 12,
	SAMPLE_LABELS = 3,
};

/* As it is written in the file. */
struct sample_rule {
	char name[16];
	enum verdict verdict;
	u32 rights;
	const char *type; /* or NULL */
	bool sockets;
	bool listed; /* its targets are in a file that has the rule's name */
	struct strings targets, exceptions, arguments, ports;
	const char *label; /* or NULL; with one, the verdict means nothing */
	struct strings when, unless, by, under;
	u32 limit; /* an hour */
};

struct sample_layer {
	bool audit, is_hosts; /* the latter, if it is the host's policy */
	struct sample_rule rules[SAMPLE_RULES];
	size_t count;
};

struct sample {
	u64 random;
	struct policy_context context;
	struct sample_layer layers[SAMPLE_LAYERS];
	size_t count;
};

void sample_make(struct sample *sample, u64 seed, const struct policy_context *context);
/* Turns some rules into ones for names, lists and sockets, and perhaps a layer into the host's. */
void sample_widen(struct sample *sample);
/* Gives some rules labels, conditions and limits, and makes some ask. */
void sample_add_conditions(struct sample *sample);
void sample_free(struct sample *sample);
/* `first_rules` is YAML, to stand before the layer's own. */
void sample_write_layer(const struct sample_layer *layer, const char *first_rules,
			struct buffer *out);

/* From 0 up to, but not including, `limit`. */
u32 sample_number(struct sample *sample, u32 limit);
/* A few levels beneath the folder. The caller frees it. */
char *sample_path(struct sample *sample, const char *folder);
const char *sample_argument(struct sample *sample);
/* Each is local to any host, unless `anywhere`. */
const char *sample_address(struct sample *sample, bool anywhere);
u16 sample_port(struct sample *sample);
const char *sample_host(struct sample *sample);

/* Some labels and programs, and perhaps no room in any limit. */
struct circumstances sample_circumstances(struct sample *sample);

extern const char *const sample_labels[SAMPLE_LABELS];
/* The lines of /etc/hosts: an address and two names. */
extern const char *const sample_known[2][3];
