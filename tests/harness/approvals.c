/* approvals ID...: `reins approve --always` for each. Like reloads.c, it is loaded only once. */
#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

int __wrap_main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *words[] = { "reins", "approve", argv[i], "--always", NULL };
		pid_t child = fork();
		int status;

		if (child == 0)
			_exit(__real_main(4, words));
		if (child < 0 || waitpid(child, &status, 0) < 0 || status)
			errx(1, "the question %s was not approved", argv[i]);
	}
	return 0;
}
