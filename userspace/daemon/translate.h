/* From the kernel's records to the journal's events. */
#pragma once

#include "journal/event.h"
#include "kernel/ring.h"

/* What turns the kernel's times and pids into the host's. */
struct epoch {
	uint32_t boot;
	uint64_t boot_time; /* nanoseconds since 1970 */
};

/* Fills in all but the agent's name. Returns false for a record that is no event. */
bool translate(const struct ring_record *record, const struct epoch *epoch, struct event *event);
/* The labels that the record's action set, and the event for one of them. */
u64 record_gained(const struct ring_record *record);
struct event translate_gain(const struct ring_record *record, const struct event *cause,
			    unsigned label);
