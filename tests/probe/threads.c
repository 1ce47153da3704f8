/* Actions that go on in several places at once, or with signals. */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

enum {
	MAX_THREADS = 8,
};

static volatile sig_atomic_t caught;
static sem_t continued, swapped;

static void count_signal(int signal)
{
	(void)signal;
	caught++;
}

/* SIGNAL, by number. Its handler does not ask for calls to be restarted. */
static int do_catch(char **args)
{
	return sigaction(number(args[0]), &(struct sigaction){ .sa_handler = count_signal }, NULL);
}

static int do_caught(char **args)
{
	(void)args;
	return answer("%d", caught);
}

static void *perform_in_thread(void *words)
{
	return perform(words) < 0 ? NULL : words;
}

/* ACTION FILE...: a thread for each. Answers with how many succeeded. */
static int do_threads(char **args)
{
	char *words[MAX_THREADS][3] = { 0 };
	pthread_t threads[MAX_THREADS];
	int count = 0, succeeded = 0;

	for (; count < MAX_THREADS && args[count + 1]; count++) {
		words[count][0] = args[0];
		words[count][1] = args[count + 1];
		if (pthread_create(&threads[count], NULL, perform_in_thread, words[count]))
			errx(2, "no thread");
	}
	for (int i = 0; i < count; i++) {
		void *result = NULL;

		pthread_join(threads[i], &result);
		succeeded += result != NULL;
	}
	return answer("%d", succeeded);
}

/* ACTION FILE...: likewise, with a process for each. */
static int do_processes(char **args)
{
	int succeeded = 0;

	for (char **file = args + 1; *file; file++)
		if (fork() == 0)
			_exit(perform((char *[]){ args[0], *file, NULL }) < 0);
	for (int status; wait(&status) > 0;)
		succeeded += status == 0;
	return answer("%d", succeeded);
}

static void await_swap(int signal)
{
	(void)signal;
	sem_post(&continued);
	while (sem_wait(&swapped) < 0)
		continue;
}

static void *swap_last_word(void *data)
{
	char **args = data, **last = args;

	while (last[1])
		last++;
	while (sem_wait(&continued) < 0)
		continue;
	**last = *args[0];
	sem_post(&swapped);
	return NULL;
}

/* LETTER ACTION...: at the first SIGCONT, another thread makes that the last word's first. */
static int do_swapping(char **args)
{
	const struct sigaction once = { .sa_handler = await_swap, .sa_flags = SA_RESETHAND };
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	if (sem_init(&continued, 0, 0) || sem_init(&swapped, 0, 0) ||
	    sigaction(SIGCONT, &once, NULL) || pthread_attr_init(&attributes) ||
	    pthread_attr_setsigmask_np(&attributes, &all) ||
	    pthread_create(&thread, &attributes, swap_last_word, args))
		errx(2, "no thread");
	return perform(args + 1);
}

/* PROGRAM [ARG...]: with no child. */
static int do_turn_into(char **args)
{
	return execv(args[0], args);
}

const struct action thread_actions[] = {
	{ "catch", 1, do_catch },
	{ "caught", 0, do_caught },
	{ "threads", 2, do_threads },
	{ "processes", 2, do_processes },
	{ "swapping", 3, do_swapping },
	{ "turn-into", 1, do_turn_into },
	{ 0 },
};
