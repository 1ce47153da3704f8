/* `params`, and the fields of queries, forms and JSON. */
#include "support/policy_kit.h"

#include "policy/fields.h"

#define TYPED(type) "\nContent-Type: " type "\n\n"
#define JSON TYPED("application/json")
#define FORM TYPED("application/x-www-form-urlencoded")
#define MULTIPART TYPED("multipart/form-data; boundary=\"b\"")
#define PART(name, value) \
	"--b\r\nContent-Disposition: form-data; name=" name "\r\n\r\n" value "\r\n"
#define END "--b--\r\n"
#define UNREADABLE "deny: The rule r must read the request's body, but "

static void denying(const char *params)
{
	_cleanup_(freep) char *rule =
		xasprintf("{name: r, deny: request, host: a.test, params: %s}", params);

	kit_guarded_rules(rule);
}

static void allowing(const char *params)
{
	_cleanup_(freep) char *rule = xasprintf("{name: r, allow: request, params: %s}", params);

	kit_guarded_rules(rule, "{name: else, deny: request, host: a.test}");
}

/* Each is what follows the path. In JSON, ` stands for a quote. */
static void assert_each(const char *start, const char *const *requests)
{
	for (; *requests; requests++) {
		_cleanup_(freep) char *question =
			xasprintf("request POST https://a.test/%s", *requests);
		const char *answer;

		for (char *at = question; (at = strchr(at, '`'));)
			*at = '"';
		answer = kit_ask(question);
		if (!starts_with(answer, start))
			fail_test("%.300s: expected \"%s\", got \"%s\"", question, start, answer);
	}
}
#define assert_each(start, ...) assert_each(start, (const char *[]){ __VA_ARGS__, NULL })

static void a_refusal_finds_its_field_wherever_a_server_might(void **state)
{
	(void)state;
	denying("{InstanceType: 'p*'}");
	assert_each("deny r", "?InstanceType=p4", "?a=1&%49nstanceType=%70", "?instancetype=P4",
		    "?instance_type=p4", "?InstanceType=t3&InstanceType=p4", "?InstanceType[]=p4",
		    "?InstanceType.1=p4", "?InstanceType[x]=p4", "?a=1;InstanceType=p4",
		    "?InstanceType%00x=p4", "?+InstanceType=+p4",
		    "\nX-Original-URL: /?InstanceType=p4", FORM "InstanceType=p4",
		    "?InstanceType=t3" FORM "InstanceType=p4",
		    "?InstanceType=p4" FORM "InstanceType=t3", "\n\nInstanceType=p4\n",
		    TYPED("text/plain") "InstanceType=p4", JSON "{`InstanceType`: `p4`}",
		    JSON "{`\\u0049nstanceType`: `\\u00704`}", JSON "{`In\\u017ftanceType`: `p4`}",
		    JSON "{`InstanceType`: `t3`, `instancetype`: `p4`}",
		    JSON "{`InstanceType`: [`t3`, [`p4`]]}", JSON "{`InstanceType`: {`0`: `p4`}}",
		    JSON "[{}, {`InstanceType`: `p4`}]", JSON "\xef\xbb\xbf {`InstanceType`: `p4`}",
		    TYPED("application/vnd.api+JSON; charset=`UTF-8`") "{`InstanceType`: `p4`}",
		    FORM "{`InstanceType`: `p4`}", FORM "{`a`: `&InstanceType=p4&`}",
		    "\n\n{`InstanceType`: `p4`}", TYPED("image/png") "{`InstanceType`: `p4`}",
		    "\nContent-Encoding: identity" JSON "{`InstanceType`: `p4`}",
		    MULTIPART PART("a", "1") PART("`InstanceType`", "p4") END,
		    MULTIPART PART("%49nstanceType; filename=`a.txt`", "p4") END);
	assert_each("allow", "", "?InstanceType=t3", "?InstanceType", "?XInstanceType=p4",
		    "?a[InstanceType]=p4", "?a=InstanceType%3Dp4", JSON, JSON "{}", JSON "`p4`",
		    JSON "{`InstanceType`: []}", JSON "{`a`: {`InstanceType`: `p4`}}",
		    JSON "{`a`: `&InstanceType=p4`}", MULTIPART END,
		    MULTIPART PART("a", "InstanceType=p4") END);
}

static void an_allow_needs_every_element_and_every_reading(void **state)
{
	(void)state;
	allowing("{to: ['*@ok.test', me]}");
	assert_each("allow r", "?to=a%40ok.test", "?to=me&to=a@ok.test&cc=x",
		    FORM "to[]=me&to[1]=me", JSON "{`to`: [`me`, `a@ok.test`]}",
		    "?to=me" JSON "{`text`: `hi`, `1`: 2, ``: 3}",
		    JSON "[{`to`: `me`}, {`to`: `me`}]", FORM "{`to`: `me`}",
		    MULTIPART PART("to", "me") END);
	assert_each("deny else", "", "?to=ME", "?TO=me", "?to=me&to=x", "?to=me&TO=x",
		    "?to=me&to[a]=x", "?to=me&a=1;to=x", "?a=1;to=me", "?to=me" JSON "{`to`: `x`}",
		    "?to=x" JSON "{`to`: `me`}", "\nX-Original-URL: /?to=me", JSON "{`to`: []}",
		    JSON "{`to`: null}", JSON "{`to`: [`me`, `x`]}",
		    JSON "{`to`: [`me`, {`address`: `x`}]}", JSON "{`to`: `me`, `To`: `x`}",
		    JSON "{`to`: `x@evil.test\\u0000@ok.test`}", JSON "[{`to`: `me`}, {`cc`: `x`}]",
		    FORM "{`to`: `me`, `a`: `&to=x&`}",
		    MULTIPART PART("to", "me") PART("to", "x") END);
}

static void all_fields_must_match(void **state)
{
	(void)state;
	denying("{a: 1, b: ['', '{x,y z}']}");
	assert_each("deny r", "?a=1&b=", "?a=1&b", "?a=1" JSON "{`b`: `x`}", "?b=y+z&a=1");
	assert_each("allow", "?a=1", "?b=x", "?a=1&b=z");
}

static void dots_name_nested_fields(void **state)
{
	(void)state;
	denying("{a.b: x}");
	assert_each("deny r", JSON "{`a`: {`b`: `x`}}", JSON "{`a.b`: `x`}",
		    JSON "{`a`: [{`c`: 1}, {`B`: [`x`]}]}", "?a.b=x", "?a[b]=x", "?a[0][b][]=x");
	assert_each("allow", JSON "{`a`: `x`, `b`: `x`}", JSON "{`a`: {`c`: {`b`: `x`}}}",
		    "?a[c]=x&ab=x");
	allowing("{a.b: x}");
	assert_each("allow r", JSON "{`a`: [{`b`: `x`}, {`c`: 1, `b`: `x`}]}", "?a[b]=x&a[c]=y",
		    "?a.b=x");
	assert_each("deny else", JSON "{`a.b`: `x`}", JSON "{`a`: {`b`: `x`}, `a.b`: `y`}",
		    JSON "{`a`: [{`b`: `x`}, {`c`: `y`}]}", JSON "{`a`: [{`b`: `x`}, `y`]}",
		    JSON "{`a`: [{`b`: `x`}, {`b`: []}]}");
	allowing("{'@odata\\.type': x, Filter.1.Name: y}");
	assert_each("allow r", "?Filter.1.Name=y&Filter.2.Name=z" JSON "{`@odata.type`: `x`}");
	assert_each("deny else", "?Filter.1.Name=y" JSON "{`@odata`: {`type`: `x`}}",
		    "?Filter.2.Name=y" JSON "{`@odata.type`: `x`}");
}

static void numbers_and_words_have_one_spelling(void **state)
{
	(void)state;
	denying("{a: [100, 0.1, 0, true, 'null', 9007199254740993]}");
	assert_each("deny r", JSON "{`a`: 100}", JSON "{`a`: 1e2}", JSON "{`a`: 100.00}",
		    JSON "{`a`: `100`}", JSON "{`a`: 0.10}", JSON "{`a`: -0.0}", JSON "{`a`: true}",
		    "?a=True", JSON "{`a`: null}", JSON "{`a`: 9007199254740993}",
		    JSON "{`a`: `true\\u0000x`}");
	assert_each("allow", JSON "{`a`: 100.5}", JSON "{`a`: false}",
		    JSON "{`a`: 9007199254740992}", JSON "{`a`: 1e300}");
	allowing("{a: [False, 1.50]}");
	assert_each("allow r", JSON "{`a`: false}", "?a=False", JSON "{`a`: 1.50}", "?a=1.50");
	assert_each("deny else", JSON "{`a`: true}", JSON "{`a`: 1.55}");
	denying("{attachments: '*'}");
	assert_each("deny r", JSON "{`attachments`: [{}]}");
	assert_each("allow", JSON "{`attachments`: []}");
}

static void a_body_that_cannot_be_read_is_refused_with_its_cause(void **state)
{
	_cleanup_(freep) char *most = xasprintf(JSON "%*s", MAX_JUDGED_BODY, "{}");
	_cleanup_(freep) char *more = xasprintf("%s ", most);
	_cleanup_(freep) char *deep = xasprintf(JSON "%3000s", "");

	(void)state;
	memset(deep + strlen(JSON), '[', 3000);
	denying("{a: 1}");
	assert_each("allow", most);
	assert_each(UNREADABLE "it is larger than 1 MiB", more);
	assert_each(UNREADABLE "it is compressed", "\nContent-Encoding: gzip" JSON "{}",
		    "\nContent-Encoding: br\nContent-Encoding: identity" JSON "{}");
	assert_each(UNREADABLE "its JSON has a repeated key", JSON "{`a`: 1, `a`: 2}",
		    JSON "{`b`: {`c`: 1, `\\u0063`: 2}}");
	assert_each(UNREADABLE "its JSON is malformed", JSON "a=1", JSON "{`a`: 1} x",
		    JSON "{}\n{}", JSON "{`a`: `\xff`}", FORM "{a: 1}");
	assert_each(UNREADABLE "a key of its JSON holds a NUL", JSON "{`a\\u0000`: 1}");
	assert_each(UNREADABLE "a number of its JSON is too large",
		    JSON "{`b`: 99999999999999999999}");
	assert_each(UNREADABLE "its JSON nests", deep);
	assert_each(UNREADABLE "its charset", TYPED("application/json; Charset=utf-7") "{}",
		    TYPED("text/plain; charset=utf-8; charset=ibm037") "a=2");
	assert_each(UNREADABLE "it has several types", "\nContent-Type: text/plain" JSON "{}",
		    TYPED("text/plain, application/json") "{}");
	assert_each(UNREADABLE "it is neither JSON nor a form", TYPED("application/yaml") "a: 1",
		    "\n\na: 1", "\n\nb=: 2\na: 1", FORM "<a>1</a>", FORM "/**/{`a`: 1}");
	assert_each(UNREADABLE "its multipart form", TYPED("multipart/form-data") END,
		    TYPED("multipart/form-data; xboundary=c; boundary=b") END,
		    TYPED("multipart/form-data; boundary=c; boundary=b") END, MULTIPART "x\r\n" END,
		    MULTIPART PART("b", "2"), MULTIPART PART("b", "2--b") END,
		    MULTIPART PART("b", "2") END PART("a", "1") END,
		    MULTIPART PART("b; name=a", "1") END,
		    MULTIPART PART("b; name*=utf-8''a", "1") END,
		    MULTIPART PART("b\r\n ; name=a", "1") END, MULTIPART PART("`\\a`", "1") END,
		    MULTIPART PART("b; filename=`; name=a;`", "1") END,
		    MULTIPART PART("a\r\nContent-Transfer-Encoding: base64", "MQ==") END,
		    MULTIPART PART("_charset_", "utf-16") END, MULTIPART "--b\r\n\r\n1\r\n" END);
	/* The query has settled it. */
	assert_each("deny r", "?a=1" JSON "{");
	allowing("{a: 1}");
	assert_each(UNREADABLE, "?a=1" JSON "{");
	assert_each("deny else", "?a=2" JSON "{");
}

static void an_audited_layer_refuses_no_body(void **state)
{
	(void)state;
	kit_add_rules("audit", "{name: a, deny: request, host: a.test, params: {a: 1}}",
		      "{label: l, after: request, params: {a: 1}}");
	kit_add_rules("enforce", "{name: r, deny: request, url: /enforced, params: {a: 1}}");
	kit_guard();
	assert_each("allow a would deny +l", JSON "{`a`: 1}");
	assert_each("allow p.yaml:4 would deny +l", JSON "{");
	assert_each(UNREADABLE, "enforced" JSON "{");
}

static void fields_come_in_order_with_their_names(void **state)
{
	const struct http_request request = {
		.body = text_of("{\"z\": [1, {\"y\": \"a\"}], \"x\": {\"w\": null}}")
	};
	_cleanup_(fields_free) struct fields fields = { 0 };
	_cleanup_(buffer_free) struct buffer all = { 0 };

	(void)state;
	fields_add_query(&fields, text_of("/?q=a+b"));
	assert_int_equal(fields_add_body(&fields, &request), 0);
	for (size_t i = 0; i < fields.count; i++) {
		if (fields.list[i].kind == KIND_GUESS)
			continue;
		field_append_name(&fields, i, 80, &all);
		buffer_printf(&all, "=%.*s ", (int)fields.list[i].value.size,
			      fields.list[i].value.bytes);
	}
	assert_string_equal(all.bytes, "q=a b z=1 z={} z.y=a x={} x.w=null ");
}

static void json_in_utf_16_is_no_form(void **state)
{
	static const char body[] = "\xff\xfe{\0\"\0=\0\"\0:\0001\0}\0";
	_cleanup_(fields_free) struct fields fields = { 0 };

	(void)state;
	assert_int_equal(
		fields_add_body(&fields,
				&(struct http_request){ .body = { body, sizeof(body) - 1 } }),
		-EBADMSG);
	assert_int_equal(fields.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(a_refusal_finds_its_field_wherever_a_server_might),
		POLICY_TEST(an_allow_needs_every_element_and_every_reading),
		POLICY_TEST(all_fields_must_match),
		POLICY_TEST(dots_name_nested_fields),
		POLICY_TEST(numbers_and_words_have_one_spelling),
		POLICY_TEST(a_body_that_cannot_be_read_is_refused_with_its_cause),
		POLICY_TEST(an_audited_layer_refuses_no_body),
		POLICY_TEST(fields_come_in_order_with_their_names),
		POLICY_TEST(json_in_utf_16_is_no_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
