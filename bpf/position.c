// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The matcher's first half: running the automata over names and arguments. */
#include "portable.h"

enum {
	/* A short inner loop is quick to run, and the outer one is verified only once. */
	SCAN_BLOCK = 16,
};

static inline const u32 *state_cells(tables_ref tables, u32 state)
{
	return state ? table_at(tables, state, LABEL_COUNT * sizeof(u32)) : NULL;
}

static inline u32 state_info(tables_ref tables, u32 state, enum cell_label label)
{
	const u32 *cells = state_cells(tables, state);

	return cells && cell_label(cells[label]) == label ? cell_value(cells[label]) : 0;
}

static inline u32 state_after(tables_ref tables, u32 state, u8 byte)
{
	const u32 *cells = state_cells(tables, state);

	if (!cells)
		return 0;
	return cell_value(cells[cell_label(cells[byte]) == byte ? byte : LABEL_OTHERWISE]);
}

#ifndef __bpf__

u32 state_after_text(tables_ref tables, u32 state, const char *bytes, size_t size)
{
	for (size_t i = 0; state && i < size; i++)
		state = state_after(tables, state, (u8)bytes[i]);
	return state;
}

bool state_is_final(tables_ref tables, u32 state)
{
	return state_info(tables, state, LABEL_FINAL);
}

#endif

struct scan {
	u32 state;
	u32 length;
	u32 stop;  /* the byte that ends the text, beside NUL. A name ends at a slash, and follows
		      one */
	u32 label; /* of the list to fetch at a NUL; at a slash it is LABEL_DIRECTORY */
	u32 list;
};

struct scan_loop {
	tables_ref tables;
	struct scan *scan;
	const struct chunk *text;
};

/* A state with its cells at hand. Most bytes leave the state as it is, and most states the page. */
struct cursor {
	u32 state;
	const u32 *page;
	const u32 *cells;
};

static __always_inline void cursor_point(struct cursor *cursor)
{
	static const u32 dead_cells[LABEL_COUNT];
	u64 index = cursor->state % PAGE_WORDS;
	const u32 *page = cursor->page;

	barrier_var(index);
	cursor->cells = dead_cells;
	if (!cursor->state || !page || index > PAGE_WORDS - LABEL_COUNT)
		return;
	barrier_var(page);
	cursor->cells = page + index;
}

static __always_inline void cursor_step(tables_ref tables, struct cursor *cursor, u64 byte)
{
	u32 cell = cursor->cells[byte], state;

	if (cell_label(cell) != (u32)byte)
		cell = cursor->cells[LABEL_OTHERWISE];
	state = cell_value(cell);
	if (state == cursor->state)
		return;
	if ((state ^ cursor->state) >= PAGE_WORDS)
		cursor->page = table_page(tables, state / PAGE_WORDS);
	cursor->state = state;
	cursor_point(cursor);
}

/* Runs over one block of a chunk. */
static long scan_block(u32 block, struct scan_loop *loop)
{
	const char *bytes = loop->text->bytes + (block * SCAN_BLOCK & (CHUNK_SIZE - SCAN_BLOCK));
	struct scan *scan = loop->scan;
	struct cursor cursor = { scan->state, table_page(loop->tables, scan->state / PAGE_WORDS),
				 NULL };
	u64 byte = 0, stop = scan->stop;
	u32 i, cell, label;

	cursor_point(&cursor);
	if (!block && stop)
		cursor_step(loop->tables, &cursor, '/');
#pragma unroll
	for (i = 0; i < SCAN_BLOCK; i++) {
		byte = (u8)bytes[i];
		if (!byte || byte == stop)
			break;
		cursor_step(loop->tables, &cursor, byte);
	}
	scan->state = cursor.state;
	scan->length += i;
	label = byte == '/' && i < SCAN_BLOCK ? LABEL_DIRECTORY : scan->label;
	cell = label == LABEL_FINAL ? cursor.cells[LABEL_FINAL] : cursor.cells[LABEL_DIRECTORY];
	scan->list = cell_label(cell) == label ? cell_value(cell) : 0;
	return i < SCAN_BLOCK ? LOOP_STOP : LOOP_CONTINUE;
}

VERIFIED_ONCE int scan_chunk(tables_ref tables, struct scan *scan, const struct chunk *text)
{
	struct scan_loop loop = { tables, scan, text };

	if (scan && text)
		repeat(CHUNK_SIZE / SCAN_BLOCK, scan_block, &loop);
	return 0;
}

__noinline int position_add(struct position *position, u32 list)
{
	u64 count;

	if (!position || !list)
		return 0;
	for (unsigned i = 0; i < MAX_COVERS && i < *(volatile u16 *)&position->count; i++)
		if (position->lists[i] == list)
			return 0;
	count = position->count;
	barrier_var(count);
	if (count >= MAX_COVERS) {
		position->overflowed = true;
		return 0;
	}
	position->lists[count] = list;
	position->count++;
	return 0;
}

static __always_inline int position_at(tables_ref tables, struct position *position, u32 start)
{
	*position = (struct position){ .state = start };
	return position_add(position, state_info(tables, start, LABEL_DIRECTORY));
}

__noinline int position_at_root(tables_ref tables, struct position *position)
{
	const struct tables_header *header = table_header(tables);

	if (!position)
		return 0;
	position_at(tables, position, header ? header->path_start : 0);
	position->overflowed = !header;
	return 0;
}

/* Goes down by one name, which ends at a NUL or a slash. Returns its length. */
VERIFIED_ONCE int position_enter(tables_ref tables, struct position *position,
				 const struct chunk *name, bool is_directory)
{
	struct scan scan = { .stop = '/', .label = is_directory ? LABEL_DIRECTORY : LABEL_FINAL };

	if (!position || !name)
		return 0;
	scan.state = position->state;
	scan_chunk(tables, &scan, name);
	position->state = scan.state;
	if (scan.length > MAX_NAME)
		position->overflowed = true;
	else if (scan.list)
		position_add(position, scan.list);
	return (int)scan.length;
}

__noinline int position_enter_file(tables_ref tables, struct position *position,
				   const struct chunk *name)
{
	struct scan scan = { .stop = '/', .label = LABEL_FINAL };

	if (!position || !name)
		return false;
	scan.state = position->state;
	scan_chunk(tables, &scan, name);
	position->state = 0;
	if (scan.list)
		position_add(position, scan.list);
	return scan.list != 0;
}

struct descent {
	tables_ref tables;
	u32 offset;
	bool is_directory;
	struct position *position;
	const struct path_text *text;
};

static long descend_step(u32 turn, struct descent *descent)
{
	u64 offset = descent->offset;
	const char *rest;

	(void)turn;
	barrier_var(offset);
	if (offset > MAX_PATH) {
		descent->position->overflowed = true;
		return LOOP_STOP;
	}
	rest = descent->text->bytes + offset;
	if (!*rest)
		return LOOP_STOP;
	if (*rest == '/')
		descent->offset++;
	else
		descent->offset +=
			position_enter(descent->tables, descent->position,
				       (const struct chunk *)rest, descent->is_directory);
	return LOOP_CONTINUE;
}

__noinline int position_descend(tables_ref tables, struct position *position,
				const struct path_text *text, u32 offset, bool is_directory)
{
	struct descent descent = { tables, offset, is_directory, position, text };

	if (position && text)
		repeat(MAX_PATH + 2, descend_step, &descent);
	return 0;
}

/* An unknown folder stands in for the start of a relative name. */
static __always_inline int descend_by_call(tables_ref tables, struct position *position,
					   const struct path_text *name)
{
	if (name->bytes[0] != '/')
		position->state =
			state_after(tables, state_after(tables, position->state, '/'), 0xff);
	return position_descend(tables, position, name, 0, false);
}

__noinline int position_of_call(tables_ref tables, struct position *position,
				const struct path_text *name)
{
	if (!position || !name)
		return 0;
	position_at_root(tables, position);
	return descend_by_call(tables, position, name);
}

struct tools_loop {
	tables_ref tables;
	u32 list;
	struct tool_search *search;
};

static long mark_tool(u32 turn, struct tools_loop *loop)
{
	u32 tool = table_word(loop->tables, loop->list + turn);

	if (tool == LIST_END)
		return LOOP_STOP;
	loop->search->found |= 1ULL << tool % MAX_TOOLS;
	return LOOP_CONTINUE;
}

VERIFIED_ONCE int tools_mark(tables_ref tables, struct tool_search *search, u32 list)
{
	struct tools_loop loop = { tables, list, search };

	if (search)
		repeat(MAX_TOOLS, mark_tool, &loop);
	return 0;
}

__noinline int tools_find(tables_ref tables, struct tool_search *search,
			  const struct path_text *name)
{
	const struct tables_header *header = table_header(tables);

	if (!search || !name || !header)
		return 0;
	position_at(tables, &search->position, header->tool_start);
	descend_by_call(tables, &search->position, name);
	for (unsigned i = 0; i < MAX_COVERS && i < *(volatile u16 *)&search->position.count; i++)
		tools_mark(tables, search, search->position.lists[i]);
	return 0;
}

__noinline int position_as_file(tables_ref tables, struct position *position)
{
	return position ? position_add(position, state_info(tables, position->state, LABEL_FINAL))
			: 0;
}

static inline int position_of_word(tables_ref tables, struct position *position, u32 start,
				   const struct chunk *word)
{
	struct scan scan = { .state = start, .label = LABEL_FINAL };

	if (!position || !word)
		return 0;
	*position = (struct position){ 0 };
	scan_chunk(tables, &scan, word);
	return position_add(position, scan.list);
}

__noinline int position_of_abstract(tables_ref tables, struct position *position,
				    const struct chunk *name)
{
	const struct tables_header *header = table_header(tables);

	return header ? position_of_word(tables, position, header->abstract_start, name)
		      : position_at_root(tables, position);
}

__noinline int position_of_address(tables_ref tables, struct position *position,
				   const struct chunk *spelling)
{
	const struct tables_header *header = table_header(tables);

	return header ? position_of_word(tables, position, header->address_start, spelling)
		      : position_at_root(tables, position);
}

struct words_loop {
	tables_ref tables;
	u32 list;
	struct matcher *matcher;
};

static long forget_words(u32 turn, struct words_loop *loop)
{
	loop->matcher->words[turn % (MAX_WORD_PATTERNS / 64)] = 0;
	return LOOP_CONTINUE;
}

__noinline int words_begin(tables_ref tables, struct matcher *matcher)
{
	const struct tables_header *header = table_header(tables);
	struct words_loop loop = { .tables = tables, .matcher = matcher };

	if (!matcher || !header)
		return 0;
	repeat((header->word_count + 63) / 64, forget_words, &loop);
	matcher->has_words = true;
	return (int)header->word_start;
}

static long mark_word(u32 turn, struct words_loop *loop)
{
	u32 word = table_word(loop->tables, loop->list + turn);

	if (word == LIST_END)
		return LOOP_STOP;
	loop->matcher->words[word % MAX_WORD_PATTERNS / 64] |= 1ULL << word % 64;
	return LOOP_CONTINUE;
}

__noinline int words_feed(tables_ref tables, struct matcher *matcher, u32 state,
			  const struct chunk *text)
{
	struct words_loop loop = { .tables = tables, .matcher = matcher };
	const struct tables_header *header = table_header(tables);
	struct scan scan;

	if (!matcher || !text || !header)
		return 0;
	scan = (struct scan){ .state = state, .label = LABEL_FINAL };
	scan_chunk(tables, &scan, text);
	if (scan.length == CHUNK_SIZE)
		return (int)scan.state;
	loop.list = scan.list;
	if (loop.list)
		repeat(MAX_WORD_PATTERNS, mark_word, &loop);
	return (int)header->word_start;
}

__noinline int position_class(tables_ref tables, const struct position *directory)
{
	return directory ? (int)state_info(tables, state_after(tables, directory->state, '/'),
					   LABEL_CLASS)
			 : 0;
}
