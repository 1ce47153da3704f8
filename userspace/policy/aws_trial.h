/* The part of judging a request that `aws` rules need. */
#pragma once

#include "policy/aws_rule.h"

/* A request is judged once for each of its actions. Zeroed is fresh. */
struct aws_trial {
	struct aws_call call; /* once a rule has turned on it */
	size_t action_index;
	const struct text *recorded; /* an event's `aws`, in place of the headers and the body */

	/* Private. */
	bool is_read, is_for_aws;
};

enum action_fit {
	ACTION_UNFIT,
	ACTION_FITS,
	ACTION_UNREAD, /* the body will tell */
	ACTION_UNKNOWN,
};

enum action_fit action_fit(struct aws_trial *trial, const struct compiled_policy *policy,
			   const struct http_request *request, const Rule *rule);
/* If the decision's rule has `aws` and the action cannot be told, returns why, in `out`. */
const char *action_explain(const struct compiled_policy *policy, const struct decision *decision,
			   const struct http_request *request, struct buffer *out);
/* As request_judge(), for one of which only an event is left. `actions` may be empty. */
int request_judge_recorded(const struct compiled_policy *policy, struct matcher *matcher,
			   const struct http_request *request, struct text actions);
