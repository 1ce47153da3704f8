/* The denials of a learned policy. */
#pragma once

#include "learn/places.h"

/* Adds a rule that denies the event's action, and little else. */
void denial_add(const struct anchors *anchors, const struct event *event, struct draft *draft);
/* Adds those that end an allow-list. */
void denials_close(struct draft *draft);
