/*
 * The input is what an approver prints, which may quote the agent. It is a ruling only if it is one
 * line whose first word says so, and its reason is then the rest of that line.
 */
#include "daemon/approver.c" /* NOLINT(bugprone-suspicious-include): its reader is static */
#include "support/fuzz_text.h"

struct daemon reinsd;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const words[] = {
		[RULING_ALLOW] = "allow", [RULING_DENY] = "deny", [RULING_PASS] = "pass"
	};
	const struct text input = { (const char *)bytes, size };
	_cleanup_(buffer_free) struct buffer printed = { 0 };
	_cleanup_(freep) char *copy = text_to_string(input);
	struct ruling ruling = { .kind = RULING_FAULT };
	char *rest = copy + strspn(copy, " \t\r\n"), *line;

	buffer_add(&printed, input);
	failure_set("%s", "");
	if (parse_ruling(&printed, &ruling) < 0) {
		require(*failure() && ruling.kind == RULING_FAULT);
		return 0;
	}
	require(strlen(copy) == size && ruling.kind < RULING_FAULT);
	line = strsep(&rest, "\r\n");
	require(!rest || !*string_trim(rest));
	require(!strcmp(strsep(&line, " \t"), words[ruling.kind]));
	require(starts_with(line ? string_trim(line) : "", ruling.reason));
	return 0;
}
