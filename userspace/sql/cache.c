/* Clients send the same statements again and again with other values, so scripts are kept by shape.
 */
#include <zlib.h>

#include "sql/parse.h"
#include "sql/shape.h"

enum {
	SLOTS = 1024,
	MAX_KEPT_BYTES = 4096,
};

/* A newer script takes the slot of an older one. */
static struct slot {
	char *key;
	size_t key_size;
	bool is_shape; /* or else the key is the text itself */
	struct sql_script script;
} slots[SLOTS];

static void share(const struct sql_script *script, struct sql_script *out)
{
	*out = (struct sql_script){ .count = script->count };
	if (script->count)
		out->statements =
			(struct sql_statement **)xreallocarray(NULL, script->count, sizeof(void *));
	for (size_t i = 0; i < script->count; i++)
		out->statements[i] = sql_statement_hold(script->statements[i]);
}

static struct slot *slot_for(struct text key)
{
	return &slots[crc32_z(0, (const u8 *)key.bytes, key.size) % SLOTS];
}

static bool recall(struct text key, bool is_shape, struct sql_script *out)
{
	const struct slot *slot = slot_for(key);

	if (slot->is_shape != is_shape ||
	    !text_equal(key, (struct text){ slot->key, slot->key_size }))
		return false;
	share(&slot->script, out);
	return true;
}

static void keep(struct text key, bool is_shape, const struct sql_script *script)
{
	struct slot *slot = slot_for(key);

	free(slot->key);
	sql_script_free(&slot->script);
	*slot = (struct slot){ text_to_string(key), key.size, is_shape, { 0 } };
	share(script, &slot->script);
}

void sql_parse(struct text sql, struct sql_script *out)
{
	char bytes[MAX_KEPT_BYTES];
	struct text shape = { bytes, 0 };
	enum likeness likeness;
	bool has_shape;

	if (!sql.size || sql.size > MAX_KEPT_BYTES) {
		sql_parse_afresh(sql, out);
		return;
	}
	has_shape = shape_of(sql, bytes, &shape.size);
	if ((has_shape && recall(shape, true, out)) || recall(sql, false, out))
		return;
	likeness = sql_parse_afresh(sql, out);
	if (has_shape && likeness == LIKE_SAME_SHAPE)
		keep(shape, true, out);
	else if (likeness != LIKE_NONE)
		keep(sql, false, out);
}
