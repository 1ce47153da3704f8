/* What is on show. Keys change it, and the frame paints it. */
#pragma once

#include "roster.h"
#include "views.h"

enum tab {
	TAB_AGENTS,
	TAB_ACTIVITY,
	TAB_PROCESSES,
	TAB_FILES,
	TAB_DENIALS,
	TAB_APPROVALS,
	TAB_COUNT,
};

struct dashboard {
	struct view *tabs[TAB_COUNT];
	enum tab tab;
	struct view *view; /* the tab's, or one that was opened from it */
	uint32_t run;	   /* the one that the views are about; 0 for all */
	bool is_paused;
	struct roster paused_roster;
	bool is_over;
};

extern struct dashboard dashboard;

void dashboard_open(uint32_t run);
void dashboard_close(void);
void dashboard_show(enum tab tab);
/* Lays a view on top, and takes it off again. */
void dashboard_push(struct view *view);
void dashboard_pop(void);
void dashboard_pause(bool pause);
int dashboard_filter(const char *text);
/* The runs as the views show them. */
const struct roster *shown_roster(void);
/* What the row under the cursor is about, or NULL and 0. */
const struct event *chosen_event(void);
uint32_t chosen_run(void);
