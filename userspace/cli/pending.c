/* pending, approve and reject: the queue of questions. */
#include "cli/pending.h"

#include <ctype.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/message.h"
#include "cli/command.h"
#include "cli/steer.h"
#include "client/client.h"
#include "query/question.h"
#include "query/question_text.h"

static int show(const Question *details, bool json)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	_cleanup_(freep) struct event *event = NULL;
	int err = question_read(state_dir(), details->seq, &event);

	if (err < 0)
		return err;
	if (!json) {
		print_question(details, event, stdout);
		return 0;
	}
	question_append_json(&line, details, event);
	(void)fputs(line.bytes, stdout);
	return 0;
}

/* One that cannot be read does not hide the others. */
static int show_all(uint32_t run, bool json)
{
	int status = EXIT_YES;
	uint64_t last = 0;

	for (bool has_more = true; has_more;) {
		_cleanup_(message_freep) Response *page = NULL;
		int err = client_call(&REQUEST(PENDING, .id = run, .question = last), &page);

		if (err < 0)
			return err;
		for (size_t i = 0; i < page->n_questions; i++) {
			if (last && !json)
				putchar('\n');
			last = page->questions[i]->seq;
			if (show(page->questions[i], json) < 0) {
				say("%s", failure());
				status = EXIT_ERROR;
			}
		}
		has_more = page->has_more;
	}
	if (!last && !json)
		say("no question is open");
	return status;
}

static int run_pending(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' }, { 0 } };
	_cleanup_(catalog_free) struct catalog catalog = { 0 };
	const RunInfo *run = NULL;
	bool json = false;
	int err = 0;

	while (next_option(argc, argv, "", options) != -1)
		json = true;
	if (optind < argc)
		err = find_live_operand(argc, argv, &catalog, &run);
	return err < 0 ? err : show_all(run ? run->id : 0, json);
}

static int read_id(int argc, char **argv, uint64_t *out)
{
	char *end = NULL;

	if (argc - optind == 1 && isdigit((unsigned char)*argv[optind]))
		*out = strtoull(argv[optind], &end, 10);
	return end && !*end ? 0 : usage_error("give the id of one question, from `reins pending`");
}

static int run_approve(int argc, char **argv)
{
	static const struct option options[] = { { "always", no_argument, NULL, 'a' }, { 0 } };
	_cleanup_(message_freep) Response *response = NULL;
	_cleanup_(freep) char *scope = NULL;
	Request request = REQUEST(APPROVE);
	int err;

	while (next_option(argc, argv, "", options) != -1)
		request.always = true;
	err = read_id(argc, argv, &request.question);
	if (err >= 0)
		err = client_call(&request, &response);
	if (err < 0 || !request.always)
		return err;
	scope = escape(text_of(response->scope));
	printf("approved from now on: %s\n", scope);
	return EXIT_YES;
}

static int run_reject(int argc, char **argv)
{
	static const struct option options[] = { { "because", required_argument, NULL, 'b' },
						 { 0 } };
	Request request = REQUEST(REJECT);
	int err;

	while (next_option(argc, argv, "", options) != -1)
		request.because = optarg;
	if (request.because && strlen(request.because) > MAX_ANSWER_REASON)
		return usage_error("a reason has at most %d bytes", MAX_ANSWER_REASON);
	err = read_id(argc, argv, &request.question);
	return err < 0 ? err : client_call(&request, NULL);
}

bool first_process_is_held(uint32_t run)
{
	_cleanup_(message_freep) Response *response = NULL;

	return client_call(&REQUEST(PENDING, .id = run), &response) == 0 && response->holds_first;
}

static void announce(uint64_t question)
{
	static uint64_t announced;
	const char *sudo = getenv("SUDO_UID") && caller_is_root() ? "sudo " : "";
	_cleanup_(freep) struct event *event = NULL;

	if (question == announced || question_read(state_dir(), question, &event) < 0)
		return;
	announced = question;
	escape_serve(stderr);
	print_question_notice(event, sudo, stderr);
}

void announce_question(uint32_t run)
{
	_cleanup_(message_freep) Response *response = NULL;

	if (client_call(&REQUEST(PENDING, .id = run), &response) == 0 && response->n_questions)
		announce(response->questions[0]->seq);
}

void announce_question_of(uint32_t run, pid_t pid)
{
	_cleanup_(message_freep) Response *response = NULL;

	if (client_call(&REQUEST(PENDING, .id = run), &response) < 0)
		return;
	for (size_t i = 0; i < response->n_questions; i++) {
		const Question *question = response->questions[i];

		if (!question->is_with_approver && question->n_chain &&
		    question->chain[question->n_chain - 1]->pid == (uint32_t)pid) {
			announce(question->seq);
			return;
		}
	}
}

const struct command command_pending = {
	.name = "pending",
	.summary = "list the calls that wait for approval",
	.help = "Usage: reins pending [RUN] [--json]\n\n"
		"Lists the open questions of a run, or of all runs, oldest first. Each begins\n"
		"with its id, for `reins approve` and `reins reject`.\n\n"
		"  --json  one object a line\n" RUN_HELP,
	.run = run_pending,
};

const struct command command_approve = {
	.name = "approve",
	.summary = "let a held call go on",
	.help = "Usage: reins approve ID [--always]\n\n"
		"Lets the calls that wait for this question go on, once. `reins pending` gives\n"
		"the id.\n\n"
		"  --always  until the run ends, approve all that this rule asks about this\n"
		"            target, and print what that covers\n",
	.run = run_approve,
};

const struct command command_reject = {
	.name = "reject",
	.summary = "make a held call fail",
	.help = "Usage: reins reject ID [--because TEXT]\n\n"
		"Makes the calls that wait for this question fail with EACCES, a request\n"
		"with 403, or a statement with an SQL error. `reins pending` gives the id.\n\n"
		"  --because TEXT  a reason, for the record and for the agent\n",
	.run = run_reject,
};
