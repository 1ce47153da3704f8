#include "kernel/anchors.h"

#include <sys/fsuid.h>
#include <sys/stat.h>

#include "anchor.h"
#include "base/error.h"
#include "base/mounts.h"
#include "base/text.h"
#include "kernel/btrfs.h"

struct builder {
	const struct kernel *kernel;
	struct tables *tables;
	size_t used; /* words */
	struct anchor *anchors;
	size_t count;
	bool has_files;
	bool host_only; /* of the names that are being added */
	int root;	/* where files are being looked up */
	uid_t user;	/* and with whose rights */
	int err;
};

/* Returns the offset of `size` zeroed words, aligned to `alignment`. */
static size_t allocate(struct builder *builder, size_t size, size_t alignment)
{
	struct tables *tables = builder->tables;
	size_t offset = (builder->used + alignment - 1) / alignment * alignment;
	size_t needed = (offset + size + PAGE_WORDS - 1) / PAGE_WORDS * PAGE_WORDS;

	if (needed > tables->count) {
		tables->words = xreallocarray(tables->words, needed, sizeof(u32));
		memset(tables->words + tables->count, 0, (needed - tables->count) * sizeof(u32));
		tables->count = needed;
	}
	builder->used = offset + size;
	return offset;
}

static bool is_repeated(const struct builder *builder, u64 object, const struct position *position)
{
	for (size_t i = 0; i < builder->count; i++)
		if (builder->anchors[i].object == object &&
		    !memcmp(builder->tables->words + builder->anchors[i].name, position,
			    sizeof(*position)))
			return true;
	return false;
}

/* Anchors are added in the order of their rank. */
static void add_anchor(struct builder *builder, u64 object, u64 inode, struct text path,
		       bool is_directory)
{
	struct anchor_name name = { .length = path.size < MAX_PATH ? (u32)path.size : 0 };
	size_t size = offsetof(struct anchor_name, path) + name.length, offset;
	struct path_text text = { 0 };

	if (name.length) {
		memcpy(text.bytes, path.bytes, name.length);
		memcpy(name.path, path.bytes, name.length);
	}
	position_at_root(builder->tables, &name.position);
	position_descend(builder->tables, &name.position, &text, 0, is_directory);
	name.position.overflowed |= name.length != path.size;
	name.position.host_only = builder->host_only;
	if (is_repeated(builder, object, &name.position))
		return;
	offset = allocate(builder, (size + sizeof(u32) - 1) / sizeof(u32),
			  builder->used % PAGE_WORDS + sizeof(name) / sizeof(u32) < PAGE_WORDS
				  ? 2
				  : PAGE_WORDS);
	memcpy(builder->tables->words + offset, &name, size);
	array_push(builder->anchors, builder->count,
		   (struct anchor){ object, inode, (u32)offset, (u32)builder->count + 1, 0 });
	builder->has_files |= !is_directory;
}

/* It is called with the user's rights, and needs the daemon's only for a file that it found. */
static void add_if_linked(const char *path, void *data)
{
	struct builder *builder = data;
	_cleanup_(closep) int fd = open_beneath(builder->root, path);
	struct file_identity identity;
	struct stat status;

	if (builder->err || fd < 0 || fstat(fd, &status) < 0 || S_ISDIR(status.st_mode) ||
	    status.st_nlink < 2)
		return;
	setfsuid(0);
	builder->err = btrfs_explain(fd, &builder->kernel->shared->btrfs);
	if (!builder->err)
		builder->err = file_identify(builder->kernel, fd, &identity);
	if (!builder->err)
		add_anchor(builder, identity.file, 0, text_of(path), false);
	setfsuid(builder->user);
}

static void add_linked_beneath(struct builder *builder, const Layer *layer, int root)
{
	builder->root = root;
	setfsuid(builder->user);
	layer_visit_named_files(layer, add_if_linked, builder);
	setfsuid(0);
}

static void write_table(struct builder *builder)
{
	const size_t stride = sizeof(struct anchor) / sizeof(u32);
	struct tables_header *header;
	size_t size = 16, offset;

	while (size < 3 * builder->count)
		size *= 2;
	offset = allocate(builder, size * stride, stride);
	header = (struct tables_header *)builder->tables->words;
	header->anchors = (u32)offset;
	header->anchor_mask = (u32)size - 1;
	header->has_file_anchors = builder->has_files;
	for (size_t i = 0; i < builder->count; i++) {
		struct anchor *slot;
		u32 probe = 0;

		do
			slot = (struct anchor *)(builder->tables->words +
						 anchor_offset(header, builder->anchors[i].object,
							       probe++));
		while (slot->object);
		*slot = builder->anchors[i];
	}
}

static void add_linked_files(struct builder *builder, const Layer *layer, const View *view,
			     const struct lookup *lookup)
{
	_cleanup_(closep) int host_root = root_open("");
	bool is_hosts = layer->kind == REINS__INTERNAL__LAYER__KIND__HOST;

	builder->user = is_hosts ? 0 : lookup->author;
	builder->host_only = false;
	if (lookup->root >= 0)
		add_linked_beneath(builder, layer, lookup->root);
	if (!view_is_foreign(view) || layer->kind == REINS__INTERNAL__LAYER__KIND__OWN)
		return;
	builder->host_only = true;
	add_linked_beneath(builder, layer, host_root);
}

int anchors_append(const struct kernel *kernel, struct tables *tables, const View *view,
		   Layer *const *layers, size_t layer_count, const struct lookup *lookup)
{
	struct builder builder = { .kernel = kernel,
				   .tables = tables,
				   .used = anchors_start(table_header(tables)) };

	for (size_t i = 0; i < view->n_mounts; i++) {
		const Mount *mount = view->mounts[i];

		builder.host_only = mount->host_only;
		add_anchor(&builder, mount->dentry, mount->inode,
			   (struct text){ (const char *)mount->path.data, mount->path.len },
			   mount->is_directory);
	}
	builder.host_only = false;
	for (size_t i = 0; i < standard_place_count; i++)
		add_anchor(&builder, standard_places[i].magic, 0, text_of(standard_places[i].path),
			   true);
	for (size_t i = 0; i < layer_count; i++)
		add_linked_files(&builder, layers[i], view, lookup);
	write_table(&builder);
	free(builder.anchors);
	return builder.err;
}
