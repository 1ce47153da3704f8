/*
 * Writes a state folder as a daemon would, from a script. Each line is one of these:
 *
 *   start ID AGENT WORKSPACE [audit]   a run, which the lines to come are about
 *   use ID                             another run, which has started
 *   end
 *   loss COUNT
 *   wait MILLISECONDS
 *   pace MICROSECONDS                  the time from one event to the next; at first 0.1 s
 *   flush                              ends a block, and saves the catalog
 *   checkpoint                         flushes, and signs the journal so far
 *   retain BYTES
 *   answer allow|deny BY [BECAUSE]     to the run's oldest open question
 *   release LABEL BY
 *   tool [ID]                          the tool call of the actions to come
 *   PID ACTION [! deny|kill|would|ask RULE [BECAUSE]]
 *   PID ACTION ! joins RULE            held with the run's newest open question
 *   PID ACTION ! answered RULE         decided by the latest answer
 *   PID ACTION ! label RULE LABEL
 *
 * A pid that is new is the run's first process, unless the action is its fork. The actions:
 *
 *   fork PARENT                        exec PROGRAM [ARGUMENT...]
 *   exit STATUS                        exit signal NUMBER
 *   connect|listen|accept PEER PORT    close PEER PORT SENT RECEIVED
 *   connect SOCKET                     dns HOST
 *   guard WHAT [PATH]                  read|write|rename|... PATH [TO]
 *   request PEER PORT [METHOD URL STATUS [CREDENTIAL [BODY [AWS]]]]    with - for one that is
 * absent query PEER PORT [DATABASE STATEMENT TABLE,... SQL [CREDENTIAL]]    likewise
 *
 * Double quotes keep a word together, and \xNN is any byte. A path may start with `.` or `~`.
 */
#pragma once

#include "base/memory.h"

struct scene;

/* Goes on from the runs, the processes and the time that the folder already has. */
int scene_open(const char *state_dir, struct scene **out);
_printf_(2) int scene_play(struct scene *scene, const char *format, ...);
/* Drops what was not flushed. */
void scene_close(struct scene *scene);
DEFINE_CLEANUP(struct scene *, scene_close)
