/* What a run's events tell about its files and hosts, beyond what each says of itself. */
#pragma once

#include "replay/judge.h"

/* Of one name. */
struct fact {
	u8 kind; /* an enum file_kind */
	bool exists;
	bool was_folder;    /* from before the run made anything there */
	bool was_asked;	    /* so it may have a standing approval */
	bool was_looked_up; /* of a host */
	bool was_relayed;   /* of an endpoint: the gateway saw what was said there */
};

/* Zeroed knows nothing. */
struct facts {
	struct fact_slot *slots; /* at most half are taken */
	size_t count, slot_count;
	uint64_t seed;
};

void facts_learn(struct facts *facts, const struct event *event);
struct fact facts_about(const struct facts *facts, struct text name);
void facts_free(struct facts *facts);

/* The name of an event's address and port. */
struct formatted endpoint_name(const struct event *event);
