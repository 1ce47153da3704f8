#include "replay/judge.h"

#include <sys/param.h>

#include "base/places.h"
#include "hosts.h"
#include "policy/refusals.h"
#include "policy/rule.h"
#include "policy/taken.h"
#include "replay/hearing.h"

bool event_is_judged(const struct event *event)
{
	if (!event->verdict || text_starts_with(event->rule, "reins:"))
		return false;
	switch (event->op) {
	case REINS__V1__OP__OP_DNS:
		return !event->addrs.size;
	case REINS__V1__OP__OP_CONNECT:
		/* getaddrinfo() sorts addresses with these, and their refusal is no event. */
		return event->port || event->protocol != REINS__V1__PROTOCOL__PROTOCOL_UDP;
	case REINS__V1__OP__OP_REQUEST:
		return event->method.size;
	case REINS__V1__OP__OP_QUERY:
		return event->sql.size;
	case REINS__V1__OP__OP_READ:
	case REINS__V1__OP__OP_EXEC:
	case REINS__V1__OP__OP_LISTEN:
		return true;
	default:
		return op_changes_file(event->op);
	}
}

bool event_is_hosts(const struct event *event)
{
	return text_equal(event->by, text_of(HOST_DECIDER)) ||
	       text_starts_with(event->rule, HOST_POLICY_FILE ":");
}

static enum verdict verdict_of(Verdict verdict)
{
	return verdict ? (enum verdict)MIN(verdict - 1U, VERDICT_KILL) : VERDICT_ALLOW;
}

static bool could_not_ask(const struct event *event)
{
	for (int i = REMARK_NO_DAEMON; event->because.size && i <= REMARK_FLOOD; i++)
		if (memmem(event->because.bytes, event->because.size, remarks[i],
			   strlen(remarks[i])))
			return true;
	return false;
}

struct judgment verdict_recorded(const struct event *event)
{
	struct judgment recorded = { .verdict = verdict_of(event->verdict),
				     .would = verdict_of(event->would) };

	if (event->ask || (recorded.verdict >= VERDICT_DENY && could_not_ask(event)))
		recorded.verdict = VERDICT_ASK;
	if (event->op == REINS__V1__OP__OP_DNS && recorded.would == VERDICT_ASK)
		recorded.would = VERDICT_ALLOW;
	return recorded;
}

bool verdict_changes(const struct judgment *before, const struct judgment *after)
{
	if (!before->verdict)
		return MAX(after->verdict, after->would) != before->would;
	return after->verdict != before->verdict &&
	       after->verdict != MAX(before->verdict, before->would);
}

static void hear_host(struct hearing *hearing)
{
	const struct event *event = hearing->event;
	struct matcher *matcher = hearing_begin(hearing);
	struct decision *decision = &matcher->decision;
	struct host host = { .has_address = event->op != REINS__V1__OP__OP_DNS };
	const Rule *namesake;

	memcpy(host.address.bytes, event->address, sizeof(event->address));
	if (event->host.size)
		memcpy(host.names.bytes, event->host.bytes, MIN(event->host.size, MAX_NAME));
	matcher->port = event->port;
	matcher->any_port = !host.has_address;
	if (!host_judge(hearing->tables, matcher, &host,
			event->op == REINS__V1__OP__OP_LISTEN ? RIGHT_LISTEN : RIGHT_CONNECT) &&
	    table_header(hearing->tables)->denies_network)
		hearing_refuse(hearing, REFUSAL_UNJUDGEABLE);
	/* A DNS question passes, since asking happens at connect. */
	if (matcher->any_port && decision->verdict == VERDICT_ASK)
		decision->verdict = VERDICT_ALLOW;
	if (matcher->any_port && decision->would == VERDICT_ASK)
		decision->would = VERDICT_ALLOW;
	hearing_consider(hearing, NULL);
	namesake =
		hearing->backdrop->was_looked_up ? hearing_namesake(hearing, RIGHT_CONNECT) : NULL;
	if (namesake && rule_has_targets(namesake) && !rule_has_conditions(namesake))
		hearing_give_up(hearing, namesake, "the record lacks the host's aliases");
}

static void hear(struct hearing *hearing)
{
	switch (hearing->event->op) {
	case REINS__V1__OP__OP_RENAME:
	case REINS__V1__OP__OP_LINK:
		hear_move(hearing);
		break;
	case REINS__V1__OP__OP_EXEC:
		hear_program(hearing);
		break;
	case REINS__V1__OP__OP_CONNECT:
	case REINS__V1__OP__OP_LISTEN:
	case REINS__V1__OP__OP_DNS:
		(hearing->event->protocol == REINS__V1__PROTOCOL__PROTOCOL_UNIX
			 ? hear_socket
			 : hear_host)(hearing);
		break;
	case REINS__V1__OP__OP_REQUEST:
		hear_request(hearing);
		break;
	case REINS__V1__OP__OP_QUERY:
		hear_query(hearing);
		break;
	default:
		hear_file(hearing);
	}
}

struct ruling event_judge(const struct compiled_policy *policy, const struct event *event,
			  const struct backdrop *backdrop)
{
	static const struct backdrop blank;
	struct matcher matcher; /* too large to clear for each event */
	struct hearing hearing = { .policy = policy,
				   .tables = &policy->tables,
				   .event = event,
				   .backdrop = backdrop ?: &blank,
				   .matcher = &matcher,
				   .recorded = verdict_recorded(event) };
	const struct tools *grantable = &hearing.backdrop->grantable;

	hearing.granted = hearing.backdrop->situation.granted;
	hearing_begin(&hearing);
	hear(&hearing);
	if (matcher.situation.withheld && grantable->under) {
		hearing.granted.by |= grantable->by;
		hearing.granted.under |= grantable->under;
		hear(&hearing);
	}
	return hearing.ruling;
}
