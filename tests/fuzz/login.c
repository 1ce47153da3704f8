/*
 * A client's startup packet, or a server's demands. What goes on to the server reads the same
 * again, the password goes out only on a demand for it, and no forged SCRAM login is accepted.
 */
#include "gateway/postgres/packet.h"
#include "gateway/postgres/proof.h"
#include "gateway/postgres/startup.h"
#include "support/fuzz.h"
#include "support/scrub_kit.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
#define STARTUP(name) _cleanup_(startup_free) struct startup name = { 0 }

static void require_one_message(struct text bytes, char type)
{
	struct packet_head head;

	if (!bytes.size)
		return;
	require(packet_peek(bytes, &head) == 1);
	require(head.type == type && PACKET_HEAD_SIZE + head.size == bytes.size);
}

static void require_same_again(const struct startup *startup)
{
	struct text sent = buffer_text(&startup->packet);
	STARTUP(again);

	require(startup_take(&sent, &again) == 1 && !sent.size);
	require(text_equal(buffer_text(&again.packet), buffer_text(&startup->packet)));
	require(!strcmp(again.user, startup->user) && !strcmp(again.database, startup->database));
	require(again.hazard == startup->hazard && again.is_replication == startup->is_replication);
	require(!again.extension_count);
}

static void play_client(struct text input)
{
	STARTUP(startup);
	BUFFER(terms);

	if (startup_take(&input, &startup) <= 0 || startup.code == CODE_TLS ||
	    startup.code == CODE_GSS)
		return;
	require_same_again(&startup);
	startup_add_terms(&startup, LATEST_PROTOCOL, &terms);
	require_one_message(buffer_text(&terms), 'v');
}

static void play_client_with_length(struct text body)
{
	BUFFER(packet);
	size_t start = packet_begin(0, &packet);

	buffer_add(&packet, body);
	packet_end(start, &packet);
	play_client(buffer_text(&packet));
}

/* Each part is a demand's number, in one byte, and its body. */
static void play_server(struct text input)
{
	static const char password[] = "the password \u2168";
	const struct prover prover = { .user = "app", .password = text_of(password) };
	_cleanup_(proof_free) struct proof proof = { 0 };
	struct text part;

	/* The fuzzer learns it from comparisons, and a nonce is sent back as it came. */
	if (text_contains(input, prover.password))
		return;
	while (text_next_part(&input, '|', &part) && part.size) {
		u8 demand = (u8)text_take(&part, 1).bytes[0];
		BUFFER(answer);

		if (proof_expect(&proof, demand) < 0)
			return;
		if (demand == DEMAND_NOTHING) {
			require(!proof.scram.transcript.size);
			return;
		}
		if (proof_answer(&proof, demand, part, &prover, &answer) < 0)
			return;
		require_one_message(buffer_text(&answer), 'p');
		require(text_contains(buffer_text(&answer), prover.password) ==
			(demand == DEMAND_CLEARTEXT));
		if (demand != DEMAND_SASL)
			continue;
		/* No input could guess the nonce. */
		proof.scram.transcript.size = 0;
		buffer_add(&proof.scram.transcript, text_of("n=,r=nonce"));
	}
}

static void prove_password(struct text password)
{
	_cleanup_(scram_free) struct scram scram = { 0 };
	BUFFER(answer);

	buffer_add(&scram.binding, text_of("n,,"));
	buffer_add(&scram.transcript, text_of("n=,r=nonce"));
	require(scram_prove(&scram, text_of("r=nonce,s=c2FsdA==,i=1"), password, &answer) == 0);
}

/* The first byte chooses what the rest is. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static void (*const plays[])(struct text) = { play_client, play_client_with_length,
						      play_server, prove_password };
	struct text input = { (const char *)bytes, size };
	u8 choice = size ? (u8)text_take(&input, 1).bytes[0] : 0;

	plays[choice % ARRAY_SIZE(plays)](input);
	return 0;
}
