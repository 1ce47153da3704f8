#include "export/format.h"

#include <syslog.h>

#include "export/ocsf.h"
#include "export/otlp.h"
#include "export/protobuf.h"
#include "journal/json.h"

void format_record(struct buffer *out, const struct dialect *dialect, const struct event *event)
{
	struct fields fields;

	fields_of_event(&fields, event);
	fields_add_host(&fields, dialect->identity.hostname, dialect->identity.host_id);
	switch (dialect->format) {
	case FORMAT_PROTOBUF:
		protobuf_append(out, &fields, dialect->framing);
		return;
	case FORMAT_OTLP:
		otlp_append(out, &fields, event);
		return;
	case FORMAT_JSON:
		json_put_object(out, &fields);
		break;
	case FORMAT_OCSF:
		ocsf_append(out, &fields, event);
		break;
	}
	buffer_append(out, "\n", 1);
}

int event_severity(const struct event *event)
{
	/* A rejected call has an event of its own, which is the warning. */
	if (event->op == REINS__V1__OP__OP_LABEL || event->op == REINS__V1__OP__OP_RELEASE ||
	    event->op == REINS__V1__OP__OP_ANSWER)
		return LOG_NOTICE;
	if (event->verdict == REINS__V1__VERDICT__VERDICT_KILL ||
	    event->op == REINS__V1__OP__OP_LOSS)
		return LOG_ERR;
	if (event->verdict == REINS__V1__VERDICT__VERDICT_DENY)
		return LOG_WARNING;
	if (event->verdict == REINS__V1__VERDICT__VERDICT_ASK ||
	    event->would > REINS__V1__VERDICT__VERDICT_ALLOW)
		return LOG_NOTICE;
	return LOG_INFO;
}
