#include "gateway/values.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/error.h"
#include "gateway/base64.h"
#include "gateway/respelling.h"
#include "policy/credential.h"
#include "policy/spelling.h"

_Static_assert(MIN_SECRET_SIZE - OPENING_SIZE >= 0, "a value has a whole opening");

enum {
	MAX_WRAPPINGS = 4, /* the client chooses the user's name, so there is no end of them */
	MAX_WRAPPING_EXCESS = 512,
	TELLING_SIZE = 3,
};

enum form_kind {
	FORM_RAW,
	FORM_PERCENT,			   /* its spellings are those of a URL within a URL */
	FORM_BASE64,			   /* one for each alignment */
	FORM_TOKEN = FORM_BASE64 + 3,	   /* the same again, of an AWS key's token */
	FORM_TOKEN_BYTES = 2 * FORM_TOKEN, /* as in "49 51 6f", in S3's CanonicalRequestBytes */
	FORM_WRAPPING,
	FORM_COUNT = FORM_WRAPPING + MAX_WRAPPINGS,
};

struct form {
	struct buffer text;	/* empty if there is none */
	struct buffer stand_in; /* empty for the placeholder */
};

struct value {
	struct value *next;
	char *placeholder;
	struct buffer bytes;
	struct buffer key_id, token;
	struct form forms[FORM_COUNT];
	size_t wrappings;
	size_t holders;
	bool is_fleeting;
};

static struct value *values; /* of those that nobody holds, the last to be released is first */
static struct openings openings;
static bool are_openings_stale;

static int check(struct text bytes)
{
	if (text_trim(bytes).size < MIN_SECRET_SIZE || bytes.size > MAX_SECRET_SIZE)
		return fail(-EINVAL, "its value must be %d to %d bytes long", MIN_SECRET_SIZE,
			    MAX_SECRET_SIZE);
	for (size_t i = 0; i < bytes.size; i++)
		if (((u8)bytes.bytes[i] < ' ' && bytes.bytes[i] != '\t') || bytes.bytes[i] == 0x7f)
			return fail(-EINVAL, "its value has a line break or another control byte; "
					     "have the source give one line");
	return 0;
}

/* The digits that depend on the text alone, when `lead` bytes of its first group come before it. */
static void add_base64(struct text text, size_t lead, struct buffer *out)
{
	_cleanup_(buffer_wipe) struct buffer shifted = { 0 }, digits = { 0 };
	size_t first = (lead * 4 + 2) / 3, end = (lead + text.size) * 4 / 3;

	buffer_append(&shifted, "\0\0", lead);
	buffer_add(&shifted, text);
	base64_encode(buffer_text(&shifted), &digits);
	buffer_append(out, digits.bytes + first, end - first);
}

static void add_forms(struct text bytes, struct form *forms)
{
	struct buffer *percent = &forms[FORM_PERCENT].text;
	struct text core = text_trim(bytes); /* as a server does with a header's value */

	buffer_add(&forms[FORM_RAW].text, core);
	buffer_reserve(percent, 3 * core.size); /* growing would leave copies behind */
	percent_encode(core, percent);
	if (percent->size == core.size)
		buffer_wipe(percent);
	for (size_t lead = 0; lead < 3; lead++)
		add_base64(core, lead, &forms[FORM_BASE64 + lead].text);
	are_openings_stale = true;
}

static void add_token(struct value *value, struct text token)
{
	struct buffer *bytes = &value->forms[FORM_TOKEN_BYTES].text;

	buffer_add(&value->token, token);
	add_forms(token, &value->forms[FORM_TOKEN]);
	buffer_reserve(bytes, 3 * token.size);
	for (size_t i = 0; i < token.size; i++)
		buffer_printf(bytes, "%s%02x", i ? " " : "", (u8)token.bytes[i]);
	for (size_t i = FORM_TOKEN; i <= FORM_TOKEN_BYTES; i++)
		buffer_add(&value->forms[i].stand_in,
			   text_of(PLACEHOLDER_PREFIX "AWS_SESSION_TOKEN"));
}

static struct value *value_new(const char *env)
{
	struct value *value = xcalloc(1, sizeof(*value));

	value->placeholder = xasprintf(PLACEHOLDER_PREFIX "%s", env);
	value->next = values;
	values = value;
	return value;
}

static void form_wipe(struct form *form)
{
	buffer_wipe(&form->text);
	buffer_free(&form->stand_in);
	are_openings_stale = true;
}

static void value_wipe(struct value *value)
{
	for (size_t i = 0; i < FORM_COUNT; i++)
		form_wipe(&value->forms[i]);
	buffer_wipe(&value->bytes);
	buffer_wipe(&value->token);
	buffer_free(&value->key_id);
	free(value->placeholder);
	free(value);
}

static bool is_same(const struct value *value, const char *env, struct key_parts key)
{
	return text_equal(value_text(value), key.secret) &&
	       text_equal(buffer_text(&value->key_id), key.id) &&
	       text_equal(buffer_text(&value->token), key.token) &&
	       strcmp(value->placeholder + strlen(PLACEHOLDER_PREFIX), env) == 0;
}

static struct value *learn(const char *env, struct key_parts key)
{
	struct value *value = values;

	while (value && !is_same(value, env, key))
		value = value->next;
	if (!value) {
		value = value_new(env);
		buffer_add(&value->bytes, key.secret);
		buffer_add(&value->key_id, key.id);
		if (key.token.size)
			add_token(value, key.token);
	}
	return value_hold(value);
}

static int learn_to_find(const char *env, struct key_parts key, struct value **out)
{
	int err = check(key.secret);

	if (err < 0)
		return err;
	*out = learn(env, key);
	if (!(*out)->forms[FORM_RAW].text.size)
		add_forms(key.secret, (*out)->forms);
	return 0;
}

int value_learn_password(const char *env, struct text bytes, struct value **out)
{
	if (!bytes.size || bytes.size > MAX_SECRET_SIZE || memchr(bytes.bytes, 0, bytes.size))
		return fail(-EINVAL, "its value must be 1 to %d bytes long, with no NUL",
			    MAX_SECRET_SIZE);
	*out = learn(env, (struct key_parts){ .secret = bytes });
	return 0;
}

int value_learn(const char *env, struct text bytes, struct value **out)
{
	return learn_to_find(env, (struct key_parts){ .secret = bytes }, out);
}

int value_learn_key(struct key_parts key, struct value **out)
{
	bool is_word = key.id.size;

	for (size_t i = 0; i < key.id.size; i++)
		is_word &= isgraph((u8)key.id.bytes[i]) && !is_one_of(key.id.bytes[i], "/,");
	if (!is_word)
		return fail(-EINVAL, "its access key id must be one word");
	if (key.token.size && check(key.token) < 0)
		return fail(-EINVAL, "as for its session token, %s", failure());
	return learn_to_find("AWS_SECRET_ACCESS_KEY", key, out);
}

struct key_parts value_key(const struct value *value)
{
	return (struct key_parts){ buffer_text(&value->key_id), value_text(value),
				   buffer_text(&value->token) };
}

struct value *value_of_signature(struct text signature)
{
	struct value *value = value_new("SIGNATURE");

	buffer_add(&value->forms[FORM_RAW].text, signature);
	value->is_fleeting = are_openings_stale = true;
	return value_hold(value);
}

struct value *value_hold(struct value *value)
{
	value->holders++;
	return value;
}

static void keep_retired(size_t count)
{
	for (struct value **link = &values; *link;) {
		struct value *value = *link;

		if (value->holders || count) {
			count -= !value->holders;
			link = &value->next;
		} else {
			*link = value->next;
			value_wipe(value);
		}
	}
}

void value_release(struct value *value)
{
	struct value **link = &values;

	if (!value || --value->holders)
		return;
	while (*link != value)
		link = &(*link)->next;
	*link = value->next;
	if (value->is_fleeting) {
		value_wipe(value);
		return;
	}
	value->next = values;
	values = value;
	keep_retired(MAX_RETIRED_VALUES);
}

void values_forget(void)
{
	keep_retired(0);
}

struct text value_text(const struct value *value)
{
	return buffer_text(&value->bytes);
}

/* One that is not kept is still found by the value's own digits. */
void value_note_wrapping(struct value *value, struct text sent, struct text given)
{
	struct form *wrappings = &value->forms[FORM_WRAPPING], *form;

	if (sent.size > 2 * value->bytes.size + MAX_WRAPPING_EXCESS)
		return;
	for (size_t i = 0; i < MAX_WRAPPINGS; i++)
		if (text_equal(buffer_text(&wrappings[i].text), sent))
			return;
	form = &wrappings[value->wrappings++ % MAX_WRAPPINGS];
	form_wipe(form);
	buffer_add(&form->text, sent);
	buffer_add(&form->stand_in, given);
}

static void gather_openings(void)
{
	if (!are_openings_stale)
		return;
	memset(&openings, 0, sizeof(openings));
	for (const struct value *value = values; value; value = value->next)
		for (size_t i = 0; i < FORM_COUNT; i++)
			if (value->forms[i].text.size)
				openings_add(&openings, buffer_text(&value->forms[i].text));
	are_openings_stale = false;
}

/* Most are empty, and the end of each text is tried against all. */
static struct match match_form(const struct form *form, struct text input)
{
	return form->text.size ? spelling_match(buffer_text(&form->text), input)
			       : (struct match){ 0 };
}

static void look_at(struct text input, struct sighting *sighting)
{
	for (const struct value *value = values; value; value = value->next) {
		for (const struct form *form = value->forms; form < value->forms + FORM_COUNT;
		     form++) {
			size_t size = match_form(form, input).size;

			if (size <= sighting->size)
				continue;
			sighting->size = size;
			sighting->stand_in = form->stand_in.size ? buffer_text(&form->stand_in)
								 : text_of(value->placeholder);
		}
	}
}

struct sighting values_find(struct text input)
{
	struct sighting sighting = { 0 };

	gather_openings();
	for (;; sighting.start++) {
		sighting.start = openings_find(&openings, input, sighting.start);
		if (sighting.start < input.size)
			look_at(text_after(input, sighting.start), &sighting);
		if (sighting.size || sighting.start == input.size)
			return sighting;
	}
}

static bool may_begin_value(struct text start)
{
	if (!openings_admit(&openings, start))
		return false;
	for (const struct value *value = values; value; value = value->next)
		for (size_t i = 0; i < FORM_COUNT; i++)
			if (match_form(&value->forms[i], start).may_grow)
				return true;
	return false;
}

size_t values_pending(struct text input)
{
	size_t size;

	gather_openings();
	for (size = openings_last_word(&openings, input); size; size--)
		if (may_begin_value((struct text){ input.bytes + input.size - size,
						   MIN(size, TELLING_SIZE) }))
			break;
	return size;
}
