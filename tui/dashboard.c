#include "dashboard.h"

#include "base/error.h"
#include "prompt.h"

struct dashboard dashboard;

void dashboard_open(uint32_t run)
{
	static const struct view_kind *const kinds[TAB_COUNT] = {
		&agents_view, &activity_view, &processes_view,
		&files_view,  &denials_view,  &approvals_view,
	};

	dashboard = (struct dashboard){ .run = run };
	for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
		dashboard.tabs[tab] = view_new(kinds[tab], tab == TAB_AGENTS ? 0 : run);
		view_start(dashboard.tabs[tab], NULL);
	}
	dashboard.view = dashboard.tabs[TAB_AGENTS];
	dashboard_show(run ? TAB_ACTIVITY : TAB_AGENTS);
}

void dashboard_close(void)
{
	dashboard_pause(false);
	dashboard_show(TAB_AGENTS);
	for (enum tab tab = 0; tab < TAB_COUNT; tab++)
		view_free(dashboard.tabs[tab]);
}

/* `./` in its filter means another folder now. */
static void turn_to_run(struct view *view)
{
	struct search *search;

	if (search_new(view->search->text, dashboard.run, &search) < 0) {
		complain("The filter was dropped: %s", failure());
		(void)search_new("", dashboard.run, &search);
	}
	view_start(view, search);
}

void dashboard_show(enum tab tab)
{
	while (dashboard.view->beneath)
		dashboard_pop();
	if (tab != dashboard.tab)
		view_rest(dashboard.view);
	dashboard.tab = tab;
	dashboard.view = dashboard.tabs[tab];
	if (tab != TAB_AGENTS && view_run(dashboard.view) != dashboard.run)
		turn_to_run(dashboard.view);
}

void dashboard_push(struct view *view)
{
	view_rest(dashboard.view);
	view->beneath = dashboard.view;
	dashboard.view = view;
	view_start(view, NULL);
}

void dashboard_pop(void)
{
	struct view *view = dashboard.view;

	dashboard.view = view->beneath;
	view_free(view);
}

void dashboard_pause(bool pause)
{
	roster_free(&dashboard.paused_roster);
	if (pause)
		dashboard.paused_roster = roster_copy();
	source.horizon = pause ? roster.newest_seq : UINT64_MAX;
	dashboard.is_paused = pause;
}

int dashboard_filter(const char *text)
{
	bool is_of_agents = dashboard.view == dashboard.tabs[TAB_AGENTS];
	struct search *search;
	int err =
		search_new(text, is_of_agents ? dashboard.run : view_run(dashboard.view), &search);

	if (err < 0)
		return err;
	/* The fields are those of events, which a run does not have. */
	if (is_of_agents && search->has_fields)
		dashboard_show(TAB_ACTIVITY);
	view_start(dashboard.view, search);
	return 0;
}

const struct roster *shown_roster(void)
{
	return dashboard.is_paused ? &dashboard.paused_roster : &roster;
}

const struct event *chosen_event(void)
{
	struct view *view = dashboard.view;

	return view->kind->event_of && view->cursor ? view->kind->event_of(view, view->cursor)
						    : NULL;
}

uint32_t chosen_run(void)
{
	struct view *view = dashboard.view;

	if (view->kind->run_of && view->cursor)
		return view->kind->run_of(view, view->cursor);
	return view_run(view) ?: chosen_event() ? chosen_event()->actor.run : 0;
}
