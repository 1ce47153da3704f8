#include "daemon/labels.h"

#include "base/error.h"
#include "daemon/access.h"
#include "daemon/quota.h"
#include "daemon/recorder.h"
#include "policy/conditions.h"

enum {
	STASH_ID = 1,
};

static const struct stash stash = { RUNTIME_DIR "/labels",
				    &reins__internal__label_names__descriptor };

static char names[MAX_LABELS][MAX_LABEL_NAME + 1];
static uint32_t authors[MAX_LABELS]; /* whose policy brought each name */
static u64 spelled_labels;

static int number_of(const char *name)
{
	for (int number = 0; *name && number < MAX_LABELS; number++)
		if (strcmp(names[number], name) == 0)
			return number;
	return -1;
}

/* Empty for a name with no number. */
static u64 set_of(const char *name)
{
	int number = number_of(name);

	return number < 0 ? 0 : 1ULL << number;
}

static void set_name(unsigned number, const char *name)
{
	(void)snprintf(names[number], sizeof(names[number]), "%s", name);
	spelled_labels = 0;
}

static int save(void)
{
	Reins__Internal__LabelNames message = REINS__INTERNAL__LABEL_NAMES__INIT;
	char *list[MAX_LABELS];

	for (size_t i = 0; i < MAX_LABELS; i++)
		list[i] = names[i];
	message.version = STASH_VERSION;
	message.names = list;
	message.authors = authors;
	message.n_names = message.n_authors = MAX_LABELS;
	return stash_put(&stash, STASH_ID, &message);
}

void labels_adopt(void)
{
	u64 named = reinsd.kernel.contexts->named;
	_cleanup_(message_freep) Reins__Internal__LabelNames *kept =
		named ? stash_get(&stash, STASH_ID) : NULL;

	if (named && !kept)
		say("the labels in force have lost their names: %s", failure());
	for (unsigned i = 0; kept && i < kept->n_names && i < MAX_LABELS; i++)
		set_name(i, named >> i & 1 ? kept->names[i] : "");
	for (unsigned i = 0; kept && i < kept->n_authors && i < MAX_LABELS; i++)
		authors[i] = kept->authors[i];
}

u64 labels_named_by(const LivePolicy *policy)
{
	u64 labels = 0;

	for (size_t i = 0; i < policy->n_labels; i++)
		labels |= set_of(policy->labels[i]);
	return labels;
}

static int count_new_names(const LivePolicy *policy)
{
	return (int)policy->n_labels - __builtin_popcountll(labels_named_by(policy));
}

/* Names of others that it would be the first to carry, and so keep until the next boot. */
static u64 taken_over_by(const LivePolicy *policy)
{
	u64 labels = 0;

	for (size_t i = 0; i < policy->n_labels; i++) {
		int number = policy->carried >> i & 1 ? number_of(policy->labels[i]) : -1;

		if (number >= 0 && authors[number] != policy->author)
			labels |= 1ULL << number;
	}
	return labels & ~reinsd.kernel.contexts->carried;
}

static int check_room(const LivePolicy *policy, int most)
{
	int added = count_new_names(policy);

	if ((added || taken_over_by(policy)) &&
	    __builtin_popcountll(reinsd.kernel.contexts->named) + added > most)
		return fail(-ENOSPC,
			    "more than %d names of labels would be in use on this host; end some "
			    "runs, or use the names that other policies have",
			    most);
	return 0;
}

int labels_check_share(const LivePolicy *policy)
{
	int added = count_new_names(policy) + __builtin_popcountll(taken_over_by(policy)), own = 0;

	for (unsigned i = 0; i < MAX_LABELS; i++)
		own += reinsd.kernel.contexts->named >> i & 1 && authors[i] == policy->author;
	if (added && own + added > MAX_USER_LABELS)
		return fail(
			-ENOSPC,
			"your policies would have more than %d names of labels in use; end some "
			"runs, or use the names that they have",
			MAX_USER_LABELS);
	return check_room(policy, MAX_ALL_USERS_LABELS);
}

int labels_number(const LivePolicy *policy, struct tables *tables)
{
	struct contexts *contexts = reinsd.kernel.contexts;
	u8 numbers[MAX_POLICY_LABELS] = { 0 };
	const u64 taken_over = taken_over_by(policy);
	int err = check_room(policy, MAX_LABELS);

	if (!err && policy->carried)
		err = programs_start_carrying(reinsd.kernel.shared->build);
	if (err < 0 || !policy->n_labels)
		return err;
	for (size_t i = 0; i < policy->n_labels && i < MAX_POLICY_LABELS; i++) {
		int number = number_of(policy->labels[i]);

		numbers[i] = (u8)(number < 0 ? __builtin_ctzll(~contexts->named) : number);
		if (number < 0 || taken_over >> number & 1)
			authors[numbers[i]] = policy->author;
		set_name(numbers[i], policy->labels[i]);
		contexts->named |= 1ULL << numbers[i];
		contexts->carried |= (u64)(policy->carried >> i & 1) << numbers[i];
	}
	tables_renumber_labels(tables, numbers);
	return save();
}

void labels_sweep(void)
{
	struct contexts *contexts = reinsd.kernel.contexts;
	u64 used = policies_labels() | contexts->carried;

	for (size_t i = 0; i < runs.count; i++)
		/* A policy that could not be read may name any. */
		used |= runs.list[i]->policy ? run_context_of(runs.list[i])->labels : ~0ULL;
	for (u64 unused = contexts->named & ~used; unused; unused &= unused - 1)
		set_name((unsigned)__builtin_ctzll(unused), "");
	contexts->named &= used;
}

const char *label_name(unsigned number)
{
	return *names[number] ? names[number] : "unknown";
}

struct text labels_spell(u64 labels)
{
	static struct buffer spelled;

	if (labels && labels == spelled_labels)
		return buffer_text(&spelled);
	spelled_labels = labels;
	spelled.size = 0;
	for (; labels; labels &= labels - 1) {
		const char *name = label_name((unsigned)__builtin_ctzll(labels));

		buffer_append(&spelled, name, strlen(name) + 1);
	}
	return buffer_text(&spelled);
}

void labels_note_untold(struct run *run)
{
	u64 untold = run_context_of(run)->labels;

	for (size_t i = 0; i < run->info->n_labels; i++)
		untold &= ~set_of(run->info->labels[i]->label);
	for (; untold; untold &= untold - 1)
		recorder_note(
			run->info,
			(struct event){
				.op = REINS__V1__OP__OP_LABEL,
				.label = text_of(label_name((unsigned)__builtin_ctzll(untold))),
				.because = text_of(
					"The action that set it is among the lost events.") });
}

int label_release(struct run *run, const char *name, uid_t by)
{
	struct run_context *context = run_context_of(run);
	_cleanup_(freep) char *person = person_name(by);
	u64 label = set_of(name);
	int err;

	if (!(context->labels & label))
		return fail(-ENOENT,
			    "the run %08x has no label '%.80s'; `reins ps` lists its labels",
			    run->info->id, name);
	/* A release that could not be recorded does not happen. */
	err = recorder_flush();
	if (err < 0)
		return err;
	__atomic_fetch_and(&context->carried, ~label, __ATOMIC_SEQ_CST);
	__atomic_fetch_and(&context->labels, ~label, __ATOMIC_SEQ_CST);
	recorder_note(run->info, (struct event){ .op = REINS__V1__OP__OP_RELEASE,
						 .label = text_of(name),
						 .by = text_of(person) });
	return recorder_sync();
}
