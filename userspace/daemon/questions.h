/* The open questions. Each begins with the event of a held call, and ends with one `answer`. */
#pragma once

#include "daemon/runs.h"
#include "kernel/ring.h"
#include "query/question.h"

struct question {
	uint64_t seq;
	struct run *run;
	u64 digest, scope;
	char *scope_in_words;
	uint32_t seconds; /* that it may stay open */
	uint64_t deadline;
	Question *details;	 /* its chain, and what became of it with the approver */
	size_t layer;		 /* whose approver may answer */
	struct hearing *hearing; /* while that approver runs */
};

struct answer {
	bool allows;
	const char *by;
	const char *because; /* may be NULL */
};

/* Before the ring is read: answers what the last daemon left open. */
void questions_close_old(void);
/* From here on, the kernel holds calls for this daemon. */
void questions_open(void);
/* Denies what is open, and has the kernel deny what would be asked. */
void questions_close(void);
/* After each write to the journal. While that fails, the ring is not read, so nothing is asked. */
void questions_follow_journal(bool is_writable);

/* Before and after an action's event goes to the journal. */
void questions_annotate(struct run *run, const struct ring_record *record, struct event *event);
void questions_take(struct run *run, const struct ring_record *record, const struct event *event);

/* The calls go on once the answer is in the journal, which is soon. It frees the question. */
void question_answer(struct question *question, struct answer answer);
/* Does now what would be done soon, and withdraws the questions that no call waits for. */
int questions_update(void);
/* Has the queue looked at soon, as when a run is resumed. */
void questions_hurry(void);
/* The question's details as they are now. They last as long as it does. */
Question *question_details(const struct question *question);

/* The run is about to have this policy. If its layers are new, its held calls are judged again. */
void questions_follow_policy(struct run *run, const struct policy *policy);
/* The run is over, or no longer governed. */
void questions_end_run(struct run *run, bool is_detached);
