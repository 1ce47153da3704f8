/*
 * The daemon's side of `reins run --undo`: it tells a run's archivist when to take a checkpoint,
 * and the journal's seq, and keeps those waiting who need one. It never touches a run's files.
 */
#pragma once

#include "daemon/control.h"
#include "daemon/runs.h"

/* For a run with `has_undo`. It outlives the run until the last checkpoint is taken. */
struct archive *archive_new(struct run *run);
void archive_see(struct archive *archive, const struct event *event);
void archive_end_run(struct archive *archive);
/* Adds the runs that may still write to that user's store. */
void archives_list(uid_t user, Response *response);

/* These finish the call, perhaps later. */
void serve_archive(struct call *call);
void serve_checkpoint(struct call *call);
void archive_before_tool_call(struct archive *archive, struct call *call);
