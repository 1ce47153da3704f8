#include "daemon/processes.h"

#include <bpf/bpf.h>

#include "base/buffer.h"
#include "daemon/daemon.h"

enum {
	/* A process that loses its place is named again by the kernel's `programs` map. */
	PLACES = 8192,
	START_UNKNOWN = 0,
};

struct process {
	u32 pid;
	bool exited;
	u64 start;
	u64 program;
	char *path;
	size_t length;
};

static struct process table[PLACES];

static void set_path(struct process *process, struct text path)
{
	char *copy;

	if (text_equal(path, (struct text){ process->path, process->length }))
		return;
	copy = text_to_string(path);
	free(process->path);
	process->path = copy;
	process->length = strlen(copy);
}

void process_introduce(u32 pid)
{
	_cleanup_(freep) char *link = xasprintf("/proc/%u/exe", pid);
	struct process *process = &table[pid % PLACES];
	char path[MAX_PATH];
	ssize_t length = readlink(link, path, sizeof(path));

	set_path(process, (struct text){ path, length < 0 ? 0 : (size_t)length });
	process->pid = pid;
	process->start = START_UNKNOWN;
	process->exited = false;
}

static void name_program(struct process *process, const struct record_actor *actor)
{
	const struct process *parent = &table[actor->parent_pid % PLACES];
	struct program_name name = { 0 };

	if (actor->program && parent->program == actor->program && parent->length) {
		set_path(process, (struct text){ parent->path, parent->length });
	} else {
		bpf_map_lookup_elem(reinsd.kernel.programs, &actor->program, &name);
		set_path(process,
			 (struct text){ name.path, strnlen(name.path, sizeof(name.path)) });
	}
}

static bool is_same(const struct process *process, const struct record_actor *actor)
{
	return process->pid == actor->pid && process->start == actor->start;
}

struct text process_program(const struct ring_record *record)
{
	const struct record *head = record->head;
	const struct record_actor *actor = &head->actor;
	struct process *process = &table[actor->pid % PLACES];
	const struct text *interpreter = &record->fields[FIELD_INTERPRETER];
	bool known = is_same(process, actor);

	if (head->op == OP_EXEC && head->verdict == VERDICT_ALLOW)
		set_path(process, interpreter->size ? *interpreter : record->fields[FIELD_PATH]);
	else if (known && (process->program == actor->program || !actor->program))
		return (struct text){ process->path, process->length };
	else if (process->pid != actor->pid || process->start != START_UNKNOWN)
		name_program(process, actor);
	process->pid = actor->pid;
	process->start = actor->start;
	process->program = actor->program;
	process->exited &= known;
	return (struct text){ process->path, process->length };
}

bool process_exit_is_repeat(const struct record_actor *actor)
{
	struct process *process = &table[actor->pid % PLACES];
	bool repeat = process->exited;

	process->exited = true;
	return repeat;
}
