/* docs/policy.md as slow and plain code. It shares nothing with the compiler or the matcher. */
#pragma once

#include "support/policy_sample.h"

struct reference_answer {
	enum verdict verdict, would;
	const char *rule; /* "" for none */
	u32 labels;	  /* the new ones that it sets, by their places in sample_labels */
};

/*
 * Does the rule decide for its layer, or set its label? The request's file has one name, and its
 * host's aliases and the names of /etc/hosts do not count.
 */
bool reference_takes_effect(const struct sample *sample, const struct sample_layer *layer,
			    const struct sample_rule *rule, const struct request *request,
			    const struct circumstances *circumstances);
struct reference_answer reference_judge(const struct sample *sample, const struct request *request,
					const struct circumstances *circumstances);
u32 reference_label_bit(const char *label);
