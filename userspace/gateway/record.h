/* A request's or a statement's record for the daemon, in the form of the kernel's. */
#pragma once

#include "base/buffer.h"
#include "gateway/subject.h"
#include "gateway/wire.h"

/* What was decided, and on what grounds. */
struct judgement {
	u32 policy;
	struct decision decision;
	u64 labels;
	u16 withheld;	  /* as in struct situation */
	u64 question;	  /* whose answer decided, or 0 */
	struct gain gain; /* the labels that it sets */
};

void judgement_take(struct judgement *judgement, const struct matcher *matcher);

/* Starts the one record that is in the making. `remark` is added to the rule's reason, or NULL. */
void record_begin(const struct origin *origin, struct subject subject,
		  const struct judgement *judgement, const char *remark);
/* An empty value is left out, and a long one is shortened. */
void record_add(enum field field, struct text value);
void record_mark_truncated(void);
struct text record_bytes(void);
/* As a request that must end up in the journal. */
void record_send(enum note_type type, u64 id, u16 status);
