/* With DIE=before or DIE=after, the daemon is killed at the step that commits an upgrade. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef int renamer(int from_folder, const char *from, int to_folder, const char *to,
		    unsigned flags);
renamer real_rename __asm__("__real_renameat2"), wrapped_rename __asm__("__wrap_renameat2");

static void die_if(const char *moment)
{
	if (strcmp(getenv("DIE") ?: "", moment) == 0)
		(void)raise(SIGKILL);
}

int wrapped_rename(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
	int result;

	die_if("before");
	result = real_rename(from_folder, from, to_folder, to, flags);
	die_if("after");
	return result;
}
