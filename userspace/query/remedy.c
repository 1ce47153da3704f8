#include "query/remedy.h"

#include "base/places.h"
#include "policy/query_rule.h"
#include "policy/refusals.h"
#include "query/remedy_draft.h"

static void allow_action(struct remedy *remedy)
{
	switch (remedy->event->op) {
	case OP(CONNECT):
	case OP(LISTEN):
		allow_endpoint(remedy);
		break;
	case OP(REQUEST):
		allow_request(remedy);
		break;
	case OP(QUERY):
		allow_statement(remedy);
		break;
	case OP(DNS):
		allow_question(remedy);
		break;
	default:
		allow_file_action(remedy);
	}
}

static bool was_asked(const struct event *event)
{
	return event_is_held(event) || event->ask ||
	       event->would == REINS__V1__VERDICT__VERDICT_ASK;
}

/* Why no rule could allow the event, whatever its target, or NULL. */
static const char *obstacle_of(const struct event *event)
{
	if (event->op == OP(ANSWER))
		return "This is only the answer. The action that was asked about has its own event.";
	if (!verdict_refuses(event->verdict) && !verdict_refuses(event->would) && !was_asked(event))
		return "Nothing refused this action, so it needs no rule.";
	if (text_equal(event->rule, text_of(GATEWAY_RULE)))
		return "No rule of the policy refused this, and none lifts it. The reason tells what the agent must send instead.";
	if (event->op == OP(GUARD) && text_starts_with(event->rule, "reins:"))
		return "The guard refused this, and no policy lifts it. If it is needed, do it "
		       "yourself, outside the run.";
	if (event->op == OP(GUARD))
		return "A mount that others would see needs the right to delete its mount point "
		       "and all beneath it. Have the agent mount in a namespace of its own.";
	if (text_equal(event->rule, text_of(refusals[REFUSAL_DIRECTORY_MOVE].rule)))
		return "No rule refused this: the rules differ beneath the two names. mv copies "
		       "the folder instead, and each file is then judged by itself.";
	if (text_starts_with(event->rule, "reins:") &&
	    !text_equal(event->rule, text_of(POSTGRES_SOCKET_RULE)))
		return "reins refused this itself, since it could not be checked against the "
		       "rules. No allow rule changes that.";
	/* A question also has the mark if only the summary of its body was cut. */
	if (event->truncated &&
	    (event->op != OP(REQUEST) || event->url.size >= MAX_PATH || event->masked))
		return NO_EXACT_RULE "the event holds only a part of the path or the arguments.";
	return NULL;
}

static void advise_own_place(const RunInfo *run, struct buffer *advice)
{
	const char *only = run && run->n_policies == 1 ? run->policies[0] : NULL;
	bool is_pack = only && *only != '/';

	if (is_pack)
		buffer_printf(advice, "Put this in a policy file, before `- include: %s`", only);
	else
		buffer_printf(advice, "Put this first among the rules of %s",
			      only ?: "each policy that refuses it");
	if (run && !run->ended)
		buffer_printf(advice, ", and run `reins reload %s%s`", run_id_format(run->id).text,
			      is_pack ? " -p FILE" : "");
	/* An event does not tell the layer of a rule that has a name. */
	if (run && run->has_host_layer)
		buffer_printf(advice, "; a rule of the host's policy yields only to one in %s",
			      HOST_POLICY_FILE);
	buffer_printf(advice, ".");
}

/* An event does not tell which of the run's labels, if any, its rule turned on. */
static void advise_on_conditions(const struct event *event, const RunInfo *run,
				 struct buffer *advice)
{
	if (was_asked(event))
		buffer_printf(advice, " Nobody is asked about it then.");
	if (!event->labels.size)
		return;
	buffer_printf(advice, " It holds whatever labels the run has");
	if (run && !run->ended)
		buffer_printf(advice, "; to lift one instead, run `reins release %s LABEL`",
			      run_id_format(run->id).text);
	buffer_printf(advice, ".");
}

void remedy_describe(const struct event *event, const RunInfo *run, struct buffer *rule,
		     struct buffer *advice)
{
	bool is_hosts = text_starts_with(event->rule, HOST_POLICY_FILE ":");
	struct remedy remedy = { .event = event, .obstacle = obstacle_of(event) };

	/* In the host's policy, `.` and `~` would stand for those of every run. */
	if (run && !is_hosts) {
		remedy.workspace = run->workspace;
		remedy.home = run->home;
	}
	rule_writer_open(&remedy.writer);
	if (!remedy.obstacle)
		allow_action(&remedy);
	if (!remedy.obstacle)
		rule_writer_finish(&remedy.writer, rule);
	rule_writer_close(&remedy.writer);

	if (remedy.obstacle)
		buffer_printf(advice, "%s", remedy.obstacle);
	else if (is_hosts)
		buffer_printf(advice, "No run's policy lifts the host's: root can put this first "
				      "among the rules of " HOST_POLICY_FILE
				      ", for all runs, and send reinsd SIGHUP.");
	else
		advise_own_place(run, advice);
	if (!remedy.obstacle && remedy.caveat)
		buffer_printf(advice, " %s", remedy.caveat);
	if (!remedy.obstacle)
		advise_on_conditions(event, run, advice);
}
