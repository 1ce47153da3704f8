/* What a snapshot makes of a folder. */
#include <limits.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "support/store_kit.h"

enum {
	NOBODY = 65534,
	DEPTH = 2100, /* its path is longer than PATH_MAX */
};

static const struct entry nothing;

static void everything_is_kept(void **state)
{
	char longest[NAME_MAX + 1] = { 0 };
	struct entry root;

	(void)state;
	shell("mkdir -p .git/refs && echo '*' >.gitignore && echo text >a && chmod 4751 a && "
	      "ln a hard && : >empty && ln -s /no/where link && mkfifo pipe");
	put_content("\xff\n -\x01", TEXT("odd"));
	root = snap();
	assert_string_equal(differences(nothing, root),
			    ":-d .git:-d .git/refs:-d .gitignore:-f a:-f empty:-f hard:-f link:-l "
			    "pipe:-p \xff\n -\x01:-f ");
	assert_string_equal(text_at(root, "a"), "text\n");
	assert_string_equal(text_at(root, "empty"), "");
	assert_string_equal(text_at(root, "link"), "/no/where");
	assert_string_equal(text_at(root, "\xff\n -\x01"), "odd");
	assert_int_equal(entry_at(root, "a").mode, 04751);
	assert_int_equal(entry_at(root, "a").links, 2);
	assert_int_equal(entry_at(root, "hard").inode, status_of("a").st_ino);
	assert_int_equal(entry_at(root, "a/b").kind, ENTRY_ABSENT);
	assert_int_equal(entry_at(root, "..").kind, ENTRY_ABSENT);
	assert_ok(mkdir(memset(longest, 'x', NAME_MAX), 0700));
	assert_int_equal(entry_at(snap(), longest).kind, ENTRY_FOLDER);
}

static void differences_are_those_of_kind_mode_and_content(void **state)
{
	struct entry before;

	(void)state;
	shell("mkdir d gone same && for f in a b c touched d/x gone/y same/z; do echo 1 >$f; done");
	before = snap();
	shell("echo 2 >a; chmod +x b; rm -r c d gone; mkdir c; : >c/n; ln -s same d; touch touched");
	assert_string_equal(differences(before, snap()),
			    "a:ff b:ff c:fd c/n:-f d:dl d/x:f- gone:d- gone/y:f- ");
}

static void only_what_changed_is_read(void **state)
{
	(void)state;
	shell("mkdir d && echo 1 >d/a && echo 2 >b");
	let_settle();
	snap();
	assert_int_equal(site.progress.files, 2);
	reopen_store(0);
	start_run(2);
	snap();
	assert_int_equal(site.progress.files, 0);
	shell("cp -p d/a ../old && echo 3 >d/a && touch -r ../old d/a");
	assert_string_equal(text_at(snap(), "d/a"), "3\n");
	assert_int_equal(site.progress.files, 1);
}

static void no_change_hides_among_untouched_folders(void **state)
{
	struct entry before;

	(void)state;
	shell("for i in $(seq 10 49); do mkdir -p $i/a/b && echo 1 >$i/a/b/f; done; "
	      "mkfifo 15/a/b/p; echo too large >49/a/b/f");
	site.options.largest_file = 5;
	let_settle();
	before = snap();
	assert_memory_equal(snap().content.bytes, before.content.bytes, sizeof(before.content));
	assert_string_equal(site.left_out.bytes, "/49/a/b/f:large ");
	shell("echo 2 >10/a/b/f; rm 11/a/b/f; : >12/a/b/g; chmod 700 13/a/b; mv 14/a/b/f 14/a/b/e; "
	      "chmod 600 15/a/b/p");
	assert_string_equal(differences(before, snap()),
			    "10/a/b/f:ff 11/a/b/f:f- 12/a/b/g:-f 13/a/b:dd 14/a/b/e:-f 14/a/b/f:f- "
			    "15/a/b/p:pp ");
	assert_int_equal(site.progress.files, 3);
}

/* The first report comes when the first file has been read. */
static void run_once(void *command, const struct scan_progress *progress)
{
	(void)progress;
	if (*(char **)command)
		shell("%s", take_ptr((char **)command));
}

static struct entry snap_during(const char *command)
{
	struct entry root;

	site.options.progress = run_once;
	site.options.data = (void *)&command;
	root = snap();
	site.options.progress = note_progress;
	site.options.data = NULL;
	return root;
}

static void a_file_as_new_as_its_scan_is_read_again(void **state)
{
	(void)state;
	shell("echo 1 >a && echo 1 >b");
	let_settle();
	assert_string_equal(text_at(snap_during("echo 2 >b"), "b"), "2\n");
	let_settle();
	snap();
	assert_int_equal(site.progress.files, 1);
	snap();
	assert_int_equal(site.progress.files, 0);
}

static void a_file_that_was_held_open_is_read_again(void **state)
{
	_cleanup_(closep) int fd = open("mapped", O_RDWR | O_CREAT, 0600);
	char *bytes = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0);
	char *path = xasprintf("%s/mapped", site.work);
	Snapshot *first;

	(void)state;
	assert_ok(ftruncate(fd, 1));
	*bytes = '1';
	let_settle();
	snap();
	first = site.timeline->snapshots[0];
	array_push(first->held, first->n_held, (ProtobufCBinaryData){ strlen(path), (void *)path });
	*bytes = '2';
	assert_string_equal(text_at(snap(), "mapped"), "2");
	munmap(bytes, 1);
}

static void names_may_change_during_the_scan(void **state)
{
	(void)state;
	shell("mkdir d e && touch a b c d/x e/y && echo secret >../outside");
	assert_string_equal(
		differences(nothing, snap_during("rm -r b c d e; mkfifo c; ln -s .. d")),
		":-d a:-f c:-p d:-l ");
}

static void swap_until_killed(void)
{
	for (;;) {
		renameat2(AT_FDCWD, "d", AT_FDCWD, "d-link", RENAME_EXCHANGE);
		renameat2(AT_FDCWD, "f", AT_FDCWD, "f-link", RENAME_EXCHANGE);
		renameat2(AT_FDCWD, "f", AT_FDCWD, "pipe", RENAME_EXCHANGE);
	}
}

static void swapped_links_are_never_followed(void **state)
{
	struct object_id secret = object_id_of(&site.store->codec, TEXT("secret\n"));
	pid_t swapper;

	(void)state;
	shell("mkdir ../out d && echo secret >../out/x && echo plain >d/x && echo plain >f && "
	      "ln -s ../out d-link && ln -s ../out/x f-link && mkfifo pipe");
	swapper = fork_child();
	if (!swapper)
		swap_until_killed();
	for (int i = 0; i < 60; i++)
		snap();
	kill(swapper, SIGKILL);
	assert_int_equal(wait_for(swapper), SIGKILL);
	assert_ok(store_find_packs(site.store));
	assert_false(store_has(site.store, &secret));
}

static void large_files_are_streamed_or_left_out(void **state)
{
	const size_t sizes[] = { PIECE_SIZE, PIECE_SIZE + 1, 2UL * PIECE_SIZE };
	struct entry before;

	(void)state;
	site.options.largest_file = 2UL * PIECE_SIZE;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		_cleanup_(closep) int fd = creat("../copy", 0600);
		struct entry entry;

		put_noise("big", sizes[i], i);
		before = snap();
		entry = entry_at(before, "big");
		assert_int_equal(entry.size, sizes[i]);
		assert_ok(store_copy(site.store, &entry.content, fd));
		shell("cmp big ../copy");
		assert_string_equal(site.left_out.bytes, "");
	}
	shell("echo >>big");
	assert_string_equal(differences(before, snap()), "big:f? ");
	assert_string_equal(site.left_out.bytes, "/big:large ");
	before = snap();
	assert_string_equal(differences(before, snap()), "");
	shell("echo >>big");
	assert_string_equal(differences(before, snap()), "big:?? ");
}

static void a_file_that_shrinks_is_kept_as_it_was_read(void **state)
{
	struct entry root;

	(void)state;
	put_noise("big", 3UL * PIECE_SIZE, 1);
	root = snap_during("echo small >big");
	text_at(root, "big");
	assert_int_equal(site.said.size, entry_at(root, "big").size);
	assert_string_equal(text_at(snap(), "big"), "small\n");
}

static void note_early_total(void *total, const struct scan_progress *progress)
{
	if (progress->bytes < progress->total_bytes)
		*(uint64_t *)total = progress->total_bytes;
}

static void a_long_scan_tells_its_total_early(void **state)
{
	uint64_t total = 0;
	struct entry big;

	(void)state;
	snap();
	shell("truncate -s 40M big && echo 1 >small");
	site.options = (struct scan_options){ .progress = note_early_total, .data = &total };
	big = entry_at(snap(), "big");
	assert_int_equal(total, (40 << 20) + 2);
	assert_true(store_has_sound(site.store, &big.content));
}

static void the_unreadable_does_not_pass_for_deleted(void **state)
{
	struct entry before, after;

	(void)state;
	shell("mkdir shut listed && touch file shut/x listed/y");
	before = snap();
	shell("chmod 0 file shut && chmod 400 listed");
	if (!geteuid())
		shell("chown -R %d ..", NOBODY);
	setfsuid(NOBODY);
	try_snapshot();
	setfsuid(geteuid());
	assert_string_equal(site.left_out.bytes,
			    "/file:unreadable /listed:unreadable /shut:unreadable ");
	assert_int_equal(site.timeline->n_snapshots, 2);
	after = root_at(site.timeline, 1);
	assert_string_equal(differences(before, after), "file:f? listed:d? shut:d? ");
	assert_string_equal(differences(after, before), "file:?f listed:?d shut:?d ");
	assert_int_equal(entry_at(after, "shut/x").kind, ENTRY_LEFT_OUT);
	assert_int_equal(entry_at(after, "listed").mode, 0400);
}

static void mounts_and_sockets_are_left_out(void **state)
{
	pid_t child;

	(void)state;
	shell("mkdir bound ../out && touch file ../out/x");
	assert_ok(mknod("socket", S_IFSOCK | 0600, 0));
	child = fork_child();
	if (!child) {
		assert_int_equal(unshare(CLONE_NEWUSER | CLONE_NEWNS), 0);
		assert_int_equal(mount("../out", "bound", NULL, MS_BIND, NULL), 0);
		assert_int_equal(mount("../out/x", "file", NULL, MS_BIND, NULL), 0);
		assert_string_equal(differences(nothing, snap()),
				    ":-d bound:-? file:-? socket:-? ");
		assert_string_equal(site.left_out.bytes,
				    "/bound:mount /file:mount /socket:special ");
		/* The root itself may be a mount. */
		assert_int_equal(mount("../out", site.work, NULL, MS_BIND, NULL), 0);
		assert_string_equal(differences(nothing, snap()), ":-d x:-f ");
		_exit(0);
	}
	assert_int_equal(wait_for(child), 0);
}

static int count_path(void *count, const char *path, const struct entry *before,
		      const struct entry *after)
{
	(void)path, (void)before;
	*(size_t *)count += after->kind == ENTRY_FILE;
	return 0;
}

static size_t count_files_in(struct entry root)
{
	size_t count = 0;

	assert_ok(tree_compare(site.store, "", &nothing, &root, count_path, &count));
	return count;
}

/* Each level has a folder "d", and a file "z" that is read after it. */
static void nest(int depth)
{
	for (int i = 0; i < depth; i++)
		assert_true(!mknod("z", 0600, 0) && !mkdir("d", 0700) && !chdir("d"));
	assert_true(!mknod("z", 0600, 0) && !chdir(site.work));
}

static void any_depth_needs_few_descriptors(void **state)
{
	struct rlimit limit;
	int err;

	(void)state;
	nest(DEPTH);
	snap();
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100, limit.rlim_max });
	err = try_snapshot();
	setrlimit(RLIMIT_NOFILE, &limit);
	assert_ok(err);
	assert_int_equal(count_files_in(root_at(site.timeline, 1)), DEPTH + 1);
}

static void a_deep_folder_that_moves_does_not_lead_outside(void **state)
{
	BUFFER(command);
	struct object_id secret = object_id_of(&site.store->codec, TEXT("secret\n"));

	(void)state;
	nest(100);
	buffer_printf(&command, "echo secret >../z && mv ");
	for (int i = 0; i < 90; i++)
		buffer_printf(&command, "d/");
	buffer_printf(&command, " ..");
	assert_int_equal(count_files_in(snap_during(command.bytes)), 101);
	assert_false(store_has(site.store, &secret));
}

static void a_root_may_go_or_become_a_link(void **state)
{
	struct entry before;

	(void)state;
	shell("mkdir -p a/root && touch a/root/x");
	free(site.work);
	site.work = xasprintf("%s/work/a/root", site.top);
	start_run(2);
	before = snap();
	shell("mv a/root a/moved");
	assert_string_equal(differences(before, snap()), ":d- x:f- ");
	shell("ln -s moved a/root");
	assert_string_equal(differences(before, snap()), ":dl x:f- ");
	shell("rm a/root && mv a/moved a/root && mv a b && ln -s b a");
	assert_string_equal(differences(before, snap()), ":d- x:f- ");
}

static void the_store_does_not_swallow_itself(void **state)
{
	(void)state;
	free(site.work);
	site.work = xstrdup(site.top);
	start_run(2);
	assert_string_equal(differences(nothing, snap()), ":-d store:-? work:-d ");
}

static void folders_are_resolved_and_nested_ones_dropped(void **state)
{
	char *folders[] = { "a/b", "link", "ab", "./a/", "file", "missing" };
	_cleanup_(message_freep) Timeline *timeline = NULL;

	(void)state;
	shell("mkdir -p a/b ab && ln -s a link && touch file");
	assert_fails(timeline_make(&(struct strings){ folders, 5 }, &timeline), -ENOTDIR, "file");
	assert_fails(timeline_make(&(struct strings){ folders + 5, 1 }, &timeline), -ENOENT,
		     "missing");
	assert_ok(timeline_make(&(struct strings){ folders, 4 }, &timeline));
	assert_int_equal(timeline->n_folders, 2);
	assert_string_equal((char *)timeline->folders[0].data + strlen(site.work), "/a");
	assert_string_equal((char *)timeline->folders[1].data + strlen(site.work), "/ab");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SITE_TEST(everything_is_kept),
		SITE_TEST(differences_are_those_of_kind_mode_and_content),
		SITE_TEST(only_what_changed_is_read),
		SITE_TEST(no_change_hides_among_untouched_folders),
		SITE_TEST(a_file_as_new_as_its_scan_is_read_again),
		SITE_TEST(a_file_that_was_held_open_is_read_again),
		SITE_TEST(names_may_change_during_the_scan),
		SITE_TEST(swapped_links_are_never_followed),
		SITE_TEST(large_files_are_streamed_or_left_out),
		SITE_TEST(a_file_that_shrinks_is_kept_as_it_was_read),
		SITE_TEST(a_long_scan_tells_its_total_early),
		SITE_TEST(the_unreadable_does_not_pass_for_deleted),
		SITE_TEST(mounts_and_sockets_are_left_out),
		SITE_TEST(any_depth_needs_few_descriptors),
		SITE_TEST(a_deep_folder_that_moves_does_not_lead_outside),
		SITE_TEST(a_root_may_go_or_become_a_link),
		SITE_TEST(the_store_does_not_swallow_itself),
		SITE_TEST(folders_are_resolved_and_nested_ones_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
