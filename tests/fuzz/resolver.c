/*
 * The input is a container's hosts, resolv.conf and nsswitch.conf, all three at once. What is read
 * from it always compiles, and a rule for one of its names covers the address that has only that.
 */
#include <fcntl.h>

#include "base/file.h"
#include "base/message.h"
#include "policy/host_pattern.h"
#include "policy/resolver.h"
#include "support/fuzz_policy.h"
#include "support/policy_kit.h"

static int file, root;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	kit_setup_for_good();
	kit_write("etc/hosts", "");
	kit_symlink("hosts", "etc/resolv.conf");
	kit_symlink("hosts", "etc/nsswitch.conf");
	file = open("etc/hosts", O_WRONLY | O_APPEND | O_CLOEXEC);
	root = open(".", O_PATH | O_CLOEXEC);
	return 0;
}

/* An address with several names gets their mildest verdict. */
static void check(const struct trial *trial, const Known *known, const char *denied)
{
	struct request request = { .right = RIGHT_CONNECT, .has_address = true, .port = 443 };

	memcpy(&request.address, known->address.data, sizeof(request.address));
	require((trial_judge(trial, request) != NULL) ==
		(known->n_names == 1 && strcmp(known->names[0], denied) == 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	_cleanup_(message_freep) Resolver *resolver = NULL;
	_cleanup_(trial_free) struct trial trial = { 0 };
	_cleanup_(warnings_free) struct warnings warnings = { 0 };
	Rule *rule = trial_add(&trial, VERDICT_DENY, RIGHT_CONNECT);
	char *denied = "a.test";
	struct host_name name;

	require(ftruncate(file, 0) == 0 && write_all(file, bytes, size) == 0);
	require(resolver_read(root, 1, &resolver) == 0 && resolver->n_servers > 0);
	if (resolver->n_known && host_name_for_rule(resolver->known[0]->names[0], &name))
		denied = name.text;
	rule->targets = &denied;
	rule->n_targets = 1;
	require(trial_compile(&trial, resolver) == 0);
	resolver_warn(resolver, &trial.layers, 1, &warnings);
	require(resolver_uses(resolver, "dns") || warnings.count);
	for (size_t i = 0; i < resolver->n_known; i++)
		check(&trial, resolver->known[i], denied);
	return 0;
}
