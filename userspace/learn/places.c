#include <fnmatch.h>
#include <sys/stat.h>

#include "base/path.h"
#include "learn/names.h"
#include "learn/place.h"
#include "policy/pattern.h"
#include "query/describe.h"

#define ANY_HOME "@(~|/root|/home/*)"

enum {
	/* A folder is opened for this many entries of its own, */
	ENOUGH_GRANTED = 3,
	/* or for this many that lead to something used. */
	ENOUGH_USED = 8,
	ENOUGH_TEMPORARY = 32,
	LONGEST_PATTERN = MAX_PATTERN / 2,
};

enum kind {
	KIND_UNKNOWN,
	KIND_FILE,
	KIND_FOLDER, /* of which the run made or moved the whole */
	KIND_LINK,
};

struct use {
	struct text path;
	uint8_t rights;
	enum kind kind;
	bool makes;
	struct text saved; /* the name that this copy gets, in the same folder */
};

static bool matches_any(const char *path, const char *patterns, int flags)
{
	return fnmatch(patterns, path, FNM_EXTMATCH | flags) == 0;
}

/* The path starts with `~` or `.` where it can. */
static enum company company_of(const char *path)
{
	static const char *const shared[] = {
		"/*",
		"/@(home|media|mnt|run|usr|var)/*",
		"/@(media|run/media|run/user|usr/local)/*",
		ANY_HOME "/@(.cache|.config|.local|.ssh|.gnupg|.var|snap)",
		ANY_HOME "/.local/*",
		ANY_HOME
		"/@(Desktop|Documents|Downloads|Music|Pictures|Videos|Dropbox|Nextcloud|OneDrive)",
	};

	if (matches_any(path, "@(/tmp|/var/tmp|/dev/shm)", 0))
		return COMPANY_TEMPORARY;
	if (*path == '.' || starts_with(path, "/dev/shm/"))
		return COMPANY_OWN;
	if (!*path || matches_any(path, "@(~|/@(proc|sys|dev)/*|*/bin|*/sbin)", 0))
		return COMPANY_SHARED;
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (matches_any(path, shared[i], FNM_PATHNAME))
			return COMPANY_SHARED;
	return COMPANY_OWN;
}

static uint8_t unit_of(const char *path)
{
	if (strcmp(path, ".") == 0)
		return MAY_ALL & ~MAY_CONNECT;
	if (matches_any(path, "*/.git", 0))
		return MAY_CHANGE;
	return matches_any(path, "*/@(node_modules|site-packages|dist-packages)", 0) ? MAY_READ : 0;
}

/* A project may well be /app, /mnt/src or /var/www. In WSL, /mnt/c is a whole drive. */
bool workspace_is_shared(const char *workspace, const char *home)
{
	const char *in_home = path_beneath(workspace, home);
	_cleanup_(freep) char *spelled = xasprintf("~%s", in_home ?: "");

	if (path_beneath(home, workspace))
		return true;
	if (in_home && strcmp(home, "/") != 0)
		return company_of(spelled) != COMPANY_OWN;
	if (!strchr(workspace + 1, '/'))
		return matches_any(workspace,
				   "/@(bin|boot|dev|etc|home|lib|lib64|media|mnt|opt|proc|"
				   "root|run|sbin|srv|sys|tmp|usr|var)",
				   0);
	return company_of(workspace) != COMPANY_OWN &&
	       !matches_any(workspace, "/@(mnt/??*|var/www)", FNM_PATHNAME);
}

/* Takes the anchor off an absolute path, with its slash, and returns its name. */
static const char *take_anchor(const struct anchors *anchors, struct text *path)
{
	const char *const folders[] = { anchors->workspace, anchors->home, "" };
	static const char *const names[] = { ".", "~", "" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		size_t size = folders[i] ? strlen(folders[i]) : 0;

		if (folders[i] && text_starts_with(*path, folders[i]) &&
		    (path->size == size || path->bytes[size] == '/')) {
			(void)text_take(path, size + 1);
			return names[i];
		}
	}
	return NULL;
}

void path_spell_denied(const struct anchors *anchors, struct text path, struct buffer *out)
{
	const char *anchor = take_anchor(anchors, &path) ?: "";
	struct text name;

	buffer_printf(out, "%s", *anchor || path.size ? anchor : "/");
	while (out->size < LONGEST_PATTERN && text_next_part(&path, '/', &name)) {
		buffer_printf(out, "/");
		(void)name_spell(name, out);
	}
}

static uint32_t find_entry(const struct places *places, uint32_t parent, struct text pattern,
			   struct buffer *key)
{
	key->size = 0;
	buffer_add(key, text_of_value(&parent));
	buffer_add(key, pattern);
	return dictionary_find(&places->keys, buffer_text(key));
}

/* `path` is the entry's own, from its anchor on. Returns 0 if there is no room. */
static uint32_t enter(struct places *places, uint32_t parent, struct text pattern, const char *path)
{
	_cleanup_(buffer_free) struct buffer key = { 0 };
	uint32_t number = find_entry(places, parent, pattern, &key);

	if (number)
		return number;
	places->is_full |= places->count == MAX_PLACES;
	if (places->is_full)
		return 0;
	number = dictionary_add(&places->keys, buffer_text(&key));
	array_push(places->list, places->count,
		   (struct place){ parent, .company = company_of(path), .unit = unit_of(path) });
	if (parent) {
		place_numbered(places, number)->sibling = place_numbered(places, parent)->child;
		place_numbered(places, parent)->child = number;
	}
	return number;
}

/* Only what the run made is generalised: a like name that it merely found is someone else's. */
static bool spell_entry(const struct places *places, uint32_t parent, struct text name,
			const struct use *last, struct buffer *out)
{
	bool is_crowded = place_numbered(places, parent)->company == COMPANY_SHARED;
	_cleanup_(buffer_free) struct buffer key = { 0 };
	uint32_t known;

	if (last && last->saved.size && name_generalise_copy(name, last->saved, out))
		return true;
	if (name_generalise(name, is_crowded, out)) {
		known = find_entry(places, parent, buffer_text(out), &key);
		if ((last && last->makes) || (known && place_numbered(places, known)->is_made))
			return true;
	}
	out->size = 0;
	return name_spell(name, out);
}

static bool is_opened(const struct place *place, uint8_t rights)
{
	return place->company == COMPANY_OWN ? !(rights & ~(place->whole | place->unit))
					     : !(rights & ~place->whole);
}

/* Returns the path's place, or that of a folder which takes the rights in its stead, or 0. */
static uint32_t reach(struct places *places, const struct anchors *anchors, const struct use *use,
		      bool *is_above)
{
	_cleanup_(buffer_free) struct buffer path = { 0 }, pattern = { 0 };
	struct text rest = use->path, name;
	const char *anchor = rest.size ? take_anchor(anchors, &rest) : NULL;
	uint32_t number = anchor ? enter(places, 0, text_of(anchor), anchor) : 0;
	size_t length = 0;

	buffer_add(&path, text_of(anchor ?: ""));
	while (number && text_next_part(&rest, '/', &name)) {
		*is_above = use->rights && is_opened(place_numbered(places, number), use->rights);
		if (*is_above)
			break;
		buffer_printf(&path, "/%.*s", (int)name.size, name.bytes);
		pattern.size = 0;
		if (starts_with(path.bytes, "/proc/") && name_is_number(name))
			buffer_printf(&pattern, "[0-9]*");
		else if (!name.size || text_equal(name, text_of(".")) ||
			 text_equal(name, text_of("..")) ||
			 !spell_entry(places, number, name, rest.size ? NULL : use, &pattern))
			return 0;
		length += pattern.size + 1;
		if (length > LONGEST_PATTERN)
			return 0;
		number = enter(places, number, buffer_text(&pattern), path.bytes);
	}
	return number;
}

static bool has_enough(const struct place *folder, enum right right)
{
	size_t i = right == RIGHT_WRITE;

	if (folder->company == COMPANY_TEMPORARY)
		return folder->used_entries[i] >= ENOUGH_TEMPORARY;
	return folder->company == COMPANY_OWN && (folder->granted_entries[i] >= ENOUGH_GRANTED ||
						  folder->used_entries[i] >= ENOUGH_USED);
}

/* Grants reading or writing, and then each folder above of which enough is used. */
static void spread(struct places *places, struct place *place, enum right right, bool is_whole)
{
	const uint8_t bit = (uint8_t)(1 << right);
	bool is_granted = true;

	for (;;) {
		struct place *folder = place->parent ? place_numbered(places, place->parent) : NULL;
		size_t i = right == RIGHT_WRITE;

		if (folder && is_granted && is_whole && !(place->whole & bit))
			folder->granted_entries[i] += folder->granted_entries[i] < UINT8_MAX;
		if (folder && !(place->used & bit))
			folder->used_entries[i] += folder->used_entries[i] < UINT8_MAX;
		place->used |= bit;
		if (is_granted)
			*(is_whole ? &place->whole : &place->alone) |= bit;
		if (!folder)
			return;
		place = folder;
		is_granted = has_enough(folder, right);
		is_whole = true;
	}
}

/*
 * An event does not tell a file from a folder, so this host is asked, and failing that the name.
 * A name alone opens no shared place: /home/ann.lee is no file.
 */
static enum kind guess_kind(const struct place *place, struct text text)
{
	_cleanup_(freep) char *path = text_to_string(text);
	struct stat status;

	if (matches_any(path, "/proc/+([0-9])/*", 0))
		return matches_any(path, "*/@(+([0-9])|attr|fd|fdinfo|map_files|net|ns|task)", 0)
			       ? KIND_UNKNOWN
			       : KIND_FILE;
	if (lstat(path, &status) == 0) {
		if (S_ISLNK(status.st_mode))
			return KIND_LINK;
		return S_ISDIR(status.st_mode) ? KIND_UNKNOWN : KIND_FILE;
	}
	if (place->company != COMPANY_OWN)
		return KIND_UNKNOWN;
	return matches_any(basename(path), "?*.[[:alpha:]][[:alnum:]]*", 0) ? KIND_FILE
									    : KIND_UNKNOWN;
}

/* A failed call can name a folder as it would a file, and a file's rule covers all beneath it. */
static bool is_surely_file(const struct place *place, const struct use *use)
{
	if (!place->parent || (use->kind != KIND_FILE && use->kind != KIND_LINK))
		return false;
	if (place->company != COMPANY_OWN && use->rights & MAY_CHANGE)
		return guess_kind(place, use->path) != KIND_UNKNOWN;
	return !is_folder_here(use->path);
}

static void note_kind(struct place *place, struct use use)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };

	if (use.kind == KIND_UNKNOWN && !place->is_file && !place->alone)
		use.kind = guess_kind(place, use.path);
	place->is_file = place->is_file || is_surely_file(place, &use);
	place->is_link |= use.kind == KIND_LINK;
	place->is_made |= use.makes;
	if (use.saved.size && name_generalise_copy(last_name(use.path), use.saved, &pattern))
		place->is_copy = true;
	if (use.kind == KIND_FOLDER)
		place->unit = MAY_ALL;
}

/* Returns the place, unless a folder above it took the rights. */
static const struct place *add_use(struct places *places, const struct anchors *anchors,
				   struct use use)
{
	bool is_above = false, is_whole;
	uint32_t number = reach(places, anchors, &use, &is_above);
	struct place *place = number ? place_numbered(places, number) : NULL;

	if (!place)
		return NULL;
	if (!is_above)
		note_kind(place, use);
	is_whole = place->is_file || is_opened(place, use.rights);
	places->changes += is_whole && use.rights & ~place->whole;
	for (enum right right = RIGHT_READ; right <= RIGHT_WRITE; right++)
		if (use.rights >> right & 1)
			spread(places, place, right, is_whole);
	if (is_whole)
		place->whole |= use.rights;
	return is_above ? NULL : place;
}

void places_keep_closed(struct places *places, const struct anchors *anchors, const char *folder)
{
	bool is_above = false;
	uint32_t number =
		reach(places, anchors, &(struct use){ .path = text_of(folder) }, &is_above);

	for (; number; number = place_numbered(places, number)->parent)
		place_numbered(places, number)->company = COMPANY_SHARED;
}

bool is_folder_here(struct text path)
{
	_cleanup_(freep) char *string = text_to_string(path);
	struct stat status;

	return lstat(string, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Both names get the same rights, since a file may gain none by a new name. */
static void learn_move(struct places *places, const struct anchors *anchors,
		       const struct event *event)
{
	struct use from = { .path = event->path, .rights = MAY_CHANGE },
		   to = { .path = event->to, .rights = MAY_CHANGE, .makes = true };
	struct text name = last_name(event->to);
	size_t folder = event->to.size - name.size;
	const struct place *place = add_use(places, anchors, from);
	bool was_made = place && place->is_made;

	if (place && place->is_file)
		to.kind = place->is_link ? KIND_LINK : KIND_FILE;
	else if ((place && place->unit == MAY_ALL) || is_folder_here(event->to))
		to.kind = KIND_FOLDER;
	from.kind = to.kind;
	if (was_made && event->path.size - last_name(event->path).size == folder &&
	    memcmp(event->path.bytes, event->to.bytes, folder) == 0) {
		from.saved = name;
		from.makes = true;
	}
	(void)add_use(places, anchors, from);
	(void)add_use(places, anchors, to);
}

bool places_grant(struct places *places, const struct anchors *anchors, struct text path,
		  enum right right)
{
	size_t before = places->changes;

	(void)add_use(
		places, anchors,
		(struct use){ .path = path, .rights = (uint8_t)(1 << right), .kind = KIND_FILE });
	return places->changes != before;
}

/* Whatever is written may be read: an event does not tell if a file was opened for both. */
void places_learn(struct places *places, const struct anchors *anchors, const struct event *event)
{
	struct use use = { .path = event->path, .rights = MAY_CHANGE };

	switch (event->op) {
	case REINS__V1__OP__OP_RENAME:
	case REINS__V1__OP__OP_LINK:
		learn_move(places, anchors, event);
		return;
	case REINS__V1__OP__OP_EXEC:
		(void)places_grant(places, anchors, event->path, RIGHT_EXEC);
		(void)places_grant(places, anchors, event->interpreter, RIGHT_EXEC);
		return;
	case REINS__V1__OP__OP_CONNECT:
		(void)places_grant(places, anchors, event->path, RIGHT_CONNECT);
		return;
	case REINS__V1__OP__OP_LISTEN:
		use = (struct use){
			.path = event->path, .rights = MAY_LISTEN, .kind = KIND_FILE, .makes = true
		};
		(void)add_use(places, anchors, use);
		use.rights = MAY_CHANGE;
		break;
	case REINS__V1__OP__OP_READ:
		use.rights = MAY_READ;
		break;
	case REINS__V1__OP__OP_CREATE:
		use.makes = true;
		__attribute__((fallthrough));
	case REINS__V1__OP__OP_WRITE:
	case REINS__V1__OP__OP_TRUNCATE:
		use.kind = KIND_FILE;
		break;
	case REINS__V1__OP__OP_MKDIR:
	case REINS__V1__OP__OP_SYMLINK:
		use.kind = event->op == REINS__V1__OP__OP_MKDIR ? KIND_FOLDER : KIND_LINK;
		use.makes = true;
		break;
	default:
		break;
	}
	(void)add_use(places, anchors, use);
}

void places_free(struct places *places)
{
	dictionary_free(&places->keys);
	free(places->list);
	*places = (struct places){ 0 };
}
