#include "daemon/assembly.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/file.h"
#include "base/string_list.h"
#include "client/client.h"
#include "daemon/access.h"
#include "daemon/compilation.h"
#include "daemon/quota.h"
#include "kernel/anchors.h"
#include "kernel/disks.h"
#include "kernel/task.h"
#include "policy/approver.h"
#include "policy/context.h"
#include "policy/guard.h"
#include "policy/resolve.h"
#include "policy/resolver.h"
#include "policy/rule.h"
#include "portable.h"

enum {
	MAX_OWN_LAYERS = 64,
	NO_GROUP = 65534,
};

struct assembly {
	const struct order *order;
	const RunInfo *run;
	const View *view;
	char *root; /* a path to the run's root; NULL if it cannot be reached any more */
	Recipe *base;
	Recipe recipe;
	Build build;
	struct warnings warnings;
};

static bool is_for_a_user(const struct order *order)
{
	return order->asker && order->asker != NO_ASKER;
}

static int check_layer(const Layer *layer, uid_t asker)
{
	if (strlen(layer->source) >= PATH_MAX)
		return fail(-ENAMETOOLONG, "a policy's path is too long");
	if (!asking_is_sound(layer))
		return fail(-EINVAL, "%.200s: its approver or a time-out is malformed",
			    layer->source);
	for (size_t i = 0; asker && i < layer->n_rules; i++)
		if (strlen(layer->rules[i]->name) > MAX_USER_TEXT ||
		    strlen(layer->rules[i]->because) > MAX_USER_TEXT)
			return fail(-E2BIG, "%.200s: a name or a reason has more than %d bytes",
				    layer->rules[i]->source, MAX_USER_TEXT);
	return 0;
}

static bool has_own_approver(const Recipe *recipe)
{
	for (size_t i = 0; i < recipe->n_own; i++)
		if (recipe->own[i]->approver)
			return true;
	return false;
}

static bool has_own_credentials(const Recipe *recipe)
{
	for (size_t i = 0; i < recipe->n_own; i++)
		if (recipe->own[i]->n_credentials)
			return true;
	return false;
}

static int limit_memory(uid_t author)
{
	const struct rlimit memory = { MAX_USER_COMPILER_MEMORY, MAX_USER_COMPILER_MEMORY };

	return author && setrlimit(RLIMIT_AS, &memory) < 0
		       ? fail_errno("cannot limit the compiler's memory")
		       : 0;
}

static int receive_own_layers(const struct order *order, Recipe *recipe)
{
	Request *sent;
	int err = limit_memory(order->asker);

	if (err < 0)
		return err;
	if (message_read(order->client, &reins__internal__request__descriptor, MAX_MESSAGE_SIZE,
			 &sent) < 0)
		return fail(-EBADMSG, "the request's policies are malformed or too large");
	if (!sent->n_layers || sent->n_layers > MAX_OWN_LAYERS)
		return fail(-EINVAL, "a run has 1 to %d policies; join some with `include`",
			    MAX_OWN_LAYERS);
	for (size_t i = 0; i < sent->n_layers && !err; i++)
		err = check_layer(sent->layers[i], order->asker);
	recipe->own = sent->layers;
	recipe->n_own = sent->n_layers;
	recipe->author = order->asker;
	/* What acts for the author must have no more rights than the process that sent this. */
	if (!err && order->asker && (has_own_approver(recipe) || has_own_credentials(recipe)))
		err = peer_groups(order->client, &recipe->author_groups, &recipe->n_author_groups);
	return err;
}

static int gather_own_layers(struct assembly *assembly)
{
	const struct order *order = assembly->order;
	Recipe *recipe = &assembly->recipe;

	if (order->trial) {
		array_push(recipe->own, recipe->n_own, order->trial);
		return 0;
	}
	if (order->asker != NO_ASKER)
		return receive_own_layers(order, recipe);
	assembly->base = policy_recipe(order->base);
	if (!assembly->base)
		return -ENOENT;
	recipe->own = assembly->base->own;
	recipe->n_own = assembly->base->n_own;
	recipe->author = assembly->base->author;
	recipe->author_groups = assembly->base->author_groups;
	recipe->n_author_groups = assembly->base->n_author_groups;
	return limit_memory(recipe->author);
}

static int find_view(struct assembly *assembly)
{
	const LiveState *state = assembly->order->state;
	const RunInfo *run = assembly->run;
	const struct policy_context context = { .home = run->home, .workspace = run->workspace };
	const struct viewpoint from = { run->pid ? (pid_t)run->pid : getpid(),
					assembly->order->root ?: "", state->unprivileged };
	int err;

	if (state->view) {
		assembly->view = state->view;
		assembly->root = view_find_root(state->view, state->cgroup);
		if (!assembly->root)
			array_push(
				assembly->warnings.list, assembly->warnings.count,
				(char *)"no process of the run has its first root folder any more, "
					"so its symlinks and hard links were not looked up");
		return 0;
	}
	err = view_capture(&reinsd.kernel, &from, &context, &assembly->build.view);
	assembly->view = assembly->build.view;
	if (!err && state->unprivileged)
		err = quota_check_view(assembly->view);
	if (!err)
		assembly->root = view_is_foreign(assembly->view)
					 ? xasprintf("/proc/%d/root%s", from.pid, from.root)
					 : xstrdup("");
	return err;
}

static int find_resolver(struct assembly *assembly)
{
	const View *view = assembly->view;
	const char *root = view->has_own_resolver ? assembly->root : "";
	uint32_t netns = view->netns;
	int fd, err = netns ? 0 : task_netns(0, &netns);

	if (err < 0)
		return err;
	/* A container can change its own files, so only an operator has them read again. */
	if (view->has_own_resolver && assembly->base) {
		assembly->recipe.resolver = assembly->base->resolver;
		return 0;
	}
	fd = root ? root_open(root) : -1;
	if (fd < 0)
		return fail(-ENOENT, "no process of the run has its first root folder any more, so "
				     "its resolv.conf cannot be read");
	return resolver_read(fd, netns, &assembly->recipe.resolver);
}

/* A user without root chooses $HOME, and so must not choose what the host's policy means by `~`. */
static int find_true_home(const struct assembly *assembly, const char **out)
{
	const struct passwd *user;

	*out = assembly->run->home;
	if (!assembly->order->state->unprivileged)
		return 0;
	user = getpwuid(assembly->run->owner);
	if (!user || *user->pw_dir != '/')
		return fail(-ENOENT, "the user %u has no home folder in the user database",
			    assembly->run->owner);
	return path_resolve("/", user->pw_dir, NULL, NULL, (char **)out);
}

static void add_spellings(char ***list, size_t *count, char *const *others, size_t other_count)
{
	for (size_t i = 0; i < other_count; i++)
		if ((i >= *count || strcmp((*list)[i], others[i])) &&
		    !strings_contain(*list, *count, others[i]))
			array_push(*list, *count, others[i]);
}

/* A container's symlinks can widen what the host refuses, but never what it allows. */
static int add_container_spellings(Layer *host, struct policy_context context, const char *root)
{
	Layer *inside;
	int err;

	context.root = root;
	err = layer_load(HOST_POLICY_FILE, &context, &inside, NULL);
	if (err < 0)
		return err;
	if (inside->n_rules != host->n_rules)
		return fail(-EAGAIN, HOST_POLICY_FILE " changed while it was read; try again");
	for (size_t i = 0; i < host->n_rules; i++) {
		const Rule *other = inside->rules[i];
		Rule *rule = host->rules[i];

		if (rule_permits(rule))
			continue;
		add_spellings(&rule->targets, &rule->n_targets, other->targets, other->n_targets);
		add_spellings(&rule->by, &rule->n_by, other->by, other->n_by);
		add_spellings(&rule->under, &rule->n_under, other->under, other->n_under);
	}
	return 0;
}

static int load_host_layer(struct assembly *assembly)
{
	struct policy_context context = { .workspace = assembly->run->workspace };
	struct stat file;
	int err;

	/* A link that leads nowhere is an error, not the absence of a policy. */
	if (lstat(HOST_POLICY_FILE, &file) < 0 && errno == ENOENT)
		return 0;
	err = find_true_home(assembly, &context.home);
	if (err < 0)
		return err;
	context.owner_home = context_home_of(0);
	err = layer_load(HOST_POLICY_FILE, &context, &assembly->recipe.host, NULL);
	if (!err && assembly->root && *assembly->root && !assembly->order->state->unprivileged)
		err = add_container_spellings(assembly->recipe.host, context, assembly->root);
	if (!err || !is_for_a_user(assembly->order))
		return err;
	/* The cause may quote a file that this user cannot read. */
	say("%s", failure());
	return fail(err, "the host's policy is faulty; root can see why with `reins check %s`",
		    HOST_POLICY_FILE);
}

/* Root's capabilities make these groups count only while setfsuid() has made it the user. */
static int take_groups_of(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);

	setfsgid(user ? user->pw_gid : NO_GROUP);
	if ((user ? initgroups(user->pw_name, user->pw_gid) : setgroups(0, NULL)) < 0)
		return fail_errno("cannot take the groups of the user %u", uid);
	return 0;
}

/* Makes [guard, host, own...]. Whatever kind a client gave its layers, they are its own. */
static int stack_layers(const struct assembly *assembly, LivePolicy *policy)
{
	const Recipe *recipe = &assembly->recipe;
	int err = recipe->author ? take_groups_of(recipe->author) : 0;

	if (err < 0)
		return err;
	if (!assembly->order->trial)
		array_push(policy->layers, policy->n_layers, NULL);
	if (recipe->host) {
		recipe->host->kind = LAYER_HOST;
		array_push(policy->layers, policy->n_layers, recipe->host);
	}
	for (size_t i = 0; i < recipe->n_own; i++) {
		recipe->own[i]->kind = LAYER_OWN;
		recipe->own[i]->audit |= assembly->run->audit;
		array_push(policy->layers, policy->n_layers, recipe->own[i]);
	}
	if (assembly->order->trial)
		return 0;
	setfsuid(recipe->author);
	err = guard_layer_make(&reinsd.guarded, policy->layers + 1, policy->n_layers - 1,
			       recipe->resolver, policy->layers);
	setfsuid(0);
	return err;
}

/* A process remembers its tools by their numbers, so those last as long as its run. */
static int list_conditions(const struct assembly *assembly, LivePolicy *policy)
{
	static struct conditions conditions;
	const struct run *run = run_find(assembly->run->id);
	int err;

	if (run && run->policy && policy->n_layers) {
		policy->layers[0]->earlier_tools = run->policy->live->tools;
		policy->layers[0]->n_earlier_tools = run->policy->live->n_tools;
	}
	err = conditions_list(policy->layers, policy->n_layers, &conditions);
	policy->labels = (char **)conditions.labels.list;
	policy->n_labels = conditions.labels.count;
	policy->carried = conditions.labels.carried;
	policy->tools = conditions.tools.list;
	policy->n_tools = conditions.tools.count;
	return err;
}

static int compile(struct assembly *assembly, LivePolicy *policy)
{
	const Recipe *recipe = &assembly->recipe;
	const struct lookup lookup = { assembly->root ? root_open(assembly->root) : -1,
				       recipe->author };
	struct compilation made = { 0 };
	struct tables *tables = &made.tables;
	int err = disks_explain(reinsd.kernel.shared);

	if (!err)
		err = stack_layers(assembly, policy);
	if (!err)
		err = list_conditions(assembly, policy);
	if (!err)
		err = compilation_begin(policy, recipe, &made);
	if (!err)
		err = anchors_append(&reinsd.kernel, tables, assembly->view, policy->layers,
				     policy->n_layers, &lookup);
	if (err < 0)
		return err;
	resolver_warn(recipe->resolver, policy->layers, policy->n_layers, &assembly->warnings);
	compilation_end(&made, policy);
	assembly->build.precedent = made.fresh;
	if (recipe->author && policy->cost > MAX_USER_POLICY_COST)
		return fail(-E2BIG, "the policies need more than a user's %d MB; use fewer rules",
			    MAX_USER_POLICY_COST >> 20);
	err = is_for_a_user(assembly->order) ? quota_check_runtime(made.recipe.size) : 0;
	if (err < 0)
		return err;
	if (write_all(assembly->order->tables, tables->words, tables->count * sizeof(u32)) < 0)
		return fail_errno("cannot keep the compiled policy");
	return stash_put_packed(&recipe_stash, policy->id, made.recipe);
}

static bool are_equal(const Resolver *one, const Resolver *other)
{
	struct buffer first = { 0 }, second = { 0 };

	if (!other)
		return false;
	message_append(&first, one);
	message_append(&second, other);
	return text_equal(buffer_text(&first), buffer_text(&second));
}

/* A user's gateway stays in the host's network namespace; see view_capture(). */
static void warn_of_own_network(struct assembly *assembly)
{
	const LiveState *state = assembly->order->state;
	uint32_t host, run;

	if (state->unprivileged && !state->view && task_netns(0, &host) == 0 &&
	    task_netns((pid_t)state->info->pid, &run) == 0 && run != host)
		array_push(assembly->warnings.list, assembly->warnings.count,
			   (char *)"without root, the gateway and its hosts cannot be reached from "
				   "another network namespace; start the run in the host's");
}

static int make(struct assembly *assembly)
{
	static LivePolicy policy = REINS__INTERNAL__LIVE_POLICY__INIT;
	const struct order *order = assembly->order;
	Recipe *recipe = &assembly->recipe;
	int err = gather_own_layers(assembly);

	if (!err)
		err = find_view(assembly);
	if (!err)
		err = find_resolver(assembly);
	if (err < 0)
		return err;
	if (recipe->author && view_is_foreign(assembly->view) && has_own_approver(recipe))
		return fail(-EPERM, "an approver would run outside this container; without root, "
				    "remove it from the policy");
	if (order->keeps_host && assembly->base) {
		if (!order->renews_guard && are_equal(recipe->resolver, assembly->base->resolver))
			return 0;
		recipe->host = assembly->base->host;
	} else if (!order->trial) {
		err = load_host_layer(assembly);
	}
	policy.id = order->id;
	policy.author = recipe->author;
	policy.author_groups = recipe->author_groups;
	policy.n_author_groups = recipe->n_author_groups;
	if (!err)
		err = compile(assembly, &policy);
	if (err < 0)
		return err;
	if (policy.has_gateway)
		warn_of_own_network(assembly);
	assembly->build.policy = &policy;
	for (size_t i = 0; i < recipe->n_own; i++)
		array_push(assembly->build.sources, assembly->build.n_sources,
			   recipe->own[i]->source);
	return 0;
}

void assemble(const struct order *order)
{
	struct assembly assembly = {
		.order = order,
		.run = order->state->info,
		.recipe = REINS__INTERNAL__RECIPE__INIT,
		.build = REINS__INTERNAL__BUILD__INIT,
	};

	assembly.recipe.version = STASH_VERSION;
	if (make(&assembly) < 0)
		assembly.build.error = (char *)failure();
	assembly.build.warnings = assembly.warnings.list;
	assembly.build.n_warnings = assembly.warnings.count;
	(void)message_write(order->answer, &assembly.build); /* the daemon misses it, and says so */
}
