/* Writes rules as YAML in printable ASCII, in which no value can be more than a value. */
#pragma once

#include <yaml.h>

#include "base/buffer.h"

struct rule_writer {
	yaml_document_t document;
	int rules, rule; /* nodes: the list, and its last item */
};

void rule_writer_open(struct rule_writer *writer);
void rule_writer_close(struct rule_writer *writer);

/* Starts the next item of the list. */
void rule_writer_begin(struct rule_writer *writer);
/* Values are UTF-8. */
void rule_writer_put(struct rule_writer *writer, const char *key, const char *value);
void rule_writer_put_list(struct rule_writer *writer, const char *key, const char *const *values,
			  size_t count);
/* Appends the items, indented to stand under `rules:`. Only closing may follow. */
void rule_writer_finish(struct rule_writer *writer, struct buffer *out);

/* Appends one value, on one line, as it may stand after a key or within brackets. */
void rule_writer_spell(const char *value, struct buffer *out);
