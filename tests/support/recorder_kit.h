/*
 * Feeds records to the daemon's recorder, for one run. A program that includes this is among
 * RECORDER_PROGRAMS in tests.mk, where the linker puts this ring in place of the kernel's.
 */
#pragma once

#include <sys/eventfd.h>

#include "base/message.h"
#include "daemon/recorder.h"

enum {
	RUN = 0x7f3a9c21,
};

struct daemon reinsd;

static _Alignas(u64) char ring_data[RING_SIZE + MAX_PATH];
static u64 committed, produced;
static struct buffer next_fields;

int __wrap_ring_open(int fd, struct ring *out); /* NOLINT */
int __wrap_ring_open(int fd, struct ring *out)	/* NOLINT */
{
	(void)fd;
	*out = (struct ring){ .committed = &committed,
			      .produced = &produced,
			      .data = ring_data,
			      .mask = RING_SIZE - 1 };
	return 0;
}

static void add_field(enum field field, struct text value)
{
	buffer_add(&next_fields, text_of_value((&(struct field_header){ field, (u16)value.size })));
	buffer_add(&next_fields, value);
}

/* Makes a record of the fields so far. */
static void produce(const struct record *head)
{
	char *room = ring_data + produced % RING_SIZE;
	u32 size = (u32)(sizeof(*head) + next_fields.size);

	memcpy(room, &size, sizeof(size));
	memcpy(room + BPF_RINGBUF_HDR_SZ, head, sizeof(*head));
	memcpy(room + BPF_RINGBUF_HDR_SZ + sizeof(*head), next_fields.bytes ?: "",
	       next_fields.size);
	produced += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7U;
	next_fields.size = 0;
}

static int start_recorder(const char *state_dir)
{
	static struct contexts contexts;
	static struct shared shared;
	LiveState state = REINS__INTERNAL__LIVE_STATE__INIT;
	RunInfo info = REINS__INTERNAL__RUN_INFO__INIT;

	reinsd = (struct daemon){
		.state_dir = state_dir,
		.kernel = { .shared = &shared,
			    .contexts = &contexts,
			    .ring = eventfd(0, 0),
			    .programs = -1 },
	};
	info.id = RUN;
	info.agent = "pi";
	state.info = &info;
	run_add(message_copy(&state), NULL, 0, 0);
	return recorder_open() ?: recorder_attach();
}
