/* The store under limits, damage, kills and company. These run from the top of the repository. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "support/store_kit.h"

#define TIMELINE_FILE "../store/00000001.timeline"

enum {
	NOISE_SIZE = 100000,
	WRITERS = 3,
};

static uint64_t usage(void)
{
	uint64_t bytes;

	assert_ok(shelf_usage(site.folder, &bytes));
	return bytes;
}

static bool is_at_least(void *first, uint32_t run)
{
	return run >= *(uint32_t *)first;
}

static int prune_before(uint32_t run)
{
	return store_prune(site.store, is_at_least, &run);
}

/* Or a negative errno. */
static int count_snapshots(uint32_t run)
{
	_cleanup_(message_freep) Timeline *timeline = NULL;
	int err = timeline_load(site.store, run, &timeline);

	return err < 0 ? err : (int)timeline->n_snapshots;
}

static void flip(const char *path, size_t offset)
{
	_cleanup_(closep) int fd = open(path, O_RDWR);
	char byte = 0;

	assert_int_equal(pread(fd, &byte, 1, (off_t)offset), 1);
	byte ^= 0x10;
	assert_int_equal(pwrite(fd, &byte, 1, (off_t)offset), 1);
}

/* The caller frees it. */
static char *largest_pack(void)
{
	assert_ok(store_find_packs(site.store));
	return xasprintf("../store/%s", site.store->packs[0].name);
}

static void other_versions_and_folders_are_left_untouched(void **state)
{
	struct store *store;

	(void)state;
	snap();
	shell("echo 'reins undo store 2' >../store/version && cp -a ../store ../copy");
	assert_fails(store_open(site.folder, 0, &store), -EPROTONOSUPPORT, "upgrade reins");
	shell("diff -r ../store ../copy && echo junk >../store/version");
	assert_fails(store_open(site.folder, 0, &store), -EBADMSG, "move its folder away");
	shell("rm ../store/version ../copy/version");
	assert_fails(store_open(site.folder, 0, &store), -EBADMSG, "move its folder away");
	shell("diff -r ../store ../copy");
	/* What a kill leaves of a store that was being made. */
	shell("rm ../store/* && : >../store/version");
	reopen_store(0);
}

static void equal_content_is_stored_once(void **state)
{
	(void)state;
	put_noise("a", NOISE_SIZE, 1);
	shell("cp a b");
	snap();
	shell("cp a c");
	snap();
	assert_in_range(usage(), NOISE_SIZE, NOISE_SIZE + 2000);
}

static void the_limit_is_reached_cleanly(void **state)
{
	uint64_t before;

	(void)state;
	reopen_store(3UL * PIECE_SIZE);
	put_noise("a", 2UL * PIECE_SIZE, 1);
	snap();
	before = usage();
	put_noise("b", 2UL * PIECE_SIZE, 2);
	assert_fails(try_snapshot(), -EDQUOT, "limit of 3.1 MB");
	assert_int_equal(usage(), before);
	assert_int_equal(count_snapshots(1), 1);
	shell("rm b && touch a");
	snap();
}

/* No file may grow beyond that size, as on a disk that is full. */
static int try_snapshot_within(off_t size)
{
	struct rlimit limit;
	int err;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ (rlim_t)size, limit.rlim_max });
	err = try_snapshot();
	setrlimit(RLIMIT_FSIZE, &limit);
	return err;
}

static void a_failed_write_loses_nothing(void **state)
{
	off_t size;

	(void)state;
	put_noise("a", NOISE_SIZE, 1);
	assert_fails(try_snapshot_within(NOISE_SIZE), -EFBIG, "cannot write to the undo store");
	assert_int_equal(count_files(""), 1);
	snap();
	size = status_of(TIMELINE_FILE).st_size;
	assert_int_equal(try_snapshot_within(size + 20), -EFBIG);
	assert_int_equal(status_of(TIMELINE_FILE).st_size, size);
	snap();
	assert_int_equal(count_snapshots(1), 2);
}

static void mount_small_store(void)
{
	_cleanup_(freep) char *user = xasprintf("0 %u 1", geteuid());
	_cleanup_(freep) char *group = xasprintf("0 %u 1", getegid());

	assert_int_equal(unshare(CLONE_NEWUSER | CLONE_NEWNS), 0);
	assert_ok(file_write("/proc/self/setgroups", "deny"));
	assert_ok(file_write("/proc/self/uid_map", user));
	assert_ok(file_write("/proc/self/gid_map", group));
	assert_int_equal(mount("store", "../store", "tmpfs", 0, "size=1m"), 0);
	site.folder = open("../store", O_RDONLY);
	reopen_store(0);
}

static void pruning_makes_room_on_a_full_disk(void **state)
{
	pid_t child = fork_child();

	(void)state;
	if (!child) {
		mount_small_store();
		put_noise("a", 6UL * NOISE_SIZE, 1);
		snap();
		start_run(2);
		put_noise("a", 5UL * NOISE_SIZE, 2);
		assert_fails(try_snapshot(), -ENOSPC, "No space left");
		assert_int_equal(count_files(PART_SUFFIX), 0);
		shell("! cat a a >../store/filler 2>/dev/null");
		assert_ok(prune_before(2));
		snap();
		_exit(0);
	}
	assert_int_equal(wait_for(child), 0);
}

static void an_append_may_be_cut_anywhere(void **state)
{
	BUFFER(whole);
	size_t first_size;

	(void)state;
	assert_int_equal(count_snapshots(1), -ENOENT);
	snap();
	first_size = (size_t)status_of(TIMELINE_FILE).st_size;
	snap();
	whole = content_of(TIMELINE_FILE);
	for (size_t size = whole.size; size--;) {
		assert_ok(truncate(TIMELINE_FILE, (off_t)size));
		assert_int_equal(count_snapshots(1), size < first_size ? -ENOENT : 1);
	}
	put_content(TIMELINE_FILE, (struct text){ whole.bytes, whole.size - 3 });
	snap();
	assert_int_equal(count_snapshots(1), 2);
	shell("truncate -s +200 " TIMELINE_FILE);
	snap();
	assert_int_equal(count_snapshots(1), 3);
	start_run(1);
	assert_fails(try_snapshot(), -EEXIST, "already has a run");
	assert_int_equal(count_snapshots(1), 3);
}

static void any_damage_to_a_timeline_is_reported(void **state)
{
	uint64_t before;

	(void)state;
	put_noise("a", NOISE_SIZE, 1);
	snap();
	snap();
	for (size_t i = (size_t)status_of(TIMELINE_FILE).st_size; i--;) {
		flip(TIMELINE_FILE, i);
		assert_fails(count_snapshots(1), -EBADMSG, "damaged");
		flip(TIMELINE_FILE, i);
	}
	flip(TIMELINE_FILE, 10);
	/* An append looks only at the end. */
	snap();
	before = usage();
	assert_fails(prune_before(1), -EBADMSG, "cannot tell what to keep");
	assert_int_equal(usage(), before);
	assert_ok(prune_before(2));
	assert_int_equal(usage(), 0);
}

static void damage_to_a_pack_never_passes_for_content(void **state)
{
	_cleanup_(closep) int fd = creat("../copy", 0600);
	_cleanup_(freep) char *pack = NULL;
	struct entry file;
	size_t refusals = 0;

	(void)state;
	put_content("a", TEXT("the only true content"));
	file = entry_at(snap(), "a");
	pack = largest_pack();
	for (size_t i = (size_t)status_of(pack).st_size; i--;) {
		BUFFER(content);
		int err;

		flip(pack, i);
		err = store_read(site.store, &file.content, &content);
		assert_true(text_equal(buffer_text(&content),
				       text_of(err < 0 ? "" : "the only true content")));
		if (err < 0) {
			assert_fails(store_copy(site.store, &file.content, fd), -EBADMSG,
				     "damaged");
			refusals++;
		}
		flip(pack, i);
	}
	assert_true(refusals > sizeof(struct pack_slot));
	assert_int_equal(status_of("../copy").st_size, 0);
}

static void a_file_that_is_read_again_mends_its_object(void **state)
{
	_cleanup_(freep) char *pack = NULL;
	struct entry file;

	(void)state;
	put_noise("a", NOISE_SIZE, 1);
	file = entry_at(snap(), "a");
	pack = largest_pack();
	flip(pack, NOISE_SIZE / 2);
	assert_fails(store_read(site.store, &file.content, &site.said), -EBADMSG, "checksum");
	shell("touch a");
	let_settle();
	snap();
	assert_ok(store_read(site.store, &file.content, &site.said));
	shell("truncate -s 100 ../store/*.pack");
	reopen_store(0);
	assert_fails(store_read(site.store, &file.content, &site.said), -EBADMSG, "is missing");
	snap();
	assert_ok(store_read(site.store, &file.content, &site.said));
}

static void pruning_frees_what_no_run_needs(void **state)
{
	struct entry root;

	(void)state;
	put_noise("old", NOISE_SIZE, 1);
	put_content("shared", TEXT("both"));
	let_settle();
	snap();
	shell("rm old && touch ../store/killed.part ../store/killed.pin");
	start_run(2);
	root = snap();
	assert_ok(prune_before(1));
	assert_true(usage() > NOISE_SIZE);
	assert_ok(prune_before(2));
	assert_true(usage() < 1000);
	assert_int_equal(count_snapshots(1), -ENOENT);
	assert_string_equal(text_at(root, "shared"), "both");
	assert_ok(prune_before(3));
	assert_int_equal(count_files(""), 1);
	start_run(3);
	assert_string_equal(text_at(snap(), "shared"), "both");
}

static void pruning_spares_a_snapshot_on_its_way(void **state)
{
	Snapshot *snapshot;

	(void)state;
	put_content("a", TEXT("kept"));
	assert_ok(snapshot_take(site.store, site.timeline, &site.options, &snapshot));
	assert_ok(prune_before(9));
	assert_ok(timeline_append(site.store, site.timeline, snapshot));
	assert_string_equal(text_at(root_at(site.timeline, 0), "a"), "kept");
}

static void pruning_is_not_fooled_by_a_file_like_a_folder(void **state)
{
	struct entry root;

	(void)state;
	shell("mkdir d && echo kept >d/x");
	text_at(snap(), "d");
	put_content("a", buffer_text(&site.said));
	start_run(2);
	root = snap();
	assert_memory_equal(entry_at(root, "a").content.bytes, entry_at(root, "d").content.bytes,
			    32);
	assert_ok(prune_before(2));
	assert_string_equal(text_at(root, "d/x"), "kept\n");
}

/* Each snapshot of such a run has a file that tells its number. */
static void add_numbered_snapshot(void)
{
	_cleanup_(freep) char *text =
		xasprintf("%u.%zu", site.timeline->run, site.timeline->n_snapshots);

	put_content("number", text_of(text));
	snap();
}

static size_t check_numbered_run(uint32_t run)
{
	_cleanup_(message_freep) Timeline *timeline = NULL;

	assert_ok(timeline_load(site.store, run, &timeline));
	for (size_t i = 0; i < timeline->n_snapshots; i++) {
		_cleanup_(freep) char *text = xasprintf("%u.%zu", run, i);

		assert_string_equal(text_at(root_at(timeline, i), "number"), text);
	}
	return timeline->n_snapshots;
}

static void many_checkpoints_make_few_packs(void **state)
{
	(void)state;
	for (int i = 0; i < 100; i++)
		add_numbered_snapshot();
	assert_in_range(count_files(PACK_SUFFIX), 1, 16);
	assert_int_equal(check_numbered_run(1), 100);
}

/* Writes a byte to `done` for each snapshot that it has been told is stored. */
static void write_until_killed(uint32_t run, int done)
{
	site.work = xasprintf("%s/work/%u", site.top, run);
	assert_true(!mkdir(site.work, 0700) && !chdir(site.work));
	reopen_store(0);
	start_run(run);
	for (;;) {
		add_numbered_snapshot();
		assert_ok(write_all(done, "", 1));
	}
}

/* Run 0 makes garbage, which shares its packs with the others' objects once they are joined. */
static void prune_until_killed(void)
{
	assert_true(!mkdir("0", 0700) || errno == EEXIST);
	site.work = xasprintf("%s/work/0", site.top);
	assert_ok(chdir(site.work));
	reopen_store(0);
	for (;;) {
		assert_ok(prune_before(1));
		start_run(0);
		add_numbered_snapshot();
	}
}

static void writers_and_a_pruner_may_be_killed_at_any_time(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (uint32_t first = 1; first < 4 * WRITERS; first += WRITERS) {
		pid_t children[WRITERS + 1];
		int done[WRITERS][2];
		char counts[4096];

		for (uint32_t i = 0; i < WRITERS; i++) {
			assert_ok(pipe(done[i]));
			children[i] = fork_child();
			if (!children[i])
				write_until_killed(first + i, done[i][1]);
			close(done[i][1]);
		}
		children[WRITERS] = fork_child();
		if (!children[WRITERS])
			prune_until_killed();
		for (uint32_t i = 0; i < WRITERS; i++) {
			assert_ok(read_all(done[i][0], counts, 5));
			check_numbered_run(first + i);
		}
		for (uint32_t i = 0; i <= WRITERS; i++) {
			usleep(draw(&seed) % 3000);
			kill(children[i], SIGKILL);
			assert_int_equal(wait_for(children[i]), SIGKILL);
		}
		for (uint32_t i = 0; i < WRITERS; i++) {
			ssize_t more = read(done[i][0], counts, sizeof(counts));

			assert_true(check_numbered_run(first + i) >= 5 + (size_t)more);
			close(done[i][0]);
		}
	}
	assert_ok(prune_before(1));
	for (uint32_t run = 1; run <= 4 * WRITERS; run++)
		check_numbered_run(run);
	assert_ok(prune_before(UINT32_MAX));
	assert_int_equal(count_files(""), 1);
}

/* Never make this fixture again: a new version of the format gets one of its own. */
static void version_1_opens_and_goes_on(void **state)
{
	_cleanup_(message_freep) Timeline *old = NULL;
	const Snapshot *second;
	struct entry before, after;

	(void)state;
	assert_ok(fchdir(site.origin));
	shell("cp tests/fixtures/undo-v1/* '%s/store'", site.top);
	reopen_store(0);
	snap();
	assert_ok(prune_before(2));
	assert_ok(timeline_load(site.store, 0xa1b2c3d4, &old));
	assert_int_equal(old->n_snapshots, 2);
	assert_int_equal(old->folders[0].len, strlen("/home/dev/project"));
	assert_memory_equal(old->folders[0].data, "/home/dev/project", old->folders[0].len);
	second = old->snapshots[1];
	assert_true(second->cause == CAUSE(END) && second->first_seq == 7 && second->next_seq == 9);
	assert_true(second->n_held == 1 && second->held_is_incomplete);
	before = root_at(old, 0);
	after = root_at(old, 1);
	assert_string_equal(differences((struct entry){ 0 }, before),
			    ":-d big:-? empty:-d link:-l pipe:-p src:-d src/main.c:-f ");
	assert_string_equal(differences(before, after), "link:l- src/main.c:ff ");
	assert_string_equal(text_at(before, "src/main.c"), "old\n");
	assert_string_equal(text_at(after, "src/main.c"), "new\n");
	assert_string_equal(text_at(before, "link"), "src/main.c");
	assert_int_equal(entry_at(before, "big").omission, OMITTED_TOO_LARGE);
	after = entry_at(after, "src/main.c");
	assert_true(after.mode == 0750 && after.uid == 1000 && after.gid == 100);
	assert_true(after.links == 1 && after.size == 4 && after.mtime == FIRST_TIME);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SITE_TEST(other_versions_and_folders_are_left_untouched),
		SITE_TEST(equal_content_is_stored_once),
		SITE_TEST(the_limit_is_reached_cleanly),
		SITE_TEST(a_failed_write_loses_nothing),
		SITE_TEST(pruning_makes_room_on_a_full_disk),
		SITE_TEST(an_append_may_be_cut_anywhere),
		SITE_TEST(any_damage_to_a_timeline_is_reported),
		SITE_TEST(damage_to_a_pack_never_passes_for_content),
		SITE_TEST(a_file_that_is_read_again_mends_its_object),
		SITE_TEST(pruning_frees_what_no_run_needs),
		SITE_TEST(pruning_spares_a_snapshot_on_its_way),
		SITE_TEST(pruning_is_not_fooled_by_a_file_like_a_folder),
		SITE_TEST(many_checkpoints_make_few_packs),
		SITE_TEST(writers_and_a_pruner_may_be_killed_at_any_time),
		SITE_TEST(version_1_opens_and_goes_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
