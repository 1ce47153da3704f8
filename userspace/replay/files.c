/* Events about one file or Unix socket, as bpf/file.c and bpf/unix.c judge them. */
#include <sys/param.h>

#include "replay/hearing.h"

void path_text_set(struct path_text *out, struct text text)
{
	size_t size = MIN(text.size, MAX_PATH);

	if (size)
		memcpy(out->bytes, text.bytes, size);
	out->bytes[size] = 0;
}

void position_of_path(const struct tables *tables, struct position *out, struct text path,
		      bool is_directory)
{
	struct path_text text;

	path_text_set(&text, path);
	position_at_root(tables, out);
	position_descend(tables, out, &text, 0, is_directory);
	out->overflowed |= path.size > MAX_PATH;
}

void hearing_judge(struct hearing *hearing, const struct position *position, enum right right)
{
	judge(hearing->tables, hearing->matcher, position, right);
	if (position->overflowed)
		hearing_refuse(hearing, REFUSAL_UNJUDGEABLE);
}

static enum right right_for(Op op)
{
	if (op == REINS__V1__OP__OP_READ)
		return RIGHT_READ;
	return op == REINS__V1__OP__OP_DELETE ? RIGHT_DELETE : RIGHT_WRITE;
}

static bool may_be_for_folder(Op op)
{
	return op == REINS__V1__OP__OP_READ || op == REINS__V1__OP__OP_DELETE ||
	       op == REINS__V1__OP__OP_SETATTR;
}

/* Would the same rules match a folder there? */
static bool is_alike_as_folder(const struct tables *tables, const struct position *file)
{
	const u32 *cells = tables->words + file->state;
	bool ends = cell_label(cells[LABEL_FINAL]) == LABEL_FINAL;

	if (!file->state)
		return true;
	if (ends != (cell_label(cells[LABEL_DIRECTORY]) == LABEL_DIRECTORY))
		return false;
	return !ends || cell_value(cells[LABEL_FINAL]) == cell_value(cells[LABEL_DIRECTORY]);
}

void hear_file(struct hearing *hearing)
{
	const struct event *event = hearing->event;
	const struct tables_header *header = table_header(hearing->tables);
	enum right right = right_for(event->op);
	bool is_unsure = may_be_for_folder(event->op);
	struct position position;

	if (event->truncated && event->op != REINS__V1__OP__OP_SYMLINK &&
	    (header->denied | header->asked) >> right & 1) {
		hearing_give_up(hearing, NULL, "the path was shortened");
		return;
	}
	position_of_path(hearing->tables, &position, event->path,
			 is_unsure ? hearing->backdrop->kind == FILE_FOLDER
				   : event->op == REINS__V1__OP__OP_MKDIR);
	hearing->ruling.turns_on_kind =
		is_unsure && !is_alike_as_folder(hearing->tables, &position);
	hearing_begin(hearing);
	hearing_judge(hearing, &position, right);
	hearing_consider(hearing, NULL);
	if (event->op != REINS__V1__OP__OP_WRITE && event->op != REINS__V1__OP__OP_CREATE)
		return;
	hearing_judge(hearing, &position, RIGHT_READ);
	hearing_consider(hearing,
			 "the record does not show whether it was also opened for reading");
}

void hear_socket(struct hearing *hearing)
{
	const struct event *event = hearing->event;
	bool is_abstract = text_starts_with(event->path, "@");
	bool binds = event->op == REINS__V1__OP__OP_LISTEN;
	struct position position;
	struct chunk name = { 0 };

	if (is_abstract) {
		memcpy(name.bytes, event->path.bytes + 1, MIN(event->path.size - 1, MAX_NAME));
		position_of_abstract(hearing->tables, &position, &name);
	} else {
		position_of_path(hearing->tables, &position, event->path, false);
	}
	hearing_begin(hearing);
	/* A run may always talk to itself. */
	if (binds || hearing->backdrop->kind != FILE_SOCKET)
		hearing_judge(hearing, &position, binds ? RIGHT_LISTEN : RIGHT_CONNECT);
	hearing_consider(hearing, NULL);
	/* An allowed bind has a `create` of its own, and a held one has not. */
	if (binds && !is_abstract) {
		hearing_judge(hearing, &position, RIGHT_WRITE);
		hearing_consider_remote(hearing);
	}
}
