#include "query/rule_writer.h"

#include <strings.h>

/* Given UTF-8, libyaml fails only for lack of memory. */
static int must(int result)
{
	if (!result)
		abort();
	return result;
}

void rule_writer_open(struct rule_writer *writer)
{
	must(yaml_document_initialize(&writer->document, NULL, NULL, NULL, true, true));
	writer->rules = must(
		yaml_document_add_sequence(&writer->document, NULL, YAML_BLOCK_SEQUENCE_STYLE));
}

void rule_writer_close(struct rule_writer *writer)
{
	yaml_document_delete(&writer->document);
}

void rule_writer_begin(struct rule_writer *writer)
{
	writer->rule =
		must(yaml_document_add_mapping(&writer->document, NULL, YAML_BLOCK_MAPPING_STYLE));
	must(yaml_document_append_sequence_item(&writer->document, writer->rules, writer->rule));
}

/* libyaml quotes what its syntax needs quoted, but would break a line at a newline. */
static yaml_scalar_style_t style_of(const char *value)
{
	for (const char *at = value; *at; at++)
		if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
			return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	if (strchr(value, ' ') || strcmp(value, "~") == 0 || strcasecmp(value, "null") == 0)
		return YAML_SINGLE_QUOTED_SCALAR_STYLE;
	return YAML_ANY_SCALAR_STYLE;
}

static int add_scalar(struct rule_writer *writer, const char *value)
{
	return must(yaml_document_add_scalar(&writer->document, NULL, (const yaml_char_t *)value,
					     -1, style_of(value)));
}

static void put_node(struct rule_writer *writer, const char *key, int node)
{
	must(yaml_document_append_mapping_pair(&writer->document, writer->rule,
					       add_scalar(writer, key), node));
}

void rule_writer_put(struct rule_writer *writer, const char *key, const char *value)
{
	put_node(writer, key, add_scalar(writer, value));
}

void rule_writer_put_list(struct rule_writer *writer, const char *key, const char *const *values,
			  size_t count)
{
	int list =
		must(yaml_document_add_sequence(&writer->document, NULL, YAML_FLOW_SEQUENCE_STYLE));

	for (size_t i = 0; i < count; i++)
		must(yaml_document_append_sequence_item(&writer->document, list,
							add_scalar(writer, values[i])));
	put_node(writer, key, list);
}

static int collect(void *buffer, unsigned char *bytes, size_t size)
{
	buffer_append(buffer, bytes, size);
	return true;
}

void rule_writer_finish(struct rule_writer *writer, struct buffer *out)
{
	_cleanup_(yaml_emitter_delete) yaml_emitter_t emitter;
	_cleanup_(buffer_free) struct buffer yaml = { 0 };

	must(yaml_emitter_initialize(&emitter));
	yaml_emitter_set_output(&emitter, collect, &yaml);
	yaml_emitter_set_unicode(&emitter, false);
	yaml_emitter_set_width(&emitter, -1);
	must(yaml_emitter_dump(&emitter, &writer->document));
	for (char *rest = yaml.bytes; rest && *rest;)
		buffer_printf(out, "  %s\n", strsep(&rest, "\n"));
}

void rule_writer_spell(const char *value, struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	const size_t before = strlen("  - k: ["), after = strlen("]\n");
	struct rule_writer writer;

	rule_writer_open(&writer);
	rule_writer_begin(&writer);
	rule_writer_put_list(&writer, "k", &value, 1);
	rule_writer_finish(&writer, &line);
	rule_writer_close(&writer);
	buffer_append(out, line.bytes + before, line.size - before - after);
}
