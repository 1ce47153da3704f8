#include "journal/deflater.h"

#include <isa-l/igzip_lib.h>

#include "base/error.h"

struct deflater {
	struct isal_zstream stream;
	uint8_t scratch[ISAL_DEF_LVL1_MEDIUM];
};

/* Of a stored block that is not the last, in RFC 1951. */
struct __attribute__((packed)) stored_header {
	uint8_t zero;
	uint16_t size, inverted_size;
};

struct deflater *deflater_new(void)
{
	return xcalloc(1, sizeof(struct deflater));
}

static void store(struct text rest, struct buffer *out)
{
	while (rest.size) {
		struct text part = text_take(&rest, UINT16_MAX);
		struct stored_header header = { 0, (uint16_t)part.size, (uint16_t)~part.size };

		buffer_add(out, text_of_value(&header));
		buffer_add(out, part);
	}
}

int deflater_append(struct deflater *deflater, struct text noise, struct text rest,
		    struct buffer *out)
{
	/* What does not shrink, ISA-L stores. */
	size_t most = rest.size + (rest.size / UINT16_MAX + 1) * sizeof(struct stored_header);
	struct isal_zstream *stream = &deflater->stream;

	store(noise, out);
	isal_deflate_stateless_init(stream);
	stream->level = 1;
	stream->level_buf = deflater->scratch;
	stream->level_buf_size = sizeof(deflater->scratch);
	stream->end_of_stream = true;
	stream->next_in = (uint8_t *)rest.bytes;
	stream->avail_in = (uint32_t)rest.size;
	stream->next_out = (uint8_t *)buffer_reserve(out, most);
	stream->avail_out = (uint32_t)most;
	if (isal_deflate_stateless(stream) != COMP_OK)
		return fail(-EIO, "ISA-L cannot compress a block of the journal");
	buffer_commit(out, stream->total_out);
	return 0;
}
