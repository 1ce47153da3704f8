#include "daemon/policies.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/daemon.h"
#include "daemon/labels.h"
#include "kernel/slots.h"

static const struct stash stash = { RUNTIME_DIR "/policies",
				    &reins__internal__live_policy__descriptor };

const struct stash recipe_stash = { RUNTIME_DIR "/recipes", &reins__internal__recipe__descriptor };

static const struct stash tables_stash = { .folder = RUNTIME_DIR "/tables" };

static struct policy **policies;
static size_t policy_count;
static struct id_index by_id;

static bool keys_equal(ProtobufCBinaryData one, ProtobufCBinaryData other)
{
	return one.len && one.len == other.len && memcmp(one.data, other.data, one.len) == 0;
}

/* One policy file gives other tables in each workspace, but the same names and reasons. */
static bool share_layers(struct policy *policy)
{
	LivePolicy *live = policy->live;

	for (size_t i = 0; i < policy_count; i++) {
		const struct policy *twin = policies[i];

		if (!keys_equal(live->layers_key, twin->live->layers_key))
			continue;
		for (size_t k = 0; k < live->n_layers; k++)
			layer_free(live->layers[k]);
		free((void *)live->layers);
		live->layers = twin->live->layers;
		policy->rules = twin->rules;
		policy->rule_count = twin->rule_count;
		policy->sharers = twin->sharers;
		return true;
	}
	return false;
}

static void keep_layers(struct policy *policy)
{
	const LivePolicy *live = policy->live;

	for (size_t i = 0; i < live->n_layers; i++)
		for (size_t k = 0; k < live->layers[i]->n_rules; k++)
			array_push(policy->rules, policy->rule_count, live->layers[i]->rules[k]);
	policy->sharers = xcalloc(1, sizeof(*policy->sharers));
}

static struct policy *policy_add(LivePolicy *live)
{
	struct policy *policy = xcalloc(1, sizeof(*policy));

	policy->live = live;
	if (!share_layers(policy))
		keep_layers(policy);
	++*policy->sharers;
	array_push(policies, policy_count, policy);
	id_index_add(&by_id, &policy->entry, live->id, policy);
	return policy;
}

static void policy_free(struct policy *policy)
{
	id_index_remove(&by_id, &policy->entry);
	if (--*policy->sharers) {
		policy->live->layers = NULL;
		policy->live->n_layers = 0;
	} else {
		free(policy->sharers);
		free((void *)policy->rules);
	}
	message_free(policy->live);
	free(policy);
}

struct policy *policy_find(uint32_t id)
{
	return id_index_find(&by_id, id);
}

struct policy *policy_hold(uint32_t id)
{
	struct policy *policy = policy_find(id);

	if (!policy || policy->retired)
		return NULL;
	policy->users++;
	return policy;
}

int policy_open_tables(const struct policy *policy)
{
	_cleanup_(freep) char *path = stash_path(&tables_stash, policy->live->id);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? fail_errno("cannot open %s", path) : fd;
}

uint32_t policy_new_id(void)
{
	uint32_t id;

	do
		id = random_id();
	while (policy_find(id));
	return id;
}

void policy_abandon(uint32_t id)
{
	if (policy_find(id))
		return;
	stash_remove(&recipe_stash, id);
	stash_remove(&tables_stash, id);
}

Recipe *policy_recipe(uint32_t id)
{
	const struct policy *policy = policy_find(id);
	const LivePolicy *live = policy ? policy->live : NULL;
	Recipe recipe = REINS__INTERNAL__RECIPE__INIT;

	/* The first version of the daemon kept the whole layers, and no recipe. */
	if (!live || live->cost || !live->n_layers)
		return stash_get(&recipe_stash, id);
	recipe.host = live->has_host_layer ? live->layers[0] : NULL;
	recipe.own = live->layers + live->has_host_layer;
	recipe.n_own = live->n_layers - live->has_host_layer;
	return message_copy(&recipe);
}

bool policy_equals(const struct policy *policy, const LivePolicy *other)
{
	return keys_equal(policy->live->key, other->key);
}

static struct policy *find_equal(const LivePolicy *live)
{
	for (size_t i = 0; i < policy_count; i++)
		if (!policies[i]->retired && policy_equals(policies[i], live))
			return policies[i];
	return NULL;
}

/* Tables may be in use whose rules this daemon could not read. */
static int find_free_slot(u32 *out)
{
	for (*out = 0; *out < MAX_TABLES; ++*out)
		if (!reinsd.kernel.shared->has_tables[*out])
			return 0;
	return fail(-ENOSPC, "%d policies are in force, which is the limit; end some runs",
		    MAX_TABLES);
}

static int prepare_for_gateways(uint32_t id, const struct tables *tables)
{
	_cleanup_(freep) char *path = stash_path(&tables_stash, id);
	const struct text bytes = { (const char *)tables->words, tables->count * sizeof(u32) };
	int err = programs_start_diverting(reinsd.kernel.shared->build);

	if (!err)
		err = directory_ensure(tables_stash.folder, 0700);
	return err < 0 ? err : file_replace(path, bytes, 0600);
}

static int install(LivePolicy *live, struct tables *tables)
{
	int err = find_free_slot(&live->slot);

	if (!err)
		err = labels_number(live, tables);
	if (!err && live->has_gateway)
		err = prepare_for_gateways(live->id, tables);
	if (err < 0)
		return err;
	live->version = STASH_VERSION;
	err = stash_put(&stash, live->id, live);
	if (!err)
		err = tables_install(&reinsd.kernel, live->slot, tables);
	if (err < 0)
		stash_remove(&stash, live->id);
	return err;
}

int policy_acquire(struct build *build, struct policy **out)
{
	struct policy *policy = find_equal(build->message->policy);

	if (!policy) {
		int err = install(build->message->policy, &build->tables);

		if (err < 0)
			return err;
		policy = policy_add(take_ptr(&build->message->policy));
	}
	policy->users++;
	*out = policy;
	return 0;
}

void policy_release(struct policy *policy)
{
	if (policy)
		policy->users--;
}

u64 policy_slot_word(const struct policy *policy)
{
	return policy_word(policy->live->id, policy->live->slot);
}

static void adopt(uint32_t id)
{
	LivePolicy *live = stash_get(&stash, id);

	if (!live) {
		say("events will not name the rules of a policy: %s", failure());
		return;
	}
	/* An unused one may have lost its slot to another, so only a run's word can revive it. */
	policy_add(live)->retired = true;
}

void policies_adopt(void)
{
	stash_drop_drafts(&stash);
	stash_drop_drafts(&recipe_stash);
	stash_visit(&stash, adopt);
	stash_visit(&recipe_stash, policy_abandon);
}

u64 policies_labels(void)
{
	u64 labels = 0;

	for (size_t i = 0; i < policy_count; i++)
		labels |= labels_named_by(policies[i]->live);
	return labels;
}

bool policies_retire_unused(void)
{
	bool has_retired = false;

	for (size_t i = 0; i < policy_count; i++) {
		struct policy *policy = policies[i];

		if (!policy->users && !policy->retired) {
			tables_retire(&reinsd.kernel, policy->live->slot);
			policy->retired = true;
		}
		has_retired |= policy->retired;
	}
	return has_retired;
}

void policies_forget_retired(void)
{
	size_t kept = 0;

	for (size_t i = 0; i < policy_count; i++) {
		struct policy *policy = policies[i];

		if (!policy->retired) {
			policies[kept++] = policy;
			continue;
		}
		stash_remove(&stash, policy->live->id);
		stash_remove(&recipe_stash, policy->live->id);
		stash_remove(&tables_stash, policy->live->id);
		policy_free(policy);
	}
	policy_count = kept;
}
