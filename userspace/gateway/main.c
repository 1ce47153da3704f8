#include <event2/event.h>
#include <fcntl.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/error.h"
#include "gateway/confine.h"
#include "gateway/ledger.h"
#include "gateway/link.h"
#include "gateway/relay.h"

enum {
	EXIT_ERROR = 2,
	PRIORITIES = 2,
};

static const char help[] =
	"Usage: " GATEWAY_PROGRAM " RUN SLOT USER\n\n"
	"Judges a run's HTTP requests, and adds its credentials. reinsd starts one for each\n"
	"run whose policy has credentials or request rules; keep the two in one folder.\n";

/* The kernel maps no read-only descriptor of a map, but never lets this mapping become writable. */
static int map_state(unsigned long slot)
{
	const struct contexts *contexts =
		mmap(NULL, sizeof(*contexts), PROT_READ, MAP_SHARED, GATEWAY_CONTEXTS, 0);
	int err = contexts == MAP_FAILED || slot >= MAX_RUNS
			  ? fail(-EBADF, "only reinsd can start this program; see --help")
			  : ledger_open(GATEWAY_LEDGER);

	if (!err)
		gateway.context = &contexts->runs[slot];
	close(GATEWAY_CONTEXTS);
	close(GATEWAY_LEDGER);
	return err;
}

/* All that needs a file comes before confine(). */
static int serve(unsigned long slot, uid_t user)
{
	bool has_ipv6 = fcntl(GATEWAY_LISTENER6, F_GETFD) >= 0;
	int err = map_state(slot);

	if (err < 0)
		return err;
	gateway.loop = event_base_new();
	if (!gateway.loop || event_base_priority_init(gateway.loop, PRIORITIES) < 0 ||
	    !OPENSSL_init_ssl(OPENSSL_INIT_LOAD_CONFIG | OPENSSL_INIT_LOAD_SSL_STRINGS, NULL))
		return fail(-ENOMEM, "cannot set up the event loop and OpenSSL");
	err = confine(user);
	if (!err)
		err = link_open();
	if (err < 0)
		return err;
	relay_listen(GATEWAY_LISTENER);
	if (has_ipv6)
		relay_listen(GATEWAY_LISTENER6);
	event_base_dispatch(gateway.loop);
	return fail(-EIO, "the event loop failed");
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "--version") == 0)
		return puts(GATEWAY_PROGRAM " " REINS_VERSION) < 0;
	if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
		return fputs(help, stdout) < 0;
	if (argc != 4) {
		say("only reinsd can start this program; see --help");
		return EXIT_ERROR;
	}
	prctl(PR_SET_NAME, GATEWAY_PROGRAM);
	(void)signal(SIGPIPE, SIG_IGN);
	gateway.run = (u32)strtoul(argv[1], NULL, 16);
	serve(strtoul(argv[2], NULL, 10), (uid_t)strtoul(argv[3], NULL, 10));
	say("run %08x: %s", gateway.run, failure());
	return EXIT_ERROR;
}
