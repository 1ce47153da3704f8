#include "journal/event.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "base/memory.h"
#include "journal/details.h"

static const char *name_in(const char *const *names, size_t count, unsigned value)
{
	return value < count ? names[value] : "unknown";
}

const char *event_op_name(Op op)
{
	static const char *const names[] = {
		"",	      "read",	 "write",   "create", "mkdir",	 "delete",
		"truncate",   "setattr", "rename",  "link",   "symlink", "fork",
		"exec",	      "exit",	 "connect", "listen", "accept",	 "close",
		"guard",      "start",	 "end",	    "policy", "loss",	 "dns",
		"checkpoint", "label",	 "release", "answer", "request", "query",
	};

	return name_in(names, ARRAY_SIZE(names), op);
}

const char *event_verdict_name(Verdict verdict)
{
	static const char *const names[] = { "", "allow", "ask", "deny", "kill" };

	return name_in(names, ARRAY_SIZE(names), verdict);
}

const char *event_protocol_name(Protocol protocol)
{
	static const char *const names[] = { "", "tcp", "udp", "icmp", "other", "unix" };

	return name_in(names, ARRAY_SIZE(names), protocol);
}

bool op_changes_file(Op op)
{
	return op >= REINS__V1__OP__OP_WRITE && op <= REINS__V1__OP__OP_SYMLINK;
}

struct event *event_copy(const struct event *event, size_t *bytes)
{
	struct event draft = *event, *copy;
	struct text *texts[ARRAY_SIZE(details) + 5] = { &draft.actor.agent, &draft.actor.exe,
							&draft.rule, &draft.because, &draft.path };
	size_t size = sizeof(draft), count = ARRAY_SIZE(texts) - ARRAY_SIZE(details);
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(details); i++)
		if (details[i].type == DETAIL_TEXT)
			texts[count++] = (struct text *)((char *)&draft + details[i].offset);
	for (size_t i = 0; i < count; i++)
		size += texts[i]->size;
	copy = xcalloc(1, size);
	end = (char *)(copy + 1);
	for (size_t i = 0; i < count; end += texts[i++]->size)
		texts[i]->bytes =
			texts[i]->size ? memcpy(end, texts[i]->bytes, texts[i]->size) : "";
	*copy = draft;
	*bytes += size;
	return copy;
}

struct formatted run_id_format(uint32_t id)
{
	struct formatted result;

	(void)snprintf(result.text, sizeof(result.text), "%08" PRIx32, id);
	return result;
}

struct formatted process_id_format(struct process_id id)
{
	struct formatted result;

	(void)snprintf(result.text, sizeof(result.text), "%" PRIu32 "-%" PRIx64 "-%" PRIx32, id.pid,
		       id.start, id.boot);
	return result;
}

bool process_id_parse(const char *text, struct process_id *out)
{
	char *end;
	struct process_id id = { .pid = (uint32_t)strtoul(text, &end, 10) };

	if (*end == '-')
		id.start = strtoull(end + 1, &end, 16);
	if (*end == '-')
		id.boot = (uint32_t)strtoul(end + 1, &end, 16);
	if (strcmp(text, process_id_format(id).text) != 0)
		return false;
	*out = id;
	return true;
}

static struct formatted format_address(const void *bytes)
{
	struct formatted result;
	struct in6_addr address;

	_Static_assert(sizeof(result.text) >= INET6_ADDRSTRLEN, "any address fits");
	memcpy(&address, bytes, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, &address.s6_addr32[3], result.text, sizeof(result.text));
	else
		inet_ntop(AF_INET6, &address, result.text, sizeof(result.text));
	return result;
}

struct formatted event_address(const struct event *event)
{
	return format_address(event->address);
}

bool event_has_address(const struct event *event)
{
	return event->protocol && event->protocol != REINS__V1__PROTOCOL__PROTOCOL_UNIX;
}

bool event_has_port(const struct event *event)
{
	return event->port || event->protocol == REINS__V1__PROTOCOL__PROTOCOL_TCP ||
	       event->protocol == REINS__V1__PROTOCOL__PROTOCOL_UDP;
}

struct text event_url_path(const struct event *event)
{
	struct text url = event->url;
	const char *query = url.size ? memchr(url.bytes, '?', url.size) : NULL;

	return query ? (struct text){ url.bytes, (size_t)(query - url.bytes) } : url;
}

bool addrs_next(struct text *addrs, struct formatted *address)
{
	const size_t size = sizeof(struct in6_addr);

	if (addrs->size < size)
		return false;
	*address = format_address(addrs->bytes);
	*addrs = (struct text){ addrs->bytes + size, addrs->size - size };
	return true;
}

bool argv_next(struct text *argv, struct text *argument)
{
	size_t taken;

	if (!argv->size)
		return false;
	/* The last argument of a shortened list may lack its NUL. */
	*argument = (struct text){ argv->bytes, strnlen(argv->bytes, argv->size) };
	taken = argument->size + (argument->size < argv->size);
	*argv = (struct text){ argv->bytes + taken, argv->size - taken };
	return true;
}
