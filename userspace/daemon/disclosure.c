#include "daemon/disclosure.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/fsuid.h>

#include "base/error.h"
#include "daemon/labels.h"
#include "daemon/worker.h"

typedef Reins__Internal__OwnPolicy OwnPolicy;

enum {
	SECONDS = 60,
	NOBODY = 65534,
};

/* May every user read all that it was made from? */
static bool is_public(const Layer *layer)
{
	bool readable = setgroups(0, NULL) == 0;

	setfsgid(NOBODY);
	setfsuid(NOBODY);
	for (size_t i = 0; readable && i < layer->n_files; i++) {
		_cleanup_(closep) int fd =
			open(layer->files[i], O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

		readable = fd >= 0;
	}
	return readable;
}

static void add_layer(OwnPolicy *policy, Layer *layer)
{
	layer->approver = NULL; /* its command may hold a secret */
	array_push(policy->layers, policy->n_layers, layer);
}

static void add_labels(OwnPolicy *policy, const struct run *run)
{
	struct text names = labels_spell(reinsd.kernel.contexts->runs[run->slot].labels);

	for (struct text name; argv_next(&names, &name);)
		array_push(policy->labels, policy->n_labels, text_to_string(name));
}

static int describe(const struct run *run, OwnPolicy *policy, Response *response)
{
	Recipe *recipe = run->policy ? policy_recipe(run->policy->live->id) : NULL;

	if (!recipe)
		return fail(-ENOENT, "the daemon cannot read this run's policy; ask the user to "
				     "apply it again with `reins reload`");
	if (recipe->host && is_public(recipe->host))
		add_layer(policy, recipe->host);
	else if (recipe->host)
		array_push(response->warnings, response->n_warnings,
			   (char *)"the host's policy is not public, so this answer leaves it out; "
				   "it may refuse more");
	for (size_t i = 0; i < recipe->n_own; i++)
		add_layer(policy, recipe->own[i]);
	add_labels(policy, run);
	policy->resolver = recipe->resolver;
	response->policy = policy;
	return 0;
}

/* It frees nothing, as the process ends then. */
static void disclose(void *data)
{
	static OwnPolicy policy = REINS__INTERNAL__OWN_POLICY__INIT;
	const struct call *call = data;

	if (describe(run_find(call->run), &policy, call->response) < 0)
		call->response->error = (char *)failure();
	(void)message_write(call->fd, call->response);
}

static void on_end(void *call, bool is_late)
{
	(void)is_late;
	call_hang_up(call);
}

void disclose_policy(struct call *call)
{
	int err = worker_start(&(struct job){ disclose, on_end, call, { call->fd }, SECONDS });

	if (err < 0)
		call_finish(call, err);
}
