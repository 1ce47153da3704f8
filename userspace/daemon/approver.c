#include "daemon/approver.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/error.h"
#include "base/file.h"
#include "daemon/errand.h"
#include "policy/approver.h"

/* From the journal, where the secrets in arguments are masked. */
static int write_input(struct errand *errand, const struct question *question)
{
	_cleanup_(buffer_free) struct buffer line = { 0 };
	_cleanup_(freep) struct event *event = NULL;
	int err = question_read(reinsd.state_dir, question->seq, &event);

	if (err < 0)
		return err;
	question_append_json(&line, question_details(question), event);
	errand->input = memfd_create("question", MFD_CLOEXEC);
	if (errand->input < 0 || write_all(errand->input, line.bytes, line.size) < 0 ||
	    lseek(errand->input, 0, SEEK_SET) < 0)
		return fail_errno("cannot write the question");
	return 0;
}

/* One line: a word, and perhaps a space and a reason. More lines could hold another word. */
static int parse_ruling(struct buffer *printed, struct ruling *out)
{
	static const char *const words[] = {
		[RULING_ALLOW] = "allow", [RULING_DENY] = "deny", [RULING_PASS] = "pass"
	};
	bool has_nul = strlen(printed->bytes) != printed->size;
	char *line = string_trim(printed->bytes);
	struct text word = { line, strcspn(line, " \t\r\n") };

	for (size_t i = 0; i < ARRAY_SIZE(words) && !has_nul && !strpbrk(line, "\r\n"); i++) {
		if (!text_equal(word, text_of(words[i])))
			continue;
		out->kind = i;
		(void)snprintf(out->reason, sizeof(out->reason), "%s",
			       string_trim(line + word.size));
		return 0;
	}
	return fail(-EBADMSG, "it printed '%.64s', not one line of allow, deny or pass", line);
}

static int consult(const struct question *question, int line, struct ruling *out)
{
	const LivePolicy *policy = question->run->policy->live;
	const Layer *layer = policy->layers[question->layer];
	/* A user's own gets the groups of the process that sent it, which may lack some. */
	struct errand errand = {
		.user = { question->run->info->owner, policy->author_groups,
			  layer->kind == LAYER_OWN ? policy->n_author_groups : 0 },
		.seconds = layer->approver->timeout ?: DEFAULT_APPROVER_SECONDS,
		.line = line,
		.command = layer->approver->command,
		.word_count = layer->approver->n_command,
		.folder = layer->approver->folder,
		/* Python would import what the run has put in the home folder. */
		.variables = (char *[]){ "PYTHONNOUSERSITE=1" },
		.variable_count = 1,
	};
	int err = write_input(&errand, question);

	if (!err)
		err = errand_run(&errand);
	if (!err)
		err = errand_check(&errand, errand_last_words(&errand));
	return err < 0 ? err : parse_ruling(&errand.output, out);
}

struct ruling approver_consult(const struct question *question, int line)
{
	struct ruling ruling = { .kind = RULING_FAULT };

	prctl(PR_SET_NAME, "reins-hearing");
	setsid(); /* a Ctrl-C for the daemon must leave this to end the approver */
	if (consult(question, line, &ruling) < 0)
		(void)snprintf(ruling.reason, sizeof(ruling.reason), "%s", failure());
	return ruling;
}
