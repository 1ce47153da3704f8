/* The labels that a run has, and the questions that it waits for, as its events tell of them. */
#pragma once

#include "journal/catalog.h"

typedef Reins__Internal__RunLabel RunLabel;

void standing_take(RunInfo *run, const struct event *event);
/* As much of the `label` event as was kept. It points into the label. */
struct event label_event(const RunLabel *label);
bool run_waits_for(const RunInfo *run, uint64_t question);
