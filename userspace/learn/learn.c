/*
 * The record is read in passes, and never held. One pass gathers what the runs did, and the next
 * puts the same events to the resulting policy. If that allows something that a run was denied, it
 * gets a denial, and the gathering starts again behind it.
 */
#include "learn/learn.h"

#include "base/error.h"
#include "learn/denials.h"
#include "learn/endpoints.h"
#include "learn/omissions.h"
#include "learn/relayed.h"
#include "learn/trial.h"
#include "policy/lint.h"
#include "query/filter.h"
#include "replay/judge.h"

enum {
	MAX_VALUES = 1 << 14, /* of each sort: hosts, URLs, tables, denials */
	MAX_NARROW_DENIALS = 256,
	MAX_ROUNDS = 16,
	MAX_LISTED_CREDENTIALS = 64,
};

/* What the runs did. */
struct habits {
	struct places places;
	struct endpoints endpoints;
	struct draft requests, rules;
};

struct learner {
	const char *state_dir;
	const RunInfo **runs;
	size_t count;
	bool has_workspaces; /* `.` is safe for every run */
	struct habits habits;
	struct draft denials;
	size_t narrow_denials;

	/* Of the latest pass. */
	const RunInfo *run;
	struct anchors anchors;
	struct trial fence; /* `default`, the denials and `base` */
	struct trial whole;
	struct omissions omissions;
	struct warnings gaps;
	uint64_t actions, slipped;
	bool is_damaged, has_new_denial, has_new_grant;
	struct dictionary credentials;
};

typedef int visitor(struct learner *learner, const struct event *event);

static void habits_free(struct habits *habits)
{
	places_free(&habits->places);
	endpoints_free(&habits->endpoints);
	draft_free(&habits->requests);
	draft_free(&habits->rules);
}

static void learner_free(struct learner *learner)
{
	free((void *)learner->runs);
	habits_free(&learner->habits);
	draft_free(&learner->denials);
	trial_free(&learner->fence);
	trial_free(&learner->whole);
	omissions_free(&learner->omissions);
	warnings_free(&learner->gaps);
	dictionary_free(&learner->credentials);
}

static void print_rules(const struct learner *learner, bool is_whole, struct buffer *out)
{
	_cleanup_(draft_free) struct draft draft = { 0 };
	const struct habits *habits = &learner->habits;

	draft_merge(&draft, &learner->denials);
	if (is_whole) {
		places_write(&habits->places, &draft);
		endpoints_write(&habits->endpoints, &draft);
		requests_write(&habits->requests, &draft);
		draft_merge(&draft, &habits->rules);
		denials_close(&draft);
	} else {
		draft_add(&draft, SECTION_BASE, "include: base", NULL, NULL);
	}
	buffer_printf(out, "version: 1\nrules:\n  - include: default\n");
	draft_print(&draft, out);
}

static int load(struct learner *learner, struct trial *trial)
{
	_cleanup_(buffer_free) struct buffer yaml = { 0 };

	print_rules(learner, trial == &learner->whole, &yaml);
	return trial_load(trial, buffer_text(&yaml), learner->run);
}

static void turn_to(struct learner *learner, const RunInfo *run)
{
	learner->run = run;
	learner->anchors.home = strcmp(run->home, "/") != 0 ? run->home : NULL;
	learner->anchors.workspace = learner->has_workspaces ? run->workspace : NULL;
}

static int read_run(struct learner *learner, visitor *visit)
{
	_cleanup_(filter_free) struct filter filter = FILTER_ALL;
	_cleanup_(cursor_closep) struct cursor *cursor = NULL;
	const struct formatted id = run_id_format(learner->run->id);
	const struct event *event;
	bool has_loss = false, has_damage = false;
	int got;

	filter.run = learner->run;
	got = filter_open_cursor(&filter, learner->state_dir, &cursor);
	if (got < 0)
		return got;
	/* Each pass must see the same events. */
	cursor_set_last(cursor, learner->run->last_seq);
	while ((got = cursor_next(cursor, &event)) > 0 || got == -EBADMSG) {
		if (got < 0 && !has_damage)
			warnings_add(&learner->gaps, "%s", failure());
		has_damage |= got < 0;
		if (got < 0)
			continue;
		has_loss |= filter_suffers_loss(&filter, event);
		got = filter_accepts(&filter, event) ? visit(learner, event) : 0;
		if (got < 0)
			return got;
	}
	learner->is_damaged |= has_damage;
	if (has_loss)
		warnings_add(&learner->gaps, "run %s lost events", id.text);
	if (cursor_missed(cursor))
		warnings_add(&learner->gaps, "retention has removed events of run %s", id.text);
	if (!learner->run->ended)
		warnings_add(&learner->gaps, "run %s has not ended", id.text);
	return got;
}

static bool is_packs(const Rule *rule, const char *pack)
{
	return rule && starts_with(rule->source, pack) && rule->source[strlen(pack)] == ':';
}

static struct event connection_of(const struct event *relayed)
{
	struct event connection = *relayed;

	connection.op = REINS__V1__OP__OP_CONNECT;
	connection.protocol = REINS__V1__PROTOCOL__PROTOCOL_TCP;
	return connection;
}

/* With what the gateway relays, the connection is judged too. */
static bool allows(const struct trial *trial, const struct event *event, const Rule **rule)
{
	if (event_is_gateways(event)) {
		const struct event connection = connection_of(event);

		if (!trial_allows(trial, &connection, rule))
			return false;
	}
	return trial_allows(trial, event, rule);
}

/* Of a command or a statement, what is left still names the program or the tables. */
static bool target_is_cut(const struct event *event)
{
	return event->truncated && event->op != REINS__V1__OP__OP_EXEC &&
	       event->op != REINS__V1__OP__OP_SYMLINK && !event_is_gateways(event);
}

static void note_credentials(struct learner *learner, struct text names)
{
	for (struct text name; learner->credentials.count < MAX_LISTED_CREDENTIALS &&
			       text_next_part(&names, ',', &name);)
		(void)dictionary_add(&learner->credentials, name);
}

static void learn_action(struct learner *learner, const struct event *event)
{
	struct habits *habits = &learner->habits;

	if (event_is_gateways(event)) {
		const struct event connection = connection_of(event);

		endpoints_learn(&habits->endpoints, &connection, &habits->rules);
		note_credentials(learner, event->credential);
		if (event->op == REINS__V1__OP__OP_REQUEST)
			request_learn(event, &habits->requests);
		else
			statement_learn(event, &habits->rules);
	} else if (text_starts_with(event->path, "/")) {
		places_learn(&habits->places, &learner->anchors, event);
	} else if (event->op == REINS__V1__OP__OP_CONNECT || event->op == REINS__V1__OP__OP_DNS ||
		   event->op == REINS__V1__OP__OP_LISTEN) {
		endpoints_learn(&habits->endpoints, event, &habits->rules);
	}
}

static int gather(struct learner *learner, const struct event *event)
{
	struct habits *habits = &learner->habits;
	bool is_answer = event->op == REINS__V1__OP__OP_DNS && event->addrs.size;
	const Rule *rule;

	if (!(is_answer || event_is_judged(event)) || !event_went_ahead(event) ||
	    target_is_cut(event) || event->anonymous || !allows(&learner->fence, event, &rule))
		return 0;
	if (is_packs(rule, "base") && !event->to.size)
		draft_add(&habits->rules, SECTION_BASE, "include: base", NULL, NULL);
	else
		learn_action(learner, event);
	if (habits->places.is_full || habits->endpoints.count > MAX_VALUES ||
	    habits->requests.values.count > MAX_VALUES || habits->rules.values.count > MAX_VALUES)
		return fail(-E2BIG,
			    "these runs used more than %d scattered files, or %d hosts, URLs or "
			    "tables; learn from fewer or shorter ones",
			    MAX_PLACES, MAX_VALUES);
	return 0;
}

static size_t size_of(const struct draft *draft)
{
	return draft->count + draft->values.count;
}

static int keep_denied(struct learner *learner, const struct event *event)
{
	size_t before = size_of(&learner->denials);
	/* One such rule could hide the next, so each is tried before another is added. */
	bool is_narrow = event->op == REINS__V1__OP__OP_EXEC || event_is_gateways(event);

	omissions_add(&learner->omissions, OMISSION_DENIED, event, learner->run, event->rule);
	if (target_is_cut(event) || !trial_allows(&learner->whole, event, NULL))
		return 0;
	denial_add(&learner->anchors, event, &learner->denials);
	if (size_of(&learner->denials) == before) {
		learner->slipped++;
		return 0;
	}
	learner->has_new_denial = true;
	learner->narrow_denials += is_narrow;
	if (learner->narrow_denials > MAX_NARROW_DENIALS || before > MAX_VALUES)
		return fail(-E2BIG,
			    "these runs were denied more than %d files and hosts, or %d commands, "
			    "requests and statements, amid what they may do; learn from one with "
			    "fewer denials",
			    MAX_VALUES, MAX_NARROW_DENIALS);
	return is_narrow ? load(learner, &learner->whole) : 0;
}

/* A file may gain no right by a new name, so the old one needs each that the new one has. */
static void grant_old_name(struct learner *learner, const struct event *move)
{
	struct event start = { .op = REINS__V1__OP__OP_EXEC, .path = move->to };
	struct places *places = &learner->habits.places;

	if (!trial_allows(&learner->whole, &start, NULL))
		return;
	start.path = move->path;
	if (trial_allows(&learner->fence, &start, NULL))
		learner->has_new_grant |=
			places_grant(places, &learner->anchors, move->path, RIGHT_EXEC);
}

static int check(struct learner *learner, const struct event *event)
{
	const Rule *rule;

	if (!event_is_judged(event) || event_is_held(event))
		return 0;
	if (!event_went_ahead(event))
		return keep_denied(learner, event);
	learner->actions++;
	if (!allows(&learner->fence, event, &rule)) {
		bool is_own = rule && *rule->source == '/';

		omissions_add(&learner->omissions, is_own ? OMISSION_DISPUTED : OMISSION_DEFAULT,
			      event, learner->run, text_of(rule && !is_own ? rule->name : ""));
	} else if (target_is_cut(event) || !allows(&learner->whole, event, NULL)) {
		omissions_add(&learner->omissions, OMISSION_UNSPELLED, event, learner->run,
			      text_of(""));
		if (event->op == REINS__V1__OP__OP_RENAME || event->op == REINS__V1__OP__OP_LINK)
			grant_old_name(learner, event);
	}
	return 0;
}

static int make_pass(struct learner *learner, visitor *visit)
{
	int err = 0;

	omissions_free(&learner->omissions);
	warnings_free(&learner->gaps);
	learner->actions = learner->slipped = 0;
	learner->has_new_denial = learner->has_new_grant = false;
	for (size_t i = 0; !err && i < learner->count; i++) {
		turn_to(learner, learner->runs[i]);
		err = load(learner, &learner->fence);
		if (!err && visit == check)
			err = load(learner, &learner->whole);
		if (!err)
			err = read_run(learner, visit);
	}
	return err;
}

static int gather_afresh(struct learner *learner)
{
	struct places *places = &learner->habits.places;

	habits_free(&learner->habits);
	for (size_t i = 0; i < learner->count; i++) {
		const RunInfo *run = learner->runs[i];
		_cleanup_(freep) char *above = xstrdup(run->workspace);

		turn_to(learner, run);
		*strrchr(above, '/') = 0;
		places_keep_closed(places, &learner->anchors, run->home);
		places_keep_closed(places, &(struct anchors){ 0 }, run->home);
		places_keep_closed(places, &learner->anchors, above);
	}
	return make_pass(learner, gather);
}

static int settle(struct learner *learner)
{
	for (unsigned round = 0; round < MAX_ROUNDS; round++) {
		int err = !round || learner->has_new_denial ? gather_afresh(learner) : 0;

		if (!err)
			err = make_pass(learner, check);
		if (err < 0 || !(learner->has_new_denial || learner->has_new_grant))
			return err;
	}
	return fail(-E2BIG,
		    "the rules for these runs do not settle; learn from fewer or shorter ones");
}

static int compare_runs(const void *one, const void *other)
{
	const RunInfo *first = *(const RunInfo *const *)one,
		      *second = *(const RunInfo *const *)other;

	return (first->first_seq > second->first_seq) - (first->first_seq < second->first_seq);
}

static int take_runs(struct learner *learner, const RunInfo *const *runs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		bool is_new = true;

		if (*runs[i]->home != '/' || *runs[i]->workspace != '/')
			return fail(-EINVAL, "the record of run %s lacks its home or its workspace",
				    run_id_format(runs[i]->id).text);
		for (size_t j = 0; j < i; j++)
			is_new &= runs[j]->id != runs[i]->id;
		if (is_new)
			array_push(learner->runs, learner->count, runs[i]);
		learner->has_workspaces &= !workspace_is_shared(runs[i]->workspace, runs[i]->home);
	}
	if (!learner->count)
		return fail(-EINVAL, "there is no run to learn from");
	qsort((void *)learner->runs, learner->count, sizeof(const RunInfo *), compare_runs);
	return 0;
}

static void add_warnings(const struct learner *learner, struct warnings *out)
{
	const uint64_t *events = learner->omissions.events;
	uint64_t left =
		events[OMISSION_DEFAULT] + events[OMISSION_DISPUTED] + events[OMISSION_UNSPELLED];

	for (size_t i = 0; i < learner->gaps.count; i++)
		warnings_add(out, "the record is incomplete, so rules may be missing: %s",
			     learner->gaps.list[i]);
	if (!learner->actions)
		warnings_add(out, "the record has no action to learn from, so nothing is allowed");
	if (!learner->has_workspaces)
		warnings_add(
			out,
			"a run began in a home or a shared folder, so no workspace is opened whole");
	if (left)
		warnings_add(out,
			     "the policy does not allow %s that went ahead; see its last lines",
			     format_plural(left, "action").text);
	if (learner->slipped)
		warnings_add(out,
			     "no rule could keep out %s that a run was denied; see the last lines",
			     format_plural(learner->slipped, "action").text);
	for (uint32_t number = 1; number <= learner->credentials.count; number++) {
		struct text name = dictionary_text(&learner->credentials, number);

		warnings_add(out, "the credential %.*s was used; copy it from the run's policy",
			     (int)name.size, name.bytes);
	}
}

int lesson_learn(const char *state_dir, const RunInfo *const *runs, size_t count,
		 struct lesson *out)
{
	_cleanup_(learner_free) struct learner learner = { state_dir, .has_workspaces = true };
	int err = take_runs(&learner, runs, count);

	if (!err)
		err = settle(&learner);
	if (err < 0)
		return err;
	for (size_t i = 0; i < learner.count; i++) {
		const RunInfo *run = learner.runs[i];
		_cleanup_(freep) char *line =
			xasprintf("Learned from run %s of %s in %s", run_id_format(run->id).text,
				  run->agent, run->workspace);

		draft_comment(&out->policy, " ", text_of(line));
	}
	add_warnings(&learner, &out->warnings);
	for (size_t i = 0; i < out->warnings.count; i++)
		draft_comment(&out->policy, " Warning: ", text_of(out->warnings.list[i]));
	print_rules(&learner, true, &out->policy);
	omissions_print(&learner.omissions, &out->policy);
	out->is_damaged = learner.is_damaged;
	return 0;
}

void lesson_free(struct lesson *lesson)
{
	buffer_free(&lesson->policy);
	warnings_free(&lesson->warnings);
}
