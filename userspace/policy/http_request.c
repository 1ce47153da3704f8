#include "policy/http_request.h"

#include "base/error.h"
#include "policy/request_rule.h"
#include "policy/spelling.h"
#include "policy/taken.h"
#include "policy/url_path.h"

struct trial {
	const struct compiled_policy *policy;
	const struct http_request *request;
	struct buffer path, folded;
	bool is_as_sent, lacks_fields;
};

static bool path_matches(const struct trial *trial, const Rule *rule, u32 index,
			 enum request_part part)
{
	const struct tables *tables = &trial->policy->tables;
	struct text path = buffer_text(part_is_folded(rule, part) ? &trial->folded : &trial->path);
	bool has_slash = path.bytes[path.size - 1] == '/';
	u32 state = request_part_start(tables, index, part + !trial->is_as_sent);

	state = state_after_text(tables, state, path.bytes, path.size - has_slash);
	return state_is_final(tables, state) ||
	       (has_slash && state_is_final(tables, state_after_text(tables, state, "/", 1)));
}

static bool request_fits(void *data, const struct table_rule *row, u32 index)
{
	struct trial *trial = data;
	const Rule *rule = rule_numbered(trial->policy, index);
	_cleanup_(freep) char *method = method_in_upper_case(trial->request->method);

	if ((rule->n_urls && !path_matches(trial, rule, index, PART_URL)) ||
	    (rule->n_url_exceptions && path_matches(trial, rule, index, PART_URL_EXCEPTION)) ||
	    (rule->n_methods && !strings_contain(rule->methods, rule->n_methods, method)))
		return false;
	trial->lacks_fields |= rule->n_params && !row->audit;
	return !rule->n_params;
}

int request_judge(const struct compiled_policy *policy, struct matcher *matcher,
		  const struct http_request *request)
{
	_cleanup_(paths_free) struct paths paths = { 0 };
	struct trial trial = { .policy = policy, .request = request };
	int err = paths_add_readings(&paths, request->target);

	matcher->port = request->port;
	matcher->request_fits = request_fits;
	matcher->request = &trial;
	for (size_t i = 0; !err && i < paths.count; i++) {
		trial.path = paths.list[i];
		trial.is_as_sent = !i;
		letters_fold(buffer_text(&trial.path), &trial.folded);
		if (!host_judge_named(&policy->tables, matcher, request->host,
				      request->has_address ? &request->address : NULL,
				      RIGHT_REQUEST))
			err = fail(-E2BIG, "too many rules' hosts lie within each other");
		buffer_free(&trial.folded);
	}
	matcher->request = NULL;
	if (!err && trial.lacks_fields)
		return fail(-EOPNOTSUPP, "this version of reins cannot read a request's fields");
	return err < 0 ? err : REQUEST_JUDGED;
}
