/*
 * attachments POLICY CGROUP...: `reins attach` for each cgroup in turn.
 *
 * Like reloads.c, this is linked around the real command's main().
 */
#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

int __wrap_main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: attachments POLICY CGROUP...");
	for (int i = 2; i < argc; i++) {
		char *words[] = { "reins", "attach", "-p", argv[1], "--cgroup", argv[i], NULL };
		pid_t child = fork();
		int status;

		if (child == 0)
			_exit(__real_main(6, words));
		if (child < 0 || waitpid(child, &status, 0) < 0 || status)
			errx(1, "cannot attach %s", argv[i]);
	}
	return 0;
}
