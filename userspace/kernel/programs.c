#include "kernel/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <openssl/sha.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "base/error.h"
#include "base/file.h"
#include "kernel/cgroup.h"
#include "reins.skel.h"

#define CARRY_PREFIX "carry_"
#define DIVERT_PREFIX "divert_"

DEFINE_CLEANUP(struct bpf_link *, bpf_link__destroy)
DEFINE_CLEANUP(struct reins_bpf *, reins_bpf__destroy)
DEFINE_CLEANUP(struct btf *, btf__free)

/* libbpf's callback takes no argument of ours. */
static FILE *load_log;

__attribute__((format(printf, 2, 0))) static int log_line(enum libbpf_print_level level,
							  const char *format, va_list arguments)
{
	return load_log && level != LIBBPF_DEBUG ? vfprintf(load_log, format, arguments) : 0;
}

static u64 this_build(void)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];
	size_t size;
	const void *object = reins_bpf__elf_bytes(&size);
	u64 build;

	SHA256(object, size, digest);
	memcpy(&build, digest, sizeof(build));
	return build;
}

static char *build_dir(u64 build)
{
	return xasprintf(PIN_DIR "/build-%016llx", (unsigned long long)build);
}

static int prepare_pin_dir(void)
{
	struct statfs filesystem;
	int err;

	if ((statfs(BPF_FILESYSTEM, &filesystem) < 0 || filesystem.f_type != BPF_FS_MAGIC) &&
	    mount("bpf", BPF_FILESYSTEM, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700") < 0)
		return fail_errno("cannot mount a bpf filesystem at " BPF_FILESYSTEM);
	err = directory_ensure(PIN_ROOT, 0700);
	return err < 0 ? err : directory_ensure(PIN_DIR, 0700);
}

static int map_pin(const char *name, size_t size, void **out)
{
	_cleanup_(closep) int fd = -1;
	int err = pin_open(PIN_DIR, name, &fd);
	void *memory;

	if (err < 0)
		return err;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return fail_errno("cannot map the state shared with the kernel");
	*out = memory;
	return 0;
}

static int map_shared(struct shared **out)
{
	return map_pin("shared_map", sizeof(**out), (void **)out);
}

static void unmap_shared(struct shared *shared)
{
	munmap(shared, sizeof(*shared));
}
DEFINE_CLEANUP(struct shared *, unmap_shared)

/* The number of a hook's arguments, or -1 if this kernel lacks it. */
static int hook_arity(const struct btf *types, const char *hook)
{
	_cleanup_(freep) char *name = xasprintf("bpf_lsm_%s", hook);
	int id = btf__find_by_name_kind(types, name, BTF_KIND_FUNC);

	return id < 0 ? -1 : btf_vlen(btf__type_by_id(types, btf__type_by_id(types, id)->type));
}

/*
 * Hooks differ between kernels. Those in a "?lsm/" section are wanted wherever they exist, and a
 * program whose name ends in a digit only where its hook has that many arguments.
 */
static int choose_programs(struct reins_bpf *skeleton)
{
	_cleanup_(btf__freep) struct btf *types = btf__load_vmlinux_btf();
	struct bpf_program *program;

	if (!types)
		return fail_errno("cannot read the kernel's types");
	bpf_object__for_each_program(program, skeleton->obj)
	{
		const char *hook = strchr(bpf_program__section_name(program), '/');
		const char *name = bpf_program__name(program);
		char last = name[strlen(name) - 1];

		if (bpf_program__type(program) != BPF_PROG_TYPE_LSM)
			continue;
		if (isdigit(last))
			bpf_program__set_autoload(program,
						  hook_arity(types, hook + 1) == last - '0');
		else if (!bpf_program__autoload(program))
			bpf_program__set_autoload(program, hook_arity(types, hook + 1) >= 0);
	}
	if (!bpf_program__autoload(skeleton->progs.on_setattr_2) &&
	    !bpf_program__autoload(skeleton->progs.on_setattr_3))
		return fail(-EOPNOTSUPP,
			    "this kernel's inode_setattr hook is new to reins; upgrade it");
	return 0;
}

static int open_root_cgroup(void)
{
	_cleanup_(freep) char *path = NULL;

	return cgroup_find_root(&path) < 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* One link serves every run, wherever its cgroup is. It ignores the sockets that no hook marked. */
static struct bpf_link *attach_to_root(struct bpf_program *program)
{
	_cleanup_(closep) int root = open_root_cgroup();

	return root < 0 ? NULL : bpf_program__attach_cgroup(program, root);
}

static int pin_program(struct bpf_program *program, const char *directory)
{
	const char *name = bpf_program__name(program);
	_cleanup_(freep) char *path = xasprintf("%s/%s", directory, name);
	_cleanup_(bpf_link__destroyp) struct bpf_link *link = NULL;

	/* The daemon calls the first kind, and attaches the others when they are needed. */
	if (bpf_program__type(program) == BPF_PROG_TYPE_SYSCALL ||
	    starts_with(name, CARRY_PREFIX) || starts_with(name, DIVERT_PREFIX))
		return bpf_program__pin(program, path) < 0 ? fail_errno("cannot pin %s", path) : 0;
	link = starts_with(bpf_program__section_name(program), "cgroup")
		       ? attach_to_root(program)
		       : bpf_program__attach(program);
	if (!link)
		return fail_errno("cannot attach the program %s", name);
	return bpf_link__pin(link, path) < 0 ? fail_errno("cannot pin %s", path) : 0;
}

static int load_and_attach(u64 build, const char *directory, const char *log_path)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .pin_root_path = PIN_DIR);
	_cleanup_(reins_bpf__destroyp) struct reins_bpf *skeleton = reins_bpf__open_opts(&options);
	struct bpf_program *program;
	int err;

	if (!skeleton)
		return fail_errno("cannot open the BPF object");
	skeleton->rodata->this_build = build;
	err = choose_programs(skeleton);
	if (err < 0)
		return err;
	err = reins_bpf__load(skeleton);
	if (err < 0)
		return fail(err,
			    "the kernel rejected a BPF program (%s); report this with the "
			    "verifier's log, %s",
			    strerror(-err), log_path);
	err = directory_ensure(directory, 0700);
	bpf_object__for_each_program(program,
				     skeleton->obj) if (!err && bpf_program__autoload(program))
		err = pin_program(program, directory);
	return err;
}

static int link_to_hook(int program, const char *name)
{
	(void)name;
	return bpf_raw_tracepoint_open(NULL, program);
}

/* A pinned program does not tell where it belongs, so its name ends in that of its section. */
static int link_to_root(int program, const char *name)
{
	const char *ending = name + strlen(DIVERT_PREFIX);
	_cleanup_(freep) char *section = xasprintf("cgroup/%s", ending);
	_cleanup_(closep) int root = open_root_cgroup();
	enum bpf_attach_type type;

	if (root < 0 || (libbpf_attach_type_by_name(section, &type) < 0 &&
			 libbpf_attach_type_by_name(ending, &type) < 0))
		return -1;
	return bpf_link_create(program, root, type, NULL);
}

typedef int link_maker(int program, const char *name);

static int attach_pinned(const char *directory, const char *name, link_maker *make_link)
{
	_cleanup_(freep) char *path = xasprintf("%s/link_%s", directory, name);
	_cleanup_(closep) int program = -1, link = -1;
	int err;

	if (access(path, F_OK) == 0)
		return 0;
	err = pin_open(directory, name, &program);
	if (err < 0)
		return err;
	link = make_link(program, name);
	if (link < 0 || bpf_obj_pin(link, path) < 0)
		return fail_errno("cannot attach the program %s", name);
	return 0;
}

static int attach_family(u64 build, const char *prefix, link_maker *make_link)
{
	_cleanup_(freep) char *directory = build_dir(build);
	_cleanup_(freep) char *pattern = xasprintf("%s/%s*", directory, prefix);
	glob_t found;
	int err = 0;

	if (glob(pattern, 0, NULL, &found) != 0)
		return fail(-ENOENT, "the programs in %s are gone; restart reinsd", directory);
	for (size_t i = 0; i < found.gl_pathc && !err; i++)
		err = attach_pinned(directory, strrchr(found.gl_pathv[i], '/') + 1, make_link);
	globfree(&found);
	return err;
}

int programs_start_carrying(u64 build)
{
	return attach_family(build, CARRY_PREFIX, link_to_hook);
}

static int map_contexts(struct contexts **out)
{
	return map_pin("contexts_map", sizeof(**out), (void **)out);
}

static void unmap_contexts(struct contexts *contexts)
{
	munmap(contexts, sizeof(*contexts));
}
DEFINE_CLEANUP(struct contexts *, unmap_contexts)

int programs_start_diverting(u64 build)
{
	_cleanup_(unmap_contextsp) struct contexts *contexts = NULL;
	int err = map_contexts(&contexts);

	if (!err)
		err = attach_family(build, DIVERT_PREFIX, link_to_root);
	if (!err)
		contexts->diverts = true;
	return err;
}

/* What was attached on demand stays so through an upgrade. */
static int attach_as_before(u64 build)
{
	_cleanup_(unmap_contextsp) struct contexts *contexts = NULL;
	int err = map_contexts(&contexts);

	if (!err && contexts->carried)
		err = programs_start_carrying(build);
	if (!err && contexts->diverts)
		err = programs_start_diverting(build);
	return err;
}

/* Unpinning a link detaches its program. */
static void remove_builds_except(const char *kept)
{
	static const char *const patterns[] = { PIN_DIR "/build-*/*", PIN_DIR "/build-*" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		glob_t found;

		if (glob(patterns[i], 0, NULL, &found) != 0)
			continue;
		for (size_t k = 0; k < found.gl_pathc; k++)
			if (!starts_with(found.gl_pathv[k], kept))
				(void)remove(found.gl_pathv[k]);
		globfree(&found);
	}
}

int programs_install(const char *log_path)
{
	_cleanup_(unmap_sharedp) struct shared *shared = NULL;
	u64 build = this_build(), present = map_shared(&shared) < 0 ? 0 : shared->build;
	_cleanup_(freep) char *directory = build_dir(build), *previous = build_dir(present);
	int err = prepare_pin_dir();

	if (err < 0)
		return err;
	/* An install that was cut short may have left a part of its programs. */
	remove_builds_except(previous);
	if (present == build && access(directory, F_OK) == 0)
		return 0;

	if (present == build) {
		shared->build = 0;
		free(previous);
		previous = build_dir(0);
	}
	load_log = fopen(log_path, "we");
	libbpf_set_print(log_line);
	err = load_and_attach(build, directory, log_path);
	fclosep(&load_log);
	load_log = NULL;
	if (!err)
		err = attach_as_before(build);
	if (!err && !shared)
		err = map_shared(&shared);
	if (err < 0) {
		remove_builds_except(previous);
		return err;
	}
	shared->build = build;
	unlink(log_path);
	remove_builds_except(directory);
	return 0;
}

int kernel_open(struct kernel *out)
{
	_cleanup_(freep) char *directory = NULL;
	struct kernel kernel = { 0 };
	const struct {
		const char *name;
		int *fd;
	} maps[] = {
		{ "cgroups_map", &kernel.cgroups },   { "tables_map", &kernel.tables },
		{ "ring_map", &kernel.ring },	      { "held_map", &kernel.held },
		{ "programs_map", &kernel.programs }, { "captives_map", &kernel.captives },
		{ "tickets_map", &kernel.tickets },   { "tallies_map", &kernel.tallies },
	};
	int err = map_shared(&kernel.shared);

	if (!err)
		err = map_contexts(&kernel.contexts);
	for (size_t i = 0; i < ARRAY_SIZE(maps) && !err; i++)
		err = pin_open(PIN_DIR, maps[i].name, maps[i].fd);
	if (err < 0)
		return err;
	if (!kernel.contexts->seed)
		arc4random_buf(&kernel.contexts->seed, sizeof(kernel.contexts->seed));
	directory = build_dir(kernel.shared->build);
	err = pin_open(directory, "identify", &kernel.identify);
	if (!err)
		*out = kernel;
	return err;
}
