/*
 * The input is a file of exported events, which an exporter opens again or `reins verify` searches.
 * What is left once its torn end is cut off is whole, and has the same checkpoints as far as it
 * goes. Lines give the same ones with CRLF.
 */
#include <jansson.h>

#include "export/torn.h"
#include "journal/held.h"
#include "support/fuzz_text.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	json_object_seed(1);
	return 0;
}

static int note(const struct checkpoint *checkpoint, void *found)
{
	require(is_host_id(checkpoint->signer));
	buffer_printf(found, "%s %lu %lu %lu\n", checkpoint->signer, checkpoint->seq,
		      checkpoint->time, checkpoint->oldest);
	return 0;
}

static void search(struct text content, struct buffer *found)
{
	failure_set("%s", "");
	buffer_append(found, "", 0);
	require(held_visit(file_holding(content), note, found) == 0 || *failure());
}

static off_t torn_end(struct text content, const struct destination *destination)
{
	_cleanup_(fclosep) FILE *file = fopen(file_holding(content), "re");

	require(file);
	return find_torn_end(file, (off_t)content.size, destination);
}

static void try_cutting(struct text input, enum format format, enum framing framing,
			const char *found)
{
	const struct destination destination = { .address = "a",
						 .format = format,
						 .framing = framing };
	_cleanup_(buffer_free) struct buffer left = { 0 };
	off_t end = torn_end(input, &destination);

	require(end <= (off_t)input.size);
	if (end <= 0 || end == (off_t)input.size)
		return;
	input.size = (size_t)end;
	require(torn_end(input, &destination) == end);
	search(input, &left);
	require(starts_with(found, left.bytes));
}

static bool is_lines(struct text text)
{
	for (size_t i = 0; i < text.size; i++)
		if ((unsigned char)text.bytes[i] < ' ' && text.bytes[i] != '\n')
			return false;
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(buffer_free) struct buffer found = { 0 }, variant = { 0 }, again = { 0 };
	const struct text input = { (const char *)bytes, size };

	search(input, &found);
	try_cutting(input, FORMAT_JSON, FRAMING_VARINT, found.bytes);
	try_cutting(input, FORMAT_PROTOBUF, FRAMING_VARINT, found.bytes);
	try_cutting(input, FORMAT_PROTOBUF, FRAMING_BE32, found.bytes);
	if (is_lines(input) && save_as_on_windows(input, &variant)) {
		search(buffer_text(&variant), &again);
		require(!strcmp(found.bytes, again.bytes));
	}
	return 0;
}
