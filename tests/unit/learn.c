/* What `reins learn` prints for made-up runs. */
#include "learn/learn.h"

#include "learn/places.h"
#include "learn/trial.h"
#include "query/filter.h"
#include "replay/judge.h"
#include "support/policy_commands.h"
#include "support/scene.h"
#include "support/scrub_kit.h"

#define STATE "../state"
#define START "start 0000000a job /home/dev/src/app\n"
#define RUN(...) learn_from(START __VA_ARGS__ "end\n")

static struct lesson lesson;
static struct catalog catalog;
static unsigned scenes;
static char state[64];

static void play(const char *script)
{
	_cleanup_(scene_closep) struct scene *scene = NULL;
	struct text rest = text_of(script), line;

	(void)snprintf(state, sizeof(state), STATE "%u", scenes++);
	assert_int_equal(mkdir(state, 0700), 0);
	assert_int_equal(scene_open(state, &scene), 0);
	while (text_next_part(&rest, '\n', &line))
		if (scene_play(scene, "%.*s", (int)line.size, line.bytes) < 0)
			fail_test("%s: %.*s", failure(), (int)line.size, line.bytes);
	assert_int_equal(scene_play(scene, "flush"), 0);
	catalog_free(&catalog);
	assert_int_equal(catalog_load(state, &catalog), 0);
}

static int try_learning(void)
{
	lesson_free(&lesson);
	lesson = (struct lesson){ 0 };
	return lesson_learn(state, (const RunInfo *const *)catalog.runs, catalog.count, &lesson);
}

/* Every policy of these tests must pass `reins check`. */
static const char *learn_from(const char *script)
{
	play(script);
	if (try_learning() < 0)
		fail_test("%s\n%s", failure(), script);
	assert_true(text_is_ascii(buffer_text(&lesson.policy)));
	kit_write("p.yaml", lesson.policy.bytes);
	/* This machine's resolver may earn warnings of its own. */
	if (run_reins((char *[]){ "reins", "check", "p.yaml", NULL }) != 0 ||
	    strstr(err, "warning: p.yaml") || strstr(err, "warning: base"))
		fail_test("%s\n%s", err, lesson.policy.bytes);
	return lesson.policy.bytes;
}

typedef void witness(const struct event *event, const RunInfo *run, bool is_allowed);

/* Puts each action of the latest script to the latest policy. */
static void hear_all(witness *hear)
{
	for (size_t i = 0; i < catalog.count; i++) {
		_cleanup_(cursor_closep) struct cursor *cursor = NULL;
		_cleanup_(trial_free) struct trial trial = { 0 };
		const struct event *event;

		assert_int_equal(trial_load(&trial, buffer_text(&lesson.policy), catalog.runs[i]),
				 0);
		assert_int_equal(cursor_open(state, 0, &cursor), 0);
		while (cursor_next(cursor, &event) > 0)
			if (event->actor.run == catalog.runs[i]->id && event_is_judged(event))
				hear(event, catalog.runs[i], trial_allows(&trial, event, NULL));
	}
}

static void expect_as_recorded(const struct event *event, const RunInfo *run, bool is_allowed)
{
	(void)run;
	if (is_allowed != event_went_ahead(event))
		fail_test("%s is %s: %.*s%.*s%.*s %.*s\n%s", event_op_name(event->op),
			  is_allowed ? "allowed" : "denied", (int)event->path.size,
			  event->path.bytes, (int)event->url.size, event->url.bytes,
			  (int)event->sql.size, event->sql.bytes, (int)event->host.size,
			  event->host.bytes, lesson.policy.bytes);
}

/* A later run gets these verdicts from the latest policy. */
#define THEN(...) (play(START __VA_ARGS__ "end\n"), hear_all(expect_as_recorded))
#define NO " ! deny x\n"

static void files_become_folders(void **unused)
{
	const char *policy =
		RUN("1 read /usr/lib/libc.so\n1 read ./a.c\n1 write ./b.c\n"
		    "1 read ~/.tool/a.json\n1 read ~/.tool/b.json\n1 read ~/.tool/c.json\n"
		    "1 read ~/.other/one.json\n1 read /opt/x/node_modules/y/z.js\n"
		    "1 mkdir ~/.cache\n1 mkdir ~/.cache/tool\n1 exec git status\n1 exec sed\n");

	(void)unused;
	assert_contains(policy, "include: base");
	assert_contains(policy, "path: [/opt/x/node_modules, ~/.other/one.json, ~/.tool]");
	assert_contains(policy, "path: [., ~/.cache/tool]");
	assert_contains(policy, "'/usr/bin/{git,sed}'");
	THEN("1 create ./new/file\n1 read ~/.tool/d\n1 create ~/.cache/tool/x\n1 mkdir ~/.cache\n"
	     "1 exec git log\n1 exec curl" NO "1 write ~/.tool/a.json" NO "1 read ~/.other/two" NO
	     "1 read ~/.cache/other" NO "1 exec ./new" NO "1 connect example.org 443" NO
	     "1 listen 0.0.0.0 80" NO "1 connect /run/x.sock" NO "1 connect @x" NO);
	assert_null(strstr(RUN("1 read ./a.c\n"), "base"));
	THEN("1 read ./b.c\n1 write ./a.c" NO);
}

static void shared_folders_stay_closed(void **unused)
{
	static const char *const folders[] = { "",
					       "~",
					       "/etc",
					       "/home",
					       "~/.cache",
					       "~/src",
					       "/var/lib",
					       "~/Documents",
					       "/home/eve",
					       "~/.local/bin",
					       "/home/eve.doe",
					       "/home/eve/.config",
					       "/home/eve/.local/share",
					       "/root/Documents" };

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		_cleanup_(buffer_free) struct buffer script = { 0 };
		const char *folder = *folders[i] ? folders[i] : "/";

		buffer_printf(&script, START "1 read %s\n1 setattr %s\n1 mkdir %s\n", folder,
			      folder, folder);
		buffer_printf(&script, "1 create %s\n", folder);
		for (int letter = 'a'; letter <= 'z'; letter++)
			buffer_printf(&script, "1 write %s/%c.txt\n", folders[i], letter);
		learn_from(script.bytes);
		buffer_printf(&script, "1 read %s/diary" NO "1 create %s/new" NO, folders[i],
			      folders[i]);
		play(script.bytes);
		hear_all(expect_as_recorded);
	}
}

static void a_run_in_the_home_folder_does_not_open_it(void **unused)
{
	(void)unused;
	assert_contains(learn_from("start 0000000b job /home/dev\n1 write ./a.txt\nend\n" START
				   "2 write ./b.txt\nend\n"),
			"path: [~/a.txt, ~/src/app/b.txt]");
	assert_contains(lesson.warnings.list[0], "no workspace is opened whole");
}

static void only_a_project_is_a_workspace(void **unused)
{
	static const char *const shared[] = {
		"/",	    "/tmp",	      "/lib",	"/dev/shm",  "/usr/bin",
		"/var/log", "/run/user/1000", "/mnt/c", "/home/eve", "/home/eve/Documents"
	};
	static const char *const projects[] = { "/app",		"/mnt/src", "/var/www",
						"/usr/src/app", "/tmp/x",   "/home/eve/app" };
	static const char *const homes[] = { "/home/dev", "/" };

	(void)unused;
	for (size_t home = 0; home < ARRAY_SIZE(homes); home++) {
		for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
			if (!workspace_is_shared(shared[i], homes[home]))
				fail_test("%s is opened", shared[i]);
		for (size_t i = 0; i < ARRAY_SIZE(projects); i++)
			if (workspace_is_shared(projects[i], homes[home]))
				fail_test("%s is not opened", projects[i]);
	}
}

static void a_folder_above_the_workspace_is_no_file_by_its_name(void **unused)
{
	const char *listing =
		"start 0000000a job /home/dev/example.org/app\n1 read ~/example.org\n";
	_cleanup_(freep) char *later = xasprintf("%s1 read ~/example.org/other" NO, listing);

	(void)unused;
	learn_from(listing);
	play(later);
	hear_all(expect_as_recorded);
}

static void an_odd_name_does_not_open_its_neighbours(void **unused)
{
	(void)unused;
	RUN("1 create ~/.tool.aB3xyz.11\n1 mkdir ~/tmpAb3dEf.12\n1 mkdir ~/.config/VisualStudioCode\n"
	    "1 create ~/tax-0123abcd4567ef89\n1 create ~/0123abcd-89ab-cdef-0123-456789abcdef\n");
	THEN("1 create ~/.tool.Qw3rty.812\n1 create ~/tax-ffffabcd4567ef89\n"
	     "1 create ~/ffffabcd-89ab-cdef-0123-456789abcdef\n1 create ~/.config/VisualStudioCode/a\n"
	     "1 read ~/.tool.json" NO "1 read ~/tmp/a" NO "1 read ~/tax-returns/a" NO
	     "1 read ~/.config/sixteen-letters_/a" NO);
}

static void what_varies_is_generalised(void **unused)
{
	(void)unused;
	RUN("1 create ~/.a.json.tmp.812.17\n1 rename ~/.a.json.tmp.812.17 ~/.a.json\n"
	    "1 create ~/sedabcdef\n1 rename ~/sedabcdef ~/.a.json\n1 mkdir /tmp/tmp.U6OqHKRKVs\n"
	    "1 create /tmp/log-0123abcd4567ef89.txt\n1 read /proc/812/stat\n1 create ~/.aB3xyz\n"
	    "1 read /tmp/theirs-1234.txt\n1 listen /tmp/app-812.sock\n1 listen @app-812\n"
	    "1 connect 127.0.0.1 40001\n1 listen 127.0.0.1 40002\n1 connect far.test 40003\n");
	THEN("1 create ~/.a.json.tmp.9.x\n1 rename ~/.a.json.tmp.9.x ~/.a.json\n"
	     "1 create ~/sedX1y2Z3\n1 create /tmp/tmp.aaaaabbbbb/x\n1 read /proc/7/stat\n"
	     "1 create /tmp/log-ffffabcd4567ef89.txt\n1 listen /tmp/app-9.sock\n1 listen @app-9\n"
	     "1 connect 127.0.0.1 50000\n1 listen 127.0.0.1 50000\n1 connect far.test 40003\n"
	     "1 read /proc/7/environ" NO "1 read /tmp/theirs-1235.txt" NO "1 read ~/.secret" NO
	     "1 create /tmp/other" NO "1 connect 127.0.0.1 22" NO "1 connect far.test 40004" NO
	     "1 listen 0.0.0.0 50000" NO "1 connect 192.0.2.1 40003" NO);
}

static void what_default_denies_is_only_listed(void **unused)
{
	const char *policy = RUN("1 read ~/.ssh/id_rsa ! would ssh-keys\n1 write ~/.bashrc\n"
				 "1 read ./.env\n1 rename ./.env ./plain\n1 write ./a\n"
				 "1 exec git push -f\n1 read ~/audited.txt ! would mine\n");

	(void)unused;
	assert_contains(policy,
			"default pack denies these:\n#   read ~/.ssh/id_rsa  (ssh-keys)\n"
			"#   write ~/.bashrc  (shell-start-up)\n#   read ./.env  (env-files)\n");
	assert_contains(policy, "#   exec git push -f  (force-push)\n");
	assert_contains(lesson.warnings.list[0], "does not allow 5 actions");
	THEN("1 read ~/audited.txt\n1 read ~/.ssh/id_rsa" NO "1 write ~/.bashrc" NO
	     "1 read ./.env" NO "1 exec git status" NO);
}

static void what_was_denied_stays_denied(void **unused)
{
	const char *policy =
		RUN("1 write ./a\n1 read ./plans" NO "1 delete ./keep" NO "1 exec git status\n"
		    "1 exec git push" NO "1 exec git push origin" NO "1 connect 127.0.0.1 40000\n"
		    "1 connect 127.0.0.1 40001" NO "1 read ~/diary" NO "1 connect once.test 443\n"
		    "1 connect once.test 443" NO "1 write ./asked ! ask x\nanswer deny timeout\n"
		    "1 write ./asked ! answered x\n");

	(void)unused;
	assert_contains(policy, "denied their like:\n#   connect once.test:443 tcp\n");
	assert_contains(policy, "#   read ~/diary  (x)\n");
	THEN("1 write ./keep\n1 exec git log\n1 read ./plans" NO "1 delete ./keep" NO
	     "1 exec git push" NO "1 connect 127.0.0.1 40001" NO "1 connect once.test 443" NO
	     "1 write ./asked" NO "1 read ~/diary" NO);
}

static void a_program_can_be_moved_into_place(void **unused)
{
	(void)unused;
	RUN("1 create /tmp/a.part\n1 rename /tmp/a.part /tmp/b.part\n"
	    "1 rename /tmp/b.part ./tool\n1 exec ./tool\n");
	hear_all(expect_as_recorded);
}

static void names_stay_names(void **unused)
{
	const char *policy =
		RUN("1 write ~/*\n1 write ~/{a,b}\n1 write \"~/x\\x0a  - allow: read\"\n"
		    "1 write ~/\\xff\n1 write ~/\\xe2\\x80\\xa8z\n1 write \"~/$HOME, [a] \"\n"
		    "1 read \"~/.ssh/k\\x0a  - allow: exec\\xc2\\x85- allow: exec\"\n"
		    "1 dns *.test\n1 connect @*\n1 dns 10.0.0.1-9\n");

	(void)unused;
	assert_contains(
		policy,
		"written for these:\n#   write ~/\\xff\n#   dns *.test\n#   dns 10.0.0.1-9\n");
	THEN("1 write ~/*\n1 write ~/{a,b}\n1 write \"~/x\\x0a  - allow: read\"\n1 connect @*\n"
	     "1 read ~/a" NO "1 read ~/x" NO "1 read ~/\\xfe" NO "1 exec id" NO "1 dns a.test" NO
	     "1 connect @a" NO);
}

/* A rule would cover the target of a link that root owns. */
static void a_planted_link_opens_nothing(void **unused)
{
	_cleanup_(freep) char *script = xasprintf(START "1 symlink %s/link /\n", kit_context.home);

	(void)unused;
	kit_symlink("/", "../home/link");
	assert_contains(learn_from(script), "/[l]ink");
	THEN("1 write /etc/motd" NO);
}

static void requests_are_learned(void **unused)
{
	_cleanup_(buffer_free) struct buffer script = { 0 };

	(void)unused;
	buffer_printf(
		&script, START
		"1 request api.test 443 GET /v1/users/42?x=1 200 TOKEN\n"
		"1 request api.test 443 POST /v1/send 200\n"
		"1 request api.test 443 GET /v1/users/7 403" NO
		"1 request api.test 443 GET /@scope%%2fname 200\n"
		"1 request api.test 443 GET /%%2a 200\n"
		"1 request ec2.us-east-1.amazonaws.com 443 POST / 200 - - ec2:DescribeInstances\n");
	for (int letter = 'a'; letter <= 'z'; letter++)
		buffer_printf(&script, "1 request docs.test 443 GET /guide/en/%c 200\n", letter);
	buffer_printf(&script, "end\n");
	assert_contains(learn_from(script.bytes), "url: /guide/en/**");
	assert_contains(lesson.warnings.list[0], "credential TOKEN");
	hear_all(expect_as_recorded);
	THEN("1 request api.test 443 GET /v1/users/43 200\n1 connect api.test 443\n"
	     "1 request api.test 443 DELETE /v1/users/42 403" NO
	     "1 request api.test 443 GET /admin 403" NO
	     "1 request ec2.us-east-1.amazonaws.com 443 POST / 403 - - ec2:RunInstances" NO);
}

#define SQL "1 query db.test 5432 shop "

static void statements_are_learned(void **unused)
{
	(void)unused;
	RUN(SQL "other - BEGIN\n" SQL "select - \"SELECT ?\"\n" SQL
		"insert log,orders \"INSERT INTO log SELECT * FROM orders\"\n" SQL
		"delete carts \"DELETE FROM carts WHERE id = ?\"\n" SQL
		"unbounded scratch \"DELETE FROM scratch\"\n" SQL
		"procedural - \"CALL tidy()\"\n" SQL
		"select Big \"SELECT * FROM \\x22Big\\x22\"\n");
	hear_all(expect_as_recorded);
	THEN(SQL "select orders \"SELECT id FROM orders\"\n" SQL
		 "select users \"SELECT * FROM users\"" NO SQL
		 "insert orders \"INSERT INTO orders VALUES (?)\"" NO SQL
		 "unbounded carts \"DELETE FROM carts\"" NO SQL "drop log \"DROP TABLE log\"" NO);
}

static void an_incomplete_record_earns_a_warning(void **unused)
{
	(void)unused;
	RUN("1 read ./a\n");
	assert_int_equal(lesson.warnings.count, 0);
	assert_contains(RUN("1 read ./a\nloss 3\n"), "# Warning: the record is incomplete");
	assert_exit(0, "learn", "job", "--state-dir", state);
	assert_contains(err, "run 0000000a lost events");
	assert_contains(learn_from(START "1 read ./a\n"), "has not ended");
	assert_contains(RUN(""), "no action to learn from");
	assert_exit(2, "learn", "job", "nobody", "--state-dir", state);
	assert_string_equal(out, "");
	assert_exit(2, "learn");
}

static void runs_share_their_workspace_in_any_order(void **unused)
{
	_cleanup_(freep) char *first = NULL;

	(void)unused;
	assert_contains(learn_from(START "1 read ./a\nend\nstart 0000000b other /srv/b\n"
					 "2 write ./b\nend\n"),
			"path: .\n");
	assert_exit(0, "learn", "job", "other", "--state-dir", state);
	first = xstrdup(out);
	assert_exit(0, "learn", "other", "job", "other", "--state-dir", state);
	assert_string_equal(out, first);
}

static void too_much_is_refused(void **unused)
{
	_cleanup_(buffer_free) struct buffer script = { 0 };

	(void)unused;
	buffer_printf(&script, START);
	for (int i = 0; i <= 1 << 14; i++)
		buffer_printf(&script, "1 dns h%d.test\n", i);
	play(script.bytes);
	assert_int_equal(try_learning(), -E2BIG);
	assert_contains(failure(), "learn from fewer");
}

#define PICK(seed, ...) \
	((const char *[]){ \
		__VA_ARGS__ })[random_below(seed, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))]

static const char *pick_name(u64 *seed)
{
	return PICK(seed, "a", "b.txt", "c.txt", "*", "**", "[x", "{a,b}", "a, b", "x: y", "#z",
		    "'", "\\x22", "\\x5c", "n\\x0al", "sp ", "s .", "$HOME", "~", "\\xc3\\xa9",
		    "\\x01", "t-1234", "t-99999.x", "tmpAb3dEf", "a.tmp.77", "0123abcd4567ef89",
		    "?", "!", "-");
}

static void add_path(u64 *seed, const char *mark, struct buffer *script)
{
	buffer_printf(script, " \"%s",
		      PICK(seed, ".", "~", "~/.config", "~/.tool", "/tmp", "/etc", "", "/opt/x",
			   "/usr/lib", "~/.ssh", "~/src", "./.git", "/opt/node_modules"));
	for (size_t depth = random_below(seed, 3); depth; depth--)
		buffer_printf(script, "/d%s", pick_name(seed));
	buffer_printf(script, "/%s%s\"", mark, pick_name(seed));
}

/* What is denied has a name of its own, so that no action is both allowed and denied. */
static void add_action(u64 *seed, struct buffer *script)
{
	bool is_denied = random_below(seed, 8) == 0;
	const char *mark = is_denied ? "no" : "";
	const char *action =
		PICK(seed, "read", "read", "write", "create", "mkdir", "delete", "setattr",
		     "rename", "link", "exec", "connect", "listen", "host", "request", "query");

	if (strcmp(action, "host") == 0) {
		buffer_printf(script, "1 %s %s",
			      is_denied ? "connect no.test"
					: PICK(seed, "connect a.test", "connect 127.0.0.1",
					       "connect ::1", "listen ::"),
			      PICK(seed, "80", "443", "40000"));
	} else if (strcmp(action, "request") == 0) {
		buffer_printf(script, "1 request web.test 443 %s /%s/%s%s 200",
			      PICK(seed, "GET", "PUT"), PICK(seed, "v1", "v2/12", "a%20b"), mark,
			      PICK(seed, "x", "%2a", "{y}", "3/z", "a,b", "x/"));
	} else if (strcmp(action, "query") == 0) {
		buffer_printf(script, SQL "%s",
			      is_denied
				      ? "select no \"TABLE no\""
				      : PICK(seed, "select t \"TABLE t\"", "select - \"SELECT ?\"",
					     "other - END", "unbounded u \"DELETE FROM u\"",
					     "drop s.t \"DROP TABLE s.t\"",
					     "update t \"UPDATE t SET a = ? WHERE b\""));
	} else {
		buffer_printf(script, "1 %s", action);
		if (strcmp(action, "rename") == 0 || strcmp(action, "link") == 0)
			add_path(seed, "", script);
		add_path(seed, mark, script);
	}
	buffer_printf(script, "%s", is_denied ? NO : "\n");
}

static struct trial defaults[2];

static void expect_unless_default(const struct event *event, const RunInfo *run, bool is_allowed)
{
	if (trial_allows(&defaults[run->id - 0xa], event, NULL))
		expect_as_recorded(event, run, is_allowed);
	else
		assert_false(is_allowed);
}

static void any_record_gives_a_policy_that_fits_it(void **unused)
{
	(void)unused;
	for (u64 first = 1; first <= 25; first++) {
		_cleanup_(buffer_free) struct buffer script = { 0 };
		u64 seed = first;

		for (int run = 0; run < 2; run++) {
			buffer_printf(&script, "%s", run ? "start 0000000b other /srv/b\n" : START);
			for (size_t left = random_below(&seed, 60); left; left--) {
				size_t pid = script.size;

				add_action(&seed, &script);
				script.bytes[pid] = (char)('1' + run);
			}
			buffer_printf(&script, "end\n");
		}
		learn_from(script.bytes);
		for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
			assert_int_equal(trial_load(&defaults[i],
						    text_of(RULES "- include: default"),
						    catalog.runs[i]),
					 0);
		hear_all(expect_unless_default);
		THEN("1 read ~/diary" NO "1 create ~/new.txt" NO "1 read /unseen" NO
		     "1 read /etc/shadow" NO "1 read ~/.config/unseen/x" NO "1 exec /usr/bin/id" NO
		     "1 connect unseen.test 443" NO);
	}
	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
		trial_free(&defaults[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		POLICY_TEST(files_become_folders),
		POLICY_TEST(shared_folders_stay_closed),
		POLICY_TEST(a_run_in_the_home_folder_does_not_open_it),
		POLICY_TEST(only_a_project_is_a_workspace),
		POLICY_TEST(a_folder_above_the_workspace_is_no_file_by_its_name),
		POLICY_TEST(an_odd_name_does_not_open_its_neighbours),
		POLICY_TEST(what_varies_is_generalised),
		POLICY_TEST(what_default_denies_is_only_listed),
		POLICY_TEST(what_was_denied_stays_denied),
		POLICY_TEST(a_program_can_be_moved_into_place),
		POLICY_TEST(names_stay_names),
		POLICY_TEST(a_planted_link_opens_nothing),
		POLICY_TEST(requests_are_learned),
		POLICY_TEST(statements_are_learned),
		POLICY_TEST(an_incomplete_record_earns_a_warning),
		POLICY_TEST(runs_share_their_workspace_in_any_order),
		POLICY_TEST(too_much_is_refused),
		POLICY_TEST(any_record_gives_a_policy_that_fits_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
