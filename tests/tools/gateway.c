/*
 * The gateway's relay, gate and policy on a loopback port, with this file in the place of the
 * kernel and the daemon: gateway POLICY ADDRESS [names=NAME,...] [BOUND=NUMBER...]
 *
 * In the current folder, it writes `gateway.port` and `run-ca.pem`. Each connection is for ADDRESS
 * and the port that the file `port` holds. It reads etc/hosts, own.pem and system.pem if they are
 * there. Credentials come from files, for AWS with a credential_process's JSON. Each event is a
 * line of its output.
 *
 * SIGUSR1 allows what waits for an answer, SIGUSR2 denies it, and SIGHUP reloads.
 */
#include <event2/event.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/queue.h>

#include "aws/key.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "gateway/bounds.h"
#include "gateway/credentials.h"
#include "gateway/link.h"
#include "gateway/relay.h"
#include "policy/context.h"
#include "policy/credential.h"
#include "policy/guard.h"
#include "policy/network.h"
#include "policy/resolver.h"
#include "trust/authority.h"

enum {
	MAX_FILE = 1 << 20,
};

/* A note that waits for its reply, or for its status. */
struct errand {
	u64 id;
	enum note_type type;
	char *description;
	u32 credential;
	struct label_wish wish;
	void (*replied)(void *data, const struct reply *reply);
	void (*supplied)(void *data, const Supply *supply);
	void *data;
	LIST_ENTRY(errand) others;
};

static LIST_HEAD(, errand) errands;
static const char *policy_file;
static struct origin origin = { .actor = { .start = 1, .pid = 1 } };
static struct run_context context;
static Layer *layers[2];
static struct buffer key, certificate, own_roots, system_roots;
static bool is_quiet;

static void must(int err)
{
	if (err >= 0)
		return;
	say("%s", failure());
	_exit(2);
}

int link_origin(int connection, struct origin *out)
{
	_cleanup_(buffer_free) struct buffer port = { 0 };

	(void)connection;
	must(file_read("port", MAX_FILE, &port));
	*out = origin;
	out->destination.port = (u16)strtoul(port.bytes, NULL, 10);
	return 0;
}

/* The verdict, and then the texts among its fields. A statement comes last, after a colon. */
static char *describe(struct text bytes)
{
	static const char *const verdicts[] = {
		[VERDICT_ALLOW] = "allow", [VERDICT_ASK] = "ask", [VERDICT_DENY] = "deny"
	};
	_cleanup_(buffer_free) struct buffer statement = { 0 };
	struct buffer out = { 0 };
	struct field_header field;
	struct record record;

	memcpy(&record, bytes.bytes, sizeof(record));
	buffer_add(&out, text_of(verdicts[record.verdict]));
	for (size_t at = sizeof(record); at < bytes.size; at += sizeof(field) + field.size) {
		memcpy(&field, bytes.bytes + at, sizeof(field));
		if (field.field == FIELD_HOST ||
		    (field.field >= FIELD_METHOD && field.field <= FIELD_REMARK))
			buffer_printf(&out, " %.*s", field.size, bytes.bytes + at + sizeof(field));
		if (field.field == FIELD_STATEMENT || field.field == FIELD_SQL ||
		    field.field == FIELD_AWS)
			buffer_printf(&statement, " %.*s", field.size,
				      bytes.bytes + at + sizeof(field));
	}
	if (statement.size)
		buffer_printf(&out, ":%s", statement.bytes);
	return out.bytes;
}

static struct errand *add_errand(struct errand errand)
{
	struct errand *kept = xcalloc(1, sizeof(*kept));

	*kept = errand;
	LIST_INSERT_HEAD(&errands, kept, others);
	return kept;
}

static struct errand *take_errand(bool is_departure, u64 id)
{
	struct errand *errand;

	LIST_FOREACH(errand, &errands, others)
	{
		if ((errand->type == NOTE_DEPART) == is_departure && errand->id == id) {
			LIST_REMOVE(errand, others);
			return errand;
		}
	}
	return NULL;
}

void link_note(struct note_head head, struct text record)
{
	_cleanup_(freep) struct errand *departure = NULL;
	_cleanup_(freep) char *description = NULL;

	if (is_quiet)
		return;
	if (head.type == NOTE_DEPART) {
		add_errand(
			(struct errand){ head.id, NOTE_DEPART, .description = describe(record) });
		return;
	}
	if (head.type == NOTE_ARRIVE)
		departure = take_errand(true, head.id);
	description = departure ? departure->description : describe(record);
	printf("%u %s\n", head.number, description);
}

static void answer_all(enum note_type type, enum verdict verdict)
{
	for (struct errand *errand = LIST_FIRST(&errands); errand;) {
		if (errand->type != type) {
			errand = LIST_NEXT(errand, others);
			continue;
		}
		LIST_REMOVE(errand, others);
		context.labels |= errand->wish.labels;
		errand->replied(errand->data,
				&(struct reply){ errand->id, errand->id, verdict, "" });
		free(errand);
		errand = LIST_FIRST(&errands);
	}
}

static void set_labels(evutil_socket_t fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	answer_all(NOTE_GAIN, VERDICT_ALLOW);
}

u64 link_ask(enum note_type type, struct text record,
	     void (*done)(void *data, const struct reply *reply), void *data)
{
	static u64 latest;
	struct errand *errand =
		add_errand((struct errand){ ++latest, type, .replied = done, .data = data });

	if (type == NOTE_GAIN)
		memcpy(&errand->wish, record.bytes, sizeof(errand->wish));
	if (type == NOTE_HOLD)
		link_note((struct note_head){ .type = NOTE_EVENT }, record);
	else /* late enough for a client's half-close to come first */
		event_base_once(gateway.loop, -1, EV_TIMEOUT, set_labels, NULL,
				&(struct timeval){ .tv_usec = 50000 });
	return latest;
}

void link_withdraw(u64 id)
{
	free(take_errand(false, id));
	puts("withdrawn");
}

static int supply_key(const Credential *credential, struct text json, struct aws_key *aws,
		      Supply *out)
{
	time_t now = time(NULL);
	int err = aws_key_parse(json, now, aws);

	if (err < 0)
		return err;
	out->key_id = aws->id;
	out->value = (ProtobufCBinaryData){ strlen(aws->secret), (u8 *)aws->secret };
	out->token = (ProtobufCBinaryData){ strlen(aws->token), (u8 *)aws->token };
	out->fresh_for = aws_key_fresh_for(aws, now, credential->refresh);
	return 0;
}

static void supply(evutil_socket_t fd, short what, void *data)
{
	_cleanup_(freep) struct errand *errand = data;
	_cleanup_(buffer_free) struct buffer value = { 0 };
	const Credential *credential = layers[1]->credentials[errand->credential];
	_cleanup_(aws_key_free) struct aws_key aws = { 0 };
	Supply made = REINS__INTERNAL__SUPPLY__INIT;
	int err = file_read(credential->from_file, MAX_FILE, &value);

	(void)fd, (void)what;
	LIST_REMOVE(errand, others);
	made.fresh_for = credential->refresh * 1000;
	if (!err && credential->type == CREDENTIAL_AWS)
		err = supply_key(credential, buffer_text(&value), &aws, &made);
	else if (!err)
		made.value = (ProtobufCBinaryData){ strcspn(value.bytes, "\n"), (u8 *)value.bytes };
	if (err < 0)
		made.error = (char *)failure();
	errand->supplied(errand->data, &made);
}

void link_fetch(u32 credential, bool was_rejected, void (*done)(void *data, const Supply *supply),
		void *data)
{
	struct errand errand = {
		.type = NOTE_FETCH, .credential = credential, .supplied = done, .data = data
	};

	(void)was_rejected;
	event_base_once(gateway.loop, -1, EV_TIMEOUT, supply, add_errand(errand), NULL);
}

static ProtobufCBinaryData bytes_of(const struct buffer *buffer)
{
	return (ProtobufCBinaryData){ buffer->size, (u8 *)buffer->bytes };
}

static ProtobufCBinaryData read_roots(const char *path, struct buffer *roots)
{
	buffer_free(roots);
	if (access(path, F_OK) == 0)
		must(file_read(path, MAX_FILE, roots));
	return bytes_of(roots);
}

static void compile_policy(void)
{
	_cleanup_(context_free) struct policy_context here = { 0 };
	_cleanup_(closep) int root = open(".", O_PATH | O_CLOEXEC);
	_cleanup_(message_freep) Resolver *resolver = NULL;

	for (size_t i = 0; i < gateway.policy.layer_count; i++)
		layer_free(layers[i]);
	tables_free(&gateway.policy.tables);
	must(context_find(NULL, &here));
	must(resolver_read(root, 0, &resolver));
	must(layer_load(policy_file, &here, &layers[1], NULL));
	must(guard_layer_make(&(struct guarded){ 0 }, &layers[1], 1, resolver, &layers[0]));
	must(tables_compile(layers, ARRAY_SIZE(layers), resolver, &gateway.policy.tables));
	gateway.policy.layers = layers;
	gateway.policy.layer_count = ARRAY_SIZE(layers);
}

static void load(void)
{
	static Reins__Internal__LivePolicy policy = REINS__INTERNAL__LIVE_POLICY__INIT;
	static Brief brief = REINS__INTERNAL__BRIEF__INIT;

	compile_policy();
	policy.id++;
	policy.layers = layers;
	policy.n_layers = ARRAY_SIZE(layers);
	brief.policy = &policy;
	brief.authority = bytes_of(&certificate);
	brief.authority_key = bytes_of(&key);
	brief.own_roots = read_roots("own.pem", &own_roots);
	brief.system_roots = read_roots("system.pem", &system_roots);
	gateway.brief = &brief;
	credentials_renew();
	must(relay_renew());
}

static void on_signal(evutil_socket_t number, short what, void *data)
{
	(void)what, (void)data;
	if (number == SIGTERM) {
		event_base_loopbreak(gateway.loop);
	} else if (number == SIGHUP) {
		load();
		puts("reloaded");
	} else {
		answer_all(NOTE_HOLD, number == SIGUSR1 ? VERDICT_ALLOW : VERDICT_DENY);
	}
}

static void take_setting(char *setting)
{
	const struct {
		const char *name;
		unsigned *value;
	} known[] = {
		{ "handshake_time", &bounds.handshake_time },
		{ "head_time", &bounds.head_time },
		{ "body_time", &bounds.body_time },
		{ "idle_time", &bounds.idle_time },
		{ "linger_time", &bounds.linger_time },
		{ "connections", &bounds.connections },
		{ "held_bytes", &bounds.held_bytes },
	};
	const char *name = strsep(&setting, "=");

	if (!setting && !strcmp(name, "quiet")) {
		is_quiet = true;
		return;
	}
	if (setting && !strcmp(name, "names")) {
		for (size_t i = 0; setting[i] && i < sizeof(origin.names) - 2; i++)
			origin.names[i] = setting[i] == ',' ? 0 : setting[i];
		return;
	}
	for (size_t i = 0; setting && i < ARRAY_SIZE(known); i++) {
		if (!strcmp(name, known[i].name)) {
			*known[i].value = (unsigned)strtoul(setting, NULL, 10);
			return;
		}
	}
	must(fail(-EINVAL, "unknown setting %s", name));
}

static void make_authority(char *address)
{
	char *hosts[] = { "*.test", address };

	must(authority_make_key(&key));
	must(authority_certify(buffer_text(&key), gateway.run,
			       &(struct strings){ hosts, ARRAY_SIZE(hosts) }, &certificate));
	must(file_replace("run-ca.pem", buffer_text(&certificate), 0644));
}

static void listen_on_loopback(void)
{
	struct sockaddr_in place = { .sin_family = AF_INET,
				     .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	_cleanup_(freep) char *port = NULL;
	socklen_t size = sizeof(place);

	if (listener < 0 || bind(listener, (struct sockaddr *)&place, size) < 0 ||
	    listen(listener, SOMAXCONN) < 0 ||
	    getsockname(listener, (struct sockaddr *)&place, &size) < 0)
		must(fail_errno("cannot listen"));
	relay_listen(listener);
	port = xasprintf("%u\n", ntohs(place.sin_port));
	must(file_replace("gateway.port", text_of(port), 0644));
}

int main(int argc, char **argv)
{
	static const int signals[] = { SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 };

	if (argc < 3 || !address_parse(argv[2], &origin.destination.address))
		must(fail(-EINVAL, "usage: gateway POLICY ADDRESS [SETTING...]"));
	policy_file = argv[1];
	for (int i = 3; i < argc; i++)
		take_setting(argv[i]);
	setlinebuf(stdout);
	(void)signal(SIGPIPE, SIG_IGN);
	gateway.run = 1;
	gateway.context = &context;
	gateway.loop = xchecked(event_base_new());
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		evsignal_add(xchecked(evsignal_new(gateway.loop, signals[i], on_signal, NULL)),
			     NULL);
	make_authority(argv[2]);
	load();
	listen_on_loopback();
	return event_base_dispatch(gateway.loop) < 0;
}
