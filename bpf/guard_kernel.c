// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The guard: a root agent must not change the kernel, or read its memory. */
#include "guard.h"

enum {
	FIRMWARE = 1, /* among the kinds of file that the kernel reads; drivers ask for it */
	PERF_SECURITY_CPU = 1,
};

__noinline int guard_refuse(u32 run_slot, u32 refusal, u32 number)
{
	struct action *action = observation_begin((int)run_slot, OP_GUARD);

	if (!action)
		return 0;
	action->record.flags = RECORD_JUDGED;
	action_refuse(action, refusal);
	if (number)
		action_add_value(action, FIELD_NUMBER, &number);
	action_record(action);
	action_release(action);
	return 0;
}

SEC("lsm/bpf")
int BPF_PROG(on_bpf)
{
	return guard_forbid(REFUSAL_BPF);
}

SEC("lsm/kernel_read_file")
int BPF_PROG(on_kernel_read, struct file *file, unsigned int kind)
{
	return kind == FIRMWARE ? 0 : guard_forbid(REFUSAL_MODULE);
}

SEC("lsm/kernel_load_data")
int BPF_PROG(on_kernel_load, unsigned int kind)
{
	return kind == FIRMWARE ? 0 : guard_forbid(REFUSAL_MODULE);
}

/* The kernel's own list of root's ways into it: /dev/mem, /proc/kcore, kprobes, I/O ports, ... */
SEC("lsm/locked_down")
int BPF_PROG(on_lockdown)
{
	return guard_forbid(REFUSAL_KERNEL);
}

/* Samples of a whole CPU hold other processes' registers and stacks. */
SEC("?lsm/perf_event_open")
int BPF_PROG(on_perf_1, int kind)
{
	return kind == PERF_SECURITY_CPU ? guard_forbid(REFUSAL_KERNEL) : 0;
}

SEC("?lsm/perf_event_open")
int BPF_PROG(on_perf_2, void *attributes, int kind)
{
	return kind == PERF_SECURITY_CPU ? guard_forbid(REFUSAL_KERNEL) : 0;
}
