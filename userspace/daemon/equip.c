#include "daemon/equip.h"

#include "base/clock.h"
#include "base/environment.h"
#include "base/error.h"
#include "daemon/access.h"
#include "daemon/gateways.h"
#include "daemon/lifecycle.h"
#include "daemon/outfit.h"
#include "daemon/sources.h"
#include "daemon/trust_files.h"
#include "daemon/worker.h"
#include "trust/roots.h"
#include "trust/variables.h"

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

static bool is_real(const char *value)
{
	return value && *value && !starts_with(value, PLACEHOLDER_PREFIX) &&
	       strcmp(value, AWS_PLACEHOLDER_ID) != 0;
}

/* The variables of an AWS key come from one environment, or a new key might get an old token. */
static void take_source(const Credential *credential, const struct strings *given,
			const struct strings *earlier, struct strings *kept)
{
	struct strings names = source_variables(credential);
	struct text first = text_of(credential->from_env);
	bool inherits = !is_real(variables_find(given->list, given->count, first)) &&
			variables_find(earlier->list, earlier->count, first);
	const struct strings *from = inherits ? earlier : given;

	for (size_t i = 0; i < names.count; i++) {
		const char *value = variables_find(from->list, from->count, text_of(names.list[i]));

		if (value || (inherits && i))
			variables_add(kept, text_of(names.list[i]), value ?: "");
	}
}

/* Only a command needs more than the sources. A source that the caller lacks keeps its value. */
static void take_environment(Vault *vault, const struct delivery *delivery)
{
	const Equipment *equipment = delivery->equipment;
	struct strings given = { equipment->environment, equipment->n_environment };
	struct strings earlier = { 0 }, kept = { 0 };
	bool has_command = false;
	size_t sources;

	if (!delivery->asker || delivery->asker == vault->supplier)
		earlier = (struct strings){ vault->environment, vault->n_environment };
	for (size_t i = 0; i < delivery->count; i++) {
		take_source(delivery->credentials[i], &given, &earlier, &kept);
		has_command |= credential_may_run(delivery->credentials[i]);
	}
	sources = kept.count;
	for (size_t i = 0; has_command && i < given.count; i++)
		if (!variables_find(kept.list, sources, variable_name(given.list[i])))
			strings_take(&kept, given.list[i]);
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
		return 0;
	take_environment(vault, delivery);
	return take_roots(vault, delivery->equipment);
}

/* Reads every source, and takes its value out of `inherited`. */
static int read_sources(struct reader *reader, struct strings *inherited)
{
	uint64_t start = clock_ns(CLOCK_BOOTTIME);
	const Credential *credential;

	for (size_t i = 0; (credential = credential_at(reader, i)); i++) {
		Reading reading;
		/* The trial of a reload has just run the commands. */
		int err = source_read(reader, credential,
				      credential_may_run(credential) ? 0 : start, &reading);

		if (err < 0)
			return err;
		for (size_t k = 0; k < inherited->count; k++)
			inherited->list[k] =
				outfit_disguise(inherited->list[k], credential, &reading);
	}
	return 0;
}

/* It comes after the sources, which tell a profile's settings. */
static int dress(struct reader *reader, const Equipment *equipment, Outfit **out)
{
	struct strings inherited = { 0 }, changed = { 0 };
	Vault *vault = NULL;
	int err;

	for (size_t i = 0; i < equipment->n_environment; i++)
		strings_take(&inherited, equipment->environment[i]);
	err = read_sources(reader, &inherited)
		      ?: vault_change(reader->run->info->id, trust_files_renew, reader->run,
				      &vault);
	if (err < 0)
		return err;
	for (size_t i = 0; i < inherited.count; i++)
		if (inherited.list[i] != equipment->environment[i])
			strings_take(&changed, inherited.list[i]);
	*out = outfit_make(reader->run, vault, &changed);
	return 0;
}

static int equip(struct delivery *delivery, Outfit **out)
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
	return dress(&reader, delivery->equipment, out);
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

	for (size_t i = 0; !err && i < equipment->n_trial; i++)
		err = credential_validate(equipment->trial[i], &(struct pattern_total){ 0 });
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

static int receive(const struct call *call, const struct run *run, Outfit **out)
{
	struct delivery delivery = { .run = run, .asker = call->peer.uid };
	Request *sent;

	if (message_read(call->fd, &reins__internal__request__descriptor, MAX_EQUIPMENT_SIZE,
			 &sent) < 0 ||
	    !sent->equipment)
		return fail(-EBADMSG, "the request's environment is malformed or too large");
	delivery.equipment = sent->equipment;
	return sent->equipment->n_trial ? try_sources(&delivery, call->fd) : equip(&delivery, out);
}

static void answer(const struct call *call, int err, const struct run *run, Outfit *outfit)
{
	if (err < 0)
		call->response->error = (char *)failure();
	else
		call->response->outfit = outfit ?: outfit_make(run, NULL, NULL);
	(void)message_write(call->fd, call->response);
}

static void take_equipment(void *data)
{
	const struct call *call = data;
	const struct run *run = run_find(call->request->id);
	Outfit *outfit = NULL;
	int err;

	vault_enter();
	err = receive(call, run, &outfit);
	answer(call, err, run, outfit);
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
	Vault *vault = NULL;
	int err;

	vault_enter();
	err = has_gateway ? vault_read(run->info->id, &vault) : 0;
	answer(call, err, run, err < 0 ? NULL : outfit_make(run, vault, NULL));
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
