/*
 * The input is what a process chooses: its name, the place of a mount, its environment, the head of
 * a script. Set in /proc's files as the kernel writes them, each is read back as it was, and shifts
 * no other field. It is also a whole mountinfo, which is read or refused with a cause.
 */
#include "base/mounts.h"
#include "kernel/task.h"
#include "policy/program.h"
#include "support/fuzz_root.h"
#include "support/fuzz_text.h"

enum {
	NAME_SIZE = 15,
	PID = 7,
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char *const files[] = { "proc/7/mountinfo", "proc/7/status", "proc/7/stat",
					     "proc/7/environ", "script" };

	(void)argc, (void)argv;
	root_setup();
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		kit_write(files[i], "");
	return 0;
}

static void add_escaped(struct buffer *out, const char *text, const char *special)
{
	buffer_append(out, "", 0);
	for (size_t size; *text; text += size + (text[size] != 0)) {
		size = strcspn(text, special);
		buffer_append(out, text, size);
		if (text[size])
			buffer_printf(out, "\\%03o", text[size]);
	}
}

static void try_mountinfo(struct text input)
{
	_cleanup_(mounts_free) struct mounts mounts = { 0 };

	root_write("/proc/7/mountinfo", input);
	failure_set("%s", "");
	require(mounts_read(PID, &mounts) == 0 || *failure());
}

static void try_mount(struct text input)
{
	_cleanup_(buffer_free) struct buffer escaped = { 0 }, line = { 0 };
	_cleanup_(mounts_free) struct mounts mounts = { 0 };
	_cleanup_(freep) char *place = text_to_string(input);

	add_escaped(&escaped, place, " \t\n\\");
	buffer_printf(&line, "36 35 0:9 %s %s rw shared:1 - tmpfs %s rw\n", escaped.bytes,
		      escaped.bytes, escaped.bytes);
	root_write("/proc/7/mountinfo", buffer_text(&line));
	require(mounts_read(PID, &mounts) == 0 && mounts.count == 1);
	require(!strcmp(mounts.list->root, place) && !strcmp(mounts.list->point, place) &&
		!strcmp(mounts.list->type, "tmpfs"));
}

static void try_name(struct text input)
{
	_cleanup_(freep) char *name = text_to_string(text_take(&input, NAME_SIZE));
	_cleanup_(buffer_free) struct buffer line = { 0 }, status = { 0 };
	struct task task;

	buffer_printf(&line, "7 (%s) S 3 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 4242 0\n", name);
	root_write("/proc/7/stat", buffer_text(&line));
	require(task_start_time(PID) == 4242);
	buffer_printf(&status, "Name:\t");
	add_escaped(&status, name, "\n\\");
	buffer_printf(&status, "\nPPid:\t3\nUid:\t5\t5\t5\t5\nThreads:\t1\nNoNewPrivs:\t0\n");
	root_write("/proc/7/status", buffer_text(&status));
	require(task_read(PID, &task) == 0 && task.parent == 3 && task.uid == 5 &&
		!task.cannot_gain_rights);
}

static void try_environment(struct text input)
{
	_cleanup_(freep) char *home = NULL;
	struct text variable;

	root_write("/proc/7/environ", input);
	home = task_variable(PID, "HOME");
	while (text_next_part(&input, 0, &variable)) {
		if (text_equal(text_take(&variable, strlen("HOME=")), text_of("HOME="))) {
			require(home && text_equal(text_of(home), variable));
			return;
		}
	}
	require(!home);
}

static void try_script(struct text input)
{
	_cleanup_(freep) char *interpreter = NULL, *argument = NULL;

	root_write("/script", input);
	interpreter = program_interpreter("/script", &argument);
	require(!interpreter || (text_starts_with(input, "#!") && text_has(input, interpreter) &&
				 !strpbrk(interpreter, " \t\n")));
	require(!argument || (interpreter && text_has(input, argument) && !strchr(argument, '\n')));
}

/* The first byte chooses which. */
static void try(struct text input)
{
	static void (*const tries[])(struct text) = { try_mountinfo, try_mount, try_name,
						      try_environment, try_script };
	size_t choice = input.size ? (unsigned char)*text_take(&input, 1).bytes : 0;

	tries[choice % ARRAY_SIZE(tries)](input);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return root_try(try, bytes, size);
}
