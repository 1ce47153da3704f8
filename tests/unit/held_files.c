#include "support/journal_kit.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "kernel/held_files.h"

static int open_new(const char *folder, const char *name, int flags)
{
	_cleanup_(freep) char *path = xasprintf("%s/%s", folder, name);

	assert_ok(file_replace(path, text_of("content"), 0600));
	return open(path, flags);
}

static void *map_new(const char *folder, const char *name, int flags)
{
	_cleanup_(closep) int fd = open_new(folder, name, O_RDWR);

	return mmap(NULL, 1, PROT_READ | PROT_WRITE, flags, fd, 0);
}

static void only_what_can_be_written_in_the_folders_is_held(void **state)
{
	_cleanup_(freep) char *top = realpath(*state, NULL), *work = xasprintf("%s/work", top);
	_cleanup_(freep) char *members = xasprintf("%s/cgroup.procs", top);
	_cleanup_(freep) char *pid = xasprintf("%d\n", getpid());
	_cleanup_(strings_free) struct strings held = { 0 };
	_cleanup_(closep) int log = -1, again = -1, input = -1, outside = -1;
	void *shared, *private;
	uint64_t stamp;

	assert_ok(directory_ensure(work, 0700));
	assert_ok(file_replace(members, text_of(pid), 0600));
	log = open_new(work, "log", O_WRONLY | O_APPEND);
	again = dup(log);
	input = open_new(work, "input", O_RDONLY);
	outside = open_new(top, "workshop", O_WRONLY);
	shared = map_new(work, "a database", MAP_SHARED);
	private = map_new(work, "library", MAP_PRIVATE);
	assert_true(again >= 0 && input >= 0 && outside >= 0 && private != MAP_FAILED);

	assert_true(held_files_list(top, &work, 1, &held));
	assert_int_equal(held.count, 2);
	assert_string_equal(held.list[0] + strlen(work), "/a database");
	assert_string_equal(held.list[1] + strlen(work), "/log");

	stamp = held_files_stamp(&held);
	assert_int_equal(held_files_stamp(&held), stamp);
	assert_ok(write_all(log, "more", 4));
	assert_int_not_equal(held_files_stamp(&held), stamp);
	munmap(shared, 1);
	munmap(private, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STATE_TEST(only_what_can_be_written_in_the_folders_is_held),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
