#include "learn/endpoints.h"

#include <sys/param.h>

#include "learn/names.h"
#include "policy/host_pattern.h"

enum {
	MAX_PORTS = 16, /* more become one range */
	MAX_BOUND_NAMES = 8,
	MAX_BINDINGS = 1 << 16,
	/* Linux's own choice for a socket that asks for no port. */
	FIRST_EPHEMERAL = 32768,
	LAST_EPHEMERAL = 60999,
};

struct endpoint {
	uint16_t ports[MAX_PORTS];
	size_t port_count;
	uint16_t lowest, highest;
	bool has_many, has_ephemeral;
};

/* The latest names of one address, by their numbers. */
struct binding {
	uint32_t names[MAX_BOUND_NAMES];
	size_t count;
};

char *endpoint_host(const struct event *event)
{
	_cleanup_(freep) char *text = text_to_string(event->host);
	struct host_name name;

	/* Programs spell loopback in many ways, and its address covers them all. */
	if (strlen(text) == event->host.size && host_name_for_rule(text, &name) &&
	    (event->op == REINS__V1__OP__OP_DNS || strcmp(name.text, "localhost") != 0))
		return xstrdup(name.text);
	return event->op == REINS__V1__OP__OP_DNS ? NULL : xstrdup(event_address(event).text);
}

void endpoint_put(struct buffer *head, const struct event *event)
{
	_cleanup_(freep) char *host = endpoint_host(event);

	draft_put_one(head, "host", host);
	buffer_printf(head, "\nport: %u", event->port);
}

static void add_port(struct endpoint *endpoint, uint16_t port)
{
	for (size_t i = 0; i < endpoint->port_count; i++)
		if (endpoint->ports[i] == port)
			return;
	endpoint->lowest = endpoint->port_count ? MIN(endpoint->lowest, port) : port;
	endpoint->highest = MAX(endpoint->highest, port);
	if (endpoint->port_count < MAX_PORTS)
		endpoint->ports[endpoint->port_count++] = port;
	else
		endpoint->has_many = true;
}

static void bind_addresses(struct endpoints *endpoints, uint32_t name, struct text addrs)
{
	while (addrs.size && endpoints->binding_count < MAX_BINDINGS) {
		uint32_t number = dictionary_add(&endpoints->addresses,
						 text_take(&addrs, sizeof(struct address)));
		struct binding *binding;
		bool is_known = false;

		if (number > endpoints->binding_count)
			array_push(endpoints->bindings, endpoints->binding_count,
				   (struct binding){ 0 });
		binding = &endpoints->bindings[number - 1];
		for (size_t i = 0; i < MAX_BOUND_NAMES; i++)
			is_known |= binding->names[i] == name;
		if (!is_known)
			binding->names[binding->count++ % MAX_BOUND_NAMES] = name;
	}
}

/* An event has one name of its address, and the connection may have been meant for another. */
static void share_port(struct endpoints *endpoints, const struct event *event)
{
	uint32_t number = dictionary_find(&endpoints->addresses, text_of_value(&event->address));
	const struct binding *binding = number ? &endpoints->bindings[number - 1] : NULL;

	for (size_t i = 0; binding && i < MIN(binding->count, MAX_BOUND_NAMES); i++)
		add_port(&endpoints->list[binding->names[i] - 1], event->port);
}

static bool is_ephemeral(const struct event *event)
{
	struct address address;

	memcpy(address.bytes, event->address, sizeof(address.bytes));
	return event->port >= FIRST_EPHEMERAL && event->port <= LAST_EPHEMERAL &&
	       (event->op == REINS__V1__OP__OP_LISTEN || address_is_loopback(&address));
}

static void learn_abstract(const struct event *event, struct draft *draft)
{
	_cleanup_(buffer_free) struct buffer pattern = { 0 };
	bool listens = event->op == REINS__V1__OP__OP_LISTEN;

	if (event->path.size > strlen("@") &&
	    ((listens && name_generalise(event->path, false, &pattern)) ||
	     name_spell(event->path, &pattern)))
		draft_add(draft, listens ? SECTION_SERVERS : SECTION_SOCKETS,
			  listens ? "allow: listen" : "allow: connect", "socket", pattern.bytes);
}

void endpoints_learn(struct endpoints *endpoints, const struct event *event, struct draft *draft)
{
	_cleanup_(freep) char *host = endpoint_host(event), *key = NULL;
	uint32_t number;

	if (event->protocol == REINS__V1__PROTOCOL__PROTOCOL_UNIX) {
		learn_abstract(event, draft);
		return;
	}
	if (!host)
		return;
	key = xasprintf("%c%s", event->op == REINS__V1__OP__OP_LISTEN ? 'l' : 'c', host);
	number = dictionary_add(&endpoints->keys, text_of(key));
	if (number > endpoints->count)
		array_push(endpoints->list, endpoints->count, (struct endpoint){ 0 });
	if (event->op == REINS__V1__OP__OP_DNS)
		bind_addresses(endpoints, number, event->addrs);
	else if (is_ephemeral(event))
		endpoints->list[number - 1].has_ephemeral = true;
	else
		add_port(&endpoints->list[number - 1], event->port);
	if (event->op == REINS__V1__OP__OP_CONNECT && !is_ephemeral(event))
		share_port(endpoints, event);
}

static void put_ports(struct buffer *head, const struct endpoint *endpoint)
{
	_cleanup_(strings_free) struct strings ports = { 0 };

	if (endpoint->has_many)
		strings_take(&ports, xasprintf("%u-%u", endpoint->lowest, endpoint->highest));
	for (size_t i = 0; !endpoint->has_many && i < endpoint->port_count; i++)
		strings_take(&ports, xasprintf("%u", endpoint->ports[i]));
	if (endpoint->has_ephemeral)
		strings_take(&ports, xasprintf("%u-%u", FIRST_EPHEMERAL, LAST_EPHEMERAL));
	if (!ports.count)
		buffer_printf(head, "\nport: 0 # they were only looked up");
	else
		draft_put(head, "port", &ports);
	if (endpoint->has_ephemeral && ports.count == 1)
		buffer_printf(head, " # the kernel picks one of these each time");
}

void endpoints_write(const struct endpoints *endpoints, struct draft *draft)
{
	for (uint32_t number = 1; number <= endpoints->count; number++) {
		_cleanup_(freep) char *key =
			text_to_string(dictionary_text(&endpoints->keys, number));
		_cleanup_(buffer_free) struct buffer head = { 0 };
		bool listens = *key == 'l';

		buffer_printf(&head, "allow: %s", listens ? "listen" : "connect");
		put_ports(&head, &endpoints->list[number - 1]);
		draft_add(draft, listens ? SECTION_SERVERS : SECTION_HOSTS, head.bytes, "host",
			  key + 1);
	}
}

void endpoints_free(struct endpoints *endpoints)
{
	dictionary_free(&endpoints->keys);
	free(endpoints->list);
	dictionary_free(&endpoints->addresses);
	free(endpoints->bindings);
	*endpoints = (struct endpoints){ 0 };
}
