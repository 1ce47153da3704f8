/*
 * The input is a policy's file. It is refused with a line and a column, or gives a layer that the
 * daemon takes and `reins check` can look over. With a BOM and CRLF it gives the same layer.
 */
#include "base/message.h"
#include "policy/approver.h"
#include "policy/lint.h"
#include "policy/query_lint.h"
#include "policy/request_lint.h"
#include "policy/shadow.h"
#include "support/fuzz_root.h"
#include "support/fuzz_text.h"

enum {
	MAX_COMPILED = 12, /* rules; a whole pack takes as long as a hundred inputs */
};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	root_setup();
	kit_write("work/p.yaml", "");
	kit_write("work/team.yaml", "version: 1\nmode: audit\nrules: [{deny: read, path: ./t}]\n");
	kit_write("work/hosts.txt", "a.test\n10.0.0.0/8\n");
	kit_write("work/.git/HEAD", "");
	kit_write("work/.git/objects", "");
	kit_write("home/.aws/config", "[profile dev]\ncredential_process = git\n");
	kit_program("usr/bin/git", "");
	return 0;
}

static Layer *load(struct text content, struct warnings *warnings)
{
	static const struct policy_context context = { .home = "/home", .workspace = "/work" };
	Layer *layer = NULL;

	root_write("/work/p.yaml", content);
	failure_set("%s", "");
	if (layer_load("/work/p.yaml", &context, &layer, warnings) < 0)
		require(failure_has_place());
	return layer;
}

/* In the order of cli/check.c. */
static void check(Layer *layer, struct warnings *warnings)
{
	_cleanup_(tables_free) struct tables tables = { 0 };
	int err;

	require(asking_is_sound(layer));
	if (layer->n_rules > MAX_COMPILED)
		return;
	err = tables_compile(&layer, 1, NULL, &tables);
	if (err < 0) {
		/* Another layer could have named the hosts. */
		require(err == -E2BIG ||
			(failure_has_place() && strstr(failure(), "with no 'host'")));
		return;
	}
	lint_patterns(layer, warnings);
	lint_dead_rules(layer, &tables, warnings);
	lint_labels(layer, warnings);
	lint_requests(&(struct compiled_policy){ &layer, 1, tables, NULL }, warnings);
	lint_queries(layer, warnings);
}

static void try(struct text input)
{
	_cleanup_(buffer_free) struct buffer variant = { 0 }, packed = { 0 }, again = { 0 };
	_cleanup_(warnings_free) struct warnings warnings = { 0 };
	_cleanup_(layer_freep) Layer *layer = load(input, &warnings), *other = NULL;

	if (!layer)
		return;
	check(layer, &warnings);
	if (!save_as_on_windows(input, &variant))
		return;
	other = load(buffer_text(&variant), NULL);
	require(other);
	message_append(&packed, layer);
	message_append(&again, other);
	require(text_equal(buffer_text(&packed), buffer_text(&again)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return root_try(try, bytes, size);
}
