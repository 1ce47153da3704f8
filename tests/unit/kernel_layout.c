/* Carrying a map's keys and values from one layout to another. */
#include "support/policy_kit.h"

#include "base/error.h"
#include "kernel/layout.h"

struct member {
	const char *name;
	int type;
	u32 offset;
};

static struct btf *types;
static int byte, word, wide, small_signed, wide_signed;

static int make_types(void **state)
{
	(void)state;
	types = btf__new_empty();
	byte = btf__add_typedef(types, "u8", btf__add_int(types, "unsigned char", 1, 0));
	word = btf__add_int(types, "unsigned", 4, 0);
	wide = btf__add_int(types, "unsigned long", 8, 0);
	small_signed = btf__add_int(types, "short", 2, BTF_INT_SIGNED);
	wide_signed = btf__add_int(types, "long", 8, BTF_INT_SIGNED);
	return 0;
}

static int free_types(void **state)
{
	(void)state;
	btf__free(types);
	return 0;
}

static int with_members(int id, const struct member *members)
{
	for (; members->name; members++)
		assert_int_equal(
			btf__add_field(types, members->name, members->type, 8 * members->offset, 0),
			0);
	return id;
}

#define MEMBERS(...) ((struct member[]){ __VA_ARGS__, { 0 } })
#define STRUCT(size, ...) structure(size, MEMBERS(__VA_ARGS__))
#define UNION(size, ...) with_members(btf__add_union(types, "u", size), MEMBERS(__VA_ARGS__))

static int structure(u32 size, const struct member *members)
{
	return with_members(btf__add_struct(types, "s", size), members);
}

static int array(int element, u32 count)
{
	return btf__add_array(types, word, element, count);
}

static struct layout layout(int id)
{
	return (struct layout){ types, (u32)id };
}

static void convert(int old, int new, const void *from, void *to)
{
	_cleanup_(conversion_free) struct conversion conversion = { 0 };

	assert_int_equal(conversion_plan(layout(old), layout(new), "map", false, &conversion), 0);
	conversion_apply(&conversion, from, to);
}

static void refuses(int old, int new, bool is_key, const char *cause)
{
	struct conversion conversion = { 0 };

	assert_int_not_equal(layout_digest(layout(old)), layout_digest(layout(new)));
	assert_int_equal(conversion_plan(layout(old), layout(new), "map", is_key, &conversion),
			 -ENOTSUP);
	assert_string_equal(failure(), cause);
}

static void fields_go_by_their_names(void **state)
{
	int old = STRUCT(12, { "a", word, 0 }, { "b", word, 4 }, { "padding", word, 8 });
	int moved = STRUCT(12, { "b", word, 0 }, { "added", word, 4 }, { "a", word, 8 });
	int fewer = STRUCT(4, { "b", word, 0 });
	u32 from[] = { 1, 2, 3 }, to[] = { 0, 7, 0 };

	(void)state;
	convert(old, moved, from, to);
	assert_memory_equal(to, ((u32[]){ 2, 7, 1 }), sizeof(to));
	to[0] = 0;
	convert(old, fewer, from, to);
	assert_memory_equal(to, ((u32[]){ 2, 7, 1 }), sizeof(to));
}

static void a_widened_number_keeps_its_value(void **state)
{
	short numbers[] = { -2, 0x7fff };
	long widened[] = { 0, -1, 5 };
	u32 large = UINT32_MAX;
	long unsigned_one = 0;

	(void)state;
	convert(array(small_signed, 2), array(wide_signed, 3), numbers, widened);
	assert_memory_equal(widened, ((long[]){ -2, 0x7fff, 5 }), sizeof(widened));
	convert(word, wide_signed, &large, &unsigned_one);
	assert_int_equal(unsigned_one, UINT32_MAX);
}

static void each_element_of_an_array_is_converted(void **state)
{
	int old = array(STRUCT(2, { "a", byte, 0 }, { "b", byte, 1 }), 2);
	int new = array(STRUCT(3, { "new", byte, 0 }, { "a", byte, 1 }, { "b", byte, 2 }), 2);
	char to[] = ".......";

	(void)state;
	old = STRUCT(4, { "list", old, 0 });
	new = STRUCT(7, { "first", byte, 0 }, { "list", new, 1 });
	convert(old, new, "wxyz", to);
	assert_string_equal(to, "..wx.yz");
}

static void a_digest_sees_fields_but_not_the_names_of_types(void **state)
{
	int one = STRUCT(8, { "a", word, 0 }, { "b", word, 4 });
	int swapped = STRUCT(8, { "b", word, 0 }, { "a", word, 4 });
	int alias = btf__add_typedef(types, "u32", word);
	int same = STRUCT(8, { "a", alias, 0 }, { "b", word, 4 });

	(void)state;
	assert_int_equal(layout_digest(layout(one)), layout_digest(layout(same)));
	assert_int_not_equal(layout_digest(layout(one)), layout_digest(layout(swapped)));
}

static void what_might_lose_a_value_is_refused(void **state)
{
	int pair = STRUCT(16, { "a", wide, 0 }, { "b", wide, 8 });
	int either = UNION(8, { "a", wide, 0 }, { "b", word, 0 });

	(void)state;
	refuses(pair, STRUCT(16, { "a", wide, 0 }, { "b", word, 8 }), false,
		"map.b has become narrower");
	refuses(pair, STRUCT(16, { "a", wide, 0 }, { "b", wide_signed, 8 }), false,
		"map.b has another sign");
	refuses(small_signed, wide, false, "map has another sign");
	refuses(pair, STRUCT(16, { "a", wide, 0 }, { "c", wide, 8 }), false,
		"map.b is gone, and may have become c");
	refuses(pair, STRUCT(8, { "a", wide, 0 }), true, "map.b is gone");
	refuses(pair, array(wide, 2), false, "map has another type");
	refuses(array(byte, 4), array(byte, 3), false, "map has become shorter");
	refuses(either, UNION(8, { "a", wide, 0 }, { "b", wide, 0 }), false, "map.b has changed");
	refuses(pair, STRUCT(16, { "a", wide, 0 }, { "", either, 8 }), false,
		"map has changed, and has bit-fields or unnamed members");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_go_by_their_names),
		cmocka_unit_test(a_widened_number_keeps_its_value),
		cmocka_unit_test(each_element_of_an_array_is_converted),
		cmocka_unit_test(a_digest_sees_fields_but_not_the_names_of_types),
		cmocka_unit_test(what_might_lose_a_value_is_refused),
	};

	return cmocka_run_group_tests(tests, make_types, free_types);
}
