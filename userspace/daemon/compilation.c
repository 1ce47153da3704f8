#include "daemon/compilation.h"

#include <openssl/sha.h>

#include "anchor.h"
#include "daemon/quota.h"
#include "policy/rule.h"

static ProtobufCBinaryData hash(const void *bytes, size_t size)
{
	return (ProtobufCBinaryData){ SHA256_DIGEST_LENGTH,
				      xchecked(SHA256(bytes, size,
						      xcalloc(1, SHA256_DIGEST_LENGTH))) };
}

static void append_hash(struct buffer *out, const void *bytes, size_t size)
{
	xchecked(SHA256(bytes, size, (u8 *)buffer_reserve(out, SHA256_DIGEST_LENGTH)));
	buffer_commit(out, SHA256_DIGEST_LENGTH);
}

/* The daemon keeps only what events say of a rule, unless the gateway needs more. */
static Rule *outline_rule(Rule *whole)
{
	Rule *rule;

	if (whole->rights & GATEWAY_RIGHTS)
		return whole;
	rule = xcalloc(1, sizeof(*rule));
	reins__internal__rule__init(rule);
	rule->name = whole->name;
	rule->because = whole->because;
	rule->verdict = whole->verdict;
	rule->rights = whole->rights;
	return rule;
}

static Layer *outline(const Layer *whole)
{
	Layer *layer = xcalloc(1, sizeof(*layer));

	reins__internal__layer__init(layer);
	layer->kind = whole->kind;
	layer->audit = whole->audit;
	layer->ask_timeout = whole->ask_timeout;
	layer->approver = whole->approver;
	layer->credentials = whole->credentials;
	layer->n_credentials = whole->n_credentials;
	for (size_t i = 0; i < whole->n_rules; i++)
		array_push(layer->rules, layer->n_rules, outline_rule(whole->rules[i]));
	return layer;
}

static char *digest_of_layers(const LivePolicy *policy)
{
	_cleanup_(buffer_free) struct buffer content = { 0 }, digest = { 0 };
	struct buffer hex = { 0 };

	for (size_t i = 0; i < policy->n_layers; i++)
		if (policy->layers[i]->kind != LAYER_GUARD)
			message_append_framed(&content, policy->layers[i]);
	append_hash(&digest, content.bytes, content.size);
	buffer_printf(&hex, "sha256:");
	for (size_t i = 0; i < digest.size; i++)
		buffer_printf(&hex, "%02x", (u8)digest.bytes[i]);
	return hex.bytes;
}

static ProtobufCBinaryData key_of_layers(Layer *const *layers, size_t count)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };

	for (size_t i = 0; i < count; i++)
		message_append_framed(&content, layers[i]);
	return hash(content.bytes, content.size);
}

static int compile(const LivePolicy *policy, const Recipe *recipe, struct text input,
		   struct compilation *made)
{
	static Precedent precedent = REINS__INTERNAL__PRECEDENT__INIT;
	_cleanup_(buffer_free) struct buffer parts = { 0 };
	struct tables tables = { 0 };
	int err = tables_compile(policy->layers, policy->n_layers, recipe->resolver, &tables);

	if (err < 0)
		return err;
	precedent.input = (ProtobufCBinaryData){ input.size, (u8 *)input.bytes };
	precedent.tables = (ProtobufCBinaryData){ tables.count * sizeof(u32), (u8 *)tables.words };
	append_hash(&parts, made->recipe.bytes, made->recipe.size);
	append_hash(&parts, policy->tools, policy->n_tools * sizeof(*policy->tools));
	append_hash(&parts, precedent.tables.data, precedent.tables.len);
	precedent.key = hash(parts.bytes, parts.size);
	precedent.digest = digest_of_layers(policy);
	precedent.layers_key = key_of_layers(made->outlines, policy->n_layers);
	made->precedent = &precedent;
	if (precedent_is_small(&precedent))
		made->fresh = &precedent;
	else
		made->tables = tables;
	return 0;
}

/* With a page to spare, so that the anchors need not move them. */
static struct tables copy_tables(ProtobufCBinaryData bytes)
{
	size_t count = bytes.len / sizeof(u32);

	return (struct tables){ memcpy(xreallocarray(NULL, count + PAGE_WORDS, sizeof(u32)),
				       bytes.data, bytes.len),
				count };
}

int compilation_begin(const LivePolicy *policy, const Recipe *recipe, struct compilation *out)
{
	static struct buffer input;
	size_t recipe_start;
	int err;

	/* The recipe has all the layers but the guard, and that alone may have earlier tools. */
	if (policy->n_layers && policy->layers[0]->kind == LAYER_GUARD)
		message_append_framed(&input, policy->layers[0]);
	else
		buffer_append(&input, &(u32){ 0 }, sizeof(u32));
	recipe_start = input.size;
	message_append(&input, recipe);
	out->recipe = (struct text){ input.bytes + recipe_start, input.size - recipe_start };
	out->outlines = (Layer **)xcalloc(policy->n_layers, sizeof(Layer *));
	for (size_t i = 0; i < policy->n_layers; i++)
		out->outlines[i] = outline(policy->layers[i]);
	out->precedent = precedent_find(buffer_text(&input));
	err = out->precedent ? 0 : compile(policy, recipe, buffer_text(&input), out);
	if (!err && !out->tables.words)
		out->tables = copy_tables(out->precedent->tables);
	return err;
}

/* The anchors change the header, and follow the rest. */
static ProtobufCBinaryData key_with_anchors(const struct compilation *made)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	const Precedent *precedent = made->precedent;
	const u32 *first = made->tables.words + anchors_start(table_header(&made->tables));
	const u32 *end = made->tables.words + made->tables.count;

	while (end > first && !end[-1])
		end--;
	buffer_append(&content, precedent->key.data, precedent->key.len);
	buffer_append(&content, made->tables.words, sizeof(struct tables_header));
	buffer_append(&content, first, (size_t)(end - first) * sizeof(u32));
	return hash(content.bytes, content.size);
}

void compilation_end(const struct compilation *made, LivePolicy *policy)
{
	policy->key = key_with_anchors(made);
	policy->digest = made->precedent->digest;
	policy->layers_key = made->precedent->layers_key;
	policy->layers = made->outlines;
	policy->has_gateway = table_header(&made->tables)->denied >> RIGHT_BYPASS & 1;
	policy->cost = made->recipe.size + made->tables.count * sizeof(u32) +
		       KEPT_BYTE_COST * protobuf_c_message_get_packed_size(&policy->base);
}
