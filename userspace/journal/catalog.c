#include "journal/catalog.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/file.h"
#include "journal/folder.h"
#include "journal/standing.h"

enum {
	CATALOG_VERSION = 1,
	ID_DIGITS = 8,
	MARK_DIGITS = 16,
	MAX_FILE_SIZE = 1 << 20,
};

enum run_mode run_mode(const RunInfo *run)
{
	switch (run->mode) {
	case REINS__INTERNAL__RUN_INFO__MODE__UNRECORDED:
		return run->audit ? RUN_AUDITED : RUN_ENFORCED;
	case REINS__INTERNAL__RUN_INFO__MODE__ENFORCED:
		return RUN_ENFORCED;
	case REINS__INTERNAL__RUN_INFO__MODE__AUDITED:
		return RUN_AUDITED;
	default:
		return RUN_MIXED;
	}
}

const char *run_mode_name(enum run_mode mode)
{
	static const char *const names[] = {
		[RUN_ENFORCED] = "enforce",
		[RUN_AUDITED] = "audit",
		[RUN_MIXED] = "mixed",
	};

	return names[mode];
}

static char *catalog_folder(const char *state_dir)
{
	return xasprintf("%s/runs", state_dir);
}

static char *run_file(const char *state_dir, uint32_t id)
{
	return xasprintf("%s/runs/%08" PRIx32, state_dir, id);
}

int catalog_save(const char *state_dir, const RunInfo *run)
{
	_cleanup_(freep) char *folder = catalog_folder(state_dir);
	_cleanup_(freep) char *path = run_file(state_dir, run->id);
	_cleanup_(freep) char *bytes = NULL;
	int err = directory_ensure(folder, PRIVATE_FOLDER);
	RunInfo stored = *run;
	size_t size;

	if (err < 0)
		return err;
	stored.version = CATALOG_VERSION;
	bytes = xcalloc(reins__internal__run_info__get_packed_size(&stored), 1);
	size = reins__internal__run_info__pack(&stored, (uint8_t *)bytes);
	return file_replace(path, (struct text){ bytes, size }, PRIVATE_FILE);
}

bool catalog_has(const char *state_dir, uint32_t id)
{
	_cleanup_(freep) char *path = run_file(state_dir, id);

	return access(path, F_OK) == 0;
}

void run_info_free(RunInfo *run)
{
	reins__internal__run_info__free_unpacked(run, NULL);
}

int catalog_get(const char *state_dir, uint32_t id, RunInfo **out)
{
	_cleanup_(freep) char *path = run_file(state_dir, id);
	_cleanup_(buffer_free) struct buffer content = { 0 };
	_cleanup_(run_info_freep) RunInfo *run = NULL;
	int err = file_read(path, MAX_FILE_SIZE, &content);

	if (err == -ENOENT)
		return fail(err, "no run has the id %08" PRIx32 "; see `reins ps --all`", id);
	if (err < 0) {
		errno = -err;
		return fail_to_read(path);
	}
	run = reins__internal__run_info__unpack(NULL, content.size, (uint8_t *)content.bytes);
	if (run && run->version > CATALOG_VERSION)
		return fail(
			-EPROTONOSUPPORT,
			"%s has format version %u, and this reins reads up to %d; upgrade reins",
			path, run->version, CATALOG_VERSION);
	if (!run || !run->version || run->id != id)
		return fail(-EBADMSG, "%s is damaged; `reins log` still shows the run's events",
			    path);
	*out = take_ptr(&run);
	return 0;
}

static int compare_runs(const void *one, const void *other)
{
	const RunInfo *first = *(RunInfo *const *)one, *second = *(RunInfo *const *)other;

	/* By seq before time, which can be set back. */
	if (first->first_seq != second->first_seq)
		return first->first_seq < second->first_seq ? -1 : 1;
	return (first->started > second->started) - (first->started < second->started);
}

static int load_entry(const char *state_dir, const char *name, RunInfo **out)
{
	if (strspn(name, "0123456789abcdef") != ID_DIGITS || name[ID_DIGITS])
		return -ENOENT;
	return catalog_get(state_dir, (uint32_t)strtoul(name, NULL, 16), out);
}

int catalog_sift(const char *state_dir, catalog_sieve *keeps, void *data, struct catalog *out)
{
	_cleanup_(freep) char *folder = catalog_folder(state_dir);
	_cleanup_(closedirp) DIR *dir = opendir(folder);
	struct catalog catalog = { 0 };
	const struct dirent *entry;

	if (!dir && errno != ENOENT)
		return fail_to_read(folder);
	while (dir && (entry = readdir(dir))) {
		_cleanup_(run_info_freep) RunInfo *run = NULL;
		int err = load_entry(state_dir, entry->d_name, &run);

		if (!err && keeps(run, data))
			array_push(catalog.runs, catalog.count, take_ptr(&run));
		/* One bad file must not hide the other runs, and retention may remove one
		 * meanwhile. */
		catalog.damaged += err == -EBADMSG;
		if (err < 0 && err != -EBADMSG && err != -ENOENT) {
			catalog_free(&catalog);
			return err;
		}
	}
	if (catalog.count)
		qsort((void *)catalog.runs, catalog.count, sizeof(*catalog.runs), compare_runs);
	*out = catalog;
	return 0;
}

static bool keeps_all(const RunInfo *run, void *data)
{
	(void)run, (void)data;
	return true;
}

int catalog_load(const char *state_dir, struct catalog *out)
{
	return catalog_sift(state_dir, keeps_all, NULL, out);
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++)
		run_info_free(catalog->runs[i]);
	free((void *)catalog->runs);
	*catalog = (struct catalog){ 0 };
}

static bool id_starts_with(const RunInfo *run, const char *prefix)
{
	char id[ID_DIGITS + 1];

	(void)snprintf(id, sizeof(id), "%08" PRIx32, run->id);
	return *prefix && starts_with(id, prefix);
}

static int fail_to_find(const struct catalog *catalog, const char *reference)
{
	if (catalog->damaged)
		return fail(
			-ENOENT,
			"no run has the id or name '%s', unless it is one of %zu whose files are damaged; `reins log` shows all events",
			reference, catalog->damaged);
	return fail(-ENOENT, "no run has the id or name '%s'; see `reins ps --all`", reference);
}

/* A whole id wins over a name, and a name, such as "cc", over the start of an id. */
int catalog_find(const struct catalog *catalog, const char *reference, const RunInfo **out)
{
	const RunInfo *named = NULL, *prefixed = NULL;
	size_t prefixes = 0;

	for (size_t i = 0; i < catalog->count; i++) {
		const RunInfo *run = catalog->runs[i];

		if (strcmp(run->agent, reference) == 0)
			named = run;
		if (id_starts_with(run, reference)) {
			prefixed = run;
			prefixes++;
		}
	}
	if (!named && !prefixed)
		return fail_to_find(catalog, reference);
	if (!named && prefixes > 1)
		return fail(-ENOTUNIQ, "the ids of %zu runs start with '%s'; give more digits",
			    prefixes, reference);
	*out = named && !(prefixed && strlen(reference) == ID_DIGITS) ? named : prefixed;
	return 0;
}

struct pruning {
	const char *state_dir;
	uint64_t seq;
	int err;
};

static bool prune(const RunInfo *run, void *data)
{
	struct pruning *pruning = data;
	_cleanup_(freep) char *path = run_file(pruning->state_dir, run->id);

	if (run->ended && run->last_seq < pruning->seq && unlink(path) < 0)
		pruning->err = fail_errno("cannot remove %s", path);
	return false;
}

int catalog_prune(const char *state_dir, uint64_t seq)
{
	struct pruning pruning = { state_dir, seq, 0 };
	struct catalog none;

	return catalog_sift(state_dir, prune, &pruning, &none) ?: pruning.err;
}

uint64_t policy_mark(struct text digest)
{
	char digits[MARK_DIGITS + 1] = { 0 };

	if (digest.size >= MARK_DIGITS)
		memcpy(digits, digest.bytes + digest.size - MARK_DIGITS, MARK_DIGITS);
	return strtoull(digits, NULL, 16);
}

void run_info_count(RunInfo *run, const struct event *event)
{
	run->events++;
	run->denials += event_is_denial(event);
	run->lost += event->lost;
	if (event->lost && text_equal(event->what, text_of(GATEWAY_LOSS)))
		run->lost_requests += event->lost;
	if (event->op == REINS__V1__OP__OP_END)
		run->ended = event->time;
	if (event->op == REINS__V1__OP__OP_POLICY)
		run->policy_mark = policy_mark(event->digest);
	/* This spares nearly every action the call. */
	if (event->op >= REINS__V1__OP__OP_END || event_is_held(event))
		standing_take(run, event);
}
