#include "kernel/migration.h"

#include <bpf/bpf.h>

#include "base/buffer.h"
#include "base/error.h"
#include "kernel/pins.h"
#include "kernel/socket_storage.h"
#include "portable.h"

#define FORMATS_MAP "formats_map"

DEFINE_CLEANUP(struct btf *, btf__free)

/* The way of one map from the old build to the new. */
struct passage {
	const struct bpf_map *map;
	int old;
	struct bpf_map_info was;
	bool is_alike; /* its keys and values mean the same */
	bool is_shared;
	struct conversion key, value;
	struct buffer copied; /* the old keys of the last copy */
};

/* The first release pinned these with no types, and the formats not at all. */
static const struct {
	const char *name;
	u64 digest;
} first_layouts[] = {
	{ FORMATS_MAP, 0xa20f7063bdddaf17 },	{ "bindings_map", 0xac370685e12bcbbd },
	{ "contexts_map", 0x3e3e46044b766241 }, { "handshakes_map", 0x1bcb5d9a34be9c77 },
	{ "programs_map", 0x2324a6a77d6a90b3 }, { "shared_map", 0x3645c1033b20bc2b },
	{ "tallies_map", 0x26f4ef6384e6f5da },	{ "tickets_map", 0x0d93b9706399f160 },
	{ "tools_map", 0x309bc128e74df7b6 },
};

static u64 digest_of(struct layout key, struct layout value)
{
	return digest_mix(digest_mix(0, layout_digest(key)), layout_digest(value));
}

static struct layout key_of(const struct bpf_object *object, const struct bpf_map *map)
{
	return (struct layout){ bpf_object__btf(object), bpf_map__btf_key_type_id(map) };
}

static struct layout value_of(const struct bpf_object *object, const struct bpf_map *map)
{
	return (struct layout){ bpf_object__btf(object), bpf_map__btf_value_type_id(map) };
}

static int check_as_at_first(const struct bpf_object *object, const struct bpf_map *map)
{
	for (size_t i = 0; i < ARRAY_SIZE(first_layouts); i++)
		if (strcmp(first_layouts[i].name, bpf_map__name(map)) == 0 &&
		    first_layouts[i].digest ==
			    digest_of(key_of(object, map), value_of(object, map)))
			return 0;
	return fail(-ENOTSUP, "%s has changed, and the old build did not record its layout",
		    bpf_map__name(map));
}

static bool is_hash(u32 type)
{
	return type == BPF_MAP_TYPE_HASH || type == BPF_MAP_TYPE_LRU_HASH;
}

static bool has_same_attributes(const struct passage *passage)
{
	const struct bpf_map_info *was = &passage->was;
	const struct bpf_map *map = passage->map;

	return was->type == bpf_map__type(map) && was->map_flags == bpf_map__map_flags(map) &&
	       was->max_entries == bpf_map__max_entries(map) &&
	       was->key_size == bpf_map__key_size(map) &&
	       was->value_size == bpf_map__value_size(map);
}

static int check_attributes(const struct passage *passage)
{
	const char *name = bpf_map__name(passage->map);
	u32 type = bpf_map__type(passage->map);

	if (passage->was.type != type && !(is_hash(passage->was.type) && is_hash(type)))
		return fail(-ENOTSUP, "%s is another kind of map", name);
	if (type == BPF_MAP_TYPE_ARRAY &&
	    passage->was.max_entries != bpf_map__max_entries(passage->map))
		return fail(-ENOTSUP, "%s has another length, so its entries belong elsewhere",
			    name);
	if (type == BPF_MAP_TYPE_RINGBUF && !has_same_attributes(passage) &&
	    access(PIN_DIR "/" FORMER_RING, F_OK) == 0)
		return fail(-ENOTSUP, "the ring of an upgrade before is still unread");
	return 0;
}

static int plan_by_types(const struct bpf_object *object, struct passage *passage)
{
	_cleanup_(btf__freep) struct btf *types = btf__load_from_kernel_by_id(passage->was.btf_id);
	const struct layout old_key = { types, passage->was.btf_key_type_id },
			    old_value = { types, passage->was.btf_value_type_id },
			    key = key_of(object, passage->map),
			    value = value_of(object, passage->map);
	const char *name = bpf_map__name(passage->map);
	_cleanup_(freep) char *key_name = xasprintf("the key of %s", name);
	int err;

	if (!types)
		return fail_errno("cannot read the layout of %s", name);
	if (!key.id || !value.id)
		return fail(-ENOTSUP, "%s has no types in this build", name);
	passage->is_alike = digest_of(old_key, old_value) == digest_of(key, value);
	passage->is_shared = passage->is_alike && has_same_attributes(passage);
	err = conversion_plan(old_key, key, key_name, true, &passage->key);
	return err < 0 ? err : conversion_plan(old_value, value, name, false, &passage->value);
}

/* The kernel keeps none for a ring or a map of maps. */
static bool can_have_types(const struct passage *passage)
{
	return passage->was.type != BPF_MAP_TYPE_RINGBUF &&
	       passage->was.type != BPF_MAP_TYPE_ARRAY_OF_MAPS;
}

/* A map that lacks its types is copied, and so gets them. */
static int plan_without_types(const struct bpf_object *object, struct passage *passage)
{
	bool needs_types = can_have_types(passage);
	int err = needs_types ? check_as_at_first(object, passage->map) : 0;

	if (err < 0)
		return err;
	if (passage->was.key_size != bpf_map__key_size(passage->map) ||
	    passage->was.value_size != bpf_map__value_size(passage->map))
		return fail(-ENOTSUP, "%s has an unknown layout", bpf_map__name(passage->map));
	passage->is_alike = true;
	passage->is_shared = !needs_types && has_same_attributes(passage);
	passage->key = conversion_verbatim(passage->was.key_size);
	passage->value = conversion_verbatim(passage->was.value_size);
	return 0;
}

/* Leaves `old` negative if the map is new. */
static int plan_passage(const struct bpf_object *object, struct passage *passage)
{
	const char *name = bpf_map__name(passage->map);
	u32 size = sizeof(passage->was);
	int err = pin_open(PIN_DIR, name, &passage->old);

	if (err == -ENOENT && strcmp(name, FORMATS_MAP) == 0 && pins_have_state())
		return check_as_at_first(object, passage->map);
	if (err < 0)
		return err == -ENOENT ? 0 : err;
	if (bpf_obj_get_info_by_fd(passage->old, &passage->was, &size) < 0)
		return fail_errno("cannot examine %s", name);
	err = check_attributes(passage);
	if (err < 0)
		return err;
	return (passage->was.btf_value_type_id ? plan_by_types : plan_without_types)(object,
										     passage);
}

static void passage_free(struct passage *passage)
{
	closep(&passage->old);
	conversion_free(&passage->key);
	conversion_free(&passage->value);
	buffer_free(&passage->copied);
}

void migration_free(struct migration *migration)
{
	for (size_t i = 0; i < migration->count; i++)
		passage_free(&migration->passages[i]);
	free(migration->passages);
	*migration = (struct migration){ 0 };
}

int migration_plan(const struct bpf_object *object, struct migration *out)
{
	struct migration migration = { 0 };
	const struct bpf_map *map;
	int err = 0;

	bpf_object__for_each_map(map, object)
	{
		struct passage passage = { .map = map, .old = -1 };

		if (!err && bpf_map__pin_path(map))
			err = plan_passage(object, &passage);
		if (passage.old >= 0)
			array_push(migration.passages, migration.count, passage);
	}
	if (err < 0)
		migration_free(&migration);
	else
		*out = migration;
	return err;
}

bool map_is_foreign(const struct bpf_object *object, const char *name)
{
	_cleanup_(passage_free) struct passage passage = {
		.map = bpf_object__find_map_by_name(object, name), .old = -1
	};

	return !passage.map || plan_passage(object, &passage) < 0 ||
	       (passage.old >= 0 && !(passage.is_alike && has_same_attributes(&passage)));
}

void migration_list(const struct migration *migration, struct strings *out)
{
	for (size_t i = 0; i < migration->count; i++)
		if (!migration->passages[i].is_shared)
			strings_take(out, xstrdup(bpf_map__name(migration->passages[i].map)));
}

int migration_share(const struct migration *migration, const char *directory)
{
	_cleanup_(closep) int unread = bpf_obj_get(PIN_DIR "/" FORMER_RING);
	int err = unread < 0 ? 0 : pin_make(directory, FORMER_RING, unread);

	for (size_t i = 0; i < migration->count && !err; i++) {
		const struct passage *passage = &migration->passages[i];

		if (passage->is_shared)
			err = pin_make(directory, bpf_map__name(passage->map), passage->old);
		else if (passage->was.type == BPF_MAP_TYPE_RINGBUF)
			err = pin_make(directory, FORMER_RING, passage->old);
	}
	return err;
}

/* A map of maps gives an id, and takes a descriptor. */
static int copy_inner_map(const struct passage *passage, u32 slot)
{
	_cleanup_(closep) int inner = -1;
	u32 id;
	int err = bpf_map_lookup_elem(passage->old, &slot, &id);

	if (err < 0)
		return err == -ENOENT ? 0 : err;
	inner = bpf_map_get_fd_by_id(id);
	return inner < 0 ? inner
			 : bpf_map_update_elem(bpf_map__fd(passage->map), &slot, &inner, BPF_ANY);
}

int migration_copy_tables(const struct migration *migration)
{
	for (size_t i = 0; i < migration->count; i++) {
		const struct passage *passage = &migration->passages[i];

		if (passage->is_shared || passage->was.type != BPF_MAP_TYPE_ARRAY_OF_MAPS)
			continue;
		for (u32 slot = 0; slot < passage->was.max_entries; slot++)
			if (copy_inner_map(passage, slot) < 0)
				return fail_errno("cannot copy %s", bpf_map__name(passage->map));
	}
	return 0;
}

/* Room for one entry on its way. */
struct entry {
	void *old_value, *key, *value, *present;
};

static void entry_free(struct entry *entry)
{
	free(entry->old_value);
	free(entry->key);
	free(entry->value);
	free(entry->present);
}

/* What is equal is not written, lest that undo a change which the new programs are making. */
static int copy_entry(const struct passage *passage, const void *old_key, struct entry *entry)
{
	size_t size = bpf_map__value_size(passage->map);
	int new = bpf_map__fd(passage->map), err;
	bool is_present;

	conversion_apply(&passage->key, old_key, entry->key);
	is_present = bpf_map_lookup_elem(new, entry->key, entry->present) == 0;
	err = bpf_map_lookup_elem(passage->old, old_key, entry->old_value);
	if (err == -ENOENT)
		return is_present && bpf_map_delete_elem(new, entry->key) < 0 && errno != ENOENT
			       ? -errno
			       : 0;
	if (err < 0)
		return err;
	if (!is_present)
		memset(entry->present, 0, size);
	memcpy(entry->value, entry->present, size);
	conversion_apply(&passage->value, entry->old_value, entry->value);
	if (is_present && memcmp(entry->value, entry->present, size) == 0)
		return 0;
	return bpf_map_update_elem(new, entry->key, entry->value, BPF_ANY);
}

/* If the key that the walk is at is removed, it starts again; copying twice does no harm. */
static int list_keys(const struct passage *passage, struct buffer *keys)
{
	size_t size = passage->was.key_size;
	int err = 0;

	for (bool is_first = true; !err; is_first = false) {
		char *next = buffer_reserve(keys, size);

		err = bpf_map_get_next_key(passage->old, is_first ? NULL : next - size, next);
		buffer_commit(keys, err ? 0 : size);
	}
	return err == -ENOENT ? 0 : err;
}

static int copy_entries(struct passage *passage)
{
	const size_t key_size = passage->was.key_size, earlier = passage->copied.size;
	const struct bpf_map *map = passage->map;
	_cleanup_(entry_free) struct entry entry = {
		.old_value = xcalloc(1, passage->was.value_size),
		.key = xcalloc(1, bpf_map__key_size(map)),
		.value = xcalloc(1, bpf_map__value_size(map)),
		.present = xcalloc(1, bpf_map__value_size(map)),
	};
	int err = list_keys(passage, &passage->copied);

	/* An LRU map would make room silently. */
	if (bpf_map__max_entries(map) < passage->was.max_entries && is_hash(passage->was.type) &&
	    (passage->copied.size - earlier) / key_size > bpf_map__max_entries(map))
		err = -E2BIG;
	/* The earlier keys find what has been removed since. An array loses none. */
	for (size_t at = is_hash(passage->was.type) ? 0 : earlier;
	     at < passage->copied.size && !err; at += key_size)
		err = copy_entry(passage, passage->copied.bytes + at, &entry);
	if (err == -E2BIG)
		return fail(err, "it holds more than this build has room for");
	return err < 0 ? fail(err, "%s", strerror(-err)) : 0;
}

int migration_copy(struct migration *migration)
{
	for (size_t i = 0; i < migration->count; i++) {
		struct passage *passage = &migration->passages[i];
		int err;

		if (passage->is_shared || !can_have_types(passage))
			continue;
		err = passage->was.type == BPF_MAP_TYPE_SK_STORAGE
			      ? socket_storage_copy(passage->old, bpf_map__fd(passage->map),
						    &passage->value)
			      : copy_entries(passage);
		if (err < 0)
			return fail(err, "cannot copy %s: %s", bpf_map__name(passage->map),
				    failure());
	}
	return 0;
}
