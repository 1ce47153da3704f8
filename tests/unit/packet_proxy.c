/* The kernel's parser of requests to a proxy, on the same code in user space. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <arpa/inet.h>
#include <cmocka.h>

#include "base/buffer.h"
#include "proxy.h"

static struct proxy_request request;

static int feed(const char *line, size_t piece)
{
	static struct packet packet;
	size_t size = strlen(line);

	request = (struct proxy_request){ 0 };
	for (size_t done = 0; done < size; done += packet.size) {
		packet.size = size - done < piece ? size - done : piece;
		memcpy(packet.bytes, line + done, packet.size);
		proxy_feed(&request, &packet);
	}
	return (int)request.result;
}

static void assert_result(const char *line, enum proxy_result result)
{
	if (feed(line, 1) != (int)result || feed(line, PACKET_SIZE) != (int)result)
		fail_msg("expected %d, got %u, for %s", result, request.result, line);
}

static void assert_host(const char *line, const char *name, const char *address, unsigned port)
{
	struct address expected;

	assert_result(line, PROXY_HOST);
	assert_int_equal(inet_pton(AF_INET6, address, expected.bytes), 1);
	assert_string_equal(request.host.name.bytes, name);
	assert_memory_equal(request.host.address.bytes, expected.bytes, sizeof(expected));
	assert_int_equal(request.host.port, port);
}

static void a_target_gives_its_name_and_port(void **state)
{
	(void)state;
	assert_host("CONNECT api.test:8443 HTTP/1.1\r\n", "api.test", "::", 8443);
	assert_host("\r\nconnect \t API.Test. HTTP/1.0\r\n", "api.test", "::", 443);
	assert_host("GET http://api.test/a:1@b HTTP/1.1\r\n", "api.test", "::", 80);
	assert_host("GET HTTPS://api.test:?a HTTP/1.1\r\n", "api.test", "::", 443);
	assert_host("M-SEARCH  wss://me:%40@api.test:0080#a HTTP/1.1\r\n", "api.test", "::", 80);
	assert_host("GET http://1.2.3.test\r\n", "1.2.3.test", "::", 80);
	assert_host("GET http://0x.org/ HTTP/1.1\r\n", "0x.org", "::", 80);
	assert_host("GET http://0xdead.example/ HTTP/1.1\r\n", "0xdead.example", "::", 80);
}

static void a_target_gives_its_address(void **state)
{
	static const char *const addresses[] = { "::",
						 "::1",
						 "fd00::",
						 "2001:db8::7:0:1",
						 "1:2:3:4:5:6:7:8",
						 "1::3:4:5:6:7:8",
						 "::FFFF:a00:1" };

	(void)state;
	assert_host("CONNECT 10.0.200.1:443 HTTP/1.1\r\n", "", "::ffff:10.0.200.1", 443);
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		_cleanup_(freep) char *line = xasprintf("CONNECT [%s]:1 HTTP/1.1", addresses[i]);

		assert_host(line, "", addresses[i], 1);
	}
}

static void a_host_that_a_proxy_might_read_otherwise_is_malformed(void **state)
{
	static const char *const hosts[] = {
		"%61pi.test",	 "api.test\\x",	      "api.test:65979", "api.test:4294967739",
		"api.test:+443", "010.0.0.1",	      "10.1",		"167772161",
		"0xa.0.0.1",	 "10.0.0.0x1",	      "0xa000001",	"1.2.3.256",
		"1.2.3.4.5",	 "[::ffff:10.0.0.1]", "[1:2]",		"[::1",
		"[::1]x",	 "[::12345]",
	};
	char long_line[400];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		_cleanup_(freep) char *line = xasprintf("GET http://%s/ HTTP/1.1\r\n", hosts[i]);

		assert_result(line, PROXY_MALFORMED);
	}
	(void)snprintf(long_line, sizeof(long_line), "CONNECT a%0300d:443 HTTP/1.1\r\n", 0);
	assert_result(long_line, PROXY_MALFORMED);
}

static void paths_and_other_protocols_have_no_host(void **state)
{
	static const char *const lines[] = {
		"GET /http://api.test/ HTTP/1.1\r\n",
		"OPTIONS * HTTP/1.1\r\n",
		"\x16\x03\x01",
		"SSH-2.0-OpenSSH\r\n",
		"CONNECT {\"verbose\":false}\r\n",
		"CONNECT\nhost:api.test\n",
		"EHLO api.test\r\n",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_result(lines[i], PROXY_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_target_gives_its_name_and_port),
		cmocka_unit_test(a_target_gives_its_address),
		cmocka_unit_test(a_host_that_a_proxy_might_read_otherwise_is_malformed),
		cmocka_unit_test(paths_and_other_protocols_have_no_host),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
