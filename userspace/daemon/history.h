/* Each user's runs in the catalog. Each is a file, which the journal's size does not count. */
#pragma once

#include <sys/types.h>

#include "journal/catalog.h"

void history_limit(uint64_t runs_of_a_user);
void history_add(const RunInfo *run);
/* Once it has ended and cannot grow, a large file counts as several runs. */
void history_add_bulk(const RunInfo *run);
/* May the user have one more? */
int history_check_room(uid_t user);
