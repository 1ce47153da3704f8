#include "client/service.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/error.h"

#define UNIT "reinsd.service"

enum {
	/* From systemctl, for a prefix in which systemd does not look. */
	EXIT_NOT_INSTALLED = 5,
};

int service_start(const char *folder)
{
	static char *const argv[] = { "systemctl", "start", UNIT, NULL };
	_cleanup_(freep) char *unit = xasprintf("%s/../lib/systemd/system/" UNIT, folder);
	sighandler_t before;
	int status = -1;
	pid_t child;

	if (access(unit, F_OK) < 0 || access("/run/systemd/system", F_OK) < 0)
		return 0;
	before = signal(SIGCHLD, SIG_DFL); /* ignored, it would take the status with it */
	if (posix_spawn(&child, "/bin/systemctl", NULL, NULL, argv, (char *[]){ NULL }) == 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	(void)signal(SIGCHLD, before);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_INSTALLED)
		return 0;
	return status ? fail(-ECHILD, "the daemon did not start; see `systemctl status reinsd`")
		      : 1;
}
