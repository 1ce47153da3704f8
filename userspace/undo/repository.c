#include "undo/repository.h"

#include "undo/history.h"
#include "undo/version.h"

#define GIT "/.git"

struct search {
	struct store *store;
	const struct plan *plan;
	struct dictionary made, used; /* the paths of `.git` folders */
};

/* The `.git` that the path is, or is in. Empty if there is none. */
static struct text repository_of(const char *path)
{
	for (const char *at = path; (at = strstr(at, GIT));) {
		at += strlen(GIT);
		if (!*at || *at == '/')
			return (struct text){ path, (size_t)(at - path) };
	}
	return (struct text){ path, 0 };
}

static int note_difference(void *data, const char *path, const struct entry *before,
			   const struct entry *present)
{
	struct search *search = data;
	const struct text repository = repository_of(path);
	const struct plan_item *item = plan_find(search->plan, text_of(path));
	int same = 0;

	if (!repository.size)
		return 0;
	if (!path[repository.size] && before->kind != ENTRY_FOLDER)
		(void)dictionary_add(&search->made, repository);
	if (present->kind == ENTRY_FOLDER)
		return 0;
	if (item)
		same = version_is(search->store, &item->wanted, before);
	if (!same)
		(void)dictionary_add(&search->used, repository);
	return same < 0 ? same : 0;
}

/* The outermost folder that stays whole and has the item, or NULL. Submodules have objects too. */
static struct plan_item *spared_folder_of(const struct search *search, const struct plan_item *item)
{
	struct text folder = repository_of(item->path);
	const char *objects = strstr(item->path + folder.size, "/objects/");

	if (!dictionary_find(&search->used, folder))
		return NULL;
	if (dictionary_find(&search->made, folder))
		return plan_find(search->plan, folder);
	if (!objects)
		return NULL;
	folder.size = (size_t)(objects - item->path) + strlen("/objects");
	return plan_find(search->plan, folder);
}

static bool removes_from_repository(const struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->items[i]->action == UNDO_REMOVE &&
		    repository_of(plan->items[i]->path).size)
			return true;
	return false;
}

int repositories_spare(struct store *store, const struct plan_request *request, struct plan *plan)
{
	const Timeline *timeline = request->timeline;
	struct search search = { store, .plan = plan };
	int err = 0;

	if (!request->is_redo && removes_from_repository(plan))
		err = snapshots_walk(store, timeline, timeline->snapshots[request->since],
				     request->present, note_difference, &search);
	for (size_t i = 0; !err && search.used.count && i < plan->count; i++) {
		struct plan_item *item = plan->items[i];
		struct plan_item *folder = item->action == UNDO_REMOVE || item->is_kept
						   ? spared_folder_of(&search, item)
						   : NULL;

		if (!folder)
			continue;
		folder->is_spared = true;
		item->is_kept = false;
		item->action = UNDO_NOTHING;
		item->wanted.entry = item->present;
	}
	dictionary_free(&search.made);
	dictionary_free(&search.used);
	return err;
}
