#include "replay/ancestry.h"

#include "policy/refusals.h"
#include "query/describe.h"
#include "replay/hearing.h"

struct kin {
	struct tools named;
	struct tools granted;
	struct tools grantable; /* all that it has, if the run could not write their files */
	bool is_env;		/* its script goes on in the next program */
};

static u64 tools_of(const struct ancestry *ancestry, struct text name)
{
	struct tool_search search = { 0 };
	struct path_text text;

	path_text_set(&text, name);
	if (name.size)
		tools_find(&ancestry->policy->tables, &search, &text);
	return search.found;
}

static struct kin *kin_find(const struct ancestry *ancestry, const struct process_id *id)
{
	uint32_t number = dictionary_find(&ancestry->ids, text_of_value(id));

	return number ? &ancestry->list[number - 1] : NULL;
}

static struct kin *kin_add(struct ancestry *ancestry, const struct process_id *id, struct kin kin)
{
	dictionary_add(&ancestry->ids, text_of_value(id));
	array_push(ancestry->list, ancestry->count, kin);
	return &ancestry->list[ancestry->count - 1];
}

/* One whose start was not seen is known by its program, and is granted nothing. */
static struct kin *kin_of(struct ancestry *ancestry, const struct event *event)
{
	const struct actor *actor = &event->actor;
	struct kin *known = kin_find(ancestry, &actor->process);
	const struct kin *parent = known ? NULL : kin_find(ancestry, &actor->parent);
	u64 named;

	if (known)
		return known;
	if (parent && event->op == REINS__V1__OP__OP_FORK)
		return kin_add(ancestry, &actor->process, *parent);
	named = tools_of(ancestry, actor->exe);
	return kin_add(
		ancestry, &actor->process,
		(struct kin){ .named = { named, named | (parent ? parent->named.under : 0) } });
}

/* The record has no owners and no modes, so these folders are taken to be root's alone. */
static bool is_installed(struct text path)
{
	static const char *const folders[] = { "/usr/", "/bin/", "/sbin/", "/lib/", "/opt/" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (text_starts_with(path, folders[i]))
			return true;
	return false;
}

static bool is_out_of_reach(const struct ancestry *ancestry, struct text path)
{
	struct matcher matcher = { .decision = decision_none(),
				   .situation.supposition = SUPPOSE_MILDEST };
	struct position position;

	if (!ancestry->has_root && is_installed(path))
		return true;
	position_of_path(&ancestry->policy->tables, &position, path, false);
	judge(&ancestry->policy->tables, &matcher, &position, RIGHT_WRITE);
	return matcher.decision.verdict >= VERDICT_DENY;
}

static void earn(const struct ancestry *ancestry, struct kin *kin, struct text path)
{
	u64 found = tools_of(ancestry, path);

	kin->named.by |= found;
	kin->grantable.by |= found;
	if (found && is_out_of_reach(ancestry, path))
		kin->granted.by |= found;
}

static void start_program(const struct ancestry *ancestry, struct kin *kin,
			  const struct event *event)
{
	if (!kin->is_env)
		kin->named.by = kin->granted.by = kin->grantable.by = 0;
	kin->named.by |= tools_of(ancestry, event->called_as);
	if (!event->anonymous)
		earn(ancestry, kin, event->path);
	earn(ancestry, kin, event->interpreter);
	kin->is_env = event->interpreter.size &&
		      text_equal(last_name(event->interpreter), text_of("env"));
	kin->named.under |= kin->named.by;
	kin->granted.under |= kin->granted.by;
	kin->grantable.under |= kin->grantable.by;
}

static bool is_followed(const struct ancestry *ancestry, const struct event *event)
{
	return table_header(&ancestry->policy->tables)->tool_start && event->actor.process.pid;
}

void ancestry_learn(struct ancestry *ancestry, const struct event *event)
{
	if (!is_followed(ancestry, event))
		return;
	ancestry->has_root |= !event->actor.uid;
	if (event->op == REINS__V1__OP__OP_FORK)
		kin_of(ancestry, event);
	if (event->op == REINS__V1__OP__OP_EXEC && event_went_ahead(event))
		start_program(ancestry, kin_of(ancestry, event), event);
}

/* For a cause that the event's reason gives, and that no policy would lift. */
static bool grant_was_withheld(const struct event *event)
{
	for (int i = REMARK_WITHHELD; !event_went_ahead(event) && i < REMARK_COUNT; i++)
		if (i != REMARK_WRITABLE && i != REMARK_ALIAS && i != REMARK_UNSEEN &&
		    event->because.size &&
		    memmem(event->because.bytes, event->because.size, remarks[i],
			   strlen(remarks[i])))
			return true;
	return false;
}

void ancestry_describe(struct ancestry *ancestry, const struct event *event, struct backdrop *out)
{
	static const struct kin nobody;
	const struct kin *kin = is_followed(ancestry, event) ? kin_of(ancestry, event) : &nobody;

	out->situation.named = kin->named;
	if (kin->grantable.under && grant_was_withheld(event))
		kin = &nobody;
	out->situation.granted = kin->granted;
	/* Root can write all that no policy protects. The host's may, if the run had a grant. */
	out->grantable = !ancestry->has_root || (event_went_ahead(event) && event->rule.size)
				 ? kin->grantable
				 : nobody.grantable;
}

void ancestry_free(struct ancestry *ancestry)
{
	dictionary_free(&ancestry->ids);
	free(ancestry->list);
	*ancestry = (struct ancestry){ 0 };
}
