#include "support/journal_kit.h"

#include "trust/roots.h"

#define BLOCK(kind, content) "-----BEGIN " kind "-----\n" content "\n-----END " kind "-----\n"
#define FIRST BLOCK("CERTIFICATE", "Zmlyc3Q=")
#define SECOND BLOCK("TRUSTED CERTIFICATE", "c2Vjb25k")

static void only_certificates_are_kept_and_each_once(void **state)
{
	_cleanup_(roots_free) struct roots roots = { 0 };

	(void)state;
	roots_add(&roots, text_of("# a comment\n" FIRST BLOCK("PRIVATE KEY", "c2VjcmV0") FIRST));
	roots_add(&roots, text_of("-----BEGIN CERTIFICATE-----\r\nZmlyc3Q=\r\n"
				  "-----END CERTIFICATE-----"));
	roots_add(&roots, text_of(SECOND));
	assert_string_equal(roots.pem.bytes, FIRST SECOND);
}

static void a_damaged_block_costs_only_itself(void **state)
{
	_cleanup_(roots_free) struct roots roots = { 0 };

	(void)state;
	roots_add(&roots, text_of(NULL));
	roots_add(&roots, TEXT("\0\xff-----BEGIN "));
	roots_add(&roots,
		  text_of(BLOCK("CERTIFICATE", "!?") FIRST "-----BEGIN CERTIFICATE-----\nZm"));
	assert_string_equal(roots.pem.bytes, FIRST);
}

static void only_a_regular_file_is_read(void **state)
{
	_cleanup_(roots_free) struct roots roots = { 0 };

	(void)state;
	assert_int_equal(roots_add_file(&roots, "/dev/zero"), -EINVAL);
	assert_int_equal(roots_add_file(&roots, "/no/such/file"), -ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_certificates_are_kept_and_each_once),
		cmocka_unit_test(a_damaged_block_costs_only_itself),
		cmocka_unit_test(only_a_regular_file_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
