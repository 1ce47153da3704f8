#include "gateway/briefing.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/message.h"
#include "gateway/credentials.h"
#include "gateway/relay.h"

enum {
	MAX_BRIEF_SIZE = 256 << 20,
};

static int map_tables(int fd, struct tables *tables)
{
	struct stat file;
	void *words = fstat(fd, &file) < 0
			      ? MAP_FAILED
			      : mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);

	if (words == MAP_FAILED)
		return fail_errno("cannot map the policy's tables");
	if (tables->words)
		munmap(tables->words, tables->count * sizeof(u32));
	*tables = (struct tables){ words, (size_t)file.st_size / sizeof(u32) };
	return 0;
}

int briefing_take(int pipe, int tables)
{
	_cleanup_(message_freep) Brief *old = gateway.brief;
	int err = message_read(pipe, &reins__internal__brief__descriptor, MAX_BRIEF_SIZE,
			       &gateway.brief);

	if (err < 0)
		err = fail(err, "the process that prepares its CA ended early");
	else if (*gateway.brief->error || !gateway.brief->policy)
		err = fail(-EIO, "%s", gateway.brief->error);
	else
		err = map_tables(tables, &gateway.policy.tables);
	close(pipe);
	close(tables);
	if (err < 0)
		return err;
	gateway.policy.layers = gateway.brief->policy->layers;
	gateway.policy.layer_count = gateway.brief->policy->n_layers;
	credentials_renew();
	return relay_renew();
}
