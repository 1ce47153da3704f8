/* What parsing SQL costs: from the cache, afresh, and for the worst texts that are known. */
#include "base/clock.h"
#include "sql/limits.h"
#include "sql/parse.h"

static const double min_cache_gain = 20, max_seconds = 3;

static double seconds_since(u64 start)
{
	return (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / NS_PER_SECOND;
}

static double microseconds_for_pgbench(bool is_cached, int rounds)
{
	char sql[] = "SELECT abalance FROM pgbench_accounts WHERE aid = 12345;";
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	for (int i = 0; i < rounds; i++) {
		_cleanup_(sql_script_free) struct sql_script script = { 0 };

		sql[sizeof(sql) - 3 - i % 4] = (char)('0' + i % 9);
		if (is_cached)
			sql_parse(text_of(sql), &script);
		else
			sql_parse_afresh(text_of(sql), &script);
	}
	return seconds_since(start) * 1e6 / rounds;
}

static double seconds_for(const char *head, const char *filling, const char *tail, size_t size)
{
	_cleanup_(sql_script_free) struct sql_script script = { 0 };
	_cleanup_(buffer_free) struct buffer sql = { 0 };
	u64 start;

	buffer_add(&sql, text_of(head));
	while (sql.size + strlen(filling) + strlen(tail) <= size)
		buffer_add(&sql, text_of(filling));
	buffer_add(&sql, text_of(tail));
	start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	sql_parse(buffer_text(&sql), &script);
	return seconds_since(start);
}

int main(void)
{
	const double hostile[] = {
		seconds_for("SELECT ", "1", "", SQL_MAX_BYTES),
		seconds_for("SELECT '", "a", "'", SQL_MAX_BYTES),
		seconds_for("SELECT 1", " + 1", "", SQL_MAX_BYTES),
		seconds_for("SELECT 1", "/**/ ", "", SQL_MAX_BYTES),
		seconds_for("SELECT 1", "+", "1", 11000),
		seconds_for("SELECT a", ",a", "", SQL_MAX_PARSED_TOKENS),
	};
	double cached = microseconds_for_pgbench(true, 1000000);
	double fresh = microseconds_for_pgbench(false, 10000), worst = 0;

	for (size_t i = 0; i < ARRAY_SIZE(hostile); i++)
		worst = hostile[i] > worst ? hostile[i] : worst;
	printf("parsing pgbench's SELECT: %.2f us from the cache, %.1f afresh (limit: %.0f times as fast)\n",
	       cached, fresh, min_cache_gain);
	printf("parsing an INSERT of 4 MB: %.2f s; the worst hostile text: %.2f s (limit %.0f)\n",
	       seconds_for("INSERT INTO t VALUES ", "(12345, 'some name here', 3.14, NULL),", "(1)",
			   4 << 20),
	       worst, max_seconds);
	return fresh >= cached * min_cache_gain && worst <= max_seconds ? EXIT_SUCCESS
									: EXIT_FAILURE;
}
