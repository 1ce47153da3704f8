#include "gateway/link.h"

#include <event2/event.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "gateway/briefing.h"
#include "policy/credential.h"

enum {
	MAX_SUPPLY_SIZE = 4 * MAX_SECRET_SIZE,
};

/* A note that waits for its reply. */
struct errand {
	u64 id;
	void (*replied)(void *data, const struct reply *reply);
	void (*supplied)(void *data, const Supply *supply);
	void *data;
};

static struct errand *errands;
static size_t errand_count;

/* Without the daemon nothing would be recorded, so nothing may pass. */
static _Noreturn void give_up(void)
{
	say("run %08x: %s", gateway.run, failure());
	_exit(1);
}

int link_origin(int connection, struct origin *out)
{
	socklen_t size = sizeof(*out);

	if (getsockopt(connection, SOL_REINS, SO_REINS_ORIGIN, out, &size) < 0 ||
	    size != sizeof(*out) || out->actor.run != gateway.run)
		return fail(-EPERM, "the kernel did not bring this connection from the run");
	out->names[sizeof(out->names) - 1] = 0;
	return 0;
}

void link_note(struct note_head head, struct text record)
{
	static struct buffer whole;

	head.size = (u32)record.size;
	head.time = clock_ns(CLOCK_BOOTTIME);
	whole.size = 0;
	buffer_append(&whole, &head, sizeof(head));
	buffer_add(&whole, record);
	if (write_all(GATEWAY_NOTES, whole.bytes, whole.size) < 0) {
		failure_set("the daemon has gone");
		give_up();
	}
}

static u64 send_on_errand(struct errand errand, enum note_type type, u16 number, struct text record)
{
	static u64 latest;

	errand.id = ++latest;
	array_push(errands, errand_count, errand);
	link_note((struct note_head){ .id = errand.id, .type = type, .number = number }, record);
	return errand.id;
}

/* Its id is 0 if there is none. */
static struct errand take_errand(u64 id)
{
	struct errand errand = { 0 };

	for (size_t i = 0; i < errand_count && !errand.id; i++) {
		if (errands[i].id == id) {
			errand = errands[i];
			errands[i] = errands[--errand_count];
		}
	}
	return errand;
}

u64 link_ask(enum note_type type, struct text record,
	     void (*done)(void *data, const struct reply *reply), void *data)
{
	return send_on_errand((struct errand){ .replied = done, .data = data }, type, 0, record);
}

void link_withdraw(u64 id)
{
	if (take_errand(id).id)
		link_note((struct note_head){ .id = id, .type = NOTE_WITHDRAW },
			  (struct text){ 0 });
}

void link_fetch(u32 credential, bool was_rejected, void (*done)(void *data, const Supply *supply),
		void *data)
{
	const u32 policy = gateway.brief->policy->id;

	send_on_errand((struct errand){ .supplied = done, .data = data },
		       was_rejected ? NOTE_REFETCH : NOTE_FETCH, (u16)credential,
		       text_of_value(&policy));
}

static void fail_to_supply(const struct errand *errand, const char *cause)
{
	Supply supply = REINS__INTERNAL__SUPPLY__INIT;

	supply.error = (char *)cause;
	errand->supplied(errand->data, &supply);
}

static void on_supply(evutil_socket_t fd, short what, void *data)
{
	_cleanup_(message_freep) Supply *supply = NULL;
	_cleanup_(freep) struct errand *errand = data;
	int err = message_read(fd, &reins__internal__supply__descriptor, MAX_SUPPLY_SIZE, &supply);

	(void)what;
	close(fd);
	if (err < 0) {
		fail_to_supply(errand, "the process that read its source ended early");
		return;
	}
	errand->supplied(errand->data, supply);
	if (supply->value.len)
		explicit_bzero(supply->value.data, supply->value.len);
}

static void await_supply(struct errand errand, const struct reply *reply, int fd)
{
	struct errand *kept;

	if (fd < 0) {
		fail_to_supply(&errand, *reply->remark ? reply->remark : "too many files are open");
		return;
	}
	kept = xcalloc(1, sizeof(*kept));
	*kept = errand;
	if (event_base_once(gateway.loop, fd, EV_READ, on_supply, kept, NULL) < 0)
		xchecked(NULL);
}

/* Returns whether there was one. Descriptors that it does not bring are -1. */
static bool receive(struct reply *reply, int descriptors[MAX_REPLY_DESCRIPTORS], int flags)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_REPLY_DESCRIPTORS * sizeof(int))];
	struct iovec part = { reply, sizeof(*reply) - 1 };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(GATEWAY_REPLIES, &message, flags));
	const struct cmsghdr *rights;

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size <= 0) {
		failure_set("the daemon has gone");
		give_up();
	}
	((char *)reply)[size] = 0;
	memset(descriptors, -1, MAX_REPLY_DESCRIPTORS * sizeof(int));
	rights = CMSG_FIRSTHDR(&message);
	if (rights)
		memcpy(descriptors, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
	return true;
}

static bool take_reply(int flags)
{
	int descriptors[MAX_REPLY_DESCRIPTORS];
	struct errand errand;
	struct reply reply;

	if (!receive(&reply, descriptors, flags))
		return false;
	errand = take_errand(reply.id);
	if (!reply.id && briefing_take(descriptors[0], descriptors[1]) < 0)
		give_up();
	if (errand.replied)
		errand.replied(errand.data, &reply);
	if (errand.supplied)
		await_supply(errand, &reply, descriptors[0]);
	return true;
}

static void on_replies(evutil_socket_t fd, short what, void *data)
{
	(void)fd;
	(void)what;
	(void)data;
	while (take_reply(MSG_DONTWAIT))
		continue;
}

int link_open(void)
{
	struct event *replies =
		event_new(gateway.loop, GATEWAY_REPLIES, EV_READ | EV_PERSIST, on_replies, NULL);

	/* So a request that is made after a reload has returned meets the new policy. */
	if (!replies || event_priority_set(replies, 0) < 0 || event_add(replies, NULL) < 0)
		return fail(-ENOMEM, "cannot set up the event loop");
	while (!gateway.brief)
		take_reply(0);
	return 0;
}
