#include "journal/folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"

enum {
	SEQ_DIGITS = 20,
};

char *folder_of(const char *state_dir)
{
	return xasprintf("%s/journal", state_dir);
}

char *folder_file(const char *folder, uint64_t seq, const char *suffix)
{
	return xasprintf("%s/%0*" PRIu64 "%s", folder, SEQ_DIGITS, seq, suffix);
}

void folder_announce_writer(int fd)
{
	(void)fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

bool folder_has_writer(const char *folder)
{
	_cleanup_(closep) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int fail_to_read(const char *path)
{
	if (errno == EACCES)
		return fail(-EACCES, "only root may read the record in %s; try again with sudo",
			    path);
	return fail_errno("cannot read %s", path);
}

int seq_compare(const void *one, const void *other)
{
	uint64_t first = *(const uint64_t *)one, second = *(const uint64_t *)other;

	return (first > second) - (first < second);
}

int folder_list(const char *folder, const char *suffix, struct seqs *out)
{
	_cleanup_(closedirp) DIR *dir = opendir(folder);
	struct seqs seqs = { 0 };
	const struct dirent *entry;

	if (!dir)
		return fail_to_read(folder);
	while (errno = 0, entry = readdir(dir))
		if (strspn(entry->d_name, "0123456789") == SEQ_DIGITS &&
		    strcmp(entry->d_name + SEQ_DIGITS, suffix) == 0)
			array_push(seqs.list, seqs.count, strtoull(entry->d_name, NULL, 10));
	if (errno) {
		int err = fail_to_read(folder);

		seqs_free(&seqs);
		return err;
	}
	if (seqs.count)
		qsort(seqs.list, seqs.count, sizeof(*seqs.list), seq_compare);
	*out = seqs;
	return 0;
}

void seqs_free(struct seqs *seqs)
{
	free(seqs->list);
	*seqs = (struct seqs){ 0 };
}
