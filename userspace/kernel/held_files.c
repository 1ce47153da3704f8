#include "kernel/held_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/path.h"
#include "kernel/cgroup.h"
#include "portable.h"

struct search {
	char *const *folders;
	size_t folder_count;
	struct strings *found;
	bool is_complete;
};

/* A file that has lost its name is shown as "NAME (deleted)", which is then not there. */
static void note(struct search *search, const char *path)
{
	struct stat file;

	for (size_t i = 0; i < search->folder_count; i++)
		if (path_beneath(path, search->folders[i]) && lstat(path, &file) == 0 &&
		    S_ISREG(file.st_mode))
			strings_take(search->found, xstrdup(path));
}

/* A process that has ended holds nothing, and one that is ending has files in /proc that are
 * root's. */
static void note_failure(struct search *search, pid_t pid)
{
	_cleanup_(freep) char *path = xasprintf("/proc/%d/statm", pid);
	_cleanup_(fclosep) FILE *memory = fopen(path, "re");
	int first = memory ? fgetc(memory) : EOF;

	if (first != EOF && first != '0')
		search->is_complete = false;
}

/* The mode of a descriptor's link tells how it was opened. */
static void search_descriptors(struct search *search, pid_t pid)
{
	_cleanup_(freep) char *path = xasprintf("/proc/%d/fd", pid);
	_cleanup_(closedirp) DIR *descriptors = opendir(path);
	const int folder = descriptors ? dirfd(descriptors) : -1;
	const struct dirent *entry;

	if (folder < 0)
		note_failure(search, pid);
	while (folder >= 0 && (entry = readdir(descriptors))) {
		char target[PATH_MAX] = { 0 };
		struct stat link;

		if (fstatat(folder, entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISLNK(link.st_mode) && link.st_mode & S_IWUSR &&
		    readlinkat(folder, entry->d_name, target, sizeof(target) - 1) > 0)
			note(search, target);
	}
}

static void search_mappings(struct search *search, pid_t pid)
{
	_cleanup_(freep) char *path = xasprintf("/proc/%d/maps", pid), *line = NULL;
	_cleanup_(fclosep) FILE *maps = fopen(path, "re");
	size_t capacity = 0;

	if (!maps)
		note_failure(search, pid);
	while (maps && getline(&line, &capacity, maps) > 0) {
		const char *rights = strchr(line, ' '), *name = strchr(line, '/');

		line[strcspn(line, "\n")] = 0;
		if (rights && name && rights[2] == 'w' && rights[4] == 's') /* as in " rw-s" */
			note(search, name);
	}
}

static void search_process(pid_t pid, void *search)
{
	search_descriptors(search, pid);
	search_mappings(search, pid);
}

static int compare_paths(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

bool held_files_list(const char *cgroup, char *const *folders, size_t folder_count,
		     struct strings *out)
{
	_cleanup_(strings_free) struct strings all = { 0 };
	struct search search = { folders, folder_count, &all, true };

	cgroup_visit_processes(cgroup, search_process, &search);
	if (all.count)
		qsort((void *)all.list, all.count, sizeof(*all.list), compare_paths);
	for (size_t i = 0; i < all.count; i++)
		if (!i || strcmp(all.list[i], all.list[i - 1]) != 0)
			strings_take(out, xstrdup(all.list[i]));
	return search.is_complete;
}

uint64_t held_files_stamp(const struct strings *paths)
{
	uint64_t stamp = 0;

	for (size_t i = 0; i < paths->count; i++) {
		struct stat file = { 0 };

		(void)lstat(paths->list[i], &file);
		stamp = hash_mix(stamp, (uint64_t)file.st_size);
		stamp = hash_mix(stamp, (uint64_t)file.st_ctim.tv_sec);
		stamp = hash_mix(stamp, (uint64_t)file.st_ctim.tv_nsec);
	}
	return stamp;
}
