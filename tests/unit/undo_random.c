/* The undo as a whole, on real files and as an ordinary user, with events that are made up. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/message.h"
#include "support/churn.h"
#include "support/journal_kit.h"
#include "undo/history.h"
#include "undo/undo.h"

enum {
	RUN = 0xa1,
	NOBODY = 65534,
	SEEDS = 50,
};

struct world {
	char *base, *root, *twin;
	int folder;
	struct store *store;
	Timeline *timeline;
	struct footprint *footprint;
	uint64_t next_seq;
	struct churn agent;
	char *expected, *final; /* the trees after an undo, and after a redo */
};

static void note_event(void *data, Op op, const char *path, const char *to)
{
	struct world *world = data;

	footprint_add(world->footprint, &(struct event){ .seq = world->next_seq++,
							 .time = clock_ns(CLOCK_REALTIME),
							 .op = op,
							 .verdict = VERDICT(ALLOW),
							 .path = text_of(path),
							 .to = text_of(to) });
}

static void checkpoint(struct world *world, Reins__Internal__Snapshot__Cause cause)
{
	Snapshot *snapshot;

	assert_ok(snapshot_take(world->store, world->timeline, &(struct scan_options){ 0 },
				&snapshot));
	snapshot->cause = cause;
	snapshot->first_seq = snapshot->next_seq = world->next_seq;
	assert_ok(timeline_append(world->store, world->timeline, snapshot));
}

/* In memory if it can be, since the store syncs at each snapshot. */
static void world_make(struct world *world)
{
	_cleanup_(freep) char *store = NULL;

	*world = (struct world){ .next_seq = 1, .footprint = footprint_new() };
	world->base = xasprintf("%s/undo.XXXXXX", access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
	assert_non_null(mkdtemp(world->base));
	world->root = xasprintf("%s/root", world->base);
	world->twin = xasprintf("%s/twin", world->base);
	world->agent = (struct churn){ .root = world->root, .report = note_event, .data = world };
	store = xasprintf("%s/store", world->base);
	assert_int_equal(mkdir(store, 0700), 0);
	world->folder = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	assert_ok(store_open(world->folder, 0, &world->store));
}

static void world_start(struct world *world)
{
	assert_ok(timeline_make(&(struct strings){ &world->root, 1 }, &world->timeline));
	world->timeline->run = RUN;
	checkpoint(world, CAUSE(START));
}

static void world_free(struct world *world)
{
	store_close(world->store);
	close(world->folder);
	message_free(world->timeline);
	footprint_free(world->footprint);
	churn_remove(&(struct churn){ 0 }, world->base);
	free(world->base);
	free(world->root);
	free(world->twin);
	free(world->expected);
	free(world->final);
}

static void play_seed(struct world *world, uint64_t seed)
{
	struct churn person;

	world_make(world);
	churn_populate(&(struct churn){ .root = world->root, .seed = seed });
	churn_populate(&(struct churn){ .root = world->twin, .seed = seed });
	world_start(world);
	world->agent.seed = ~seed;
	person = (struct churn){ .root = world->root, .seed = seed << 32 };
	for (int round = 0; round < 4; round++) {
		churn_raid(&world->agent);
		for (int i = 0; i < 15; i++) {
			churn_as_agent(&world->agent);
			churn_as_person(&person, world->twin);
		}
		checkpoint(world, round < 3 ? CAUSE(SETTLED) : CAUSE(END));
	}
	for (int i = 0; i < 5; i++)
		churn_as_person(&person, world->twin);
	world->expected = describe_tree(world->twin);
	world->final = describe_tree(world->root);
}

static void prepare(const struct world *world, bool is_redo, struct undo *undo)
{
	*undo = (struct undo){ .store = world->store,
			       .folder = world->folder,
			       .run = RUN,
			       .footprint = world->footprint,
			       .next_seq = world->next_seq,
			       .is_redo = is_redo };
	assert_ok(undo_lock(undo, true));
	assert_ok(undo_prepare(undo));
}

static bool count_down(void *data)
{
	size_t *steps = data;

	return (*steps)-- == 0;
}

/* Returns how many paths it changed. It must meet no conflict. */
static size_t undo_some(const struct world *world, bool is_redo, size_t steps)
{
	_cleanup_(undo_free) struct undo undo;
	size_t changed = 0;

	prepare(world, is_redo, &undo);
	assert_ok(undo_perform(&undo, count_down, &steps));
	for (size_t i = 0; i < undo.plan.count; i++) {
		const struct plan_item *item = undo.plan.items[i];

		if (item->conflict)
			print_error("at %s: %s\n", item->path, item->detail ? item->detail : "");
		assert_int_equal(item->conflict, CONFLICT_NONE);
		changed += item_acts(item);
	}
	return changed;
}

static void assert_tree(const struct world *world, const char *expected)
{
	_cleanup_(freep) char *actual = describe_tree(world->root);
	size_t line = 0;

	for (size_t i = 0; actual[i] && actual[i] == expected[i]; i++)
		line = actual[i] == '\n' ? i + 1 : line;
	if (strcmp(actual, expected) != 0)
		print_error("expected\n%.120s\nand found\n%.120s\n", expected + line,
			    actual + line);
	assert_true(strcmp(actual, expected) == 0);
}

/* The second time, there is nothing left to do. */
static size_t assert_undoes(const struct world *world, bool is_redo)
{
	size_t changed = undo_some(world, is_redo, SIZE_MAX);

	assert_tree(world, is_redo ? world->final : world->expected);
	assert_int_equal(undo_some(world, is_redo, SIZE_MAX), 0);
	return changed;
}

static uint64_t current_seed;

static int tell_seed(void **state)
{
	(void)state;
	if (current_seed)
		print_error("at seed %llu\n", (unsigned long long)current_seed);
	current_seed = 0;
	return 0;
}

/* Returns how many paths the first undo changed. */
static size_t try_seed(uint64_t seed, bool *deletes_root)
{
	_cleanup_(world_free) struct world world;
	size_t changed;

	current_seed = seed;
	play_seed(&world, seed);
	*deletes_root |= !*world.final;
	changed = assert_undoes(&world, false);
	assert_undoes(&world, true);
	undo_some(&world, false, seed % 20);
	if (seed % 2)
		assert_undoes(&world, false);
	undo_some(&world, true, seed % 7);
	assert_undoes(&world, seed % 3);
	current_seed = 0;
	return changed;
}

static void only_the_persons_changes_remain(void **state)
{
	/* A link to a file that is replaced, and a write through a link that is then deleted. */
	static const uint64_t rare[] = { 299, 1124 };
	bool deletes_root = false;
	size_t changed = 0;

	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++)
		changed += try_seed(seed, &deletes_root);
	for (size_t i = 0; i < ARRAY_SIZE(rare); i++)
		try_seed(rare[i], &deletes_root);
	assert_true(changed > (size_t)SEEDS * 10);
	assert_true(deletes_root);
}

static const char *in(const struct world *world, const char *name)
{
	static char paths[2][128];
	static int turn;

	turn = !turn;
	(void)snprintf(paths[turn], sizeof(paths[turn]), "%s/%s", world->root, name);
	return paths[turn];
}

static void put(const struct world *world, const char *name, const char *content)
{
	put_content(in(world, name), text_of(content));
}

static void put_as_agent(struct world *world, const char *name, const char *content)
{
	note_event(world, access(in(world, name), F_OK) ? OP(CREATE) : OP(WRITE), in(world, name),
		   NULL);
	put(world, name, content);
}

static void make_files(const struct world *world, const char *merged)
{
	assert_int_equal(mkdir(world->root, 0755), 0);
	assert_int_equal(mkdir(in(world, "folder"), 0755), 0);
	assert_int_equal(mkdir(in(world, "locked"), 0755), 0);
	put(world, "folder/file", "in a folder\n");
	put(world, "locked/file", "locked\n");
	put(world, "file", "plain\n");
	put(world, "old", merged);
	assert_int_equal(symlink("file", in(world, "link")), 0);
	assert_int_equal(chmod(in(world, "folder"), 0555), 0);
	assert_int_equal(chmod(in(world, "locked"), 0555), 0);
}

/* One change of each kind, and a person's edit to a file that the run edited and renamed. */
static void play_each_kind(struct world *world)
{
	world_make(world);
	make_files(world, "1\n2\n3\nperson\n");
	world->expected = describe_tree(world->root);
	put(world, "old", "1\n2\n3\n4\n");
	world_start(world);
	churn_remove(&world->agent, in(world, "folder"));
	put_as_agent(world, "folder", "a file now\n");
	churn_remove(&world->agent, in(world, "file"));
	note_event(world, OP(CREATE), in(world, "file"), NULL);
	assert_int_equal(mkdir(in(world, "file"), 0755), 0);
	put_as_agent(world, "file/new", "new\n");
	churn_remove(&world->agent, in(world, "link"));
	put_as_agent(world, "locked/file", "changed\n");
	put_as_agent(world, "old", "agent\n2\n3\n4\n");
	note_event(world, OP(RENAME), in(world, "old"), in(world, "new"));
	assert_int_equal(rename(in(world, "old"), in(world, "new")), 0);
	checkpoint(world, CAUSE(END));
	put(world, "new", "agent\n2\n3\nperson\n");
	world->final = describe_tree(world->root);
}

static bool changes_nothing(const struct __ptrace_syscall_info *call)
{
	static const uint64_t harmless[] = {
		SYS_read,	SYS_pread64, SYS_close,	  SYS_fstat,	 SYS_newfstatat,
		SYS_statx,	SYS_mmap,    SYS_munmap,  SYS_mprotect,	 SYS_getdents64,
		SYS_flock,	SYS_fcntl,   SYS_lseek,	  SYS_brk,	 SYS_futex,
		SYS_readlinkat, SYS_fsync,   SYS_madvise, SYS_getrandom, SYS_rt_sigprocmask,
	};

	if (call->op != PTRACE_SYSCALL_INFO_ENTRY)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		if (call->entry.nr == harmless[i])
			return true;
	return call->entry.nr == SYS_openat && !(call->entry.args[2] & O_CREAT);
}

/* Kills an undo as it is about to make system call number `steps`. False if it ends before that. */
static bool undo_and_die(const struct world *world, bool is_redo, size_t steps)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		_cleanup_(undo_free) struct undo undo;

		prepare(world, is_redo, &undo);
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0 || raise(SIGSTOP) != 0)
			_exit(1);
		_exit(undo_perform(&undo, NULL, NULL) < 0);
	}
	assert_true(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
	assert_int_equal(ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACESYSGOOD), 0);
	for (;;) {
		struct __ptrace_syscall_info call;

		assert_int_equal(ptrace(PTRACE_SYSCALL, child, NULL, NULL), 0);
		assert_int_equal(waitpid(child, &status, 0), child);
		if (!WIFSTOPPED(status)) {
			assert_int_equal(status, 0);
			return false;
		}
		assert_true(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call) > 0);
		if (!changes_nothing(&call) && count_down(&steps))
			break;
	}
	assert_int_equal(kill(child, SIGKILL), 0);
	return waitpid(child, &status, 0) == child;
}

/* An undo, and then a redo. Either of the two may come next. */
static void it_may_be_killed_at_any_step(void **state)
{
	(void)state;
	for (int variant = 0; variant < 2; variant++) {
		bool kills_redo = variant, was_killed = true;

		for (current_seed = 1; was_killed; current_seed++) {
			_cleanup_(world_free) struct world world;

			play_each_kind(&world);
			if (kills_redo)
				undo_some(&world, false, SIZE_MAX);
			was_killed = undo_and_die(&world, kills_redo, current_seed - 1);
			assert_undoes(&world, current_seed % 2);
			assert_undoes(&world, !(current_seed % 2));
		}
		assert_true(current_seed > 30);
	}
	current_seed = 0;
}

static enum conflict conflict_at(const struct undo *undo, const char *path)
{
	return plan_find(&undo->plan, text_of(path))->conflict;
}

static void assert_content(const char *path, const char *expected)
{
	_cleanup_(buffer_free) struct buffer content = content_of(path);

	assert_string_equal(content.bytes, expected);
}

static void what_changes_after_the_plan_is_left_alone(void **state)
{
	_cleanup_(world_free) struct world world;
	_cleanup_(undo_free) struct undo undo;
	struct stat old;

	(void)state;
	play_each_kind(&world);
	prepare(&world, false, &undo);
	old = status_of(in(&world, "locked/file"));
	put(&world, "locked/file", "CHANGED\n");
	assert_int_equal(utimensat(AT_FDCWD, in(&world, "locked/file"),
				   (struct timespec[]){ old.st_atim, old.st_mtim }, 0),
			 0);
	put(&world, "link", "made meanwhile\n");
	put(&world, "new", "edited meanwhile\n");
	put(&world, "file/more", "added meanwhile\n");
	assert_ok(undo_perform(&undo, NULL, NULL));

	assert_int_equal(conflict_at(&undo, in(&world, "locked/file")), CONFLICT_MEANWHILE);
	assert_int_equal(conflict_at(&undo, in(&world, "link")), CONFLICT_MEANWHILE);
	assert_int_equal(conflict_at(&undo, in(&world, "new")), CONFLICT_MEANWHILE);
	assert_int_equal(conflict_at(&undo, in(&world, "old")), CONFLICT_OTHER_NAME);
	assert_int_equal(conflict_at(&undo, in(&world, "file")), CONFLICT_NOT_EMPTY);
	assert_content(in(&world, "locked/file"), "CHANGED\n");
	assert_content(in(&world, "link"), "made meanwhile\n");
	assert_content(in(&world, "new"), "edited meanwhile\n");
	assert_content(in(&world, "file/more"), "added meanwhile\n");
	assert_content(in(&world, "folder/file"), "in a folder\n");
	assert_int_equal(status_of(in(&world, "locked")).st_mode, S_IFDIR | 0555);
}

static void a_link_that_appears_after_the_plan_is_not_followed(void **state)
{
	_cleanup_(world_free) struct world world;
	_cleanup_(undo_free) struct undo undo;

	(void)state;
	play_each_kind(&world);
	prepare(&world, false, &undo);
	assert_int_equal(rename(world.root, world.twin), 0);
	assert_int_equal(symlink(world.twin, world.root), 0);
	assert_ok(undo_perform(&undo, NULL, NULL));

	assert_int_equal(conflict_at(&undo, in(&world, "link")), CONFLICT_FAILED);
	assert_int_equal(unlink(world.root), 0);
	assert_int_equal(rename(world.twin, world.root), 0);
	assert_tree(&world, world.final);
}

static void a_persons_edit_after_a_kill_is_not_the_undos(void **state)
{
	_cleanup_(world_free) struct world world;

	(void)state;
	play_each_kind(&world);
	undo_some(&world, false, 0);
	put(&world, "locked/file", "mine\n");
	assert_int_equal(undo_some(&world, true, SIZE_MAX), 0);
	assert_content(in(&world, "locked/file"), "mine\n");
}

static void a_run_may_go_on_after_an_undo(void **state)
{
	_cleanup_(world_free) struct world world;

	(void)state;
	world_make(&world);
	make_files(&world, "first\n");
	world.expected = describe_tree(world.root);
	world_start(&world);
	put_as_agent(&world, "old", "second\n");
	assert_undoes(&world, false);

	put_as_agent(&world, "old", "third\n");
	put_as_agent(&world, "late", "late\n");
	world.final = describe_tree(world.root);
	assert_undoes(&world, false);
	assert_undoes(&world, true);
	assert_undoes(&world, false);
}

static void one_undo_works_at_a_time(void **state)
{
	_cleanup_(world_free) struct world world;
	_cleanup_(undo_free) struct undo second = { 0 };
	struct undo first;

	(void)state;
	play_each_kind(&world);
	second.folder = world.folder;
	prepare(&world, false, &first);
	assert_int_equal(undo_lock(&second, false), -EWOULDBLOCK);
	undo_free(&first);
	assert_ok(undo_lock(&second, false));
}

/* Root would not notice a read-only folder. */
static int become_nobody(void **state)
{
	(void)state;
	umask(022);
	return getuid() == 0 && (setegid(NOBODY) < 0 || seteuid(NOBODY) < 0);
}

/* The leak checker needs the rights back. */
static int become_self(void **state)
{
	(void)state;
	return seteuid(getuid()) < 0 || setegid(getgid()) < 0 || prctl(PR_SET_DUMPABLE, 1) < 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(only_the_persons_changes_remain, tell_seed),
		cmocka_unit_test_teardown(it_may_be_killed_at_any_step, tell_seed),
		cmocka_unit_test(what_changes_after_the_plan_is_left_alone),
		cmocka_unit_test(a_link_that_appears_after_the_plan_is_not_followed),
		cmocka_unit_test(a_persons_edit_after_a_kill_is_not_the_undos),
		cmocka_unit_test(a_run_may_go_on_after_an_undo),
		cmocka_unit_test(one_undo_works_at_a_time),
	};

	return cmocka_run_group_tests(tests, become_nobody, become_self);
}
