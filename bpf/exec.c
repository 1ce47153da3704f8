// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Starting a program. It is judged first while the caller can still be told no, with arguments
 * that another thread might yet change, and again on the new image's own copy of them.
 */
#include "exec.h"

#include "ask.h"
#include "marks.h"
#include "place.h"
#include "syscall.h"
#include "tally.h"
#include "tools.h"

enum {
	MAX_ARGUMENT_CHUNKS = 1 << 23,
	ELF_MAGIC = 0x464c457f,
};

struct arguments_loop {
	struct action *action;
};

static __always_inline void record_chunk(struct action *action, u64 size)
{
	struct arguments *arguments = &action->arguments;
	u64 used = action->size;

	if (!arguments->room)
		return;
	barrier_var(used);
	barrier_var(size);
	if (size >= arguments->room || size > CHUNK_SIZE || used > MAX_FIELDS_SIZE) {
		action->record.flags |= RECORD_TRUNCATED;
		arguments->room = 0;
		return;
	}
	bpf_probe_read_kernel(action->fields + used, size, arguments->chunk);
	action->size += size;
	arguments->room -= size;
}

static __always_inline bool find_word(struct arguments *arguments)
{
	u64 slot = arguments->vector + (u64)arguments->index * arguments->pointer_size;

	if (!arguments->vector || arguments->in_word)
		return true;
	arguments->address = 0;
	if (arguments->pointer_size == sizeof(u32))
		return bpf_probe_read_user(&arguments->address, sizeof(u32), (void *)slot) == 0;
	return bpf_probe_read_user(&arguments->address, sizeof(u64), (void *)slot) == 0;
}

static long argument_step(u32 turn, struct arguments_loop *loop)
{
	struct action *action = loop->action;
	struct arguments *arguments = &action->arguments;
	long size = -1;

	if (arguments->index >= arguments->count || !(arguments->judged || arguments->room))
		return LOOP_STOP;
	if (find_word(arguments))
		size = bpf_probe_read_user_str(arguments->chunk, CHUNK_SIZE + 1,
					       (const void *)arguments->address);
	/* Before Linux 6.15, an empty string's terminator is not counted. */
	size += !size;
	if (size < 0) {
		arguments->failed = true;
		return LOOP_STOP;
	}
	arguments->in_word = size > CHUNK_SIZE;
	size -= arguments->in_word;
	arguments->address += size;
	if (arguments->index >= arguments->first)
		record_chunk(action, size);
	if (arguments->digested && arguments->index + arguments->name_digested > arguments->first)
		digest_add(action, address_of(arguments->chunk), size);
	if (arguments->judged && arguments->index > arguments->first)
		arguments->state = words_feed(action->tables, &action->matcher, arguments->state,
					      (const struct chunk *)arguments->chunk);
	arguments->index += !arguments->in_word;
	return LOOP_CONTINUE;
}

/* Comes after program_describe(). Judges the words after `first`, and records them from it on. */
__noinline int arguments_read(struct action *action, u64 strings, u32 first, bool recorded)
{
	const struct tables_header *header = action ? table_header(action->tables) : NULL;
	struct arguments_loop loop = { action };
	struct field_header *field;
	struct arguments *arguments;
	u64 start;

	if (!action || !header)
		return 0;
	arguments = &action->arguments;
	arguments->address = strings;
	arguments->index = 0;
	arguments->first = first;
	arguments->room = recorded ? MAX_RECORDED_ARGS : 0;
	arguments->in_word = arguments->failed = false;
	arguments->digested = recorded && header->asked >> RIGHT_EXEC & 1;
	arguments->judged |= arguments->digested;
	if (arguments->digested) {
		u64 cwd = (u64)bpf_get_current_task_btf()->fs->pwd.dentry;

		action->digest = action->target;
		digest_add(action, address_of(&cwd), sizeof(cwd));
	}
	if (arguments->judged)
		arguments->state = words_begin(action->tables, &action->matcher);
	start = action->size;
	barrier_var(start);
	if (start > MAX_FIELDS_SIZE)
		return 0;
	if (recorded)
		action->size += sizeof(*field);
	repeat(MAX_ARGUMENT_CHUNKS, argument_step, &loop);
	if (arguments->failed)
		action->record.flags |= RECORD_TRUNCATED;
	if (arguments->digested)
		action->particulars = action->digest;
	if (recorded) {
		field = (struct field_header *)(action->fields + start);
		field->field = FIELD_ARGV;
		field->size = action->size - start - sizeof(*field);
	}
	return 0;
}

/* The name of a script is an argument of its interpreter. */
__noinline int arguments_add_script(struct action *action, u64 name)
{
	char *chunk;

	if (!action)
		return 0;
	chunk = action->arguments.chunk;
	for (u64 offset = 0; offset < MAX_PATH; offset += CHUNK_SIZE) {
		long size = bpf_probe_read_kernel_str(chunk, CHUNK_SIZE + 1, (void *)name + offset);

		action->arguments.state =
			words_feed(action->tables, &action->matcher, action->arguments.state,
				   (struct chunk *)chunk);
		if (size <= CHUNK_SIZE)
			break;
	}
	return 0;
}

struct candidates_loop {
	struct action *action;
	u32 list;
};

static long find_exec_rule(u32 turn, struct candidates_loop *loop)
{
	u32 candidate = table_word(loop->action->tables, loop->list + turn);

	if (candidate == LIST_END)
		return LOOP_STOP;
	loop->action->arguments.judged |= candidate >> RIGHT_EXEC & 1;
	return stop_if(loop->action->arguments.judged);
}

/* Arguments matter only where some rule is about the program. */
__noinline int arguments_consider(struct action *action, const struct position *program)
{
	struct candidates_loop loop = { .action = action };

	if (!action || !program)
		return 0;
	for (u32 i = 0; i < MAX_COVERS && i < *(const volatile u16 *)&program->count; i++) {
		loop.list = program->lists[i];
		repeat(MAX_TABLE_WORDS, find_exec_rule, &loop);
	}
	return 0;
}

/* Is action->called_as the one name that the program is judged by anyway? */
__noinline int is_called_by_own_name(const struct action *action, const struct place *program)
{
	if (!action || !program || action->matcher.unplaced ||
	    action->record.flags & RECORD_TRUNCATED || program->unfinished || program->names != 1 ||
	    program->positions[0].host_only)
		return false;
	for (u32 i = 0; i < CHUNK_SIZE; i++) {
		if (i == *(const volatile u32 *)&program->length)
			return !action->called_as.bytes[i];
		if (action->called_as.bytes[i] != program->text.bytes[i])
			break;
	}
	return false;
}

/* Tells the matcher all but the arguments, and returns whether it needs those. */
__noinline int program_describe(struct action *action, const struct place *program, u64 called_as,
				u32 links)
{
	const struct tables_header *header = action ? table_header(action->tables) : NULL;

	if (!action || !program)
		return false;
	if (!links || (program->dentry == program->directory && program->unplaced))
		action->record.flags |= RECORD_ANONYMOUS;
	action->matcher.unplaced = !links || program->unplaced;
	bpf_probe_read_kernel_str(action->called_as.bytes, MAX_PATH, (const void *)called_as);
	action->matcher.called_as.count = 0;
	if (!is_called_by_own_name(action, program))
		position_of_call(action->tables, &action->matcher.called_as, &action->called_as);
	action->arguments.judged = false;
	if (!header || !header->word_count)
		return false;
	arguments_consider(action, &action->matcher.called_as);
	for (u32 i = 0; i < MAX_NAMES && i < *(const volatile u8 *)&program->names; i++)
		arguments_consider(action, &program->positions[i]);
	return action->arguments.judged;
}

/* Of the file that the kernel is about to load, which is in action->file. */
static __always_inline bool image_describe(struct action *action, const struct linux_binprm *exec)
{
	const struct inode *inode = exec->file->f_path.dentry->d_inode;

	return program_describe(action, &action->file, address_of(exec->interp),
				inode ? inode->i_nlink : 0);
}

static __always_inline int conclude_exec(struct action *action, const struct linux_binprm *exec)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!action->silent || !action_is_allowed(action)) {
		place_find(action, &action->other, task->fs->pwd.dentry, true);
		place_record(action, &action->other, FIELD_CWD);
		action_add_string(action, FIELD_CALLED_AS, address_of(exec->filename));
	}
	return action_end(action);
}

/* A question is about the file that was named, whatever interprets it. This is the first field. */
static __always_inline void record_named_file(struct action *action, const struct place *place,
					      bool is_script)
{
	const struct tables_header *header = table_header(action->tables);

	place_record(action, place, FIELD_PATH);
	/* An interpreter never sees the first word. */
	action->arguments.name_digested = !is_script;
	if (header && header->asked >> RIGHT_EXEC & 1)
		action->target = digest_of_fields(action);
}

static __always_inline bool leave_note(const struct action *action, struct script *script)
{
	const struct tallies *tallies = &action->matcher.situation.tallies;
	u64 task = bpf_get_current_task();

	tallies_list(tallies, script->counted);
	if (script->dentry || script->doubt || tallies->count)
		return bpf_map_update_elem(&scripts_map, &task, script, BPF_ANY) == 0;
	bpf_map_delete_elem(&scripts_map, &task);
	return true;
}

/* The script's file is put only on the way back to user space, so its dentry is still there. */
static __always_inline void find_script(struct action *action, const struct script *script)
{
	const struct dentry *dentry = (const void *)script->dentry;
	struct place *place = &action->other;

	place->dentry = script->dentry;
	place->is_directory = false;
	place_locate_slowly(action, place);
	place->directory = (u64)BPF_CORE_READ(dentry, d_parent);
	record_named_file(action, place, true);
}

__noinline int arguments_of_call(struct action *action, u32 count)
{
	struct syscall syscall = { 0 };

	if (!action)
		return 0;
	syscall_describe(&syscall);
	action->arguments.vector = syscall.call == CALL_EXECVEAT ? syscall.third : syscall.second;
	action->arguments.pointer_size = syscall.pointer_size;
	action->arguments.count = count;
	return arguments_read(action, 0, 0, true);
}

static __always_inline bool is_elf(const struct linux_binprm *exec)
{
	return *(const u32 *)exec->buf == ELF_MAGIC;
}

/* The kernel calls this for the file itself, and again for each interpreter. */
SEC("lsm/bprm_check_security")
int BPF_PROG(on_exec, struct linux_binprm *exec)
{
	int slot = current_slot();
	u64 task = bpf_get_current_task();
	struct script script, *known;
	struct action *action;
	bool first, needs_arguments;

	if (slot < 0)
		return 0;
	first = address_of(exec->interp) == address_of(exec->filename);
	script = (struct script){ .dentry = is_elf(exec) ? 0 : (u64)exec->file->f_path.dentry,
				  .argument_count = exec->argc };
	action = action_begin(slot, OP_EXEC);
	if (!action)
		return -EACCES;
	action->silent = true;
	place_find(action, &action->file, exec->file->f_path.dentry, false);
	known = first ? NULL : bpf_map_lookup_elem(&scripts_map, &task);
	if (known) {
		script = *known;
		tallies_inherit(&action->matcher.situation.tallies, script.counted);
	}
	if (known && script.dentry) {
		find_script(action, &script);
		place_record(action, &action->file, FIELD_INTERPRETER);
	} else {
		record_named_file(action, &action->file, script.dentry);
	}
	needs_arguments = image_describe(action, exec);
	if (needs_arguments)
		arguments_of_call(action, script.argument_count);
	if (needs_arguments && !first)
		arguments_add_script(action, address_of(exec->filename));
	place_judge(action, &action->file, RIGHT_EXEC);
	if (action->tools.is_wanted && !script.doubt)
		script.doubt = first || is_elf(exec)
				       ? doubt_name(action, address_of(exec->interp), !is_elf(exec))
				       : REMARK_INTERPRETER;
	if ((first || known || script.doubt) && !leave_note(action, &script))
		action_refuse(action, REFUSAL_UNJUDGEABLE);
	if (!needs_arguments && !action_is_allowed(action))
		arguments_of_call(action, script.argument_count);
	if (first && !action_is_allowed(action))
		action_add(action, FIELD_FILE_START, address_of(&exec->buf), sizeof(exec->buf));
	return conclude_exec(action, exec);
}

static __always_inline void program_publish(struct action *action)
{
	u64 length = action->file.length;

	barrier_var(length);
	if (length >= sizeof(struct program_name))
		return;
	action->file.text.bytes[length] = 0;
	bpf_map_update_elem(&programs_map, &action->record.actor.program, action->file.text.bytes,
			    BPF_ANY);
}

/* No later hook could make up for arguments that were not read. */
static __always_inline void judge_finally(struct action *action, const struct place *program)
{
	place_judge(action, program, RIGHT_EXEC);
	if (action->arguments.failed && action->arguments.judged)
		action_give_up(action, 1 << RIGHT_EXEC);
}

/* The script and its interpreter were asked about one after the other, perhaps with one ticket. */
static __always_inline void settle_script(struct action *action)
{
	action->silent = true;
	action_settle(action);
	action->silent = false;
	action->matcher.decision.asking_layer = action->matcher.decision.other_askers = 0;
}

SEC("lsm/bprm_committed_creds")
int BPF_PROG(on_new_image, struct linux_binprm *exec)
{
	int slot = current_slot();
	u64 task = bpf_get_current_task();
	const struct script *note, *script;
	struct action *action;

	if (slot < 0)
		return 0;
	action = action_begin(slot, OP_EXEC);
	if (!action) {
		bpf_send_signal(SIGKILL);
		return 0;
	}
	action->can_wait = false;
	action->arguments.vector = 0;
	action->arguments.count = exec->argc;
	note = bpf_map_lookup_elem(&scripts_map, &task);
	if (note)
		tallies_inherit(&action->matcher.situation.tallies, note->counted);
	script = note && note->dentry ? note : NULL;
	if (script) {
		const struct dentry *dentry = (const void *)script->dentry;

		find_script(action, script);
		program_describe(action, &action->other, address_of(exec->filename),
				 BPF_CORE_READ(dentry, d_inode, i_nlink));
		arguments_read(action, exec->p, exec->argc - script->argument_count, true);
		judge_finally(action, &action->other);
		settle_script(action);
	}
	place_find(action, &action->file, exec->file->f_path.dentry, false);
	if (script)
		place_record(action, &action->file, FIELD_INTERPRETER);
	else
		record_named_file(action, &action->file, false);
	image_describe(action, exec);
	arguments_read(action, exec->p, 0, !script);
	judge_finally(action, &action->file);
	program_publish(action);
	if (host_carries())
		marks_receive(action, address_of(exec->file->f_inode));
	action_settle(action);
	if (action_is_refused(action))
		action->matcher.decision.verdict = VERDICT_KILL;
	tools_exec(action, address_of(exec), script != NULL, note ? note->doubt : REMARK_NONE);
	if (note)
		bpf_map_delete_elem(&scripts_map, &task);
	conclude_exec(action, exec);
	return 0;
}
