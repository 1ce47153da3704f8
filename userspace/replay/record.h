/* One exported record as an event: the reverse of journal/fields.c. */
#pragma once

#include "base/buffer.h"
#include "journal/fields.h"

/* Zeroed is fresh. */
struct record_reader {
	struct event event; /* lasts until the next record */
	bool is_parsed;	    /* the latest had the right syntax, whatever else it lacked */

	/* Private. */
	struct buffer texts[EVENT_FIELD_COUNT];
};

/* Fields that this version does not know are passed over, as are the values of such enums. */
int record_read_json(struct record_reader *reader, struct text line);
int record_read_protobuf(struct record_reader *reader, struct text bytes);
void record_reader_free(struct record_reader *reader);
