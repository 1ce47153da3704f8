#include "cli/own_run.h"

#include "base/error.h"
#include "base/message.h"
#include "base/path.h"
#include "client/client.h"
#include "kernel/cgroup.h"

/* The cgroup's path does not show an attached run, nor one beyond a cgroup namespace. */
int own_run_find(void)
{
	_cleanup_(freep) char *cgroup = NULL;

	return client_find_own_run(cgroup_of_process(getpid(), &cgroup) == 0 &&
				   path_beneath(cgroup, RUNS_CGROUP));
}

int own_policy_load(struct layers *layers, Resolver **resolver, struct strings *labels)
{
	_cleanup_(message_freep) Response *response = NULL;
	Reins__Internal__OwnPolicy *policy;
	int err = own_run_find();

	if (err <= 0)
		return err;
	err = client_call(&REQUEST(POLICY), &response);
	if (err < 0)
		return err;
	policy = response->policy;
	if (!policy)
		return fail(-EPROTO, "the daemon sent no policy; ask the user to restart it");
	for (size_t i = 0; i < policy->n_layers; i++)
		array_push(layers->list, layers->count, policy->layers[i]);
	policy->n_layers = 0;
	for (size_t i = 0; i < policy->n_labels; i++)
		strings_take(labels, xstrdup(policy->labels[i]));
	*resolver = take_ptr(&policy->resolver);
	return 1;
}
