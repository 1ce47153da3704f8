#include "policy/guard.h"

#include "base/error.h"
#include "base/places.h"
#include "policy/pattern.h"
#include "policy/resolve.h"
#include "policy/resolver.h"
#include "policy/taken.h"

#define GUARD_SOURCE "guard"

/* In the order of the rules. */
enum subject {
	SUBJECT_RECORD,
	SUBJECT_CONTROL,
	SUBJECT_PROGRAMS,
	SUBJECT_SETTINGS_SECRETS,
	SUBJECT_EXPORT_SECRETS,
	SUBJECT_CREDENTIALS,
	SUBJECT_PROFILES,
	SUBJECT_EXPORT_FILES,
	SUBJECT_EXPORT_SOCKETS,
	SUBJECT_SETTINGS,
	SUBJECT_POLICIES,
	SUBJECT_KERNEL_HELPERS,
	SUBJECT_RESOLVER,
	SUBJECT_FOLDERS,
	SUBJECT_LOOKUPS,
	SUBJECT_COUNT,
};

static const struct guard_subject subjects[SUBJECT_COUNT] = {
	[SUBJECT_RECORD] = { "reins:state",
			     "This is reins' own record and state. Ask the user to run `reins log` "
			     "if you need to know what happened.",
			     1 << RIGHT_READ | 1 << RIGHT_WRITE, TYPE_ANY },
	[SUBJECT_CONTROL] = { "reins:control",
			      "An agent cannot start, steer or inspect runs. Run the command "
			      "directly, since it is governed already, or ask the user. `reins "
			      "why` explains a denial.",
			      1 << RIGHT_CONNECT, TYPE_ANY },
	[SUBJECT_PROGRAMS] = { "reins:programs",
			       "These programs enforce the policy. Build or install to another "
			       "folder, or ask the user to upgrade reins.",
			       1 << RIGHT_WRITE, TYPE_FILE },
	[SUBJECT_SETTINGS_SECRETS] = { "reins:settings-secret",
				       "reins' settings can hold passwords. Ask the user what you need to know.",
				       1 << RIGHT_READ, TYPE_FILE },
	[SUBJECT_EXPORT_SECRETS] = { "reins:export-secret",
				     "With this, reins proves who it is to a receiver of its record. Ask the user for a credential of your own.",
				     1 << RIGHT_READ | 1 << RIGHT_WRITE, TYPE_ANY },
	[SUBJECT_CREDENTIALS] = { "reins:credential",
				  "This holds a credential, which the gateway adds to requests. Send the "
				  "placeholder from your environment in its place.",
				  1 << RIGHT_READ | 1 << RIGHT_WRITE, TYPE_ANY },
	[SUBJECT_PROFILES] = { "reins:aws-profile",
			       "What this folder holds decides how reins gets its AWS key. Use "
			       "flags or variables, or ask the user to change it.",
			       1 << RIGHT_WRITE, TYPE_ANY },
	[SUBJECT_EXPORT_FILES] = { "reins:export",
				   "reins exports its record to this, or trusts a receiver by it. Write somewhere else.",
				   1 << RIGHT_WRITE, TYPE_ANY },
	[SUBJECT_EXPORT_SOCKETS] = { "reins:export-socket",
				     "This socket receives reins' own record. Send your messages somewhere else.",
				     1 << RIGHT_CONNECT, TYPE_ANY },
	[SUBJECT_SETTINGS] = { "reins:settings",
			       "These are reins' own settings and working files. Tell the user what "
			       "you would change, and why.",
			       1 << RIGHT_WRITE, TYPE_ANY },
	[SUBJECT_POLICIES] = { "reins:policy",
			       "This file is part of the policy in force. Write your proposal to "
			       "another file, and ask the user to apply it with `reins reload`.",
			       1 << RIGHT_WRITE, TYPE_FILE },
	[SUBJECT_KERNEL_HELPERS] = { "reins:kernel-helpers",
				     "The kernel would act on this outside the run. Leave it as it "
				     "is, or ask the user to change it.",
				     1 << RIGHT_WRITE, TYPE_ANY },
	[SUBJECT_RESOLVER] = { "reins:resolver",
			       "The policy names hosts, and this file says where names lead. "
			       "Connect by address, or ask the user to change it.",
			       1 << RIGHT_WRITE, TYPE_FILE },
	/* A mount is judged as deleting a file of that name, which nothing else does to a folder.
	 */
	[SUBJECT_FOLDERS] = { "reins:guarded-folder",
			      "Files that reins protects lie beneath this. Mount somewhere else, or "
			      "in a mount namespace of your own.",
			      1 << RIGHT_DELETE, TYPE_FILE },
	[SUBJECT_LOOKUPS] = { "reins:lookups",
			      "This service would look names up out of reins' sight. Use DNS, as "
			      "the C library then does by itself.",
			      1 << RIGHT_CONNECT, TYPE_ANY },
};

static const struct {
	enum subject subject;
	const char *path;
} fixed_places[] = {
	{ SUBJECT_RECORD, "/sys/fs/bpf/reins" },
	{ SUBJECT_RECORD, VAULT_DIR },
	{ SUBJECT_CONTROL, CONTROL_SOCKET },
	{ SUBJECT_SETTINGS, "/etc/reins" },
	{ SUBJECT_SETTINGS, RUNTIME_DIR },
	{ SUBJECT_KERNEL_HELPERS, "/proc/sys/kernel/core_pattern" },
	{ SUBJECT_KERNEL_HELPERS, "/proc/sys/kernel/modprobe" },
	{ SUBJECT_KERNEL_HELPERS, "/proc/sys/kernel/hotplug" },
	{ SUBJECT_KERNEL_HELPERS, "/proc/sys/kernel/poweroff_cmd" },
	{ SUBJECT_KERNEL_HELPERS, "/proc/sys/kernel/usermodehelper" },
	{ SUBJECT_KERNEL_HELPERS, "/proc/sys/fs/binfmt_misc" },
	{ SUBJECT_KERNEL_HELPERS, "/proc/sysrq-trigger" },
	{ SUBJECT_KERNEL_HELPERS, "/sys/kernel/uevent_helper" },
	{ SUBJECT_RESOLVER, HOSTS_FILE },
	{ SUBJECT_RESOLVER, RESOLV_CONF },
	{ SUBJECT_LOOKUPS, "/run/nscd/socket" },
	{ SUBJECT_LOOKUPS, "/var/run/nscd/socket" },
	{ SUBJECT_LOOKUPS, "/run/systemd/resolve/io.systemd.Resolve" },
};

struct guard {
	struct strings targets[SUBJECT_COUNT];
	bool unneeded[SUBJECT_COUNT];
	enum subject subject; /* of the path that is being resolved */
	struct pattern_total total;
	struct sightings sightings;
	int err;
};

static void guard_free(struct guard *guard)
{
	for (size_t i = 0; i < SUBJECT_COUNT; i++)
		strings_free(&guard->targets[i]);
	sightings_free(&guard->sightings);
}

static void add_pattern(struct guard *guard, enum subject subject, const char *path,
			const char *wild)
{
	struct buffer pattern = { 0 };

	if (guard->err)
		return;
	pattern_escape(&pattern, *path || *wild ? path : "/");
	buffer_append(&pattern, wild, strlen(wild));
	strings_take(&guard->targets[subject], pattern.bytes);
	guard->err = pattern_total_add(&guard->total, &pattern.bytes, 1);
}

static void add_folders_above(struct guard *guard, const char *path)
{
	_cleanup_(freep) char *folder = xstrdup(path);

	for (char *slash; !guard->err && (slash = strrchr(folder, '/'));) {
		*slash = 0;
		add_pattern(guard, SUBJECT_FOLDERS, folder, "");
	}
}

static bool may_add(struct guard *guard, enum subject subject, const char *path)
{
	if (!guard->err && path && *path != '/')
		guard->err = fail(-EINVAL, "'%.256s' is not an absolute path", path);
	return path && !guard->err && !guard->unneeded[subject];
}

/* For a path with no symlink before its last name. */
static void add_resolved(struct guard *guard, enum subject subject, const char *path)
{
	if (!may_add(guard, subject, path))
		return;
	add_pattern(guard, subject, path, "");
	if (subject != SUBJECT_LOOKUPS)
		add_folders_above(guard, path);
}

/* A link on the way could be made to lead elsewhere, so it stays in place too. */
static bool add_link(const struct link *link, void *data)
{
	struct guard *guard = data;

	if (link->is_last || guard->subject != SUBJECT_LOOKUPS)
		add_resolved(guard, link->is_last ? guard->subject : SUBJECT_FOLDERS, link->path);
	return true;
}

/* The path as it is written counts too, since in a container the links may differ. */
static void add_path(struct guard *guard, enum subject subject, const char *path)
{
	_cleanup_(freep) char *resolved = NULL;

	if (!may_add(guard, subject, path))
		return;
	guard->subject = subject;
	add_resolved(guard, subject, path);
	/* Links that form a loop lead to nothing that would need covering. */
	if (path_resolve_in((struct terrain){ .sightings = &guard->sightings }, "/", path, add_link,
			    guard, &resolved) == 0)
		add_resolved(guard, subject, resolved);
}

static void add_programs(struct guard *guard, const char *folder)
{
	static const char *const names[] = { "reins", "reinsd", "reins-gateway" };
	_cleanup_(freep) char *resolved = NULL;

	if (!may_add(guard, SUBJECT_PROGRAMS, folder))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		_cleanup_(freep) char *path = xasprintf("%s/%s", folder, names[i]);

		add_path(guard, SUBJECT_PROGRAMS, path);
	}
	if (path_resolve("/", folder, NULL, NULL, &resolved) == 0)
		add_pattern(guard, SUBJECT_PROGRAMS, resolved, "/reins-*");
}

static void add_export_file(struct guard *guard, const char *path)
{
	_cleanup_(freep) char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));
	_cleanup_(freep) char *resolved = NULL, *stem = NULL;

	add_path(guard, SUBJECT_EXPORT_FILES, path);
	/* Its rotated copies. */
	add_pattern(guard, SUBJECT_EXPORT_FILES, path, ".[0-9]*");
	if (!*folder || path_resolve("/", folder, NULL, NULL, &resolved) < 0)
		return;
	stem = xasprintf("%s%s", strcmp(resolved, "/") ? resolved : "", strrchr(path, '/'));
	add_pattern(guard, SUBJECT_EXPORT_FILES, stem, ".[0-9]*");
}

static void add_exports(struct guard *guard, const ExportPaths *paths)
{
	for (size_t i = 0; i < paths->n_secrets; i++)
		add_path(guard, SUBJECT_EXPORT_SECRETS, paths->secrets[i]);
	for (size_t i = 0; i < paths->n_certificates; i++)
		add_path(guard, SUBJECT_EXPORT_FILES, paths->certificates[i]);
	for (size_t i = 0; i < paths->n_files; i++)
		add_export_file(guard, paths->files[i]);
	for (size_t i = 0; i < paths->n_sockets; i++) {
		add_path(guard, SUBJECT_EXPORT_SOCKETS, paths->sockets[i]);
		add_path(guard, SUBJECT_EXPORT_FILES, paths->sockets[i]);
	}
}

/* The AWS CLI, which runs outside the run, also obeys the aliases and models in its folder. */
static void add_profile(struct guard *guard, const Credential *credential)
{
	static const char *const secrets[] = { "credentials", "sso", "cli/cache", "login" };
	_cleanup_(freep) char *folder = xasprintf(
		"%s/.aws", strcmp(credential->folder, "/") != 0 ? credential->folder : "");

	add_path(guard, SUBJECT_CREDENTIALS, *credential->keys_file ? credential->keys_file : NULL);
	add_path(guard, SUBJECT_CREDENTIALS,
		 *credential->config_file ? credential->config_file : NULL);
	for (size_t i = 0; i < credential->n_token_files; i++)
		add_path(guard, SUBJECT_CREDENTIALS, credential->token_files[i]);
	add_path(guard, SUBJECT_PROFILES, folder);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
		_cleanup_(freep) char *path = xasprintf("%s/%s", folder, secrets[i]);

		add_path(guard, SUBJECT_CREDENTIALS, path);
	}
}

/* The loader has resolved these, with the rights of whoever named them. */
static void add_policy_files(struct guard *guard, const Layer *layer)
{
	for (size_t i = 0; !guard->err && i < layer->n_files; i++) {
		struct stat status;

		/* A policy that came from a terminal or /dev/null must not lock that. */
		if (lstat(layer->files[i], &status) < 0 || !S_ISCHR(status.st_mode))
			add_resolved(guard, SUBJECT_POLICIES, layer->files[i]);
	}
	for (size_t i = 0; i < layer->n_links; i++)
		add_resolved(guard, SUBJECT_POLICIES, layer->links[i]);
	for (size_t i = 0; i < layer->n_credentials; i++)
		if (*layer->credentials[i]->from_file)
			add_path(guard, SUBJECT_CREDENTIALS, layer->credentials[i]->from_file);
		else if (*layer->credentials[i]->from_profile)
			add_profile(guard, layer->credentials[i]);
}

/* A refusal with conditions counts, since they may come to hold. An `ask` lets lookups pass. */
static bool refuses_the_network(Layer *const *layers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; !layers[i]->audit && j < layers[i]->n_rules; j++) {
			const Rule *rule = layers[i]->rules[j];

			if (rule->verdict >= VERDICT_DENY && rule->rights >> RIGHT_CONNECT & 1 &&
			    !rule_has_targets(rule))
				return true;
		}
	}
	return false;
}

static int compare_strings(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

Rule *guard_add_rule(Layer *guard, const struct guard_subject *subject)
{
	Rule *rule = xcalloc(1, sizeof(*rule));

	reins__internal__rule__init(rule);
	rule->name = xstrdup(subject->name);
	rule->because = xstrdup(subject->because);
	rule->source = xstrdup(GUARD_SOURCE);
	rule->verdict = VERDICT_DENY;
	rule->rights = subject->rights;
	rule->type = subject->type;
	array_push(guard->rules, guard->n_rules, rule);
	return rule;
}

static void add_rule(Layer *layer, enum subject subject, struct strings *targets)
{
	Rule *rule = guard_add_rule(layer, &subjects[subject]);

	rule->sockets = (rule->rights & NETWORK_RIGHTS) != 0;
	rule->quiet = subject == SUBJECT_LOOKUPS;
	qsort((void *)targets->list, targets->count, sizeof(char *), compare_strings);
	for (size_t i = 0; i < targets->count; i++)
		if (!i || strcmp(targets->list[i - 1], targets->list[i]) != 0)
			array_push(rule->targets, rule->n_targets, xstrdup(targets->list[i]));
}

static Layer *make_layer(struct guard *guard)
{
	Layer *layer = xcalloc(1, sizeof(*layer));

	reins__internal__layer__init(layer);
	layer->source = xstrdup(GUARD_SOURCE);
	layer->kind = LAYER_GUARD;
	/* A rule with no target would cover everything. */
	for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
		if (guard->targets[subject].count)
			add_rule(layer, subject, &guard->targets[subject]);
	return layer;
}

int guard_layer_make(const struct guarded *guarded, Layer *const *layers, size_t count,
		     const Resolver *resolver, Layer **out)
{
	_cleanup_(guard_free) struct guard guard = { 0 };
	int err = taken_validate(layers, count, &(struct pattern_total){ 0 });

	if (err < 0)
		return err;
	guard.unneeded[SUBJECT_RESOLVER] = !layers_have_names(layers, count);
	/* With no DNS to fall back on, lookups would fail: right only under an allow-list. */
	guard.unneeded[SUBJECT_LOOKUPS] = !(resolver && resolver_uses(resolver, "dns")) &&
					  !refuses_the_network(layers, count);
	for (size_t i = 0; i < ARRAY_SIZE(fixed_places); i++)
		add_path(&guard, fixed_places[i].subject, fixed_places[i].path);
	add_programs(&guard, guarded->program_dir);
	add_path(&guard, SUBJECT_RECORD, guarded->state_dir);
	add_path(&guard, SUBJECT_SETTINGS, guarded->settings_file);
	add_path(&guard, SUBJECT_SETTINGS_SECRETS, guarded->settings_file);
	if (guarded->exports)
		add_exports(&guard, guarded->exports);
	for (size_t i = 0; i < count; i++)
		add_policy_files(&guard, layers[i]);
	for (size_t i = 0; resolver && i < resolver->n_files; i++)
		add_resolved(&guard, SUBJECT_RESOLVER, resolver->files[i]);
	if (guard.err)
		return fail(guard.err, "cannot guard the files of reins and of the policy: %s",
			    failure());
	*out = make_layer(&guard);
	taken_add_rules(layers, count, resolver, *out);
	return 0;
}
