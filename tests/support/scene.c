#include "support/scene.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "journal/catalog.h"
#include "support/journal_kit.h"

#define HOME "/home/dev"

enum {
	MAX_LINE = 1 << 14,
	MAX_WORDS = 32,
	PID_LIMIT = 1 << 22,
};

struct process {
	uint64_t start; /* 0 if no process has had this pid */
	uint32_t run, parent;
	const char *exe;
};

struct scene {
	char *state_dir;
	struct journal *journal;
	struct catalog catalog;
	uint64_t saved_seq; /* the catalog's files have the counts up to here */
	RunInfo *run;
	uint64_t time, pace;
	struct process *processes; /* by pid */
	char **exes;
	size_t exe_count;
	struct buffer path, to, argv, labels, tool_call;
	uint64_t answered; /* the latest question that was */
	Verdict answer;
};

/* Those that a line lacks are empty. */
struct words {
	char *at[MAX_WORDS + 4];
	size_t count;
};

static char *unquote(char *line)
{
	bool quoted = false;
	char *out = line;

	while (*line && (quoted || *line != ' ')) {
		if (*line == '"') {
			quoted = !quoted;
			line++;
		} else if (starts_with(line, "\\x") && isxdigit(line[2]) && isxdigit(line[3])) {
			*out++ = (char)strtoul((char[]){ line[2], line[3], 0 }, NULL, 16);
			line += 4;
		} else {
			*out++ = *line++;
		}
	}
	line += *line == ' ';
	*out = 0;
	return line;
}

static int split(char *line, struct words *words)
{
	for (size_t i = 0; i < ARRAY_SIZE(words->at); i++)
		words->at[i] = "";
	for (words->count = 0; *(line += strspn(line, " \t")); line = unquote(line)) {
		if (words->count == MAX_WORDS)
			return fail(-E2BIG, "a line has at most %d words", MAX_WORDS);
		words->at[words->count++] = line;
	}
	return 0;
}

static bool is(const char *word, const char *name)
{
	return strcmp(word, name) == 0;
}

static uint64_t number(const char *word)
{
	return strtoull(word, NULL, 10);
}

static RunInfo *find_run(const struct scene *scene, uint32_t id)
{
	for (size_t i = 0; i < scene->catalog.count; i++)
		if (scene->catalog.runs[i]->id == id)
			return scene->catalog.runs[i];
	return NULL;
}

static const char *intern_exe(struct scene *scene, struct text exe)
{
	for (size_t i = 0; i < scene->exe_count; i++)
		if (text_equal(text_of(scene->exes[i]), exe))
			return scene->exes[i];
	array_push(scene->exes, scene->exe_count, xstrndup(exe.size ? exe.bytes : "", exe.size));
	return scene->exes[scene->exe_count - 1];
}

static void remember(struct scene *scene, const struct event *event)
{
	const struct actor *actor = &event->actor;

	scene->time = event->time;
	if (actor->process.pid && actor->process.pid < PID_LIMIT)
		scene->processes[actor->process.pid] =
			(struct process){ actor->process.start, actor->run, actor->parent.pid,
					  intern_exe(scene, actor->exe) };
}

static int record(struct scene *scene, RunInfo *run, struct event *event)
{
	event->time = scene->time + scene->pace;
	event->actor.run = run->id;
	event->actor.agent = text_of(run->agent);
	remember(scene, event);
	run->last_seq = event->seq = journal_append(scene->journal, event);
	run_info_count(run, event);
	if (!journal_block_is_full(scene->journal))
		return 0;
	return journal_flush(scene->journal, (struct bookmark){ 0 });
}

static struct text whole_path(struct buffer *out, const char *word, const RunInfo *run)
{
	bool is_relative = (word[0] == '.' || word[0] == '~') && (!word[1] || word[1] == '/');
	const char *folder = word[0] == '.' ? run->workspace : run->home;

	out->size = 0;
	buffer_printf(out, "%s%s", is_relative ? folder : "", word + is_relative);
	return buffer_text(out);
}

static void set_command(struct scene *scene, char **words, const RunInfo *run, struct event *event)
{
	_cleanup_(freep) char *program =
		xasprintf("%s%s", strchr(*words, '/') ? "" : "/usr/bin/", *words);

	event->path = whole_path(&scene->path, program, run);
	event->cwd = text_of(run->workspace);
	for (scene->argv.size = 0; **words; words++)
		buffer_append(&scene->argv, *words, strlen(*words) + 1);
	event->argv = buffer_text(&scene->argv);
	if (event_went_ahead(event))
		event->actor.exe = event->path;
}

static void set_peer(struct scene *scene, char **words, const RunInfo *run, struct event *event)
{
	static const uint8_t of_any_name[16] = { [10] = 255, 255, 192, 0, 2, 1 };

	if (!*words[1]) {
		event->protocol = PROTOCOL(UNIX);
		event->path = whole_path(&scene->path, words[0], run);
		return;
	}
	event->protocol = PROTOCOL(TCP);
	event->port = (uint16_t)number(words[1]);
	event->sent = number(words[2]);
	event->received = number(words[3]);
	memcpy(event->address, of_any_name, sizeof(of_any_name));
	if (!inet_pton(AF_INET, words[0], event->address + 12) &&
	    !inet_pton(AF_INET6, words[0], event->address))
		event->host = text_of(words[0]);
}

static struct text optional(const char *word)
{
	return text_of(is(word, "-") ? "" : word);
}

static void set_request(struct scene *scene, char **words, const RunInfo *run, struct event *event)
{
	set_peer(scene, (char *[]){ words[0], words[1], "", "" }, run, event);
	event->method = optional(words[2]);
	event->url = optional(words[3]);
	event->status = (uint16_t)number(words[4]);
	event->credential = optional(words[5]);
	event->body = optional(words[6]);
	event->aws = optional(words[7]);
}

static void set_query(struct scene *scene, char **words, const RunInfo *run, struct event *event)
{
	struct text names = optional(words[4]);

	set_peer(scene, (char *[]){ words[0], words[1], "", "" }, run, event);
	event->database = optional(words[2]);
	event->statement = optional(words[3]);
	scene->argv.size = 0;
	for (struct text name; text_next_part(&names, ',', &name);)
		buffer_printf(&scene->argv, "%.*s%c", (int)name.size, name.bytes, 0);
	event->tables = buffer_text(&scene->argv);
	event->sql = optional(words[5]);
	event->credential = optional(words[6]);
}

static void set_operands(struct scene *scene, char **words, const RunInfo *run, struct event *event)
{
	switch (event->op) {
	case OP(FORK):
		break;
	case OP(EXEC):
		set_command(scene, words, run, event);
		break;
	case OP(EXIT):
		event->exit_code = (uint8_t)number(words[0]);
		event->signal = (uint8_t)number(words[1]);
		break;
	case OP(CONNECT)... OP(CLOSE):
		set_peer(scene, words, run, event);
		break;
	case OP(REQUEST):
		set_request(scene, words, run, event);
		break;
	case OP(QUERY):
		set_query(scene, words, run, event);
		break;
	case OP(DNS):
		event->host = text_of(words[0]);
		break;
	case OP(GUARD):
		event->what = text_of(words[0]);
		event->path = whole_path(&scene->path, words[1], run);
		break;
	default:
		event->path = whole_path(&scene->path, words[0], run);
		event->to = whole_path(&scene->to, words[1], run);
	}
}

/* Takes the part from "!" on off the words. Returns the label to set, or NULL. */
static const char *set_verdict(const struct scene *scene, const RunInfo *run, struct words *words,
			       struct event *event)
{
	char **mark = words->at;
	const char *label = NULL;

	if (event->op != OP(FORK) && event->op != OP(EXIT) && event->op != OP(CLOSE))
		event->verdict = VERDICT(ALLOW);
	while (**mark && !is(*mark, "!"))
		mark++;
	if (!**mark)
		return NULL;
	if (is(mark[1], "would"))
		event->would = VERDICT(DENY);
	else if (is(mark[1], "label"))
		label = mark[3];
	else if (is(mark[1], "ask") || is(mark[1], "joins"))
		event->verdict = VERDICT(ASK);
	else if (is(mark[1], "answered"))
		event->verdict = scene->answer, event->ask = scene->answered;
	else
		event->verdict = is(mark[1], "kill") ? VERDICT(KILL) : VERDICT(DENY);
	if (is(mark[1], "joins") && run->n_questions)
		event->ask = run->questions[run->n_questions - 1];
	event->rule = text_of(mark[2]);
	event->because = text_of(label ? "" : mark[3]);
	mark[0] = mark[1] = mark[2] = mark[3] = "";
	return label;
}

static void set_context(struct scene *scene, const RunInfo *run, struct event *event)
{
	scene->labels.size = 0;
	for (size_t i = 0; i < run->n_labels; i++)
		buffer_append(&scene->labels, run->labels[i]->label,
			      strlen(run->labels[i]->label) + 1);
	event->labels = buffer_text(&scene->labels);
	event->tool_call = buffer_text(&scene->tool_call);
}

static int record_label(struct scene *scene, RunInfo *run, struct event event, const char *label)
{
	event.label = text_of(label);
	event.cause = event.seq;
	event.what = text_of(event_op_name(event.op));
	event.op = OP(LABEL);
	event.verdict = VERDICT(UNSPECIFIED);
	event.labels = event.argv = event.cwd = event.credential = text_of("");
	event.status = 0;
	return record(scene, run, &event);
}

static int answer(struct scene *scene, char **words)
{
	if (!scene->run->n_questions)
		return fail(-ENOENT, "no question is open");
	scene->answered = scene->run->questions[0];
	scene->answer = is(words[0], "allow") ? VERDICT(ALLOW) : VERDICT(DENY);
	return record(scene, scene->run,
		      &(struct event){ .op = OP(ANSWER),
				       .verdict = scene->answer,
				       .ask = scene->answered,
				       .by = text_of(words[1]),
				       .because = text_of(words[2]) });
}

static Op op_named(const char *name)
{
	for (Op op = OP(READ); op <= OP(DNS); op++)
		if (is(name, event_op_name(op)))
			return op;
	if (is(name, "query"))
		return OP(QUERY);
	return is(name, "request") ? OP(REQUEST) : OP(UNSPECIFIED);
}

static int act(struct scene *scene, struct words *words)
{
	struct event event = { .op = op_named(words->at[1]) };
	bool is_fork = event.op == OP(FORK);
	uint64_t pid = number(words->at[0]), model = is_fork ? number(words->at[2]) : pid;
	struct process process;
	const char *label;
	RunInfo *run;
	int err;

	if (!event.op || pid >= PID_LIMIT || model >= PID_LIMIT)
		return fail(-EINVAL, "no such action or pid: %s %s", words->at[0], words->at[1]);
	process = scene->processes[model];
	run = process.start ? find_run(scene, process.run) : scene->run;
	if (!run)
		return fail(-EINVAL, "process %s is of no run", words->at[0]);
	if (is_fork || !process.start) {
		process.start = journal_next_seq(scene->journal);
		process.parent = is_fork ? (uint32_t)model : 1;
		run->pid = run->pid ?: (uint32_t)pid;
	}
	event.actor = (struct actor){
		.uid = run->owner,
		.process = { 1, (uint32_t)pid, process.start },
		.parent = { 1, process.parent, scene->processes[process.parent].start },
		.exe = text_of(process.exe),
	};
	label = set_verdict(scene, run, words, &event);
	set_context(scene, run, &event);
	set_operands(scene, words->at + 2, run, &event);
	err = record(scene, run, &event);
	return err < 0 || !label ? err : record_label(scene, run, event, label);
}

static int start_run(struct scene *scene, char **words)
{
	RunInfo run = REINS__INTERNAL__RUN_INFO__INIT;
	int err;

	run.id = (uint32_t)strtoul(words[0], NULL, 16);
	run.agent = words[1];
	run.workspace = words[2];
	run.audit = is(words[3], "audit");
	run.home = HOME;
	run.owner = 1000;
	run.policies = (char *[]){ "default" };
	run.n_policies = 1;
	run.started = scene->time + scene->pace;
	run.first_seq = journal_next_seq(scene->journal);
	err = catalog_save(scene->state_dir, &run);
	if (!err)
		err = catalog_get(scene->state_dir, run.id, &scene->run);
	if (err < 0)
		return err;
	array_push(scene->catalog.runs, scene->catalog.count, scene->run);
	return record(scene, scene->run,
		      &(struct event){ .op = OP(START),
				       .cwd = text_of(run.workspace),
				       .path = text_of(run.home) });
}

static int flush(struct scene *scene)
{
	int err = journal_flush(scene->journal, (struct bookmark){ 0 });

	for (size_t i = 0; !err && i < scene->catalog.count; i++)
		if (scene->catalog.runs[i]->last_seq > scene->saved_seq)
			err = catalog_save(scene->state_dir, scene->catalog.runs[i]);
	scene->saved_seq = journal_next_seq(scene->journal) - 1;
	return err;
}

static int direct(struct scene *scene, const char *command, char **words)
{
	if (is(command, "start"))
		return start_run(scene, words);
	if (is(command, "flush"))
		return flush(scene);
	if (is(command, "checkpoint"))
		return flush(scene) ?: journal_sign(scene->journal);
	if (is(command, "retain"))
		return journal_retain(scene->journal, (struct retention){ .size = number(*words) });
	if (is(command, "use")) {
		scene->run = find_run(scene, (uint32_t)strtoul(*words, NULL, 16));
		return scene->run ? 0 : fail(-ENOENT, "no such run: %s", *words);
	}
	if (is(command, "end") && scene->run) {
		scene->run->ended = scene->time + scene->pace;
		return record(scene, scene->run, &(struct event){ .op = OP(END) });
	}
	if (is(command, "loss") && scene->run)
		return record(scene, scene->run,
			      &(struct event){ .op = OP(LOSS),
					       .lost = number(*words),
					       .what = TEXT("the kernel's buffer was full") });
	if (is(command, "answer") && scene->run)
		return answer(scene, words);
	if (is(command, "release") && scene->run)
		return record(scene, scene->run,
			      &(struct event){ .op = OP(RELEASE),
					       .label = text_of(words[0]),
					       .by = text_of(words[1]) });
	if (is(command, "tool"))
		scene->tool_call.size = 0, buffer_add(&scene->tool_call, text_of(*words));
	else if (is(command, "wait"))
		scene->time += number(*words) * 1000000;
	else if (is(command, "pace"))
		scene->pace = number(*words) * 1000;
	else
		return fail(-EINVAL, "no such command, or no run for it: %s", command);
	return 0;
}

int scene_play(struct scene *scene, const char *format, ...)
{
	char line[MAX_LINE];
	struct words words;
	va_list arguments;
	int result;

	va_start(arguments, format);
	result = vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	result = result < MAX_LINE ? split(line, &words) : fail(-E2BIG, "the line is too long");
	if (result < 0 || !words.count)
		return result;
	return isdigit(*words.at[0]) ? act(scene, &words)
				     : direct(scene, words.at[0], words.at + 1);
}

static int replay(struct scene *scene)
{
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	int got = cursor_open(scene->state_dir, 0, &cursor);
	const struct event *event;

	if (got < 0)
		return got;
	while ((got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG)
		if (got > 0)
			remember(scene, event);
	return got;
}

int scene_open(const char *state_dir, struct scene **out)
{
	_cleanup_(scene_closep) struct scene *scene = xcalloc(1, sizeof(*scene));
	struct journal_recovery recovery;
	int err;

	*scene = (struct scene){
		.state_dir = xstrdup(state_dir),
		.time = FIRST_TIME,
		.pace = NS_PER_SECOND / 10,
		.processes = xcalloc(PID_LIMIT, sizeof(*scene->processes)),
	};
	err = journal_open(state_dir, &scene->journal, &recovery);
	if (!err)
		err = catalog_load(state_dir, &scene->catalog);
	if (!err)
		err = replay(scene);
	if (err < 0)
		return err;
	scene->saved_seq = journal_next_seq(scene->journal) - 1;
	*out = take_ptr(&scene);
	return 0;
}

void scene_close(struct scene *scene)
{
	if (!scene)
		return;
	journal_close(scene->journal);
	catalog_free(&scene->catalog);
	for (size_t i = 0; i < scene->exe_count; i++)
		free(scene->exes[i]);
	free((void *)scene->exes);
	free(scene->processes);
	buffer_free(&scene->path);
	buffer_free(&scene->to);
	buffer_free(&scene->argv);
	buffer_free(&scene->labels);
	buffer_free(&scene->tool_call);
	free(scene->state_dir);
	free(scene);
}
