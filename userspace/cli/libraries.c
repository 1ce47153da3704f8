/*
 * The libraries that `reins run` has no need of. `reins` is not linked with them, so a call that
 * is missing here fails to link.
 */
#include "cli/forward.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <pg_query.h>
#include <zlib.h>
#include <zstd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
FORWARD(bpf, int, bpf_prog_load, 6, enum bpf_prog_type, const char *, const char *,
	const struct bpf_insn *, size_t, const struct bpf_prog_load_opts *)
FORWARD(bpf, int, bpf_prog_test_run_opts, 2, int, struct bpf_test_run_opts *)
FORWARD(bpf, int, libbpf_find_vmlinux_btf_id, 2, const char *, enum bpf_attach_type)
FORWARD(bpf, libbpf_print_fn_t, libbpf_set_print, 1, libbpf_print_fn_t)

FORWARD(crypto, long, BIO_ctrl, 4, BIO *, int, long, void *)
FORWARD(crypto, int, BIO_free, 1, BIO *)
FORWARD(crypto, BIO *, BIO_new, 1, const BIO_METHOD *)
FORWARD(crypto, BIO *, BIO_new_mem_buf, 2, const void *, int)
FORWARD(crypto, const BIO_METHOD *, BIO_s_mem, 0)
FORWARD(crypto, void, CRYPTO_clear_free, 4, void *, size_t, const char *, int)
FORWARD(crypto, void, CRYPTO_free, 3, void *, const char *, int)
FORWARD(crypto, void, ERR_clear_error, 0)
FORWARD(crypto, int, EVP_DigestFinal_ex, 3, EVP_MD_CTX *, unsigned char *, unsigned int *)
FORWARD(crypto, int, EVP_DigestInit_ex2, 3, EVP_MD_CTX *, const EVP_MD *, const OSSL_PARAM *)
FORWARD(crypto, int, EVP_DigestSign, 5, EVP_MD_CTX *, unsigned char *, size_t *,
	const unsigned char *, size_t)
FORWARD(crypto, int, EVP_DigestSignInit, 5, EVP_MD_CTX *, EVP_PKEY_CTX **, const EVP_MD *, ENGINE *,
	EVP_PKEY *)
FORWARD(crypto, int, EVP_DigestUpdate, 3, EVP_MD_CTX *, const void *, size_t)
FORWARD(crypto, int, EVP_DigestVerify, 5, EVP_MD_CTX *, const unsigned char *, size_t,
	const unsigned char *, size_t)
FORWARD(crypto, int, EVP_DigestVerifyInit, 5, EVP_MD_CTX *, EVP_PKEY_CTX **, const EVP_MD *,
	ENGINE *, EVP_PKEY *)
FORWARD(crypto, int, EVP_EncodeBlock, 3, unsigned char *, const unsigned char *, int)
FORWARD(crypto, void, EVP_MD_CTX_free, 1, EVP_MD_CTX *)
FORWARD(crypto, EVP_MD_CTX *, EVP_MD_CTX_new, 0)
FORWARD(crypto, EVP_MD *, EVP_MD_fetch, 3, OSSL_LIB_CTX *, const char *, const char *)
FORWARD(crypto, void, EVP_MD_free, 1, EVP_MD *)
FORWARD(crypto, void, EVP_PKEY_free, 1, EVP_PKEY *)
FORWARD(crypto, int, EVP_PKEY_get_raw_public_key, 3, const EVP_PKEY *, unsigned char *, size_t *)
FORWARD(crypto, EVP_PKEY *, EVP_PKEY_new_raw_private_key, 4, int, ENGINE *, const unsigned char *,
	size_t)
FORWARD(crypto, EVP_PKEY *, EVP_PKEY_new_raw_public_key, 4, int, ENGINE *, const unsigned char *,
	size_t)
FORWARD(crypto, int, OPENSSL_sk_num, 1, const OPENSSL_STACK *)
FORWARD(crypto, void, OPENSSL_sk_pop_free, 2, OPENSSL_STACK *, OPENSSL_sk_freefunc)
FORWARD(crypto, STACK_OF(X509_INFO) *, PEM_X509_INFO_read_bio, 4, BIO *, STACK_OF(X509_INFO) *,
	pem_password_cb *, void *)
FORWARD(crypto, int, PEM_read_bio, 5, BIO *, char **, char **, unsigned char **, long *)
FORWARD(crypto, int, PEM_write_bio, 5, BIO *, const char *, const char *, const unsigned char *,
	long)
FORWARD(crypto, unsigned char *, SHA256, 3, const unsigned char *, size_t, unsigned char *)
FORWARD(crypto, void, X509_INFO_free, 1, X509_INFO *)
FORWARD(crypto, const char *, X509_get_default_cert_file, 0)

FORWARD(z, uLong, compressBound, 1, uLong)
FORWARD(z, uLong, crc32_z, 3, uLong, const Bytef *, z_size_t)
FORWARD(z, int, deflate, 2, z_streamp, int)
FORWARD(z, int, deflateEnd, 1, z_streamp)
FORWARD(z, int, deflateInit2_, 8, z_streamp, int, int, int, int, int, const char *, int)
FORWARD(z, int, deflateParams, 3, z_streamp, int, int)
FORWARD(z, int, deflateReset, 1, z_streamp)
FORWARD(z, int, inflate, 2, z_streamp, int)
FORWARD(z, int, inflateEnd, 1, z_streamp)
FORWARD(z, int, inflateInit2_, 4, z_streamp, int, const char *, int)

FORWARD(zstd, size_t, ZSTD_CCtx_setParameter, 3, ZSTD_CCtx *, ZSTD_cParameter, int)
FORWARD(zstd, size_t, ZSTD_DCtx_reset, 2, ZSTD_DCtx *, ZSTD_ResetDirective)
FORWARD(zstd, size_t, ZSTD_compressBound, 1, size_t)
FORWARD(zstd, size_t, ZSTD_compressStream2, 4, ZSTD_CCtx *, ZSTD_outBuffer *, ZSTD_inBuffer *,
	ZSTD_EndDirective)
FORWARD(zstd, ZSTD_CCtx *, ZSTD_createCCtx, 0)
FORWARD(zstd, ZSTD_DCtx *, ZSTD_createDCtx, 0)
FORWARD(zstd, size_t, ZSTD_decompressStream, 3, ZSTD_DStream *, ZSTD_outBuffer *, ZSTD_inBuffer *)
FORWARD(zstd, size_t, ZSTD_freeCCtx, 1, ZSTD_CCtx *)
FORWARD(zstd, size_t, ZSTD_freeDCtx, 1, ZSTD_DCtx *)
FORWARD(zstd, unsigned int, ZSTD_isError, 1, size_t)

FORWARD(pg_query, void, pg_query_free_protobuf_parse_result, 1, PgQueryProtobufParseResult)
FORWARD(pg_query, void, pg_query_free_scan_result, 1, PgQueryScanResult)
FORWARD(pg_query, PgQueryProtobufParseResult, pg_query_parse_protobuf, 1, const char *)
FORWARD(pg_query, PgQueryScanResult, pg_query_scan, 1, const char *)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
