/* The certificates that the settings of npm and the like name. */
#include "cli/own_roots.h"
#include "base/message.h"
#include "support/policy_kit.h"

#define CERTIFICATE "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"

static void a_bom_does_not_hide_the_first_setting(void **state)
{
	struct user user = { .home = (char *)kit_context.home, .is_caller = true };
	_cleanup_(message_freep) Equipment *equipment = NULL;
	const Reins__Internal__Equipment__Roots *roots;
	char **variables = environ;

	(void)state;
	kit_write("ca.pem", CERTIFICATE);
	kit_write(".npmrc", BOM "cafile=ca.pem\r\n");
	equipment = message_parse(&reins__internal__equipment__descriptor, text_of(""));
	/* A variable such as SSL_CERT_FILE would add its own. */
	environ = NULL;
	own_roots_gather(&(struct settings_place){ &user, kit_context.workspace }, equipment);
	environ = variables;
	assert_true(equipment->n_roots > 0);
	roots = equipment->roots[0];
	assert_true(roots->is_of_project);
	assert_int_equal(roots->certificates.len, strlen(CERTIFICATE));
	assert_memory_equal(roots->certificates.data, CERTIFICATE, strlen(CERTIFICATE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(a_bom_does_not_hide_the_first_setting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
