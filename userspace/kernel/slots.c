#include "kernel/slots.h"

#include <bpf/bpf.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"

int tables_install(const struct kernel *kernel, u32 slot, const struct tables *tables)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_INNER_MAP);
	u32 count = (u32)(tables->count / PAGE_WORDS);
	_cleanup_(closep) int pages =
		bpf_map_create(BPF_MAP_TYPE_ARRAY, "reins_tables", sizeof(u32),
			       PAGE_WORDS * sizeof(u32), count, &options);
	int err = pages < 0 ? pages : 0;

	for (u32 page = 0; page < count && !err; page++)
		err = bpf_map_update_elem(pages, &page, tables->words + (size_t)page * PAGE_WORDS,
					  BPF_ANY);
	kernel->shared->has_tables[slot] = true;
	if (!err)
		err = bpf_map_update_elem(kernel->tables, &slot, &pages, BPF_ANY);
	kernel->shared->has_tables[slot] = !err;
	return err < 0 ? fail_errno("cannot give the policy to the kernel") : 0;
}

void tables_retire(const struct kernel *kernel, u32 slot)
{
	_cleanup_(closep) int pages = -1;
	u32 id;

	/* Any update of a map of maps returns only once all running programs have ended. */
	if (bpf_map_lookup_elem(kernel->tables, &slot, &id) == 0) {
		pages = bpf_map_get_fd_by_id(id);
		if (pages < 0 || bpf_map_update_elem(kernel->tables, &slot, &pages, BPF_ANY) < 0)
			return;
		bpf_map_delete_elem(kernel->tables, &slot);
	}
	kernel->shared->has_tables[slot] = false;
}

int run_slot_claim(const struct kernel *kernel, u32 id, u64 cgroup, unsigned level, u64 policy)
{
	struct shared *shared = kernel->shared;
	u32 slot = 0;

	if (level == 0 || level >= MAX_RUN_LEVEL)
		return fail(-ERANGE, "a run's cgroup must be 1 to %d levels below the root",
			    MAX_RUN_LEVEL - 1);
	while (slot < MAX_RUNS && shared->runs[slot].id)
		slot++;
	if (slot == MAX_RUNS)
		return fail(-ENOSPC, "%d runs are alive, which is the limit; end some", MAX_RUNS);
	shared->runs[slot] =
		(struct run_slot){ .id = id, .policy = policy, .cgroup = cgroup, .level = level };
	kernel->contexts->runs[slot] = (struct run_context){ .began = clock_ns(CLOCK_REALTIME) };
	shared->levels |= 1ULL << level;
	if (bpf_map_update_elem(kernel->cgroups, &cgroup, &slot, BPF_NOEXIST) < 0) {
		shared->runs[slot].id = 0;
		return fail_errno("cannot give the run to the kernel");
	}
	return (int)slot;
}

static void forget_tallies(const struct kernel *kernel, u32 slot)
{
	struct tally_key key, next;

	for (int err = bpf_map_get_next_key(kernel->tallies, NULL, &next); !err;) {
		key = next;
		err = bpf_map_get_next_key(kernel->tallies, &key, &next);
		if (key.run_slot == slot)
			bpf_map_delete_elem(kernel->tallies, &key);
	}
}

void run_slot_release(const struct kernel *kernel, u32 slot, u64 cgroup)
{
	bpf_map_delete_elem(kernel->cgroups, &cgroup);
	if (kernel->contexts->runs[slot].has_tallies)
		forget_tallies(kernel, slot);
	kernel->shared->runs[slot].id = 0;
	/* With no run left, hooks need not look for one. */
	if (bpf_map_get_next_key(kernel->cgroups, NULL, &cgroup) == -ENOENT)
		kernel->shared->levels = 0;
}

void run_slots_list(const struct kernel *kernel, u64 cgroups[MAX_RUNS])
{
	u64 cgroup;
	u32 slot;

	memset(cgroups, 0, MAX_RUNS * sizeof(*cgroups));
	for (const u64 *previous = NULL; !bpf_map_get_next_key(kernel->cgroups, previous, &cgroup);
	     previous = &cgroup)
		if (bpf_map_lookup_elem(kernel->cgroups, &cgroup, &slot) == 0 && slot < MAX_RUNS)
			cgroups[slot] = cgroup;
}

void held_release(const struct kernel *kernel)
{
	u32 pid;

	if (!__atomic_exchange_n(&kernel->shared->has_held, false, __ATOMIC_SEQ_CST))
		return;
	while (bpf_map_get_next_key(kernel->held, NULL, &pid) == 0 &&
	       bpf_map_delete_elem(kernel->held, &pid) == 0)
		kill((pid_t)pid, SIGCONT);
}
