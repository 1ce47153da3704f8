#include "policy/aws_trial.h"

#include "policy/credential.h"

static bool has_aws_credential(const struct compiled_policy *policy,
			       const struct http_request *request)
{
	for (size_t i = 0; i < policy->layer_count; i++) {
		for (size_t j = 0; j < policy->layers[i]->n_credentials; j++) {
			const Credential *credential = policy->layers[i]->credentials[j];

			if (credential->type == CREDENTIAL_AWS &&
			    credential_binding(credential, request->host,
					       request->has_address ? &request->address : NULL,
					       request->port))
				return true;
		}
	}
	return false;
}

/* Any request can be dressed as a call, so at other hosts that only counts against it. */
static bool is_in_reach(const struct aws_trial *trial, const Rule *rule)
{
	return trial->is_for_aws || rule->n_targets ||
	       (!rule_permits(rule) && trial->call.protocol != AWS_NONE && !trial->call.is_link);
}

enum action_fit action_fit(struct aws_trial *trial, const struct compiled_policy *policy,
			   const struct http_request *request, const Rule *rule)
{
	const struct aws_call *call = &trial->call;

	if (!rule->n_actions)
		return ACTION_FITS;
	if (!trial->is_read) {
		aws_call_read(request, &trial->call);
		trial->is_for_aws = call->is_at_aws || has_aws_credential(policy, request);
		trial->is_read = true;
	}
	if (!is_in_reach(trial, rule))
		return ACTION_UNFIT;
	if (call->fault)
		return ACTION_UNKNOWN;
	if (call->needs_body)
		return ACTION_UNREAD;
	return rule_covers_action(rule, &call->actions[trial->action_index]) ? ACTION_FITS
									     : ACTION_UNFIT;
}

const char *action_explain(const struct compiled_policy *policy, const struct decision *decision,
			   const struct http_request *request, struct buffer *out)
{
	const Rule *rule = rule_numbered(policy, decision_rule(decision));
	_cleanup_(aws_call_free) struct aws_call call = { 0 };

	if (rule && rule->n_actions)
		aws_call_read(request, &call);
	if (!call.fault)
		return NULL;
	buffer_printf(out, "Its AWS action cannot be told: %s.", call.fault);
	return out->bytes;
}
