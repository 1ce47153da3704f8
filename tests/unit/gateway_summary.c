#include "gateway/base64.h"
#include "gateway/summary.h"
#include "journal/mask.h"
#include "support/policy_kit.h"

#define JSON "application/json"
#define FORM "application/x-www-form-urlencoded"
#define BUFFER(name) _cleanup_(buffer_free) struct buffer name = { 0 }
#define STRING(name, ...) _cleanup_(freep) char *name = xasprintf(__VA_ARGS__)

static bool was_whole;

/* As a person gets it: the daemon masks it once more. */
static const char *summary_of(const struct http_request *request)
{
	static char shown[2 * MAX_SUMMARY];
	struct event event = { 0 };
	BUFFER(summary);
	BUFFER(store);

	was_whole = body_summarize(request, &summary);
	assert_in_range(summary.size, 0, MAX_SUMMARY);
	event.body = buffer_text(&summary);
	mask_event(&event, &store);
	snprintf(shown, sizeof(shown), "%.*s", (int)event.body.size, event.body.bytes ?: "");
	return shown;
}

static const char *summary_in_state(const char *type, struct text body, enum body_state state)
{
	const struct http_header header = { text_of("content-type"), text_of(type) };

	return summary_of(&(struct http_request){
		.headers = &header, .header_count = !!type, .body = body, .body_state = state });
}

static const char *summary(const char *type, const char *body)
{
	return summary_in_state(type, text_of(body), BODY_WHOLE);
}

#define assert_whole(type, body, expected) \
	do { \
		assert_string_equal(summary(type, body), expected); \
		assert_true(was_whole); \
	} while (0)

static char *repeated(const char *format, int count)
{
	struct buffer out = { 0 };
	const char *number = strchr(format, '#');

	for (int i = 0; i < count; i++) {
		if (number)
			buffer_printf(&out, "%.*s%d%s", (int)(number - format), format, i,
				      number + 1);
		else
			buffer_add(&out, text_of(format));
	}
	return out.bytes;
}

/* As Gmail takes it: in base64url, with no padding. */
static char *as_raw(const char *mail)
{
	BUFFER(digits);

	base64_encode(text_of(mail), &digits);
	for (char *digit = digits.bytes; *digit; digit++)
		*digit = *digit == '+' ? '-' : *digit == '/' ? '_' : *digit;
	return xasprintf("{\"raw\": \"%.*s\"}", (int)strcspn(digits.bytes, "="), digits.bytes);
}

static void fields_are_lines_with_the_recipients_first(void **state)
{
	(void)state;
	assert_whole(JSON, "", "");
	assert_whole(JSON, "{}", "text: {}");
	assert_whole(JSON,
		     "{\"n\":1,\"text\":\"Hi,\\n\\nto: no\",\"subject\":\"News\",\"o\":{},"
		     "\"m\":{\"toRecipients\":[{\"a\":\"a@x\"},{\"a\":\"b@x\"}]}}",
		     "m.toRecipients.a: a@x, b@x\nsubject: News\ntext: Hi, to: no\nn: 1\no: {}");
	assert_whole(FORM, "text=Hi+there&to=a%40x&to=b%40x", "to: a@x, b@x\ntext: Hi there");
	assert_whole(FORM, "{\"to\":\"a@x\"}", "to: a@x");
}

static void what_has_no_fields_is_text_or_an_outline(void **state)
{
	const struct http_header gzip[] = { { text_of("Content-Encoding"), text_of("gzip") },
					    { text_of("Content-Type"), text_of(JSON) } };

	(void)state;
	assert_whole(FORM, "just some words", "text: just some words");
	assert_whole("text/xml", "<a b='c'>\n  d</a>", "text: <a b='c'> d</a>");
	assert_whole(JSON, "{\"to\":\"a@x\",\"to\":\"b@x\"}",
		     "text: {\"to\":\"a@x\",\"to\":\"b@x\"}");
	assert_string_equal(summary("image/png; x=y", "\x89PNG"), "body: [image/png, 4 B]");
	assert_false(was_whole);
	assert_string_equal(summary(NULL, "\xff"), "body: [1 B]");
	assert_string_equal(summary_of(&(struct http_request){
				    .headers = gzip, .header_count = 2, .body = text_of("xy") }),
			    "body: [gzip, application/json, 2 B]");
	assert_false(was_whole);
}

static void a_mail_is_opened_wherever_it_is(void **state)
{
	static const char mail[] = "Subject: =?utf-8?q?Caf=C3=A9_?=\r\n =?UTF-8?B?bmV3cw==?=\r\n"
				   "To: Ann <a@x>,\r\n\tb@x\r\nMIME-Version: 1.0\r\nno header\r\n"
				   "Content-Transfer-Encoding: quoted-printable\rBcc: c@x\r\n"
				   "To: d@x\r\n\r\nDear=20a=\r\nll~~~?!?\r\nCc: nobody\r\n";
	static const char expected[] =
		"To: Ann <a@x>, b@x, d@x\nBcc: c@x\nSubject: Caf\xc3\xa9 news\n"
		"text: no header, Dear all~~~?!? Cc: nobody";
	_cleanup_(freep) char *raw = as_raw(mail);
	BUFFER(digits);

	(void)state;
	assert_whole("message/rfc822", mail, expected);
	base64_encode(text_of(mail), &digits);
	assert_whole("text/plain", digits.bytes, expected);
	assert_whole(JSON, raw,
		     "raw.To: Ann <a@x>, b@x, d@x\nraw.Bcc: c@x\nraw.Subject: Caf\xc3\xa9 news\n"
		     "raw.text: no header, Dear all~~~?!? Cc: nobody");
	assert_whole(JSON, "{\"raw\":\"bm8gbWFpbA\"}", "raw: bm8gbWFpbA");
}

static void a_multipart_is_shown_by_its_parts(void **state)
{
	(void)state;
	assert_string_equal(
		summary("multipart/form-data; boundary=b",
			"--b\r\nContent-Disposition: form-data; name=f; filename=\"a.png\"\r\n"
			"Content-Type: image/png\r\n\r\n\x89PNG\r\n"
			"--b\r\nContent-Disposition: form-data; name=\"to\"\r\n\r\na@x\r\n--b--\r\n"),
		"to: a@x\nf: [a.png, image/png, 4 B]");
	assert_false(was_whole);
	assert_whole(
		"multipart/related; boundary=\"b\"",
		"--b\nContent-Type: " JSON "\n\n{\"threadId\":7}\n"
		"--b\nContent-Type: message/rfc822\n\n"
		"To: a@x\nContent-Type: multipart/mixed; boundary=bb\n\n"
		"--bb\nContent-Transfer-Encoding: base64\n\nSGVs\nbG8=\n"
		"--bb\nContent-Disposition: attachment; filename=n.txt\n\nnotes\n--bb--\n--b--",
		"To: a@x\ntext: Hello\nthreadId: 7\nattachment: [n.txt, 5 B], notes");
	assert_whole("multipart/mixed; boundary=b",
		     "--b\nContent-Type: application/http\n\nPOST /send\n\n{\"to\":\"a@x\"}\n"
		     "--b\nContent-Type: application/http\n\nPOST /send\n\n{\"to\":\"b@x\"}\n--b--",
		     "to: a@x, b@x\nrequest: POST /send, POST /send");
}

static void padding_does_not_push_a_recipient_out_of_sight(void **state)
{
	_cleanup_(freep) char *fields = repeated("\"pad#\":\"xxxxxxxxxxxxxxxxxxxx\",", 500);
	_cleanup_(freep) char *words = repeated("caf\xc3\xa9 ", 5000);
	STRING(body,
	       "{\"text\":\"%s\",%s\"%s\":1,\"cc\":\"%9000s\",\"to\":\"%s <evil@x>\",\"subject\":\"Hi\"}",
	       words, fields, words, "far@x", words);
	const char *shown = summary(JSON, body);

	(void)state;
	assert_false(was_whole);
	assert_contains(shown,
			"cc: far@x\nto: evil@x [+25 kB]\nsubject: Hi\ntext: caf\xc3\xa9 caf");
	assert_contains(shown, " [+29 kB]\npad0: xxxxxxxxxxxxxxxxxxxx\n");
	assert_contains(shown, "\n[+485 fields]");
}

static void a_body_cannot_pass_for_another_kind(void **state)
{
	(void)state;
	assert_contains(summary(FORM, "{\"a\":\"&to=b%40x&\"}"), "to: b@x\n");
	assert_whole(FORM, "subject:a=\xff&to=a%40x", "to: a@x\nsubject:a: \xff");
	assert_whole("multipart/mixed; boundary=b", "\xef\xbb\xbf[{\"n\":1,\"to\":\"a@x\"}]",
		     "to: a@x\nn: 1");
	assert_whole(JSON, "{\"to\":\"Subject: s\\nContent-Type: a\"}",
		     "to: Subject: s Content-Type: a");
	assert_whole(JSON, "{\"m\":\"Subject: s\\nContent-Type: a@x\"}",
		     "m.Subject: s\nm.Content-Type: a@x");
	assert_string_equal(
		summary(JSON,
			"{\"n\":1,\"aaaaaaaaaaaaaaaaaaaaaaaaa\":{\"to\":{\"bbbbbbbbbbbbbbbbbbbbbbbbb\":2}}}"),
		"aaaaaaaaaaaaaaaaaaaaaa...bbbbbbbbbbbbbbbbbbbbbb: 2\nn: 1");
	assert_false(was_whole);
}

static void a_cut_among_recipients_says_how_many_there_are(void **state)
{
	_cleanup_(freep) char *list = repeated("to=user#%40x&", 500);
	_cleanup_(freep) char *fields = repeated("to#=user%40x&", 30);

	(void)state;
	assert_contains(summary(FORM, list), "to: user0@x, user1@x, ");
	assert_contains(summary(FORM, list), " kB, 500 addresses]");
	assert_false(was_whole);
	assert_contains(summary(FORM, fields), "\n[+10 fields, 10 of them for recipients]");
	assert_false(was_whole);
}

static void deep_nesting_ends_with_a_mark(void **state)
{
	_cleanup_(freep) char *opening = repeated("{\"a\":", 2000), *closing = repeated("}", 2000);
	STRING(body, "{\"a\":%s1%s,\"to\":\"a@x\"}", opening, closing);

	(void)state;
	assert_contains(summary(JSON, body), "to: a@x\na.a.a.");
	assert_contains(summary(JSON, body), "a.a: [nested too deeply]");
	assert_false(was_whole);
}

static void the_start_of_a_long_mail_is_shown_as_such(void **state)
{
	STRING(mail, "To: a@x\r\nSubject: Big\r\n\r\nSee%*s", MAX_JUDGED_BODY, ".");
	_cleanup_(freep) char *raw = as_raw(mail);

	(void)state;
	assert_string_equal(summary_in_state(JSON, (struct text){ raw, MAX_JUDGED_BODY }, BODY_CUT),
			    "[only the first 1.0 MB was read; the rest may name others]\n"
			    "raw.To: a@x\nraw.Subject: Big\nraw.text: See");
	assert_false(was_whole);
}

static void secrets_are_masked_and_their_masks_hide_nothing_else(void **state)
{
	(void)state;
	assert_string_equal(
		summary(JSON,
			"{\"user\":{\"password\":\"two\\nlines\"},\"token\":\"reins-placeholder-A\","
			"\"text\":\"Use ghp_0123456789ABCDEFGHIJ\\nsecret: abc\\nnow\"}"),
		"text: Use ghp_*** secret: *** now\nuser.password: ***\ntoken: reins-placeholder-A");
	assert_string_equal(
		summary(JSON, "{\"to\":\"-----BEGIN PRIVATE KEY-----\",\"cc\":\"token=\\\"\","
			      "\"bcc\":\"x-token: a@x, password=b@x;\",\"subject\":\"Hi\"}"),
		"to: -----BEGIN PRIVATE KEY-----\ncc: token=\"\nbcc: a@x, password%3Db@x [+7 B, 2 addresses]\n"
		"subject: Hi");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_are_lines_with_the_recipients_first),
		cmocka_unit_test(what_has_no_fields_is_text_or_an_outline),
		cmocka_unit_test(a_mail_is_opened_wherever_it_is),
		cmocka_unit_test(a_multipart_is_shown_by_its_parts),
		cmocka_unit_test(padding_does_not_push_a_recipient_out_of_sight),
		cmocka_unit_test(a_body_cannot_pass_for_another_kind),
		cmocka_unit_test(a_cut_among_recipients_says_how_many_there_are),
		cmocka_unit_test(deep_nesting_ends_with_a_mark),
		cmocka_unit_test(the_start_of_a_long_mail_is_shown_as_such),
		cmocka_unit_test(secrets_are_masked_and_their_masks_hide_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
