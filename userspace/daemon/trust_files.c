#include "daemon/trust_files.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/access.h"
#include "daemon/aws_files.h"
#include "daemon/sources.h"
#include "journal/hex.h"
#include "trust/authority.h"
#include "trust/roots.h"
#include "trust/variables.h"

void taken_hosts(const LivePolicy *policy, struct strings *out)
{
	const Layer *guard = policy->n_layers ? policy->layers[0] : NULL;

	for (size_t i = 0; guard && i < guard->n_rules; i++) {
		const Rule *rule = guard->rules[i];
		struct text listed = text_of_bytes(rule->listed);

		if (!(rule->rights >> RIGHT_BYPASS & 1))
			continue;
		for (size_t k = 0; k < rule->n_targets; k++)
			if (!strings_contain(out->list, out->count, rule->targets[k]))
				strings_take(out, xstrdup(rule->targets[k]));
		for (struct text host; argv_next(&listed, &host);)
			strings_take(out, text_to_string(host));
	}
}

static bool is_certified_for(const Vault *vault, const struct strings *hosts)
{
	if (!vault->authority.len || vault->n_hosts != hosts->count)
		return false;
	for (size_t i = 0; i < hosts->count; i++)
		if (strcmp(vault->hosts[i], hosts->list[i]) != 0)
			return false;
	return true;
}

static int certify(Vault *vault, const struct run *run)
{
	struct buffer key = { 0 }, certificate = { 0 };
	struct strings hosts = { 0 };
	int err = 0;

	taken_hosts(run->policy->live, &hosts);
	if (is_certified_for(vault, &hosts))
		return 0;
	if (!vault->authority_key.len) {
		err = authority_make_key(&key);
		vault->authority_key = bytes_of_buffer(key);
	}
	if (!err)
		err = authority_certify(text_of_bytes(vault->authority_key), run->info->id, &hosts,
					&certificate);
	vault->authority = bytes_of_buffer(certificate);
	vault->hosts = hosts.list;
	vault->n_hosts = hosts.count;
	return err;
}

static char *folder_of(uint32_t run)
{
	return xasprintf(TRUST_DIR "/%08" PRIx32, run);
}

static int write_file(const struct run *run, const char *name, struct text roots,
		      const Vault *vault)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	char *path = xasprintf("%s/%s.pem", folder_of(run->info->id), name);
	struct stat old;
	int err = 0;

	/* It comes first, for a program that reads only one. */
	buffer_add(&content, text_of_bytes(vault->authority));
	buffer_add(&content, roots);
	if (run->state->unprivileged &&
	    (stat(path, &old) < 0 || (size_t)old.st_size < content.size))
		err = quota_check_runtime(content.size);
	return err < 0 ? err : file_replace(path, buffer_text(&content), 0644);
}

static int write_files(const struct run *run, const Vault *vault)
{
	struct roots all = { 0 };
	int err = directory_ensure(TRUST_DIR, 0755)
			  ?: directory_ensure(folder_of(run->info->id), 0755);

	roots_add(&all, text_of_bytes(vault->system_roots));
	roots_add(&all, text_of_bytes(vault->own_roots));
	if (!err)
		err = write_file(run, "ca", text_of(NULL), vault);
	if (!err)
		err = write_file(run, "bundle", buffer_text(&all.pem), vault);
	for (size_t i = 0; i < vault->n_roots && !err; i++)
		if (*vault->roots[i]->variable)
			err = write_file(run, vault->roots[i]->variable,
					 text_of_bytes(vault->roots[i]->certificates), vault);
	return err;
}

/* NULL unless the run is attached, and its name can be a file's and is not like an id. */
static char *link_of(const RunInfo *run)
{
	const char *name = run->agent;

	if (!run->attached || *name == '.' || strchr(name, '/') ||
	    (strlen(name) == 8 && strspn(name, HEX_DIGITS) == 8))
		return NULL;
	return xasprintf(TRUST_DIR "/%s", name);
}

/* 0 for none. */
static uint32_t linked_run(const char *link)
{
	char target[NAME_MAX + 1] = { 0 };

	return readlink(link, target, NAME_MAX) < 0 ? 0 : (uint32_t)strtoul(target, NULL, 16);
}

/* Of two live runs with one name, the first keeps it. */
static int link_name(const RunInfo *run)
{
	const char *link = link_of(run);
	uint32_t id = link ? linked_run(link) : 0;
	const struct run *holder = run_find(id);

	if (!link || (holder && run_has_cgroup(holder)))
		return 0;
	if (id && (holder || !stash_has(&run_stash, id)))
		unlink(link);
	if (symlink(basename(folder_of(run->id)), link) < 0 && errno != EEXIST)
		return fail_errno("cannot make the link %s", link);
	return 0;
}

int trust_files_renew(Vault *vault, const void *data)
{
	const struct run *run = data;
	struct roots system = { 0 };
	int err;

	/* Read once, so that an agent with root cannot add to what its gateway trusts. */
	if (!vault->authority.len) {
		roots_add_system(&system);
		vault->system_roots = bytes_of_buffer(system.pem);
	}
	err = certify(vault, run);
	if (!err)
		err = write_files(run, vault);
	if (!err)
		err = aws_files_write(run, vault, folder_of(run->info->id));
	return err < 0 ? err : link_name(run->info);
}

/* NULL to leave the variable as it is. */
static const char *file_for(const struct trust_variable *variable, const struct run *run,
			    const Vault *vault)
{
	for (size_t i = 0; i < vault->n_roots; i++)
		if (strcmp(vault->roots[i]->variable, variable->name) == 0)
			return variable->name;
	/* With any file there, libpq verifies every server, in whatever sslmode. */
	if (!strcmp(variable->name, LIBPQ_ROOTS) && !has_credential(run, CREDENTIAL_POSTGRES))
		return NULL;
	return variable->adds ? "ca" : "bundle";
}

void trust_files_list(const struct run *run, const Vault *vault, struct strings *variables)
{
	const char *folder = link_of(run->info);

	/* The name outlasts the run, in the settings of a unit or a container. */
	if (!folder || linked_run(folder) != run->info->id)
		folder = folder_of(run->info->id);
	for (const struct trust_variable *one = trust_variables; one->name; one++) {
		const char *file = file_for(one, run, vault);

		if (file)
			strings_take(variables, xasprintf("%s=%s/%s.pem", one->name, folder, file));
	}
	aws_files_list(run, folder, variables);
	strings_take(variables, xstrdup("UV_NATIVE_TLS=1"));
}

/* With 0, all that it holds; or else the links to that run. */
static void remove_entries(const char *path, uint32_t run)
{
	_cleanup_(closedirp) DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		_cleanup_(freep) char *inner = xasprintf("%s/%s", path, entry->d_name);

		if (!run || (entry->d_type != DT_DIR && linked_run(inner) == run))
			unlink(inner);
	}
}

void trust_files_remove(uint32_t run)
{
	_cleanup_(freep) char *folder = folder_of(run);

	if (access(folder, F_OK) < 0)
		return;
	remove_entries(TRUST_DIR, run);
	remove_entries(folder, 0);
	rmdir(folder);
}
