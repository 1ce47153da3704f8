/* An event in words. With a `run`, paths in its workspace start with `.`, and in its home `~`. */
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "journal/catalog.h"
#include "journal/event.h"

/* What follows the last slash. */
struct text last_name(struct text path);

/* These append to `out`, and leave the escaping to whoever shows it. `run` may be NULL. */
void describe_path(struct buffer *out, struct text path, const RunInfo *run);
/* In quotes if they are needed to show where it ends. They are not meant for a shell. */
void describe_argument(struct buffer *out, struct text argument);
/* "git commit -m 'Fix it'" */
void describe_arguments(struct buffer *out, struct text argv);
/* "example.org:443 tcp" */
void describe_endpoint(struct buffer *out, const struct event *event, const RunInfo *run);
/* Of a request or a query: "example.org", or "example.org:8443" for another port than is usual. */
void describe_server(struct buffer *out, const struct event *event);
/* "[ec2:RunInstances] ", or nothing. */
void describe_aws_action(struct buffer *out, const struct event *event);
/* "POST example.org/send?to=all", or "a connection to example.org" if all of it was refused. */
void describe_request(struct buffer *out, const struct event *event);
/* What the operation was done to: "./a -> ./b", "git commit -m 'Fix it'", "example.org:443 tcp". */
void describe_target(struct buffer *out, const struct event *event, const RunInfo *run);
/* Of a `label` event: "read ./customers/list.csv". */
void describe_cause(struct buffer *out, const struct event *label, const RunInfo *run);
/* "rejected by user:dev: Not today." */
void describe_answer(struct buffer *out, const struct event *answer);
/* "approved" or "rejected" */
const char *answer_name(Verdict verdict);
/* '!' for a denial, '?' for what concerns a question, '#' for a label, and otherwise ' '. */
char event_mark(const struct event *event);
/* The end of such a description that matters least. */
enum cut target_cut(Op op);
/* "denied", "would be killed" and so on; "" for what is allowed unasked or only observed. */
const char *describe_verdict(const struct event *event);
/* All of it, with the verdict first: "denied: read /etc/shadow". */
void describe_event(struct buffer *out, const struct event *event);

/* Its rule says little then: the cause is in `because`. */
bool is_gateways_refusal(const struct event *event);
/* Takes the first line off a `body` or an `sql`, or returns false if none is left. */
bool body_next_line(struct text *body, struct text *line);
