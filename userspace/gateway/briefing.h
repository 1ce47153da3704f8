/* Takes in the run's policy, CA and roots. */
#pragma once

/* Waits for the Brief in that pipe, and closes both descriptors. After a failure, nothing is sound.
 */
int briefing_take(int pipe, int tables);
