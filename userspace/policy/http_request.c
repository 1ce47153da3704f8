/*
 * A request is judged once for each method, path and AWS action that a server may read in it, and
 * the matcher keeps the strictest verdict. Nothing is worked out until a rule turns on it.
 */
#include "policy/http_request.h"

#include "base/error.h"
#include "policy/aws_trial.h"
#include "policy/doubt.h"
#include "policy/overrides.h"
#include "policy/params.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"
#include "policy/taken.h"
#include "tally.h"

/* A part of the request that has more than one reading. */
struct aspect {
	const struct table_rule
		*asker; /* a rule that has turned on it; an enforced one if any has */
	u32 asker_index;
	bool is_listed; /* all its readings are */
	char *fault;	/* why they cannot be */
	int error;
};

struct trial {
	const struct compiled_policy *policy;
	const struct http_request *request;
	struct matcher *matcher;
	struct buffer *reading; /* may be NULL */

	struct aspect method, path, body;
	struct strings methods; /* the first of both is as sent */
	struct paths paths;
	struct fields fields;
	bool has_query_fields, needs_body;
	u8 *params_fits; /* by rule: an enum fit plus one, or 0 */

	/* Rules with `aws` see the fields as the call's protocol has them. */
	struct aws_trial aws;
	struct aspect call_body;
	struct fields call_fields;
	bool has_call_fields;

	/* The reading in hand. */
	size_t method_index, path_index;
	struct buffer folded_path;
};

static void trial_free(struct trial *trial)
{
	trial->matcher->request = NULL;
	free(trial->method.fault);
	free(trial->path.fault);
	free(trial->body.fault);
	strings_free(&trial->methods);
	paths_free(&trial->paths);
	fields_free(&trial->fields);
	free(trial->params_fits);
	aws_call_free(&trial->aws.call);
	free(trial->call_body.fault);
	fields_free(&trial->call_fields);
	buffer_free(&trial->folded_path);
}

static void note_asker(struct aspect *aspect, const struct table_rule *row, u32 index)
{
	if (!aspect->asker || (aspect->asker->audit && !row->audit)) {
		aspect->asker = row;
		aspect->asker_index = index;
	}
}

static void note_listed(struct aspect *aspect, int error)
{
	aspect->is_listed = true;
	aspect->error = error;
	if (error < 0)
		aspect->fault = xstrdup(failure());
}

static void list_query_fields(struct trial *trial)
{
	const struct http_request *request = trial->request;
	size_t own;

	if (trial->has_query_fields)
		return;
	trial->has_query_fields = true;
	fields_add_query(&trial->fields, request->target);
	own = trial->fields.count;
	for (size_t i = 0; i < request->header_count; i++)
		if (header_overrides_target(&request->headers[i]))
			fields_add_query(&trial->fields, request->headers[i].value);
	for (size_t i = own; i < trial->fields.count; i++)
		trial->fields.list[i].kind = KIND_GUESS;
}

static void present_path(struct trial *trial)
{
	struct buffer as_sent = { 0 };

	if (!trial->paths.count) {
		path_present(trial->request->target, &as_sent);
		array_push(trial->paths.list, trial->paths.count, as_sent);
	}
}

static int list_paths(struct trial *trial)
{
	const struct http_request *request = trial->request;
	int err = path_is_plain(request->target)
			  ? 0
			  : paths_add_readings(&trial->paths, request->target);

	present_path(trial);
	for (size_t i = 0; !err && i < request->header_count; i++)
		if (header_overrides_target(&request->headers[i]))
			err = paths_add_readings(&trial->paths, request->headers[i].value);
	return err;
}

static int list_methods(struct trial *trial)
{
	const struct http_request *request = trial->request;
	int err;

	list_query_fields(trial);
	err = methods_add_of_head(&trial->methods, request, &trial->fields);
	if (err < 0 || !body_may_override(request))
		return err;
	trial->needs_body |= request->body_state == BODY_UNREAD;
	return request->body_state == BODY_UNREAD ? 0
						  : methods_add_of_body(&trial->methods, request);
}

static struct text path_in_hand(struct trial *trial, bool is_folded)
{
	present_path(trial);
	if (is_folded && !trial->folded_path.size)
		letters_fold(buffer_text(&trial->paths.list[trial->path_index]),
			     &trial->folded_path);
	return buffer_text(is_folded ? &trial->folded_path : &trial->paths.list[trial->path_index]);
}

/* A final slash does not count, unless it is what makes a wildcard's folder. */
static bool path_matches(struct trial *trial, const Rule *rule, u32 index, enum request_part part)
{
	const struct tables *tables = &trial->policy->tables;
	struct text path = path_in_hand(trial, part_is_folded(rule, part));
	bool has_slash = path.bytes[path.size - 1] == '/';
	u32 state = request_part_start(tables, index, part + (trial->path_index != 0));

	state = state_after_text(tables, state, path.bytes, path.size - has_slash);
	return state_is_final(tables, state) ||
	       (has_slash && state_is_final(tables, state_after_text(tables, state, "/", 1)));
}

/* By the fields so far, which are all if `are_whole`. */
static enum fit fields_fit(const struct trial *trial, const Rule *rule, u32 index, bool are_whole)
{
	const struct fields *fields = rule->n_actions ? &trial->call_fields : &trial->fields;
	bool are_met = true;

	for (unsigned i = 0; i < rule->n_params; i++) {
		enum param_result result =
			param_match(&trial->policy->tables, rule, index, i, fields);

		if (result == PARAM_BROKEN || (are_whole && result == PARAM_UNMET))
			return FIT_NOT;
		are_met &= result == PARAM_MET;
	}
	return are_whole || (are_met && !rule_permits(rule)) ? FIT_SURE : FIT_UNKNOWN;
}

static bool conditions_hold(const struct trial *trial, const struct table_rule *row, u32 index)
{
	struct situation trying = trial->matcher->situation;

	return situation_fits(&trying, row, index, false) &&
	       (!row->limit || limit_admits(&trying, row));
}

/* These return the aspect that tells whether the fields are all. */
static struct aspect *list_fields(struct trial *trial)
{
	list_query_fields(trial);
	if (trial->request->body_state != BODY_UNREAD && !trial->body.is_listed)
		note_listed(&trial->body, fields_add_body(&trial->fields, trial->request));
	return &trial->body;
}

static struct aspect *list_call_fields(struct trial *trial)
{
	enum aws_protocol protocol = trial->aws.call.protocol;
	int err;

	if (trial->has_call_fields)
		return &trial->call_body;
	trial->has_call_fields = true;
	err = aws_fields_list(trial->request, protocol, &trial->call_fields);
	if (protocol == AWS_S3 || trial->request->body_state != BODY_UNREAD)
		note_listed(&trial->call_body, err);
	return &trial->call_body;
}

static enum fit params_fit(struct trial *trial, const Rule *rule, const struct table_rule *row,
			   u32 index)
{
	const struct http_request *request = trial->request;
	struct aspect *body = rule->n_actions ? list_call_fields(trial) : list_fields(trial);
	enum fit fit = fields_fit(trial, rule, index, body->is_listed && !body->error);

	if (fit != FIT_UNKNOWN)
		return fit;
	if (!conditions_hold(trial, row, index))
		return FIT_NOT;
	note_asker(body, row, index);
	trial->needs_body |= request->body_state == BODY_UNREAD;
	/* An audited layer refuses nothing, but enforced ones may turn on its labels. */
	return row->audit && row->label ? FIT_SURE : FIT_UNKNOWN;
}

static enum fit await_body(struct trial *trial, const struct table_rule *row, u32 index)
{
	if (!conditions_hold(trial, row, index))
		return FIT_NOT;
	trial->needs_body = true;
	return FIT_UNKNOWN;
}

static enum fit request_fits(void *data, const struct table_rule *row, u32 index)
{
	struct trial *trial = data;
	const Rule *rule = rule_numbered(trial->policy, index);

	if (!rule_is_for_requests(rule))
		return FIT_NOT;
	if (rule->n_urls || rule->n_url_exceptions)
		note_asker(&trial->path, row, index);
	if ((rule->n_urls && !path_matches(trial, rule, index, PART_URL)) ||
	    (rule->n_url_exceptions && path_matches(trial, rule, index, PART_URL_EXCEPTION)))
		return FIT_NOT;
	if (rule->n_methods) {
		note_asker(&trial->method, row, index);
		if (!strings_contain(rule->methods, rule->n_methods,
				     trial->methods.list[trial->method_index]))
			return FIT_NOT;
	}
	switch (action_fit(&trial->aws, trial->policy, trial->request, rule)) {
	case ACTION_UNFIT:
		return FIT_NOT;
	case ACTION_UNREAD:
		return await_body(trial, row, index);
	case ACTION_UNKNOWN:
		return fit_in_doubt(trial->matcher, row, index);
	case ACTION_FITS:
		break;
	}
	if (!rule->n_params)
		return FIT_SURE;
	if (!trial->params_fits)
		trial->params_fits = xcalloc(table_header(&trial->policy->tables)->rule_count, 1);
	if (!trial->params_fits[index])
		trial->params_fits[index] = (u8)(params_fit(trial, rule, row, index) + 1);
	return (enum fit)(trial->params_fits[index] - 1);
}

static int judge_reading(struct trial *trial)
{
	const struct http_request *request = trial->request;
	const struct decision *decision = &trial->matcher->decision;
	u8 before = decision->verdict;

	trial->folded_path.size = 0;
	if (!host_judge_named(&trial->policy->tables, trial->matcher, request->host,
			      request->has_address ? &request->address : NULL, RIGHT_REQUEST))
		return fail(
			-EBADMSG,
			"The host's name is too long or too deep to be checked against the rules.");
	if (trial->reading && trial->method_index + trial->path_index &&
	    decision->verdict > before) {
		trial->reading->size = 0;
		buffer_printf(trial->reading, "%.*s %s", MAX_METHOD,
			      trial->methods.list[trial->method_index],
			      path_in_hand(trial, false).bytes);
	}
	/* Whoever answers must see all that the request may mean. */
	if (decision->verdict == VERDICT_ASK) {
		note_asker(&trial->path, &rows_of(&trial->policy->tables)[decision->rule],
			   decision->rule);
		note_asker(&trial->method, &rows_of(&trial->policy->tables)[decision->rule],
			   decision->rule);
	}
	if (trial->path.asker && !trial->path.is_listed)
		note_listed(&trial->path, list_paths(trial));
	if (trial->method.asker && !trial->method.is_listed)
		note_listed(&trial->method, list_methods(trial));
	return 0;
}

static int judge_actions(struct trial *trial)
{
	int err;

	trial->aws.action_index = 0;
	do
		err = judge_reading(trial);
	while (!err && ++trial->aws.action_index < trial->aws.call.action_count);
	return err;
}

/* For an audited rule, that is only noted. */
static int refuse_if_faulty(const struct trial *trial, const struct aspect *aspect,
			    const char *what)
{
	struct decision *decision = &trial->matcher->decision;

	if (!aspect->error || !aspect->asker)
		return 0;
	if (!aspect->asker->audit)
		return fail(aspect->error, "The rule %.256s must read the request's %s, but %s.",
			    rule_numbered(trial->policy, aspect->asker_index)->name, what,
			    aspect->fault);
	if (decision->would < VERDICT_DENY) {
		decision->would = VERDICT_DENY;
		decision->would_rule = (u16)aspect->asker_index;
	}
	return 0;
}

static void tell_all_readings(const struct trial *trial, struct buffer *out)
{
	out->size = 0;
	for (size_t i = 0; i < trial->methods.count; i++)
		buffer_printf(out, "%s%.*s", i ? " or " : "", MAX_METHOD, trial->methods.list[i]);
	for (size_t i = 0; i < trial->paths.count; i++)
		buffer_printf(out, "%s%s", i ? " or " : " ", trial->paths.list[i].bytes);
}

static int conclude(const struct trial *trial)
{
	int err;

	/* What is refused anyway need not be read. */
	if (trial->matcher->decision.verdict >= VERDICT_DENY)
		return REQUEST_JUDGED;
	err = refuse_if_faulty(trial, &trial->path, "path");
	if (!err)
		err = refuse_if_faulty(trial, &trial->method, "method");
	if (!err)
		err = refuse_if_faulty(trial, &trial->body, "body");
	if (!err)
		err = refuse_if_faulty(trial, &trial->call_body, "body");
	if (err < 0)
		return err;
	if (trial->reading && trial->matcher->decision.verdict == VERDICT_ASK &&
	    (trial->methods.count > 1 || trial->paths.count > 1))
		tell_all_readings(trial, trial->reading);
	return trial->needs_body ? REQUEST_NEEDS_BODY : REQUEST_JUDGED;
}

static int judge_all(struct trial *trial)
{
	int err = 0;

	trial->matcher->port = trial->request->port;
	trial->matcher->request_fits = request_fits;
	trial->matcher->request = trial;
	strings_take(&trial->methods, method_in_upper_case(trial->request->method));
	for (; !err && trial->method_index < trial->methods.count; trial->method_index++) {
		trial->path_index = 0;
		do
			err = judge_actions(trial);
		while (!err && ++trial->path_index < trial->paths.count);
	}
	return err < 0 ? err : conclude(trial);
}

int request_judge_telling(const struct compiled_policy *policy, struct matcher *matcher,
			  const struct http_request *request, struct buffer *reading)
{
	_cleanup_(trial_free) struct trial trial = {
		.policy = policy, .request = request, .matcher = matcher, .reading = reading
	};

	return judge_all(&trial);
}

int request_judge_recorded(const struct compiled_policy *policy, struct matcher *matcher,
			   const struct http_request *request, struct text actions)
{
	_cleanup_(trial_free) struct trial trial = {
		.policy = policy, .request = request, .matcher = matcher, .aws.recorded = &actions
	};

	return judge_all(&trial);
}

int request_judge(const struct compiled_policy *policy, struct matcher *matcher,
		  const struct http_request *request)
{
	return request_judge_telling(policy, matcher, request, NULL);
}
