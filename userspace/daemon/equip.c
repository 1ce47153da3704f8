#include "daemon/equip.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/error.h"
#include "daemon/access.h"
#include "daemon/gateways.h"
#include "daemon/lifecycle.h"
#include "daemon/sources.h"
#include "daemon/trust_files.h"
#include "daemon/worker.h"
#include "trust/roots.h"
#include "trust/variables.h"

typedef Reins__Internal__Outfit Outfit;

enum {
	SECONDS = 100, /* a client waits a little longer */
};

struct delivery {
	const struct run *run;
	uid_t asker;
	const Equipment *equipment;
	/* Those of the run's own layers, or the trial's. */
	const Credential *credentials[MAX_CREDENTIALS];
	size_t count;
};

static void add_variable(struct strings *variables, struct text name, const char *value)
{
	if (name.size && !variables_find(variables->list, variables->count, name))
		strings_take(variables, xasprintf("%.*s=%s", (int)name.size, name.bytes, value));
}

static char *placeholder_of(const Credential *credential)
{
	return xasprintf(PLACEHOLDER_PREFIX "%s", credential->env);
}

static void list_variables(const struct run *run, const Vault *vault, struct strings *out)
{
	struct reader reader = { .run = run };
	const Credential *one;

	for (size_t i = 0; (one = credential_at(&reader, i)); i++)
		add_variable(out, text_of(one->env), placeholder_of(one));
	for (size_t i = 0; (one = credential_at(&reader, i)); i++)
		if (!reader.is_host)
			add_variable(out, text_of(one->from_env), placeholder_of(one));
	trust_files_list(run, vault, out);
}

static Outfit *outfit_new(const struct run *run, struct strings variables)
{
	Outfit *outfit = xcalloc(1, sizeof(*outfit));
	struct strings hosts = { 0 };

	reins__internal__outfit__init(outfit);
	if (run->policy)
		taken_hosts(run->policy->live, &hosts);
	outfit->variables = variables.list;
	outfit->n_variables = variables.count;
	outfit->hosts = hosts.list;
	outfit->n_hosts = hosts.count;
	return outfit;
}

static bool is_real(const char *value)
{
	return value && *value && !starts_with(value, PLACEHOLDER_PREFIX);
}

/* Only a command needs more than the sources. A source that the caller lacks keeps its value. */
static void take_environment(Vault *vault, const struct delivery *delivery)
{
	const Equipment *equipment = delivery->equipment;
	bool inherits = !delivery->asker || delivery->asker == vault->supplier, has_command = false;
	struct strings kept = { 0 };
	size_t sources;

	for (size_t i = 0; i < delivery->count; i++) {
		struct text name = text_of(delivery->credentials[i]->from_env);
		const char *value =
			variables_find(equipment->environment, equipment->n_environment, name);

		if (!is_real(value) && inherits)
			value = variables_find(vault->environment, vault->n_environment, name)
					?: value;
		if (value)
			add_variable(&kept, name, value);
		has_command |= delivery->credentials[i]->n_from_command > 0;
	}
	sources = kept.count;
	for (size_t i = 0; has_command && i < equipment->n_environment; i++)
		if (!variables_find(kept.list, sources, variable_name(equipment->environment[i])))
			strings_take(&kept, equipment->environment[i]);
	vault->environment = kept.list;
	vault->n_environment = kept.count;
	vault->supplier = delivery->asker;
}

static NamedRoots *find_roots(NamedRoots *const *list, size_t count, const char *variable)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(list[i]->variable, variable) == 0)
			return list[i];
	return NULL;
}

/* The run's processes go on using the files of variables that a reloading shell lacks. */
static int take_roots(Vault *vault, const Equipment *equipment)
{
	NamedRoots **kept = NULL;
	size_t count = 0, size = 0;
	struct roots all = { 0 };
	const struct trust_variable *one = trust_variables;

	do {
		const char *name = one->name ?: "";
		NamedRoots *roots = find_roots(equipment->roots, equipment->n_roots, name)
					    ?: find_roots(vault->roots, vault->n_roots, name);

		if (!roots)
			continue;
		array_push(kept, count, roots);
		if (!roots->is_of_project)
			roots_add(&all, text_of_bytes(roots->certificates));
		size += roots->certificates.len;
	} while (one++->name);
	vault->roots = kept;
	vault->n_roots = count;
	vault->own_roots = bytes_of_buffer(all.pem);
	if (size > MAX_EQUIPMENT_SIZE)
		return fail(-E2BIG, "the certificates that you trust take more than %d MB",
			    MAX_EQUIPMENT_SIZE >> 20);
	return 0;
}

/* A user's policy gets nothing of root's, though root reloads it. */
static bool is_from_author(const struct delivery *delivery)
{
	return rights_of(delivery->run, delivery->asker) == delivery->asker;
}

static int take_delivery(Vault *vault, const void *data)
{
	const struct delivery *delivery = data;

	if (!is_from_author(delivery))
		return trust_files_renew(vault, delivery->run);
	take_environment(vault, delivery);
	return take_roots(vault, delivery->equipment) ?: trust_files_renew(vault, delivery->run);
}

static char *replace_all(char *text, const char *secret, const char *placeholder)
{
	struct buffer result = { 0 };
	const char *rest = text;

	for (const char *found; (found = strstr(rest, secret)); rest = found + strlen(secret))
		buffer_printf(&result, "%.*s%s", (int)(found - rest), rest, placeholder);
	if (!result.size)
		return text;
	buffer_printf(&result, "%s", rest);
	return result.bytes;
}

/* Reads every source, and adds the caller's variables that hold a value, without that. */
static int read_sources(struct reader *reader, const Equipment *equipment, struct strings *out)
{
	const char **values = (const char **)xcalloc(equipment->n_environment + 1, sizeof(*values));
	uint64_t start = clock_ns(CLOCK_BOOTTIME);
	const Credential *credential;

	for (size_t k = 0; k < equipment->n_environment; k++)
		values[k] = variable_value(equipment->environment[k]);
	for (size_t i = 0; (credential = credential_at(reader, i)); i++) {
		const char *placeholder = placeholder_of(credential);
		Reading reading;
		/* The trial of a reload has just run the commands. */
		int err = source_read(reader, credential, credential->n_from_command ? 0 : start,
				      &reading);

		if (err < 0)
			return err;
		for (size_t k = 0; k < equipment->n_environment; k++)
			values[k] = replace_all((char *)values[k], reading.value, placeholder);
	}
	for (size_t k = 0; k < equipment->n_environment; k++)
		if (strcmp(values[k], variable_value(equipment->environment[k])) != 0)
			add_variable(out, variable_name(equipment->environment[k]), values[k]);
	return 0;
}

static int equip(struct delivery *delivery, struct strings *variables)
{
	const struct run *run = delivery->run;
	struct reader reader = { .run = run, .answers_root = !delivery->asker };
	const Credential *credential;
	Vault *vault;
	int err;

	if (!run->policy->live->has_gateway)
		return 0;
	if (delivery->asker && delivery->asker != run->policy->live->author)
		return fail(-EPERM, "root gave the run %08x its policy; use sudo", run->info->id);
	for (size_t i = 0; i < MAX_CREDENTIALS && (credential = credential_at(&reader, i)); i++)
		if (!reader.is_host)
			delivery->credentials[delivery->count++] = credential;
	err = vault_change(run->info->id, take_delivery, delivery, &vault);
	if (err < 0)
		return err;
	reader.vault = vault;
	list_variables(run, vault, variables);
	return read_sources(&reader, delivery->equipment, variables);
}

static int try_sources(struct delivery *delivery, int client)
{
	const Equipment *equipment = delivery->equipment;
	struct reader reader = { .run = delivery->run,
				 .author.uid = delivery->asker,
				 .answers_root = !delivery->asker };
	uint64_t start = clock_ns(CLOCK_BOOTTIME);
	uint32_t *groups = NULL;
	Reading reading;
	Vault *vault;
	int err = equipment->n_trial > MAX_CREDENTIALS
			  ? fail(-E2BIG, "a run has up to %d credentials", MAX_CREDENTIALS)
			  : vault_read(delivery->run->info->id, &vault);

	if (!err && delivery->asker)
		err = peer_groups(client, &groups, &reader.author.group_count);
	if (err < 0)
		return err;
	for (; delivery->count < equipment->n_trial; delivery->count++)
		delivery->credentials[delivery->count] = equipment->trial[delivery->count];
	if (is_from_author(delivery))
		take_environment(vault, delivery);
	reader.author.groups = groups;
	reader.vault = vault;
	for (size_t i = 0; i < delivery->count && !err; i++)
		err = source_read(&reader, delivery->credentials[i], start, &reading);
	return err;
}

static int receive(const struct call *call, const struct run *run, struct strings *variables)
{
	struct delivery delivery = { .run = run, .asker = call->peer.uid };
	Request *sent;

	if (message_read(call->fd, &reins__internal__request__descriptor, MAX_EQUIPMENT_SIZE,
			 &sent) < 0 ||
	    !sent->equipment)
		return fail(-EBADMSG, "the request's environment is malformed or too large");
	delivery.equipment = sent->equipment;
	return sent->equipment->n_trial ? try_sources(&delivery, call->fd)
					: equip(&delivery, variables);
}

static void answer(const struct call *call, int err, const struct run *run,
		   struct strings variables)
{
	if (err < 0)
		call->response->error = (char *)failure();
	else
		call->response->outfit = outfit_new(run, variables);
	(void)message_write(call->fd, call->response);
}

static void take_equipment(void *data)
{
	const struct call *call = data;
	const struct run *run = run_find(call->request->id);
	struct strings variables = { 0 };
	int err;

	vault_enter();
	err = receive(call, run, &variables);
	answer(call, err, run, variables);
}

static void on_equipped(void *data, bool is_late)
{
	struct call *call = data;
	struct run *run = NULL;
	int err = run_to_steer(call->peer.uid, call->request->id, &run);

	if (!err)
		err = gateway_follow(run);
	if (is_late)
		err = fail(-ETIMEDOUT, "the credentials' sources took more than %d seconds",
			   SECONDS);
	call_finish(call, err);
}

void serve_equip(struct call *call)
{
	struct run *run;
	int err = run_to_steer(call->peer.uid, call->request->id, &run);

	if (!err && !run->policy)
		err = fail(-ENOENT, TOO_LITTLE_KNOWN);
	if (!err)
		err = worker_start(
			&(struct job){ take_equipment, on_equipped, call, { call->fd }, SECONDS });
	if (err < 0)
		call_finish(call, err);
}

static void tell_outfit(void *data)
{
	const struct call *call = data;
	const struct run *run = run_find(call->run ?: call->request->id);
	bool has_gateway = run->policy && run->policy->live->has_gateway;
	struct strings variables = { 0 };
	Vault *vault;
	int err;

	vault_enter();
	err = has_gateway ? vault_read(run->info->id, &vault) : 0;
	if (has_gateway && !err)
		list_variables(run, vault, &variables);
	answer(call, err, run, variables);
}

static void on_told(void *call, bool is_late)
{
	(void)is_late;
	call_hang_up(call);
}

void serve_outfit(struct call *call)
{
	const struct run *run = run_find(call->run ?: call->request->id);
	int err = run && (call->run || may_see(call->peer.uid, run->info))
			  ? worker_start(&(struct job){
				    tell_outfit, on_told, call, { call->fd }, SECONDS })
			  : fail(-ESRCH, "the run %08x has ended", call->request->id);

	if (err < 0)
		call_finish(call, err);
}
