#include <inttypes.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/path.h"
#include "base/table.h"
#include "cli/command.h"
#include "cli/past.h"
#include "journal/json.h"
#include "undo/patch.h"

enum {
	OPTION_JSON = OPTION_OWN,
	OPTION_STAT,
	OPTION_FROM,
};

struct view {
	bool all, stat, json, is_terminal, has_colour;
	const char *workspace;
	json_t *files;
	struct table table;
	uint64_t paths, added, removed, unshown;
};

static const char *const kind_names[] = {
	[ENTRY_ABSENT] = "absent",   [ENTRY_FILE] = "file", [ENTRY_FOLDER] = "folder",
	[ENTRY_SYMLINK] = "symlink", [ENTRY_FIFO] = "fifo", [ENTRY_LEFT_OUT] = "left out",
};

static const char *change_of(const struct edit *edit)
{
	if (edit->old.path != edit->new.path)
		return "renamed";
	if (edit->old.entry.kind == ENTRY_ABSENT)
		return "created";
	return edit->new.entry.kind == ENTRY_ABSENT ? "deleted" : "changed";
}

/* NULL if the store has both sides. */
static const char *omission_of(const struct edit *edit)
{
	static const char *const names[] = {
		[OMITTED_TOO_LARGE] = "too large",
		[OMITTED_UNREADABLE] = "unreadable",
		[OMITTED_SPECIAL] = "a socket or a device",
		[OMITTED_MOUNT] = "a mount",
	};

	return names[edit->old.entry.omission ?: edit->new.entry.omission];
}

/* Tabs and backslashes are everyday code, and can do no harm. */
static void print_escaped(struct text line)
{
	while (line.size) {
		_cleanup_(freep) char *escaped = NULL;
		size_t size = 0;

		while (size < line.size && line.bytes[size] != '\t' && line.bytes[size] != '\\')
			size++;
		escaped = escape(text_take(&line, size));
		(void)fputs(escaped, stdout);
		if (line.size)
			(void)putchar(*text_take(&line, 1).bytes);
	}
}

static void print_for_terminal(struct text patch, bool has_colour)
{
	bool is_header = true;

	for (struct text line; text_next_part(&patch, '\n', &line);) {
		const char *colour = text_starts_with(line, "@@")  ? "\033[36m"
				     : text_starts_with(line, "+") ? "\033[32m"
				     : text_starts_with(line, "-") ? "\033[31m"
								   : NULL;

		is_header = (is_header || text_starts_with(line, "diff ")) &&
			    !text_starts_with(line, "@@");
		colour = !has_colour ? NULL : is_header ? "\033[1m" : colour;
		(void)fputs(colour ?: "", stdout);
		print_escaped(line);
		(void)puts(colour ? "\033[m" : "");
	}
}

static json_t *side_to_json(const struct side *side)
{
	if (side->entry.kind == ENTRY_ABSENT)
		return NULL;
	return json_pack("{so ss so}", "path", text_to_json(text_of(side->path)), "kind",
			 kind_names[side->entry.kind], "mode",
			 json_sprintf("%04o", side->entry.mode));
}

static void add_json(struct view *view, const struct edit *edit, const struct patch *patch)
{
	json_array_append_new(view->files,
			      json_pack("{so ss so* so* sI sI sb sb ss* so*}", "path",
					text_to_json(text_of(edit->new.path)), "change",
					change_of(edit), "old", side_to_json(&edit->old), "new",
					side_to_json(&edit->new), "added", (json_int_t)patch->added,
					"removed", (json_int_t)patch->removed, "binary",
					patch->is_binary, "partial", edit->is_partial, "left_out",
					omission_of(edit), "patch",
					view->stat || !patch->text.size
						? NULL
						: text_to_json(buffer_text(&patch->text))));
}

static void add_row(struct view *view, const struct edit *edit, const struct patch *patch)
{
	_cleanup_(freep) char *old = path_relative(edit->old.path, view->workspace);
	_cleanup_(freep) char *new = path_relative(edit->new.path, view->workspace);
	bool is_renamed = edit->old.path != edit->new.path;

	table_addf(&view->table, "%s", change_of(edit));
	table_addf(&view->table, "%s%s%s", is_renamed ? old : "", is_renamed ? " -> " : "", new);
	if (omission_of(edit))
		table_addf(&view->table, "left out: %s", omission_of(edit));
	else if (!patch->text.size)
		table_addf(&view->table, "%s",
			   kind_names[edit->new.entry.kind ?: edit->old.entry.kind]);
	else if (patch->is_binary)
		table_addf(&view->table, "binary");
	else
		table_addf(&view->table, "+%" PRIu64 " -%" PRIu64, patch->added, patch->removed);
}

static void print_patch(struct view *view, const struct edit *edit, const struct patch *patch)
{
	_cleanup_(freep) char *name = path_relative(edit->new.path, view->workspace);

	if (omission_of(edit))
		say("%s is not shown: the snapshot left it out (%s)", name, omission_of(edit));
	else if (edit->is_too_large)
		say("%s is over %d MiB, too large to compare", name, MAX_COMPARED_SIZE >> 20);
	else if (edit->is_partial)
		say("%s is shown step by step, since another's edit overlaps the run's", name);
	else if (!patch->text.size)
		view->unshown++;
	if (view->is_terminal)
		print_for_terminal(buffer_text(&patch->text), view->has_colour);
	else if (patch->text.size)
		(void)fwrite(patch->text.bytes, 1, patch->text.size, stdout);
}

static int show_edit(void *data, const struct edit *edit)
{
	struct view *view = data;
	_cleanup_(patch_free) struct patch patch = { 0 };
	int err = patch_make(edit, view->workspace,
			     !view->stat && !view->json && !view->is_terminal, &patch);

	if (err < 0)
		return err;
	view->paths++;
	view->added += patch.added;
	view->removed += patch.removed;
	if (view->json)
		add_json(view, edit, &patch);
	else if (view->stat)
		add_row(view, edit, &patch);
	else
		print_patch(view, edit, &patch);
	return 0;
}

/* What follows "/.git" in a path of a repository's own files, or NULL. */
static const char *find_in_git(const char *path, const char *workspace)
{
	const char *found = strstr(path_beneath(path, workspace) ?: path, "/.git/");

	return found ? found + strlen("/.git") : NULL;
}

static bool is_outside_git(const void *workspace, const struct changed_path *change)
{
	return !find_in_git(change->path, workspace);
}

/* They would drown the rest, and `git apply` refuses them. Those that run code are named. */
static void hide_git(struct changes *changes, const char *workspace)
{
	size_t count = changes->count;

	for (size_t i = 0; i < count; i++) {
		const struct changed_path *change = &changes->list[i];
		const char *rest = find_in_git(change->path, workspace);

		if (rest && change->steps[change->step_count - 1].after.kind != ENTRY_ABSENT &&
		    (strcmp(rest, "/config") == 0 ||
		     (starts_with(rest, "/hooks/") && !strstr(rest, ".sample"))))
			say("the run changed %s, which can make git run commands", change->path);
	}
	changes_keep(changes, is_outside_git, workspace);
	if (changes->count < count)
		say("--all shows %s in .git", format_plural(count - changes->count, "change").text);
}

static bool names_git(char *const *paths, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		_cleanup_(freep) char *path = xasprintf("/%s/", paths[i]);

		if (strstr(path, "/.git/"))
			return true;
	}
	return false;
}

static void finish_view(struct view *view, const struct past *past)
{
	if (view->json) {
		print_json_line(json_pack("{so sb sO so}", "run",
					  run_id_to_json(past->source.run->id), "complete",
					  !past->gaps.count, "files", view->files, "elsewhere",
					  elsewhere_to_json(past->elsewhere)),
				stdout);
	} else if (view->stat) {
		table_print(&view->table, stdout);
		(void)printf(
			"%s, %s added, %s removed\n", format_plural(view->paths, "change").text,
			format_plural(view->added, "line").text, format_count(view->removed).text);
		elsewhere_print(past->elsewhere, past->source.run, stdout);
	}
	(void)fflush(stdout);
	if (view->unshown)
		say("--stat also shows %s to folders or pipes",
		    format_plural(view->unshown, "change").text);
	for (size_t i = 0; i < past->gaps.count; i++)
		say("the list of changes may be incomplete: %s", past->gaps.list[i]);
}

static void view_free(struct view *view)
{
	json_decref(view->files);
	table_free(&view->table);
}

static int run_diff(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "stat", no_argument, NULL, OPTION_STAT },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "from", required_argument, NULL, OPTION_FROM },
		{ "state-dir", required_argument, NULL, OPTION_STATE_DIR },
		{ 0 },
	};
	static const struct column columns[3];
	_cleanup_(view_free) struct view view = {
		.is_terminal = isatty(STDOUT_FILENO),
		.has_colour = !*(getenv("NO_COLOR") ?: ""),
		.files = json_array(),
		.table = { .columns = columns, .column_count = ARRAY_SIZE(columns) },
	};
	_cleanup_(past_close) struct past past = { 0 };
	_cleanup_(changes_free) struct changes changes = { 0 };
	uint64_t seq = 0;
	size_t path_count;
	int err;

	for (int option; (option = next_option(argc, argv, "a", options)) != -1;) {
		if (option == OPTION_FROM && past_parse_seq("--from", optarg, &seq) < 0)
			return -EINVAL;
		if (option == OPTION_STATE_DIR)
			past.source.state_dir = optarg;
		view.all |= option == 'a';
		view.stat |= option == OPTION_STAT;
		view.json |= option == OPTION_JSON;
	}
	if (optind == argc)
		return usage_error("name a run");
	path_count = (size_t)(argc - optind - 1);
	err = past_open(&past, argv[optind], seq);
	if (!err)
		err = past_find_changes(&past, argv + optind + 1, path_count, &changes);
	if (err < 0)
		return err;
	view.workspace = past.source.run->workspace;
	if (!view.all && !view.json && !names_git(argv + optind + 1, path_count))
		hide_git(&changes, view.workspace);
	err = edits_visit(past.store, &changes, show_edit, &view);
	if (!err)
		finish_view(&view, &past);
	return err;
}

const struct command command_diff = {
	.name = "diff",
	.summary = "show what a run changed in its files",
	.help = "Usage: reins diff RUN [OPTION]... [PATH]...\n"
		"\n"
		"Prints what a run that was started with --undo has changed, and nothing that\n"
		"others changed meanwhile, as a patch that `git apply` takes. RUN is an id, the\n"
		"start of one, or an agent's name. Paths narrow it.\n"
		"\n"
		"  --stat             a line for each path, and what undo cannot take back\n"
		"  --from SEQ         start at the last checkpoint before this event\n"
		"  -a, --all          also show the files in .git\n"
		"  --json             all of it, as one object\n"
		"  --state-dir DIR    read another state folder, such as a copy\n",
	.run = run_diff,
};
