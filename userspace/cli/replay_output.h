/* The result of one run's replay, for people and as JSON. */
#pragma once

#include "journal/catalog.h"
#include "replay/replay.h"

void replay_print(const RunInfo *run, const struct replay_result *result);
void replay_print_json(const RunInfo *run, const struct replay_result *result);
/* Says what the record lacks, on standard error. */
void replay_tell_gaps(const RunInfo *run, const struct replay_result *result);
