/*
 * The input is a repository's .npmrc, which is read as pip's and cargo's settings are. Nothing but
 * certificates is taken from it or from the files that it names, and the same with a BOM and CRLF.
 */
#include "cli/own_roots.c" /* NOLINT(bugprone-suspicious-include): its reader is static */
#include "support/fuzz_root.h"
#include "support/fuzz_text.h"

#define PEM(kind) "-----BEGIN " kind "-----\nAAAA\n-----END " kind "-----\n"

/* These two are for running git, which no input may do. */
int capture_prepared(char *const *argv, int (*prepare)(const void *data), const void *data,
		     struct buffer *out)
{
	(void)argv, (void)prepare, (void)data, (void)out;
	abort();
}

int user_become(const struct user *user)
{
	(void)user;
	abort();
}

/* A warning for each file that is missing would bury the log. */
WRAP(void, say, const char *format, ...)
{
	(void)format;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	root_setup();
	kit_write("work/.npmrc", "");
	kit_write("work/a", PEM("TRUSTED CERTIFICATE"));
	kit_write("home/b", PEM("PRIVATE KEY") PEM("CERTIFICATE"));
	return 0;
}

static void gather(struct text content, struct roots *roots)
{
	root_write("/work/.npmrc", content);
	add_setting(roots, &(struct settings_place){ &(struct user){ .home = "/home" }, "/work" },
		    ".npmrc", "cafile");
}

static void try(struct text input)
{
	_cleanup_(roots_free) struct roots roots = { 0 }, other = { 0 };
	_cleanup_(buffer_free) struct buffer variant = { 0 };

	gather(input, &roots);
	require(!text_has(buffer_text(&roots.pem), "KEY-----"));
	/* A file that names itself is read as PEM, where the BOM counts. */
	if (text_has(input, ".npmrc") || !save_as_on_windows(input, &variant))
		return;
	gather(buffer_text(&variant), &other);
	require(text_equal(buffer_text(&roots.pem), buffer_text(&other.pem)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return root_try(try, bytes, size);
}
