/* Lists of variables, each written as NAME=VALUE. */
#pragma once

#include "base/string_list.h"

static inline struct text variable_name(const char *variable)
{
	return (struct text){ variable, strcspn(variable, "=") };
}

static inline const char *variable_value(const char *variable)
{
	const char *equals = strchr(variable, '=');

	return equals ? equals + 1 : "";
}

/* The value of the first with this name, or NULL. */
static inline const char *variables_find(char *const *list, size_t count, struct text name)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(variable_name(list[i]), name))
			return variable_value(list[i]);
	return NULL;
}

/* Unless the name is empty, or is there already. */
static inline void variables_add(struct strings *variables, struct text name, const char *value)
{
	if (name.size && !variables_find(variables->list, variables->count, name))
		strings_take(variables, xasprintf("%.*s=%s", (int)name.size, name.bytes, value));
}

/* Of a list that ends with NULL. */
static inline size_t variables_count(char *const *list)
{
	size_t count = 0;

	while (list && list[count])
		count++;
	return count;
}
