/* A step of the build: prints the YAML on standard input as the initialiser of a `struct tree`. */
#include <stdio.h>
#include <yaml.h>

static void print_numbers(const yaml_node_t *node)
{
	printf("%d, %zu, %zu, ", node->type, node->start_mark.line, node->start_mark.column);
	if (node->type == YAML_SCALAR_NODE) {
		printf("2, %zu, %d,", node->data.scalar.length, node->data.scalar.style);
	} else if (node->type == YAML_SEQUENCE_NODE) {
		const yaml_node_item_t *item = node->data.sequence.items.start;

		printf("%td,", node->data.sequence.items.top - item);
		for (; item < node->data.sequence.items.top; item++)
			printf(" %d,", *item);
	} else {
		const yaml_node_pair_t *pair = node->data.mapping.pairs.start;

		printf("%td,", 2 * (node->data.mapping.pairs.top - pair));
		for (; pair < node->data.mapping.pairs.top; pair++)
			printf(" %d, %d,", pair->key, pair->value);
	}
	printf("\n");
}

static void print_scalar(const yaml_node_t *node)
{
	printf("\"");
	for (size_t i = 0; i <= node->data.scalar.length; i++)
		printf("\\x%02x", node->data.scalar.value[i]);
	printf("\"\n");
}

static void print_tree(const yaml_node_t *first, const yaml_node_t *end)
{
	printf("{ %td, (const int[]){\n", end - first);
	for (const yaml_node_t *node = first; node < end; node++)
		print_numbers(node);
	printf("},\n");
	for (const yaml_node_t *node = first; node < end; node++)
		if (node->type == YAML_SCALAR_NODE)
			print_scalar(node);
	printf("},\n");
}

int main(void)
{
	yaml_document_t document;
	yaml_parser_t parser;

	if (!yaml_parser_initialize(&parser))
		return 1;
	yaml_parser_set_input_file(&parser, stdin);
	if (!yaml_parser_load(&parser, &document)) {
		(void)fprintf(stderr, "line %zu: %s\n", parser.problem_mark.line + 1,
			      parser.problem ?: "out of memory");
		return 1;
	}
	print_tree(document.nodes.start, document.nodes.top);
	return fflush(stdout) != 0 || ferror(stdout);
}
