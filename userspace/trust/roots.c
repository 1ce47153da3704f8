#include "trust/roots.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <search.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"

DEFINE_CLEANUP(BIO *, BIO_free)

static int compare_strings(const void *one, const void *other)
{
	return strcmp(one, other);
}

static void add_block(struct roots *roots, const char *kind, const unsigned char *der, long size)
{
	_cleanup_(BIO_freep) BIO *out = xchecked(BIO_new(BIO_s_mem()));
	_cleanup_(freep) char *block = NULL;
	char *bytes;

	if (PEM_write_bio(out, kind, "", der, size) <= 0)
		return;
	size = BIO_get_mem_data(out, &bytes);
	block = xstrndup(bytes, (size_t)size);
	if (*(char **)xchecked(tsearch(block, &roots->seen, compare_strings)) == block)
		buffer_add(&roots->pem, text_of(take_ptr(&block)));
}

void roots_add(struct roots *roots, struct text pem)
{
	_cleanup_(BIO_freep) BIO *in =
		xchecked(BIO_new_mem_buf(pem.size ? pem.bytes : "", (int)pem.size));

	/* Each try takes at least a line, so a damaged block costs only itself. */
	while (!BIO_eof(in)) {
		char *kind, *header;
		unsigned char *der;
		long size;

		if (!PEM_read_bio(in, &kind, &header, &der, &size))
			continue;
		if (!strcmp(kind, PEM_STRING_X509) || !strcmp(kind, PEM_STRING_X509_TRUSTED))
			add_block(roots, kind, der, size);
		OPENSSL_free(kind);
		OPENSSL_free(header);
		OPENSSL_clear_free(der, (size_t)size);
	}
	ERR_clear_error();
}

int roots_add_file(struct roots *roots, const char *path)
{
	_cleanup_(buffer_free) struct buffer content = { 0 };
	struct stat file;
	int err;

	if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return fail(-EINVAL, "%s is not a regular file", path);
	err = file_read(path, MAX_ROOTS_SIZE, &content);
	if (!err)
		roots_add(roots, buffer_text(&content));
	return err;
}

void roots_add_system(struct roots *roots)
{
	const char *const files[] = {
		"/etc/ssl/certs/ca-certificates.crt", /* Debian, Arch, Alpine */
		"/etc/pki/tls/certs/ca-bundle.crt",   /* Fedora */
		"/etc/ssl/ca-bundle.pem",	      /* SUSE */
		X509_get_default_cert_file(),
	};

	for (size_t i = 0; i < ARRAY_SIZE(files) && roots_add_file(roots, files[i]) < 0; i++)
		;
}

void roots_free(struct roots *roots)
{
	buffer_free(&roots->pem);
	tdestroy(take_ptr(&roots->seen), free);
}
