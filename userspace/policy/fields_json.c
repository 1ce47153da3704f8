#include <float.h>

#include "base/error.h"
#include "policy/fields.h"

/* An object or an array that is being listed. */
struct level {
	json_t *container;
	void *member; /* the next of an object */
	size_t index; /* the next of an array */
	struct text key;
	u32 parent; /* of what it holds */
};

struct walk {
	struct fields *fields;
	struct level *levels;
	size_t depth;
};

/* 1e2 and 100.0 are 100 to a server, and so to a rule. */
static void write_real(double number, struct buffer *out)
{
	if (number > -1e18 && number < 1e18 && number == (double)(long long)number) {
		buffer_printf(out, "%lld", (long long)number);
		return;
	}
	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		out->size = 0;
		buffer_printf(out, "%.*g", digits, number);
		if (strtod(out->bytes, NULL) == number)
			return;
	}
}

static void write_number(const json_t *number, struct buffer *out)
{
	if (json_is_integer(number))
		buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(number));
	else
		write_real(json_real_value(number), out);
}

bool number_respell(const char *text, struct buffer *out)
{
	json_auto_t *value = json_loads(text, JSON_DECODE_ANY, NULL);

	if (json_is_number(value))
		write_number(value, out);
	return json_is_number(value);
}

static struct text text_of_scalar(struct fields *fields, const json_t *value)
{
	struct buffer number = { 0 };

	if (json_is_string(value))
		return (struct text){ json_string_value(value), json_string_length(value) };
	if (!json_is_number(value))
		return text_of(json_is_null(value)   ? "null"
			       : json_is_true(value) ? "true"
						     : "false");
	write_number(value, &number);
	return fields_keep(fields, &number);
}

static void enter(struct walk *walk, json_t *container, struct text key, u32 parent)
{
	const struct level level = { container, json_object_iter(container), 0, key, parent };

	array_push(walk->levels, walk->depth, level);
}

static void add_value(struct walk *walk, json_t *value, struct text key, u32 parent)
{
	struct fields *fields = walk->fields;

	if (json_is_array(value)) {
		enter(walk, value, key, parent);
		return;
	}
	if (json_is_object(value)) {
		fields_push(fields, key, text_of(OBJECT_VALUE), KIND_OBJECT);
		enter(walk, value, key, (u32)fields->count);
	} else {
		fields_push(fields, key, text_of_scalar(fields, value), KIND_SCALAR);
	}
	fields->list[fields->count - 1].parent = parent;
}

static void advance(struct walk *walk)
{
	struct level *level = &walk->levels[walk->depth - 1];
	void *member = level->member;

	if (member) {
		level->member = json_object_iter_next(level->container, member);
		add_value(walk, json_object_iter_value(member),
			  text_of(json_object_iter_key(member)), level->parent);
	} else if (level->index < json_array_size(level->container)) {
		add_value(walk, json_array_get(level->container, level->index++), level->key,
			  level->parent);
	} else {
		if (level->parent)
			walk->fields->list[level->parent - 1].end = (u32)walk->fields->count;
		walk->depth--;
	}
}

/* The library's own words would quote the body. */
static int refuse(const json_error_t *error)
{
	switch (json_error_code(error)) {
	case json_error_duplicate_key:
		return fail(-EBADMSG,
			    "its JSON has a repeated key, before byte %d; send each key once",
			    error->position);
	case json_error_null_byte_in_key:
		return fail(-EBADMSG, "a key of its JSON holds a NUL, before byte %d; remove that",
			    error->position);
	case json_error_numeric_overflow:
		return fail(
			-EBADMSG,
			"a number of its JSON is too large, before byte %d; send it as a string",
			error->position);
	case json_error_stack_overflow:
		return fail(-EBADMSG, "its JSON nests more than %d levels deep; flatten it",
			    JSON_PARSER_MAX_DEPTH);
	default:
		return fail(-EBADMSG,
			    "its JSON is malformed near byte %d; send one valid value, in UTF-8",
			    error->position);
	}
}

int fields_add_json(struct fields *fields, struct text json)
{
	struct walk walk = { .fields = fields };
	json_error_t error;

	fields->json =
		json_loadb(json.bytes, json.size,
			   JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
	if (!fields->json)
		return refuse(&error);
	enter(&walk, fields->json, (struct text){ 0 }, 0);
	while (walk.depth)
		advance(&walk);
	free(walk.levels);
	return 0;
}
