// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What a caller can set up before an exec, to have a hand in the new program. */
#include "tools.h"

enum {
	MAX_FILTERS = 32,
	MAX_STRING_CHUNKS = 1 << 23,
	PREFIX_SIZE = 32,
};

/* The starts of the variables with which a loader or a runtime takes code from its caller. */
static const char loading[][PREFIX_SIZE] = {
	"LD_PRELOAD=",
	"LD_AUDIT=",
	"NODE_OPTIONS=",
	"NODE_PATH=",
	"NODE_COMPILE_CACHE=",
	"PYTHONPATH=",
	"PYTHONHOME=",
	"PYTHONINSPECT=",
	"PYTHONUSERBASE=",
	"PYTHONPLATLIBDIR=",
	"PYTHONPYCACHEPREFIX=",
	"PYTHONWARNINGS=",
	"BASH_ENV=",
	"BASH_FUNC_",
	"SHELLOPTS=",
	"ZDOTDIR=",
	"PERL5OPT=",
	"PERL5LIB=",
	"PERLLIB=",
	"RUBYOPT=",
	"RUBYLIB=",
	"JAVA_TOOL_OPTIONS=",
	"JDK_JAVA_OPTIONS=",
	"_JAVA_OPTIONS=",
	"CLASSPATH=",
	"LUA_INIT",
	"LUA_PATH",
	"PHPRC=",
	"PHP_INI_SCAN_DIR=",
	"DOTNET_STARTUP_HOOKS=",
};
static const char library_path[PREFIX_SIZE] = "LD_LIBRARY_PATH=";

struct prefix {
	char bytes[PREFIX_SIZE];
};

struct environment_loop {
	struct action *action;
	struct process_tools *process;
};

/* A variable that is empty does nothing. */
static __always_inline bool starts_with(const struct prefix *variable, const char *prefix)
{
	for (int i = 0; i < PREFIX_SIZE; i++) {
		if (!prefix[i])
			return variable->bytes[i] != 0;
		if (prefix[i] != variable->bytes[i])
			break;
	}
	return false;
}

__noinline int variable_loads_code(const struct prefix *variable)
{
	for (u64 i = 0; variable && i < sizeof(loading) / sizeof(*loading); i++)
		if (starts_with(variable, loading[i]))
			return true;
	return false;
}

/* The variables follow the arguments. */
static long string_step(u32 turn, struct environment_loop *loop)
{
	struct arguments *strings = &loop->action->arguments;
	const struct prefix *start = (const void *)strings->chunk;
	long size;

	if (strings->index >= strings->count)
		return LOOP_STOP;
	size = bpf_probe_read_user_str(strings->chunk, CHUNK_SIZE + 1, (void *)strings->address);
	if (size < 0)
		return LOOP_STOP;
	if (!strings->in_word && strings->index >= strings->first) {
		if (variable_loads_code(start))
			return LOOP_STOP;
		if (starts_with(start, library_path))
			loop->process->has_library_path = true;
	}
	/* Before Linux 6.15, an empty string's terminator is not counted. */
	size += !size;
	strings->in_word = size > CHUNK_SIZE;
	strings->address += size - strings->in_word;
	strings->index += !strings->in_word;
	return LOOP_CONTINUE;
}

/* It reads the new image's own copy, which no other process can reach yet. */
__noinline int doubt_environment(struct action *action, struct process_tools *process, u64 binprm)
{
	const struct linux_binprm *exec = (const void *)binprm;
	struct environment_loop loop = { action, process };
	struct arguments *strings;

	if (!action || !process)
		return REMARK_ENVIRONMENT;
	strings = &action->arguments;
	strings->address = BPF_CORE_READ(exec, p);
	strings->first = BPF_CORE_READ(exec, argc);
	strings->count = strings->first + BPF_CORE_READ(exec, envc);
	strings->index = 0;
	strings->in_word = process->has_library_path = false;
	repeat(MAX_STRING_CHUNKS, string_step, &loop);
	return strings->index < strings->count ? REMARK_ENVIRONMENT : REMARK_NONE;
}

/* A perf event outlasts an exec, and can sample the stack. */
static __always_inline bool is_profiled(const struct task_struct *task)
{
	const struct task_struct___two_contexts *old = (const void *)task;

	if (bpf_core_field_exists(old->perf_event_ctxp))
		return BPF_CORE_READ(old, perf_event_ctxp[0]) ||
		       BPF_CORE_READ(old, perf_event_ctxp[1]);
	return BPF_CORE_READ(task, perf_event_ctxp);
}

/* A seccomp listener can answer an open with a file of its own choice. */
__noinline int doubt_tracers(void)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();
	const struct seccomp_filter *filter = BPF_CORE_READ(task, seccomp.filter);

	for (int i = 0; i < MAX_FILTERS && filter && !BPF_CORE_READ(filter, notif); i++)
		filter = BPF_CORE_READ(filter, prev);
	return filter || BPF_CORE_READ(task, ptrace) || is_profiled(task) ? REMARK_TRACED
									  : REMARK_NONE;
}
