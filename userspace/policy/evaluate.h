/* Puts the matcher to work as the kernel's hooks do. It reads nothing but its arguments. */
#pragma once

#include "base/string_list.h"
#include "policy/policy.h"

struct http_request;
struct sql_query;

/* One right on one file, program, socket or host. */
struct request {
	enum right right;

	struct strings names; /* every absolute path that the file has, with no symlink */
	bool is_directory;
	bool host_only; /* those are the host's names for a container's file */
	char *abstract; /* an abstract socket's name, without its '@' */

	char *called_as;	  /* the program's name as exec got it */
	struct strings arguments; /* after the program's own name */

	struct address address;
	bool has_address;
	struct strings hosts; /* a name, then its aliases; with none, those of /etc/hosts count */
	u16 port;
	bool any_port; /* it is a DNS question */
};

/* One action. A script's is several requests, since each interpreter is judged too. */
struct question {
	struct request *requests;
	size_t count;
	/* These first ones come while exec can still fail. A refusal after them can only kill. */
	size_t preliminary;
	/* If the one request is the connection that carries this. */
	const struct http_request *http;
	bool is_tls;
	const struct sql_query *query; /* likewise; or there is no request, if any host is meant */
};

/* The acting program, or one that it runs under. */
struct tool {
	char *called_as;
	struct strings names; /* of the resolved file */
	bool acts;
	bool is_writable; /* by the run */
};

/* What a rule's conditions are judged against. */
struct circumstances {
	struct strings labels;
	struct tool *tools;
	size_t tool_count;
	enum supposition supposition;
};

/* An `allow` that would match, if its `by` or `under` could be trusted. */
struct withheld {
	const Rule *rule; /* or NULL */
	const struct tool *tool;
	bool is_misnamed; /* the rule names the tool only as it was called */
};

/* How far an HTTP request or a statement gets. */
enum route {
	ROUTE_GATEWAY,
	ROUTE_REFUSED, /* its connection is */
	ROUTE_DIRECT,  /* the gateway does not take its host */
};

struct answer {
	enum verdict verdict;
	enum verdict would;   /* of the audited layers */
	const Rule *rule;     /* the one that the event names, or NULL */
	bool unjudgeable;     /* denied for that alone, if any rule might have denied it */
	bool is_for_resolver; /* allowed with no rule, since each question is judged instead */
	/* Those that would give the run a label which it lacks, one for each label. */
	const Rule *labellers[MAX_POLICY_LABELS];
	size_t label_count;
	const Rule *limits[MAX_TALLIES]; /* those that would count the action */
	size_t limit_count;
	struct withheld withheld;
	/* For an HTTP request or a statement. */
	enum route route;
	char reading[256]; /* as from request_judge_telling() */
	char fault[512];   /* why the gateway itself refuses it */
};

/* The tables, with what they were compiled from. */
struct compiled_policy {
	Layer *const *layers;
	size_t layer_count;
	struct tables tables;
	const Resolver *resolver; /* may be NULL */
};

/* The rules, by their numbers. */
const struct table_rule *rows_of(const struct tables *tables);
/* NULL for NO_RULE. */
const Rule *rule_numbered(const struct compiled_policy *policy, size_t number);

struct answer evaluate_in(const struct compiled_policy *policy, const struct question *question,
			  const struct circumstances *circumstances);

/* For a run with no label, and a program that no rule names. */
static inline struct answer evaluate(const struct compiled_policy *policy,
				     const struct question *question)
{
	return evaluate_in(policy, question, &(struct circumstances){ 0 });
}

/* The values of `by` and `under` that a program's name matches, with a bit for each number. */
u64 tools_named(const struct tables *tables, const char *name);

/* These also fit _cleanup_. */
void question_free(struct question *question);
void tool_free(struct tool *tool);
void circumstances_free(struct circumstances *circumstances);
