/* `request` rules: hosts, methods and paths, with layers and conditions. */
#include "support/policy_kit.h"

#include "base/file.h"
#include "policy/http_request.h"
#include "policy/request_rule.h"
#include "portable.h"

#define AT "https://a.test"
#define GET(path) "request GET " AT path
#define POST(path) "request POST " AT path
#define PART_WITH(parameters) \
	"/\nContent-Type: multipart/form-data; boundary=b\n\n--b\r\n" \
	"Content-Disposition: form-data; " parameters "\r\n\r\nDELETE\r\n--b--\r\n"
#define FORM "\nContent-Type: application/x-www-form-urlencoded\n\n"
#define ELSE_DENY "{name: else, deny: request, host: a.test}"

static struct buffer fixture;

static void assert_starts(const char *question, const char *start)
{
	const char *answer = kit_ask(question);

	if (!starts_with(answer, start))
		fail_test("%s: expected \"%s\", got \"%s\"", question, start, answer);
}

static void assert_paths(const char *start, const char *const *paths)
{
	for (; *paths; paths++) {
		_cleanup_(freep) char *question = xasprintf(GET("%s"), *paths);

		assert_starts(question, start);
	}
}
#define assert_paths(start, ...) assert_paths(start, (const char *[]){ __VA_ARGS__, NULL })

static void a_rule_matches_by_host_port_method_and_url(void **state)
{
	(void)state;
	kit_guarded_rules(
		"{name: r, deny: request, host: [A.Test., '*.b.test', 10.0.0.0/8], method: [post, PUT], url: '/{x,y}/*'}",
		"{name: p, kill: request, host: c.test, port: 8443}");
	assert_answer(POST("/x/1?q=1"), "deny r");
	assert_answer("request put http://c.b.test/y/2", "deny r");
	assert_answer("request POST https://10.1.2.3/x/1", "deny r");
	assert_answer(GET("/x/1"), "allow");
	assert_answer(POST("/x/1/2"), "allow");
	assert_answer(POST("/x"), "allow");
	assert_answer(POST("/z?/x/1"), "allow");
	assert_answer("request POST https://b.test/x/1", "allow direct");
	assert_answer(POST(":8443/x/1"), "allow direct");
	assert_answer("request GET https://c.test:8443", "kill p");
	assert_answer("request GET https://c.test", "allow direct");
	assert_answer("connect c.test:8443", "allow");
}

static void a_rule_with_no_host_covers_what_is_taken(void **state)
{
	(void)state;
	kit_rules("{allow: request, host: [a.test, b.test], port: [443, 99]}");
	kit_add_rules("enforce", "{name: r, deny: request, method: DELETE, except: b.test}");
	kit_guard();
	assert_answer("request DELETE " AT ":99/", "deny r");
	assert_answer("request DELETE https://b.test/", "allow p.yaml:3");
	assert_answer("request DELETE https://c.test/", "allow direct");
	kit_forget_layers();
	assert_int_equal(kit_try_layer("version: 1\nrules:\n  - deny: [read, request]"), -EINVAL);
	assert_contains(failure(), "p.yaml:3:5: with no 'host'");
}

static void request_may_stand_beside_other_operations(void **state)
{
	(void)state;
	kit_guarded_rules("{name: both, ask: [connect, request], host: a.test}",
			  "{allow: request, host: b.test, url: /ok}",
			  "{name: all, deny: [exec, request]}");
	assert_answer("connect a.test:22", "ask both");
	assert_answer(GET("/"), "ask both");
	assert_answer("request GET https://b.test/", "deny all");
	assert_answer("exec true", "deny all");
	assert_answer("connect b.test:443", "allow");
}

static void a_shared_address_leads_to_the_gateway_but_for_a_tls_name(void **state)
{
	(void)state;
	kit_write("../home/etc/hosts", "10.0.0.1 a.test b.test\n10.0.0.2 c.test\n");
	kit_rules("{name: a, allow: request, host: a.test}", "{name: else, deny: request}");
	kit_read_resolver();
	kit_guard();
	assert_answer("request GET http://a.test/", "allow a");
	assert_answer("request GET http://b.test/", "deny else");
	assert_answer("request GET https://b.test/", "allow direct");
	assert_answer("request GET http://c.test/", "allow direct");
	assert_starts("request GET https://10.0.0.1/", "deny: The gateway takes a name");
	assert_answer("request GET https://10.0.0.2/", "allow direct");
}

static void connect_comes_first(void **state)
{
	(void)state;
	kit_guarded_rules("{name: r, allow: request, host: [a.test, b.test, c.test]}",
			  "{name: c, deny: connect, host: a.test}",
			  "{name: q, ask: connect, host: b.test}", "{name: o, allow: connect}");
	assert_answer(GET("/"), "deny c unconnected");
	assert_answer("request GET https://b.test/", "ask q");
	assert_answer("request GET https://c.test/", "allow r");
}

static void no_spelling_gets_round_a_refusal(void **state)
{
	(void)state;
	kit_guarded_rules(
		"{name: r, deny: request, host: a.test, url: [/admin/users, /vault/**, '/[K-L]ey']}");
	assert_paths("deny r", "/admin/users", "/admin/users/", "/admin/users/.", "//admin///users",
		     "/./admin/./users", "/x/../admin/users", "/../../admin/users",
		     "/x/%2e%2E/admin/users", "/x/.%2e/admin/users", "/x/%252e%252e/admin/users",
		     "/%61dmin/user%73", "/%2561dmin/users", "/%25%36%31dmin/users",
		     "/admin%2fusers", "/admin%252Fusers", "/x%2f..%2fadmin/users",
		     "/x%2fy/%2e%2e/admin/users", "/admin\\users", "/admin%5cusers",
		     "/x\\..\\admin/users", "/admin;a=b/users", "/admin/users;x/y",
		     "/x/..;/admin/users", "/admin/users%3bx", "/admin/users%3fx",
		     "/admin/users%23x", "/admin/users%00.png", "/admin/users%20",
		     "/admin/users%0a", "/ADMIN/Users", "/admin/u%C5%BFers", "//host/admin/users",
		     "/admin//../users", "/x//../admin/users", "/vault/", "/vault/a/b",
		     "/vault/../public", "/key", "/LEY", "/%E2%84%AAey");
	assert_paths("allow", "/", "/admin", "/admin/users/1", "/admin/usersx", "/x/admin/users",
		     "/vault", "/vaults/a", "/admin/%users", "/admin/users%", "/?/admin/users",
		     "/mey");
	assert_answer(GET("/x/../admin/users"), "deny r as GET /admin/users");
}

static void no_spelling_widens_an_allow(void **state)
{
	(void)state;
	kit_guarded_rules(
		"{name: r, allow: request, host: a.test, url: [/pub/**, /items/*, /one/, '/**/*.png']}",
		ELSE_DENY);
	assert_paths("allow r", "/pub/a/b", "/pub/", "/pub/a/../b", "/pub//a", "/./pub/%61",
		     "/items/1", "/items/1/", "/items/a%20b", "/items/100%25", "/items/a;v=1",
		     "/one", "/one/", "/%6fne", "/a/b.png");
	assert_paths("deny else", "/pub", "/PUB/a", "/pub/../admin", "/pub/%2e%2e/admin",
		     "/pub/..%2fadmin", "/pub/%252e%252e%252fadmin", "/pub/..;/admin",
		     "/pub/..\\admin", "/pub//../admin", "/admin/../pub/a", "/pub%2fa", "/items/",
		     "/items/.", "/items/%2e", "/items/..", "/items/;x", "/items/a%2fb", "/one/two",
		     "/admin;.png", "/admin%3f.png", "/admin%00.png", "//pub/admin");
}

static void ordinary_urls_pass(void **state)
{
	(void)state;
	kit_guarded_rules(
		"{name: r, allow: request, host: a.test, url: ['/@scope%2f*', /api/projects/group%2Fproject/**, "
		"'/api/groups/*%2F*/issues', '/me/*.git/{info/refs,git-upload-pack}', /simple/*/, /caf\u00e9, /a%20b, /%2a, /]}",
		ELSE_DENY);
	assert_paths("allow r", "/@scope%2fname", "/%40scope%2Fname",
		     "/api/projects/group%2fproject/issues?state=opened",
		     "/api/projects/group%2Fproject/repository/files/src%2Fmain%2Ec/raw",
		     "/api/groups/a%2Fb/issues", "/me/r.git/info/refs?service=git-upload-pack",
		     "/me/r.git/git-upload-pack", "/simple/flask/", "/caf%C3%A9", "/a%20b", "/*",
		     "/", "", "?a=b");
	assert_paths("deny else", "/@other%2fname", "/api/projects/group/project/issues",
		     "/me/r.git/git-receive-pack", "/x");
	kit_guarded_rules("{name: r, deny: request, host: a.test, url: /p/a%2Fb}");
	assert_paths("deny r", "/p/a%2fb", "/p/a/b", "/p/A%252Fb");
}

static void except_takes_hosts_and_urls(void **state)
{
	(void)state;
	kit_guarded_rules("{name: r, deny: request, host: '*.test', except: [b.test, /open/**]}");
	assert_paths("allow", "/open/a");
	assert_paths("deny r", "/shut", "/OPEN/a", "/open/../shut");
	assert_answer("request GET https://b.test/shut", "allow direct");
	kit_guarded_rules("{name: r, allow: request, host: a.test, except: /shut}", ELSE_DENY);
	assert_paths("allow r", "/open");
	assert_paths("deny else", "/shut", "/SHUT/", "/x/../shut");
}

static void an_override_counts_beside_what_it_overrides(void **state)
{
	static const char *const questions[] = {
		"request delete " AT "/",
		POST("/\nX-HTTP-Method-Override: delete"),
		GET("/\nx-http-method: PUT, DELETE"),
		POST("/\nX-Method-Override: PUT\nX_Method_Override: DELETE"),
		POST("/?a=1&_method=DELETE"),
		POST("/?%5fMETHOD[]=%44elete"),
		POST("/?a=1;_method=DELETE"),
		POST("/" FORM "a=1&_method=DELETE"),
		POST("/\n\n.method=DELETE"),
		POST("/\nContent-Type: multipart/form-data; boundary=b\n\n--b\r\n"
		     "Content-Disposition: form-data; name=\"_method\"\r\n\r\nDELETE\r\n--b--\r\n"),
		GET("/\nX-Original-URL: /x/../admin?a=b"),
		GET("/\nX-Rewrite-Url: https://b.test/admin"),
		GET("/admin\nX-Original-URL: /"),
	};

	(void)state;
	kit_guarded_rules("{name: r, deny: request, host: a.test, method: DELETE}",
			  "{name: r, deny: request, url: /admin}");
	for (size_t i = 0; i < ARRAY_SIZE(questions); i++)
		assert_starts(questions[i], "deny r");
	assert_answer(POST("/?method=DELETE&x_method=DELETE\nX-HTTP-Method-Override: PUT"),
		      "allow");
	assert_answer(POST("/" FORM "{not a form"), "allow");
	assert_starts(
		POST("/\nContent-Type: multipart/form-data; boundary=b\n\n--b\n"
		     "Content-Disposition: form-data; name=_method\n\nDELETE\n--b--\n"),
		"deny: The rule r must read the request's method, but its body has a '_method' field");
	assert_starts(POST(PART_WITH("name=\"_m\\ethod\"")), "deny: The rule r must read");
	assert_starts(POST(PART_WITH("name= \"_METHOD\"; x=y")), "deny: The rule r must read");
	assert_starts(POST(PART_WITH("name*=utf-8''%5fmethod")), "deny: The rule r must read");
	assert_answer(POST(PART_WITH("name=a; x=y; filename*=utf-8''get_method.py")), "allow");
	assert_starts(POST("/\nX-HTTP-Method: A,B,C,D,E,F,G,H"),
		      "deny: The rule r must read the request's method");
	kit_guarded_rules("{name: g, allow: request, method: GET}",
			  "{name: p, allow: request, method: POST}", ELSE_DENY);
	assert_answer(POST("/\nX-HTTP-Method-Override: GET"), "allow p");
	assert_answer(GET("/\nX-HTTP-Method-Override: PUT"), "deny else as PUT /");
	assert_answer("request PUT " AT "/\nX-HTTP-Method-Override: GET", "deny else");
}

static void a_question_tells_every_reading(void **state)
{
	(void)state;
	kit_guarded_rules("{name: q, ask: request, host: a.test}");
	assert_answer(POST("/a%20b"), "ask q");
	assert_answer(POST("/a\nX-Original-URL: /b" FORM "_method=put"),
		      "ask q as POST or PUT /a or /b");
}

static void a_path_with_too_many_readings_is_refused_if_a_rule_reads_it(void **state)
{
	static const char question[] =
		GET("//a;b//%252e%252e/c%5c..%3b/%25252fd\\..;/%2523e%20/%253f/f%00/..");

	(void)state;
	kit_guarded_rules("{name: r, deny: request, host: a.test, url: /nowhere}");
	assert_starts(
		question,
		"deny: The rule r must read the request's path, but servers could read it in more than 256");
	kit_guarded_rules("{name: r, deny: request, host: a.test, method: PUT}");
	assert_answer(question, "allow");
	kit_forget_layers();
	kit_add_rules("audit", "{name: r, deny: request, host: a.test, url: /nowhere}");
	kit_guard();
	assert_answer(question, "allow r would deny");
}

static void layers_labels_and_tools_work_as_elsewhere(void **state)
{
	(void)state;
	kit_rules("{name: git, allow: request, url: /git, by: /usr/bin/true}",
		  "{name: w, deny: request, when: seen}", "{name: shut, ask: request, url: /git}",
		  "{label: seen, after: request, host: a.test, url: /inbox}", "{deny: write}");
	kit_add_rules("audit", "{name: audited, kill: request, host: b.test, method: PUT}");
	kit_guard();
	assert_answer(GET("/x/../INBOX"), "allow +seen");
	assert_answer(GET("/outbox"), "allow");
	assert_answer("label=seen " GET("/"), "deny w");
	assert_answer("by=/usr/bin/true " GET("/git"), "allow git");
	assert_answer("by=/usr/bin/false " GET("/git"), "ask shut");
	assert_answer("request PUT https://b.test/", "allow audited would kill");
}

static int judge_head(struct matcher *matcher, const char *method, const char *target,
		      const char *type, const char *length)
{
	const struct http_header headers[] = {
		{ text_of(type ? "Content-Type" : "A"), text_of(type) },
		{ text_of(length ? "Content-Length" : "B"), text_of(length) }
	};

	*matcher = (struct matcher){ .decision = decision_none() };
	return request_judge(&kit_policy, matcher,
			     &(struct http_request){ .host = "a.test",
						     .port = 443,
						     .method = text_of(method),
						     .target = text_of(target),
						     .headers = headers,
						     .header_count = ARRAY_SIZE(headers),
						     .body_state = BODY_UNREAD });
}

static void a_request_counts_once_however_it_is_read(void **state)
{
	struct matcher matcher;

	(void)state;
	kit_guarded_rules("{name: r, allow: request, url: /send/**, limit: 5/hour}",
			  "{name: q, ask: request, host: a.test}");
	assert_int_equal(judge_head(&matcher, "PUT", "/send/a%2fb/../c;d", NULL, NULL),
			 REQUEST_JUDGED);
	assert_int_equal(matcher.decision.verdict, VERDICT_ALLOW);
	assert_int_equal(matcher.situation.tallies.count, 1);
	assert_answer("spent " POST("/send/a"), "ask q");
}

static void a_fragment_that_is_sent_is_read_both_ways(void **state)
{
	static const char *const targets[] = { "/admin#x", "/x#/../admin", "/?force=1#x",
					       "/#?force=1" };
	struct matcher matcher;

	(void)state;
	kit_guarded_rules("{deny: request, host: a.test, url: /admin}",
			  "{deny: request, params: {force: 1}}");
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		assert_int_equal(judge_head(&matcher, "PUT", targets[i], NULL, NULL),
				 REQUEST_JUDGED);
		assert_int_equal(matcher.decision.verdict, VERDICT_DENY);
	}
	assert_int_equal(judge_head(&matcher, "OPTIONS", "*", NULL, NULL), REQUEST_NEEDS_BODY);
}

static void the_body_is_read_only_if_it_can_change_the_outcome(void **state)
{
	static const char form[] = "application/x-www-form-urlencoded";
	static const struct {
		const char *method, *target, *type, *length;
		int result;
	} cases[] = {
		{ "PUT", "/deny", NULL, NULL, REQUEST_NEEDS_BODY },
		{ "PUT", "/deny?a=1", NULL, NULL, REQUEST_JUDGED },
		{ "PUT", "/allow?a=1", NULL, NULL, REQUEST_NEEDS_BODY },
		{ "PUT", "/allow?a=2", NULL, NULL, REQUEST_JUDGED },
		{ "PUT", "/labelled", NULL, NULL, REQUEST_JUDGED },
		{ "PUT", "/shut", NULL, NULL, REQUEST_JUDGED },
		{ "POST", "/other", form, "9", REQUEST_JUDGED },
		{ "POST", "/method", form, "9", REQUEST_NEEDS_BODY },
		{ "POST", "/method", form, NULL, REQUEST_NEEDS_BODY },
		{ "POST", "/method", NULL, "1048576", REQUEST_NEEDS_BODY },
		{ "POST", "/method", form, "1048577", REQUEST_JUDGED },
		{ "POST", "/method", NULL, NULL, REQUEST_JUDGED },
		{ "POST", "/method", "application/json", "9", REQUEST_JUDGED },
		{ "PUT", "/method", form, "9", REQUEST_JUDGED },
	};
	struct matcher matcher;

	(void)state;
	kit_rules("{deny: request, host: a.test, url: [/deny, /shut], params: {a: 1}}",
		  "{allow: request, url: /allow, params: {a: 1}}", "{deny: request, url: /allow}",
		  "{deny: request, url: /labelled, params: {a: 1}, when: x}",
		  "{deny: request, url: /method, method: DELETE}");
	kit_add_rules("enforce", "{deny: request, url: /shut}");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (judge_head(&matcher, cases[i].method, cases[i].target, cases[i].type,
			       cases[i].length) != cases[i].result)
			fail_test("case %zu, %s", i, cases[i].target);
}

static void each_fault_has_its_place_and_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "url: api", "3:35: a 'url' is a path that starts with '/'" },
		{ "url: 'https://a/b'", "its host goes under 'host'" },
		{ "url: '{/a,b}'", "not 'b'" },
		{ "url: '/a?b=c'", "fields go under 'params'" },
		{ "url: /a/../b", "holds no '.' or '..'" },
		{ "url: '/[a'", "'[' is not closed" },
		{ "url: []", "the list is empty" },
		{ "method: 'GET, POST'", "3:38: 'GET, POST' is not a method" },
		{ "method: '*'", "leave 'method' out" },
		{ "params: a", "3:38: 'params' maps fields to patterns" },
		{ "params: {}", "'params' maps fields" },
		{ "params: {a: 1, a: 2}", "3:45: repeated key 'a'" },
		{ "params: {a: {b: 1}}", "name a nested field with dots" },
		{ "params: {a: }", "the value is empty" },
		{ "params: {a: []}", "the list is empty" },
		{ "params: {'to[]': x}", "'a' for a[]" },
		{ "params: {a..b: x}", "a part of 'a..b' is empty" },
		{ "params: {a: '[x'}", "3:42: '[' is not closed" },
		{ "path: /a", "which takes: host, port, method, url, aws, params, except" },
		{ "socket: /a", "'socket' does not fit" },
		{ "list: l", "'list' does not fit" },
		{ "aws: x", "'x' is no AWS action" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_(freep) char *text = xasprintf(
			"version: 1\nrules:\n  - {deny: request, host: a, %s}", cases[i][0]);

		assert_true(kit_try_layer(text) < 0);
		assert_contains(failure(), cases[i][1]);
	}
	assert_true(
		kit_try_layer("version: 1\nrules: [{deny: [connect, request], host: a, url: /}]") <
		0);
	assert_contains(failure(), "'url' does not fit the operation 'connect'");
	assert_true(
		kit_try_layer(
			"version: 1\nrules: [{allow: [connect, request], host: a, limit: 1/s}]") <
		0);
	assert_contains(failure(), "2:53: requests are counted apart");
	assert_true(kit_try_layer("version: 1\nrules: [{allow: request, host: a, limit: 1/s}]") <
		    0);
	assert_contains(failure(), "past this limit, 'request' would still be allowed");
}

static Rule *sound_rule(void)
{
	kit_rules("{allow: request, host: a.test, method: GET, url: /a, params: {b: c}}");
	return kit_policy.layers[0]->rules[0];
}

static void assert_not_compiled(const char *cause)
{
	assert_true(kit_compile() < 0);
	assert_contains(failure(), cause);
}

static void the_compiler_trusts_no_rule(void **state)
{
	(void)state;
	sound_rule()->rights |= 1 << RIGHT_CONNECT;
	assert_not_compiled("do not fit its operations");
	sound_rule()->rights = 1 << RIGHT_BYPASS;
	assert_not_compiled("only the guard");
	sound_rule()->methods[0][0] = 'g';
	assert_not_compiled("is not a method");
	sound_rule()->urls[0][0] = 'a';
	assert_not_compiled("starts with '/'");
	sound_rule()->urls[0][1] = '[';
	assert_not_compiled("'[' is not closed");
	sound_rule()->urls[0][1] = '\\';
	assert_not_compiled("ends in a backslash");
	sound_rule()->params[0]->name[0] = '\\';
	assert_not_compiled("is empty");
	sound_rule()->params[0]->patterns[0][0] = '[';
	assert_not_compiled("'[' is not closed");
	sound_rule()->verdict = VERDICT_DENY;
	kit_policy.layers[0]->rules[0]->urls[0][1] = '[';
	assert_not_compiled("'[' is not closed");
}

static void many_rules_with_wildcards_do_not_multiply(void **state)
{
	_cleanup_(buffer_free) struct buffer text = { 0 };

	(void)state;
	buffer_printf(&text, "version: 1\nrules:\n");
	for (unsigned i = 0; i < 5000; i++)
		buffer_printf(
			&text,
			"- {name: r%u, deny: request, host: a.test, url: '/**/x%u/**', params: {a: '*w%u*'}}\n",
			i, i, i);
	kit_layer(text.bytes);
	kit_guard();
	assert_answer(GET("/a/x4999/b?a=aw4999b"), "deny r4999");
	assert_answer(GET("/a/x4999/b?a=w4998"), "allow");
}

/* Counts and standing approvals are stored under these. */
static void a_rule_s_key_is_what_it_says(void **state)
{
	u32 keys[4];
	static const char *const rules[] = { "{ask: request, host: a, url: /a}",
					     "  {because: b, ask: request, host: a, url: /a}",
					     "{ask: request, host: a, url: /b}",
					     "{ask: connect, host: a.test, port: 443}" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		kit_rules(rules[i]);
		keys[i] = (u32)rule_key(&kit_policy.tables, 0);
	}
	assert_int_equal(keys[0], keys[1]);
	assert_int_not_equal(keys[0], keys[2]);
	assert_int_equal(keys[3], 0x219c1f1); /* as before there were requests */
}

static void a_policy_of_the_first_release_with_a_gateway_keeps_its_meaning(void **state)
{
#define SEND "request POST https://mail.test/v1/users/me/send\n\n"
	static const char *const cases[][2] = {
		{ SEND "{\"to\": [{\"address\": \"a@example.org\"}], \"draft\": false}",
		  "allow some-mail" },
		{ "spent " SEND "to[address]=a@example.com&draft=false", "ask more-mail" },
		{ SEND "to.address=a@example.net&draft=false", "ask more-mail" },
		{ "request PUT https://mail.test/v1/drafts/1", "allow" },
		{ "request GET https://mail.test/v1/users/me/messages/1", "allow +private" },
		{ "request DELETE https://api.forge.test:8443/r", "deny no-deleting" },
		{ "request DELETE http://forge.test/r", "allow direct" },
		{ "request DELETE http://127.0.0.1:8009/r", "deny no-deleting" },
		{ "label=private request GET https://paste.test/", "kill no-leaks" },
		{ "read ~/.secrets/mail", "deny reins:credential" },
	};

	(void)state;
	assert_non_null(fixture.bytes);
	kit_layer(fixture.bytes);
	assert_int_equal(kit_policy.layers[0]->credentials[0]->refresh, 90);
	kit_guard();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_answer(cases[i][0], cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(a_rule_matches_by_host_port_method_and_url),
		POLICY_TEST(a_rule_with_no_host_covers_what_is_taken),
		POLICY_TEST(request_may_stand_beside_other_operations),
		POLICY_TEST(a_shared_address_leads_to_the_gateway_but_for_a_tls_name),
		POLICY_TEST(connect_comes_first),
		POLICY_TEST(no_spelling_gets_round_a_refusal),
		POLICY_TEST(no_spelling_widens_an_allow),
		POLICY_TEST(ordinary_urls_pass),
		POLICY_TEST(except_takes_hosts_and_urls),
		POLICY_TEST(an_override_counts_beside_what_it_overrides),
		POLICY_TEST(a_question_tells_every_reading),
		POLICY_TEST(a_path_with_too_many_readings_is_refused_if_a_rule_reads_it),
		POLICY_TEST(layers_labels_and_tools_work_as_elsewhere),
		POLICY_TEST(a_request_counts_once_however_it_is_read),
		POLICY_TEST(a_fragment_that_is_sent_is_read_both_ways),
		POLICY_TEST(the_body_is_read_only_if_it_can_change_the_outcome),
		POLICY_TEST(each_fault_has_its_place_and_cause),
		POLICY_TEST(the_compiler_trusts_no_rule),
		POLICY_TEST(many_rules_with_wildcards_do_not_multiply),
		POLICY_TEST(a_rule_s_key_is_what_it_says),
		POLICY_TEST(a_policy_of_the_first_release_with_a_gateway_keeps_its_meaning),
	};

	/* The tests leave the project's folder. */
	(void)file_read("tests/fixtures/policy-gateway-v1.yaml", 1 << 16, &fixture);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
