// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A mark is on the inode, so it survives renames. In `cat private >copy`, the copy is opened before
 * the run has the label: so each file that a run has open for writing is followed, and marked when
 * it is closed. Until then, a reader gets the labels of its writers.
 *
 * The programs here see every close on the host. The daemon attaches those whose names start with
 * "carry_" only once a policy carries a label.
 */
#include "marks.h"

#include "place.h"

enum {
	BY_FILE = MAX_WRITERS,
	WRITER_COUNTS = 8192,
	STANDARD_FILES = 3,
};

/* From a file's identity to its labels. The spare room is for the files that are already open. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_MARKS + MAX_WRITTEN_FILES);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u64);
	__type(value, u64);
	PINNED;
} marks_map SEC(".maps");

/* An identity and a seat below MAX_WRITERS, or an open file's address and BY_FILE. */
struct writer_key {
	u64 object;
	u64 seat;
};

struct writer {
	struct writer_key seat;
	u32 run, run_slot;
};

/* Each writer is there under both its keys. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 2 * MAX_WRITTEN_FILES);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, struct writer_key);
	__type(value, struct writer);
	PINNED;
} writers_map SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, WRITER_COUNTS);
	__type(key, u32);
	__type(value, u64);
	PINNED;
} writer_counts_map SEC(".maps");

static __always_inline bool is_regular(const struct inode *inode)
{
	return (BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFREG;
}

static __always_inline u64 carried_by(const struct writer *writer)
{
	const struct run_context *context = context_in_slot(writer->run_slot);
	const struct run_slot *run = run_in_slot(writer->run_slot);

	return context && run && run->id == writer->run ? context->carried : 0;
}

/* A mark that finds no room counts as a lost event of the run. */
__noinline int mark(u64 identity, u64 labels, u32 run_slot)
{
	struct contexts *contexts = all_contexts();
	struct run_slot *run = run_in_slot(run_slot);
	u64 *marked;

	if (!labels || !contexts || !run)
		return 0;
	if (bpf_map_update_elem(&marks_map, &identity, &labels, BPF_NOEXIST) == 0) {
		__sync_fetch_and_add(&contexts->marks, 1);
		return 0;
	}
	marked = bpf_map_lookup_elem(&marks_map, &identity);
	if (marked)
		__sync_fetch_and_or(marked, labels);
	else
		__sync_fetch_and_add(&run->lost, 1);
	return 0;
}

/* How many writers the files with such a hash have. Most readers then need not look for any. */
static __always_inline u64 *writers_near(u64 identity)
{
	u32 index = (identity >> 32) % WRITER_COUNTS;

	return bpf_map_lookup_elem(&writer_counts_map, &index);
}

static __always_inline void count_writer(u64 identity, long change)
{
	u64 *count = writers_near(identity);

	if (count)
		__sync_fetch_and_add(count, change);
}

struct seats_loop {
	struct action *action;
	struct writer writer;
};

static long receive_from_writer(u32 turn, struct seats_loop *loop)
{
	struct writer_key key = { loop->writer.seat.object, turn };
	const struct writer *writer = bpf_map_lookup_elem(&writers_map, &key);

	if (writer)
		situation_receive(&loop->action->matcher.situation, carried_by(writer));
	return LOOP_CONTINUE;
}

__noinline int marks_receive(struct action *action, u64 address)
{
	const struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	const struct inode *inode = (const void *)address;
	struct seats_loop loop = { .action = action };
	const u64 *marked, *writers;
	u64 identity;

	if (!action || !context || !is_regular(inode))
		return 0;
	identity = loop.writer.seat.object = file_identity(inode);
	/* The writers come first, since one that closes marks the file before it leaves. */
	writers = writers_near(identity);
	if (writers && *writers)
		repeat(MAX_WRITERS, receive_from_writer, &loop);
	marked = bpf_map_lookup_elem(&marks_map, &identity);
	if (marked)
		situation_receive(&action->matcher.situation, *marked);
	if (action->matcher.situation.carried && context->has_unseen_writer)
		action_refuse(action, REFUSAL_WRITERS);
	return 0;
}

__noinline int marks_check_room(struct action *action)
{
	const struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	const struct contexts *contexts = all_contexts();

	if (action && context && contexts && context->carried | action->matcher.situation.carried &&
	    contexts->marks >= MAX_MARKS)
		action_refuse(action, REFUSAL_MARKS);
	return 0;
}

__noinline int marks_follow_move(struct action *action, u64 address)
{
	const struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	const struct inode *inode = (const void *)address;

	if (action && context && is_regular(inode))
		mark(file_identity(inode), context->carried | action->matcher.situation.carried,
		     action->run_slot);
	return 0;
}

static long take_seat(u32 turn, struct seats_loop *loop)
{
	loop->writer.seat.seat = turn;
	if (bpf_map_update_elem(&writers_map, &loop->writer.seat, &loop->writer, BPF_NOEXIST) == 0)
		return LOOP_STOP;
	loop->writer.seat.seat = BY_FILE;
	return LOOP_CONTINUE;
}

__noinline int marks_follow_writer(struct action *action, u64 address)
{
	struct run_context *context = action ? context_in_slot(action->run_slot) : NULL;
	const struct inode *inode = BPF_CORE_READ((const struct file *)address, f_inode);
	struct writer_key by_file = { address, BY_FILE };
	struct seats_loop loop = { .action = action };

	if (!action || !context || !is_regular(inode))
		return 0;
	loop.writer = (struct writer){ { file_identity(inode), BY_FILE },
				       action->record.actor.run,
				       action->run_slot };
	mark(loop.writer.seat.object, context->carried, action->run_slot);
	/* While an upgrade has two builds attached, the other may have come first. */
	if (bpf_map_lookup_elem(&writers_map, &by_file))
		return 0;
	repeat(MAX_WRITERS, take_seat, &loop);
	if (loop.writer.seat.seat != BY_FILE) {
		if (bpf_map_update_elem(&writers_map, &by_file, &loop.writer, BPF_ANY) == 0) {
			count_writer(loop.writer.seat.object, 1);
			return 0;
		}
		bpf_map_delete_elem(&writers_map, &loop.writer.seat);
	}
	/* A run that has nothing to do with labels is not made to pay for another's flood. */
	if (context->carried)
		action_refuse(action, REFUSAL_WRITERS);
	else
		context->has_unseen_writer = true;
	return 0;
}

SEC("lsm/file_free_security")
int BPF_PROG(carry_close, struct file *file)
{
	struct writer_key by_file = { address_of(file), BY_FILE };
	const struct writer *found;
	struct writer writer;

	found = file->f_mode & FMODE_WRITE ? bpf_map_lookup_elem(&writers_map, &by_file) : NULL;
	if (!found)
		return 0;
	writer = *found;
	/* The inode of a deleted file has gone before this, and took its seat along. */
	if (bpf_map_lookup_elem(&writers_map, &writer.seat))
		mark(writer.seat.object, carried_by(&writer), writer.run_slot);
	bpf_map_delete_elem(&writers_map, &writer.seat);
	count_writer(writer.seat.object, -1);
	bpf_map_delete_elem(&writers_map, &by_file);
	return 0;
}

/* Standard output may be a file that was opened outside the run. */
SEC("tp_btf/sched_process_exit")
int BPF_PROG(carry_exit, struct task_struct *task)
{
	int slot = current_slot();
	const struct run_context *context = slot < 0 ? NULL : context_in_slot(slot);
	struct file **files = BPF_CORE_READ(task, files, fdt, fd);

	for (int fd = 0; context && context->carried && fd < STANDARD_FILES; fd++) {
		const struct inode *inode;
		struct file *file = NULL;

		bpf_probe_read_kernel((void *)&file, sizeof(void *), (const void *)(files + fd));
		inode = BPF_CORE_READ(file, f_inode);
		if (BPF_CORE_READ(file, f_mode) & FMODE_WRITE && is_regular(inode))
			mark(file_identity(inode), context->carried, slot);
	}
	return 0;
}

static long clear_seat(u32 turn, struct seats_loop *loop)
{
	struct writer_key key = { loop->writer.seat.object, turn };

	bpf_map_delete_elem(&writers_map, &key);
	return LOOP_CONTINUE;
}

SEC("lsm/inode_free_security")
int BPF_PROG(carry_delete, struct inode *inode)
{
	struct contexts *contexts = all_contexts();
	struct seats_loop loop = { 0 };
	const u64 *writers;
	u64 identity;

	if (inode->i_nlink || (inode->i_mode & S_IFMT) != S_IFREG || !contexts)
		return 0;
	identity = loop.writer.seat.object = file_identity((const void *)address_of(inode));
	writers = writers_near(identity);
	if (writers && *writers)
		repeat(MAX_WRITERS, clear_seat, &loop);
	if (bpf_map_delete_elem(&marks_map, &identity) == 0)
		__sync_fetch_and_add(&contexts->marks, -1);
	return 0;
}
