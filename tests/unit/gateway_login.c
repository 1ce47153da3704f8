#include "gateway/postgres/packet.h"
#include "gateway/postgres/proof.h"
#include "gateway/postgres/startup.h"
#include "support/policy_kit.h"

#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
#define STARTUP(name) _cleanup_(startup_free) struct startup name = { 0 }
#define BYTES(literal) ((struct text){ literal, sizeof(literal) - 1 })
#define VERSION_3 "\0\3\0\0"

/* The example of RFC 7677, section 3. */
#define FIRST "n=user,r=rOprNGfwEbeRWgbNEkqO"
#define NONCE "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
#define SALT ",s=W22ZaJ0SNY7soEsUEjb6gQ=="
#define ANSWER "c=biws," NONCE ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="
#define OUTCOME "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="

static int prove(struct scram *scram, const char *challenge, const char *password,
		 struct buffer *out)
{
	buffer_add(&scram->binding, text_of("n,,"));
	buffer_add(&scram->transcript, text_of(FIRST));
	return scram_prove(scram, text_of(challenge), text_of(password), out);
}

static void scram_gives_the_example_of_its_rfc(void **state)
{
	static const char *const wrong[] = {
		"",
		"v=",
		"v=6rri",
		"e=invalid-proof",
		"v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G8=",
	};
	_cleanup_(scram_free) struct scram scram = { 0 };
	BUFFER(answer);

	(void)state;
	assert_int_equal(prove(&scram, NONCE SALT ",i=4096", "pencil", &answer), 0);
	assert_string_equal(answer.bytes, ANSWER);
	assert_int_equal(scram_verify(&scram, text_of(OUTCOME)), 0);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_int_equal(scram_verify(&scram, text_of(wrong[i])), -EKEYREJECTED);
}

static void a_bad_challenge_gets_no_proof(void **state)
{
	static const struct {
		const char *challenge;
		int err;
	} cases[] = {
		{ "", -EBADMSG },
		{ NONCE SALT, -EBADMSG },
		{ "r=rOprNGfwEbeRWgbNEkq" SALT ",i=1", -EBADMSG },
		{ "m=must," NONCE SALT ",i=1", -EBADMSG },
		{ NONCE ",s=!,i=1", -EBADMSG },
		{ NONCE SALT ",i=", -ERANGE },
		{ NONCE SALT ",i=0", -ERANGE },
		{ NONCE SALT ",i=-1", -ERANGE },
		{ NONCE SALT ",i=100001", -ERANGE },
		{ NONCE SALT ",i=4294967297", -ERANGE },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(scram_free) struct scram scram = { 0 };
		BUFFER(answer);

		assert_int_equal(prove(&scram, cases[i].challenge, "pencil", &answer),
				 cases[i].err);
		assert_int_equal(answer.size, 0);
	}
}

static bool are_one_password(const char *one, const char *other)
{
	_cleanup_(scram_free) struct scram scram = { 0 }, other_scram = { 0 };
	BUFFER(answer);
	BUFFER(other_answer);

	assert_int_equal(prove(&scram, NONCE SALT ",i=1", one, &answer), 0);
	assert_int_equal(prove(&other_scram, NONCE SALT ",i=1", other, &other_answer), 0);
	return text_equal(buffer_text(&answer), buffer_text(&other_answer));
}

static void a_password_is_prepared_or_else_taken_as_it_is(void **state)
{
	(void)state;
	assert_true(are_one_password("I\u00adX", "IX"));
	assert_true(are_one_password("\u2168", "IX"));
	assert_true(are_one_password("a\u00a0b", "a b"));
	assert_true(are_one_password("a\u2135", "a\u05d0"));
	assert_false(are_one_password("ix", "IX"));
	assert_false(are_one_password("\u2168\a", "IX\a"));
	assert_false(are_one_password("\u2168\xff", "IX\xff"));
	assert_false(are_one_password("a\u0340", "\u00e0"));
	assert_false(are_one_password("\u00ad", ""));
}

static void a_server_may_not_leave_the_order_of_a_login(void **state)
{
	static const struct {
		enum demand latest;
		u32 next; /* a bit for each demand */
	} turns[] = {
		{ DEMAND_NOTHING, 1 << DEMAND_NOTHING | 1 << DEMAND_CLEARTEXT | 1 << DEMAND_MD5 |
					  1 << DEMAND_SASL },
		{ DEMAND_CLEARTEXT, 1 << DEMAND_NOTHING },
		{ DEMAND_MD5, 1 << DEMAND_NOTHING },
		{ DEMAND_SASL, 1 << DEMAND_SASL_CONTINUE },
		{ DEMAND_SASL_CONTINUE, 1 << DEMAND_SASL_FINAL },
		{ DEMAND_SASL_FINAL, 1 << DEMAND_NOTHING },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(turns); i++) {
		const struct proof proof = { .latest = turns[i].latest };

		for (u32 demand = 0; demand < 16; demand++)
			assert_int_equal(proof_expect(&proof, demand) == 0,
					 turns[i].next >> demand & 1);
	}
}

/* Each shorter start of the packet must be waited on. */
static int take(struct text body, struct startup *out)
{
	struct text input;
	BUFFER(packet);
	size_t start = packet_begin(0, &packet);

	buffer_add(&packet, body);
	packet_end(start, &packet);
	for (size_t size = 0; size < packet.size && body.size <= MAX_STARTUP_SIZE; size++)
		assert_int_equal(startup_take(&(struct text){ packet.bytes, size }, out), 0);
	input = buffer_text(&packet);
	return startup_take(&input, out);
}

static int take_with(const char *name, const char *value, struct startup *out)
{
	BUFFER(body);

	buffer_add(&body, BYTES(VERSION_3 "user\0app\0"));
	packet_add_string(name, &body);
	packet_add_string(value, &body);
	packet_add_string("", &body);
	return take(buffer_text(&body), out);
}

static bool is_hazard(const char *name, const char *value)
{
	STARTUP(startup);

	assert_int_equal(take_with(name, value, &startup), 1);
	return startup.hazard || startup.is_replication;
}

static void a_setting_that_changes_how_text_is_read_is_found_in_any_spelling(void **state)
{
	static const char *const hazards[] = {
		"-c client_encoding=SJIS",
		"-cclient_encoding=gbk",
		"--client-encoding=Shift_JIS",
		"-ec CLIENT_ENCODING=big5",
		"-c a=b\t-c\nstandard_conforming_strings=of",
		"-S 1024 --standard-conforming-strings=\\0",
		"-c client\\_encoding=s\\ jis",
		"-c client_encoding=SJIS -c client_encoding=UTF8",
	};
	static const char *const harmless[] = {
		"",
		"-c",
		"\\",
		"-c client_encoding",
		"-c client_encoding=LATIN1",
		"--standard_conforming_strings=on",
		"-c application_name=a\\ -cclient_encoding=SJIS",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(hazards); i++)
		assert_true(is_hazard("options", hazards[i]));
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		assert_false(is_hazard("options", harmless[i]));
	assert_true(is_hazard("Client_Encoding", "UHC"));
	assert_true(is_hazard("replication", "database"));
	assert_true(is_hazard("replication", "on"));
	assert_false(is_hazard("replication", "OFF"));
	assert_false(is_hazard("application_name", "SJIS"));
}

static void names_are_read_as_the_server_reads_them(void **state)
{
	_cleanup_(freep) char *name = xasprintf("%070d", 0);
	STARTUP(startup);

	(void)state;
	assert_int_equal(take_with("user", name, &startup), 1);
	name[MAX_IDENTIFIER] = 0;
	assert_string_equal(startup.user, name);
	assert_string_equal(startup.database, name);
}

static void a_startup_packet_may_be_as_large_as_the_server_allows(void **state)
{
	const int room = MAX_STARTUP_SIZE - sizeof(VERSION_3 "user\0app\0a\0\0");

	(void)state;
	for (int excess = 0; excess <= 1; excess++) {
		_cleanup_(freep) char *value = xasprintf("%0*d", room + excess, 0);
		STARTUP(startup);

		assert_int_equal(take_with("a", value, &startup), excess ? -EBADMSG : 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scram_gives_the_example_of_its_rfc),
		cmocka_unit_test(a_bad_challenge_gets_no_proof),
		cmocka_unit_test(a_password_is_prepared_or_else_taken_as_it_is),
		cmocka_unit_test(a_server_may_not_leave_the_order_of_a_login),
		cmocka_unit_test(a_setting_that_changes_how_text_is_read_is_found_in_any_spelling),
		cmocka_unit_test(names_are_read_as_the_server_reads_them),
		cmocka_unit_test(a_startup_packet_may_be_as_large_as_the_server_allows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
