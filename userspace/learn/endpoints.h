/* The hosts that runs reached, the addresses that they listened on, and abstract sockets. */
#pragma once

#include "journal/event.h"
#include "learn/draft.h"

/* A zeroed one is empty. */
struct endpoints {
	struct dictionary keys; /* an operation's first letter, and a host */
	struct endpoint *list;	/* by the keys' numbers, less one */
	size_t count;
	struct dictionary addresses; /* that DNS gave */
	struct binding *bindings;    /* likewise */
	size_t binding_count;
};

/* The event's host as a rule has it: its name if a policy can hold that. The caller frees it. */
char *endpoint_host(const struct event *event);
/* Appends the lines for the host and the port of a request or a statement. */
void endpoint_put(struct buffer *head, const struct event *event);

/* Takes an event for a connection, a listener or DNS. Abstract sockets go right into the draft. */
void endpoints_learn(struct endpoints *endpoints, const struct event *event, struct draft *draft);
void endpoints_write(const struct endpoints *endpoints, struct draft *draft);
void endpoints_free(struct endpoints *endpoints);
