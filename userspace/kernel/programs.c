#include "kernel/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <openssl/sha.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/file.h"
#include "kernel/cgroup.h"
#include "kernel/migration.h"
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

static int map_pin(const char *root, const char *name, size_t size, void **out)
{
	_cleanup_(closep) int fd = -1;
	int err = pin_open(root, name, &fd);
	void *memory;

	if (err < 0)
		return err;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return fail_errno("cannot map the state shared with the kernel");
	*out = memory;
	return 0;
}

static int map_contexts(const char *root, struct contexts **out)
{
	return map_pin(root, "contexts_map", sizeof(**out), (void **)out);
}

static void unmap_contexts(struct contexts *contexts)
{
	munmap(contexts, sizeof(*contexts));
}
DEFINE_CLEANUP(struct contexts *, unmap_contexts)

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

static int attach_family(const char *root, u64 build, const char *prefix, link_maker *make_link)
{
	_cleanup_(freep) char *directory = build_dir(root, build);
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
	return attach_family(PIN_DIR, build, CARRY_PREFIX, link_to_hook);
}

int programs_start_diverting(u64 build)
{
	_cleanup_(unmap_contextsp) struct contexts *contexts = NULL;
	int err = map_contexts(PIN_DIR, &contexts);

	if (!err)
		err = attach_family(PIN_DIR, build, DIVERT_PREFIX, link_to_root);
	if (!err)
		contexts->diverts = true;
	return err;
}

/* What was attached on demand stays so through an upgrade. */
static int attach_as_before(u64 build)
{
	_cleanup_(unmap_contextsp) struct contexts *contexts = NULL;
	int err = map_contexts(SPARE_DIR, &contexts);

	if (!err && contexts->carried)
		err = attach_family(SPARE_DIR, build, CARRY_PREFIX, link_to_hook);
	if (!err && contexts->diverts)
		err = attach_family(SPARE_DIR, build, DIVERT_PREFIX, link_to_root);
	return err;
}

static int attach_all(const struct reins_bpf *skeleton, u64 build)
{
	_cleanup_(freep) char *directory = build_dir(SPARE_DIR, build);
	int err = directory_ensure(directory, 0700);
	struct bpf_program *program;

	bpf_object__for_each_program(program, skeleton->obj)
	{
		if (!err && bpf_program__autoload(program))
			err = pin_program(program, directory);
	}
	return err < 0 ? err : attach_as_before(build);
}

static int load(struct reins_bpf *skeleton, const char *log_path)
{
	int err;

	load_log = fopen(log_path, "we");
	err = reins_bpf__load(skeleton);
	fclosep(&load_log);
	load_log = NULL;
	if (err < 0)
		return fail(err,
			    "the kernel rejected a BPF program (%s); report this with the "
			    "verifier's log, %s",
			    strerror(-err), log_path);
	unlink(log_path);
	return 0;
}

static int open_object(struct reins_bpf **out)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .pin_root_path = SPARE_DIR);

	libbpf_set_print(log_line);
	*out = reins_bpf__open_opts(&options);
	return *out ? 0 : fail_errno("cannot open the BPF object");
}

static int refuse_upgrade(int err)
{
	return fail(err,
		    "the state in the kernel cannot be carried over to this build: %s. The earlier "
		    "programs go on enforcing; start the earlier reinsd again, or let its runs end "
		    "and use `reinsd --unload`",
		    failure());
}

/*
 * The runs stand still while two sets of programs are attached, so that no action is counted twice
 * or recorded by neither. Packets and other processes do not, hence the second copy.
 */
static int swap_sets(const struct reins_bpf *skeleton, struct migration *migration,
		     struct install *install)
{
	int err = migration_copy_tables(migration);

	if (err < 0)
		return refuse_upgrade(err);
	err = install->stop_runs();
	/* A task that is stuck in the kernel is no reason to refuse, if no map is copied. */
	if (err < 0 && install->replaced.count)
		return fail(
			err,
			"the upgrade must wait: %s. The earlier programs go on enforcing; restart reinsd once that process has ended",
			failure());
	err = migration_copy(migration);
	if (err < 0)
		return refuse_upgrade(err);
	err = attach_all(skeleton, skeleton->rodata->this_build);
	if (err < 0)
		return err;
	err = migration_copy(migration);
	return err < 0 ? refuse_upgrade(err) : pins_commit();
}

static int install_build(u64 build, struct install *install)
{
	_cleanup_(reins_bpf__destroyp) struct reins_bpf *skeleton = NULL;
	_cleanup_(migration_free) struct migration migration = { 0 };
	int err = open_object(&skeleton);

	if (err < 0)
		return err;
	skeleton->rodata->this_build = build;
	err = migration_plan(skeleton->obj, &migration);
	if (err < 0)
		return refuse_upgrade(err);
	migration_list(&migration, &install->replaced);
	err = choose_programs(skeleton);
	if (!err)
		err = pins_begin();
	if (!err)
		err = migration_share(&migration, SPARE_DIR);
	if (!err)
		err = load(skeleton, install->log_path);
	return err < 0 ? err : swap_sets(skeleton, &migration, install);
}

int programs_install(struct install *install)
{
	u64 build = this_build();
	_cleanup_(freep) char *directory = build_dir(PIN_DIR, build), *cause = NULL;
	int err = pins_settle();

	if (err < 0 || (pins_build() == build && access(directory, F_OK) == 0))
		return err;
	err = install_build(build, install);
	if (!err)
		return pins_settle();
	cause = xstrdup(failure());
	(void)pins_settle(); /* or else the next daemon does */
	return fail(err, "%s", cause);
}

/* After an upgrade that failed, the maps are another build's. */
static int check_readable(const char *name, struct reins_bpf **skeleton)
{
	int err = *skeleton ? 0 : open_object(skeleton);

	if (!err && map_is_foreign((*skeleton)->obj, name))
		err = fail(-ENOTSUP, "%s has the layout of another build", name);
	return err;
}

int kernel_open(struct kernel *out)
{
	_cleanup_(reins_bpf__destroyp) struct reins_bpf *skeleton = NULL;
	const u64 build = pins_build();
	const bool is_own = build == this_build();
	_cleanup_(freep) char *directory = build_dir(PIN_DIR, build);
	struct kernel kernel = { .has_former_ring = access(PIN_DIR "/" FORMER_RING, F_OK) == 0 };
	const struct {
		const char *name;
		int *fd;
	} maps[] = {
		{ "cgroups_map", &kernel.cgroups },
		{ "tables_map", &kernel.tables },
		{ "ring_map", &kernel.ring },
		{ "held_map", &kernel.held },
		{ "programs_map", &kernel.programs },
		{ "captives_map", &kernel.captives },
		{ "tickets_map", &kernel.tickets },
		{ "tallies_map", &kernel.tallies },
		{ "shared_map", NULL },
		{ "contexts_map", NULL },
		{ "formats_map", NULL },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(maps) && !err; i++) {
		err = is_own ? 0 : check_readable(maps[i].name, &skeleton);
		if (!err && maps[i].fd)
			err = pin_open(PIN_DIR, maps[i].name, maps[i].fd);
	}
	if (!err)
		err = map_pin(PIN_DIR, "shared_map", sizeof(*kernel.shared),
			      (void **)&kernel.shared);
	if (!err)
		err = map_contexts(PIN_DIR, &kernel.contexts);
	if (err < 0)
		return err;
	if (!kernel.contexts->seed)
		arc4random_buf(&kernel.contexts->seed, sizeof(kernel.contexts->seed));
	err = pin_open(directory, "identify", &kernel.identify);
	if (!err)
		*out = kernel;
	return err;
}
