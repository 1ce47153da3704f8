#include "gateway/postgres/message.h"

#include <sys/param.h>

#include "base/error.h"
#include "base/format.h"
#include "gateway/bounds.h"

enum {
	MAX_SHORT = STREAM_WINDOW - PACKET_HEAD_SIZE,
	MAX_STREAMED = (1 << 30) - 1, /* the server's own limit */
};

/* A layout has a letter of take_field() for each field. */
static const struct form {
	const char *title, *layout;
	u32 max_size;
} forms[128] = {
	['B'] = { "Bind", "ns", MAX_STREAMED },
	['C'] = { "Close", "kn", MAX_SHORT },
	['D'] = { "Describe", "kn", MAX_SHORT },
	['E'] = { "Execute", "n4", MAX_SHORT },
	['F'] = { "FunctionCall", "4", MAX_STREAMED },
	['H'] = { "Flush", "", MAX_SHORT },
	['P'] = { "Parse", "nqt", MAX_STATEMENT_SIZE },
	['Q'] = { "Query", "q", MAX_STATEMENT_SIZE },
	['S'] = { "Sync", "", MAX_SHORT },
	['X'] = { "Terminate", "", MAX_SHORT },
	['c'] = { "CopyDone", "", MAX_SHORT },
	['d'] = { "CopyData", "", MAX_STREAMED },
	['f'] = { "CopyFail", "q", MAX_SHORT },
};

static bool take_types(struct text *body)
{
	const u8 *count = (const u8 *)body->bytes;
	size_t size;

	if (body->size < sizeof(u16))
		return false;
	size = sizeof(u16) + sizeof(u32) * (count[0] << 8 | count[1]);
	return text_take(body, size).size == size;
}

static bool take_field(char field, struct text *body, struct client_message *message)
{
	switch (field) {
	case 'k':
		message->space = body->size ? *text_take(body, 1).bytes : '\0';
		return message->space == 'S' || message->space == 'P';
	case 'n':
		return packet_take_string(body, &message->name);
	case 's':
		return packet_take_string(body, &message->source);
	case 'q':
		if (!packet_take_string(body, &message->sql.bytes))
			return false;
		message->sql.size = (size_t)(body->bytes - message->sql.bytes) - 1;
		return true;
	case '4':
		return packet_take_u32(body, &message->number);
	default:
		return take_types(body);
	}
}

static bool take_fields(const char *layout, struct text *body, struct client_message *message)
{
	while (*layout && take_field(*layout, body, message))
		layout++;
	return !*layout;
}

int client_message_read(struct text input, struct client_message *out, size_t *needed)
{
	struct client_message message = { .name = "", .source = "" };
	int result = packet_peek(input, &message.head);
	const u8 type = (u8)message.head.type;
	const struct form *form = &forms[type < ARRAY_SIZE(forms) ? type : 0];
	const bool streams = form->max_size == MAX_STREAMED;
	const size_t size = streams ? MIN(message.head.size, (u32)MAX_SHORT) : message.head.size;
	struct text body;
	bool is_whole;

	*needed = 0;
	if (result <= 0)
		return result;
	if (!form->title)
		return fail(-EBADMSG, "the client sent a message of the unknown type 0x%02x", type);
	if (message.head.size > form->max_size)
		return fail(
			-E2BIG,
			"the client's %s message has %s bytes, and the limit is %s; send large values as parameters or by COPY",
			form->title, format_count(message.head.size).text,
			format_count(form->max_size).text);
	text_take(&input, PACKET_HEAD_SIZE);
	body = text_take(&input, size);
	is_whole = body.size == size;
	if ((is_whole || streams) && take_fields(form->layout, &body, &message) &&
	    (streams || !body.size)) {
		*out = message;
		return 1;
	}
	if (is_whole)
		return fail(-EBADMSG, "the client's %s message is malformed", form->title);
	*needed = size > MAX_SHORT ? PACKET_HEAD_SIZE + size : 0;
	return 0;
}
