#include "learn/omissions.h"

#include "learn/draft.h"
#include "query/describe.h"

enum {
	MAX_LINES = 20, /* of one kind */
};

void omissions_add(struct omissions *omissions, enum omission why, const struct event *event,
		   const RunInfo *run, struct text rule)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	struct dictionary *lines = &omissions->lines[why];
	/* A file's creation, opening and truncation make one line. */
	bool writes = op_changes_file(event->op) && !event->to.size &&
		      event->op != REINS__V1__OP__OP_DELETE;

	buffer_printf(&line, "%s ", writes ? "write" : event_op_name(event->op));
	describe_target(&line, event, run);
	if (rule.size)
		buffer_printf(&line, "  (%.*s)", (int)rule.size, rule.bytes);
	omissions->events[why]++;
	if (lines->count < MAX_LINES)
		(void)dictionary_add(lines, buffer_text(&line));
	else
		omissions->unlisted[why] += !dictionary_find(lines, buffer_text(&line));
}

void omissions_print(const struct omissions *omissions, struct buffer *out)
{
	static const char *const titles[] = {
		[OMISSION_DEFAULT] = "the default pack denies these",
		[OMISSION_DENIED] = "the run was denied these",
		[OMISSION_DISPUTED] = "these went ahead, but the run was also denied their like",
		[OMISSION_UNSPELLED] = "no narrow rule can be written for these",
	};

	for (enum omission why = 0; why < OMISSION_COUNT; why++) {
		const struct dictionary *lines = &omissions->lines[why];

		if (lines->count)
			buffer_printf(out, "\n# Not allowed, since %s:\n", titles[why]);
		for (uint32_t number = 1; number <= lines->count; number++)
			draft_comment(out, "   ", dictionary_text(lines, number));
		if (omissions->unlisted[why])
			buffer_printf(out, "#   and %s\n",
				      format_plural(omissions->unlisted[why], "more action").text);
	}
}

void omissions_free(struct omissions *omissions)
{
	for (enum omission why = 0; why < OMISSION_COUNT; why++)
		dictionary_free(&omissions->lines[why]);
	*omissions = (struct omissions){ 0 };
}
