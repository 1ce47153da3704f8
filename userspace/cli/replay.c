#include <inttypes.h>

#include "base/error.h"
#include "base/message.h"
#include "cli/command.h"
#include "cli/layers.h"
#include "cli/reading.h"
#include "cli/replay_output.h"
#include "journal/folder.h"
#include "policy/resolve.h"
#include "replay/exported.h"

/* One run of the record. */
struct subject {
	RunInfo *run;
	struct layers layers;
	struct replay *replay; /* NULL if it is passed over, or could not be opened */
	char *fault;
	uint64_t last_seq;
	uint64_t *seqs; /* of the events that a file has given, ascending */
	size_t seq_count;
	bool has_ended;
};

struct session {
	struct strings policies;
	const char *reference, *file, *state_dir;
	char *workspace, *home;
	bool as_json, audit, is_strict;

	struct dictionary ids;
	struct subject *subjects;
	size_t subject_count;
	bool is_damaged;
};

static void session_free(struct session *session)
{
	for (size_t i = 0; i < session->subject_count; i++) {
		replay_closep(&session->subjects[i].replay);
		layers_free(&session->subjects[i].layers);
		run_info_free(session->subjects[i].run);
		free(session->subjects[i].fault);
		free(session->subjects[i].seqs);
	}
	free(session->subjects);
	dictionary_free(&session->ids);
	strings_free(&session->policies);
	free(session->workspace);
	free(session->home);
}

static bool follow_none(const struct link *link, void *data)
{
	(void)link;
	(void)data;
	return false;
}

/* It is a folder of the machine that recorded the run, so none of our links counts. */
static int take_folder(const char *option, char **out)
{
	if (*optarg != '/')
		return usage_error("%s takes the absolute path that the run had, not '%s'", option,
				   optarg);
	free(take_ptr(out));
	return path_resolve("/", optarg, follow_none, NULL, out);
}

static int read_options(struct session *session, int argc, char **argv)
{
	static const struct option options[] = {
		{ "policy", required_argument, NULL, 'p' },
		{ "from", required_argument, NULL, 'f' },
		{ "state-dir", required_argument, NULL, 'd' },
		{ "workspace", required_argument, NULL, 'w' },
		{ "home", required_argument, NULL, 'o' },
		{ "audit", no_argument, NULL, 'a' },
		{ "strict", no_argument, NULL, 's' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	int err = 0;

	for (int option; !err && (option = next_option(argc, argv, "p:", options)) != -1;) {
		if (option == 'p')
			strings_take(&session->policies, xstrdup(optarg));
		else if (option == 'f' && session->file)
			err = usage_error("give one --from; join several files with cat");
		else if (option == 'f')
			session->file = optarg;
		else if (option == 'd')
			session->state_dir = optarg;
		else if (option == 'w')
			err = take_folder("--workspace", &session->workspace);
		else if (option == 'o')
			err = take_folder("--home", &session->home);
		session->audit |= option == 'a';
		session->is_strict |= option == 's';
		session->as_json |= option == 'j';
	}
	return err;
}

static int check_options(struct session *session, int argc, char **argv)
{
	session->reference = argv[optind];
	if (argc - optind > 1)
		return usage_error("name one run at most; each policy needs its own -p");
	if (!session->reference && !session->file)
		return usage_error("name a run, or an exported file with --from");
	if (session->file && session->state_dir)
		return usage_error("--from and --state-dir do not go together");
	return session->policies.count ? 0 : usage_error("name a policy with -p");
}

static int open_replay(const struct session *session, struct subject *subject)
{
	const RunInfo *run = subject->run;
	const struct policy_context context = { .home = run->home, .workspace = run->workspace };
	int err;

	if (*run->workspace != '/' || *run->home != '/')
		return fail(-ENOENT,
			    "the file does not tell what ./ and ~/ stood for in the run %s; export "
			    "it whole, with no filter, or give --workspace and --home",
			    run_id_format(run->id).text);
	err = layers_load(session->policies.list, session->policies.count, &context,
			  &subject->layers);
	for (size_t i = 0; i < subject->layers.count; i++)
		subject->layers.list[i]->audit |= session->audit;
	return err < 0 ? err
		       : replay_open(subject->layers.list, subject->layers.count, &subject->replay);
}

static struct subject *add_subject(struct session *session, RunInfo run)
{
	run.workspace = session->workspace ?: run.workspace;
	run.home = session->home ?: run.home;
	array_push(session->subjects, session->subject_count,
		   (struct subject){ .run = message_copy(&run) });
	return &session->subjects[session->subject_count - 1];
}

static void show_event(struct subject *subject, const struct event *event)
{
	/* An exporter may send an event again. */
	if (!subject->replay || subject->has_ended || event->seq <= subject->last_seq)
		return;
	subject->last_seq = event->seq;
	replay_event(subject->replay, event);
	subject->has_ended = event->op == REINS__V1__OP__OP_END;
	if (subject->has_ended)
		replay_finish(subject->replay);
}

/* A loss of the whole host may be any live run's. */
static void show_host_event(const struct session *session, const struct event *event)
{
	for (size_t i = 0; event->op == REINS__V1__OP__OP_LOSS && i < session->subject_count; i++)
		show_event(&session->subjects[i], event);
}

static int read_journal(struct session *session)
{
	_cleanup_(record_source_close) struct record_source source = { .state_dir =
									       session->state_dir };
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	struct filter filter = FILTER_ALL;
	const struct event *event;
	struct subject *subject;
	int got = record_source_open(&source, session->reference);

	if (got < 0)
		return got;
	filter.run = source.run;
	subject = add_subject(session, *source.run);
	got = open_replay(session, subject);
	if (!got)
		got = filter_open_cursor(&filter, source.state_dir, &cursor);
	if (got < 0)
		return got;
	while ((got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG) {
		if (got < 0) {
			say("%s", failure());
			session->is_damaged = true;
		} else if (event->actor.run == source.run->id) {
			show_event(subject, event);
		} else if (!event->actor.run) {
			show_host_event(session, event);
		}
	}
	if (cursor_missed(cursor))
		say("some of the run's events are gone; the journal's retention removed them");
	if (!got && !subject->last_seq)
		return fail(-ENOENT, "the journal has no event of this run");
	return got;
}

/* Which run a name or a prefix means is known only at the file's end. */
static void meet_run(struct session *session, const struct event *first)
{
	bool starts = first->op == REINS__V1__OP__OP_START;
	_cleanup_(freep) char *agent = text_to_string(first->actor.agent);
	_cleanup_(freep) char *workspace = text_to_string(starts ? first->cwd : text_of(""));
	_cleanup_(freep) char *home = text_to_string(starts ? first->path : text_of(""));
	const char *reference = session->reference;
	RunInfo run = REINS__INTERNAL__RUN_INFO__INIT;
	struct subject *subject;

	run.id = first->actor.run;
	run.agent = agent;
	run.workspace = workspace;
	run.home = home;
	subject = add_subject(session, run);
	if (reference && strcmp(reference, agent) != 0 &&
	    strncasecmp(run_id_format(run.id).text, reference, strlen(reference)) != 0)
		return;
	if (open_replay(session, subject) < 0)
		subject->fault = xstrdup(failure());
}

/* An event that comes late would be passed over, like one that comes again. */
static void check_order(struct subject *subject, const struct event *event)
{
	if (!subject->replay || subject->fault)
		return;
	if (event->seq > subject->last_seq) {
		if (!subject->has_ended)
			array_push(subject->seqs, subject->seq_count, event->seq);
	} else if (!bsearch(&event->seq, subject->seqs, subject->seq_count, sizeof(event->seq),
			    seq_compare)) {
		subject->fault = xasprintf("the file is out of order: event %" PRIu64
					   " of the run %s comes after event %" PRIu64
					   "; sort it by 'seq', or export it again",
					   event->seq, run_id_format(subject->run->id).text,
					   subject->last_seq);
	}
}

static int read_file(struct session *session)
{
	bool is_stdin = strcmp(session->file, "-") == 0;
	const char *name = is_stdin ? "standard input" : session->file;
	_cleanup_(fclosep) FILE *file = is_stdin ? NULL : fopen(name, "re");
	_cleanup_(exported_closep) struct exported *exported = NULL;
	const struct event *event;
	int got;

	if (!is_stdin && !file)
		return fail_errno("cannot read %s", name);
	exported = exported_open(file ?: stdin, name);
	while ((got = exported_next(exported, &event)) > 0) {
		uint32_t number;

		if (!event->actor.run) {
			show_host_event(session, event);
			continue;
		}
		number = dictionary_add(&session->ids, text_of_value(&event->actor.run));
		if (number > session->subject_count)
			meet_run(session, event);
		check_order(&session->subjects[number - 1], event);
		show_event(&session->subjects[number - 1], event);
	}
	if (!got && !session->subject_count)
		return fail(-ENODATA, "%s has no event of any run", name);
	return got;
}

/* With no RUN, it leaves `out` NULL. */
static int choose_run(const struct session *session, const RunInfo **out)
{
	_cleanup_(freep) RunInfo **runs =
		(RunInfo **)xcalloc(session->subject_count, sizeof(*runs));
	const struct catalog catalog = { .runs = runs, .count = session->subject_count };
	int err = 0;

	for (size_t i = 0; i < catalog.count; i++)
		runs[i] = session->subjects[i].run;
	if (session->file && session->reference)
		err = catalog_find(&catalog, session->reference, out);
	if (err == -ENOENT)
		return fail(err, "the file has no run '%s'; name none, to replay all that it has",
			    session->reference);
	for (size_t i = 0; !err && i < catalog.count; i++)
		if (session->subjects[i].fault && (!*out || *out == runs[i]))
			err = fail(-EINVAL, "%s", session->subjects[i].fault);
	return err;
}

static int print_results(const struct session *session, const RunInfo *chosen)
{
	bool differs = false, is_first = true;

	for (size_t i = 0; i < session->subject_count; i++) {
		const struct subject *subject = &session->subjects[i];
		const struct replay_result *result;

		if (!subject->replay || (chosen && chosen != subject->run))
			continue;
		result = replay_finish(subject->replay);
		if (!is_first && !session->as_json)
			putchar('\n');
		is_first = false;
		(session->as_json ? replay_print_json : replay_print)(subject->run, result);
		replay_tell_gaps(subject->run, result);
		differs |= result->findings.changed ||
			   (session->is_strict && (result->findings.undecidable || result->losses ||
						   !result->has_start || !result->has_end));
	}
	if (session->is_damaged)
		return EXIT_ERROR;
	return differs ? EXIT_NO : EXIT_YES;
}

static int run_replay(int argc, char **argv)
{
	_cleanup_(session_free) struct session session = { 0 };
	const RunInfo *chosen = NULL;
	int err = read_options(&session, argc, argv);

	if (!err)
		err = check_options(&session, argc, argv);
	if (!err)
		err = session.file ? read_file(&session) : read_journal(&session);
	if (!err)
		err = choose_run(&session, &chosen);
	return err < 0 ? err : print_results(&session, chosen);
}

const struct command command_replay = {
	.name = "replay",
	.summary = "show which of a run's verdicts a policy would change",
	.help = "Usage: reins replay RUN -p POLICY... [OPTION]...\n"
		"       reins replay [RUN] --from FILE -p POLICY... [OPTION]...\n"
		"\n"
		"Runs a recorded run through a policy, with its labels, tools and limits, and\n"
		"prints the verdicts that would change, by rule. Exits with 1 if there are any.\n"
		"RUN is an id, the start of one, or an agent's name.\n"
		"\n"
		"  -p, --policy POLICY  a file or a pack; each is a layer\n"
		"  --from FILE          read what `reins export` wrote, as json or protobuf, with\n"
		"                       no root or daemon; - is standard input. With no RUN, all\n"
		"                       its runs are replayed\n"
		"  --workspace DIR      what ./ stood for, if the record does not say\n"
		"  --home DIR           likewise, ~/\n"
		"  --audit              take the policies as `reins run --audit` does\n"
		"  --strict             also exit with 1 if an action is undecidable, or the\n"
		"                       record is incomplete\n"
		"  --json               one object a line\n"
		"  --state-dir DIR      read another state folder, such as a copy\n",
	.run = run_replay,
};
