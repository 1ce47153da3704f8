#include "undo/merge.h"

#include <git2.h>

#include "base/error.h"

static git_merge_file_input input_of(struct text text)
{
	return (git_merge_file_input){
		.version = GIT_MERGE_FILE_INPUT_VERSION,
		.ptr = text.size ? text.bytes : "",
		.size = text.size,
	};
}

static int library_failure(void)
{
	const git_error *error = git_error_last();

	return fail(-EIO, "cannot merge: %s", error ? error->message : "libgit2 failed");
}

/* It merges in memory, with no repository, so no configuration or attribute has a say. */
int merge_back(struct text before, struct text after, struct text present, struct buffer *out)
{
	const git_merge_file_input base = input_of(after), ours = input_of(present),
				   theirs = input_of(before);
	static bool is_started;
	git_merge_file_result result = { 0 };
	bool is_clean;

	if (is_unmergeable(before) || is_unmergeable(after) || is_unmergeable(present))
		return 1;
	if (!is_started && git_libgit2_init() < 0)
		return library_failure();
	is_started = true;
	if (git_merge_file(&result, &base, &ours, &theirs, NULL) < 0)
		return library_failure();
	is_clean = result.automergeable;
	if (is_clean && result.len)
		buffer_append(out, result.ptr, result.len);
	git_merge_file_result_free(&result);
	return !is_clean;
}
