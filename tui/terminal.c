#include "terminal.h"

#include <openssl/evp.h>
#include <poll.h>
#include <signal.h>
#include <term.h>

#include "base/error.h"

enum {
	ESCAPE_MS = 20, /* how long a lone Esc could still be the start of another key */
};

static SCREEN *screen;
static volatile sig_atomic_t ending_signal;

static void restore(void)
{
	if (screen && !isendwin())
		endwin();
}

static void on_ending_signal(int number)
{
	ending_signal = number;
}

/* Not safe in a handler, but the process is lost anyway and the terminal need not be. */
static void on_crash(int number)
{
	restore();
	(void)raise(number);
}

/* What the caller ignores, as nohup does, stays ignored. */
static void handle(const int *numbers, struct sigaction action)
{
	for (struct sigaction old; *numbers; numbers++)
		if (sigaction(*numbers, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(*numbers, &action, NULL);
}

static void handle_signals(void)
{
	static const int ending[] = { SIGHUP,  SIGINT,	SIGQUIT, SIGTERM, SIGUSR1,
				      SIGUSR2, SIGALRM, SIGPIPE, SIGXCPU, 0 };
	static const int crashes[] = {
		SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, 0
	};

	handle(ending, (struct sigaction){ .sa_handler = on_ending_signal });
	handle(crashes, (struct sigaction){ .sa_handler = on_crash, .sa_flags = SA_RESETHAND });
}

static bool can_move_cursor(void)
{
	bool can = setupterm(NULL, STDOUT_FILENO, &(int){ 0 }) == OK && tigetstr("cup");

	del_curterm(ON_DEMAND(ncursesw, cur_term));
	return can;
}

int terminal_open(void)
{
	handle_signals();
	/* Curses would let these outrank a resize. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	screen = can_move_cursor() ? newterm(NULL, stdout, stdin) : NULL;
	if (!screen)
		return fail(-ENOTSUP,
			    "the terminal type '%s' is unknown, or cannot move its cursor; set "
			    "TERM, as to xterm-256color, or use `reins log -f`",
			    getenv("TERM") ?: "");
	(void)atexit(restore);
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_MS);
	typeahead(-1);
	return 0;
}

void terminal_close(void)
{
	restore();
	delscreen(take_ptr(&screen));
	handle((const int[]){ SIGINT, 0 }, (struct sigaction){ .sa_handler = SIG_DFL });
}

void terminal_pass_signal_on(void)
{
	if (ending_signal) {
		(void)signal(ending_signal, SIG_DFL);
		(void)raise(ending_signal);
	}
}

bool terminal_is_over(void)
{
	return ending_signal;
}

static int read_key(void)
{
	wint_t key;
	int kind = get_wch(&key);

	return kind == ERR ? 0 : (int)key + (kind == KEY_CODE_YES ? FUNCTION_KEY : 0);
}

int terminal_key(int milliseconds)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	int key = read_key();

	if (key)
		return key;
	if (poll(&input, 1, milliseconds) > 0 && input.revents != POLLIN)
		ending_signal = SIGHUP;
	return read_key();
}

void terminal_copy(struct text text)
{
	_cleanup_(freep) unsigned char *encoded = xcalloc(text.size / 3 + 2, 4);

	EVP_EncodeBlock(encoded, (const unsigned char *)text.bytes, (int)text.size);
	(void)dprintf(STDOUT_FILENO, "\033]52;c;%s\a", encoded);
}
