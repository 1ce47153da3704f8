/* The answers of `reins why`, for people and as JSON. */
#pragma once

#include "policy/inquiry.h"

struct finding {
	const struct inquiry *inquiry;
	const struct circumstances *circumstances;
	struct answer answer;
	struct answer past_limits; /* once those of `answer` are spent */
};

void finding_print(const struct finding *finding);
void finding_print_json(const struct finding *finding);
