#include "learn/trial.h"

#include <sys/mman.h>

#include "base/error.h"
#include "learn/places.h"
#include "policy/guard.h"
#include "replay/judge.h"

int trial_load(struct trial *trial, struct text yaml, const RunInfo *run)
{
	const struct policy_context context = { .home = run->home, .workspace = run->workspace };
	_cleanup_(closep) int fd = memfd_create("learned.yaml", MFD_CLOEXEC);
	_cleanup_(freep) char *path = xasprintf("/proc/self/fd/%d", fd);
	int err;

	trial_free(trial);
	if (fd < 0 || write(fd, yaml.bytes, yaml.size) != (ssize_t)yaml.size)
		return fail_errno("cannot hold the learned policy in memory");
	trial->policy.layers = trial->layers;
	trial->policy.layer_count = ARRAY_SIZE(trial->layers);
	err = layer_load(path, &context, &trial->layers[1], NULL);
	if (!err)
		err = guard_layer_make(&(struct guarded){ 0 }, &trial->layers[1], 1, NULL,
				       &trial->layers[0]);
	if (!err)
		err = tables_compile(trial->layers, ARRAY_SIZE(trial->layers), NULL,
				     &trial->policy.tables);
	return err < 0 ? fail(err,
			      "what these runs did does not fit one policy; learn from fewer "
			      "or shorter ones (%s)",
			      failure())
		       : 0;
}

/* Where the record leaves it open, one reading that is allowed will do. */
bool trial_allows(const struct trial *trial, const struct event *event, const Rule **rule)
{
	struct event action = *event;
	struct ruling ruling;

	action.verdict = REINS__V1__VERDICT__VERDICT_ALLOW;
	action.would = REINS__V1__VERDICT__VERDICT_UNSPECIFIED;
	action.ask = 0;
	action.rule = action.because = action.by = (struct text){ 0 };
	ruling = event_judge(&trial->policy, &action, NULL);
	if (ruling.given.verdict && ruling.turns_on_kind &&
	    is_folder_here(event->op == REINS__V1__OP__OP_RENAME ? event->to : event->path))
		ruling = event_judge(&trial->policy, &action,
				     &(struct backdrop){ .kind = FILE_FOLDER });
	if (rule)
		*rule = ruling.given.rule;
	return ruling.given.verdict == VERDICT_ALLOW;
}

void trial_free(struct trial *trial)
{
	tables_free(&trial->policy.tables);
	for (size_t i = 0; i < ARRAY_SIZE(trial->layers); i++)
		layer_free(trial->layers[i]);
	*trial = (struct trial){ 0 };
}
