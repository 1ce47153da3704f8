/*
 * The input is the request in which a user sends a run's layers, which the daemon compiles as root.
 * They are refused with a cause, or give tables in which the kernel's matcher stays within bounds,
 * and under which the guard still holds. Mutations follow the message's structure.
 */
#include "base/message.h"
#include "base/places.h"
#include "client/client.h"
#include "policy/approver.h"
#include "policy/guard.h"
#include "policy/rule.h"
#include "support/fuzz_policy.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

enum {
	MAX_LAYERS = 4,
	GROWTH = 16, /* bytes of a text in one mutation */
};

static ProtobufCMessage *new_message(const ProtobufCMessageDescriptor *type)
{
	return message_parse(type, text_of(""));
}

static ProtobufCBinaryData mutated(const void *bytes, size_t size)
{
	uint8_t *copy = xcalloc(size + GROWTH + 1, 1);

	if (size)
		memcpy(copy, bytes, size);
	size = LLVMFuzzerMutate(copy, size, size + GROWTH);
	copy[size] = 0;
	return (ProtobufCBinaryData){ size, copy };
}

static size_t width_of(ProtobufCType type)
{
	switch (type) {
	case PROTOBUF_C_TYPE_BYTES:
		return sizeof(ProtobufCBinaryData);
	case PROTOBUF_C_TYPE_STRING:
	case PROTOBUF_C_TYPE_MESSAGE:
		return sizeof(void *);
	case PROTOBUF_C_TYPE_FIXED64:
	case PROTOBUF_C_TYPE_UINT64:
		return sizeof(uint64_t);
	default:
		return sizeof(uint32_t);
	}
}

static void mutate_message(ProtobufCMessage *message, unsigned *seed);

/* A zeroed value is a new one. */
static void mutate_value(const ProtobufCFieldDescriptor *field, void *value, unsigned *seed)
{
	if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
		ProtobufCMessage **message = value;

		*message = *message ?: new_message(field->descriptor);
		mutate_message(*message, seed);
	} else if (field->type == PROTOBUF_C_TYPE_STRING) {
		char **string = value, *old = *string;

		*string = (char *)mutated(old, text_of(old).size).data;
		if (old != field->default_value)
			free(old);
	} else if (field->type == PROTOBUF_C_TYPE_BYTES) {
		ProtobufCBinaryData *data = value, old = *data;

		*data = mutated(old.data, old.len);
		free(old.data);
	} else if (rand_r(seed) % 4) {
		*(uint32_t *)value ^= 1U << rand_r(seed) % 10;
	} else {
		(void)LLVMFuzzerMutate(value, width_of(field->type), width_of(field->type));
	}
}

static void mutate_field(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field,
			 unsigned *seed)
{
	char *member = (char *)message + field->offset, **array = (char **)member;
	size_t *count = (size_t *)((char *)message + field->quantifier_offset);
	size_t width = width_of(field->type), index;

	if (field->label != PROTOBUF_C_LABEL_REPEATED) {
		mutate_value(field, member, seed);
		return;
	}
	index = !*count || rand_r(seed) % 8 == 0 ? *count : (size_t)rand_r(seed) % *count;
	if (index == *count) {
		*array = xreallocarray(*array, ++*count, width);
		memset(*array + index * width, 0, width);
	}
	mutate_value(field, *array + index * width, seed);
}

static void mutate_message(ProtobufCMessage *message, unsigned *seed)
{
	const ProtobufCMessageDescriptor *type = message->descriptor;
	const ProtobufCFieldDescriptor *field =
		&type->fields[(size_t)rand_r(seed) % type->n_fields];

	if (type == &reins__internal__request__descriptor)
		field = protobuf_c_message_descriptor_get_field_by_name(type, "layers");
	else if (type == &reins__internal__layer__descriptor && rand_r(seed) % 2)
		field = protobuf_c_message_descriptor_get_field_by_name(type, "rules");
	mutate_field(message, field, seed);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
	_cleanup_(message_freep) ProtobufCMessage *request = message_parse(
		&reins__internal__request__descriptor, (struct text){ (char *)bytes, size });

	if (!request || seed % 8 == 0)
		return LLVMFuzzerMutate(bytes, size, room);
	mutate_message(request, &seed);
	return protobuf_c_message_get_packed_size(request) > room
		       ? size
		       : protobuf_c_message_pack(request, bytes);
}

static enum verdict verdict_of(const struct compiled_policy *policy, struct request request)
{
	return evaluate(policy, &(struct question){ .requests = &request, .count = 1 }).verdict;
}

static enum verdict file_verdict(const struct compiled_policy *policy, enum right right, char *path)
{
	return verdict_of(policy, (struct request){ .right = right,
						    .names = { &path, 1 },
						    .called_as = path,
						    .arguments = { &path, 1 } });
}

static void ask_about_host(struct request request, void *policy)
{
	(void)verdict_of(policy, request);
}

static void ask_about_targets(struct compiled_policy *policy, const Rule *rule)
{
	for (size_t i = 0; i < rule->n_targets; i++) {
		if (rule_is_for_hosts(rule))
			visit_hosts_near(rule->targets[i], ask_about_host, policy);
		else
			(void)file_verdict(policy, (enum right)__builtin_ctz(rule->rights),
					   rule->targets[i]);
	}
}

static void check_named_file(const char *path, void *data)
{
	(void)data;
	require(!*path || *path == '/');
}

/* In the order of daemon/assembly.c. `layers` starts with room for the guard. */
static int compile(Layer **layers, size_t count, struct tables *out)
{
	static const struct guarded guarded = { .state_dir = "/state" };
	int err;

	for (size_t i = 1; i < count; i++) {
		if (!asking_is_sound(layers[i]))
			return fail(-EINVAL, "an approver is malformed");
		layers[i]->kind = LAYER_OWN;
	}
	err = guard_layer_make(&guarded, layers + 1, count - 1, NULL, layers);
	if (!err)
		err = conditions_list(layers, count, &(struct conditions){ 0 });
	return err < 0 ? err : tables_compile(layers, count, NULL, out);
}

static void check(struct compiled_policy *policy)
{
	require(file_verdict(policy, RIGHT_READ, "/state/signing-key") >= VERDICT_DENY);
	require(file_verdict(policy, RIGHT_CONNECT, CONTROL_SOCKET) >= VERDICT_DENY);
	for (size_t i = 1; i < policy->layer_count; i++) {
		layer_visit_named_files(policy->layers[i], check_named_file, NULL);
		for (size_t j = 0; j < policy->layers[i]->n_rules; j++)
			ask_about_targets(policy, policy->layers[i]->rules[j]);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(message_freep) Request *request = message_parse(
		&reins__internal__request__descriptor, (struct text){ (const char *)bytes, size });
	Layer *layers[1 + MAX_LAYERS] = { NULL };
	struct compiled_policy policy = { .layers = layers };

	if (!request || !request->n_layers || request->n_layers > MAX_LAYERS)
		return 0;
	memcpy((void *)(layers + 1), (void *)request->layers, request->n_layers * sizeof(Layer *));
	policy.layer_count = 1 + request->n_layers;
	failure_set("%s", "");
	if (compile(layers, policy.layer_count, &policy.tables) < 0)
		require(*failure());
	else
		check(&policy);
	tables_free(&policy.tables);
	message_free(layers[0]);
	return 0;
}
