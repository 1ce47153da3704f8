#include "cli/summary.h"

#include <inttypes.h>

#include "base/error.h"
#include "query/describe.h"

enum {
	SUMMARY_DENIALS = 5,
	INDENT = 2,
	OP_WIDTH = 8,
	DATE_LENGTH = sizeof("2026-01-05 ") - 1,
};

void print_denial_count(const struct overview *overview, FILE *out)
{
	uint64_t enforced = overview->denials.total - overview->audited;

	if (enforced || !overview->audited)
		(void)fprintf(out, "%s denied", format_plural(enforced, "action").text);
	if (enforced && overview->audited)
		(void)fprintf(out, ", %s more would be", format_count(overview->audited).text);
	else if (overview->audited)
		(void)fprintf(out, "%s would be denied",
			      format_plural(overview->audited, "action").text);
}

/* Deals the lines out in turns, so that a rule with many denials cannot crowd out the others. */
static size_t *share_lines(const struct overview *overview, size_t limit)
{
	size_t count = overview->reason_keys.count, *shares = xcalloc(count, sizeof(*shares));

	for (size_t before = 0; limit && limit != before;) {
		before = limit;
		for (size_t i = 0; i < count && limit; i++) {
			if (shares[i] < overview->reasons[i].items) {
				shares[i]++;
				limit--;
			}
		}
	}
	return shares;
}

static void print_reason(const struct reason *reason, size_t width, FILE *out)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%s", *reason->rule ? reason->rule : "reins");
	if (reason->audited || reason->kills)
		buffer_printf(&text, " (%s)", reason->verdict);
	if (*reason->because)
		buffer_printf(&text, ": %s", reason->because);
	print_wrapped(out, buffer_text(&text), INDENT, width ? width : SCREEN_WIDTH);
}

static void print_denial(const struct overview *overview, size_t index, size_t width, FILE *out)
{
	const struct item *item = &overview->denials.items[index];
	const struct column columns[] = { { 0 }, { .cut = target_cut(item->denial.op) }, { 0 } };
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns),
						     .indent = 2 * INDENT, .width = width };

	table_addf(&table, "%-*s", OP_WIDTH, event_op_name(item->denial.op));
	table_add(&table, denial_target(overview, index));
	if (item->count > 1)
		table_addf(&table, "(%s)", format_plural(item->count, "time").text);
	table_print(&table, out);
}

size_t print_denials(const struct overview *overview, size_t limit, size_t width, FILE *out)
{
	_cleanup_(freep) size_t *shares = share_lines(overview, limit);
	size_t printed = 0;

	for (size_t reason = 0; reason < overview->reason_keys.count; reason++) {
		if (shares[reason])
			print_reason(&overview->reasons[reason], width, out);
		for (size_t i = 0; shares[reason]; i++) {
			if (overview->denials.items[i].denial.reason != reason)
				continue;
			print_denial(overview, i, width, out);
			shares[reason]--;
			printed++;
		}
	}
	return printed;
}

void add_label_cells(struct table *table, const RunLabel *label, const RunInfo *run)
{
	_cleanup_(buffer_free) struct buffer action = { 0 };
	struct event event = label_event(label);

	describe_cause(&action, &event, run);
	table_add(table, event.label);
	table_add(table, text_of(format_local_time(event.time).text + DATE_LENGTH));
	table_addf(table, "%" PRIu64, event.cause);
	table_add(table, last_name(event.actor.exe));
	table_add(table, buffer_text(&action));
}

int print_denial_summary(const char *state_dir, const RunInfo *run, FILE *out)
{
	const struct overview_options options = { .only_denials = true, .short_paths = true };
	_cleanup_(overview_free) struct overview overview = { 0 };
	size_t left;
	int err;

	if (!run->denials)
		return 0;
	err = overview_read(state_dir, run, options, &overview);
	/* The count is news even if the record is closed to this user, or not yet on the disk. */
	if (err < 0 || !overview.denials.total) {
		(void)fprintf(out, "reins: %s in this run; see `%sreins report %08" PRIx32 "`\n",
			      format_plural(run->denials, "denial").text,
			      err == -EACCES ? "sudo " : "", run->id);
		return err == -EACCES ? 0 : err;
	}
	(void)fputs("reins: ", out);
	print_denial_count(&overview, out);
	(void)fprintf(out, "; see `reins report %08" PRIx32 "`\n", run->id);
	left = tally_size(&overview.denials) -
	       print_denials(&overview, SUMMARY_DENIALS, screen_width(out), out);
	if (left)
		(void)fprintf(out, "%*sand %s more\n", INDENT, "", format_count(left).text);
	return 0;
}
