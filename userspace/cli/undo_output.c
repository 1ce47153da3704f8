#include "cli/undo_output.h"

#include "base/escape.h"
#include "base/format.h"
#include "base/path.h"
#include "base/table.h"
#include "journal/json.h"

enum {
	/* Of changes that are done. A dry run lists all, and so are all conflicts. */
	MOST_LINES = 30,
};

/* The cause has a %s for the one whose changes are taken back: "the run" or "the undo". */
static const struct explanation {
	const char *name, *cause, *cure;
} explanations[] = {
	[CONFLICT_OVERLAP] = { "overlap", "the lines that %s changed were edited since",
			       "edit it by hand; `reins diff` shows the run's part" },
	[CONFLICT_BINARY] = { "binary",
			      "it was changed after %s, and is binary or too large to merge",
			      "keep it, or put back the run's version and try again" },
	[CONFLICT_EDITED] = { "edited", "%s created it, and it was changed since",
			      "delete it, unless you want it" },
	[CONFLICT_MADE_ANEW] = { "made_anew", "%s deleted it, and it was made anew since",
				 "move it aside, and try again" },
	[CONFLICT_DELETED] = { "deleted", "%s changed it, and it was deleted or moved since",
			       "if you want it, move it back and try again" },
	[CONFLICT_REPLACED] = { "replaced", "%s changed it, and it was replaced since",
				"keep it, or change it by hand" },
	[CONFLICT_NOT_KEPT] = { "not_kept", "it was left out of the snapshot before %s changed it",
				"restore it from a backup" },
	[CONFLICT_UNSAVED] = { "unsaved",
			       "it is too large, unreadable or special, and cannot be saved before "
			       "what %s did is taken back",
			       "make it readable and try again, or move it by hand" },
	[CONFLICT_OTHER_NAME] = { "other_name",
				  "%s renamed it, and its other name is left alone too",
				  "settle that one, and try again" },
	[CONFLICT_NO_FOLDER] = { "no_folder", "the folder in which %s found it is gone",
				 "make the folder, and try again" },
	[CONFLICT_NOT_EMPTY] = { "not_empty",
				 "%s put a folder in its place, which holds other files now",
				 "move them out, and try again" },
	[CONFLICT_MEANWHILE] = { "meanwhile", "it changed while what %s did was being taken back",
				 "try again" },
	[CONFLICT_FAILED] = { "failed", "what %s did cannot be taken back",
			      "mend that, and try again" },
};

static char *cause_of(const struct undo *undo, const struct plan_item *item)
{
	const char *cause = explanations[item->conflict].cause, *gap = strstr(cause, "%s");

	return xasprintf("%.*s%s%s%s%s", (int)(gap - cause), cause,
			 undo->is_redo ? "the undo" : "the run", gap + strlen("%s"),
			 item->detail ? ": " : "", item->detail ? item->detail : "");
}

static const char *cure_of(const struct plan_item *item)
{
	if (item->conflict == CONFLICT_EDITED && item->present.kind == ENTRY_ABSENT)
		return "it is gone now, and an undo --to the event that deleted it brings it back";
	return explanations[item->conflict].cure;
}

static bool is_change(const struct plan_item *item)
{
	return item_acts(item) && item->action != UNDO_PASS;
}

/* NULL if there is nothing to tell. */
static const char *verb_of(const struct plan_item *item)
{
	if (item->is_kept || item->is_spared)
		return "keep";
	if (!is_change(item))
		return NULL;
	if (item->action == UNDO_REMOVE)
		return "remove";
	if (item->action == UNDO_CREATE)
		return "restore";
	return item->wanted.is_merged ? "merge" : "revert";
}

struct undo_tally undo_count(const struct plan *plan)
{
	struct undo_tally tally = { 0 };

	for (size_t i = 0; i < plan->count; i++) {
		tally.changes += is_change(plan->items[i]);
		tally.conflicts += plan->items[i]->conflict != CONFLICT_NONE;
	}
	return tally;
}

static const char *short_path(const struct plan_item *item, const RunInfo *run)
{
	const char *rest = *run->workspace ? path_beneath(item->path, run->workspace) : NULL;

	if (!rest)
		return item->path;
	return *rest ? rest + 1 : ".";
}

/* A folder that comes or goes as a whole stands for all that is in it. */
static bool is_implied(const struct plan_item *item)
{
	return item->parent && item_changes_folder(item->parent) && is_change(item) &&
	       !item->wanted.is_merged;
}

static bool is_folder(const struct plan_item *item)
{
	return (item->action == UNDO_REMOVE ? item->present : item->wanted.entry).kind ==
	       ENTRY_FOLDER;
}

static const char *remark_on(const struct plan_item *item)
{
	if (item->is_spared)
		return " (the rest of the repository may need it)";
	return item->is_kept ? " (it holds other files)" : "";
}

static void print_changes(const struct undo *undo, const RunInfo *run)
{
	static const struct column columns[] = { { 0 }, { 0 } };
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = 2 };
	size_t lines = 0;

	for (size_t i = 0; i < undo->plan.count; i++) {
		const struct plan_item *item = undo->plan.items[i];

		if (!verb_of(item) || is_implied(item) || (++lines > MOST_LINES && !undo->is_dry))
			continue;
		table_add(&table, text_of(verb_of(item)));
		table_addf(&table, "%s%s%s", short_path(item, run), is_folder(item) ? "/" : "",
			   remark_on(item));
	}
	table_print(&table, stdout);
	if (lines > MOST_LINES && !undo->is_dry)
		printf("  and %s more\n", format_count(lines - MOST_LINES).text);
}

static void print_conflicts(const struct undo *undo, const RunInfo *run)
{
	for (size_t i = 0; i < undo->plan.count; i++) {
		const struct plan_item *item = undo->plan.items[i];
		_cleanup_(freep) char *path = NULL, *cause = NULL, *advice = NULL;

		if (!item->conflict)
			continue;
		path = escape(text_of(short_path(item, run)));
		cause = cause_of(undo, item);
		advice = xasprintf("%s; %s", cause, cure_of(item));
		printf("  %s\n", path);
		print_wrapped(stdout, text_of(advice), 6, screen_width(stdout));
	}
}

static void print_heading(const struct undo *undo, struct undo_tally tally)
{
	const char *whose = undo->is_redo ? "the undo of run" : "run";

	if (tally.changes)
		printf("%s what %s %08x did to %s:\n",
		       undo->is_dry ? "Would take back" : "Took back", whose, undo->run,
		       format_plural(tally.changes, "path").text);
	else if (tally.conflicts || undo->is_stopped)
		printf("Nothing %s changed.\n", undo->is_dry ? "would be" : "was");
	else
		printf("Nothing to %s for run %08x.\n", undo->is_redo ? "redo" : "undo", undo->run);
}

void print_undo(const struct undo *undo, const struct past *past)
{
	const RunInfo *run = past->source.run;
	struct undo_tally tally = undo_count(&undo->plan);

	print_heading(undo, tally);
	print_changes(undo, run);
	if (tally.conflicts) {
		printf("\n%s, left alone:\n", format_plural(tally.conflicts, "conflict").text);
		print_conflicts(undo, run);
	}
	if (!undo->is_redo && (past->elsewhere->count || past->elsewhere->unlisted)) {
		putchar('\n');
		elsewhere_print(past->elsewhere, run, stdout);
	}
	if (tally.changes && !undo->is_dry && !undo->is_redo)
		printf("\n`reins undo %08x --redo` takes this undo back.\n", undo->run);
}

static json_t *conflict_to_json(const struct undo *undo, const struct plan_item *item)
{
	const struct explanation *explanation = &explanations[item->conflict];
	_cleanup_(freep) char *cause = cause_of(undo, item);

	return json_pack("{so ss so ss}", "path", text_to_json(text_of(item->path)), "kind",
			 explanation->name, "cause", text_to_json(text_of(cause)), "cure",
			 cure_of(item));
}

json_t *undo_to_json(const struct undo *undo, const struct past *past)
{
	json_t *changes = json_array(), *conflicts = json_array(), *gaps = json_array();

	for (size_t i = 0; i < undo->plan.count; i++) {
		const struct plan_item *item = undo->plan.items[i];

		if (verb_of(item))
			json_array_append_new(changes, json_pack("{so ss}", "path",
								 text_to_json(text_of(item->path)),
								 "action", verb_of(item)));
		if (item->conflict)
			json_array_append_new(conflicts, conflict_to_json(undo, item));
	}
	for (size_t i = 0; i < past->gaps.count; i++)
		json_array_append_new(gaps, text_to_json(text_of(past->gaps.list[i])));
	return json_pack("{so sb sb sb so so so so}", "run", run_id_to_json(undo->run), "redo",
			 undo->is_redo, "dry_run", undo->is_dry, "interrupted", undo->is_stopped,
			 "changes", changes, "conflicts", conflicts, "elsewhere",
			 undo->is_redo ? json_array() : elsewhere_to_json(past->elsewhere), "gaps",
			 gaps);
}
