/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * One action of an agent, from the hook's first look to its verdict and record. It is too large
 * for the stack, and a task can be preempted in a hook, so it is claimed from a pool.
 */
#pragma once

#include "dns.h"
#include "origin.h"
#include "subject.h"

/* A file, under every name that it has in the run's view. */
struct place {
	u64 dentry;
	u64 directory; /* its parent, or itself if it is one */
	u64 stamp;     /* of that directory; see place.h */
	bool is_directory;
	bool unplaced;	 /* its filesystem was mounted after the run began, or never */
	bool unfinished; /* it cannot be judged */
	u8 names;
	u32 length;
	u32 leaf_length;
	u64 leaf[CHUNK_SIZE / sizeof(u64) + 1]; /* a file's own name, and a word of zeroes */
	struct position positions[MAX_NAMES];
	struct path_text text; /* the name for the record; empty for the root */
	char slack[MAX_PATH];  /* lets the verifier see that a head and a tail fit */
};

enum {
	MAX_FOUND_NAMES = 16,
};

/* An anchor's name, followed by the text of a walk from `offset` on. */
struct found_name {
	u32 anchor_name;
	u32 offset;
};

/* The way up from a file to the root. */
struct walk {
	u64 start;
	u64 dentry;
	u64 stamp;
	u64 mount;
	u64 mount_root;
	u64 object, inode; /* the anchor looked for */
	u32 offset;	   /* where `text` starts; it grows to the left */
	u32 mount_offset;  /* the offset at mount_root, if it was passed */
	u32 count, links;  /* names found, and how many of them are other hard links */
	u32 best_rank;
	struct found_name best, found[MAX_FOUND_NAMES];
	bool done, cacheable, is_directory;
	struct position position;
	struct path_text text;
};

/* The way through a list of arguments in user memory. */
struct arguments {
	u64 vector; /* of pointers; 0 if the strings follow one another */
	u64 address;
	u32 pointer_size;
	u32 index, first, count;
	u32 state;
	u32 room; /* in the record */
	bool in_word, judged, failed;
	bool digested, name_digested; /* into action->digest; the second is for the first word */
	char chunk[CHUNK_SIZE + 8];
};

/* See SUPPOSE_UNKNOWN. */
struct survey {
	struct decision decision;
	struct notes notes;
};

/* What tools.h needs for the time of one action. */
struct tool_work {
	bool is_wanted;		 /* the run's processes are told apart */
	bool is_starting;	 /* as in process_tools */
	bool has_view, has_root; /* as in run_context, when the action began */
	u8 withholding;		 /* the remark for an `allow` that does not count */
	bool finding;		 /* of a loop */
	u64 cursor;
	struct decision kept;
	struct tool_search search;
};

enum asking {
	ASKING_PEER,
	ASKING_HELLO,
	ASKING_COUNT,
};

/* What a socket is to remember of the action; see flow.h. */
struct grounds {
	u64 peer;		  /* a digest */
	u64 asking[ASKING_COUNT]; /* digests of that and of the rule that asks, or 0 */
	struct decision of_hello;
	bool is_shared; /* several layers ask */
	bool is_first;	/* its connect() left the question to this send */
};

enum {
	MAX_FIELDS_SIZE = 4 * MAX_PATH + MAX_RECORDED_ARGS - 256,
};

struct action {
	u64 claimed;
	u64 seed; /* for what is cached: a secret that differs from one policy to the next */
	u32 run_slot;
	tables_ref tables;
	u32 denied; /* as in tables_header */
	u32 size;   /* of the fields */
	bool has_file_anchors;
	bool can_wait;	/* its system call can be started again */
	bool silent;	/* if it is allowed, a later hook records it */
	bool quiet;	/* a refusal only sends the caller another way, and is no event */
	bool is_sequel; /* an earlier hook of the same call has asked about it, and counted it */
	bool is_held;
	/* Digests that say what a question is about. Where one is 0, that of all fields is taken.
	 */
	u64 target, particulars;
	u64 digest; /* in the making */
	struct endpoint endpoint;
	struct traffic traffic;
	struct grounds grounds;
	struct decision kept, source;
	struct matcher matcher;
	struct tool_work tools;
	union {
		struct {
			struct path_text called_as;
			struct place file, other;
			struct walk walk;
			struct survey surveys[2];
		};
		struct {
			struct host host;
			struct dns dns;
			struct packet packet;
			struct socket_id socket;
			struct origin origin;
			char origin_slack[CHUNK_SIZE]; /* lets the verifier see that a name fits */
			/* Loops keep these here, where the verifier does not follow their values.
			 */
			u64 weight, kept_weight;
			u32 way, question, names_size;
			u8 kept_refusal;
			bool is_bound, is_taken;
		};
	};
	struct record record;
	/* The slack lets the verifier see that any one field fits. */
	char fields[MAX_FIELDS_SIZE + sizeof(struct field_header) + MAX_PATH];
	struct arguments arguments;
};
_Static_assert(offsetof(struct action, fields) < 1 << 15,
	       "one instruction reaches any part of the record");
_Static_assert(offsetof(struct action, fields) ==
		       offsetof(struct action, record) + sizeof(struct record),
	       "the fields follow the record");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_ACTIONS);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct action));
} actions_map __weak SEC(".maps");

enum {
	/* Beside the bits of the rights, which the guard's rules for files and sockets always set.
	 */
	DENIED_NETWORK = 1 << 8,
};

enum outcome {
	OUTCOME_PROCEED,
	OUTCOME_REFUSE,
	OUTCOME_CROSS_DEVICE,
	OUTCOME_RESTART,
};

/* Returns an index of actions_map. If there is none, it has counted a lost event. */
int action_claim(u32 run_slot, u32 op);
/*
 * Records the action so far and forgets its fields, for a hook that sees two in one. If it is
 * allowed, this sets its labels. Returns whether the record found room.
 */
int action_record(struct action *action);
/* Settles, records, kills if that is the verdict, and releases the action. */
int action_conclude(struct action *action);
/* Adds a field, from kernel memory. */
int action_add(struct action *action, u32 field, u64 address, u32 size);
int action_add_string(struct action *action, u32 field, u64 address);
/* Notes the run's first view, and that it has been root. */
int tools_note_past(struct action *action);
/* Puts the current process's tools into the situation. Returns whether they are up to date. */
int tools_load(struct action *action);
/* Brings them up to date first. This is slow, and uses action->other. */
int tools_refresh(struct action *action);

static __always_inline void action_release(struct action *action)
{
	__sync_lock_test_and_set(&action->claimed, 0);
}

/* Its bytes follow the header. With NULL, the record is full. */
static __always_inline struct field_header *field_begin(struct action *action, u32 field)
{
	struct field_header *header;
	u64 used = action->size;

	barrier_var(used);
	if (used > MAX_FIELDS_SIZE) {
		action->record.flags |= RECORD_TRUNCATED;
		return NULL;
	}
	header = (struct field_header *)(action->fields + used);
	header->field = field;
	return header;
}

static __always_inline int field_end(struct action *action, struct field_header *header, u32 size)
{
	header->size = size;
	action->size += sizeof(*header) + size;
	return 0;
}

/* Adds a field from the stack or a map. The assignment moves whole words, unlike a memcpy. */
#define action_add_value(action, field, value) \
	({ \
		struct field_header *added = field_begin(action, field); \
		if (added) { \
			*(__typeof_unqual__(*(value)) *)(added + 1) = *(value); \
			field_end(action, added, sizeof(*(value))); \
		} \
		0; \
	})

static __always_inline struct action *action_at(int index)
{
	return index < 0 ? NULL : bpf_map_lookup_elem(&actions_map, &index);
}

/* An action of the current task that is only observed. */
static __always_inline struct action *observation_begin(int run_slot, enum op op)
{
	struct action *action = action_at(action_claim(run_slot, op));

	if (action)
		describe_actor(&action->record.actor, bpf_get_current_task_btf());
	return action;
}

static __always_inline void action_take_tools(struct action *action,
					      const struct task_struct *current)
{
	if (!action->tools.has_view || (!action->tools.has_root && !current->real_cred->euid.val))
		tools_note_past(action);
	if (action->tools.is_wanted && !tools_load(action))
		tools_refresh(action);
}

/* An action of the current task that gets a verdict. With NULL, the hook must refuse. */
static __always_inline struct action *action_begin(int run_slot, enum op op)
{
	struct action *action = action_at(action_claim(run_slot, op));
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!action)
		return NULL;
	describe_actor(&action->record.actor, task);
	action->record.flags = RECORD_JUDGED;
	action->can_wait = true;
	action->matcher.situation.task = task->pid;
	action_take_tools(action, task);
	return action;
}

/* What the hook returns. The verifier wants to see constants here. */
static __always_inline int action_end(struct action *action)
{
	switch (action_conclude(action)) {
	case OUTCOME_PROCEED:
		return 0;
	case OUTCOME_CROSS_DEVICE:
		return -EXDEV;
	case OUTCOME_RESTART:
		return -ERESTARTNOINTR;
	default:
		return -EACCES;
	}
}

/* One that is asked about is neither of these, until action_settle() has found its answer. */
static __always_inline bool action_is_allowed(const struct action *action)
{
	return action->matcher.decision.verdict == VERDICT_ALLOW;
}

static __always_inline bool action_is_refused(const struct action *action)
{
	return action->matcher.decision.verdict >= VERDICT_DENY;
}

static __always_inline void action_mark_sequel(struct action *action)
{
	action->is_sequel = true;
	action->matcher.situation.supposition = SUPPOSE_COUNTED;
}

/* Refuses on reins' own account, unless a rule already does. */
static __always_inline void action_refuse(struct action *action, enum refusal refusal)
{
	if (action_is_refused(action))
		return;
	action->matcher.decision.verdict = VERDICT_DENY;
	action->record.refusal = refusal;
}

/* What cannot be judged is refused, if any rule might have refused it. */
static __always_inline void action_give_up(struct action *action, u32 rights)
{
	action->record.flags |= RECORD_TRUNCATED;
	if (action->denied & rights)
		action_refuse(action, REFUSAL_UNJUDGEABLE);
}
