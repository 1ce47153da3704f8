#include "daemon/status.h"

#include "base/message.h"
#include "base/places.h"
#include "daemon/access.h"
#include "daemon/daemon.h"
#include "daemon/exporters.h"
#include "daemon/gateways.h"
#include "daemon/recorder.h"
#include "daemon/scrapes.h"
#include "journal/identity.h"

Status *status_for(uid_t uid)
{
	const struct totals *totals = recorder_totals();
	Status status = REINS__INTERNAL__STATUS__INIT, *copy;
	struct identity identity;

	status.problem = reinsd.problem ?: totals->problem ?: "";
	status.pid = (uint32_t)getpid();
	status.version = REINS_VERSION;
	if (identity_load(reinsd.state_dir, &identity) == 0) {
		status.host_id = identity.host_id;
		status.hostname = identity.hostname;
	}
	for (size_t i = 0; i < runs.count; i++)
		status.runs += may_see(uid, runs.list[i]->info);
	/* The host's counts would tell a user of others' runs. */
	if (uid == 0) {
		status.events = totals->events;
		status.lost = totals->lost;
		status.settings_problem = reinsd.settings_problem ?: "";
		status.metrics_problem = (char *)scrapes_problem() ?: "";
	}
	status.malformed = totals->malformed;
	status.evicted_names = has_programs() ? reinsd.kernel.shared->evicted_names : 0;
	status.state_dir = (char *)reinsd.state_dir;
	copy = message_copy(&status);
	for (size_t i = 0; i < runs.count; i++)
		if (may_see(uid, runs.list[i]->info) && gateway_problem(runs.list[i]))
			array_push(copy->gateway_problems, copy->n_gateway_problems,
				   xasprintf("the gateway of the run %08x is down: %s",
					     runs.list[i]->info->id,
					     gateway_problem(runs.list[i])));
	if (uid == 0)
		exporters_report(copy);
	return copy;
}
