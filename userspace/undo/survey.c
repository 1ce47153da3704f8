#include <pthread.h>
#include <sched.h>

#include "undo/listing.h"
#include "undo/survey.h"

enum {
	MAX_HELPERS = 7,
	FOLDERS_WORTH_HELP = 16,
	/* One change makes the scan look at a whole folder again. Wide ones are left to it. */
	MAX_LISTING_SIZE = 256 << 10,
};

struct plot {
	char *path;
	struct entry old;
	size_t parent;
	bool is_clear;
};

struct field {
	const struct sight *sight;
	int root;
	size_t root_size; /* of its path */
	pthread_mutex_t lock;
	pthread_cond_t has_news;
	struct plot *plots; /* a parent before its children */
	size_t count, taken, done;
};

static int open_plot(const struct field *field, const struct plot *plot)
{
	const char *relative = plot->path + field->root_size;

	relative += *relative == '/';
	return sight_open(field->root, *relative ? relative : ".", O_RDONLY | O_DIRECTORY, true);
}

static bool is_as_listed(const struct sight *sight, int fd, const char *path,
			 const struct listing *listing)
{
	const struct entry *old = &listing->entry;
	struct entry now;

	/* What is left out has to be named, which the scan does. */
	if (old->kind == ENTRY_LEFT_OUT || !sight_describe(sight, fd, listing->name, false, &now) ||
	    !entry_is_untouched(old, &now) || old->mode != now.mode || old->uid != now.uid ||
	    old->gid != now.gid || old->links != now.links)
		return false;
	return old->kind == ENTRY_FOLDER || old->kind == ENTRY_FIFO ||
	       sight_vouches(sight, path, old, &now);
}

static void add_plot(struct field *field, struct plot plot)
{
	pthread_mutex_lock(&field->lock);
	array_push(field->plots, field->count, plot);
	pthread_cond_signal(&field->has_news);
	pthread_mutex_unlock(&field->lock);
}

/* Are the folder's own entries as they were? It adds the folders among them to the field. */
static bool examine(struct field *field, struct store *store, const struct plot *plot, size_t index)
{
	_cleanup_(closep) int fd = open_plot(field, plot);
	_cleanup_(listing_free) struct listing listing = { 0 };
	_cleanup_(strings_free) struct strings names = { 0 };
	_cleanup_(buffer_free) struct buffer path = { 0 };
	size_t path_size = strlen(plot->path), count = 0;
	bool is_clear;

	if (fd < 0 || listing_open(store, &plot->old, &listing) < 0)
		return false;
	is_clear = listing.bytes.size <= MAX_LISTING_SIZE && sight_list(fd, &names);
	buffer_add(&path, text_of(plot->path));
	for (; listing.name; listing_next(&listing), count++) {
		listing_join(&path, path_size, listing.name);
		if (listing.entry.kind == ENTRY_FOLDER)
			add_plot(field,
				 (struct plot){ xstrdup(path.bytes), listing.entry, index, false });
		is_clear = is_clear && count < names.count &&
			   !strcmp(names.list[count], listing.name) &&
			   is_as_listed(field->sight, fd, path.bytes, &listing);
	}
	return is_clear && count == names.count;
}

/* Returns false when all are done. */
static bool examine_next(struct field *field, struct store *store)
{
	struct plot plot = { 0 };
	size_t index;

	pthread_mutex_lock(&field->lock);
	while (field->taken == field->count && field->done < field->count)
		pthread_cond_wait(&field->has_news, &field->lock);
	index = field->taken;
	if (index < field->count)
		plot = field->plots[field->taken++];
	pthread_mutex_unlock(&field->lock);
	if (!plot.path)
		return false;
	plot.is_clear = examine(field, store, &plot, index);
	free(take_ptr(&plot.path));
	pthread_mutex_lock(&field->lock);
	field->plots[index] = plot;
	if (++field->done == field->count)
		pthread_cond_broadcast(&field->has_news);
	pthread_mutex_unlock(&field->lock);
	return true;
}

static void *help(void *data)
{
	struct field *field = data;
	/* The packs stand still while the store is held. */
	struct store store = *field->sight->store;

	codec_init(&store.codec);
	while (examine_next(field, &store))
		;
	codec_free(&store.codec);
	return NULL;
}

static void examine_all(struct field *field)
{
	pthread_t helpers[MAX_HELPERS];
	int count = 0, wanted = 0;
	cpu_set_t processors;

	while (field->count - field->taken < FOLDERS_WORTH_HELP)
		if (!examine_next(field, field->sight->store))
			return;
	if (sched_getaffinity(0, sizeof(processors), &processors) == 0)
		wanted = CPU_COUNT(&processors) - 1;
	while (count < wanted && count < MAX_HELPERS &&
	       pthread_create(&helpers[count], NULL, help, field) == 0)
		count++;
	help(field);
	while (count)
		pthread_join(helpers[--count], NULL);
}

static int by_identity(const void *one, const void *other)
{
	const struct entry *a = one, *b = other;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return object_id_compare(&a->content, &b->content);
}

struct survey survey_take(const struct sight *sight, const char *path, const struct entry *old)
{
	_cleanup_(closep) int root = sight_open(AT_FDCWD, path, O_PATH | O_DIRECTORY, false);
	struct field field = { .sight = sight,
			       .root = root,
			       .root_size = strlen(path),
			       .lock = PTHREAD_MUTEX_INITIALIZER,
			       .has_news = PTHREAD_COND_INITIALIZER };
	struct survey survey = { 0 };

	if (root < 0 || old->kind != ENTRY_FOLDER)
		return survey;
	add_plot(&field, (struct plot){ .path = xstrdup(path), .old = *old });
	examine_all(&field);
	for (size_t i = field.count; i--;) {
		if (field.plots[i].is_clear)
			array_push(survey.cleared, survey.count, field.plots[i].old);
		else
			field.plots[field.plots[i].parent].is_clear = false;
	}
	free(field.plots);
	if (survey.count)
		qsort(survey.cleared, survey.count, sizeof(*survey.cleared), by_identity);
	return survey;
}

bool survey_clears(const struct survey *survey, const struct entry *old)
{
	return survey->count &&
	       bsearch(old, survey->cleared, survey->count, sizeof(*old), by_identity);
}

void survey_free(struct survey *survey)
{
	free(survey->cleared);
}
