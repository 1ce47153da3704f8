/* Matching one of a rule's `params` against a request's fields. */
#pragma once

#include "policy/fields.h"

enum param_result {
	PARAM_UNMET,  /* but more fields could meet it */
	PARAM_MET,    /* for an `allow`, more fields could still break it */
	PARAM_BROKEN, /* only for an `allow` */
};

/* Of the param at `place` in the rule of that index. */
enum param_result param_match(const struct tables *tables, const Rule *rule, u32 index,
			      unsigned place, const struct fields *fields);
