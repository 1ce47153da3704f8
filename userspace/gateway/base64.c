#include "gateway/base64.h"

#include <ctype.h>
#include <openssl/evp.h>

#include "types.h"

void base64_encode(struct text bytes, struct buffer *out)
{
	u8 *room = (u8 *)buffer_reserve(out, (bytes.size + 2) / 3 * 4);

	buffer_commit(out, (size_t)EVP_EncodeBlock(room, (const u8 *)bytes.bytes, (int)bytes.size));
}

/* OpenSSL reads only whole groups of the standard alphabet. */
static bool standardize(struct text text, struct buffer *out)
{
	char *digits = buffer_reserve(out, text.size);
	size_t count = 0;
	bool has_ended = false;

	for (size_t i = 0; i < text.size; i++) {
		char byte = text.bytes[i] == '-' ? '+' : text.bytes[i] == '_' ? '/' : text.bytes[i];

		if (byte == '=')
			has_ended = true;
		else if (!has_ended && (isalnum((u8)byte) || byte == '+' || byte == '/'))
			digits[count++] = byte;
		else if (byte != '\r' && byte != '\n')
			return false;
	}
	buffer_commit(out, count);
	return count % 4 != 1;
}

bool base64_decode(struct text text, struct buffer *out)
{
	_cleanup_(buffer_free) struct buffer digits = { 0 };
	size_t size;

	if (!standardize(text, &digits))
		return false;
	size = digits.size * 3 / 4;
	buffer_append(&digits, "==", -digits.size % 4);
	if (EVP_DecodeBlock((u8 *)buffer_reserve(out, digits.size), (u8 *)digits.bytes,
			    (int)digits.size) < 0)
		return false;
	buffer_commit(out, size);
	return true;
}
