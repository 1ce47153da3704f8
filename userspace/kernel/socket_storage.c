#include "kernel/socket_storage.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "base/error.h"

enum {
	/* In the kernel's struct bpf_iter__bpf_sk_storage_map. */
	CONTEXT_META = 0,
	CONTEXT_SOCKET = 16,
	CONTEXT_VALUE = 24,
	META_OUTPUT = 0, /* in its struct bpf_iter_meta */

	/* A socket that was just closed takes no new value, and is listed until it is freed. */
	TRIES = 20,
	RETRY_US = 100000,
};

/* The registers that outlast a call. */
enum {
	CONTEXT = BPF_REG_6,
	OLD = BPF_REG_7,
	NEW = BPF_REG_8,
};

/* The program is put together here, since it depends on both layouts. */
struct code {
	struct bpf_insn *steps;
	size_t count;
};

static void emit(struct code *code, u8 operation, u8 target, u8 source, int offset, int number)
{
	array_push(code->steps, code->count,
		   (struct bpf_insn){ operation, target, source, (short)offset, number });
}

static void set(struct code *code, u8 target, int number)
{
	emit(code, BPF_ALU64 | BPF_MOV | BPF_K, target, 0, 0, number);
}

static void point(struct code *code, u8 target, u8 base, int offset)
{
	emit(code, BPF_ALU64 | BPF_MOV | BPF_X, target, base, 0, 0);
	if (offset)
		emit(code, BPF_ALU64 | BPF_ADD, target, 0, 0, offset);
}

static void load(struct code *code, u8 target, u8 base, int offset)
{
	emit(code, BPF_LDX | BPF_MEM | BPF_DW, target, base, offset, 0);
}

static void call(struct code *code, enum bpf_func_id helper)
{
	emit(code, BPF_JMP | BPF_CALL, 0, 0, 0, (int)helper);
}

static void leave(struct code *code)
{
	set(code, BPF_REG_0, 0);
	emit(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Runs `otherwise`, which must leave, if the register is NULL. */
static void require(struct code *code, u8 pointer, void (*otherwise)(struct code *code))
{
	size_t jump = code->count;

	emit(code, BPF_JMP | BPF_JNE | BPF_K, pointer, 0, 0, 0);
	otherwise(code);
	code->steps[jump].off = (short)(code->count - jump - 1);
}

/* Any output means that a socket was left out. */
static void complain(struct code *code)
{
	emit(code, BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, -8, 0);
	load(code, BPF_REG_1, CONTEXT, CONTEXT_META);
	load(code, BPF_REG_1, BPF_REG_1, META_OUTPUT);
	point(code, BPF_REG_2, BPF_REG_10, -8);
	set(code, BPF_REG_3, 1);
	call(code, BPF_FUNC_seq_write);
	leave(code);
}

static void emit_move(struct code *code, const struct move *move)
{
	point(code, BPF_REG_1, NEW, (int)move->to);
	set(code, BPF_REG_2, (int)move->size);
	point(code, BPF_REG_3, OLD, (int)move->from);
	call(code, BPF_FUNC_probe_read_kernel);
	if (!move->sign_size)
		return;
	point(code, BPF_REG_1, NEW, (int)(move->to + move->size - 1));
	emit(code, BPF_LDX | BPF_MEM | BPF_B, BPF_REG_2, BPF_REG_1, 0, 0);
	emit(code, BPF_ALU64 | BPF_LSH | BPF_K, BPF_REG_2, 0, 0, 56);
	emit(code, BPF_ALU64 | BPF_ARSH | BPF_K, BPF_REG_2, 0, 0, 63);
	for (int i = 1; i <= (int)move->sign_size; i++)
		emit(code, BPF_STX | BPF_MEM | BPF_B, BPF_REG_1, BPF_REG_2, i, 0);
}

static void emit_program(struct code *code, int new, const struct conversion *conversion)
{
	point(code, CONTEXT, BPF_REG_1, 0);
	load(code, OLD, CONTEXT, CONTEXT_VALUE);
	require(code, OLD, leave);
	load(code, BPF_REG_2, CONTEXT, CONTEXT_SOCKET);
	require(code, BPF_REG_2, leave);
	emit(code, BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, new);
	emit(code, 0, 0, 0, 0, 0);
	set(code, BPF_REG_3, 0);
	set(code, BPF_REG_4, BPF_LOCAL_STORAGE_GET_F_CREATE);
	call(code, BPF_FUNC_sk_storage_get);
	require(code, BPF_REG_0, complain);
	point(code, NEW, BPF_REG_0, 0);
	for (size_t i = 0; i < conversion->count; i++)
		emit_move(code, &conversion->moves[i]);
	leave(code);
}

static int load_program(int new, const struct conversion *conversion)
{
	int hook = libbpf_find_vmlinux_btf_id("bpf_sk_storage_map", BPF_TRACE_ITER), program;
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_ITER,
		    .attach_btf_id = (u32)hook);
	struct code code = { 0 };

	if (hook < 0)
		return hook;
	emit_program(&code, new, conversion);
	program = bpf_prog_load(BPF_PROG_TYPE_TRACING, "reins_carry", "GPL", code.steps, code.count,
				&options);
	free(code.steps);
	return program;
}

/* Returns whether some socket was left out. */
static int visit_sockets(int link)
{
	_cleanup_(closep) int iterator = bpf_iter_create(link);
	ssize_t size;
	char output;

	if (iterator < 0)
		return iterator;
	do
		size = read(iterator, &output, 1);
	while (size < 0 && (errno == EAGAIN || errno == EINTR));
	return size < 0 ? -errno : (int)size;
}

int socket_storage_copy(int old, int new, const struct conversion *conversion)
{
	union bpf_iter_link_info source = { .map.map_fd = (u32)old };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &source,
		    .iter_info_len = sizeof(source));
	_cleanup_(closep) int program = load_program(new, conversion);
	_cleanup_(closep) int link =
		program < 0 ? program : bpf_link_create(program, 0, BPF_TRACE_ITER, &options);

	for (int tries = 0; tries < TRIES; tries++) {
		int left_out = link < 0 ? link : visit_sockets(link);

		if (left_out < 0)
			return fail(left_out, "the kernel does not list the sockets (%s)",
				    strerror(-left_out));
		if (!left_out)
			return 0;
		usleep(RETRY_US);
	}
	return fail(-ENOMEM, "some socket has no room for a second value; raise "
			     "net.core.optmem_max");
}
