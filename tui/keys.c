#include "keys.h"

#include "answering.h"
#include "dashboard.h"
#include "liaison.h"
#include "pager.h"
#include "policy/conditions.h"
#include "prompt.h"
#include "query/remedy.h"
#include "undoing.h"

enum {
	MAX_KEYS = 6,
};

struct binding {
	int keys[MAX_KEYS];
	void (*act)(int key);
	const char *label, *help; /* NULL if the binding above speaks for it */
};

/* What a question is about, whatever the cursor is on when the answer comes. */
static struct {
	RequestKind kind;
	uint32_t run;
	const char *done; /* in words */
	char label[MAX_LABEL_NAME + 1];
} proposal;

static void choose_tab(int key)
{
	dashboard_show((enum tab)(key - '1'));
}

static void cycle_tabs(int key)
{
	dashboard_show((dashboard.tab + (key == '\t' ? 1 : TAB_COUNT - 1)) % TAB_COUNT);
}

static void move_by_row(int key)
{
	view_move(dashboard.view, key == 'k' || key == FUNCTION(UP) ? UP : DOWN);
}

static void move_by_screen(int key)
{
	int rows = dashboard.view->height > 1 ? dashboard.view->height - 1 : 1;

	view_scroll(dashboard.view, key == FUNCTION(PPAGE) || key == CONTROL('B') ? -rows : rows);
}

static void jump(int key)
{
	view_jump(dashboard.view, key == 'g' || key == FUNCTION(HOME) ? UP : DOWN);
}

static void fold(int key)
{
	struct view *view = dashboard.view;

	if (view->kind->fold && view->cursor)
		view->kind->fold(view, key == 'h' || key == FUNCTION(LEFT));
}

static void open_row(int key)
{
	struct view *view = dashboard.view;
	struct view *opened =
		view->kind->open && view->cursor ? view->kind->open(view, view->cursor) : NULL;

	(void)key;
	if (!opened)
		return;
	view->follows = false; /* whoever comes back expects the row that they left */
	dashboard_push(opened);
}

static void go_back(int key)
{
	(void)key;
	if (*dashboard.view->search->text)
		(void)dashboard_filter("");
	else if (dashboard.view->beneath)
		dashboard_pop();
	else
		dashboard_show(TAB_AGENTS);
}

static void edit_filter(int key)
{
	(void)key;
	if (!dashboard.view->kind->has_no_filter)
		prompt_edit("/", dashboard.view->search->text, dashboard_filter);
}

static void pause_view(int key)
{
	(void)key;
	dashboard_pause(!dashboard.is_paused);
}

static void follow(int key)
{
	(void)key;
	dashboard_pause(false);
	view_jump(dashboard.view, DOWN);
	dashboard.view->follows = true;
}

/* Complains, and returns NULL, if the cursor is on no run that can be steered. */
static const RunInfo *run_to_steer(void)
{
	const RunInfo *run = run_info(chosen_run());

	if (source.is_copy)
		complain(ONLY_READS);
	else if (!run)
		complain("Move the cursor to one run first.");
	else if (run->ended)
		complain("The run %08x has ended.", run->id);
	else
		return run;
	return NULL;
}

static void carry_out(void)
{
	Request request = REQUEST(UNSPECIFIED, .id = proposal.run);

	request.kind = proposal.kind;
	liaison_order(request, "%s the run %08x.", proposal.done, proposal.run);
}

/* With no verb, it does not ask. */
static void steer(RequestKind kind, const char *verb, const char *done)
{
	const RunInfo *run = run_to_steer();
	_cleanup_(freep) char *question = NULL;

	if (!run)
		return;
	proposal.kind = kind;
	proposal.run = run->id;
	proposal.done = done;
	if (!verb) {
		carry_out();
		return;
	}
	question = xasprintf("%s every process of the run %08x, %s?", verb, run->id, run->agent);
	prompt_confirm(question, carry_out);
}

static void steer_by_key(int key)
{
	if (key == 'p')
		steer(REINS__INTERNAL__REQUEST__KIND__PAUSE, "Pause", "Paused");
	else if (key == 'x')
		steer(REINS__INTERNAL__REQUEST__KIND__KILL, "Kill", "Killed");
	else if (undoing_is_under_way(chosen_run()))
		complain("The run is being undone; resume it when that is over.");
	else
		steer(REINS__INTERNAL__REQUEST__KIND__RESUME, NULL, "Resumed");
}

static void release(void)
{
	liaison_order(REQUEST(RELEASE, .id = proposal.run, .label = proposal.label),
		      "Released %s from the run %08x.", proposal.label, proposal.run);
}

static int propose_release(const char *label)
{
	_cleanup_(freep) char *question =
		xasprintf("Release %s from the run %08x?", label, proposal.run);

	(void)snprintf(proposal.label, sizeof(proposal.label), "%s", label);
	prompt_confirm(question, release);
	return 0;
}

static void choose_label(int key)
{
	const RunInfo *run = run_to_steer();

	(void)key;
	if (!run)
		return;
	proposal.run = run->id;
	if (!run->n_labels)
		complain("The run %08x has no label.", run->id);
	else if (run->n_labels == 1)
		(void)propose_release(run->labels[0]->label);
	else
		prompt_edit("Release which label? ", "", propose_release);
}

static void answer(int key)
{
	answering_begin(chosen_event(), key == 'a'   ? REPLY_APPROVE
					: key == 'A' ? REPLY_APPROVE_ALWAYS
						     : REPLY_REJECT);
}

/* Complains, and returns false, if the cursor is on no run that has snapshots. */
static bool choose_scope(struct scope *scope)
{
	const RunInfo *run = run_info(chosen_run());
	struct view *view = dashboard.view;

	if (!run) {
		complain("Move the cursor to one run first.");
		return false;
	}
	/* With no version, the catalog has yet to tell. */
	if (run->version && !run->has_undo) {
		complain("The run %08x has no diff and cannot be undone: it was not started with "
			 "`reins run --undo`.",
			 run->id);
		return false;
	}
	scope->run = run->id;
	if (view->kind->narrow && view->cursor)
		view->kind->narrow(view, view->cursor, scope);
	return true;
}

static void show_diff(int key)
{
	_cleanup_(scope_free) struct scope scope = { 0 };

	(void)key;
	if (choose_scope(&scope))
		diff_show(&scope);
}

static void leap(int key)
{
	pager_leap(dashboard.view, key == 'N' ? UP : DOWN);
}

static void undo(int key)
{
	_cleanup_(scope_free) struct scope scope = { 0 };

	if (!undoing_show_unseen() && choose_scope(&scope))
		undoing_offer(&scope, key == 'U' ? DEED_REDO : DEED_UNDO);
}

static void copy_rule(int key)
{
	_cleanup_(buffer_free) struct buffer rule = { 0 }, advice = { 0 };
	const struct event *event = chosen_event();

	(void)key;
	if (!event || !event_is_denial(event)) {
		complain("Move the cursor to a denial first.");
		return;
	}
	remedy_describe(event, run_info(event->actor.run), &rule, &advice);
	if (!rule.size) {
		complain("%s", advice.bytes);
		return;
	}
	terminal_copy(buffer_text(&rule));
	notice("The rule is in the clipboard, if your terminal allows that (OSC 52).");
}

static void repaint(int key)
{
	(void)key;
	clearok(curscr, true);
}

static void quit(int key)
{
	(void)key;
	dashboard.is_over = true;
}

static void show_help(int key);

static const struct binding bindings[] = {
	{ { '1', '2', '3', '4', '5', '6' },
	  choose_tab,
	  "1-6",
	  "Show that view, of the run that is chosen in Agents" },
	{ { '\t', FUNCTION(BTAB) },
	  cycle_tabs,
	  "Tab",
	  "Show the next view; with Shift, the one before" },
	{ { 'j', 'k', FUNCTION(DOWN), FUNCTION(UP) },
	  move_by_row,
	  "j k arrows",
	  "Move down or up" },
	{ { FUNCTION(NPAGE), FUNCTION(PPAGE), CONTROL('F'), CONTROL('B') },
	  move_by_screen,
	  "PgDn PgUp",
	  "Move by a screen" },
	{ { 'g', 'G', FUNCTION(HOME), FUNCTION(END) },
	  jump,
	  "g G",
	  "Go to the first or the last row; Home and End too" },
	{ { 'h', 'l', FUNCTION(LEFT), FUNCTION(RIGHT) },
	  fold,
	  "h l arrows",
	  "Fold or unfold a branch" },
	{ { '\r', '\n', FUNCTION(ENTER) }, open_row, "Enter", "Open the row" },
	{ { KEY_ESCAPE }, go_back, "Esc", "Clear the filter, or go back" },
	{ { '/' }, edit_filter, "/", "Filter by words and fields, as in: verdict=deny path=./src" },
	{ { ' ' }, pause_view, "Space", "Pause the view, or let it go on; agents do not notice" },
	{ { 'F' }, follow, "F", "Follow the newest row" },
	{ { 'p', 'r', 'x' },
	  steer_by_key,
	  "p r x",
	  "Pause, resume or kill the run; p and x ask first" },
	{ { 'a', 'A', 'd' },
	  answer,
	  "a A d",
	  "Approve the question, approve always, or reject; each asks first" },
	{ { 'R' }, choose_label, "R", "Release a label of the run; asks first" },
	{ { 'D' },
	  show_diff,
	  "D n N",
	  "Show the diff of the run or the path; next or previous file" },
	{ { 'n', 'N' }, leap, NULL, NULL },
	{ { 'u', 'U' },
	  undo,
	  "u U",
	  "Undo the run, the path, or from the event on; redo; both ask first" },
	{ { 'y' }, copy_rule, "y", "Copy the rule that would allow a denied action" },
	{ { '?' },
	  show_help,
	  "? Ctrl-L q",
	  "List the keys; paint the screen again; quit, and agents go on" },
	{ { CONTROL('L') }, repaint, NULL, NULL },
	{ { 'q' }, quit, NULL, NULL },
};

static void fill_help(struct sheet *sheet)
{
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		if (bindings[i].label)
			sheet_add(sheet, bindings[i].label, STYLE_PLAIN, text_of(bindings[i].help));
	sheet_add(sheet, "fields", STYLE_PLAIN,
		  text_of("op, verdict, path, process, label, tool-call, since, until, from"));
	sheet_add(sheet, "marks", STYLE_PLAIN,
		  text_of("$ command  * change  > connection  ! denial  ? question  # label"));
}

static void show_help(int key)
{
	(void)key;
	if (dashboard.view->kind == &page_view && !chosen_event())
		dashboard_pop();
	else
		dashboard_push(page_open("KEYS", fill_help));
}

void keys_take(int key)
{
	if (key == FUNCTION(RESIZE) || (key != CONTROL('L') && prompt_take(key)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		for (size_t k = 0; k < MAX_KEYS; k++)
			if (bindings[i].keys[k] == key)
				bindings[i].act(key);
}
