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

/* What the host and the URL show still gives an action IAM's other names for it. */
static void recall_actions(struct aws_call *call, struct text recorded)
{
	_cleanup_(aws_call_free) struct aws_call shown = *call;

	*call = (struct aws_call){ .protocol = shown.protocol,
				   .is_at_aws = shown.is_at_aws,
				   .is_link = shown.is_link };
	for (struct text name, prefix; text_next_part(&recorded, ',', &name);) {
		const struct aws_service *service =
			text_next_part(&name, ':', &prefix) ? aws_service_named(prefix) : NULL;
		struct aws_action alike = { 0 };
		_cleanup_(freep) char *operation = text_to_string(name);

		for (size_t i = 0; i < shown.action_count; i++)
			if (strcmp(operation, shown.actions[i].operation) == 0)
				alike = shown.actions[i];
		if (service)
			aws_call_add(call, service, name, alike.aliases[0], alike.aliases[1]);
		if (service && call->protocol == AWS_NONE)
			call->protocol = service->speaks & SPEAKS_S3 ? AWS_S3 : AWS_QUERY;
	}
	call->needs_body = !call->action_count;
}

enum action_fit action_fit(struct aws_trial *trial, const struct compiled_policy *policy,
			   const struct http_request *request, const Rule *rule)
{
	const struct aws_call *call = &trial->call;

	if (!rule->n_actions)
		return ACTION_FITS;
	if (!trial->is_read) {
		aws_call_read(request, &trial->call);
		if (trial->recorded)
			recall_actions(&trial->call, *trial->recorded);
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
