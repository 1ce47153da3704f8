/* An event as others receive it. docs/events.md describes each format. */
#pragma once

#include "base/buffer.h"
#include "journal/event.h"
#include "journal/identity.h"

enum format {
	FORMAT_PROTOBUF,
	FORMAT_JSON,
	FORMAT_OCSF,
	FORMAT_OTLP,
};

enum framing {
	FRAMING_VARINT,
	FRAMING_BE32,
};

struct dialect {
	enum format format;
	enum framing framing;	  /* of protobuf */
	struct identity identity; /* what is empty is left out */
};

/*
 * Appends one event with its delimiter: a length before it, a newline after it, or for OTLP the tag
 * and length of a LogRecord.
 */
void format_record(struct buffer *out, const struct dialect *dialect, const struct event *event);
/* Wraps such OTLP records into one ExportLogsServiceRequest. */
void format_otlp_request(struct buffer *out, const struct dialect *dialect, struct text records);

/* The RFC 5424 severity of an event, as LOG_INFO and the like. OTLP's and OCSF's derive from it. */
int event_severity(const struct event *event);
