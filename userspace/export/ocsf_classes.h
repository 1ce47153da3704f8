/* Which class and activity of OCSF an event is, and the attributes of each class. */
#pragma once

#include "export/ocsf_record.h"

struct ocsf_class {
	unsigned uid; /* its category's, and three digits */
	const char *name, *category;
};

struct activity {
	const struct ocsf_class *class;
	unsigned id;
	const char *name;
	void (*put)(struct ocsf_record *record); /* what the class has of its own, if anything */
};

struct activity ocsf_activity_of(const struct event *event);
