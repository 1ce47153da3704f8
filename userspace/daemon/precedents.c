#include "daemon/precedents.h"

#include "base/message.h"

enum {
	MAX_PRECEDENTS = 8,
	MAX_PRECEDENT_SIZE = 256 << 10,
};

static Precedent *precedents[MAX_PRECEDENTS];

const Precedent *precedent_find(struct text input)
{
	for (size_t i = 0; i < MAX_PRECEDENTS && precedents[i]; i++) {
		const ProtobufCBinaryData *known = &precedents[i]->input;

		if (text_equal(input, (struct text){ (const char *)known->data, known->len }))
			return precedents[i];
	}
	return NULL;
}

bool precedent_is_small(const Precedent *precedent)
{
	return precedent->input.len + precedent->tables.len <= MAX_PRECEDENT_SIZE;
}

void precedent_keep(Precedent *precedent)
{
	static size_t next;

	message_free(precedents[next]);
	precedents[next] = precedent;
	next = (next + 1) % MAX_PRECEDENTS;
}
