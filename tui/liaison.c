#include "liaison.h"

#include <stdarg.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "prompt.h"

#define KIND(name) REINS__INTERNAL__REQUEST__KIND__##name

enum {
	ROUND_NS = NS_PER_SECOND,
	EARLY_ROUND_NS = ROUND_NS / 5, /* for news of a run that has just come up */
	PATIENCE_SECONDS = 3,
	EAGER_NS = 50000000, /* an answer that takes longer is no longer worth a quick look */
};

struct call {
	bool is_open;
	int fd;
	Request request;
	uint64_t sent;
};

/* A round asks for LIST, for STATUS, and perhaps for CATALOG. */
static struct call round_call, steering;
static char steering_success[160];
static uint64_t round_started;
static char *problem;
static bool has_catalog, has_had_catalog;
static char *first_state_dir, *other_state_dir;

static uint64_t time_since(uint64_t then)
{
	return clock_ns(CLOCK_MONOTONIC) - then;
}

static void hang_up(struct call *call)
{
	if (call->is_open)
		close(call->fd);
	call->is_open = false;
}

static int ask(struct call *call, Request request)
{
	int fd = client_send(&request);

	hang_up(call);
	*call = (struct call){ fd >= 0, fd, request, clock_ns(CLOCK_MONOTONIC) };
	return fd < 0 ? fd : 0;
}

/* -EAGAIN until the answer has come. */
static int take_answer(struct call *call, Response **out)
{
	int err;

	if (!call->is_open || !is_readable(call->fd))
		return -EAGAIN;
	err = client_receive(call->fd, out);
	hang_up(call);
	return err;
}

static void set_problem(const char *text)
{
	free(problem);
	problem = *text ? xstrdup(text) : NULL;
}

static void lose_daemon(int err)
{
	const char *what =
		err == -ETIMEDOUT ? "The daemon does not answer" : "No daemon is running";

	if (err == -ECONNREFUSED || err == -ECONNRESET || err == -ETIMEDOUT)
		failure_set("%s. %s", what,
			    roster.count && !roster.in_order[0]->info->ended
				    ? "Rules still hold; events follow when it is back."
				    : "As root, `reins run` starts one.");
	set_problem(failure());
	roster.has_daemon = false;
}

static void read_stale_runs(void)
{
	roster.has_stale_runs = false;
	for (size_t i = 0; i < roster.count; i++) {
		const struct run *run = roster.by_id[i];
		RunInfo *info;

		if (run->is_stale && catalog_get(source.state_dir, run->info->id, &info) == 0)
			roster_learn(info);
		roster.has_stale_runs |= run->is_stale;
	}
}

static void note_state_dir(const char *folder)
{
	if (!first_state_dir)
		first_state_dir = xstrdup(folder);
	if (!other_state_dir && strcmp(folder, first_state_dir) != 0)
		other_state_dir = xstrdup(folder);
}

static int go_on_with(Response *response)
{
	switch (round_call.request.kind) {
	case KIND(LIST):
		if (!roster.has_daemon && problem)
			notice("The daemon is back.");
		roster.has_daemon = true;
		roster_learn_live(response);
		return ask(&round_call, REQUEST(STATUS));
	case KIND(STATUS):
		if (!response->status)
			return fail(-EBADMSG, "the daemon's answer is malformed; restart it");
		set_problem(response->status->problem);
		note_state_dir(response->status->state_dir);
		if (source.state_dir || (has_catalog && !roster.has_stale_runs))
			return 0;
		roster.has_stale_runs = false;
		return ask(&round_call, REQUEST(CATALOG));
	default:
		while (response->n_catalog)
			roster_learn(response->catalog[--response->n_catalog]);
		has_catalog = has_had_catalog = true;
		return 0;
	}
}

static int start_round(void)
{
	round_started = clock_ns(CLOCK_MONOTONIC);
	if (source.state_dir && !first_state_dir)
		first_state_dir = realpath(source.state_dir, NULL) ?: xstrdup(source.state_dir);
	if (source.state_dir && roster.has_stale_runs)
		read_stale_runs();
	return source.is_copy ? 0 : ask(&round_call, REQUEST(LIST));
}

static void advance_round(void)
{
	_cleanup_(message_freep) Response *response = NULL;
	int err = take_answer(&round_call, &response);

	if (!err)
		err = go_on_with(response);
	else if (round_call.is_open &&
		 time_since(round_call.sent) > PATIENCE_SECONDS * NS_PER_SECOND)
		err = -ETIMEDOUT;
	else if (err == -EAGAIN && !round_call.is_open &&
		 time_since(round_started) > (roster.has_stale_runs ? EARLY_ROUND_NS : ROUND_NS))
		err = start_round();
	if (err < 0 && err != -EAGAIN) {
		has_catalog = false;
		lose_daemon(err);
	}
}

static void advance_steering(void)
{
	_cleanup_(message_freep) Response *response = NULL;
	int err = take_answer(&steering, &response);

	if (err == -EAGAIN)
		return;
	if (err < 0)
		complain("%s", failure());
	else if (*response->scope)
		notice("%s From now on: %s", steering_success, response->scope);
	else
		notice("%s", steering_success);
	round_started = 0;
}

static bool is_about_to_end(const struct call *call)
{
	return call->is_open && time_since(call->sent) < EAGER_NS;
}

enum progress liaison_advance(void)
{
	advance_steering();
	advance_round();
	return is_about_to_end(&steering) || is_about_to_end(&round_call) ? PROGRESS_WAITING
									  : PROGRESS_DONE;
}

bool liaison_has_told_runs(void)
{
	return source.state_dir || has_had_catalog || roster.count;
}

const char *liaison_other_state_dir(void)
{
	return other_state_dir;
}

const char *liaison_problem(void)
{
	return problem;
}

void liaison_order(Request request, const char *success, ...)
{
	va_list arguments;

	va_start(arguments, success);
	(void)vsnprintf(steering_success, sizeof(steering_success), success, arguments);
	va_end(arguments);
	if (source.is_copy)
		complain(ONLY_READS);
	else if (ask(&steering, request) < 0)
		complain("%s", failure());
	else
		notice("Waiting for the daemon.");
}

void liaison_close(void)
{
	hang_up(&round_call);
	hang_up(&steering);
	set_problem("");
	free(take_ptr(&first_state_dir));
	free(take_ptr(&other_state_dir));
	has_catalog = has_had_catalog = false;
	round_started = 0;
}
