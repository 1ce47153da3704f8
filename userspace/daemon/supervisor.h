/* What the daemon tells a service manager, by the protocol of sd_notify(3). */
#pragma once

/* Reports readiness once the event loop runs, and has the loop feed the manager's watchdog. */
void supervisor_start(void);
