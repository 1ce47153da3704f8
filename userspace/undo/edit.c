#include "undo/edit.h"

#include "undo/merge.h"

struct editor {
	struct store *store;
	edit_visitor *visit;
	void *data;
};

static void side_free(struct side *side)
{
	buffer_free(&side->content);
}

static void edit_free(struct edit *edit)
{
	side_free(&edit->old);
	side_free(&edit->new);
}

static bool have_one_content(const struct entry *one, const struct entry *other)
{
	return one->kind == other->kind &&
	       memcmp(&one->content, &other->content, sizeof(one->content)) == 0;
}

static int load(struct store *store, struct side *side)
{
	if (side->is_merged || !side_has_content(side))
		return 0;
	side->content.size = 0;
	return store_read(store, &side->entry.content, &side->content);
}

static bool is_too_large(const struct side *side)
{
	return side_has_content(side) && side->entry.size > MAX_COMPARED_SIZE;
}

/* Returns 1 if the step cannot be told from what came later. */
static int merge_step(struct store *store, const struct step *step, struct side *side)
{
	_cleanup_(side_free) struct side before = { .entry = step->before };
	_cleanup_(side_free) struct side after = { .entry = step->after };
	_cleanup_(buffer_free) struct buffer merged = { 0 };
	int err;

	if (is_too_large(&before) || is_too_large(&after) || is_too_large(side))
		return 1;
	err = load(store, &before) ?: load(store, &after) ?: load(store, side);
	if (!err)
		err = merge_back(buffer_text(&before.content), buffer_text(&after.content),
				 buffer_text(&side->content), &merged);
	if (err)
		return err;
	buffer_free(&side->content);
	side->content = merged;
	side->is_merged = true;
	merged = (struct buffer){ 0 };
	return 0;
}

/* Likewise. */
static int take_back(struct store *store, const struct step *step, struct side *side)
{
	if (!side->is_merged && entry_is_same(&side->entry, &step->after))
		side->entry = step->before;
	if (!side->is_merged && entry_is_same(&side->entry, &step->before))
		return 0;
	if (side->entry.kind != ENTRY_FILE || step->before.kind != ENTRY_FILE ||
	    step->after.kind != ENTRY_FILE)
		return 1;
	if (side->entry.mode == step->after.mode)
		side->entry.mode = step->before.mode;
	if (have_one_content(&step->before, &step->after))
		return 0;
	if (side->is_merged || !have_one_content(&side->entry, &step->after))
		return merge_step(store, step, side);
	side->entry.content = step->before.content;
	side->entry.size = step->before.size;
	return 0;
}

/* The run took its own edit back, around another's. */
static bool cancels_out(const struct edit *edit)
{
	return edit->old.is_merged && edit->old.path == edit->new.path &&
	       edit->old.entry.mode == edit->new.entry.mode &&
	       edit->has_contents &&text_equal(buffer_text(&edit->old.content),
					       buffer_text(&edit->new.content));
}

static int show(const struct editor *editor, struct edit *edit)
{
	const struct entry *old = &edit->old.entry, *new = &edit->new.entry;
	bool differs = edit->old.is_merged || !have_one_content(old, new);
	int err = 0;

	if (!edit->old.is_merged && entry_is_same(old, new) && edit->old.path == edit->new.path)
		return 0;
	edit->is_too_large = differs && (is_too_large(&edit->old) || is_too_large(&edit->new));
	edit->has_contents = differs && !edit->is_too_large && old->kind != ENTRY_LEFT_OUT &&
			     new->kind != ENTRY_LEFT_OUT;
	if (edit->has_contents)
		err = load(editor->store, &edit->old) ?: load(editor->store, &edit->new);
	return err < 0 || cancels_out(edit) ? err : editor->visit(editor->data, edit);
}

/* Returns 1, and shows nothing, if the steps do not make one edit. */
static int show_as_one(const struct editor *editor, const char *old_path, const char *new_path,
		       const struct step *steps, size_t count)
{
	_cleanup_(edit_free) struct edit edit = {
		.old = { .path = old_path, .entry = steps[count - 1].after },
		.new = { .path = new_path, .entry = steps[count - 1].after },
	};
	int err = 0;

	while (!err && count--)
		err = take_back(editor->store, &steps[count], &edit.old);
	return err ?: show(editor, &edit);
}

static int show_path(const struct editor *editor, const struct changed_path *change)
{
	int err =
		show_as_one(editor, change->path, change->path, change->steps, change->step_count);

	if (err <= 0)
		return err;
	for (size_t i = 0; err >= 0 && i < change->step_count; i++) {
		_cleanup_(edit_free) struct edit edit = {
			.old = { .path = change->path, .entry = change->steps[i].before },
			.new = { .path = change->path, .entry = change->steps[i].after },
			.is_partial = true,
		};

		err = show(editor, &edit);
	}
	return err;
}

/* Only one that leaves a name empty, and fills an empty one, is a rename to git. */
static bool is_plain_rename(const struct changed_path *from, const struct changed_path *to)
{
	enum entry_kind kind = from && to ? from->steps[0].before.kind : ENTRY_ABSENT;

	return (kind == ENTRY_FILE || kind == ENTRY_SYMLINK) && !from->moved_from &&
	       !to->moved_to && from->steps[from->step_count - 1].after.kind == ENTRY_ABSENT &&
	       to->steps[0].before.kind == ENTRY_ABSENT &&
	       to->steps[to->step_count - 1].after.kind == kind;
}

static int show_rename(const struct editor *editor, const struct changed_path *from,
		       const struct changed_path *to)
{
	size_t last = from->step_count - 1, count = last + to->step_count;
	_cleanup_(freep) struct step *steps = xcalloc(count, sizeof(*steps));
	int err;

	memcpy(steps, from->steps, last * sizeof(*steps));
	memcpy(steps + last, to->steps, to->step_count * sizeof(*steps));
	steps[last].before = from->steps[last].before;
	err = show_as_one(editor, from->path, to->path, steps, count);
	return err <= 0 ? err : show_path(editor, from) ?: show_path(editor, to);
}

int edits_visit(struct store *store, const struct changes *changes, edit_visitor *visit, void *data)
{
	const struct editor editor = { store, visit, data };
	int err = 0;

	for (size_t i = 0; err >= 0 && i < changes->count; i++) {
		const struct changed_path *change = &changes->list[i];
		const struct changed_path *from = changes_lookup(changes, change->moved_from);

		if (is_plain_rename(from, change))
			err = show_rename(&editor, from, change);
		else if (!is_plain_rename(change, changes_lookup(changes, change->moved_to)))
			err = show_path(&editor, change);
	}
	return err;
}
