/* An object is one zstd frame, and its name is the SHA-256 of its content. */
#pragma once

#include <openssl/evp.h>
#include <zstd.h>

#include "undo/store.h"

enum {
	PIECE_SIZE = 1 << 20, /* of what is streamed */
};

/* What is costly to set up for each object. It serves one at a time. */
struct codec {
	EVP_MD *sha256;
	EVP_MD_CTX *hash;
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	char *piece;
};

struct stored_object {
	struct object_id id;
	uint64_t size; /* of the content */
	struct text frame;
};

/* A negative result ends the reading. */
typedef int object_sink(void *data, struct text piece);

void codec_init(struct codec *codec);
void codec_free(struct codec *codec);

void object_hash_begin(struct codec *codec);
void object_hash_add(struct codec *codec, struct text piece);
struct object_id object_hash_end(struct codec *codec);
struct object_id object_id_of(struct codec *codec, struct text content);

/* Appends to a frame. The last piece ends it. */
void object_compress(struct codec *codec, struct text piece, bool is_last, struct buffer *out);
/* -EBADMSG, with no cause, comes only after the sink has had the pieces. `sink` may be NULL. */
int object_expand(struct codec *codec, const struct stored_object *object, object_sink *sink,
		  void *data);

struct object_name {
	char text[2 * sizeof(struct object_id) + 1];
};

struct object_name object_name(const struct object_id *id);

static inline int object_id_compare(const struct object_id *one, const struct object_id *other)
{
	return memcmp(one, other, sizeof(*one));
}
