#include "kernel/ring.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/error.h"

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int ring_open(int fd, struct ring *out)
{
	struct bpf_map_info info = { 0 };
	u32 size = sizeof(info);
	int err = bpf_obj_get_info_by_fd(fd, &info, &size);
	/* The data is mapped twice in a row, so that a record that wraps around reads as one. */
	size_t page = page_size(), span = page + 2UL * info.max_entries;
	void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	char *producer = mmap(NULL, span, PROT_READ, MAP_SHARED, fd, (off_t)page);

	if (err < 0 || consumer == MAP_FAILED || producer == MAP_FAILED ||
	    madvise(consumer, page, MADV_DONTFORK) < 0 ||
	    madvise(producer, span, MADV_DONTFORK) < 0)
		return fail_errno("cannot map the ring buffer");
	*out = (struct ring){
		.committed = consumer,
		.produced = (const u64 *)producer,
		.data = producer + page,
		.read = *(u64 *)consumer,
		.mask = info.max_entries - 1,
		.map_id = info.id,
	};
	return 0;
}

void ring_close(struct ring *ring)
{
	munmap(ring->committed, page_size());
	munmap((void *)ring->produced, page_size() + 2 * (ring->mask + 1));
	*ring = (struct ring){ 0 };
}

static bool has_valid_size(u32 field, size_t size)
{
	switch (field) {
	case FIELD_ENDPOINT:
		return size == sizeof(struct endpoint);
	case FIELD_TRAFFIC:
		return size == sizeof(struct traffic);
	case FIELD_STATUS:
	case FIELD_NUMBER:
		return size == sizeof(u32);
	case FIELD_SOCKET:
		return size == sizeof(struct socket_id);
	case FIELD_LABELS:
	case FIELD_QUESTION:
		return size == sizeof(u64);
	case FIELD_GAIN:
		return size == sizeof(struct gain);
	case FIELD_HOLD:
		return size == sizeof(struct hold);
	case FIELD_ADDRESSES:
		return size % sizeof(struct address) == 0;
	default:
		return field < FIELD_COUNT;
	}
}

int record_decode(struct text bytes, struct ring_record *record)
{
	const struct record *head = (const struct record *)bytes.bytes;
	size_t offset = sizeof(*head);

	if (bytes.size < offset || !head->op ||
	    (head->op > OP_GUARD && head->op != OP_DNS && !op_is_gateways(head->op)) ||
	    (head->verdict | head->would) > VERDICT_KILL || head->refusal >= REFUSAL_COUNT ||
	    head->remark >= REMARK_COUNT)
		return -EBADMSG;
	*record = (struct ring_record){ .head = head };
	while (offset < bytes.size) {
		struct field_header field;

		if (bytes.size - offset < sizeof(field))
			return -EBADMSG;
		memcpy(&field, bytes.bytes + offset, sizeof(field));
		offset += sizeof(field);
		if (field.size > bytes.size - offset || !has_valid_size(field.field, field.size))
			return -EBADMSG;
		record->fields[field.field] = (struct text){ bytes.bytes + offset, field.size };
		offset += field.size;
	}
	return 1;
}
