/*
 * A process mostly does again what it just did, to another file. A record that differs from a
 * recent one only in its time and path makes the same event but for those, and needs no
 * translation.
 */
#pragma once

#include "daemon/runs.h"
#include "journal/writer.h"
#include "kernel/ring.h"

/* It points into the ring, and into the journal's open block. */
struct original {
	const struct record *head;
	struct text rest; /* the fields after the path */
	uint64_t era;
	struct run *run;
	struct event_form form;
};

/* A record that is not decoded yet. */
struct sighting {
	const struct record *head;
	struct text path, rest;
	struct original *place; /* where its like would be */
};

/* Returns whether its `place` holds its like. */
bool repeat_find(struct text record, struct sighting *out);
/* For a record that had none, and whose event was the last to be appended. */
void repeat_expect(const struct sighting *sighting, const struct ring_record *record,
		   struct run *run, struct event_form form);
/* For when a block ends, and when anything but a record may have changed what records mean. */
void repeats_forget(void);
