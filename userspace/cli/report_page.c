#include "cli/report.h"

#include <inttypes.h>

#include "cli/summary.h"
#include "query/describe.h"

enum {
	INDENT = 2,
	DATE_LENGTH = sizeof("2026-01-05 ") - 1,
};

struct page {
	const RunInfo *run;
	const struct overview *overview;
	size_t *files; /* indexes, in the order in which to show them */
	size_t file_count;
	size_t width; /* 0 cuts nothing */
	size_t limit; /* of rows in a section */
};

/* As it is shown, so from the workspace or the home folder. */
static size_t depth_of(struct text path, const RunInfo *run)
{
	_cleanup_(buffer_free) struct buffer shown = { 0 };
	size_t depth = 0;

	describe_path(&shown, path, run);
	for (size_t i = 0; i < shown.size; i++)
		depth += shown.bytes[i] == '/';
	return depth;
}

static int compare_files(const void *one, const void *other, void *depths)
{
	size_t first = *(const size_t *)one, second = *(const size_t *)other;
	const size_t *depth = depths;

	if (depth[first] != depth[second])
		return depth[first] < depth[second] ? -1 : 1;
	return (first > second) - (first < second);
}

/* Shallow paths come first, which puts sources before the insides of .git and node_modules. */
static void order_files(struct page *page)
{
	const struct tally *files = &page->overview->files;
	_cleanup_(freep) size_t *depths = xcalloc(tally_size(files), sizeof(*depths));

	page->files = xcalloc(tally_size(files), sizeof(*page->files));
	for (size_t i = 0; i < tally_size(files); i++) {
		depths[i] = depth_of(tally_key(files, i), page->run);
		if (files->items[i].file.change != CHANGE_TEMPORARY)
			page->files[page->file_count++] = i;
	}
	qsort_r(page->files, page->file_count, sizeof(*page->files), compare_files, depths);
}

static void print_heading(const struct page *page, FILE *out)
{
	static const char *const modes[] = {
		[RUN_ENFORCED] = "",
		[RUN_AUDITED] = ", in audit mode",
		[RUN_MIXED] = ", partly in audit mode",
	};
	const struct overview *overview = page->overview;
	const RunInfo *run = page->run;
	_cleanup_(buffer_free) struct buffer text = { 0 };
	size_t width = page->width ? page->width : SCREEN_WIDTH;
	uint64_t length = run->ended > run->started ? run->ended - run->started : 0;

	buffer_printf(&text, "Run %08" PRIx32 " of %s in %s%s", run->id, run->agent, run->workspace,
		      modes[run_mode(run)]);
	print_wrapped(out, buffer_text(&text), 0, width);
	text.size = 0;
	buffer_printf(&text, "Started %s, ", format_local_time(run->started).text);
	if (run->ended)
		buffer_printf(&text, "ended after %s", format_duration(length).text);
	else
		buffer_printf(&text, "not ended");
	buffer_printf(&text, "; %s, ", format_plural(overview->events, "event").text);
	if (!overview->lost)
		buffer_printf(&text, "%s lost", overview->lost_uncounted ? "some" : "none");
	else
		buffer_printf(&text, "%s%s lost", overview->lost_uncounted ? "over " : "",
			      format_count(overview->lost).text);
	print_wrapped(out, buffer_text(&text), 0, width);
	if (run->has_undo)
		(void)fprintf(out,
			      "It can be undone: reins diff %08" PRIx32 ", reins undo %08" PRIx32
			      "\n",
			      run->id, run->id);
	if (overview->expired)
		(void)fputs("Incomplete: the journal's retention has removed the run's start\n",
			    out);
	if (overview->damaged)
		(void)fprintf(out, "Incomplete: the journal is damaged in %s\n",
			      format_plural(overview->damaged, "place").text);
}

static void print_rest(const struct page *page, size_t left, bool are_more, const char *filter,
		       FILE *out)
{
	if (left || are_more)
		(void)fprintf(out, "%*sand %s%s more: reins log %08" PRIx32 " %s\n", INDENT, "",
			      are_more ? "over " : "", format_count(left).text, page->run->id,
			      filter);
}

static void add_repeats(struct table *table, uint64_t count)
{
	if (count > 1)
		table_addf(table, "(%s)", format_plural(count, "time").text);
	else
		table_add(table, text_of(""));
}

static void print_commands(const struct page *page, FILE *out)
{
	static const struct column columns[] = { { .cut = CUT_END }, { 0 } };
	const struct tally *commands = &page->overview->commands;
	size_t i;

	(void)fprintf(out, "\n%s run\n", format_plural(commands->total, "command").text);
	for (i = 0; i < tally_size(commands) && i < page->limit; i++) {
		_cleanup_(table_free) struct table row = { columns, ARRAY_SIZE(columns),
							   .indent = INDENT, .width = page->width };

		table_add(&row, tally_key(commands, i));
		add_repeats(&row, commands->items[i].count);
		table_print(&row, out);
	}
	print_rest(page, tally_size(commands) - i, commands->unlisted, "--op exec", out);
}

static void print_files(const struct page *page, FILE *out)
{
	static const struct column columns[] = { { 0 }, { .cut = CUT_START } };
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = INDENT,
						     .width = page->width };
	const struct tally *files = &page->overview->files;
	size_t temporary = tally_size(files) - page->file_count, i;

	(void)fprintf(out, "\n%s changed", format_plural(page->file_count, "file").text);
	if (temporary)
		(void)fprintf(out, ", and %s", format_plural(temporary, "temporary one").text);
	(void)fputc('\n', out);
	for (i = 0; i < page->file_count && i < page->limit; i++) {
		_cleanup_(buffer_free) struct buffer path = { 0 };

		describe_path(&path, tally_key(files, page->files[i]), page->run);
		table_add(&table, text_of(change_name(files->items[page->files[i]].file.change)));
		table_add(&table, buffer_text(&path));
	}
	table_print(&table, out);
	print_rest(page, page->file_count - i, files->unlisted, "--op write", out);
}

static void print_peers(const struct page *page, const struct tally *peers, const char *noun,
			FILE *out)
{
	static const struct column columns[] = {
		{ .cut = CUT_END }, { .right = true }, { .right = true }, { .right = true }
	};
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = INDENT,
						     .width = page->width };
	size_t i;

	(void)fprintf(out, "\n%s reached\n", format_plural(tally_size(peers), noun).text);
	for (i = 0; i < tally_size(peers) && i < page->limit; i++) {
		const struct item *item = &peers->items[i];
		bool counted = item->host.sent || item->host.received;

		table_add(&table, tally_key(peers, i));
		table_add(&table, text_of(format_plural(item->count, "time").text));
		table_addf(&table, counted ? "%s out" : "%.0s", format_size(item->host.sent).text);
		table_addf(&table, counted ? "%s in" : "%.0s",
			   format_size(item->host.received).text);
	}
	table_print(&table, out);
	print_rest(page, tally_size(peers) - i, peers->unlisted, "--op connect", out);
}

static void print_pairs(const struct page *page, const char *title, const struct tally *pairs,
			const char *filter, FILE *out)
{
	static const struct column columns[] = {
		{ .cut = CUT_END }, { .cut = CUT_END }, { .right = true }, { .right = true }
	};
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = INDENT,
						     .width = page->width };
	size_t i;

	if (!pairs->total)
		return;
	(void)fprintf(out, "\n%s\n", title);
	for (i = 0; i < tally_size(pairs) && i < page->limit; i++) {
		const struct item *item = &pairs->items[i];

		table_add(&table, pair_of(pairs, i).first);
		table_add(&table, pair_of(pairs, i).second);
		table_add(&table, text_of(format_plural(item->count, "time").text));
		table_addf(&table, item->requests.failed ? "%s failed" : "%.0s",
			   format_count(item->requests.failed).text);
	}
	table_print(&table, out);
	print_rest(page, tally_size(pairs) - i, pairs->unlisted, filter, out);
}

static void print_gateway(const struct page *page, FILE *out)
{
	const struct overview *overview = page->overview;
	_cleanup_(freep) char *sent =
		xasprintf("%s sent", format_plural(overview->requests.total, "request").text);
	_cleanup_(freep) char *run = xasprintf(
		"%s run", format_plural(overview->statements.total, "SQL statement").text);

	print_pairs(page, sent, &overview->requests, "--op request", out);
	print_pairs(page, "AWS actions called", &overview->aws_actions, "--aws '*'", out);
	print_pairs(page, run, &overview->statements, "--op query", out);
	print_pairs(page, "Tables named", &overview->tables, "--table '*'", out);
	print_pairs(page, "Credentials used", &overview->credentials, "--op request,query", out);
}

static void print_labels(const struct page *page, FILE *out)
{
	static const struct column columns[] = { LABEL_COLUMNS };
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = INDENT,
						     .width = page->width };
	const RunInfo *run = page->run;
	size_t i;

	(void)fprintf(out, "\n%s\n", format_plural(run->n_labels, "label").text);
	for (i = 0; i < run->n_labels && i < page->limit; i++)
		add_label_cells(&table, run->labels[i], run);
	table_print(&table, out);
	print_rest(page, run->n_labels - i, false, "--op label", out);
}

static void print_releases(const struct page *page, FILE *out)
{
	static const struct column columns[] = { { 0 }, { 0 }, { .cut = CUT_END } };
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = INDENT,
						     .width = page->width };
	const struct overview *overview = page->overview;
	size_t i;

	(void)fprintf(out, "\n%s released\n", format_plural(overview->release_count, "label").text);
	for (i = 0; i < overview->release_count && i < page->limit; i++) {
		const struct release *release = &overview->releases[i];
		_cleanup_(buffer_free) struct buffer story = { 0 };

		buffer_printf(&story, "by ");
		buffer_add(&story, release->release->by);
		if (release->label) {
			buffer_printf(&story, "; it came with ");
			describe_cause(&story, release->label, page->run);
		}
		table_add(&table, release->release->label);
		table_add(&table,
			  text_of(format_local_time(release->release->time).text + DATE_LENGTH));
		table_add(&table, buffer_text(&story));
	}
	table_print(&table, out);
	print_rest(page, overview->release_count - i, false, "--op release", out);
}

/* The outcome is in front, where no text of an agent can pass for it. */
static void add_question(struct table *table, const struct question *question, const RunInfo *run)
{
	_cleanup_(buffer_free) struct buffer outcome = { 0 }, action = { 0 };

	if (question->answer)
		describe_answer(&outcome, question->answer);
	else
		buffer_printf(&outcome, "%s", run->ended ? "unanswered" : "waiting");
	buffer_printf(&action, "%s ", event_op_name(question->held->op));
	describe_target(&action, question->held, run);
	table_addf(table, "%" PRIu64, question->held->seq);
	table_add(table, buffer_text(&outcome));
	table_add(table, buffer_text(&action));
	add_repeats(table, question->calls);
}

static void print_questions(const struct page *page, FILE *out)
{
	static const struct column columns[] = {
		{ .right = true }, { .cut = CUT_END }, { .cut = CUT_END }, { 0 }
	};
	_cleanup_(table_free) struct table table = { columns, ARRAY_SIZE(columns), .indent = INDENT,
						     .width = page->width };
	const struct overview *overview = page->overview;
	size_t i;

	(void)fprintf(out, "\n%s: %s approved, %s rejected\n",
		      format_plural(overview->asked, "question").text,
		      format_count(overview->approved).text, format_count(overview->rejected).text);
	for (i = 0; i < overview->question_count && i < page->limit; i++)
		add_question(&table, &overview->questions[i], page->run);
	table_print(&table, out);
	print_rest(page, overview->asked - i, false, "--verdict ask", out);
}

static void print_page(const struct page *page, FILE *out)
{
	const struct tally *denials = &page->overview->denials;
	size_t shown;

	print_heading(page, out);
	print_commands(page, out);
	print_files(page, out);
	print_peers(page, &page->overview->hosts, "host", out);
	if (page->overview->sockets.total)
		print_peers(page, &page->overview->sockets, "Unix socket", out);
	print_gateway(page, out);
	if (page->run->n_labels)
		print_labels(page, out);
	if (page->overview->release_count)
		print_releases(page, out);
	if (page->overview->asked)
		print_questions(page, out);
	(void)fputc('\n', out);
	print_denial_count(page->overview, out);
	(void)fputc('\n', out);
	shown = print_denials(page->overview, page->limit, page->width, out);
	print_rest(page, tally_size(denials) - shown, denials->unlisted, "--verdict deny,kill",
		   out);
}

static size_t count_lines(const struct page *page)
{
	_cleanup_(freep) char *text = NULL;
	size_t size = 0, lines = 0;
	FILE *draft = open_memstream(&text, &size);

	if (!draft)
		return 0;
	print_page(page, draft);
	(void)fclose(draft);
	for (size_t i = 0; i < size; i++)
		lines += text[i] == '\n';
	return lines;
}

void print_report(const RunInfo *run, const struct overview *overview, bool all)
{
	struct page page = { .run = run, .overview = overview, .limit = SIZE_MAX };

	order_files(&page);
	if (!all) {
		size_t height = screen_height(stdout) - 1; /* the prompt takes a line */

		page.width = screen_width(stdout);
		page.limit = height;
		while (page.limit > 1 && count_lines(&page) > height)
			page.limit--;
	}
	print_page(&page, stdout);
	free(page.files);
}
