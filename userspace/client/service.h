/* The daemon as a service of systemd. */
#pragma once

/*
 * Has systemd start the daemon, if the programs in `folder` were installed with its unit.
 * Returns 1 once it is ready, 0 if there is no such service, or a negative errno.
 */
int service_start(const char *folder);
