/* Reading records, from memory that is laid out as the kernel's ring is. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>
#include <linux/bpf.h>

#include "base/memory.h"
#include "kernel/ring.h"

static _Alignas(u64) char data[4096];
static u64 committed, produced;
static struct ring ring;
static struct ring_record record;

static int empty_ring(void **state)
{
	(void)state;
	committed = produced = 0;
	ring = (struct ring){
		.committed = &committed, .produced = &produced, .data = data, .mask = RING_SIZE - 1
	};
	return 0;
}

/* A record with one field of four bytes, whatever `field` claims. Returns its size in the ring. */
static u32 *produce(struct record head, struct field_header field)
{
	u32 *size = (u32 *)(data + produced);
	char *body = data + produced + BPF_RINGBUF_HDR_SZ;

	*size = sizeof(head) + sizeof(field) + 4;
	memcpy(body, &head, sizeof(head));
	memcpy(body + sizeof(head), &field, sizeof(field));
	memcpy(body + sizeof(head) + sizeof(field), "/etc", sizeof("/etc"));
	produced += BPF_RINGBUF_HDR_SZ + *size;
	return size;
}

static u32 *produce_read(void)
{
	return produce((struct record){ .op = OP_READ }, (struct field_header){ FIELD_PATH, 4 });
}

static int read_record(void)
{
	struct text bytes;

	return ring_next(&ring, &bytes) ? record_decode(bytes, &record) : 0;
}

static void assert_next_is_read(void)
{
	assert_int_equal(read_record(), 1);
	assert_int_equal(record.head->op, OP_READ);
	assert_true(text_equal(record.fields[FIELD_PATH], text_of("/etc")));
}

static void room_is_given_back_only_by_a_commit(void **state)
{
	(void)state;
	produce_read();
	assert_next_is_read();
	assert_int_equal(read_record(), 0);
	assert_int_equal(committed, 0);
	ring_commit(&ring);
	assert_int_equal(committed, produced);
}

static void an_unfinished_record_holds_back_the_later_ones(void **state)
{
	u32 *size = produce_read();

	(void)state;
	produce_read();
	*size |= BPF_RINGBUF_BUSY_BIT;
	assert_int_equal(read_record(), 0);
	*size &= ~BPF_RINGBUF_BUSY_BIT;
	assert_next_is_read();
	assert_next_is_read();
}

static void a_malformed_record_is_reported_and_the_next_is_read(void **state)
{
	static const struct {
		struct record head;
		struct field_header field;
	} faults[] = {
		{ { .op = 0 }, { FIELD_PATH, 4 } },
		{ { .op = 200 }, { FIELD_PATH, 4 } },
		{ { .op = OP_READ, .verdict = VERDICT_KILL + 1 }, { FIELD_PATH, 4 } },
		{ { .op = OP_READ, .refusal = REFUSAL_COUNT }, { FIELD_PATH, 4 } },
		{ { .op = OP_READ }, { FIELD_COUNT, 4 } },
		{ { .op = OP_READ }, { FIELD_PATH, 5 } },
		{ { .op = OP_READ }, { FIELD_PATH, 2 } },
		{ { .op = OP_CONNECT }, { FIELD_ENDPOINT, 4 } },
		{ { .op = OP_DNS }, { FIELD_ADDRESSES, 4 } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		produce(faults[i].head, faults[i].field);
		produce_read();
		assert_int_equal(read_record(), -EBADMSG);
		assert_next_is_read();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(room_is_given_back_only_by_a_commit, empty_ring),
		cmocka_unit_test_setup(an_unfinished_record_holds_back_the_later_ones, empty_ring),
		cmocka_unit_test_setup(a_malformed_record_is_reported_and_the_next_is_read,
				       empty_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
