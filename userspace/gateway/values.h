/* Every real value that the gateway has had, and where a text holds one of them. */
#pragma once

#include "base/buffer.h"

enum {
	MAX_RETIRED_VALUES = 64,
};

struct value;

/*
 * Equal bytes for one `env` give the same value. It is looked for while someone holds it, and then
 * until MAX_RETIRED_VALUES others have been released; then it is wiped. Fails for bytes that cannot
 * go into a head, or cannot be found again.
 */
int value_learn(const char *env, struct text bytes, struct value **out);
/* Likewise. It goes into no request, so it is not looked for, and may be as short as it likes. */
int value_learn_password(const char *env, struct text bytes, struct value **out);

/* Of an AWS key. */
struct key_parts {
	struct text id, secret, token;
};

/* As value_learn(). Its text is the secret, and a token is looked for too. */
int value_learn_key(struct key_parts key, struct value **out);
struct key_parts value_key(const struct value *value);
/* One that is looked for only while it is held, and only as it is spelled. */
struct value *value_of_signature(struct text signature);

struct value *value_hold(struct value *value);
/* Takes NULL too. */
void value_release(struct value *value);
struct text value_text(const struct value *value);
/* It went out within the base64 `sent`, where the client had written `given`. */
void value_note_wrapping(struct value *value, struct text sent, struct text given);
/* Wipes those that nobody holds. */
void values_forget(void);

struct sighting {
	size_t start;
	size_t size; /* 0 if there is none, and `start` is then the input's size */
	struct text stand_in;
};

/* The first, and of those the longest. */
struct sighting values_find(struct text input);
/*
 * How much of the input's end must wait for more, since a value may be under way there. The client
 * sees what is held back, and could guess a value byte by byte if that told it which guess is
 * right. So this goes by the first three bytes of a value alone, and by where the word ends.
 */
size_t values_pending(struct text input);
