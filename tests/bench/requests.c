/* Prints how long the gateway takes to judge a request. */
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "policy/http_request.h"

enum {
	ROUNDS = 5,
	REQUESTS = 20000,
};

static const char rules[] = "version: 1\nrules:\n"
			    "- {deny: request, host: api.example.com, url: /admin/**}\n"
			    "- {deny: request, method: DELETE}\n"
			    "- {allow: request, url: /v1/send, params: {to: '*@example.com'}}\n"
			    "- {allow: request, method: [GET, POST], url: /v1/items/**}\n"
			    "- {deny: request}\n";

static const struct workload {
	const char *title, *method, *target, *body;
} workloads[] = {
	{ "a plain path", "GET", "/v1/items/42", "" },
	{ "a path with %2f, and a query", "GET", "/v1/items/group%2fproject?page=2", "" },
	{ "JSON for params", "POST", "/v1/send",
	  "{\"to\": [\"a@example.com\"], \"text\": \"Hello\"}" },
};

static int measure(const struct compiled_policy *policy, const struct workload *workload)
{
	const struct http_header headers[] = { { text_of("Host"), text_of("api.example.com") },
					       { text_of("Accept"), text_of("*/*") },
					       { text_of("Content-Type"),
						 text_of("application/json") } };
	const struct http_request request = { .host = "api.example.com",
					      .has_address = true,
					      .port = 443,
					      .method = text_of(workload->method),
					      .target = text_of(workload->target),
					      .headers = headers,
					      .header_count = ARRAY_SIZE(headers),
					      .body = text_of(workload->body) };
	static struct matcher matcher;
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC), taken;

		for (int i = 0; i < REQUESTS; i++) {
			matcher_reset(&matcher);
			if (request_judge(policy, &matcher, &request) || matcher.decision.verdict)
				return fail(-EPERM, "%s was not allowed", workload->title);
		}
		taken = clock_ns(CLOCK_MONOTONIC) - start;
		best = taken < best ? taken : best;
	}
	printf("judge   %-30s %8.2f us\n", workload->title, (double)best / REQUESTS / 1e3);
	return 0;
}

int main(void)
{
	const struct policy_context context = { .home = "/home/dev",
						.workspace = "/home/dev/project" };
	char path[] = "/tmp/reins-bench-XXXXXX";
	_cleanup_(closep) int fd = mkstemp(path);
	_cleanup_(tables_free) struct tables tables = { 0 };
	_cleanup_(layer_freep) Layer *layer = NULL;
	int err = fd < 0 ? fail_errno("cannot make %s", path) : file_write(path, rules);

	if (!err)
		err = layer_load(path, &context, &layer, NULL);
	(void)unlink(path);
	if (!err)
		err = tables_compile(&layer, 1, NULL, &tables);
	for (size_t i = 0; !err && i < ARRAY_SIZE(workloads); i++)
		err = measure(&(struct compiled_policy){ &layer, 1, tables, NULL }, &workloads[i]);
	if (err < 0)
		say("%s", failure());
	return err < 0;
}
