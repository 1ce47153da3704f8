/*
 * The compiler's latest results. Most runs have the rules of an earlier one, and the same input,
 * byte for byte, gives the same tables. The builder's children inherit them from the daemon.
 */
#pragma once

#include "base/text.h"
#include "reins/internal/live.pb-c.h"

typedef Reins__Internal__Precedent Precedent;

/* NULL if there is none. */
const Precedent *precedent_find(struct text input);
bool precedent_is_small(const Precedent *precedent);
/* Takes it, in place of the oldest. */
void precedent_keep(Precedent *precedent);
