/* Renames and hard links, as bpf/move.c judges them: a new name must give no more rights. */
#include "replay/hearing.h"

/* What the rules say of one name, whatever the labels, the program and the limits. */
struct view {
	struct decision decision;
	struct notes notes;
};

static void take_view(struct hearing *hearing, const struct position *position, enum right right,
		      struct view *out)
{
	struct matcher *matcher = hearing->matcher;
	struct situation *situation = &matcher->situation;
	const struct decision kept = matcher->decision;
	u8 supposition = situation->supposition;

	matcher->decision = decision_none();
	situation->supposition = SUPPOSE_UNKNOWN;
	situation->notes.count = situation->notes.kinds = 0;
	judge(hearing->tables, matcher, position, right);
	*out = (struct view){ matcher->decision, situation->notes };
	situation->supposition = supposition;
	matcher->decision = kept;
}

static bool has_note(const struct notes *notes, u16 rule)
{
	for (u32 i = 0; i < notes->count; i++)
		if (notes->list[i].rule == rule)
			return true;
	return false;
}

static u16 first_only_in(const struct notes *one, const struct notes *other, enum note_kind kind)
{
	for (u32 i = 0; i < one->count; i++)
		if (one->list[i].kinds & kind && !has_note(other, one->list[i].rule))
			return one->list[i].rule;
	return NO_RULE;
}

static void impose(u8 *verdict, u16 *rule, enum verdict least, u16 its_rule)
{
	if (*verdict < least && its_rule != NO_RULE) {
		*verdict = least;
		*rule = its_rule;
	}
}

/* What it takes to shed a verdict of the first name. */
static enum verdict toll(u8 before, u8 after, bool asks_again)
{
	if (after >= VERDICT_DENY)
		return VERDICT_ALLOW;
	if (before >= VERDICT_DENY)
		return VERDICT_DENY;
	return before == VERDICT_ASK && asks_again ? VERDICT_ASK : VERDICT_ALLOW;
}

static u16 shed_condition(const struct view *before, const struct view *after)
{
	static const struct notes none;
	u16 rule = after->decision.verdict < VERDICT_DENY
			   ? first_only_in(&before->notes, &after->notes, NOTE_REFUSES)
			   : NO_RULE;

	if (rule != NO_RULE ||
	    first_only_in(&after->notes, &before->notes, NOTE_PERMITS) == NO_RULE)
		return rule;
	return before->decision.verdict ? before->decision.rule
					: first_only_in(&before->notes, &none, NOTE_REFUSES);
}

static void compare_views(struct decision *kept, const struct view *before,
			  const struct view *after, enum right right)
{
	const struct decision *old = &before->decision, *new = &after->decision;
	bool asks_again = right == RIGHT_READ || old->rule != new->rule ||
			  (new->verdict == VERDICT_ASK && old->other_askers != new->other_askers);

	impose(&kept->verdict, &kept->rule, toll(old->verdict, new->verdict, asks_again),
	       old->rule);
	impose(&kept->would, &kept->would_rule,
	       toll(old->would, new->would,
		    right == RIGHT_READ || old->would_rule != new->would_rule),
	       old->would_rule);
	impose(&kept->verdict, &kept->rule, VERDICT_DENY, shed_condition(before, after));
}

static void judge_gain(struct hearing *hearing, const struct position *from,
		       const struct position *to, enum right right)
{
	struct matcher *matcher = hearing->matcher;
	struct view before, after;

	if (matcher->decision.verdict >= VERDICT_DENY || !from->count)
		return;
	take_view(hearing, from, right, &before);
	if (!(before.decision.verdict | before.decision.would |
	      (before.notes.kinds & (NOTE_REFUSES | NOTE_LABELS))))
		return;
	take_view(hearing, to, right, &after);
	if (before.notes.count > MAX_NOTES || after.notes.count > MAX_NOTES) {
		hearing_refuse(hearing, REFUSAL_UNJUDGEABLE);
		return;
	}
	compare_views(&matcher->decision, &before, &after, right);
	for (const struct note *note = before.notes.list;
	     note < before.notes.list + before.notes.count; note++)
		if (note->kinds & NOTE_LABELS && !has_note(&after.notes, note->rule))
			rule_gain(hearing->tables, &matcher->situation, note->rule);
}

static void judge_passage(struct hearing *hearing, const struct position *from,
			  const struct position *to)
{
	enum file_kind kind = hearing->backdrop->kind;

	if (kind == FILE_FOLDER && !same_beneath(hearing->tables, hearing->matcher, from, to))
		hearing_refuse(hearing, REFUSAL_DIRECTORY_MOVE);
	if (kind == FILE_FOLDER || kind == FILE_SYMLINK)
		return;
	if (kind == FILE_SOCKET)
		judge_gain(hearing, from, to, RIGHT_CONNECT);
	judge_gain(hearing, from, to, RIGHT_READ);
	judge_gain(hearing, from, to, RIGHT_WRITE);
	judge_gain(hearing, from, to, RIGHT_EXEC);
}

void hear_move(struct hearing *hearing)
{
	const struct event *event = hearing->event;
	bool renames = event->op == REINS__V1__OP__OP_RENAME;
	bool is_folder = renames && hearing->backdrop->kind == FILE_FOLDER;
	struct position from, to;

	if (event->truncated) {
		hearing_give_up(hearing, NULL, "the path was shortened");
		return;
	}
	hearing->ruling.turns_on_kind = renames;
	position_of_path(hearing->tables, &from, event->path, is_folder);
	position_of_path(hearing->tables, &to, event->to, is_folder);
	hearing_begin(hearing);
	if (renames)
		hearing_judge(hearing, &from, RIGHT_DELETE);
	hearing_judge(hearing, &to, RIGHT_WRITE);
	if (hearing->backdrop->replaces)
		hearing_judge(hearing, &to, RIGHT_DELETE);
	judge_passage(hearing, &from, &to);
	hearing_consider(hearing, NULL);
	if (!renames)
		return;
	hearing_judge(hearing, &to, RIGHT_DELETE);
	hearing_consider(hearing, "the record does not show whether it replaced a file");
	if (event_went_ahead(event))
		return;
	/* It may have been an exchange. */
	hearing_judge(hearing, &from, RIGHT_WRITE);
	judge_passage(hearing, &to, &from);
	hearing_consider_remote(hearing);
}
