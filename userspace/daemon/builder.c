#include "daemon/builder.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "client/client.h"
#include "daemon/assembly.h"
#include "daemon/loop.h"
#include "daemon/precedents.h"
#include "daemon/worker.h"

enum {
	BUILD_SECONDS = 100,
};

static struct order **queue;
static size_t queue_length;

static void build_free(struct build *build)
{
	message_free(build->message);
	if (build->tables.words)
		munmap(build->tables.words, build->tables.count * sizeof(u32));
}

static int collect(const struct order *order, struct build *build)
{
	struct stat file;
	void *words;

	if (lseek(order->answer, 0, SEEK_SET) < 0 ||
	    message_read(order->answer, &reins__internal__build__descriptor, MAX_MESSAGE_SIZE,
			 &build->message) < 0)
		return fail(-EIO, "the policy's compiler died; does it need too much memory?");
	if (*build->message->error)
		return fail(-EINVAL, "%s", build->message->error);
	if (build->message->precedent)
		precedent_keep(take_ptr(&build->message->precedent));
	if (!build->message->policy)
		return 0;
	words = fstat(order->tables, &file) < 0
			? MAP_FAILED
			: mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE,
			       order->tables, 0);
	if (words == MAP_FAILED)
		return fail_errno("cannot read the compiled policy");
	build->tables = (struct tables){ words, (size_t)file.st_size / sizeof(u32) };
	return 0;
}

static void work(void *order)
{
	assemble(order);
}

static int begin(struct order *order, void (*done)(void *order, bool is_late))
{
	order->has_begun = true;
	order->seen = reinsd.changes;
	order->id = policy_new_id();
	order->answer = memfd_create("answer", MFD_CLOEXEC);
	order->tables = memfd_create("tables", MFD_CLOEXEC);
	if (order->answer < 0 || order->tables < 0)
		return fail_errno("cannot make room for a compiled policy");
	(void)tables_seed(); /* so that equal policies give equal tables */
	return worker_start(&(struct job){
		work,
		done,
		order,
		{ order->answer, order->tables, order->client, reinsd.kernel.identify },
		BUILD_SECONDS });
}

static void finish(struct order *order, int err)
{
	_cleanup_(build_free) struct build build = { 0 };
	uint32_t id = order->id;
	size_t kept = 0;

	for (size_t i = 0; i < queue_length; i++)
		if (queue[i] != order)
			queue[kept++] = queue[i];
	queue_length = kept;
	if (!err)
		err = collect(order, &build);
	closep(&order->answer);
	closep(&order->tables);
	order->done(order, err, &build);
	policy_abandon(id);
}

static void advance(uid_t asker);

static void on_built(void *data, bool is_late)
{
	struct order *order = data;
	uid_t asker = order->asker;

	finish(order,
	       is_late ? fail(-ETIMEDOUT,
			      "the policy was not ready after %d seconds; does a mount hang?",
			      BUILD_SECONDS)
		       : 0);
	advance(asker);
}

/* Orders with no asker do not wait for each other. */
static struct order *first_of(uid_t asker)
{
	for (size_t i = 0; i < queue_length; i++)
		if (queue[i]->asker == asker && !(asker == NO_ASKER && queue[i]->has_begun))
			return queue[i];
	return NULL;
}

static void advance(uid_t asker)
{
	for (struct order *order; (order = first_of(asker)) && !order->has_begun;) {
		int err = begin(order, on_built);

		if (err < 0)
			finish(order, err);
	}
}

void order_place(struct order *order)
{
	array_push(queue, queue_length, order);
	advance(order->asker);
}

int order_fill_now(struct order *order, struct policy **out)
{
	_cleanup_(build_free) struct build build = { 0 };
	int err = begin(order, NULL);

	if (!err)
		err = collect(order, &build);
	if (!err)
		err = policy_acquire(&build, out);
	closep(&order->answer);
	closep(&order->tables);
	policy_abandon(order->id);
	return err;
}
