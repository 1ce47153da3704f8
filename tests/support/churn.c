#include "support/churn.h"

#include <fcntl.h>

#include "base/escape.h"
#include "base/string_list.h"
#include "support/journal_kit.h"

static const char *const shared[] = { "", "/src", "/src/lib", "/.git" };

static size_t pick(struct churn *churn, size_t count)
{
	return draw(&churn->seed) % count;
}

static void report(const struct churn *churn, Op op, const char *path, const char *to)
{
	if (churn->report)
		churn->report(churn->data, op, path, to);
}

/* 0 if nothing is there. */
static mode_t type_of(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static int is_real(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static struct strings paths_in(const char *folder)
{
	_cleanup_(freep) struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_real, alphasort);
	struct strings paths = { 0 };

	for (int i = 0; i < count; i++) {
		strings_take(&paths, xasprintf("%s/%s", folder, entries[i]->d_name));
		free(entries[i]);
	}
	return paths;
}

/* Goes down only through real folders, so that no link is followed. */
static char *pick_path(struct churn *churn, const char *folder, char owner)
{
	char *path = xasprintf("%s/%c%zu", folder, owner, pick(churn, 4));

	while (type_of(path) == S_IFDIR && pick(churn, 3)) {
		_cleanup_(freep) char *parent = path;

		path = xasprintf("%s/%c%zu", parent, owner, pick(churn, 3));
	}
	return path;
}

static char *pick_shared(struct churn *churn)
{
	return xasprintf("%s%s", churn->root, shared[pick(churn, ARRAY_SIZE(shared))]);
}

static void set_mode(const struct churn *churn, const char *path, mode_t mode)
{
	report(churn, OP(SETATTR), path, NULL);
	(void)chmod(path, mode);
}

void churn_remove(const struct churn *churn, const char *path)
{
	_cleanup_(strings_free) struct strings inside = { 0 };

	if (type_of(path) == S_IFDIR) {
		set_mode(churn, path, 0700);
		inside = paths_in(path);
	}
	for (size_t i = 0; i < inside.count; i++)
		churn_remove(churn, inside.list[i]);
	if (type_of(path))
		report(churn, OP(DELETE), path, NULL);
	(void)remove(path);
}

static void write_line(struct churn *churn, const char *path)
{
	int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | (pick(churn, 2) ? O_APPEND : O_TRUNC);
	size_t number = pick(churn, 20);
	_cleanup_(closep) int fd = -1;

	if (type_of(path) && type_of(path) != S_IFREG)
		return;
	report(churn, type_of(path) ? OP(WRITE) : OP(CREATE), path, NULL);
	fd = open(path, flags | O_CLOEXEC, 0644);
	if (fd >= 0 && number)
		dprintf(fd, "line %zu%c", number, number == 1 ? 0 : '\n');
}

static void change_mode(struct churn *churn, const char *path)
{
	static const mode_t of_files[] = { 0644, 0600, 0755, 0444 };
	static const mode_t of_folders[] = { 0755, 0700, 0555, 0750 };
	size_t choice = pick(churn, ARRAY_SIZE(of_files));

	if (type_of(path) && type_of(path) != S_IFLNK)
		set_mode(churn, path, (type_of(path) == S_IFDIR ? of_folders : of_files)[choice]);
}

static void create_other(struct churn *churn, const char *path)
{
	static const char *const targets[] = { "a0", "../a1", "nowhere", "." };
	size_t choice = pick(churn, 12);

	if (type_of(path))
		return;
	report(churn, choice < ARRAY_SIZE(targets) ? OP(SYMLINK) : OP(CREATE), path, NULL);
	if (choice < ARRAY_SIZE(targets))
		(void)!symlink(targets[choice], path);
	else if (choice == ARRAY_SIZE(targets))
		(void)mkfifo(path, 0644);
	else
		(void)mkdir(path, 0755);
}

static void give_name(struct churn *churn, const char *path, const char *to)
{
	size_t choice = pick(churn, 5);

	if (!type_of(path) || (choice == 0 && type_of(path) != S_IFREG))
		return;
	report(churn, choice ? OP(RENAME) : OP(LINK), path, to);
	if (choice)
		(void)renameat2(AT_FDCWD, path, AT_FDCWD, to, choice == 1 ? RENAME_EXCHANGE : 0);
	else
		(void)!link(path, to);
}

static void operate(struct churn *churn, const char *folder, const char *other, char owner)
{
	_cleanup_(freep) char *path = pick_path(churn, folder, owner);
	_cleanup_(freep) char *to = pick_path(churn, other, owner);
	size_t choice = pick(churn, 12);

	if (choice < 4)
		write_line(churn, path);
	else if (choice < 7)
		create_other(churn, path);
	else if (choice < 8)
		change_mode(churn, path);
	else if (choice < 11)
		give_name(churn, path, to);
	else
		churn_remove(churn, path);
}

void churn_as_agent(struct churn *churn)
{
	_cleanup_(freep) char *folder = pick_shared(churn);
	_cleanup_(freep) char *other = pick_shared(churn);

	if (type_of(folder) == S_IFDIR && type_of(other) == S_IFDIR)
		operate(churn, folder, other, 'a');
}

void churn_raid(struct churn *churn)
{
	_cleanup_(freep) char *folder = pick_shared(churn);
	_cleanup_(freep) char *to = xasprintf("%s/a%zu", churn->root, pick(churn, 4));
	size_t choice = pick(churn, 6);

	if (choice == 0) {
		churn_remove(churn, folder);
	} else if (choice == 1 && type_of(folder) && strcmp(folder, churn->root) != 0) {
		churn_remove(churn, to);
		report(churn, OP(RENAME), folder, to);
		(void)rename(folder, to);
	}
}

void churn_as_person(struct churn *churn, const char *twin)
{
	_cleanup_(freep) char *folder = pick_shared(churn);
	_cleanup_(freep) char *same = xasprintf("%s%s", twin, folder + strlen(churn->root));
	struct churn here = { .seed = draw(&churn->seed) }, there = here;

	if (type_of(folder) != S_IFDIR)
		return;
	operate(&here, folder, folder, 'p');
	operate(&there, same, same, 'p');
}

void churn_populate(struct churn *churn)
{
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++) {
		_cleanup_(freep) char *folder = xasprintf("%s%s", churn->root, shared[i]);

		(void)mkdir(folder, 0755);
	}
	for (int i = 0; i < 60; i++) {
		_cleanup_(freep) char *folder = pick_shared(churn);

		operate(churn, folder, folder, 'p');
		churn_as_agent(churn);
		churn_as_agent(churn);
	}
}

static void describe(struct buffer *out, const char *path, size_t root_length)
{
	_cleanup_(strings_free) struct strings inside = { 0 };
	_cleanup_(buffer_free) struct buffer content = { 0 };
	_cleanup_(freep) char *shown = NULL;
	char target[256] = "";
	struct stat status;

	if (lstat(path, &status) < 0)
		return;
	if (S_ISREG(status.st_mode) && file_read(path, 1 << 20, &content) < 0)
		buffer_printf(&content, "%s", failure());
	if (S_ISLNK(status.st_mode) && readlink(path, target, sizeof(target) - 1) > 0)
		buffer_printf(&content, "%s", target);
	if (S_ISDIR(status.st_mode))
		inside = paths_in(path);
	shown = escape(buffer_text(&content));
	buffer_printf(out, ".%s %o %s\n", path + root_length, status.st_mode, shown);
	for (size_t i = 0; i < inside.count; i++)
		describe(out, inside.list[i], root_length);
}

char *describe_tree(const char *root)
{
	struct buffer out = { 0 };

	describe(&out, root, strlen(root));
	return out.bytes ? out.bytes : xstrdup("");
}
