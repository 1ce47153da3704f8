#include "undo/object.h"
#include "base/error.h"

enum {
	COMPRESSION_LEVEL = 1,
};

/* With these arguments, the libraries fail only if memory runs out. */
static void insist(bool has_worked)
{
	xchecked(has_worked ? &has_worked : NULL);
}

void codec_init(struct codec *codec)
{
	*codec = (struct codec){
		.sha256 = xchecked(EVP_MD_fetch(NULL, "SHA256", NULL)),
		.hash = xchecked(EVP_MD_CTX_new()),
		.compressor = xchecked(ZSTD_createCCtx()),
		.decompressor = xchecked(ZSTD_createDCtx()),
		.piece = xchecked(malloc(PIECE_SIZE)),
	};
	ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
}

void codec_free(struct codec *codec)
{
	EVP_MD_CTX_free(codec->hash);
	EVP_MD_free(codec->sha256);
	ZSTD_freeCCtx(codec->compressor);
	ZSTD_freeDCtx(codec->decompressor);
	free(codec->piece);
}

void object_hash_begin(struct codec *codec)
{
	insist(EVP_DigestInit_ex2(codec->hash, codec->sha256, NULL));
}

void object_hash_add(struct codec *codec, struct text piece)
{
	insist(EVP_DigestUpdate(codec->hash, piece.bytes, piece.size));
}

struct object_id object_hash_end(struct codec *codec)
{
	struct object_id id;

	insist(EVP_DigestFinal_ex(codec->hash, id.bytes, NULL));
	return id;
}

struct object_id object_id_of(struct codec *codec, struct text content)
{
	object_hash_begin(codec);
	object_hash_add(codec, content);
	return object_hash_end(codec);
}

void object_compress(struct codec *codec, struct text piece, bool is_last, struct buffer *out)
{
	ZSTD_inBuffer input = { piece.bytes, piece.size, 0 };
	size_t room = ZSTD_compressBound(piece.size), unflushed;

	do {
		ZSTD_outBuffer output = { buffer_reserve(out, room), room, 0 };

		unflushed = ZSTD_compressStream2(codec->compressor, &output, &input,
						 is_last ? ZSTD_e_end : ZSTD_e_flush);
		insist(!ZSTD_isError(unflushed));
		buffer_commit(out, output.pos);
	} while (unflushed);
}

int object_expand(struct codec *codec, const struct stored_object *object, object_sink *sink,
		  void *data)
{
	ZSTD_inBuffer input = { object->frame.bytes, object->frame.size, 0 };
	uint64_t left = object->size;
	struct object_id id;
	size_t wanted;

	ZSTD_DCtx_reset(codec->decompressor, ZSTD_reset_session_only);
	object_hash_begin(codec);
	do {
		ZSTD_outBuffer output = { codec->piece, PIECE_SIZE, 0 };
		size_t start = input.pos;
		int err;

		wanted = ZSTD_decompressStream(codec->decompressor, &output, &input);
		if (ZSTD_isError(wanted) || output.pos > left ||
		    (!output.pos && input.pos == start))
			return -EBADMSG;
		left -= output.pos;
		object_hash_add(codec, (struct text){ codec->piece, output.pos });
		err = sink ? sink(data, (struct text){ codec->piece, output.pos }) : 0;
		if (err < 0)
			return err;
	} while (wanted);
	id = object_hash_end(codec);
	return left || object_id_compare(&id, &object->id) != 0 ? -EBADMSG : 0;
}

struct object_name object_name(const struct object_id *id)
{
	struct object_name name;

	for (size_t i = 0; i < sizeof(id->bytes); i++)
		snprintf(name.text + 2 * i, 3, "%02x", id->bytes[i]);
	return name;
}
