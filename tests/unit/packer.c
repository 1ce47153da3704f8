/* The trees that the build makes of the packs. */
#include "policy/packs.h"
#include "support/policy_kit.h"

static void assert_same_node(node_t *one, node_t *other)
{
	assert_int_equal(one->type, other->type);
	assert_int_equal(one->start_mark.line, other->start_mark.line);
	assert_int_equal(one->start_mark.column, other->start_mark.column);
	if (one->type == YAML_SCALAR_NODE) {
		assert_int_equal(one->data.scalar.style, other->data.scalar.style);
		assert_int_equal(one->data.scalar.length, other->data.scalar.length);
		assert_string_equal(one->data.scalar.value, other->data.scalar.value);
	} else if (one->type == YAML_SEQUENCE_NODE) {
		assert_int_equal(document_count(one), document_count(other));
		assert_memory_equal(one->data.sequence.items.start,
				    other->data.sequence.items.start,
				    document_count(one) * sizeof(yaml_node_item_t));
	} else {
		size_t count = one->data.mapping.pairs.top - one->data.mapping.pairs.start;

		assert_int_equal(count,
				 other->data.mapping.pairs.top - other->data.mapping.pairs.start);
		assert_memory_equal(one->data.mapping.pairs.start, other->data.mapping.pairs.start,
				    count * sizeof(yaml_node_pair_t));
	}
}

static void the_build_has_parsed_each_pack_as_a_file_would_be(void **state)
{
	(void)state;
	for (size_t i = 0; i < pack_names.count; i++) {
		_cleanup_(document_free) struct document parsed = { 0 }, built = { 0 };
		const char *name = pack_names.words[i];

		assert_int_equal(document_parse(&parsed, name, text_of(pack_find(name))), 0);
		document_from_tree(&built, name, pack_tree(name));
		assert_int_equal(parsed.yaml.nodes.top - parsed.root, pack_tree(name)->node_count);
		for (size_t k = 0; k < pack_tree(name)->node_count; k++)
			assert_same_node(parsed.root + k, built.root + k);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(the_build_has_parsed_each_pack_as_a_file_would_be),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
