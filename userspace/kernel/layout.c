#include "kernel/layout.h"

#include <string.h>

#include "base/error.h"
#include "portable.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a widened number keeps its first byte");

/* A type, where it lies in the whole. */
struct part {
	struct layout layout;
	u32 offset;
};

struct planner {
	struct conversion conversion;
	bool is_key; /* keys that differed only in a dropped field would become one */
};

static const struct btf_type *type_of(struct layout layout)
{
	return btf__type_by_id(layout.types, (u32)btf__resolve_type(layout.types, layout.id));
}

static u32 size_of(struct layout layout)
{
	return (u32)btf__resolve_size(layout.types, layout.id);
}

static bool is_number(const struct btf_type *type)
{
	return btf_is_int(type) || btf_is_any_enum(type);
}

static bool is_signed(const struct btf_type *type)
{
	return btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED
				: btf_is_any_enum(type) && btf_kflag(type);
}

static const char *member_name(struct layout whole, u32 index)
{
	return btf__name_by_offset(whole.types, btf_members(type_of(whole))[index].name_off);
}

static struct part member_of(struct part whole, u32 index)
{
	const struct btf_type *type = type_of(whole.layout);

	return (struct part){ { whole.layout.types, btf_members(type)[index].type },
			      whole.offset + btf_member_bit_offset(type, index) / 8 };
}

static struct part element_of(struct part array, u32 index)
{
	struct layout element = { array.layout.types, btf_array(type_of(array.layout))->type };

	return (struct part){ element, array.offset + index * size_of(element) };
}

u64 layout_digest(struct layout layout)
{
	const struct btf_type *type = layout.id ? type_of(layout) : NULL;
	const struct part whole = { layout, 0 };
	u64 digest;

	if (!type)
		return 0;
	digest = digest_mix(digest_mix(0, size_of(layout)),
			    is_number(type) ? is_signed(type) : 2 + btf_kind(type));
	if (btf_is_array(type))
		return digest_mix(digest, layout_digest(element_of(whole, 0).layout));
	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		for (const char *letter = member_name(layout, i); *letter; letter++)
			digest = digest_mix(digest, (u8)*letter);
		digest = digest_mix(digest, btf_member_bit_offset(type, i));
		digest = digest_mix(digest, btf_member_bitfield_size(type, i));
		digest = digest_mix(digest, layout_digest(member_of(whole, i).layout));
	}
	return digest;
}

static void add_move(struct planner *planner, struct move move)
{
	struct conversion *all = &planner->conversion;
	struct move *last = all->count ? &all->moves[all->count - 1] : NULL;

	if (last && !last->sign_size && last->from + last->size == move.from &&
	    last->to + last->size == move.to) {
		last->size += move.size;
		last->sign_size = move.sign_size;
	} else {
		array_push(all->moves, all->count, move);
	}
}

/* Negative if there is none. */
static int find_member(struct layout whole, const char *name)
{
	for (u32 i = 0; i < btf_vlen(type_of(whole)); i++)
		if (strcmp(member_name(whole, i), name) == 0)
			return (int)i;
	return -1;
}

/* New fields take their room from these. */
static bool is_filler(const char *name)
{
	return !strcmp(name, "padding") || !strcmp(name, "reserved") || !strcmp(name, "spare") ||
	       !strcmp(name, "slack");
}

/* The name of a field that only `one` has, or NULL. */
static const char *find_own_field(struct layout one, struct layout other)
{
	for (u32 i = 0; i < btf_vlen(type_of(one)); i++)
		if (!is_filler(member_name(one, i)) && find_member(other, member_name(one, i)) < 0)
			return member_name(one, i);
	return NULL;
}

static bool has_plain_members(struct layout whole)
{
	const struct btf_type *type = type_of(whole);

	for (u32 i = 0; i < btf_vlen(type); i++)
		if (btf_member_bitfield_size(type, i) || !*member_name(whole, i))
			return false;
	return true;
}

static int plan(struct planner *planner, struct part old, struct part new, const char *name);

static int plan_struct(struct planner *planner, struct part old, struct part new, const char *name)
{
	const char *dropped = find_own_field(old.layout, new.layout);
	const char *added = find_own_field(new.layout, old.layout);
	int err = 0;

	if (dropped && planner->is_key)
		return fail(-ENOTSUP, "%s.%s is gone", name, dropped);
	if (dropped && added)
		return fail(-ENOTSUP, "%s.%s is gone, and may have become %s", name, dropped,
			    added);
	for (u32 i = 0; i < btf_vlen(type_of(old.layout)) && !err; i++) {
		const char *field = member_name(old.layout, i);
		_cleanup_(freep) char *path = xasprintf("%s.%s", name, field);
		int index = find_member(new.layout, field);
		struct part from = member_of(old, i), to;

		if (index < 0)
			continue;
		to = member_of(new, (u32)index);
		if (!is_filler(field) || layout_digest(from.layout) == layout_digest(to.layout))
			err = plan(planner, from, to, path);
	}
	return err;
}

/* Nothing tells which member is in use, so each must stay as it is. */
static int plan_union(struct planner *planner, struct part old, struct part new, const char *name)
{
	for (u32 i = 0; i < btf_vlen(type_of(old.layout)); i++) {
		const char *field = member_name(old.layout, i);
		int index = find_member(new.layout, field);

		if (index < 0 || layout_digest(member_of(old, i).layout) !=
					 layout_digest(member_of(new, (u32)index).layout))
			return fail(-ENOTSUP, "%s.%s has changed", name, field);
	}
	add_move(planner, (struct move){ old.offset, new.offset, size_of(old.layout), 0 });
	return 0;
}

static int plan_array(struct planner *planner, struct part old, struct part new, const char *name)
{
	u32 count = btf_array(type_of(old.layout))->nelems;
	int err = 0;

	if (btf_array(type_of(new.layout))->nelems < count)
		return fail(-ENOTSUP, "%s has become shorter", name);
	for (u32 i = 0; i < count && !err; i++)
		err = plan(planner, element_of(old, i), element_of(new, i), name);
	return err;
}

static int plan_number(struct planner *planner, struct part old, struct part new, const char *name)
{
	const struct btf_type *from = type_of(old.layout), *to = type_of(new.layout);

	if (to->size < from->size)
		return fail(-ENOTSUP, "%s has become narrower", name);
	if (is_signed(from) != is_signed(to) && (is_signed(from) || to->size == from->size))
		return fail(-ENOTSUP, "%s has another sign", name);
	add_move(planner, (struct move){ old.offset, new.offset, from->size,
					 is_signed(from) ? to->size - from->size : 0 });
	return 0;
}

static int plan(struct planner *planner, struct part old, struct part new, const char *name)
{
	const struct btf_type *from = type_of(old.layout), *to = type_of(new.layout);

	if (layout_digest(old.layout) == layout_digest(new.layout)) {
		add_move(planner, (struct move){ old.offset, new.offset, size_of(old.layout), 0 });
		return 0;
	}
	if (is_number(from) && is_number(to))
		return plan_number(planner, old, new, name);
	if (btf_is_array(from) && btf_is_array(to))
		return plan_array(planner, old, new, name);
	if (btf_kind(from) != btf_kind(to) || !btf_is_composite(from))
		return fail(-ENOTSUP, "%s has another type", name);
	if (!has_plain_members(old.layout) || !has_plain_members(new.layout))
		return fail(-ENOTSUP, "%s has changed, and has bit-fields or unnamed members",
			    name);
	return (btf_is_union(from) ? plan_union : plan_struct)(planner, old, new, name);
}

int conversion_plan(struct layout old, struct layout new, const char *name, bool is_key,
		    struct conversion *out)
{
	struct planner planner = { .is_key = is_key };
	int err = plan(&planner, (struct part){ old, 0 }, (struct part){ new, 0 }, name);

	if (err < 0)
		conversion_free(&planner.conversion);
	else
		*out = planner.conversion;
	return err;
}

struct conversion conversion_verbatim(u32 size)
{
	struct planner planner = { 0 };

	add_move(&planner, (struct move){ .size = size });
	return planner.conversion;
}

void conversion_apply(const struct conversion *conversion, const void *old, void *new)
{
	for (size_t i = 0; i < conversion->count; i++) {
		const struct move *move = &conversion->moves[i];
		signed char *end =
			mempcpy((char *)new + move->to, (const char *)old + move->from, move->size);

		if (move->sign_size)
			memset(end, end[-1] < 0 ? -1 : 0, move->sign_size);
	}
}

void conversion_free(struct conversion *conversion)
{
	free(conversion->moves);
	*conversion = (struct conversion){ 0 };
}
