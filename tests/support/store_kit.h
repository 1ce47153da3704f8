/* A workspace and an undo store for each test. The workspace is the current folder. */
#pragma once

#include <sys/wait.h>

#include "base/message.h"
#include "support/journal_kit.h"
#include "undo/snapshot.h"
#include "undo/store_private.h"

#define SITE_TEST(test) cmocka_unit_test_setup_teardown(test, make_site, remove_site)
#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
#define assert_fails(result, error, part) \
	do { \
		assert_int_equal(result, error); \
		assert_contains(failure(), part); \
	} while (0)

static struct {
	char *top, *work;
	int origin, folder;
	struct store *store;
	Timeline *timeline;
	struct scan_options options;
	struct scan_progress progress;
	struct buffer left_out, said;
} site;

_printf_(1) static inline void shell(const char *format, ...)
{
	_cleanup_(freep) char *command = NULL;
	va_list arguments;

	va_start(arguments, format);
	assert_true(vasprintf(&command, format, arguments) > 0);
	va_end(arguments);
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

static inline void note_progress(void *data, const struct scan_progress *progress)
{
	(void)data;
	site.progress = *progress;
}

static inline void note_omission(void *data, const char *path, const struct entry *entry)
{
	static const char *const reasons[] = { "", "large", "unreadable", "special", "mount" };

	(void)data;
	buffer_printf(&site.left_out, "%s:%s ", path + strlen(site.work), reasons[entry->omission]);
}

static inline void reopen_store(uint64_t limit)
{
	store_close(take_ptr(&site.store));
	assert_ok(store_open(site.folder, limit, &site.store));
}

static inline void start_run(uint32_t run)
{
	message_free(take_ptr(&site.timeline));
	assert_ok(timeline_make(&(struct strings){ &site.work, 1 }, &site.timeline));
	site.timeline->run = run;
}

static inline int make_site(void **state)
{
	memset(&site, 0, sizeof(site));
	umask(022);
	assert_ok(make_state(state));
	site.top = xchecked(realpath(*state, NULL));
	site.work = xasprintf("%s/work", site.top);
	site.origin = open(".", O_PATH);
	assert_true(!chdir(site.top) && !mkdir("work", 0755) && !mkdir("store", 0700));
	site.folder = open("store", O_RDONLY);
	assert_ok(chdir("work"));
	site.options =
		(struct scan_options){ .progress = note_progress, .left_out = note_omission };
	reopen_store(0);
	start_run(1);
	return 0;
}

static inline int remove_site(void **state)
{
	assert_ok(fchdir(site.origin));
	shell("chmod -R u+rwx '%1$s' && rm -rf '%1$s'", site.top);
	store_close(site.store);
	message_free(site.timeline);
	close(site.folder);
	close(site.origin);
	buffer_free(&site.left_out);
	buffer_free(&site.said);
	free(site.work);
	free(site.top);
	free(*state);
	return 0;
}

static inline int try_snapshot(void)
{
	Snapshot *snapshot;
	int err;

	site.left_out.size = 0;
	buffer_add(&site.left_out, text_of(""));
	err = snapshot_take(site.store, site.timeline, &site.options, &snapshot);
	return err < 0 ? err : timeline_append(site.store, site.timeline, snapshot);
}

static inline struct entry root_at(const Timeline *timeline, size_t index)
{
	struct entry root = { 0 };

	assert_ok(snapshot_root(timeline->snapshots[index], 0, &root));
	return root;
}

/* Returns its root. */
static inline struct entry snap(void)
{
	assert_ok(try_snapshot());
	return root_at(site.timeline, site.timeline->n_snapshots - 1);
}

static inline struct entry entry_at(struct entry root, const char *path)
{
	struct entry entry = { 0 };

	assert_ok(tree_find(site.store, &root, path, &entry));
	return entry;
}

/* The result of this and the next lasts until the next call of either. */
static inline const char *text_at(struct entry root, const char *path)
{
	struct entry entry = entry_at(root, path);

	site.said.size = 0;
	assert_ok(store_read(site.store, &entry.content, &site.said));
	return site.said.size ? site.said.bytes : "";
}

static inline int note_difference(void *data, const char *path, const struct entry *before,
				  const struct entry *after)
{
	static const char kinds[] = "-fdlp?";

	buffer_printf(data, "%s:%c%c ", path, kinds[before->kind], kinds[after->kind]);
	return 0;
}

/* "a:-f b:dl " is a new file, and a folder that became a link. */
static inline const char *differences(struct entry before, struct entry after)
{
	site.said.size = 0;
	assert_ok(tree_compare(site.store, "", &before, &after, note_difference, &site.said));
	return site.said.size ? site.said.bytes : "";
}

/* Bytes that do not compress. */
static inline void put_noise(const char *path, size_t size, uint64_t seed)
{
	BUFFER(noise);

	while (noise.size < size)
		buffer_append(&noise, &(uint64_t){ draw(&seed) }, sizeof(uint64_t));
	put_content(path, (struct text){ noise.bytes, size });
}

/* Until the files' times are old enough to be trusted. */
static inline void let_settle(void)
{
	usleep(40000);
}

static inline size_t count_files(const char *suffix)
{
	_cleanup_(strings_free) struct strings names = { 0 };

	assert_ok(shelf_list(site.folder, suffix, &names));
	return names.count;
}

/* Returns 0 in the child, where a failed assertion ends the process. */
static inline pid_t fork_child(void)
{
	pid_t child = fork();

	assert_true(child >= 0);
	if (!child) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		signal(SIGSEGV, SIG_DFL);
		signal(SIGBUS, SIG_DFL);
		alarm(120);
	}
	return child;
}

static inline int wait_for(pid_t child)
{
	int status = -1;

	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}
