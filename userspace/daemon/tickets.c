#include "daemon/tickets.h"

#include <bpf/bpf.h>
#include <signal.h>
#include <sys/pidfd.h>

#include "base/error.h"
#include "base/path.h"
#include "kernel/cgroup.h"
#include "kernel/task.h"

enum {
	BATCH = 256,
};

struct listing {
	struct ticket_key *keys;
	struct ticket *tickets;
	size_t count;
};

static void listing_free(struct listing *listing)
{
	free(listing->keys);
	free(listing->tickets);
}

/* By batches: a walk by keys starts again whenever the kernel removes the one that it is at. */
static struct listing list_tickets(void)
{
	struct listing all = { 0 };
	u32 bucket = 0;

	for (int err = 0; !err;) {
		u32 count = BATCH;

		all.keys = xreallocarray(all.keys, all.count + BATCH, sizeof(*all.keys));
		all.tickets = xreallocarray(all.tickets, all.count + BATCH, sizeof(*all.tickets));
		err = bpf_map_lookup_batch(reinsd.kernel.tickets, &bucket, &bucket,
					   all.keys + all.count, all.tickets + all.count, &count,
					   NULL);
		all.count += !err || err == -ENOENT ? count : 0;
	}
	return all;
}

static bool is_standing(const struct ticket_key *key)
{
	return !key->task;
}

bool ticket_find(const struct ticket_key *key, pid_t pid, struct ticket *out)
{
	return bpf_map_lookup_elem(reinsd.kernel.tickets, key, out) == 0 && out->pid == (u32)pid;
}

void ticket_remove(const struct ticket_key *key)
{
	bpf_map_delete_elem(reinsd.kernel.tickets, key);
}

/* Held first, so that a pid which has passed to a stranger is never signalled. */
int held_process_open(const char *cgroup, pid_t pid)
{
	_cleanup_(closep) int process = task_hold(pid);
	_cleanup_(freep) char *place = NULL;

	if (process < 0 || cgroup_of_process(pid, &place) < 0 ||
	    !path_beneath(place, cgroup + strlen(reinsd.cgroup_root)) || !task_lives(process))
		return -1;
	return take_fd(&process);
}

void held_process_continue(const char *cgroup, pid_t pid)
{
	_cleanup_(closep) int process = held_process_open(cgroup, pid);

	if (process >= 0)
		pidfd_send_signal(process, SIGCONT, NULL, 0);
}

static void continue_holder(const struct ticket_key *key, const struct ticket *ticket)
{
	_cleanup_(message_freep) LiveState *state = stash_get(&run_stash, key->run);
	const struct run *run = run_find(key->run); /* an orphan has no stash */

	if (state || run)
		held_process_continue((state ?: run->state)->cgroup, (pid_t)ticket->pid);
}

void tickets_continue_all(void)
{
	_cleanup_(listing_free) struct listing all = list_tickets();

	for (size_t i = 0; i < all.count; i++)
		if (!is_standing(&all.keys[i]))
			continue_holder(&all.keys[i], &all.tickets[i]);
}

static void revoke_ticket(const struct ticket_key *key, const struct ticket *ticket)
{
	ticket_remove(key);
	if (!is_standing(key))
		continue_holder(key, ticket);
}

void tickets_clear(void)
{
	_cleanup_(listing_free) struct listing all = list_tickets();

	for (size_t i = 0; i < all.count; i++)
		if (!is_standing(&all.keys[i]) || !run_find(all.keys[i].run))
			revoke_ticket(&all.keys[i], &all.tickets[i]);
}

void tickets_clear_run(const struct run *run)
{
	_cleanup_(listing_free) struct listing all = list_tickets();

	for (size_t i = 0; i < all.count; i++)
		if (all.keys[i].run == run->info->id)
			revoke_ticket(&all.keys[i], &all.tickets[i]);
}

size_t standing_approvals_count(const struct run *run)
{
	_cleanup_(listing_free) struct listing all = list_tickets();
	size_t count = 0;

	for (size_t i = 0; i < all.count; i++)
		count += all.keys[i].run == run->info->id && is_standing(&all.keys[i]);
	return count;
}

int standing_approval_add(const struct run *run, u64 scope, u64 question)
{
	const struct ticket_key key = { .digest = scope, .run = run->info->id };
	const struct ticket ticket = { .question = question, .verdict = VERDICT_ALLOW };

	if (bpf_map_update_elem(reinsd.kernel.tickets, &key, &ticket, BPF_ANY) < 0)
		return fail_errno(
			"the call is approved once, but the kernel keeps no more answers");
	return 0;
}

u64 standing_approval_find(const struct run *run, u64 scope)
{
	const struct ticket_key key = { .digest = scope, .run = run->info->id };
	struct ticket ticket;

	return ticket_find(&key, 0, &ticket) ? ticket.question : 0;
}
