#include "replay/replay.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "policy/refusals.h"
#include "policy/sql_query.h"
#include "policy/taken.h"
#include "portable.h"
#include "replay/ancestry.h"
#include "replay/facts.h"
#include "replay/windows.h"

enum {
	CALL_SLOTS = 1024,
};

/* The events of one call are no further apart. */
#define MAX_CALL_TIME NS_PER_SECOND

/* A process's latest event about one target, which may be followed by more of the same call. */
struct call {
	uint64_t key, time;
	Op op;
	bool is_told; /* it has a finding */
	bool is_asked, happens;
};

struct replay {
	struct compiled_policy policy;
	Layer **layers; /* the first is ours */
	struct conditions conditions;
	struct backdrop backdrop;

	u64 labels;
	u64 shared_labels; /* those that the recorded run got from the same action */
	uint64_t latest_seq;
	u64 latest_gains, latest_possible_gains;

	struct call opened[CALL_SLOTS], held[CALL_SLOTS];
	struct facts facts;
	struct ancestry ancestry;
	struct windows windows;
	struct replay_result result;
	bool is_finished;
};

/* Of the guard, only what takes hosts for the gateway: the rest would turn on this machine. */
static Layer *make_guard(Layer *const *layers, size_t count)
{
	Layer *guard = xcalloc(1, sizeof(*guard));

	reins__internal__layer__init(guard);
	guard->kind = LAYER_GUARD;
	taken_add_rules(layers, count, NULL, guard);
	return guard;
}

int replay_open(Layer *const *layers, size_t count, struct replay **out)
{
	_cleanup_(replay_closep) struct replay *replay = NULL;
	int err = taken_validate(layers, count, &(struct pattern_total){ 0 });

	if (err < 0)
		return err;
	replay = xcalloc(1, sizeof(*replay));
	replay->layers = (Layer **)xcalloc(count + 1, sizeof(*replay->layers));
	replay->layers[0] = make_guard(layers, count);
	for (size_t i = 0; i < count; i++)
		replay->layers[i + 1] = layers[i];
	replay->policy =
		(struct compiled_policy){ .layers = replay->layers, .layer_count = count + 1 };
	replay->ancestry.policy = &replay->policy;
	err = tables_compile(replay->layers, count + 1, NULL, &replay->policy.tables);
	if (!err)
		err = conditions_list(replay->layers, count + 1, &replay->conditions);
	if (!err)
		*out = take_ptr(&replay);
	return err;
}

/* 0 for one that no rule names. */
static u64 label_bit(const struct replay *replay, struct text name)
{
	const struct label_names *names = &replay->conditions.labels;

	for (u32 i = 0; i < names->count; i++)
		if (text_equal(name, text_of(names->list[i])))
			return 1ULL << i;
	return 0;
}

static void note_label(struct replay *replay, const struct event *event)
{
	u64 label = label_bit(replay, event->label);
	bool is_latest = event->cause == replay->latest_seq;
	bool is_new = !(replay->labels & label) || (is_latest && replay->latest_gains & label);

	if (!text_equal(event->rule, text_of(CARRY_RULE)) && !event_is_hosts(event) &&
	    !(is_latest && replay->latest_possible_gains & label))
		return;
	replay->labels |= label;
	replay->shared_labels |= is_new ? label : 0;
}

/* An action may have been judged before a label was set, and recorded after. */
static u64 labels_for(const struct replay *replay, const struct event *event)
{
	u64 labels = replay->labels & ~replay->shared_labels;
	struct text rest = event->labels, name;

	while (replay->shared_labels && argv_next(&rest, &name))
		labels |= label_bit(replay, name) & replay->shared_labels;
	return labels;
}

static uint64_t call_key(const struct event *event)
{
	const struct process_id *process = &event->actor.process;

	return text_hash(process->start ^ (uint64_t)process->pid << 32 ^ event->port,
			 event->path.size ? event->path : event->host);
}

static struct call *call_in(struct call *calls, uint64_t key)
{
	return &calls[key % CALL_SLOTS];
}

/* An open that makes a file is `create` and `write`, and one with O_TRUNC `write` and `truncate`.
 */
static bool is_sequel(const struct call *earlier, uint64_t key, const struct event *event)
{
	if (earlier->key != key || event->time - earlier->time > MAX_CALL_TIME || event->ask ||
	    !event_went_ahead(event))
		return false;
	if (earlier->op == REINS__V1__OP__OP_WRITE)
		return event->op == REINS__V1__OP__OP_TRUNCATE;
	return earlier->op == REINS__V1__OP__OP_CREATE &&
	       (event->op == REINS__V1__OP__OP_WRITE || event->op == REINS__V1__OP__OP_READ ||
		event->op == REINS__V1__OP__OP_LISTEN);
}

/* Fills in what is known of the event's target, as far as that is cheap or surely needed. */
static void recall_target(struct replay *replay, const struct event *event)
{
	struct backdrop *backdrop = &replay->backdrop;
	bool moves = event->op == REINS__V1__OP__OP_RENAME || event->op == REINS__V1__OP__OP_LINK;

	backdrop->kind = moves || event->protocol ? facts_about(&replay->facts, event->path).kind
						  : FILE_UNKNOWN;
	backdrop->replaces = event->op == REINS__V1__OP__OP_RENAME &&
			     facts_about(&replay->facts, event->to).exists;
	backdrop->was_looked_up = event->op == REINS__V1__OP__OP_CONNECT &&
				  facts_about(&replay->facts, event->host).was_looked_up;
}

static struct ruling judge_as(struct replay *replay, const struct event *event, enum file_kind kind)
{
	replay->backdrop.kind = kind;
	return event_judge(&replay->policy, event, &replay->backdrop);
}

static bool is_remarkable(const struct judgment *before, const struct ruling *ruling)
{
	return ruling->doubt || verdict_changes(before, &ruling->given);
}

static void tell(struct replay *replay, const struct event *event, const struct ruling *ruling,
		 enum proviso proviso)
{
	findings_add(&replay->result.findings, event,
		     (struct finding){ .before = verdict_recorded(event),
				       .after = ruling->doubt ? ruling->other : ruling->given,
				       .doubt = ruling->doubt,
				       .proviso = proviso });
}

/* A creation is asked about before its event is made, which then shows no question and no limit. */
static bool hides_its_verdict(struct replay *replay, const struct event *event,
			      const struct judgment *before, const struct ruling *ruling)
{
	struct ruling counted;

	if (event->op != REINS__V1__OP__OP_CREATE || !event_went_ahead(event))
		return false;
	if (ruling->given.verdict == VERDICT_ASK)
		return facts_about(&replay->facts, event->path).was_asked;
	if (ruling->given.verdict)
		return false;
	replay->backdrop.situation.supposition = SUPPOSE_COUNTED;
	counted = judge_as(replay, event, FILE_PLAIN);
	return !is_remarkable(before, &counted);
}

/* Returns whether there is a finding. What its path names may only come out later. */
static bool compare(struct replay *replay, const struct event *event, const struct ruling *ruling)
{
	const struct judgment before = verdict_recorded(event);
	bool is_told = is_remarkable(&before, ruling);
	enum proviso proviso = PROVISO_NONE;

	if (is_told && hides_its_verdict(replay, event, &before, ruling))
		return false;
	if (ruling->turns_on_kind && replay->backdrop.kind == FILE_UNKNOWN) {
		struct ruling as_folder = judge_as(replay, event, FILE_FOLDER);

		proviso = PROVISO_FILE;
		if (is_remarkable(&before, &as_folder))
			tell(replay, event, &as_folder, PROVISO_FOLDER);
	}
	if (is_told)
		tell(replay, event, ruling, proviso);
	return is_told;
}

/* The gateway would now read this connection, but nothing that was said on it is recorded. */
static void mind_gateway(struct replay *replay, const struct event *event)
{
	_cleanup_(freep) char *host = NULL;
	struct address address;

	if (!replay->layers[0]->n_rules || event->op != REINS__V1__OP__OP_CONNECT ||
	    event->protocol != REINS__V1__PROTOCOL__PROTOCOL_TCP || !event_went_ahead(event))
		return;
	host = text_to_string(event->host);
	memcpy(address.bytes, event->address, sizeof(address.bytes));
	if (host_is_taken(&replay->policy.tables, host, &address, event->port))
		tell(replay, event,
		     &(struct ruling){
			     .doubt = "the record has no request or statement for this host" },
		     PROVISO_NOT_RELAYED);
}

/* A new question is taken to be answered as the action ended. */
static bool would_happen(const struct event *event, const struct ruling *ruling)
{
	const struct judgment before = verdict_recorded(event);

	if (event_is_held(event))
		return false;
	if (ruling->given.verdict == VERDICT_ASK || !verdict_changes(&before, &ruling->given))
		return event_went_ahead(event);
	return ruling->given.verdict == VERDICT_ALLOW;
}

static void take_effect(struct replay *replay, const struct event *event,
			const struct ruling *ruling)
{
	replay->latest_seq = event->seq;
	replay->latest_gains = ruling->gains & ~replay->labels;
	replay->latest_possible_gains = ruling->possible_gains;
	replay->labels |= ruling->gains;
	windows_count(&replay->windows, &ruling->tallies, event->time);
}

static struct ruling judge_action(struct replay *replay, const struct event *event, uint64_t time,
				  bool is_counted)
{
	struct backdrop *backdrop = &replay->backdrop;
	struct ruling ruling;
	enum file_kind kind;

	backdrop->situation.labels = labels_for(replay, event);
	backdrop->situation.supposition = is_counted ? SUPPOSE_COUNTED : SUPPOSE_NOTHING;
	windows_consult(&replay->windows, time, &backdrop->situation);
	ancestry_describe(&replay->ancestry, event, backdrop);
	recall_target(replay, event);
	ruling = event_judge(&replay->policy, event, backdrop);
	if (!ruling.turns_on_kind || backdrop->kind != FILE_UNKNOWN)
		return ruling;
	kind = facts_about(&replay->facts, event->path).kind;
	return kind == FILE_UNKNOWN ? ruling : judge_as(replay, event, kind);
}

static void replay_sequel(struct replay *replay, const struct event *event, struct call *call)
{
	struct ruling ruling = judge_action(replay, event, event->time, true);
	/* The first part has asked for all of them, unless it is a socket's file. */
	bool is_settled = ruling.given.verdict == VERDICT_ASK && call->is_asked;

	call->key = 0;
	if (!call->is_told && !is_settled &&
	    (event->op != REINS__V1__OP__OP_WRITE || !ruling.doubt))
		compare(replay, event, &ruling);
	if (call->happens && would_happen(event, &ruling))
		take_effect(replay, event, &ruling);
}

static void replay_action(struct replay *replay, const struct event *event)
{
	uint64_t key = call_key(event);
	struct call *opened = call_in(replay->opened, key), *held = call_in(replay->held, key);
	struct call call = { .key = key, .time = event->time, .op = event->op };
	/* A held call is made again once it is answered, and counts as of its question. */
	bool is_repeat = held->key == key && !event_is_held(event) &&
			 (event->ask || event->op == REINS__V1__OP__OP_CREATE);
	struct ruling ruling;

	if (is_sequel(opened, key, event)) {
		replay_sequel(replay, event, opened);
		return;
	}
	ruling = judge_action(replay, event, is_repeat ? held->time : event->time, false);
	call.is_asked = is_repeat || ruling.given.verdict == VERDICT_ASK;
	call.is_told = is_repeat ? held->is_told : compare(replay, event, &ruling);
	call.happens = would_happen(event, &ruling);
	replay->result.judged += !is_repeat;
	if (call.happens) {
		take_effect(replay, event, &ruling);
		mind_gateway(replay, event);
	}
	if (is_repeat)
		held->key = 0;
	if (event_is_held(event))
		*held = call;
	else if (event->op != REINS__V1__OP__OP_READ || opened->key == key)
		*opened = event_went_ahead(event) ? call : (struct call){ 0 };
}

void replay_event(struct replay *replay, const struct event *event)
{
	struct replay_result *result = &replay->result;

	if (event_is_judged(event)) {
		replay_action(replay, event);
	} else if (event->op == REINS__V1__OP__OP_LABEL) {
		note_label(replay, event);
	} else if (event->op == REINS__V1__OP__OP_RELEASE) {
		replay->labels &= ~label_bit(replay, event->label);
		replay->shared_labels &= replay->labels;
	} else if (event->op == REINS__V1__OP__OP_LOSS) {
		result->losses++;
		result->lost += event->lost;
	}
	result->has_start |= event->op == REINS__V1__OP__OP_START;
	result->has_end |= event->op == REINS__V1__OP__OP_END;
	ancestry_learn(&replay->ancestry, event);
	facts_learn(&replay->facts, event);
}

/* Only where the record is silent does this machine have a say. */
static bool is_folder(const struct replay *replay, struct text path)
{
	struct fact fact = facts_about(&replay->facts, path);
	_cleanup_(freep) char *name = NULL;
	struct stat status;

	if (fact.kind != FILE_UNKNOWN || !path.size)
		return fact.was_folder;
	name = text_to_string(path);
	return lstat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool stands(const struct replay *replay, const struct finding *finding)
{
	const struct event *event = finding->event;

	if (finding->proviso == PROVISO_NONE)
		return true;
	if (finding->proviso == PROVISO_NOT_RELAYED)
		return !facts_about(&replay->facts, text_of(endpoint_name(event).text)).was_relayed;
	return (is_folder(replay, event->path) ||
		(event_went_ahead(event) && is_folder(replay, event->to))) ==
	       (finding->proviso == PROVISO_FOLDER);
}

static void forget_run(struct replay *replay)
{
	facts_free(&replay->facts);
	ancestry_free(&replay->ancestry);
	windows_free(&replay->windows);
	tables_free(&replay->policy.tables);
	replay->is_finished = true;
}

const struct replay_result *replay_finish(struct replay *replay)
{
	struct findings *findings = &replay->result.findings;

	if (replay->is_finished)
		return &replay->result;
	for (size_t i = 0; i < findings->count; i++)
		if (!stands(replay, &findings->list[i]))
			findings->list[i].count = 0;
	findings_sort(findings);
	forget_run(replay);
	return &replay->result;
}

void replay_close(struct replay *replay)
{
	if (!replay->is_finished)
		forget_run(replay);
	findings_free(&replay->result.findings);
	layer_free(replay->layers[0]);
	free((void *)replay->layers);
	free(replay);
}
