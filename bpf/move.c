// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Renames and hard links: a second name must not give a file more rights than its first. */
#include "ask.h"
#include "marks.h"
#include "place.h"

/* Keeps a refusal of the first name that the second would not have. */
static __always_inline void keep_if_shed(u8 *verdict, u16 *rule, u8 before, u16 its_rule, u8 after)
{
	if (before >= VERDICT_DENY && after < VERDICT_DENY && *verdict < VERDICT_DENY) {
		*verdict = VERDICT_DENY;
		*rule = its_rule;
	}
}

/* Even under the same rule, the new name may have a standing approval to be read. */
static __always_inline bool sheds_question(u8 before, u16 its_rule, u8 after, u16 new_rule,
					   u32 right)
{
	return before == VERDICT_ASK && after < VERDICT_DENY &&
	       (its_rule != new_rule || right == RIGHT_READ);
}

static __always_inline void keep_questions(struct action *action, const struct decision *before,
					   const struct decision *after, u32 right)
{
	struct decision *kept = &action->kept;

	if (sheds_question(before->verdict, before->rule, after->verdict, after->rule, right) ||
	    (before->verdict == VERDICT_ASK && after->verdict == VERDICT_ASK &&
	     before->other_askers != after->other_askers)) {
		decision_note_asking(kept, before->asking_layer, before->rule,
				     (u32)rule_key(action->tables, before->rule));
		if (kept->verdict == VERDICT_ALLOW) {
			kept->verdict = VERDICT_ASK;
			kept->rule = before->rule;
		}
	}
	if (kept->would == VERDICT_ALLOW &&
	    sheds_question(before->would, before->would_rule, after->would, after->would_rule,
			   right)) {
		kept->would = VERDICT_ASK;
		kept->would_rule = before->would_rule;
	}
}

/* What the rules say of one name, whatever the run's labels, the program and the limits. */
__noinline int survey(struct action *action, const struct place *place, u32 right,
		      struct survey *out)
{
	struct situation *situation;

	if (!action || !place || !out)
		return 0;
	situation = &action->matcher.situation;
	action->matcher.decision = decision_none();
	situation->supposition = SUPPOSE_UNKNOWN;
	situation->notes.count = situation->notes.kinds = 0;
	place_judge(action, place, right);
	situation->supposition = SUPPOSE_NOTHING;
	out->decision = action->matcher.decision;
	out->notes = situation->notes;
	return 0;
}

__noinline int notes_have(const struct notes *notes, u32 rule)
{
	for (u32 i = 0; notes && i < MAX_NOTES && i < *(const volatile u32 *)&notes->count; i++)
		if (notes->list[i].rule == rule)
			return true;
	return false;
}

/* The first rule of a kind that is among one name's notes, and not among the other's. */
__noinline int first_missing(const struct notes *one, const struct notes *other, u32 kind)
{
	for (u32 i = 0; one && i < MAX_NOTES && i < *(const volatile u32 *)&one->count; i++)
		if (one->list[i].kinds & kind && !notes_have(other, one->list[i].rule))
			return one->list[i].rule;
	return NO_RULE;
}

/* A rule with conditions that holds the file back, or would set it free, under one name only. */
static __always_inline void keep_if_conditional(struct decision *kept, const struct survey *before,
						const struct survey *after)
{
	u16 rule = after->decision.verdict < VERDICT_DENY
			   ? first_missing(&before->notes, &after->notes, NOTE_REFUSES)
			   : NO_RULE;

	if (rule == NO_RULE &&
	    first_missing(&after->notes, &before->notes, NOTE_PERMITS) != NO_RULE)
		rule = before->decision.verdict ? before->decision.rule
						: first_missing(&before->notes, NULL, NOTE_REFUSES);
	if (rule != NO_RULE && kept->verdict < VERDICT_DENY) {
		kept->verdict = VERDICT_DENY;
		kept->rule = rule;
	}
}

/* To move a file out of the reach of a label's rule sets that label, as a copy would. */
__noinline int keep_labels(struct action *action, const struct notes *before,
			   const struct notes *after)
{
	if (!action || !before)
		return 0;
	for (u32 i = 0; i < MAX_NOTES && i < *(const volatile u32 *)&before->count; i++)
		if (before->list[i].kinds & NOTE_LABELS && !notes_have(after, before->list[i].rule))
			rule_gain(action->tables, &action->matcher.situation, before->list[i].rule);
	return 0;
}

__noinline int judge_gain(struct action *action, const struct place *from, const struct place *to,
			  u32 right)
{
	struct survey *before, *after;
	struct decision *kept;

	if (!action || action_is_refused(action))
		return 0;
	before = &action->surveys[0];
	after = &action->surveys[1];
	kept = &action->kept;
	*kept = action->matcher.decision;
	survey(action, from, right, before);
	if (!(before->decision.verdict | before->decision.would |
	      (before->notes.kinds & (NOTE_REFUSES | NOTE_LABELS)))) {
		action->matcher.decision = *kept;
		return 0;
	}
	survey(action, to, right, after);
	keep_if_shed(&kept->verdict, &kept->rule, before->decision.verdict, before->decision.rule,
		     after->decision.verdict);
	keep_if_shed(&kept->would, &kept->would_rule, before->decision.would,
		     before->decision.would_rule, after->decision.would);
	keep_if_conditional(kept, before, after);
	keep_labels(action, &before->notes, &after->notes);
	keep_questions(action, &before->decision, &after->decision, right);
	action->matcher.decision = *kept;
	if (before->notes.count > MAX_NOTES || after->notes.count > MAX_NOTES)
		action_give_up(action, 1U << right);
	return 0;
}

/* Each name of one directory is paired with a name of the other, so the strictest agree too. */
__noinline int judge_tree_move(struct action *action, const struct place *from,
			       const struct place *to)
{
	if (!action || !from || !to)
		return 0;
	for (unsigned i = 0; i < MAX_NAMES; i++) {
		u32 from_names = *(volatile u8 *)&from->names,
		    to_names = *(volatile u8 *)&to->names;

		if (i >= from_names && i >= to_names)
			break;
		if (!same_beneath(action->tables, &action->matcher,
				  &from->positions[i < from_names ? i : 0],
				  &to->positions[i < to_names ? i : 0]))
			action_refuse(action, REFUSAL_DIRECTORY_MOVE);
	}
	return 0;
}

/* What a file of this type gains by going from one name to the other. */
static __always_inline int judge_passage(struct action *action, const struct place *from,
					 const struct place *to, u32 type)
{
	if (type == S_IFDIR)
		return judge_tree_move(action, from, to);
	/* A symlink has no rights of its own. */
	if (type == S_IFLNK)
		return 0;
	if (type == S_IFSOCK)
		judge_gain(action, from, to, RIGHT_CONNECT);
	judge_gain(action, from, to, RIGHT_READ);
	judge_gain(action, from, to, RIGHT_WRITE);
	return judge_gain(action, from, to, RIGHT_EXEC);
}

static __always_inline void find_both(struct action *action, const struct dentry *from,
				      const struct dentry *to, bool is_directory)
{
	place_find(action, &action->file, from, is_directory);
	place_find(action, &action->other, to, is_directory);
	place_record(action, &action->file, FIELD_PATH);
	place_record(action, &action->other, FIELD_TO);
}

/* Copying cannot move what the guard protects, so that refusal is the guard's own. */
static __always_inline void blame_guard(struct action *action)
{
	struct decision *decision = &action->matcher.decision;

	action->kept = *decision;
	*decision = decision_none();
	place_judge_removal(action, &action->file);
	if (action_is_refused(action) && rule_is_in_first_layer(action->tables, decision->rule))
		action->record.refusal = REFUSAL_NONE;
	else
		*decision = action->kept;
}

/* With no second file, `other` is the first again. */
static __always_inline int end_move(struct action *action, const struct dentry *moved,
				    const struct dentry *other)
{
	if (!host_carries())
		return action_end(action);
	marks_check_room(action);
	action_settle(action);
	if (action_is_allowed(action)) {
		marks_follow_move(action, address_of(moved->d_inode));
		marks_follow_move(action, address_of(other->d_inode));
	}
	return action_end(action);
}

SEC("lsm/path_rename")
int BPF_PROG(on_rename, const struct path *from_directory, struct dentry *from,
	     const struct path *to_directory, struct dentry *to, unsigned int flags)
{
	int slot = current_slot();
	struct action *action;
	u32 type, replaced;

	if (slot < 0)
		return 0;
	action = action_begin(slot, OP_RENAME);
	if (!action)
		return -EACCES;
	type = file_type(from);
	replaced = file_type(to);
	find_both(action, from, to, type == S_IFDIR);
	place_judge(action, &action->file, RIGHT_DELETE);
	place_judge(action, &action->other, RIGHT_WRITE);
	if (replaced)
		place_judge(action, &action->other, RIGHT_DELETE);
	judge_passage(action, &action->file, &action->other, type);
	if (flags & RENAME_EXCHANGE) {
		place_find(action, &action->file, from, replaced == S_IFDIR);
		place_find(action, &action->other, to, replaced == S_IFDIR);
		place_judge(action, &action->other, RIGHT_DELETE);
		place_judge(action, &action->file, RIGHT_WRITE);
		judge_passage(action, &action->other, &action->file, replaced);
	}
	if (action->record.refusal == REFUSAL_DIRECTORY_MOVE)
		blame_guard(action);
	return end_move(action, from, flags & RENAME_EXCHANGE ? to : from);
}

SEC("lsm/path_link")
int BPF_PROG(on_link, struct dentry *from, const struct path *to_directory, struct dentry *to)
{
	int slot = current_slot();
	struct action *action;
	u32 type;

	if (slot < 0)
		return 0;
	action = action_begin(slot, OP_LINK);
	if (!action)
		return -EACCES;
	type = file_type(from);
	find_both(action, from, to, false);
	place_judge(action, &action->other, RIGHT_WRITE);
	if (type != S_IFDIR)
		judge_passage(action, &action->file, &action->other, type);
	return end_move(action, from, from);
}
