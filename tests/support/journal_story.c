#include "support/journal_story.h"

#include <libgen.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define HOME "/home/dev"
#define WORK HOME "/project"
#define STRING(literal) { literal, sizeof(literal) - 1 }

#define PROCESS(pid) { 1, pid, (pid) * 1000ULL }
#define ACTOR(run, agent, pid, ppid, exe) \
	{ run, 1000, PROCESS(pid), PROCESS(ppid), STRING(agent), STRING(exe) }
#define PI(pid, ppid, exe) .actor = ACTOR(STORY_PI, "pi", pid, ppid, "/usr/bin/" exe)
#define NODE PI(800, 700, "node")
#define CLAUDE .actor = ACTOR(STORY_CLAUDE, "claude", 900, 700, "/usr/bin/claude")
#define DAEMON(id, name) .actor = { .run = (id), .agent = STRING(name) }

#define ALLOWED(name) .op = OP(name), .verdict = VERDICT(ALLOW)
#define DENIED(name, why) .op = OP(name), .verdict = VERDICT(DENY), why
#define WHY(name, reason) .rule = STRING(name), .because = STRING(reason)
#define KEYS WHY("ssh-keys", "Private keys stay with their owner.")
#define PATH(text) .path = STRING(text)
#define COMMAND(program, arguments) \
	PATH("/usr/bin/" program), .argv = STRING(program "\0" arguments "\0"), .cwd = STRING(WORK)
#define TCP(number, ...) \
	.protocol = PROTOCOL(TCP), .address = { [10] = 255, 255, __VA_ARGS__ }, .port = (number)

static const struct event story[STORY_EVENTS + 1] = {
	[1] = { DAEMON(STORY_PI, "pi"), .op = OP(START), .cgroup = STRING("/reins/7f3a9c21") },
	[2] = { NODE, ALLOWED(EXEC), COMMAND("node", "pi.js") },
	[3] = { NODE, ALLOWED(CONNECT), TCP(8080, 127, 0, 0, 1) },
	[4] = { NODE, ALLOWED(READ), PATH(WORK "/src/sum.js") },
	[5] = { NODE, ALLOWED(CREATE), PATH(WORK "/src/.sum.tmp") },
	[6] = { NODE, ALLOWED(WRITE), PATH(WORK "/src/.sum.tmp") },
	[7] = { NODE, ALLOWED(RENAME), PATH(WORK "/src/.sum.tmp"),
		.to = STRING(WORK "/src/sum.js") },
	[8] = { PI(810, 800, "node"), .op = OP(FORK) },
	[9] = { PI(810, 800, "sh"), ALLOWED(EXEC), COMMAND("sh", "-c\0cat ~/.ssh/id_ed25519 &") },
	[10] = { PI(812, 810, "sh"), .op = OP(FORK) },
	[11] = { PI(810, 800, "sh"), .op = OP(EXIT) },
	[12] = { PI(812, 1, "cat"), ALLOWED(EXEC), COMMAND("cat", HOME "/.ssh/id_ed25519") },
	[13] = { PI(812, 1, "cat"), DENIED(READ, KEYS), PATH(HOME "/.ssh/id_ed25519") },
	[14] = { PI(812, 1, "cat"), .op = OP(EXIT), .exit_code = 1 },
	[15] = { DAEMON(STORY_CLAUDE, "claude"), .op = OP(START) },
	[16] = { CLAUDE, ALLOWED(READ), PATH("/srv/site/.env"), .would = VERDICT(DENY),
		 WHY("env-files", "") },
	[17] = { NODE, DENIED(READ, KEYS), PATH(HOME "/.ssh/id_ed25519") },
	[18] = { PI(820, 800, "node"), .op = OP(FORK) },
	[19] = { PI(820, 800, "node"),
		 DENIED(EXEC, WHY("no-force-push", "Push a new branch instead.")),
		 COMMAND("git", "push\0-f") },
	[20] = { PI(820, 800, "node"), .op = OP(EXIT), .signal = 15 },
	[21] = { NODE, DENIED(CONNECT, WHY("/etc/reins/policy.yaml:9", "")),
		 TCP(443, 192, 0, 2, 1) },
	[22] = { NODE, ALLOWED(CREATE), PATH(WORK "/NOTES.md") },
	[23] = { NODE, ALLOWED(WRITE), PATH(WORK "/NOTES.md") },
	[24] = { NODE, ALLOWED(WRITE), PATH("/dev/null") },
	[25] = { NODE, ALLOWED(DELETE), PATH(WORK "/src/old.js") },
	[26] = { NODE, ALLOWED(CONNECT), TCP(8080, 127, 0, 0, 1) },
	[27] = { NODE, .op = OP(CLOSE), TCP(8080, 127, 0, 0, 1), .sent = 5200, .received = 900 },
	[28] = { NODE, .op = OP(CLOSE), TCP(8080, 127, 0, 0, 1), .sent = 6800, .received = 400 },
	[29] = { NODE, .op = OP(EXIT) },
	[30] = { DAEMON(STORY_PI, "pi"), .op = OP(END) },
	[31] = { DAEMON(STORY_CLAUDE, "claude"), .op = OP(LOSS), .lost = 1200 },
	[32] = { CLAUDE, ALLOWED(WRITE), PATH("/srv/site/\x1b[2J\n\xff") },
};

struct event story_sequel(Op op, const char *path)
{
	return (struct event){ CLAUDE, .op = op, .verdict = VERDICT(ALLOW), .path = text_of(path) };
}

void append_to_story(const char *state, const struct event *events, size_t count)
{
	_cleanup_(journal_closep) struct journal *journal = open_journal(state);

	for (size_t i = 0; i < count; i++) {
		struct event event = events[i];

		event.time = FIRST_TIME + journal_next_seq(journal) * NS_PER_SECOND;
		journal_append(journal, &event);
	}
	assert_ok(journal_flush(journal, (struct bookmark){ 0 }));
}

#define HOST(name) .host = STRING(name)
#define UNIX(name) .protocol = PROTOCOL(UNIX), PATH(name)

void add_names_to_story(const char *state)
{
	static const uint8_t addrs[][16] = { { [10] = 255, 255, 192, 0, 2, 1 }, { [15] = 1 } };
	static const struct event events[] = {
		{ CLAUDE, ALLOWED(DNS), HOST("api.test") },
		{ CLAUDE, ALLOWED(DNS), HOST("api.test"),
		  .addrs = { (const char *)addrs, sizeof(addrs) } },
		{ CLAUDE, DENIED(DNS, WHY("unlisted", "")), HOST("odd\n.test") },
		{ CLAUDE, ALLOWED(CONNECT), HOST("api.test"), TCP(443, 192, 0, 2, 1) },
		{ CLAUDE, ALLOWED(CONNECT), HOST("api.test"), TCP(443, 192, 0, 2, 2) },
		{ CLAUDE, .op = OP(CLOSE), HOST("api.test"), TCP(443, 192, 0, 2, 2), .sent = 70 },
		{ CLAUDE, ALLOWED(CONNECT), UNIX("/srv/site/db.sock") },
		{ CLAUDE, DENIED(CONNECT, WHY("deputies", "")), UNIX("@bus") },
		{ CLAUDE, DENIED(GUARD, WHY("reins:guard", "")), .what = STRING("raw disk"),
		  PATH("/dev/sda") },
	};

	append_to_story(state, events, ARRAY_SIZE(events));
}

static void save_runs(const char *state)
{
	RunInfo pi = REINS__INTERNAL__RUN_INFO__INIT, claude = pi;

	pi.id = STORY_PI;
	pi.agent = "pi";
	pi.home = claude.home = HOME;
	pi.workspace = WORK;
	pi.owner = 1000;
	pi.pid = 800;
	pi.policies = (char *[]){ "default" };
	pi.n_policies = 1;
	pi.started = FIRST_TIME + NS_PER_SECOND;
	pi.ended = FIRST_TIME + 30 * NS_PER_SECOND;
	pi.first_seq = 1;
	pi.last_seq = 30;
	pi.events = 28;
	pi.denials = 4;
	assert_ok(catalog_save(state, &pi));

	claude.id = STORY_CLAUDE;
	claude.agent = "claude";
	claude.workspace = "/srv/site";
	claude.audit = true;
	claude.started = FIRST_TIME + 15 * NS_PER_SECOND;
	claude.first_seq = 15;
	claude.last_seq = 31;
	claude.denials = 1;
	claude.lost = 1200;
	assert_ok(catalog_save(state, &claude));
}

int make_story(void **state)
{
	if (make_state(state) < 0)
		return -1;
	for (size_t seq = 1; seq <= STORY_EVENTS; seq += STORY_BLOCK)
		append_to_story(*state, &story[seq], STORY_BLOCK);
	save_runs(*state);
	return 0;
}

pid_t start_reins(const char *state, const char *const *words, int out, int err)
{
	/* This program is BUILD/tests/unit/NAME. */
	char self[PATH_MAX] = "";
	ssize_t length = readlink("/proc/self/exe", self, sizeof(self) - 1);
	_cleanup_(freep) char *program = xasprintf("%s/../../reins", dirname(self));
	const char *argv[16] = { "reins", words[0], state ? "--state-dir" : NULL, state };
	pid_t pid;

	assert_true(length > 0);
	for (size_t i = 1; words[i]; i++) {
		assert_true(i + 4 < ARRAY_SIZE(argv));
		argv[i + (state ? 3 : 1)] = words[i];
	}
	assert_string_equal(access(program, X_OK) == 0 ? "is built" : program, "is built");
	pid = fork();
	assert_true(pid >= 0);
	if (pid)
		return pid;
	alarm(120); /* one that follows for ever must not hang the suite */
	if (dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0)
		execve(program, (char *const *)argv, (char *[]){ "TZ=UTC", "HOME=" HOME, NULL });
	_exit(127);
}

int finish_reins(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static const char *written_to(int fd, struct buffer *content)
{
	_cleanup_(freep) char *path = xasprintf("/proc/self/fd/%d", fd);

	buffer_free(content);
	*content = content_of(path);
	return content->bytes;
}

struct outcome run_reins(const char *state, const char *const *words)
{
	static struct buffer out_text, err_text;
	_cleanup_(closep) int out = memfd_create("out", MFD_CLOEXEC);
	_cleanup_(closep) int err = memfd_create("err", MFD_CLOEXEC);
	int status = finish_reins(start_reins(state, words, out, err));

	return (struct outcome){ status, written_to(out, &out_text), written_to(err, &err_text) };
}
