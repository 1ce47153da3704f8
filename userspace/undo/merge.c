#include "undo/merge.h"

#include "base/error.h"
#include "undo/libgit2.h"

static git_merge_file_input input_of(struct text text)
{
	return (git_merge_file_input){
		.version = GIT_MERGE_FILE_INPUT_VERSION,
		.ptr = text.size ? text.bytes : "",
		.size = text.size,
	};
}

/* It merges in memory, with no repository, so no configuration or attribute has a say. */
int merge_back(struct text before, struct text after, struct text present, struct buffer *out)
{
	const git_merge_file_input base = input_of(after), ours = input_of(present),
				   theirs = input_of(before);
	git_merge_file_result result = { 0 };
	bool is_clean;

	if (is_unmergeable(before) || is_unmergeable(after) || is_unmergeable(present))
		return 1;
	if (libgit2_load() < 0)
		return -ELIBACC;
	if (libgit2.merge_file(&result, &base, &ours, &theirs, NULL) < 0)
		return libgit2_failure("merge");
	is_clean = result.automergeable;
	if (is_clean && result.len)
		buffer_append(out, result.ptr, result.len);
	libgit2.merge_file_result_free(&result);
	return !is_clean;
}
